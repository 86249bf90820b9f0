package proxy_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
	"github.com/atlasgo/atlas-go/proxy"
)

const export = "/v1/exports/dwellings-local-authority-2023"

func TestHeadAndRangesCostOneRequestInAll(t *testing.T) {
	// The mock, like the service, takes ranges of Parquet and gzips the others.
	for _, file := range []string{export + "?format=parquet", export + "?format=csv", export} {
		for _, first := range []string{http.MethodHead, http.MethodGet} {
			h, srv := overMock(t, proxy.Options{})
			opening := send(h, first, file, nil, "Range", "bytes=0-9")
			head, part, whole := send(h, http.MethodHead, file, nil), get(h, file, "Range", "bytes=-50"), get(h, file)

			content := whole.Body.Bytes()
			assert.Equal(t, http.StatusPartialContent, opening.Code, file)
			assert.Equal(t, fmt.Sprintf("bytes 0-9/%d", len(content)), opening.Header().Get("Content-Range"))
			assert.Equal(t, strconv.Itoa(len(content)), head.Header().Get("Content-Length"))
			assert.Equal(t, "bytes", head.Header().Get("Accept-Ranges"))
			assert.Empty(t, head.Body.String())
			assert.Equal(t, content[len(content)-50:], part.Body.Bytes())
			assert.Equal(t, content, get(h, file, "Range", "bytes=0-9", "If-Range", `"older"`).Body.Bytes())
			assert.Equal(t, http.StatusRequestedRangeNotSatisfiable, get(h, file, "Range", "bytes=99999999-").Code)
			assert.Len(t, srv.Requests(), 1)
		}
	}
}

func TestHeadAndRangesRideOutAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var down atomic.Bool
		h := overHandler(t, proxy.Options{}, func(w http.ResponseWriter, _ *http.Request) {
			if down.Load() {
				w.WriteHeader(http.StatusBadGateway)
				return
			}
			w.Header().Set("Cache-Control", "public, max-age=1, stale-if-error=3600")
			_, _ = io.WriteString(w, "figures")
		})
		get(h, "/v1/measures")
		down.Store(true)
		time.Sleep(time.Minute)
		head := send(h, http.MethodHead, "/v1/measures", nil)
		assert.Equal(t, http.StatusOK, head.Code)
		assert.Equal(t, "7", head.Header().Get("Content-Length"))
		assert.Equal(t, "fig", get(h, "/v1/measures", "Range", "bytes=0-2").Body.String())
	})
}

func TestRangesOfALargeFileAreForwarded(t *testing.T) {
	content := bytes.Repeat([]byte("0123456789"), 900_000)
	var ranges []string
	h := overHandler(t, proxy.Options{}, func(w http.ResponseWriter, r *http.Request) {
		ranges = append(ranges, r.Header.Get("Range"))
		w.Header().Set("Cache-Control", "public, max-age=300")
		w.Header().Set("ETag", `"one"`)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	})
	assert.Equal(t, "9000000", send(h, http.MethodHead, "/v1/exports/a", nil).Header().Get("Content-Length"))
	assert.Equal(t, "345", get(h, "/v1/exports/a", "Range", "bytes=3-5").Body.String())
	assert.Equal(t, []string{"", "bytes=3-5"}, ranges)

	ranges = nil
	assert.Equal(t, "12", get(h, "/v1/exports/b", "Range", "bytes=1-2").Body.String())
	assert.Equal(t, "9", get(h, "/v1/exports/b", "Range", "bytes=-1").Body.String())
	assert.Equal(t, []string{"", "bytes=1-2", "bytes=-1"}, ranges, "only the first costs two requests")

	assert.Equal(t, http.StatusNotModified, get(h, "/v1/exports/c", "If-None-Match", `"one"`).Code)
	assert.Equal(t, http.StatusPreconditionFailed, get(h, "/v1/exports/a", "If-Match", `"two"`, "Range", "bytes=1-2").Code)
}

func TestConditionsAreTestedOnMissesAndHits(t *testing.T) {
	const date, earlier = "Tue, 01 Sep 2026 00:00:00 GMT", "Mon, 31 Aug 2026 00:00:00 GMT"
	for _, c := range []struct {
		name, value string
		want        int
	}{
		{name: "If-Match", value: `"one"`, want: 200},
		{name: "If-Match", value: `"two"`, want: 412},
		{name: "If-Match", value: `W/"one"`, want: 412},
		{name: "If-Unmodified-Since", value: earlier, want: 412},
		{name: "If-Modified-Since", value: date, want: 304},
		{name: "If-Modified-Since", value: earlier, want: 200},
	} {
		var conditions []string
		h := overHandler(t, proxy.Options{}, func(w http.ResponseWriter, r *http.Request) {
			conditions = append(conditions, r.Header.Get(c.name))
			w.Header().Set("Cache-Control", "public, max-age=300")
			w.Header().Set("ETag", `"one"`)
			w.Header().Set("Last-Modified", date)
			_, _ = io.WriteString(w, "figures")
		})
		for range 2 {
			assert.Equal(t, c.want, get(h, "/v1/measures", c.name, c.value).Code, "%+v", c)
		}
		send(h, http.MethodPost, "/v1/areas:validate", nil, c.name, c.value)
		assert.Equal(t, []string{"", c.value}, conditions, "only that of a POST is forwarded")
	}
}

