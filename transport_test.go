package atlas

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/internal/callopt"
)

// These tests run each layer alone, over a function that stands for the rest.

type nextLayer func(req *http.Request, c *callState, w http.ResponseWriter)

func (f nextLayer) RoundTrip(req *http.Request) (*http.Response, error) {
	c, w := callOf(req.Context()), httptest.NewRecorder()
	c.last = attemptResult{sent: time.Now()}
	f(req, c, w)
	return w.Result(), nil
}

// through sends a request into a layer, and returns the response and its body.
func through(
	ctx context.Context, t *testing.T, layer http.RoundTripper, method, url, body string,
) (*http.Response, string) {
	t.Helper()
	req, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	require.NoError(t, err)
	c := newCallState(req, &reporter{logger: slog.New(slog.DiscardHandler)})
	resp, err := layer.RoundTrip(req.WithContext(c.begin(ctx)))
	require.NoError(t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return resp, string(text)
}

func layerConfig(t *testing.T, opts ...Option) *config {
	cfg, err := newConfig(append(opts, WithBaseURL("http://home.invalid/v1")))
	require.NoError(t, err)
	return cfg
}

func TestTheCredentialsLayerAlone(t *testing.T) {
	next := nextLayer(func(req *http.Request, c *callState, w http.ResponseWriter) {
		assert.Equal(t, req.Header.Get(apiKeyHeader) == "", c.identity == [32]byte{})
		_, _ = io.WriteString(w, req.Header.Get(apiKeyHeader))
	})
	layer := newCredentialsTransport(layerConfig(t, WithAPIKey("key")), next)
	for _, c := range []struct {
		url       string
		anonymous bool
		want      string
	}{
		{url: "http://home.invalid/x", want: "key"},
		{url: "http://home.invalid/x", anonymous: true},
		{url: "http://other.invalid/x"},
	} {
		ctx := callopt.With(t.Context(), callopt.Options{Anonymous: c.anonymous})
		_, sent := through(ctx, t, layer, http.MethodGet, c.url, "")
		assert.Equal(t, c.want, sent, c)
	}
}

func TestTheCacheLayerAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		next := nextLayer(func(req *http.Request, _ *callState, w http.ResponseWriter) {
			w.Header().Set("Cache-Control", "max-age=60")
			w.Header().Set("Etag", `"a"`)
			http.ServeContent(w, req, "", time.Time{}, strings.NewReader("hello"))
		})
		layer := newCacheTransport(layerConfig(t), next)
		for _, want := range []CacheStatus{CacheMiss, CacheHit, CacheRevalidated, CacheHit} {
			resp, body := through(t.Context(), t, layer, http.MethodGet, "http://home.invalid/x", "")
			assert.EqualValues(t, want, resp.Header.Get(CacheStatusHeader))
			assert.Equal(t, "hello", body)
			time.Sleep(40 * time.Second)
		}
	})
}

func TestTheRetryLayerAlone(t *testing.T) {
	busy := attemptResult{refused: true, retryAfter: time.Second}
	limited := attemptResult{refused: true, limited: true, retryAfter: 10 * time.Second}
	paused := limited
	paused.paused = true
	for name, c := range map[string]struct {
		result   attemptResult
		sendBy   time.Duration
		attempts int
		slept    time.Duration
	}{
		"a wait of its own":         {result: limited, sendBy: time.Hour, attempts: 4, slept: 30 * time.Second},
		"a wait that is made below": {result: paused, sendBy: time.Hour, attempts: 4},
		"a time to send by":         {result: limited, sendBy: 15 * time.Second, attempts: 2, slept: 10 * time.Second},
		"a write that may have run": {result: busy, sendBy: time.Hour, attempts: 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			attempts, start := 0, time.Now()
			next := nextLayer(func(req *http.Request, call *callState, w http.ResponseWriter) {
				attempts++
				call.last = c.result
				w.WriteHeader(http.StatusTooManyRequests)
				_, _ = io.Copy(w, req.Body)
			})
			layer := &retryTransport{maxWait: 30 * time.Second, next: next}
			ctx := callopt.With(t.Context(), callopt.Options{SendBy: start.Add(c.sendBy)})
			_, echo := through(ctx, t, layer, http.MethodPost, "http://home.invalid/x", "data")
			assert.Equal(t, "data", echo, name)
			assert.Equal(t, c.attempts, attempts, name)
			assert.Equal(t, c.slept, time.Since(start), name)
		})
	}
}

func TestThePacersLayerAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var call *callState
		next := nextLayer(func(_ *http.Request, c *callState, w http.ResponseWriter) {
			call = c
			w.Header().Set("Retry-After", "5")
			w.WriteHeader(http.StatusTooManyRequests)
		})
		layer := newRateLimitTransport(layerConfig(t), next)
		start := time.Now()
		for range 2 {
			through(t.Context(), t, layer, http.MethodGet, "http://home.invalid/x", "")
			assert.Equal(t, attemptResult{
				sent: time.Now(), status: 429, reached: true,
				refused: true, limited: true, retryAfter: 5 * time.Second, paused: true,
			}, call.last)
		}
		assert.InDelta(t, 5.15, time.Since(start).Seconds(), 0.15)
	})
}

func TestTheDefaultBaseHasTheLimitsOfTheDefaultTransport(t *testing.T) {
	got, want := newHTTPTransport(16), http.DefaultTransport.(*http.Transport)
	assert.Equal(t, want.TLSHandshakeTimeout, got.TLSHandshakeTimeout)
	assert.Equal(t, want.ExpectContinueTimeout, got.ExpectContinueTimeout)
	assert.Equal(t, want.IdleConnTimeout, got.IdleConnTimeout)
	assert.Equal(t, want.MaxIdleConns, got.MaxIdleConns)
}

func TestACallMayOnlyLengthenTheStallTimeout(t *testing.T) {
	for _, c := range []struct{ option, own, want time.Duration }{
		{option: time.Second, own: time.Minute, want: time.Minute},
		{option: time.Minute, own: time.Second, want: time.Minute},
		{option: 0, own: time.Second, want: 0},
	} {
		layer := nextLayer(func(req *http.Request, _ *callState, _ http.ResponseWriter) {
			assert.Equal(t, c.want, layerConfig(t, WithStallTimeout(c.option)).stallTimeoutOf(req))
		})
		ctx := callopt.With(t.Context(), callopt.Options{StallTimeout: c.own})
		through(ctx, t, layer, http.MethodGet, "http://home.invalid/x", "")
	}
}

func TestOnlyACallWithBoundedMemoryAvoidsHTTP2(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.StartTLS()
	defer server.Close()
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	base := defaultBase(1)
	base.usual.TLSClientConfig = &tls.Config{RootCAs: roots}
	base.http1.TLSClientConfig = &tls.Config{RootCAs: roots}
	transport, err := NewTransport(WithBaseURL(server.URL), WithBaseTransport(base))
	require.NoError(t, err)
	defer transport.CloseIdleConnections()

	for want, memory := range map[string]callopt.Memory{"HTTP/2.0": nil, "HTTP/1.1": struct{ callopt.Memory }{}} {
		ctx := callopt.With(t.Context(), callopt.Options{Memory: memory})
		resp, err := transport.RoundTrip(httptest.NewRequestWithContext(ctx, http.MethodHead, server.URL, nil))
		require.NoError(t, err)
		resp.Body.Close()
		assert.Equal(t, want, resp.Proto)
	}
}
