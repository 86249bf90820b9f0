package limiter_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"

	"github.com/atlasgo/atlas-go/mockserver/limiter"
)

var atlas = limiter.Policy{Capacity: 600, Refill: 10}

func decide(l *limiter.Limiter, p limiter.Policy, cost int) (limiter.Decision, http.Header) {
	h := http.Header{}
	return l.Decide(context.Background(), h, limiter.Charge{Key: "client", Policy: p, Cost: cost}), h
}

func wrap(l *limiter.Limiter, p limiter.Policy) func() *httptest.ResponseRecorder {
	handler := l.Wrap(
		http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }),
		func(*http.Request) limiter.Charge { return limiter.Charge{Key: "client", Policy: p, Cost: 1} })
	return func() *httptest.ResponseRecorder {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, &http.Request{})
		return w
	}
}

func TestIETFHeaders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &limiter.Limiter{Store: limiter.NewMemory(0)}
		for _, step := range []struct {
			after            time.Duration
			cost, spent      int
			want, retryAfter string
		}{
			{0, 113, 113, "r=487;t=12", ""},
			{0, 487, 487, "r=0;t=60", ""},
			{0, 1, 0, "r=0;t=60", "1"},
			{150 * time.Millisecond, 1, 1, "r=0;t=60", ""},
			{0, 31, 0, "r=0;t=60", "4"},
			{time.Second, 31, 0, "r=10;t=59", "3"},
			{time.Hour, 5000, 600, "r=0;t=60", ""},
		} {
			time.Sleep(step.after)
			d, h := decide(l, atlas, step.cost)
			assert.Equal(t, step.spent, d.Spent(), step)
			assert.Equal(t, `"default";q=600;w=60`, h.Get("RateLimit-Policy"))
			assert.Equal(t, `"default";`+step.want, h.Get("RateLimit"), step)
			assert.Equal(t, step.retryAfter, h.Get("Retry-After"), step)
		}
	})
}

func TestXRateLimitHeaders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, p := &limiter.Limiter{Store: limiter.NewMemory(0), Dialect: limiter.XRateLimit},
			limiter.Policy{Capacity: 60, Refill: 1}
		_, h := decide(l, p, 50)
		assert.Equal(t, http.Header{"X-Ratelimit-Limit": {"60"}, "X-Ratelimit-Remaining": {"10"}}, h)

		_, h = decide(l, p, 50)
		assert.Equal(t, http.Header{
			"X-Ratelimit-Limit":     {"60"},
			"X-Ratelimit-Remaining": {"0"},
			"X-Ratelimit-Reset":     {strconv.FormatInt(time.Now().Unix()+40, 10)},
			"Retry-After":           {"41"},
		}, h)
	})
}

func TestHeadersAgreeWithDecisionsUnderContention(t *testing.T) {
	send := wrap(&limiter.Limiter{Store: limiter.NewMemory(0)}, limiter.Policy{Capacity: 600, Refill: 1e-6})
	answers := make([]*httptest.ResponseRecorder, 1000)
	var wg sync.WaitGroup
	for i := range answers {
		wg.Go(func() { answers[i] = send() })
	}
	wg.Wait()

	admitted := map[int]int{}
	for _, w := range answers {
		var left int
		_, err := fmt.Sscanf(w.Header().Get("RateLimit"), `"default";r=%d`, &left)
		require.NoError(t, err)
		if w.Code == http.StatusNoContent {
			admitted[left]++
			continue
		}
		require.Equal(t, http.StatusTooManyRequests, w.Code)
		require.Zero(t, left)
		require.Equal(t, "no-store", w.Header().Get("Cache-Control"))
	}
	require.Len(t, admitted, 600)
	for left := range 600 {
		require.Equal(t, 1, admitted[left], "r=%d", left)
	}
}

func TestMemoryForgetsTheLeastRecentlySeen(t *testing.T) {
	store, p := limiter.NewMemory(2), limiter.Policy{Capacity: 1, Refill: 1e-6}
	take := func(key string) bool {
		_, ok, err := store.Take(t.Context(), key, p, 1)
		require.NoError(t, err)
		return ok
	}
	assert.Equal(t, []bool{true, true, false, true}, []bool{take("a"), take("b"), take("a"), take("c")})
	assert.False(t, take("a"), "a refusal counts as a sighting")
	assert.True(t, take("b"), "a forgotten client starts full")
}

func TestMemoryStaysWithinItsBound(t *testing.T) {
	store, clients := limiter.NewMemory(0), 1_000_000
	if raceDetector {
		clients = 110_000
	}
	for i := range clients {
		if _, ok, _ := store.Take(t.Context(), strconv.Itoa(i), atlas, 1); !ok {
			t.Fatalf("new client %d was refused", i)
		}
	}
	assert.Equal(t, 100_000, store.Len())
}

