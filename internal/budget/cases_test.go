package budget_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/internal/pacer/pacertest"
	"github.com/atlasgo/atlas-go/internal/sim"
)

// assertMeetsTargets checks a case on each of some seeds.
func assertMeetsTargets(t *testing.T, c sim.Case, seeds ...uint64) {
	t.Helper()
	for _, seed := range seeds {
		l := pacertest.New()
		r := l.Run(c, l.NewServer(c.Policy, seed))
		assert.Zero(t, r.Failures, "%s, seed %d", c.Name, seed)
		assert.LessOrEqual(t, r.Refusals, c.Refusals, "%s, seed %d", c.Name, seed)
		assert.LessOrEqual(t, r.Ratio, c.Ratio, "%s, seed %d", c.Name, seed)
	}
}

// job makes calls at once that must all succeed, and returns the time that they took.
func job(t *testing.T, l *pacertest.Loop, s *sim.Server, route string, calls int) time.Duration {
	t.Helper()
	r := l.Run(sim.Case{Calls: calls, Callers: calls, Path: func(i int) string { return fmt.Sprint(route, i) }}, s)
	require.Zero(t, r.Failures)
	return r.Took
}

func TestPacesAtTheFloor(t *testing.T) {
	for _, c := range sim.Cases {
		assertMeetsTargets(t, c, 0, 1, 2, 3, 4)
	}
}

func TestManyClientsThatShareNothingSeldomCollide(t *testing.T) {
	for _, jitter := range []time.Duration{0, 15 * time.Millisecond} {
		assertMeetsTargets(t, sim.Case{
			Policy: sim.Atlas(func(p *sim.Policy) { p.Jitter = jitter }),
			Calls:  1800, Callers: 128, Transports: 32, Ratio: 1.05, Refusals: 40,
		}, 0, 1, 2)
	}
}

func TestPacesAnyPolicyWithoutRefusal(t *testing.T) {
	for seed := range uint64(24) {
		random := rand.New(rand.NewPCG(seed, 1))
		p := sim.Policy{
			Dialect: []sim.Dialect{sim.Named, sim.Named, sim.Legacy}[seed%3],
			Limit:   sim.Limit{Algorithm: []sim.Algorithm{sim.Bucket, sim.FixedWindow, sim.Bucket}[seed%3], Capacity: float64(20 + random.IntN(100))},
			Latency: time.Duration(random.IntN(60)) * time.Millisecond,
			Jitter:  time.Duration(random.IntN(40)) * time.Millisecond,
		}
		p.Refill = p.Capacity / float64(10+random.IntN(80))
		p.Spent = float64(random.IntN(int(p.Capacity) - 5))
		c := sim.Case{Name: fmt.Sprintf("%+v", p), Policy: p, Calls: 3*int(p.Capacity) + 7, Callers: 2 + random.IntN(60), Ratio: 1.15}
		if p.Algorithm == sim.FixedWindow {
			c.Ratio = 1.25 // the last window's calls take time, and the floor gives them none
		}
		assertMeetsTargets(t, c, seed)
	}
}

func TestTellsBriefWindowsFromBuckets(t *testing.T) {
	for _, c := range []sim.Case{
		{Name: "a bucket of 1", Policy: sim.Policy{Limit: sim.Limit{Capacity: 1, Refill: 1}}, Calls: 40, Ratio: 1.1},
		{Name: "a bucket that fills in 0.4 s", Policy: sim.Policy{Limit: sim.Limit{Capacity: 20, Refill: 50}}, Calls: 400, Ratio: 1.1},
		{Name: "a window of 1 s", Policy: sim.Policy{Limit: sim.Limit{Algorithm: sim.FixedWindow, Capacity: 20, Refill: 20}}, Calls: 300, Ratio: 1.3},
		{Name: "a window of 2 s", Policy: sim.Policy{Limit: sim.Limit{Algorithm: sim.FixedWindow, Capacity: 40, Refill: 20}}, Calls: 400, Ratio: 1.1},
	} {
		c.Policy.Latency, c.Policy.Jitter = 10*time.Millisecond, 5*time.Millisecond
		assertMeetsTargets(t, c, 1)
	}
}

// Tokens come back during the first burst, and each could pass for the start of a new window.
func TestAQuickBucketWithNoPolicyIsNotTakenForAWindow(t *testing.T) {
	for capacity := 500; capacity <= 1500; capacity += 250 {
		p := sim.Nearby(sim.Bucket, float64(capacity), 10*time.Second, sim.ThreeFields)
		p.Latency = 2 * time.Millisecond
		c := sim.Case{Name: fmt.Sprint(capacity), Policy: p, Calls: capacity * 5 / 2, Callers: 16, Ratio: 1.05}
		assertMeetsTargets(t, c, 0)
	}
}

