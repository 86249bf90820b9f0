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

func TestOneResourceDoesNotBlockAnother(t *testing.T) {
	for name, spent := range map[string]float64{"after its last token": 9, "after a refusal": 10} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := sim.Nearby(sim.FixedWindow, 10, time.Hour, sim.Resource)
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
		s := sim.NewServer(sim.Nearby(sim.FixedWindow, 10, time.Hour, sim.Resource), 1)
		transport := newTransport(t, s)
		for _, o := range fakeCrowd(15, func(i int) fakeOutcome { return get(t.Context(), transport, "/"+strings.Repeat("x", i+1)) }) {
			assert.Equal(t, 200, o.status, "the call that tested it is not lost: %v", o.err)
		}
		assert.Equal(t, 1, s.Refusals())
	})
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
					assert.Less(t, o.took, 1200*time.Millisecond, "once a few answers have shown that there is one bucket")
				}
			}
			assert.InDelta(t, 29, served, 2)
			assert.LessOrEqual(t, late, 30, "those that a second worker could have served")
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
