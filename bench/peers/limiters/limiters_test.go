// Package limiters runs the transport against rate limiters that others wrote.
// go test -v prints a Markdown table.
package limiters

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-chi/httprate"
	"github.com/sethvargo/go-limiter/httplimit"
	"github.com/sethvargo/go-limiter/memorystore"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/throttled/throttled/v2"
	"github.com/throttled/throttled/v2/store/memstore"
	ulule "github.com/ulule/limiter/v3"
	"github.com/ulule/limiter/v3/drivers/middleware/stdlib"
	"github.com/ulule/limiter/v3/drivers/store/memory"

	atlas "github.com/atlasgo/atlas-go"
)

var realTime = flag.Bool("real", false, "also run the limiters that cannot use virtual time, which takes two minutes")

// The targets, and the client.
const (
	mostRatio    = 1.15 // of the time that a greedy caller with no latency takes
	mostRefusals = 3
	callers      = 16
	latency      = 2 * time.Millisecond // each way
)

type policy struct {
	limit   int
	window  time.Duration
	windows int // that the job lasts for
}

var policies = []policy{{10, 5 * time.Second, 10}, {30, 5 * time.Second, 10}, {1000, 10 * time.Second, 4}, {20, 200 * time.Millisecond, 100}}

// phases are the parts of a second at which a limiter starts. Most give their
// reset as a whole second, so it matters.
var phases = []time.Duration{0, 300 * time.Millisecond, 600 * time.Millisecond, 950 * time.Millisecond}

type limiter struct {
	name    string
	virtual bool // it reads the time package's clock
	handler func(*testing.T, policy) http.Handler
}

var ok = http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})

var limiters = []limiter{
	{"ulule/limiter", true, func(_ *testing.T, p policy) http.Handler {
		store := memory.NewStoreWithOptions(ulule.StoreOptions{})
		return stdlib.NewMiddleware(ulule.New(store, ulule.Rate{Limit: int64(p.limit), Period: p.window})).Handler(ok)
	}},
	{"throttled", true, func(t *testing.T, p policy) http.Handler {
		store, err := memstore.NewCtx(0)
		require.NoError(t, err)
		quota := throttled.RateQuota{MaxRate: throttled.PerDuration(p.limit, p.window), MaxBurst: p.limit - 1}
		gcra, err := throttled.NewGCRARateLimiterCtx(store, quota)
		require.NoError(t, err)
		return (&throttled.HTTPRateLimiterCtx{RateLimiter: gcra}).RateLimit(ok)
	}},
	{"go-chi/httprate", true, func(_ *testing.T, p policy) http.Handler {
		return httprate.NewRateLimiter(p.limit, p.window).Handler(ok)
	}},
	{"sethvargo/go-limiter", false, func(t *testing.T, p policy) http.Handler {
		store, err := memorystore.New(&memorystore.Config{Tokens: uint64(p.limit), Interval: p.window})
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, store.Close(context.Background())) })
		middleware, err := httplimit.NewMiddleware(store, func(*http.Request) (string, error) { return "", nil })
		require.NoError(t, err)
		return middleware.Handle(ok)
	}},
}

// server is a RoundTripper that needs no socket, so that it can run in virtual time.
type server struct {
	http.Handler
	latency time.Duration
}

func (s server) RoundTrip(req *http.Request) (*http.Response, error) {
	time.Sleep(s.latency)
	w := httptest.NewRecorder()
	w.Header().Set("Date", time.Now().UTC().Format(http.TimeFormat))
	req = req.Clone(req.Context())
	req.RemoteAddr = "192.0.2.1:1"
	s.ServeHTTP(w, req)
	time.Sleep(s.latency)
	return w.Result(), nil
}

func served(rt http.RoundTripper, n int64) bool {
	resp, err := (&http.Client{Transport: rt}).Get("http://limiter.invalid/items/" + strconv.FormatInt(n, 10))
	return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
}

func waitForPhase(phase time.Duration) {
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second + phase)))
}

// greedy returns the time of a caller who asks again and again until each call is served.
func greedy(h http.Handler, p policy, calls int64) time.Duration {
	start := time.Now()
	for n := range calls {
		for !served(server{Handler: h}, n) {
			time.Sleep(p.window / 200)
		}
	}
	return time.Since(start)
}

func paced(t *testing.T, h http.Handler, calls int64) (took time.Duration, refusals int64) {
	transport, err := atlas.NewTransport(atlas.WithBaseTransport(server{h, latency}))
	require.NoError(t, err)
	var next atomic.Int64
	var wg sync.WaitGroup
	start := time.Now()
	for range callers {
		wg.Go(func() {
			for n := next.Add(1); n <= calls; n = next.Add(1) {
				assert.True(t, served(transport, n), "call %d failed", n)
			}
		})
	}
	wg.Wait()
	return time.Since(start), transport.Stats().Refused
}

// compare times one job both ways, at once and against limiters of their own.
func compare(t *testing.T, l limiter, p policy, phase time.Duration) (ratio float64, refusals int64) {
	calls := int64(p.limit*p.windows + p.limit/2)
	waitForPhase(phase)
	theirs, ours := l.handler(t, p), l.handler(t, p)
	floor := make(chan time.Duration)
	go func() { floor <- greedy(theirs, p, calls) }()
	took, refusals := paced(t, ours, calls)
	return took.Seconds() / (<-floor).Seconds(), refusals
}

func TestOtherPeoplesLimiters(t *testing.T) {
	fmt.Println("| Limiter | Policy | Worst time / greedy | Most refusals |\n|---|---|--:|--:|")
	for _, l := range limiters {
		if !l.virtual && !*realTime {
			continue
		}
		var rows sync.WaitGroup
		for _, p := range policies {
			if l.virtual {
				row(t, l, p)
			} else {
				rows.Go(func() { row(t, l, p) })
			}
		}
		rows.Wait()
	}
}

func row(t *testing.T, l limiter, p policy) {
	var mu sync.Mutex
	var worst float64
	var most int64
	var runs sync.WaitGroup
	for _, phase := range phases {
		run := func(t *testing.T) {
			ratio, refusals := compare(t, l, p, phase)
			assert.LessOrEqual(t, ratio, mostRatio, "%s, %v, from %v", l.name, p, phase)
			assert.LessOrEqual(t, refusals, int64(mostRefusals), "%s, %v, from %v", l.name, p, phase)
			mu.Lock()
			defer mu.Unlock()
			worst, most = max(worst, ratio), max(most, refusals)
		}
		if l.virtual {
			t.Run(l.name, func(t *testing.T) { synctest.Test(t, run) })
		} else {
			runs.Go(func() { run(t) })
		}
	}
	runs.Wait()
	fmt.Printf("| %s | %d per %v | %.3f | %d |\n", l.name, p.limit, p.window, worst, most)
}
