package e2e

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	atlas "github.com/atlasgo/atlas-go"
)

// A fakeStore grants every claim that keeps nothing back, unless it hangs.
// Package redisstore tests the real one.
type fakeStore struct {
	hung                     atomic.Bool
	taken, returned, reports atomic.Int64
}

func (s *fakeStore) answer(ctx context.Context) error {
	if s.hung.Load() {
		<-ctx.Done()
	}
	time.Sleep(time.Millisecond)
	return ctx.Err()
}

func (s *fakeStore) Take(ctx context.Context, c atlas.BudgetClaim) (atlas.BudgetGrant, error) {
	s.taken.Add(1)
	return atlas.BudgetGrant{Wait: time.Duration(c.Keep) * time.Second}, s.answer(ctx)
}

func (s *fakeStore) Report(ctx context.Context, r atlas.BudgetReport) error {
	s.reports.Add(1)
	if !r.Charged {
		s.returned.Add(int64(r.Taken))
	}
	return s.answer(ctx)
}

func TestAHungStoreCostsOneShortWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, s := new(fakeStore), simSmall()
		log, logging := fakeLog()
		transport := newTransport(t, s, atlas.WithSharedBudget(store), logging)
		store.hung.Store(true)
		start := time.Now()
		assert.Less(t, get(t.Context(), transport, "/x/0").took, 600*time.Millisecond)
		for i := range 200 {
			assert.LessOrEqual(t, get(t.Context(), transport, fmt.Sprint("/x/", i)).took, 150*time.Millisecond)
		}
		assert.Zero(t, s.Refusals(), "pacing is local")
		assert.EqualValues(t, 1, store.taken.Load())
		assert.LessOrEqual(t, float64(store.reports.Load()), time.Since(start).Seconds(), "it is tried once a second")

		store.hung.Store(false)
		for i := range 30 {
			time.Sleep(100 * time.Millisecond)
			get(t.Context(), transport, fmt.Sprint("/y/", i))
		}
		assert.Greater(t, store.taken.Load(), int64(15), "sharing has resumed")
		time.Sleep(time.Second)
		assert.Equal(t, 1, strings.Count(log.String(), "the shared budget failed"))
		assert.Equal(t, 1, strings.Count(log.String(), "the shared budget is back"))
	})
}

func TestTokensTakenForACallThatLeftAreGivenBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := new(fakeStore)
		ctx := atlas.ContextWithCost(fakeWithin(t, time.Microsecond), 7)
		assert.Error(t, get(ctx, newTransport(t, simSmall(), atlas.WithSharedBudget(store)), "/x").err)
		time.Sleep(time.Second)
		assert.EqualValues(t, 7, store.returned.Load())
	})
}

func TestTokensTakenForARefusedRequestAreGivenBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, s := new(fakeStore), fakeScript(fakeStatus(429, "Retry-After: 3600"))
		get(atlas.ContextWithCost(t.Context(), 7), newTransport(t, s, atlas.WithSharedBudget(store)), "/x")
		time.Sleep(time.Second)
		assert.EqualValues(t, 7, store.returned.Load())
	})
}

func TestAStoreIsNotAskedAgainBeforeItSays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := new(fakeStore)
		transport := newTransport(t, simSmall(), atlas.WithSharedBudget(store), atlas.WithHoldback(5))
		get(atlas.ContextWithPriority(fakeWithin(t, 7*time.Second), atlas.Background), transport, "/x")
		time.Sleep(time.Second)
		assert.EqualValues(t, 2, store.taken.Load(), "at once, and after 5 s")
	})
}

func TestAForegroundCallDoesNotInheritABackgroundWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport := newTransport(t, simSmall(), atlas.WithSharedBudget(new(fakeStore)), atlas.WithHoldback(5))
		waiting := fakeLater(atlas.ContextWithPriority(fakeWithin(t, 3*time.Second), atlas.Background), transport)
		time.Sleep(time.Second)
		assert.Less(t, get(t.Context(), transport, "/urgent").took, 100*time.Millisecond)
		<-waiting
		time.Sleep(time.Second)
	})
}

func TestABucketThatIsNotSharedIsStillKeptTo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fakeScript(fakeStatus(200, `RateLimit-Policy: "a";q=600;w=60, "b";q=60;w=60`, `RateLimit: "a";r=599;t=1, "b";r=0;t=60`))
		transport := newTransport(t, s, atlas.WithSharedBudget(new(fakeStore)))
		get(t.Context(), transport, "/x")
		assert.Greater(t, get(t.Context(), transport, "/x").took, time.Second)
		time.Sleep(time.Second)
	})
}

// A distantStore is 100 ms away and grants all that is asked. It uses only the
// exported names, as a store in another module would.
type distantStore struct{ trips atomic.Int64 }

func (s *distantStore) Take(_ context.Context, c atlas.BudgetClaim) (atlas.BudgetGrant, error) {
	s.trips.Add(1)
	time.Sleep(100 * time.Millisecond)
	return atlas.BudgetGrant{Tokens: c.Most}, nil
}

func (s *distantStore) Report(context.Context, atlas.BudgetReport) error {
	s.trips.Add(1)
	time.Sleep(100 * time.Millisecond)
	return nil
}

func TestADistantStoreDoesNotSetThePace(t *testing.T) {
	for name, c := range map[string]struct {
		header []string
		trips  int64
	}{
		"a bucket": {[]string{`RateLimit-Policy: "d";q=6000;w=60`, `RateLimit: "d";r=5999;t=1`}, 60},
		"no limit": {nil, 2},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				store, start := new(distantStore), time.Now()
				transport := newTransport(t, fakeScript(fakeReply{header: c.header, delay: time.Millisecond}), atlas.WithSharedBudget(store))
				for i := range 400 {
					assert.Equal(t, 200, get(t.Context(), transport, fmt.Sprint("/x/", i)).status)
				}
				assert.Less(t, time.Since(start), 4*time.Second)
				time.Sleep(time.Second)
				assert.LessOrEqual(t, store.trips.Load(), c.trips)
			})
		})
	}
}
