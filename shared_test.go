package atlas_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/fleet"
)

// A fakeStore grants every claim that keeps nothing back, unless it hangs.
// Package redisstore tests the real one.
type fakeStore struct {
	hung            atomic.Bool
	taken, returned atomic.Int64
}

func (s *fakeStore) answer(ctx context.Context) error {
	if s.hung.Load() {
		<-ctx.Done()
	}
	time.Sleep(time.Millisecond)
	return ctx.Err()
}

func (s *fakeStore) Take(ctx context.Context, c fleet.Claim) (fleet.Grant, error) {
	s.taken.Add(1)
	return fleet.Grant{Wait: time.Duration(c.Keep) * time.Second}, s.answer(ctx)
}

func (s *fakeStore) Report(ctx context.Context, r fleet.Report) error {
	if !r.Charged {
		s.returned.Add(int64(r.Taken))
	}
	return s.answer(ctx)
}

func TestAHungStoreCostsOneShortWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, s := new(fakeStore), simSmall()
		transport := newTransport(t, s, atlas.WithSharedBudget(store))
		store.hung.Store(true)
		assert.Less(t, get(t.Context(), transport, "/x/0").took, 600*time.Millisecond)
		for i := range 200 {
			assert.LessOrEqual(t, get(t.Context(), transport, fmt.Sprint("/x/", i)).took, 150*time.Millisecond)
		}
		assert.Zero(t, simRefusals(s), "pacing is local")
		assert.EqualValues(t, 1, store.taken.Load())

		store.hung.Store(false)
		for i := range 30 {
			time.Sleep(100 * time.Millisecond)
			get(t.Context(), transport, fmt.Sprint("/y/", i))
		}
		assert.Greater(t, store.taken.Load(), int64(15), "sharing has resumed")
		time.Sleep(time.Second)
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
