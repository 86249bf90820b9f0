package redisstore_test

import (
	"log"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/internal/redistest"
	"github.com/atlasgo/atlas-go/mockserver"
	"github.com/atlasgo/atlas-go/mockserver/limiter"
	"github.com/atlasgo/atlas-go/redisstore"
)

func bucketClient(t *testing.T, server *redistest.Server) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: server.Addr, ContextTimeoutEnabled: true, MaxRetries: -1, DialerRetries: 1})
	t.Cleanup(func() { client.Close() })
	return client
}

// bucketMock returns a function that makes one request to a new mock, whose buckets are in Redis.
func bucketMock(t *testing.T, server *redistest.Server, opts ...mockserver.Option) func() int {
	mock, err := mockserver.New(append(opts, mockserver.WithStore(redisstore.NewBuckets(bucketClient(t, server))))...)
	require.NoError(t, err)
	return func() int {
		resp, err := (&http.Client{Transport: mock.Transport()}).Get(mock.URL + "/boundaries")
		if !assert.NoError(t, err) {
			return 0
		}
		resp.Body.Close()
		return resp.StatusCode
	}
}

func TestBucketsAreSharedExactly(t *testing.T) {
	t.Parallel()
	for _, profile := range []mockserver.Profile{mockserver.Atlas, mockserver.Tiered} {
		server := redistest.Start(t)
		var admitted, refused atomic.Int32
		var wg sync.WaitGroup
		for range 2 {
			get := bucketMock(t, server, mockserver.WithProfile(profile), mockserver.WithBucket(100, 1e-6))
			for range 8 {
				wg.Go(func() {
					for range 15 {
						switch get() {
						case http.StatusOK:
							admitted.Add(1)
						case http.StatusTooManyRequests:
							refused.Add(1)
						}
					}
				})
			}
		}
		wg.Wait()
		assert.Equal(t, []int32{100, 140}, []int32{admitted.Load(), refused.Load()}, profile)
	}
}

func TestBucketsRefillAndExpireOnRedisClock(t *testing.T) {
	t.Parallel()
	client := bucketClient(t, redistest.Start(t))
	buckets, ctx, policy := redisstore.NewBuckets(client), t.Context(), limiter.Policy{Capacity: 600, Refill: 10}
	now := func() time.Time { return client.Time(ctx).Val() }

	beforeSet := now()
	require.NoError(t, buckets.Set(ctx, "some-caller", policy, 100))
	afterSet := now()

	keys := client.Keys(ctx, "atlas:bucket:*").Val()
	require.Len(t, keys, 1)
	assert.Regexp(t, `^atlas:bucket:[0-9a-f]{32}$`, keys[0])
	assert.InDelta(t, 50, (client.PTTL(ctx, keys[0]).Val() + now().Sub(beforeSet)).Seconds(), 2, "it expires once it is full")

	_, ok, err := buckets.Take(ctx, "some-caller", policy, 600)
	require.NoError(t, err)
	assert.False(t, ok)

	beforeTake := now()
	left, ok, err := buckets.Take(ctx, "some-caller", policy, 40)
	require.NoError(t, err)
	assert.True(t, ok)
	assert.GreaterOrEqual(t, left, 60+10*beforeTake.Sub(afterSet).Seconds())
	assert.LessOrEqual(t, left, 60+10*now().Sub(beforeSet).Seconds())

	left, _, err = buckets.Take(ctx, "another", limiter.Policy{Capacity: 5, Refill: 1e-30}, 1)
	require.NoError(t, err)
	assert.InDelta(t, 4, left, 1e-9)
}

func TestBucketsWhileRedisIsDown(t *testing.T) {
	t.Parallel()
	server, one := redistest.Start(t), mockserver.WithBucket(1, 1e-6)
	refusing, admitting := bucketMock(t, server, one), bucketMock(t, server, one, mockserver.WithFailOpen())
	assert.Equal(t, []int{200, 429}, []int{refusing(), admitting()})

	server.Stop()
	assert.Equal(t, []int{503, 200}, []int{refusing(), admitting()})
	server.Restart()
	assert.Equal(t, []int{200, 429}, []int{refusing(), admitting()})

	server.Freeze()
	assert.Equal(t, http.StatusOK, admitting())
	server.Thaw()
	assert.Equal(t, http.StatusTooManyRequests, admitting())
}

// Every process that runs this shares one bucket for each caller.
func ExampleNewBuckets() {
	client := redis.NewClient(&redis.Options{Addr: "localhost:6379"})
	mock, err := mockserver.New(mockserver.WithStore(redisstore.NewBuckets(client)), mockserver.WithFailOpen())
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(http.ListenAndServe("localhost:3001", mock))
}
