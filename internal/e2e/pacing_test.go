package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/sim"
)

func simRun(t *testing.T, c sim.Case, s *sim.Server, opts ...atlas.Option) sim.Result {
	return c.Run(s, func(base http.RoundTripper) http.RoundTripper { return newTransport(t, base, opts...) })
}

// simHolds checks a case against its targets, on each of some seeds.
func simHolds(t *testing.T, c sim.Case, seeds ...uint64) {
	t.Run(c.Name, func(t *testing.T) {
		t.Parallel()
		for _, seed := range seeds {
			synctest.Test(t, func(t *testing.T) {
				r := simRun(t, c, sim.NewServer(c.Policy, seed))
				assert.Zero(t, r.Failures, "seed %d", seed)
				assert.LessOrEqual(t, r.Refusals, c.Refusals, "seed %d", seed)
				assert.LessOrEqual(t, r.Ratio, c.Ratio, "seed %d", seed)
			})
		}
	})
}

// go run ./bench/pacing holds the same cases to the worst of five seeds.
func TestPacesAtTheFloor(t *testing.T) {
	for _, c := range sim.Cases {
		simHolds(t, c, 1)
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
		simHolds(t, c, seed)
	}
}

func TestLearnsAnyCosts(t *testing.T) {
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 2))
		p := sim.Atlas(func(p *sim.Policy) {
			p.Capacity, p.Refill = 200, float64(2+random.IntN(8))
			p.Costs = map[string]float64{"features": float64(1 + random.IntN(10)), "downloads": float64(10 + random.IntN(60))}
		})
		simHolds(t, sim.Case{Name: fmt.Sprint(p.Refill, p.Costs), Policy: p, Calls: 320, Path: sim.Mixed, Ratio: 1.1, Refusals: 4}, seed)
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
		simHolds(t, c, 1)
	}
}

func TestBareRefusalsSlowEveryCaller(t *testing.T) {
	policy := sim.Atlas(func(p *sim.Policy) { p.Dialect, p.Capacity = sim.Silent, 10 })
	simHolds(t, sim.Case{Name: "10 a second", Policy: policy, Calls: 600, Ratio: 1.15, Refusals: 50}, 1)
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
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				s, start := sim.NewServer(c.policy, 1), time.Now()
				time.AfterFunc(20*time.Second, func() { c.event(s) })
				r := simRun(t, sim.Case{Policy: c.policy, Calls: 700}, s)
				assert.Zero(t, r.Failures)
				assert.LessOrEqual(t, r.Refusals, c.refusals)
				assert.LessOrEqual(t, time.Since(start).Seconds(), c.seconds*c.slack)
			})
		})
	}
}

func simRefusals(s *sim.Server) int {
	return len(slices.DeleteFunc(slices.Clone(s.Events()), func(e sim.Event) bool { return !e.Refused }))
}

func TestCancellationsAndIdleGapsDrawNoRefusal(t *testing.T) {
	for seed := range uint64(6) {
		synctest.Test(t, func(t *testing.T) {
			s := sim.NewServer(sim.Atlas(func(p *sim.Policy) { p.Capacity, p.Algorithm = 50, sim.Algorithm(seed%2) }), seed)
			transport, random := newTransport(t, s), rand.New(rand.NewPCG(seed, 3))
			served := 0
			for round := range 4 {
				patience := make([]time.Duration, 100)
				for i := range patience {
					patience[i] = time.Duration(random.ExpFloat64() * float64(6*time.Second))
				}
				for _, o := range fakeCrowd(len(patience), func(i int) fakeOutcome {
					ctx, cancel := context.WithCancel(t.Context())
					defer time.AfterFunc(patience[i], cancel).Stop()
					return get(ctx, transport, fmt.Sprintf("/items/%d-%d", round, i))
				}) {
					if o.err == nil {
						served++
					} else {
						require.ErrorIs(t, o.err, context.Canceled)
					}
				}
				time.Sleep(time.Duration(random.IntN(8000)) * time.Millisecond)
			}
			synctest.Wait()
			assert.Zero(t, simRefusals(s))
			assert.Greater(t, served, 200)
			b := transport.Stats().Budgets[0]
			assert.Zero(t, b.InFlight+b.Queued)
		})
	}
}

// simCrawl keeps n callers busy until the test ends.
func simCrawl(ctx context.Context, t *testing.T, rt http.RoundTripper, n int) {
	ctx, cancel := context.WithCancel(ctx)
	var callers sync.WaitGroup
	for caller := range n {
		callers.Go(func() {
			for i := 0; ctx.Err() == nil; i++ {
				get(ctx, rt, fmt.Sprintf("/crawl/%d-%d", caller, i))
			}
		})
	}
	t.Cleanup(func() { cancel(); callers.Wait() })
}