func TestPacesOtherKindsOfLimiter(t *testing.T) {
	far := func(p sim.Policy, roundTrip time.Duration) sim.Policy {
		p.Latency, p.Jitter = roundTrip*9/20, roundTrip/20
		return p
	}
	const second, brief = time.Second, 200 * time.Millisecond
	for name, c := range map[string]struct {
		policy   sim.Policy
		calls    int
		seconds  float64
		refusals int
	}{
		"a sliding counter":           {sim.Nearby(sim.SlidingCounter, 30, 5*second, sim.ThreeFields), 180, 33, 0},
		"a sliding log":               {sim.Nearby(sim.SlidingLog, 30, 10*second, sim.Named), 140, 44, 0},
		"a bucket with no policy":     {sim.Nearby(sim.Bucket, 60, 60*second, sim.ThreeFields), 80, 22, 0},
		"a bucket that fills at once": {sim.Nearby(sim.Bucket, 20, brief, sim.ThreeFields), 600, 6.8, 0},
		"Reset as the next token":     {sim.Nearby(sim.GCRA, 20, 100*second, sim.ThreeFields), 40, 125, 1},
		"a brief window":              {sim.Nearby(sim.LazyWindow, 20, brief, sim.EpochDown), 600, 7.5, 0},
		"one token, often":            {sim.Nearby(sim.Bucket, 1, brief, sim.ThreeFields), 150, 39, 3},
		"a window with no Reset":      {sim.Nearby(sim.FixedWindow, 30, 60*second, sim.Legacy), 100, 183, 3},
		"2 s away":                    {far(sim.Nearby(sim.FixedWindow, 5, 5*second, sim.Named), 2*second), 150, 190, 0},
		"10 s away":                   {far(sim.Nearby(sim.LazyWindow, 5, 5*second, sim.Named), 10*second), 150, 400, 0},
	} {
		t.Run(name, func(t *testing.T) {
			l := pacertest.New()
			s := l.NewServer(c.policy, 1)
			r := l.Run(sim.Case{Policy: c.policy, Calls: c.calls, Callers: 16}, s)

			assert.Zero(t, r.Failures)
			assert.LessOrEqual(t, r.Refusals, c.refusals)
			assert.LessOrEqual(t, r.Took.Seconds(), c.seconds)
		})
	}
}

func TestAResetThatIsRoundedDownCostsOneRefusalAtMost(t *testing.T) {
	for _, late := range []time.Duration{0, 500 * time.Millisecond} {
		l := pacertest.New()
		l.Sleep(950 * time.Millisecond)
		s := l.NewServer(sim.Nearby(sim.FixedWindow, 20, 5*time.Second, sim.EpochDown), 1)
		l.Sleep(late)
		assert.Less(t, job(t, l, s, "/items/", 210), 52*time.Second)
		assert.LessOrEqual(t, s.Refusals(), 1)
	}
}

func TestBareRefusalsSlowEveryCaller(t *testing.T) {
	policy := sim.Atlas(func(p *sim.Policy) { p.Dialect, p.Capacity = sim.Silent, 10 })
	assertMeetsTargets(t, sim.Case{Name: "10 a second", Policy: policy, Calls: 600, Ratio: 1.15, Refusals: 50}, 1)
}

func TestFollowsAServerThatChanges(t *testing.T) {
	small := func(edit func(*sim.Policy)) sim.Policy {
		return sim.Atlas(func(p *sim.Policy) { p.Capacity = 100; edit(p) })
	}
	plain := small(func(*sim.Policy) {})
	change := func(edit func(*sim.Policy)) func(*sim.Server) { return func(s *sim.Server) { s.Change(edit) } }
	for name, c := range map[string]struct {
		policy   sim.Policy
		event    func(*sim.Server) // at 20 s
		seconds  float64           // the least that 700 calls can take
		slack    float64
		refusals int
	}{
		"a slower policy":    {plain, change(func(p *sim.Policy) { p.Capacity, p.Refill = 40, 4 }), 20 + 400/4, 1.03, 2},
		"a faster policy":    {plain, change(func(p *sim.Policy) { p.Refill = 20 }), 20 + 400/20, 1.03, 0},
		"a restart":          {plain, func(s *sim.Server) { s.Restart(plain) }, 20 + 300/10, 1.03, 0},
		"a neighbour comes":  {plain, change(func(p *sim.Policy) { p.Neighbour = 5 }), 20 + 400/5, 1.05, 4},
		"a neighbour leaves": {small(func(p *sim.Policy) { p.Neighbour = 5 }), change(func(p *sim.Policy) { p.Neighbour = 0 }), 20 + 500/10, 1.03, 2},
		"an unpublished rate rises": {
			small(func(p *sim.Policy) { p.Dialect, p.Refill = sim.Legacy, 2 }), change(func(p *sim.Policy) { p.Refill = 10 }), 20 + 560/10, 1.05, 1,
		},
		"bare refusals stop": {
			small(func(p *sim.Policy) { p.Dialect, p.Capacity, p.Refill = sim.Silent, 5, 5 }),
			change(func(p *sim.Policy) { p.Capacity, p.Refill = 1e4, 1e4 }), 20, 1.8, 40,
		},
		"slots come back": {
			small(func(p *sim.Policy) { p.Capacity, p.Slots, p.Work = 1e4, 2, time.Second }),
			change(func(p *sim.Policy) { p.Slots = 16 }), 20 + 660/16, 1.7, 25,
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := pacertest.New()
			s := l.NewServer(c.policy, 1)
			l.After(20*time.Second, func() { c.event(s) })
			r := l.Run(sim.Case{Policy: c.policy, Calls: 700}, s)
			assert.Zero(t, r.Failures)
			assert.LessOrEqual(t, r.Refusals, c.refusals)
			assert.LessOrEqual(t, r.Took.Seconds(), c.seconds*c.slack)
		})
	}
}

func TestCancellationsAndIdleGapsDrawNoRefusal(t *testing.T) {
	for seed := range uint64(40) {
		l, random := pacertest.New(), rand.New(rand.NewPCG(seed, 3))
		l.Patience = func() time.Duration { return time.Duration(random.ExpFloat64() * float64(6*time.Second)) }
		s := l.NewServer(sim.Atlas(func(p *sim.Policy) { p.Capacity, p.Algorithm = 50, sim.Algorithm(seed%2) }), seed)
		served := 0
		for range 4 {
			served += 100 - l.Run(sim.Case{Calls: 100, Callers: 100}, s).Failures
			l.Sleep(time.Duration(random.IntN(8000)) * time.Millisecond)
		}
		assert.Zero(t, s.Refusals(), "seed %d", seed)
		assert.Greater(t, served, 200, "seed %d", seed)
	}
}
