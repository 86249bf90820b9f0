package redisstore_test

import (
	"context"
	"io"
	"net"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/redistest"
	"github.com/atlasgo/atlas-go/mockserver/limiter"
	"github.com/atlasgo/atlas-go/redisstore"
)

// A lossyConn breaks in place of the next reply, once lose is set.
type lossyConn struct {
	net.Conn
	lose *atomic.Bool
}

func (c lossyConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.lose.Swap(false) {
		c.Close()
		return 0, io.EOF
	}
	return n, err
}

func TestAScriptWhoseReplyIsLostTakesEffectOnce(t *testing.T) {
	t.Parallel()
	var lose atomic.Bool
	client := redis.NewClient(&redis.Options{
		Addr: redistest.Start(t).Addr,
		Dialer: func(ctx context.Context, network, addr string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, addr)
			return lossyConn{Conn: conn, lose: &lose}, err
		},
	})
	defer client.Close()
	ctx := t.Context()

	buckets, policy := redisstore.NewBuckets(client), limiter.Policy{Capacity: 100, Refill: 1e-9}
	require.NoError(t, buckets.Set(ctx, "caller", policy, 100))
	lose.Store(true)
	left, _, err := buckets.Take(ctx, "caller", policy, 10)
	require.NoError(t, err)
	assert.InDelta(t, 90, left, 0.01, "a charge")
	assert.False(t, lose.Load())

	budget := redisstore.NewBudget(client)
	tokens := func() float64 {
		n, err := client.HGet(ctx, "atlas:budget:1:{b}", "tokens").Float64()
		require.NoError(t, err)
		return n
	}
	require.NoError(t, budget.Report(ctx, atlas.BudgetReport{Budget: "b", Charged: true, Limit: 100, Remaining: 50, Rate: 1e-3}))
	lose.Store(true)
	_, err = budget.Take(ctx, atlas.BudgetClaim{Budget: "b", Member: "m", Cost: 20})
	require.NoError(t, err)
	assert.InDelta(t, 30, tokens(), 0.5, "a claim")
	lose.Store(true)
	require.NoError(t, budget.Report(ctx, atlas.BudgetReport{Budget: "b", Taken: 20}))
	assert.InDelta(t, 50, tokens(), 0.5, "a refund")
}

// A silentRedis ignores its context, as go-redis does by default.
type silentRedis struct{ redis.Scripter }

func (silentRedis) EvalSha(context.Context, string, []string, ...any) *redis.Cmd {
	time.Sleep(5 * time.Second)
	return redis.NewCmdResult(nil, io.EOF)
}

func TestASilentRedisHoldsARequestForASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		_, _, err := redisstore.NewBuckets(silentRedis{}).Take(t.Context(), "caller", limiter.Policy{Capacity: 1, Refill: 1}, 1)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, time.Second, time.Since(start))
		time.Sleep(time.Minute)
	})
}
