//go:build !race

package budget_test

import (
	"flag"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/atlasgo/atlas-go/internal/pacer/pacertest"
	"github.com/atlasgo/atlas-go/internal/sim"
)

var hardSeeds = flag.Int("seeds", 0, "how many seeds TestAnyServerAfterAnyHistory runs, if not its usual share")

func TestEverydayJobs(t *testing.T) {
	t.Parallel()
	jobs, misses := sim.EverydayJobs(), 0
	for _, job := range jobs {
		r, missed := job.Play(pacertest.New())
		assert.Zero(t, r.Failures, job)
		if missed {
			misses++
			t.Logf("%.2f times the floor, with %d refused: %v", r.Ratio, r.Refusals, job)
		}
	}
	t.Logf("%d of %d jobs miss", misses, len(jobs))
	assert.LessOrEqual(t, misses, 52)
}

func TestAnyServerAfterAnyHistory(t *testing.T) {
	t.Parallel()
	const target, mostMisses, longestStall = 1.25, 0.04, 2 * time.Hour
	seeds := *hardSeeds
	if seeds == 0 && os.Getenv("ATLAS_LONG_TESTS") == "" {
		t.Skip("a share of misses needs many seeds: set ATLAS_LONG_TESTS or -seeds")
	} else if seeds == 0 {
		seeds = 2000
	}
	var misses, twice int
	for seed := range uint64(seeds) {
		scenario := sim.Draw(seed)
		r := scenario.Play(pacertest.New())
		assert.Zero(t, r.Failures, "seed %d: %v", seed, scenario)
		if r.Ratio > 1 { // or else the limiter itself allows nothing sooner
			assert.Less(t, r.LongestGap(), longestStall, "seed %d: %v", seed, scenario)
		}
		if r.Ratio > target {
			misses++
		}
		if r.Ratio > 2 {
			twice++
			t.Logf("seed %d: %.2f: %v", seed, r.Ratio, scenario)
		}
	}
	t.Logf("%d of %d seeds miss, and %d take over twice their floor", misses, seeds, twice)
	assert.LessOrEqual(t, float64(misses), mostMisses*float64(seeds))
}

func TestASeedRepeatsExactly(t *testing.T) {
	for seed := range uint64(10) {
		assert.Equal(t, sim.Draw(seed).Play(pacertest.New()).Events, sim.Draw(seed).Play(pacertest.New()).Events)
	}
}
