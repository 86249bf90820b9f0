package e2e

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/sim"
	"github.com/atlasgo/atlas-go/mockserver"
)

// simLimit returns a server, 20 ms away, with one limit.
func simLimit(algorithm sim.Algorithm, capacity float64, window time.Duration, dialect sim.Dialect) sim.Policy {
	return sim.Policy{
		Limit:   sim.Limit{Algorithm: algorithm, Capacity: capacity, Refill: capacity / window.Seconds()},
		Dialect: dialect, Latency: 10 * time.Millisecond,
	}
}

// simJob makes calls that must all succeed, and returns the time that they took.
func simJob(t *testing.T, rt http.RoundTripper, route string, calls int) time.Duration {
	t.Helper()
	start := time.Now()
	for _, o := range fakeCrowd(calls, func(i int) fakeOutcome { return get(t.Context(), rt, fmt.Sprint("http://api.invalid", route, i)) }) {
		require.Equal(t, 200, o.status, o.err)
	}
	return time.Since(start)
}

func TestIdleTimeDoesNotBecomeAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv, err := mockserver.New(mockserver.WithProfile(mockserver.Tiered))
		require.NoError(t, err)
		transport := newTransport(t, srv.Transport(), atlas.WithCache(nil))
		call := func(int) fakeOutcome {
			return fakeSend(t.Context(), transport, http.MethodHead, srv.URL+"/atlas-release", nil)
		}
		call(0)
		time.Sleep(time.Hour)
		start := time.Now()
		for _, o := range fakeCrowd(200, call) {
			require.Equal(t, 200, o.status, o.err)
		}
		assert.InDelta(t, 142, time.Since(start).Seconds(), 3)
		assert.Zero(t, transport.Stats().Refused)
	})
}

func TestAnOutageDoesNotEmptyTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := sim.NewServer(simLimit(sim.FixedWindow, 1000, time.Hour, sim.EpochUp), 1)
		transport := newTransport(t, s)
		simJob(t, transport, "/items/", 5)
		s.Change(func(p *sim.Policy) { p.Down = true })
		fakeCrowd(250, func(i int) fakeOutcome {
			return get(t.Context(), transport, fmt.Sprint("http://api.invalid/items/", i))
		})
		s.Change(func(p *sim.Policy) { p.Down = false })
		assert.Less(t, simJob(t, transport, "/items/", 500), time.Second)
	})
}

func TestOneResourceDoesNotBlockAnother(t *testing.T) {
	for name, spent := range map[string]float64{"after its last token": 9, "after a refusal": 10} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := simLimit(sim.FixedWindow, 10, time.Hour, sim.Resource)
				p.Name, p.Prefix, p.Spent = "graphql", "/graphql", spent
				p.Others = []sim.Limit{{Name: "core", Prefix: "/repos", Algorithm: sim.FixedWindow, Capacity: 5000, Refill: 1}}
				transport := newTransport(t, sim.NewServer(p, 1))
				get(t.Context(), transport, "http://api.invalid/graphql/1")
				go get(t.Context(), transport, "http://api.invalid/graphql/2")
				time.Sleep(time.Second)
				assert.Less(t, simJob(t, transport, "/repos/", 50), 200*time.Millisecond)
				assert.Equal(t, "graphql", transport.Stats().Budgets[0].Policy)
			})
		})
	}
}

func TestNewRoutesTestASpentResourceOnlyOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := sim.NewServer(simLimit(sim.FixedWindow, 10, time.Hour, sim.Resource), 1)
		transport := newTransport(t, s)
		for _, o := range fakeCrowd(15, func(i int) fakeOutcome { return get(t.Context(), transport, "/"+strings.Repeat("x", i+1)) }) {
			assert.Equal(t, 200, o.status, "the call that tested it is not lost: %v", o.err)
		}
		assert.Equal(t, 1, simRefusals(s))
	})
}

func TestAStrictRouteIsNotChargedForTheOthers(t *testing.T) {
	for _, dialect := range []sim.Dialect{sim.Named, sim.ThreeFields, sim.EpochUp} {
		for _, logins := range []int{1, 5} {
			synctest.Test(t, func(t *testing.T) {
				p := simLimit(sim.LazyWindow, 5, 15*time.Minute, dialect)
				p.Name, p.Prefix = "login", "/login"
				p.Others = []sim.Limit{{Prefix: "/api", Algorithm: sim.LazyWindow, Capacity: 1000, Refill: 1000.0 / 60}}
				transport := newTransport(t, sim.NewServer(p, 1))
				took := simJob(t, transport, "/login/", logins)
				for _, route := range "abcdefgh" {
					took += simJob(t, transport, "/api/"+string(route)+"/", 3)
				}
				took += simJob(t, transport, "/login/", 5-logins)
				assert.Less(t, took, time.Second, "%v, %d logins", dialect, logins)
			})
		}
	}
}