func TestOnlyWhatASharedCacheMayKeepReachesAnotherCaller(t *testing.T) {
	for caching, want := range map[string]int64{
		"public, max-age=300":             1,
		"max-age=0, s-maxage=300":         1,
		"private, max-age=300":            3,
		"public, max-age=300, s-maxage=0": 3,
	} {
		synctest.Test(t, func(t *testing.T) {
			var requests atomic.Int64
			h := overHandler(t, proxy.Options{}, func(w http.ResponseWriter, _ *http.Request) {
				requests.Add(1)
				time.Sleep(time.Second)
				w.Header().Set("Cache-Control", caching)
			})
			var callers sync.WaitGroup
			callers.Go(func() { get(h, "/v1/measures") })
			callers.Go(func() { get(h, "/v1/measures") })
			callers.Wait()
			get(h, "/v1/measures")
			assert.Equal(t, want, requests.Load(), caching)
		})
	}
}

func TestNoCacheGetsAFreshAnswer(t *testing.T) {
	srv, err := mockserver.New()
	require.NoError(t, err)
	h := newProxy(t, proxy.Options{},
		atlas.WithBaseURL(srv.URL), atlas.WithBaseTransport(srv.Transport()), atlas.WithReleaseRenewal())
	get(h, "/v1/measures")
	for _, w := range []*httptest.ResponseRecorder{
		get(h, "/v1/measures", "Cache-Control", "no-cache"),
		get(h, "/v1/measures", "Pragma", "no-cache"),
		send(h, http.MethodHead, "/v1/measures", nil, "Cache-Control", "no-cache"),
	} {
		assert.Equal(t, http.StatusOK, w.Code)
		assert.Equal(t, "revalidated", w.Header().Get(atlas.CacheStatusHeader))
	}
	assert.Len(t, srv.Requests(), 4)
}

func TestAnAnswerHasNoOtherCallersRequestID(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, srv := overMock(t, proxy.Options{}, mockserver.WithFaults(mockserver.Fault{Latency: time.Second}))
		check := func(id string) {
			assert.Equal(t, id, get(h, "/v1/measures", "X-Request-Id", id).Header().Get("X-Request-Id"))
		}
		var callers sync.WaitGroup
		callers.Go(func() { check("first") })
		callers.Go(func() { check("second") })
		callers.Wait()
		check("third")
		assert.Empty(t, get(h, "/v1/measures").Header().Values("X-Request-Id"))
		assert.Len(t, srv.Requests(), 1)
	})
}

func TestItIsAGatewayOverSockets(t *testing.T) {
	const origin = "http://localhost:5173"
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusEarlyHints)
		w.Header().Set("Cache-Control", "public, max-age=300")
		w.Header().Set("Connection", "X-Hop")
		w.Header().Set("X-Hop", "1")
		w.Header().Set("Via", "1.1 edge")
		_, _ = io.WriteString(w, strings.Join(r.Header["Via"], ", "))
	}))
	defer api.Close()
	front := httptest.NewServer(
		newProxy(t, proxy.Options{AllowOrigins: []string{origin}}, atlas.WithBaseURL(api.URL+"/v1")),
	)
	defer front.Close()

	for range 2 { // a miss and a hit
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, front.URL+"/v1/measures", nil)
		require.NoError(t, err)
		req.Header = http.Header{"Origin": {origin}, "Via": {"1.0 office"}}
		resp, err := front.Client().Do(req)
		require.NoError(t, err)
		body, err := io.ReadAll(resp.Body)
		require.NoError(t, err)
		resp.Body.Close()
		assert.Equal(t, "1.0 office, 1.1 atlas", string(body))
		assert.Equal(t, []string{"1.1 edge", "1.1 atlas"}, resp.Header["Via"])
		assert.Equal(t, origin, resp.Header.Get("Access-Control-Allow-Origin"))
		assert.Empty(t, resp.Header.Get("X-Hop"))
	}
}

func TestHealthAndMetricsCostNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, srv := overMock(t, proxy.Options{}, mockserver.WithBucket(50, 1))
		assert.Equal(t, "ok\n", get(h, "/healthz").Body.String())
		assert.NotContains(t, get(h, "/metrics").Body.String(), "atlas_budget", "it is not known yet")
		assert.Empty(t, srv.Requests())

		for range 3 {
			get(h, "/v1/measures")
		}
		w := get(h, "/metrics")
		assert.Equal(t, "text/plain; version=0.0.4; charset=utf-8", w.Header().Get("Content-Type"))
		assert.Subset(t, strings.Split(w.Body.String(), "\n"), []string{
			"# TYPE atlas_tokens_spent_total counter", "atlas_tokens_spent_total 1", "atlas_calls_cached_total 2",
			"# TYPE atlas_budget_remaining_tokens gauge", "atlas_budget_remaining_tokens 49", "atlas_calls_active 0",
		})
		assert.Equal(t, http.StatusMethodNotAllowed, send(h, http.MethodPost, "/metrics", nil).Code)
		assert.Equal(t, http.StatusForbidden, get(h, "http://other.invalid/metrics").Code)
	})
}
