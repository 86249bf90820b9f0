package atlas

import (
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/atlasgo/atlas-go/internal/failure"
	"github.com/atlasgo/atlas-go/internal/pacer"
	"github.com/atlasgo/atlas-go/internal/stall"
)

// Transport is an [http.RoundTripper] that caches, paces and retries. It knows
// HTTP and no Atlas route, so it suits any rate-limited API.
//
// When it gives up on a refusal or a server error, it returns that response.
// It returns an [*Error] only for a request that the rate limit kept from
// being sent. It follows no redirect: that is for the [http.Client].
//
// Whatever adds credentials must wrap the Transport, not be its base, so that
// the cache and the budgets can tell the callers apart.
type Transport struct {
	*config
	reporter    *reporter
	credentials *credentialsTransport // the first layer
	caching     *cacheTransport
	limiter     *rateLimitTransport
}

// NewTransport returns a Transport, or an error for a bad option.
func NewTransport(opts ...Option) (*Transport, error) {
	cfg, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	if cfg.maxJSONSize != defaultMaxJSONSize {
		cfg.logger.Warn("WithMaxJSONSize does nothing without a Client")
	}
	return newTransport(cfg), nil
}

// newTransport stacks the layers, from the network up. The pacer is beneath
// the retries so that every attempt pays, and beneath the cache so that only
// live answers teach it. Credentials are on top so that the cache sees them.
func newTransport(cfg *config) *Transport {
	var next http.RoundTripper = &stall.Transport{Next: cfg.base, Timeout: cfg.stallTimeoutOf}
	if cfg.token != nil {
		next = &tokenTransport{next: next, fetch: cfg.token}
	}
	limiter := newRateLimitTransport(cfg, next)
	retrying := &retryTransport{next: limiter, retries: cfg.retries, maxWait: cfg.maxWait}
	caching := newCacheTransport(cfg, retrying)
	credentials := newCredentialsTransport(cfg, caching)
	return &Transport{
		config:      cfg,
		reporter:    &reporter{logger: cfg.logger, observers: cfg.observers},
		credentials: credentials,
		caching:     caching,
		limiter:     limiter,
	}
}

// stallTimeoutOf lets a slow route lengthen the timeout, if there is one.
func (c *config) stallTimeoutOf(req *http.Request) time.Duration {
	if c.stallTimeout == 0 {
		return 0
	}
	return max(c.stallTimeout, callOf(req.Context()).StallTimeout)
}

// A network is the default base transport. It sends a call whose memory is bounded
// by HTTP/1.1, since HTTP/2 buffers up to 4 MiB of each body that is not being read.
type network struct{ usual, http1 *http.Transport }

func defaultBase(maxInFlight int) network {
	n := network{usual: newHTTPTransport(maxInFlight), http1: newHTTPTransport(maxInFlight)}
	n.http1.Protocols = new(http.Protocols)
	n.http1.Protocols.SetHTTP1(true)
	return n
}

func (n network) RoundTrip(req *http.Request) (*http.Response, error) {
	if callOf(req.Context()).Memory != nil {
		return n.http1.RoundTrip(req)
	}
	return n.usual.RoundTrip(req)
}

func (n network) CloseIdleConnections() {
	n.usual.CloseIdleConnections()
	n.http1.CloseIdleConnections()
}

// newHTTPTransport has the settings of [http.DefaultTransport], but for a quicker
// dial and a larger pool.
func newHTTPTransport(maxInFlight int) *http.Transport {
	return &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		OnProxyConnectResponse: failure.CheckProxy,
		DialContext:            (&net.Dialer{Timeout: 5 * time.Second, KeepAlive: 30 * time.Second}).DialContext,
		ForceAttemptHTTP2:      true,
		// A stall ends only its own stream, so a dead connection needs finding out.
		HTTP2:                 &http.HTTP2Config{SendPingTimeout: 15 * time.Second, PingTimeout: 10 * time.Second},
		MaxIdleConns:          max(100, 2*maxInFlight),
		MaxIdleConnsPerHost:   2 * maxInFlight,
		IdleConnTimeout:       90 * time.Second,
		TLSHandshakeTimeout:   10 * time.Second,
		ExpectContinueTimeout: time.Second,
	}
}

// RoundTrip implements [http.RoundTripper].
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL == nil {
		closeBody(req)
		return nil, errors.New("atlas: the request has no URL")
	}
	if err := req.Context().Err(); err != nil {
		closeBody(req)
		return nil, err
	}
	c := newCallState(req, t.reporter)
	resp, err := t.credentials.RoundTrip(req.WithContext(c.begin(req.Context())))
	if denied, ok := errors.AsType[*pacer.Denied](err); ok {
		err = deniedError(req, denied)
	}
	c.end(req, resp, err)
	return resp, err
}

// CloseIdleConnections closes those of the base transport.
func (t *Transport) CloseIdleConnections() {
	if base, ok := t.base.(interface{ CloseIdleConnections() }); ok {
		base.CloseIdleConnections()
	}
}

// editHeader returns a copy of a request with a changed header.
func editHeader(req *http.Request, edit func(http.Header)) *http.Request {
	edited := *req
	edited.Header = req.Header.Clone()
	if edited.Header == nil {
		edited.Header = http.Header{}
	}
	edit(edited.Header)
	return &edited
}

func hasBody(req *http.Request) bool { return req.Body != nil && req.Body != http.NoBody }

func closeBody(req *http.Request) {
	if req.Body != nil {
		req.Body.Close()
	}
}
