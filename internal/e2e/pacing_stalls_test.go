package e2e

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/sim"
)

func TestAnswersFromACacheDoNotEmptyTheBudget(t *testing.T) {
	for _, header := range []string{"Age: 5", "Via: a cache that drops the fields"} {
		synctest.Test(t, func(t *testing.T) {
			transport := newTransport(t, fakeFunc(func(n int, _ *http.Request) fakeReply {
				if n < 3 {
					return fakeStatus(200, "X-RateLimit-Limit: 20", fmt.Sprint("X-RateLimit-Remaining: ", 19-n), "X-RateLimit-Reset: 3600")
				}
				return fakeReply{header: []string{header}, delay: 20 * time.Millisecond}
			}))
			simJob(t, transport, "/items/", 3)
			assert.Less(t, simJob(t, transport, "/items/", 50), time.Second, header)
		})
	}
}

func TestACallShortUnderTwoPoliciesHoldsEachOnlyUntilItHasEnough(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := sim.Nearby(sim.Bucket, 100, 10*time.Second, sim.Named)
		p.Costs = sim.Weights
		p.Others = []sim.Limit{{Name: "downloads", Prefix: "/downloads", Algorithm: sim.LazyWindow, Capacity: 100, Refill: 100.0 / 3600}}
		transport, expensive := newTransport(t, sim.NewServer(p, 1)), atlas.ContextWithCost(t.Context(), 50)
		simJob(t, transport, "/items/", 1)
		get(expensive, transport, "http://api.invalid/downloads/1")
		get(expensive, transport, "http://api.invalid/downloads/2")
		go get(expensive, transport, "http://api.invalid/downloads/3")
		time.Sleep(time.Second)
		assert.Less(t, simJob(t, transport, "/items/", 1), 5*time.Second)
	})
}

// A noteStore grants every claim its cost, and notes the most that it has heard.
type noteStore struct {
	mu    sync.Mutex
	most  float64
	pause time.Duration
}

func (s *noteStore) Take(_ context.Context, c atlas.BudgetClaim) (atlas.BudgetGrant, error) {
	time.Sleep(time.Millisecond)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.most = max(s.most, c.Most)
	return atlas.BudgetGrant{}, nil
}

func (s *noteStore) Report(_ context.Context, r atlas.BudgetReport) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pause = max(s.pause, r.Pause)
	return nil
}

func TestAStoreIsNotAskedForMoreThanTheLimit(t *testing.T) {
	store := new(noteStore)
	synctest.Test(t, func(t *testing.T) {
		s := fakeScript(fakeStatus(200, `RateLimit-Policy: "d";q=40;w=4`, `RateLimit: "d";r=39;t=1`))
		simJob(t, newTransport(t, s, atlas.WithSharedBudget(store)), "/items/", 100)
		time.Sleep(time.Second)
	})
	assert.EqualValues(t, 40, store.most)
}

func TestOneSpentResourceDoesNotPauseTheFleet(t *testing.T) {
	for resource, want := range map[string]time.Duration{"graphql": 0, "": time.Minute} {
		store := new(noteStore)
		synctest.Test(t, func(t *testing.T) {
			s := fakeScript(fakeStatus(429, "X-RateLimit-Resource: "+resource, "X-RateLimit-Limit: 10", "X-RateLimit-Remaining: 0", "Retry-After: 60"))
			get(t.Context(), newTransport(t, s, atlas.WithSharedBudget(store), atlas.WithMaxWait(0)), "/graphql")
			time.Sleep(time.Second)
		})
		assert.Equal(t, want, store.pause, resource)
	}
}
