package proxy_test

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
	"github.com/atlasgo/atlas-go/proxy"
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func newProxy(t *testing.T, opts proxy.Options, clientOpts ...atlas.Option) http.Handler {
	c, err := atlas.NewClient(clientOpts...)
	require.NoError(t, err)
	h, err := proxy.New(c, opts)
	require.NoError(t, err)
	return h
}

// overMock returns a proxy and the mock behind it.
func overMock(t *testing.T, opts proxy.Options, mockOpts ...mockserver.Option) (http.Handler, *mockserver.Server) {
	srv, err := mockserver.New(mockOpts...)
	require.NoError(t, err)
	return newProxy(t, opts, atlas.WithBaseURL(srv.URL), atlas.WithBaseTransport(srv.Transport())), srv
}

// overHandler returns a proxy with a key, for an API that has a path prefix.
func overHandler(t *testing.T, opts proxy.Options, api http.HandlerFunc) http.Handler {
	base := roundTripper(func(req *http.Request) (*http.Response, error) {
		w := httptest.NewRecorder()
		api(w, req)
		return w.Result(), nil
	})
	return newProxy(
		t,
		opts,
		atlas.WithBaseURL("http://api.invalid/atlas/v1"),
		atlas.WithBaseTransport(base),
		atlas.WithAPIKey("the-key"),
	)
}

// send makes a request with the given header names and values.
func send(h http.Handler, method, target string, body io.Reader, header ...string) *httptest.ResponseRecorder {
	req := httptest.NewRequest(method, target, body)
	if strings.HasPrefix(target, "/") {
		req.Host = "127.0.0.1:8080"
	}
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	w := httptest.NewRecorder()
	h.ServeHTTP(w, req)
	return w
}

func get(h http.Handler, target string, header ...string) *httptest.ResponseRecorder {
	return send(h, http.MethodGet, target, nil, header...)
}

func TestCallersWithMixedCostsAreNeverRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, srv := overMock(t, proxy.Options{}, mockserver.WithBucket(30, 10))
		start := time.Now()
		var callers sync.WaitGroup
		for range 8 {
			callers.Go(func() {
				for range 10 {
					w := send(
						h,
						http.MethodPost,
						"/v1/postcodes:batch",
						strings.NewReader(`{"postcodes":["M1 1AE"]}`),
						"Content-Type",
						"application/json",
					)
					assert.Equal(t, http.StatusOK, w.Code)
					assert.Equal(t, http.StatusOK, get(h, "/v1/atlas-release", "Cache-Control", "no-store").Code)
				}
			})
		}
		callers.Wait()
		assert.Len(t, srv.Requests(), 160, "so none was refused and sent again")
		assert.InEpsilon(t, (80*(15+1)-30)/10, time.Since(start).Seconds(), 0.02)
	})
}

func TestARepeatCostsNothingWhoeverSendsIt(t *testing.T) {
	for _, target := range []string{"/v1/measures", "/v1/exports/dwellings-local-authority-2023"} {
		h, srv := overMock(t, proxy.Options{})
		first := get(h, target, "User-Agent", "curl", "Accept", "*/*")
		second := get(h, target, "User-Agent", "Python", "Accept-Encoding", "identity", "Cookie", "a=b")
		assert.Equal(t, http.StatusOK, second.Code)
		assert.Equal(t, first.Body.String(), second.Body.String())
		assert.Equal(t, "hit", second.Header().Get(atlas.CacheStatusHeader))
		assert.Len(t, srv.Requests(), 1)
	}
}

