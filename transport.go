package atlas

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/atlasgo/atlas-go/internal/origin"
	"github.com/atlasgo/atlas-go/internal/pacer"
	"github.com/atlasgo/atlas-go/internal/stall"
)

// Transport is an [http.RoundTripper] that caches, paces and retries. It knows
// HTTP and no Atlas route, so it suits any rate-limited API.
//
// When it gives up on a refusal or a server error, it returns that response.
// It returns an [*Error] only for a request that the rate limit kept from
// being sent. It follows no redirect: that is for the [http.Client].
type Transport struct {
	*config
	home     origin.Origin
	limiter  *rateLimitTransport
	flights  flights
	releases releases
	counters counters
}

// NewTransport returns a Transport, or an error for a bad option.
func NewTransport(opts ...Option) (*Transport, error) {
	cfg, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	t := &Transport{config: cfg, home: origin.Of(cfg.baseURL)}
	t.limiter = newRateLimitTransport(cfg, &tokenTransport{&stall.Transport{Next: cfg.base, Timeout: cfg.stallTimeout}, cfg.token})
	return t, nil
}

func defaultBase(maxInFlight int) http.RoundTripper {
	return &http.Transport{
		Proxy:             http.ProxyFromEnvironment,
		DialContext:       (&net.Dialer{Timeout: 5 * time.Second}).DialContext,
		ForceAttemptHTTP2: true,
		// A stall ends only its own stream, so a dead connection needs finding out.
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 15 * time.Second, PingTimeout: 10 * time.Second},
		MaxIdleConnsPerHost: 2 * maxInFlight,
		IdleConnTimeout:     90 * time.Second,
	}
}

// RoundTrip implements [http.RoundTripper].
//
// A request passes the layers in this order. Credentials come first so that
// the cache can tell callers apart, and the pacer comes last so that every
// attempt pays and only live answers teach it.
//
//	authorise   credentials.go
//	viaCache    etag.go
//	viaFlight   flight.go
//	retry       retry.go
//	attempt     ratelimit.go, then the base transport
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL == nil {
		closeBody(req)
		return nil, errors.New("atlas: the request has no URL")
	}
	c := t.newCall(req)
	if err := cmp.Or(req.Context().Err(), c.authorise()); err != nil {
		closeBody(req)
		return nil, err
	}
	c.identity = c.identify()
	resp, err := c.viaCache()
	if denied, ok := errors.AsType[*pacer.Denied](err); ok {
		return nil, deniedError(req, denied)
	}
	return resp, err
}

func (t *Transport) newCall(req *http.Request) *call {
	state := newCallState(req, &reporter{logger: t.logger, counters: &t.counters})
	return &call{t: t, req: req.WithContext(state.attach(req.Context())), callState: state}
}

// CloseIdleConnections closes those of the base transport.
func (t *Transport) CloseIdleConnections() {
	if base, ok := t.base.(interface{ CloseIdleConnections() }); ok {
		base.CloseIdleConnections()
	}
}

// A call is one request on its way through the layers.
type call struct {
	t      *Transport
	req    *http.Request // replaced by a copy, never changed
	bearer bool          // its credential comes from the token function
	tries  tries
	*callState
}

func (c *call) editHeader(edit func(http.Header)) { c.req = editHeader(c.req, edit) }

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

func (c *call) log(ctx context.Context, level slog.Level, message string, attrs ...slog.Attr) {
	if c.t.logger.Enabled(ctx, level) {
		request := []slog.Attr{slog.String("method", c.req.Method), slog.String("url", redact(c.req.URL))}
		c.t.logger.LogAttrs(ctx, level, message, append(request, attrs...)...)
	}
}

func hasBody(req *http.Request) bool { return req.Body != nil && req.Body != http.NoBody }

func closeBody(req *http.Request) {
	if req.Body != nil {
		req.Body.Close()
	}
}
