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

// Some rules matter on so few servers that a share of misses would not show their loss.
// Each of these seeds is slow, or much refused, without the rule that it names.
func TestRulesThatFewServersNeed(t *testing.T) {
	t.Parallel()
	for rule, seed := range map[string]uint64{
		"a refusal has the route measured again":           1003,
		"a probe is saved up for":                          702,
		"an unmeasured rate has no upper bound":            912,
		"tokens are kept for probes of an unmeasured rate": 1247,
		"a rate is measured afresh after a recount":        274,
		"a window opens afresh after a recount":            589,
		"one shortfall soon after another changes no rate": 1412,
		"a shortfall lowers a learned rate":                708,
		"an unusual reset changes no strategy":             594,
		"a new limit replaces the old":                     670,
		"a refusal lowers the estimate":                    936,
		"with no Reset the rate is learned from the start": 1172,
		"a replaced policy is forgotten on every route":    821,
		"a brief window that lasts longer is lengthened":   300,
		"a window that fills can prove to be a bucket":     575,
		"the search ends at a window of a whole second":    224,
	} {
		r := sim.Draw(seed).Play(pacertest.New())
		assert.LessOrEqual(t, r.Ratio, 1.25, rule)
		assert.LessOrEqual(t, r.Refusals, 5, rule)
	}
}

func TestASeedRepeatsExactly(t *testing.T) {
	for seed := range uint64(10) {
		assert.Equal(t, sim.Draw(seed).Play(pacertest.New()).Events, sim.Draw(seed).Play(pacertest.New()).Events)
	}
}