func TestIfNoneMatchIsAnsweredFromTheCache(t *testing.T) {
	earlier, _ := overMock(t, proxy.Options{})
	etag := send(earlier, http.MethodHead, "/v1/measures", nil).Header().Get("ETag")

	srv := mockserver.Start(t) // over a socket, so that answers come gzipped
	h := newProxy(t, proxy.Options{}, atlas.WithBaseURL(srv.URL))
	for _, condition := range []string{etag, "W/" + etag, `"other", ` + etag, "*"} {
		w := get(h, "/v1/measures", "If-None-Match", condition)
		assert.Equal(t, http.StatusNotModified, w.Code, condition)
		assert.Empty(t, w.Body.String())
	}
	assert.Equal(t, http.StatusOK, get(h, "/v1/measures", "If-None-Match", `"other"`).Code)
	assert.Len(t, srv.Requests(), 1)
	assert.Equal(t, http.StatusNotFound, get(h, "/v1/measures/nope", "If-None-Match", "*").Code)
}

func TestADownloadStreams(t *testing.T) {
	content, feed := io.Pipe()
	base := roundTripper(func(*http.Request) (*http.Response, error) {
		header := http.Header{"Cache-Control": {"public, max-age=300"}}
		return &http.Response{StatusCode: http.StatusOK, Header: header, Body: content, ContentLength: -1}, nil
	})
	front := httptest.NewServer(
		newProxy(t, proxy.Options{}, atlas.WithBaseURL("http://api.invalid/v1"), atlas.WithBaseTransport(base)),
	)
	defer front.Close()
	go func() { _, _ = feed.Write([]byte("start")) }()

	resp, err := http.Get(front.URL + "/v1/exports/large")
	require.NoError(t, err)
	defer resp.Body.Close()
	_, err = io.ReadFull(resp.Body, make([]byte, len("start")))
	require.NoError(t, err, "bytes arrive before the file ends")

	feed.CloseWithError(io.ErrUnexpectedEOF)
	_, err = io.ReadAll(resp.Body)
	assert.Error(t, err, "a cut file does not pass for a whole one")
}

func TestAPostIsRetriedWithItsBody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var bodies []string
		h := overHandler(t, proxy.Options{}, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			bodies = append(bodies, string(body))
			if len(bodies) == 1 {
				w.WriteHeader(http.StatusBadGateway)
			}
		})
		oneShot := io.MultiReader(strings.NewReader("rows"))
		assert.Equal(t, http.StatusOK, send(h, http.MethodPost, "/v1/areas:validate", oneShot).Code)
		assert.Equal(t, []string{"rows", "rows"}, bodies)
	})
}

func TestBackgroundRequestsYield(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, srv := overMock(t, proxy.Options{}, mockserver.WithBucket(10, 1))
		require.NoError(t, srv.SetTokens(1))
		get(h, "/v1/atlas-release")
		var callers sync.WaitGroup
		callers.Go(func() { get(h, "/v1/datasets", "Atlas-Priority", "Background") })
		synctest.Wait()
		callers.Go(func() { get(h, "/v1/measures") })
		callers.Wait()
		requests := srv.Requests()
		require.Len(t, requests, 3)
		assert.Equal(t, "/v1/measures", requests[1].Path)
	})
}

func TestAWaitThatCannotBeMetIsA429(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		opts := proxy.Options{MaxWait: 5 * time.Second, Logger: slog.New(slog.NewTextHandler(&log, nil))}
		h, srv := overMock(t, opts, mockserver.WithBucket(10, 0.1))
		require.NoError(t, srv.SetTokens(1))
		get(h, "/v1/atlas-release")

		w := get(h, "/v1/postcodes/M11AE")
		assert.Equal(t, http.StatusTooManyRequests, w.Code)
		wait, err := time.ParseDuration(w.Header().Get("Retry-After") + "s")
		require.NoError(t, err)
		assert.Len(t, srv.Requests(), 1)
		assert.Contains(t, log.String(), "/postcodes/{postcode}")
		assert.NotContains(t, log.String(), "M11AE")

		time.Sleep(wait)
		assert.Equal(t, http.StatusOK, get(h, "/v1/postcodes/M11AE").Code)
	})
}

