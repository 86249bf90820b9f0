package redisstore_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/redistest"
	"github.com/atlasgo/atlas-go/mockserver"
	"github.com/atlasgo/atlas-go/redisstore"
)

// These tests run on Redis's clock, which synctest cannot move, so they assert
// on counts and orders. The benchmark in bench/fleet times a fleet.

func connect(t *testing.T, server *redistest.Server) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: server.Addr})
	t.Cleanup(func() { client.Close() })
	return client
}

func member(t *testing.T, srv *mockserver.Server, client *redis.Client, opts ...atlas.Option) *atlas.Transport {
	transport, err := atlas.NewTransport(append(opts, atlas.WithBaseURL(srv.URL), atlas.WithBaseTransport(srv.Transport()),
		atlas.WithSharedBudget(redisstore.NewBudget(client)))...)
	require.NoError(t, err)
	return transport
}

func mock(t *testing.T, capacity int, refill float64) *mockserver.Server {
	srv, err := mockserver.New(mockserver.WithBucket(capacity, refill))
	require.NoError(t, err)
	return srv
}

// call spends one token.
func call(ctx context.Context, srv *mockserver.Server, rt http.RoundTripper) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodHead, srv.URL+"/atlas-release", nil)
	if err != nil {
		return err
	}
	resp, err := rt.RoundTrip(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	_, err = io.Copy(io.Discard, resp.Body)
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("status %d", resp.StatusCode)
	}
	return err
}

func TestAFleetTakesTurnsAndIsNeverRefused(t *testing.T) {
	t.Parallel()
	const members, calls = 32, 320
	srv, client := mock(t, 400, 100), connect(t, redistest.Start(t))
	require.NoError(t, srv.SetTokens(members+10))

	var begun atomic.Int64
	var served [members]atomic.Int64
	var callers sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	for i := range members {
		transport := member(t, srv, client)
		for range 4 {
			callers.Go(func() {
				for call(ctx, srv, transport) == nil {
					served[i].Add(1)
					if begun.Add(1) == calls {
						stop()
					}
				}
				assert.Error(t, ctx.Err(), "a call failed")
			})
		}
	}
	callers.Wait()

	assert.False(t, slices.ContainsFunc(srv.Requests(), func(r mockserver.Request) bool { return r.Status == http.StatusTooManyRequests }))
	for i := range served {
		assert.GreaterOrEqual(t, served[i].Load(), int64(calls/members/2))
	}
}

func TestAPauseReachesTheWholeFleet(t *testing.T) {
	t.Parallel()
	srv, client := mock(t, 600, 10), connect(t, redistest.Start(t))
	srv.Inject(mockserver.Fault{Status: http.StatusTooManyRequests, RetryAfter: time.Minute, Count: 1})
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	require.ErrorContains(t, call(ctx, srv, member(t, srv, client, atlas.WithAPIKey("SECRET"))), "429")

	other := member(t, srv, client, atlas.WithAPIKey("SECRET"))
	var held *atlas.Error
	require.EventuallyWithT(t, func(t *assert.CollectT) { require.ErrorAs(t, call(ctx, srv, other), &held) }, 10*time.Second, time.Millisecond)
	assert.ErrorIs(t, held, atlas.ErrRateLimited)
	assert.InDelta(t, 55, held.RetryAfter.Seconds(), 5)
	require.NoError(t, call(ctx, srv, member(t, srv, client, atlas.WithAPIKey("another"))), "another caller has its own budget")

	keys := client.Keys(ctx, "*").Val()
	require.NotEmpty(t, keys)
	assert.NotContains(t, strings.Join(keys, " "), "SECRET")
	for _, key := range keys {
		assert.Positive(t, client.TTL(ctx, key).Val(), key)
	}
}

func TestCallsCarryOnWithoutRedisAndShareAgainWhenItReturns(t *testing.T) {
	for name, outage := range map[string][2]func(*redistest.Server){
		"stopped": {(*redistest.Server).Stop, (*redistest.Server).Restart},
		"frozen":  {(*redistest.Server).Freeze, (*redistest.Server).Thaw},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := redistest.Start(t)
			srv, client := mock(t, 6000, 100), connect(t, server)
			transport := member(t, srv, client)
			require.NoError(t, call(t.Context(), srv, transport))

			outage[0](server)
			for range 20 {
				require.NoError(t, call(t.Context(), srv, transport))
			}
			outage[1](server)

			granted := func() (n float64) {
				for _, key := range client.Keys(t.Context(), "atlas:budget:*}").Val() {
					n, _ = client.HGet(t.Context(), key, "granted").Float64()
				}
				return n
			}
			require.Eventually(t, func() bool { return call(t.Context(), srv, transport) == nil && granted() > 5 }, 20*time.Second, 10*time.Millisecond)
		})
	}
}

func TestADeadMemberLosesItsPlace(t *testing.T) {
	t.Parallel()
	ctx, budget := t.Context(), redisstore.NewBudget(connect(t, redistest.Start(t)))
	require.NoError(t, budget.Report(ctx, atlas.BudgetReport{Budget: "b", Charged: true, Limit: 100, Remaining: 50, Rate: 200}))
	require.NoError(t, budget.Report(ctx, atlas.BudgetReport{Budget: "b", Charged: true, Limit: 100, Remaining: 0, Rate: 200}))
	granted := func(member string) bool {
		grant, err := budget.Take(ctx, atlas.BudgetClaim{Budget: "b", Member: member, Cost: 100})
		return assert.NoError(t, err) && grant.Wait == 0
	}
	require.False(t, granted("dead"))
	require.False(t, granted("alive"))
	require.Eventually(t, func() bool { return granted("alive") }, 10*time.Second, 20*time.Millisecond)
}

func TestABucketThatIsNoLongerShownIsDropped(t *testing.T) {
	t.Parallel()
	ctx, budget := t.Context(), redisstore.NewBudget(connect(t, redistest.Start(t)))
	require.NoError(t, budget.Report(ctx, atlas.BudgetReport{Budget: "b", Charged: true, Limit: 10, Remaining: 0, Rate: 100}))
	require.Eventually(t, func() bool {
		served := assert.NoError(t, budget.Report(ctx, atlas.BudgetReport{Budget: "b", Charged: true}))
		for range 3 { // which would be three full buckets
			grant, err := budget.Take(ctx, atlas.BudgetClaim{Budget: "b", Member: "m", Cost: 1000})
			served = served && err == nil && grant.Wait == 0
		}
		return served
	}, 5*time.Second, 20*time.Millisecond)
}

func TestAnOutsiderLowersTheSharedBudget(t *testing.T) {
	t.Parallel()
	ctx, budget := t.Context(), redisstore.NewBudget(connect(t, redistest.Start(t)))
	for _, remaining := range []float64{500, 5} {
		require.NoError(t, budget.Report(ctx, atlas.BudgetReport{Budget: "b", Charged: true, Limit: 600, Remaining: remaining, Rate: 0.01}))
	}
	grant, err := budget.Take(ctx, atlas.BudgetClaim{Budget: "b", Member: "m", Cost: 1})
	require.NoError(t, err)
	assert.Positive(t, grant.Wait, "the last few are left as a reserve")
}