func TestAChangedLimitReplacesTheOld(t *testing.T) {
	for _, dialect := range []sim.Dialect{sim.Named, sim.EpochUp} {
		synctest.Test(t, func(t *testing.T) {
			s := sim.NewServer(simLimit(sim.FixedWindow, 60, time.Hour, dialect), 1)
			transport := newTransport(t, s)
			for _, route := range []string{"/a/", "/b/", "/c/"} {
				simJob(t, transport, route, 19)
			}
			simJob(t, transport, "/a/", 2)
			s.Restart(simLimit(sim.FixedWindow, 5000, time.Hour, dialect))
			assert.Less(t, simJob(t, transport, "/a/", 250)+simJob(t, transport, "/b/", 250), time.Second, dialect)
		})
	}
}

func TestALoneAbsurdResetIsTested(t *testing.T) {
	for _, algorithm := range []sim.Algorithm{sim.Bucket, sim.FixedWindow} {
		for _, before := range []int{0, 5} {
			synctest.Test(t, func(t *testing.T) {
				s := sim.NewServer(simLimit(algorithm, 600, time.Minute, sim.Named), 1)
				transport := newTransport(t, s)
				simJob(t, transport, "/items/", before)
				s.Change(func(p *sim.Policy) { p.Strays = 1 })
				simJob(t, transport, "/items/", 1)
				assert.Less(t, simJob(t, transport, "/items/", 700), 62*time.Second, "%v after %d", algorithm, before)
				assert.Zero(t, simRefusals(s))
			})
		}
	}
}

func TestAWindowThatReadingsConfirmIsWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := sim.NewServer(simLimit(sim.FixedWindow, 600, time.Hour, sim.EpochUp), 1)
		assert.InDelta(t, 3605, simJob(t, newTransport(t, s), "/items/", 610).Seconds(), 5)
		assert.Zero(t, simRefusals(s))
	})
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
		"a sliding counter":           {simLimit(sim.SlidingCounter, 30, 5*second, sim.ThreeFields), 180, 33, 0},
		"a sliding log":               {simLimit(sim.SlidingLog, 30, 10*second, sim.Named), 140, 44, 0},
		"a bucket with no policy":     {simLimit(sim.Bucket, 60, 60*second, sim.ThreeFields), 80, 22, 0},
		"a bucket that fills at once": {simLimit(sim.Bucket, 20, brief, sim.ThreeFields), 600, 6.8, 0},
		"Reset as the next token":     {simLimit(sim.GCRA, 20, 100*second, sim.ThreeFields), 40, 125, 1},
		"a brief window":              {simLimit(sim.LazyWindow, 20, brief, sim.EpochDown), 600, 7.5, 0},
		"one token, often":            {simLimit(sim.Bucket, 1, brief, sim.ThreeFields), 150, 39, 3},
		"a window with no Reset":      {simLimit(sim.FixedWindow, 30, 60*second, sim.Legacy), 100, 183, 3},
		"2 s away":                    {far(simLimit(sim.FixedWindow, 5, 5*second, sim.Named), 2*second), 150, 190, 0},
		"10 s away":                   {far(simLimit(sim.LazyWindow, 5, 5*second, sim.Named), 10*second), 150, 400, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, start := sim.NewServer(c.policy, 1), time.Now()
				r := simRun(t, sim.Case{Policy: c.policy, Calls: c.calls, Callers: 16}, s)

				assert.Zero(t, r.Failures)
				assert.LessOrEqual(t, r.Refusals, c.refusals)
				assert.LessOrEqual(t, time.Since(start).Seconds(), c.seconds)
			})
		})
	}
}

func TestAResetThatIsRoundedDownCostsOneRefusalAtMost(t *testing.T) {
	for _, late := range []time.Duration{0, 500 * time.Millisecond} {
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(950 * time.Millisecond)
			s := sim.NewServer(simLimit(sim.FixedWindow, 20, 5*time.Second, sim.EpochDown), 1)
			time.Sleep(late)
			assert.Less(t, simJob(t, newTransport(t, s), "/items/", 210), 52*time.Second)
			assert.LessOrEqual(t, simRefusals(s), 1)
		})
	}
}

