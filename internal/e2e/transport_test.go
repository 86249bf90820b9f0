package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/mockserver"
)

func TestABurstThenTheRefillRateAgainstTheMock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv, err := mockserver.New()
		require.NoError(t, err)
		transport, start := newTransport(t, srv.Transport()), time.Now()
		for _, o := range fakeCrowd(700, func(i int) fakeOutcome { return get(t.Context(), transport, fmt.Sprint(srv.URL, "/measures/none-", i)) }) {
			require.Equal(t, http.StatusNotFound, o.status)
		}
		log := srv.Requests()
		require.Len(t, log, 700, "none was refused")
		assert.Less(t, log[599].Time.Sub(start), 200*time.Millisecond)
		assert.InDelta(t, 10, time.Since(start).Seconds(), 0.2)
	})
}

// benchServer gives 4 KiB answers on loopback, with the Atlas's headers and a
// budget that never binds.
func benchServer(b *testing.B) string {
	body := make([]byte, 4096)
	var n atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		h := w.Header()
		h.Set("Content-Type", "application/json")
		h.Set("Content-Length", "4096")
		h.Set("Cache-Control", "public, max-age=300, must-revalidate")
		h.Set("ETag", `"sha256-47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU"`)
		h.Set("Atlas-Release", "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855")
		h.Set("RateLimit-Policy", `"default";q=100000000;w=60`)
		h.Set("RateLimit", `"default";r=`+strconv.FormatInt(99999990+n.Add(1)%10, 10)+";t=1")
		h.Set("X-Request-Id", "0b0e5e0c-6f3c-4c55-9d5e-3f0f1c1f7a11")
		h.Set("Vary", "accept-encoding")
		_, _ = w.Write(body)
	}))
	b.Cleanup(server.Close)
	return server.URL
}

// benchRatio takes turns between bare net/http and the transport, so that both
// meet the same noise, and returns the time that each took.
func benchRatio(b *testing.B, url string) (bare, ours time.Duration) {
	base := new(http.Transport)
	turn := func(client *http.Client) time.Duration {
		start := time.Now()
		for range 2000 {
			req, _ := http.NewRequestWithContext(b.Context(), http.MethodGet, url, nil)
			resp, err := client.Do(req)
			require.NoError(b, err)
			_, _ = io.Copy(io.Discard, resp.Body)
			resp.Body.Close()
		}
		return time.Since(start)
	}
	plain, paced := &http.Client{Transport: base}, &http.Client{Transport: newTransport(b, base)}
	for b.Loop() {
		bare += turn(plain)
		ours += turn(paced)
	}
	b.ReportMetric(float64(ours.Nanoseconds())/float64(b.N*2000), "ns/op")
	return bare, ours
}

func BenchmarkCacheHit(b *testing.B) {
	url := benchServer(b) + "/items/1"
	bare, ours := benchRatio(b, url)
	b.ReportMetric(float64(bare)/float64(ours), "x-faster")
}

// BenchmarkQueue reports the memory that each waiting caller takes, its own
// goroutine included. The figure does not grow with their number.
func BenchmarkQueue(b *testing.B) {
	inUse := func() float64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return float64(m.HeapAlloc + m.StackInuse)
	}
	for _, callers := range []int{1000, 10000} {
		b.Run(strconv.Itoa(callers), func(b *testing.B) {
			for b.Loop() {
				transport := newTransport(b, fakeScript(fakeStatus(200, `RateLimit: "d";r=0;t=3600`)))
				get(b.Context(), transport, "/x")
				ctx, cancel := context.WithCancel(b.Context())
				before := inUse()
				var group sync.WaitGroup
				for i := range callers {
					group.Go(func() { get(ctx, transport, "/x/"+strconv.Itoa(i)) })
				}
				for s := transport.Stats(); s.Budgets[0].Queued+int(s.Sent) <= callers; s = transport.Stats() { // a probe may go
					runtime.Gosched()
				}
				b.ReportMetric((inUse()-before)/float64(callers), "B/caller")
				cancel()
				group.Wait()
			}
		})
	}
}
