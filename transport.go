package atlas

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/atlasgo/atlas-go/internal/budget"
)

// Transport is an [http.RoundTripper] that caches, paces and retries. It knows
// HTTP and no Atlas route, so it suits any rate-limited API.
//
// When it gives up on a refusal or a server error, it returns that response.
// It returns an [*Error] only for a request that the rate limit kept from
// being sent. It follows no redirect: that is for the [http.Client].
type Transport struct {
	*config
	home     origin
	pacers   pacers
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
	return &Transport{config: cfg, home: originOf(cfg.baseURL)}, nil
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
	c := &call{t: t, req: req, origin: originOf(req.URL), intent: intentOf(req.Context())}
	if err := cmp.Or(req.Context().Err(), c.authorise()); err != nil {
		closeBody(req)
		return nil, err
	}
	return c.viaCache()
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
	origin origin
	intent
	bearer bool // its credential comes from the token function

	pacer *pacer
	place place
	tries tries
}

// prepare readies the call for the network.
func (c *call) prepare() {
	c.pacer = c.t.pacers.get(c.t, c.origin, c.identity())
	c.place.demand = c.t.demand(c.req, c.intent)
	c.place.background = c.background()
	c.place.deadline, _ = c.req.Context().Deadline()
}

// demand describes a request to the budget model.
func (t *Transport) demand(req *http.Request, in intent) budget.Request {
	cost := in.cost
	if cost <= 0 && t.costs != nil {
		cost = t.costs(req)
	}
	if cost <= 0 {
		cost = max(in.documented, 1)
	}
	if in.route == "" {
		in.route = foldRoute(req.Method, req.URL.Path)
	}
	return budget.Request{Route: in.route, Cost: float64(cost)}
}

// foldRoute names the requests that are likely to cost the same: those that
// differ only in segments that look like ids.
func foldRoute(method, path string) string {
	const longest = 200
	route := append(make([]byte, 0, 64), method...)
	for segment := range strings.SplitSeq(path[:min(len(path), longest)], "/") {
		if strings.ContainsAny(segment, "0123456789") {
			segment = "*"
		}
		route = append(append(route, '/'), segment...)
	}
	return string(route)
}

func (c *call) editHeader(edit func(http.Header)) {
	req := *c.req
	if req.Header = req.Header.Clone(); req.Header == nil {
		req.Header = http.Header{}
	}
	edit(req.Header)
	c.req = &req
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