func TestALimitOfZeroMeansBusy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var inFlight, served atomic.Int64
		transport := newTransport(t, fakeFunc(func(int, *http.Request) fakeReply {
			if inFlight.Load() == 15 {
				return fakeStatus(429, "X-RateLimit-Limit: 0", "X-RateLimit-Remaining: 0", "X-RateLimit-Reset: 60")
			}
			inFlight.Add(1)
			time.AfterFunc(499*time.Millisecond, func() { inFlight.Add(-1) })
			left := fmt.Sprint("X-RateLimit-Remaining: ", 600-served.Add(1))
			return fakeReply{header: []string{"X-RateLimit-Limit: 600", left, "X-RateLimit-Reset: 60"}, delay: 500 * time.Millisecond}
		}))
		assert.Less(t, simJob(t, transport, "/items/", 400), 18*time.Second)
	})
}

func TestCallsFailTogetherWhenNothingSucceeds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fakeScript(fakeStatus(429))
		transport := newTransport(t, s)
		for _, o := range fakeCrowd(50, func(int) fakeOutcome { return fakeSend(t.Context(), transport, http.MethodPost, "/x", nil) }) {
			assert.NotEqual(t, 200, o.status)
			// A call gives up before a backoff, of up to 30 s, that would pass the two minutes.
			assert.InDelta(t, 120, o.took.Seconds(), 35)
		}
		assert.Less(t, len(s.log()), 100)
	})
}

func TestFailingFastStillObeysTheServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fakeScript(fakeStatus(429, "Retry-After: 60"))
		transport := newTransport(t, s, atlas.WithMaxWait(0))
		assert.Equal(t, 429, get(t.Context(), transport, "/x").status)
		for range 10 {
			time.Sleep(time.Second)
			o := get(t.Context(), transport, "/x")
			assert.ErrorIs(t, o.err, atlas.ErrRateLimited)
			assert.Zero(t, o.took)
		}
		assert.Len(t, s.log(), 1)
	})
}

func TestHopelessCallsFailAtOnce(t *testing.T) {
	for _, known := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			transport := newTransport(t, sim.NewServer(sim.Atlas(func(p *sim.Policy) { p.Spent, p.Jitter = 599, 0 }), 1))
			if known {
				get(t.Context(), transport, "/x/0")
			}
			ctx, served, late := fakeWithin(t, 3*time.Second), 0, 0
			for _, o := range fakeCrowd(300, func(i int) fakeOutcome { return get(ctx, transport, fmt.Sprint("/x/", i)) }) {
				if o.err == nil {
					served++
					continue
				}
				assert.ErrorIs(t, o.err, context.DeadlineExceeded)
				if o.took > 50*time.Millisecond {
					late++
				}
			}
			assert.InDelta(t, 29, served, 2)
			assert.LessOrEqual(t, late, 2)
		})
	}
}

func TestThePaceReturnsSoonAfterBareRefusalsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		transport := newTransport(t, fakeFunc(func(int, *http.Request) fakeReply {
			if at := time.Since(start); at > 10*time.Second && at < 70*time.Second {
				return fakeStatus(429)
			}
			return fakeReply{delay: 20 * time.Millisecond}
		}))
		for i, o := range fakeCrowd(5*90, func(i int) fakeOutcome {
			time.Sleep(time.Duration(i) * time.Second / 5)
			return get(fakeWithin(t, 3*time.Second), transport, fmt.Sprint("/x/", i))
		}) {
			if i >= 5*80 {
				require.Equal(t, 200, o.status, i)
				require.Less(t, o.took, time.Second, i)
			}
		}
	})
}

func TestManyRoutesDoNotUseUpLearning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := sim.Atlas(func(p *sim.Policy) { p.Dialect, p.Costs = sim.Legacy, sim.Weights })
		s := sim.NewServer(p, 1)
		transport := newTransport(t, s)
		for i := range 70 {
			simJob(t, transport, "/"+strings.Repeat("x", i+1)+"/", 2)
		}
		r := sim.Case{Policy: p, Calls: 600, Callers: 16, Path: sim.Mixed}.Run(s, func(http.RoundTripper) http.RoundTripper { return transport })
		assert.LessOrEqual(t, r.Refusals, 2)
	})
}