func simSmall() *sim.Server {
	return sim.NewServer(sim.Atlas(func(p *sim.Policy) { p.Capacity, p.Jitter, p.Costs = 100, 0, sim.Weights }), 1)
}

func TestForegroundOvertakesABackgroundCrawl(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport := newTransport(t, simSmall())
		simCrawl(atlas.ContextWithPriority(t.Context(), atlas.Background), t, transport, 64)
		for i := range 10 {
			time.Sleep(1234 * time.Millisecond)
			require.Greater(t, transport.Stats().Budgets[0].Queued, 50)
			assert.Less(t, get(t.Context(), transport, fmt.Sprint("/urgent/", i)).took, 200*time.Millisecond)
		}
	})
}

func TestHoldbackLetsAForegroundBurstGoAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := simSmall()
		transport := newTransport(t, s, atlas.WithHoldback(40))
		simCrawl(atlas.ContextWithPriority(t.Context(), atlas.Background), t, transport, 64)
		time.Sleep(10 * time.Second)
		assert.InDelta(t, 60+100, len(s.Events()), 5, "the background spends all but the holdback")
		for _, o := range fakeCrowd(40, func(i int) fakeOutcome { return get(t.Context(), transport, fmt.Sprint("/tiles/", i)) }) {
			assert.Less(t, o.took, 300*time.Millisecond)
		}
	})
}

func TestBackgroundAdvancesUnderAForegroundCrawl(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport := newTransport(t, simSmall(), atlas.WithHoldback(40))
		simCrawl(t.Context(), t, transport, 64)
		time.Sleep(5 * time.Second)
		background := atlas.ContextWithPriority(t.Context(), atlas.Background)
		outcomes := fakeCrowd(10, func(i int) fakeOutcome { return get(background, transport, fmt.Sprint("/later/", i)) })
		last := slices.MaxFunc(outcomes, func(a, b fakeOutcome) int { return int(a.took - b.took) })
		assert.InDelta(t, 4+8, last.took.Seconds(), 0.5, "the holdback's 40 tokens, then one in eight")
	})
}

func TestAnExpensiveCallIsNotStarved(t *testing.T) {
	statedBy := map[string]func(context.Context) (context.Context, atlas.Option){
		"the context": func(ctx context.Context) (context.Context, atlas.Option) {
			return atlas.ContextWithCost(ctx, 50), atlas.WithHoldback(0)
		},
		"the option": func(ctx context.Context) (context.Context, atlas.Option) {
			return ctx, atlas.WithCosts(func(req *http.Request) int {
				return map[string]int{"/downloads/1": 50}[req.URL.Path]
			})
		},
	}
	for name, state := range statedBy {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, opt := state(t.Context())
				s := simSmall()
				transport := newTransport(t, s, opt)
				simCrawl(t.Context(), t, transport, 10)
				time.Sleep(5 * time.Second)
				assert.InDelta(t, 6, get(ctx, transport, "http://api.invalid/downloads/1").took.Seconds(), 0.5, "10 calls ahead, then its own 50")
				assert.Zero(t, simRefusals(s))
			})
		})
	}
}

func TestWhatTheServerShowsOverridesAStatedCost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := sim.Case{Policy: sim.Atlas(func(p *sim.Policy) { p.Capacity = 100 }), Calls: 400}
		r := simRun(t, c, sim.NewServer(c.Policy, 1), atlas.WithCosts(func(*http.Request) int { return 20 }))
		assert.Less(t, r.Ratio, 1.1)
		assert.Zero(t, r.Refusals)
	})
}

func TestAnExpensiveCallSavesUpForWhatANeighbourTakes(t *testing.T) {
	policy := sim.Atlas(func(p *sim.Policy) { p.Neighbour, p.Costs = 4, sim.Weights })
	simHolds(t, sim.Case{Name: "4 a second", Policy: policy, Calls: 800, Path: sim.Mixed, Ratio: 1.05, Refusals: 6}, 1)
}

func TestLearnsCostsAndRateTogether(t *testing.T) {
	policy := sim.Atlas(func(p *sim.Policy) { p.Dialect, p.Costs = sim.Legacy, sim.Weights })
	for seed := range uint64(3) {
		simHolds(t, sim.Case{Name: fmt.Sprint(seed), Policy: policy, Calls: 600, Callers: 16, Path: sim.Mixed, Ratio: 1.05, Refusals: 2}, seed)
	}
}