func TestTheLongestWaitDoesNotCutASlowAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, _ := overMock(
			t,
			proxy.Options{MaxWait: time.Second},
			mockserver.WithFaults(mockserver.Fault{Latency: 20 * time.Second}),
		)
		assert.Equal(t, http.StatusOK, get(h, "/v1/measures").Code)
	})
}

func TestAServerThatFailsIsAGatewayError(t *testing.T) {
	for status, fault := range map[int]mockserver.Fault{
		http.StatusBadGateway:     {Reset: true},
		http.StatusGatewayTimeout: {Latency: time.Hour},
	} {
		synctest.Test(t, func(t *testing.T) {
			h, _ := overMock(t, proxy.Options{}, mockserver.WithFaults(fault))
			assert.Equal(t, status, get(h, "/v1/measures").Code)
		})
	}
}

func TestCallersQueuedBehindAHungServerGet504(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, _ := overMock(t, proxy.Options{}, mockserver.WithFaults(mockserver.Fault{Latency: time.Hour}))
		var callers sync.WaitGroup
		for i := range 100 {
			callers.Go(func() {
				assert.Equal(t, http.StatusGatewayTimeout, get(h, "/v1/measures?q="+strconv.Itoa(i/2)).Code)
			})
		}
		callers.Wait()
	})
}

func TestRequestsGoBelowTheBaseURLWithTheKey(t *testing.T) {
	var sent []*http.Request
	h := overHandler(t, proxy.Options{}, func(w http.ResponseWriter, r *http.Request) {
		sent = append(sent, r)
		w.Header().Set("Location", r.URL.Query().Get("to"))
		w.Header().Set("Set-Cookie", "a=b")
		w.WriteHeader(http.StatusPermanentRedirect)
	})
	w := get(h, "/v1/a%2Fb?q=x%26y", "Cookie", "c=d", "Atlas-Priority", "foreground")
	assert.Equal(t, "http://api.invalid/atlas/v1/a%2Fb?q=x%26y", sent[0].URL.String())
	assert.Equal(
		t,
		http.Header{"X-Api-Key": {"the-key"}, "User-Agent": {"atlas-go"}, "Via": {"1.1 atlas"}},
		sent[0].Header,
	)
	assert.Empty(t, w.Header().Get("Set-Cookie"))

	for location, want := range map[string]string{
		"/v1/boundaries":                         "/v1/boundaries",
		"/atlas/v1/boundaries":                   "/v1/boundaries",
		"http://api.invalid/atlas/v1/boundaries": "/v1/boundaries",
		"http://cdn.invalid/map.pmtiles":         "http://cdn.invalid/map.pmtiles",
	} {
		assert.Equal(t, want, get(h, "/v1/geographies?to="+location).Header().Get("Location"))
	}
	assert.Len(t, sent, 5, "no redirect is followed")
}

func TestRefusedRequestsAreNotForwarded(t *testing.T) {
	h := overHandler(t, proxy.Options{}, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("forwarded %s", r.URL) })
	large := make([]byte, 8<<20+1)
	for name, c := range map[string]struct {
		got  *httptest.ResponseRecorder
		want int
	}{
		"another host":      {get(h, "http://other.invalid/v1/measures"), 403},
		"another address":   {get(h, "http://192.0.2.1/v1/measures"), 403},
		"another origin":    {get(h, "/v1/measures", "Origin", "http://other.invalid"), 403},
		"an image tag":      {get(h, "/v1/measures", "Sec-Fetch-Site", "cross-site"), 403},
		"another port":      {get(h, "/v1/measures", "Sec-Fetch-Site", "same-site"), 403},
		"outside /v1":       {get(h, "/admin"), 404},
		"beside /v1":        {get(h, "/v1x"), 404},
		"climbing":          {get(h, "/v1/../admin"), 404},
		"climbing, escaped": {get(h, "/v1/%2e%2e%2Fadmin"), 404},
		"climbing, by \\":   {get(h, "/v1/..%5Cadmin"), 404},
		"a write":           {send(h, http.MethodDelete, "/v1/measures", nil), 405},
		"a bad priority":    {get(h, "/v1/measures", "Atlas-Priority", "low"), 400},
		"a large body":      {send(h, http.MethodPost, "/v1/areas:validate", bytes.NewReader(large)), 413},
		"a large stream":    {send(h, http.MethodPost, "/v1/areas:validate", io.MultiReader(bytes.NewReader(large))), 413},
	} {
		assert.Equal(t, c.want, c.got.Code, name)
		assert.Equal(t, "application/problem+json", c.got.Header().Get("Content-Type"), name)
	}
}