func TestMemoryFollowsSetAndANewPolicy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &limiter.Limiter{Store: limiter.NewMemory(0)}
		require.NoError(t, l.Store.Set(t.Context(), "client", atlas, 40))
		d, _ := decide(l, atlas, 1)
		assert.InDelta(t, 39, d.Left, 1e-9)
		d, _ = decide(l, limiter.Policy{Capacity: 10, Refill: 1}, 1)
		assert.InDelta(t, 9, d.Left, 1e-9)
	})
}

type brokenStore struct{ limiter.Store }

func (brokenStore) Take(context.Context, string, limiter.Policy, int) (float64, bool, error) {
	return 0, false, errors.New("down")
}

func TestFailures(t *testing.T) {
	w := wrap(&limiter.Limiter{Store: brokenStore{}}, atlas)()
	assert.Equal(t, http.StatusServiceUnavailable, w.Code)
	assert.Equal(t, "1", w.Header().Get("Retry-After"))

	w = wrap(&limiter.Limiter{Store: brokenStore{}, FailOpen: true}, atlas)()
	assert.Equal(t, http.StatusNoContent, w.Code)
	assert.Empty(t, w.Header())

	w = wrap(&limiter.Limiter{Store: brokenStore{}}, limiter.Policy{})()
	assert.Equal(t, http.StatusNoContent, w.Code, "a capacity of 0 never asks the store")

	d, _ := decide(&limiter.Limiter{Store: limiter.NewMemory(0)}, limiter.Policy{Capacity: 1, Refill: math.NaN()}, 1)
	assert.ErrorContains(t, d.Err, "refill NaN")
	assert.False(t, d.Allowed)
}

func TestAddress(t *testing.T) {
	for _, c := range []struct {
		socket    string
		forwarded []string
		hops      int
		want      string
	}{
		{"192.0.2.1:5", nil, 0, "192.0.2.1"},
		{"[::ffff:192.0.2.1]:5", nil, 0, "192.0.2.1"},
		{"[2001:db8:1:2:3:4:5:6]:5", nil, 0, "2001:db8:1:2::/64"},
		{"[fe80::1%eth0]:5", nil, 0, "fe80::/64"},
		{"192.0.2.1:5", []string{"198.51.100.1"}, 0, "192.0.2.1"},
		{"192.0.2.1:5", []string{"198.51.100.1, 198.51.100.2"}, 1, "198.51.100.2"},
		{"192.0.2.1:5", []string{"198.51.100.1, 198.51.100.2", "198.51.100.3"}, 2, "198.51.100.2"},
		{"192.0.2.1:5", []string{"198.51.100.1"}, 2, "192.0.2.1"},
		{"192.0.2.1:5", []string{"nonsense"}, 1, "192.0.2.1"},
		{"192.0.2.1:5", nil, 1, "192.0.2.1"},
		{"", nil, 0, "unknown"},
	} {
		r := &http.Request{RemoteAddr: c.socket, Header: http.Header{"X-Forwarded-For": c.forwarded}}
		assert.Equal(t, c.want, limiter.Address(r, c.hops), c)
	}
}

func BenchmarkDecide(b *testing.B) {
	p := limiter.Policy{Capacity: 1e9, Refill: 1e6}
	b.Run("bare rate.Limiter", func(b *testing.B) {
		bucket := rate.NewLimiter(rate.Limit(p.Refill), p.Capacity)
		for b.Loop() {
			bucket.Allow()
		}
	})
	for _, dialect := range []struct {
		name  string
		write limiter.Dialect
	}{{"IETF", limiter.IETF}, {"XRateLimit", limiter.XRateLimit}} {
		b.Run(dialect.name, func(b *testing.B) {
			l, h := &limiter.Limiter{Store: limiter.NewMemory(0), Dialect: dialect.write}, http.Header{}
			b.ReportAllocs()
			for b.Loop() {
				l.Decide(b.Context(), h, limiter.Charge{Key: "192.0.2.1", Policy: p, Cost: 1})
			}
		})
	}
}

func ExampleLimiter_Wrap() {
	l := &limiter.Limiter{Store: limiter.NewMemory(limiter.DefaultClients)}
	hello := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "hello") })
	handler := l.Wrap(hello, func(r *http.Request) limiter.Charge {
		return limiter.Charge{Key: limiter.Address(r, 0), Policy: limiter.Policy{Capacity: 2, Refill: 0.001}, Cost: 1}
	})

	for range 3 {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
		fmt.Println(w.Code, w.Header().Get("RateLimit-Policy"))
	}
	// Output:
	// 200 "default";q=2;w=2000
	// 200 "default";q=2;w=2000
	// 429 "default";q=2;w=2000
}
