package budget_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/atlasgo/atlas-go/internal/pacer/pacertest"
	"github.com/atlasgo/atlas-go/internal/sim"
)

func TestLearnsAnyCosts(t *testing.T) {
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 2))
		p := sim.Atlas(func(p *sim.Policy) {
			p.Capacity, p.Refill = 200, float64(2+random.IntN(8))
			p.Costs = map[string]float64{"features": float64(1 + random.IntN(10)), "downloads": float64(10 + random.IntN(60))}
		})
		assertMeetsTargets(t, sim.Case{Name: fmt.Sprint(p.Refill, p.Costs), Policy: p, Calls: 320, Path: sim.Mixed, Ratio: 1.1, Refusals: 4}, seed)
	}
}

func TestAnExpensiveCallSavesUpForWhatANeighbourTakes(t *testing.T) {
	policy := sim.Atlas(func(p *sim.Policy) { p.Neighbour, p.Costs = 4, sim.Weights })
	assertMeetsTargets(t, sim.Case{Name: "4 a second", Policy: policy, Calls: 800, Path: sim.Mixed, Ratio: 1.05, Refusals: 6}, 1)
}

func TestLearnsCostsAndRateTogether(t *testing.T) {
	policy := sim.Atlas(func(p *sim.Policy) { p.Dialect, p.Costs = sim.Legacy, sim.Weights })
	for seed := range uint64(3) {
		assertMeetsTargets(t, sim.Case{Name: fmt.Sprint(seed), Policy: policy, Calls: 600, Callers: 16, Path: sim.Mixed, Ratio: 1.05, Refusals: 2}, seed)
	}
}

func TestWhatTheServerShowsOverridesAStatedCost(t *testing.T) {
	l := pacertest.New()
	told := sim.Atlas(func(p *sim.Policy) { p.Capacity, p.Costs = 100, map[string]float64{"items": 20} })
	s := l.NewServer(sim.Atlas(func(p *sim.Policy) { p.Capacity = 100 }), 1)
	r := l.Run(sim.Case{Policy: told, Calls: 400, Stated: true}, s)
	assert.Less(t, r.Took, 31*time.Second)
	assert.Zero(t, r.Refusals)
}

func TestManyRoutesDoNotUseUpLearning(t *testing.T) {
	l := pacertest.New()
	p := sim.Atlas(func(p *sim.Policy) { p.Dialect, p.Costs = sim.Legacy, sim.Weights })
	s := l.NewServer(p, 1)
	for i := range 70 {
		job(t, l, s, "/"+strings.Repeat("x", i+1)+"/", 2)
	}
	r := l.Run(sim.Case{Policy: p, Calls: 600, Callers: 16, Path: sim.Mixed}, s)
	assert.LessOrEqual(t, r.Refusals, 2)
}
