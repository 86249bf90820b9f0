package e2e

import (
	"context"
	"fmt"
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
				took := get(ctx, transport, "http://api.invalid/downloads/1").took
				assert.InDelta(t, 11, took.Seconds(), 0.5, "10 calls ahead, then its own 50 at half the rate")
				assert.Zero(t, s.Refusals())
			})
		})
	}
}