func TestNamedHostsAndOriginsAreAllowed(t *testing.T) {
	const origin = "http://localhost:5173"
	h := overHandler(t, proxy.Options{Hosts: []string{"Atlas.test"}, AllowOrigins: []string{origin + "/"}},
		func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Access-Control-Allow-Origin", "*") })

	for _, host := range []string{"atlas.test:80", "LOCALHOST", "[::1]:9000"} {
		w := get(h, "http://"+host+"/v1/measures")
		assert.Equal(t, http.StatusOK, w.Code, host)
		assert.Empty(t, w.Header().Get("Access-Control-Allow-Origin"))
	}
	w := get(h, "/v1/measures", "Origin", origin, "Sec-Fetch-Site", "cross-site")
	assert.Equal(t, http.StatusOK, w.Code)
	assert.Equal(t, []string{origin}, w.Header().Values("Access-Control-Allow-Origin"))

	w = send(h, http.MethodOptions, "/v1/measures", nil, "Origin", origin, "Sec-Fetch-Site", "cross-site")
	assert.Equal(t, http.StatusNoContent, w.Code)
	assert.Contains(t, w.Header().Get("Access-Control-Allow-Headers"), "Atlas-Priority")
}

func TestBadOptionsAreRefused(t *testing.T) {
	c, err := atlas.NewClient(atlas.WithBaseURL("http://api.invalid/v1"))
	require.NoError(t, err)
	for _, opts := range []proxy.Options{
		{AllowOrigins: []string{"*"}}, {AllowOrigins: []string{"localhost:5173"}},
		{Hosts: []string{"http://atlas.test"}}, {Hosts: []string{""}}, {MaxWait: -1}, {Timeout: -1},
	} {
		_, err := proxy.New(c, opts)
		assert.Error(t, err, "%+v", opts)
	}
}

func TestARequestWhoseContextEndsIsNoSuccess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, _ := overMock(t, proxy.Options{})
		expired, cancel := context.WithTimeout(t.Context(), 0)
		defer cancel()
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		for ctx, want := range map[context.Context]int{expired: http.StatusGatewayTimeout, cancelled: http.StatusBadGateway} {
			w := httptest.NewRecorder()
			h.ServeHTTP(w, httptest.NewRequestWithContext(ctx, http.MethodGet, "http://localhost/v1/measures", nil))
			assert.Equal(t, want, w.Code)
		}
	})
}

// A browser sends no Origin for an image, and no Sec-Fetch-Site over plain HTTP
// beyond loopback.
func TestAPageIsKnownByItsReferer(t *testing.T) {
	h, _ := overMock(t, proxy.Options{Hosts: []string{"atlas.invalid"}, AllowOrigins: []string{"http://maps.invalid"}})
	const target = "http://atlas.invalid/v1/measures"
	assert.Equal(t, http.StatusForbidden, get(h, target, "Referer", "http://other.invalid/page").Code)
	assert.Equal(t, http.StatusOK, get(h, target, "Referer", "http://atlas.invalid/v1").Code)
	assert.Equal(t, http.StatusOK, get(h, target, "Referer", "http://maps.invalid/", "Sec-Fetch-Site", "cross-site").Code)
}
