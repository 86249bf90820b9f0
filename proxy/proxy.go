// Package proxy serves the Atlas API to programs in any language through one
// [atlas.Client], so that they share its paced budget, its cache and its key.
//
// Scripts use the proxy's address, with /v1, as their base URL. It forwards
// only to the client's base URL, and follows no redirect. A caller can send the
// header Atlas-Priority as "background" or "foreground". Without it only
// downloads are in the background.
//
// It also serves /healthz, and /metrics in Prometheus's text format.
package proxy

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	atlas "github.com/atlasgo/atlas-go"
)

const (
	priorityHeader = "Atlas-Priority"
	prefix         = "/v1"
	maxCalls       = 1024 // at once
)

// Options adjust a proxy. The zero value suits one on loopback.
type Options struct {
	// Hosts are the names, without ports, by which callers reach the proxy.
	// Its own address and localhost are always accepted.
	Hosts []string
	// AllowOrigins are the sites, such as "http://localhost:5173", whose pages
	// may call it.
	AllowOrigins []string
	// MaxWait is how long a request may wait for its turn, or for memory for a
	// body. It does not limit an answer that is under way. The default is 2 minutes.
	MaxWait time.Duration
	// Timeout is how long a caller may stop sending its body or reading its
	// answer before it is dropped. The default is 30 seconds.
	Timeout time.Duration
	// Logger reports requests that fail. The default is silence.
	Logger *slog.Logger
}

type proxy struct {
	base      *url.URL
	transport *atlas.Transport
	maxWait   time.Duration
	logger    *slog.Logger

	memory     *memory
	uncached   *uncached
	calls      atomic.Int64 // under way
	turnedAway atomic.Int64
}

// New returns a handler that serves the API below /v1, or an error for a bad option.
//
// The handler takes 1,024 calls at once, and bounds the bodies that they hold in
// memory. Its server should bound its connections and time their headers.
func New(c *atlas.Client, opts Options) (http.Handler, error) {
	if opts.MaxWait < 0 || opts.Timeout < 0 {
		return nil, errors.New("proxy: the longest wait and the timeout cannot be negative")
	}
	base, err := url.Parse(c.BaseURL())
	if err != nil {
		return nil, fmt.Errorf("proxy: %w", err)
	}
	guarded, err := newGuard(opts.Hosts, opts.AllowOrigins, &proxy{
		base:      base,
		transport: c.Transport(),
		maxWait:   cmp.Or(opts.MaxWait, 2*time.Minute),
		logger:    cmp.Or(opts.Logger, slog.New(slog.DiscardHandler)),
		memory:    newMemory(),
		uncached:  newUncached(),
	})
	if err != nil {
		return nil, err
	}
	return dropSilent(cmp.Or(opts.Timeout, 30*time.Second), guarded), nil
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/healthz":
		serveText(w, r, "text/plain; charset=utf-8", "ok\n")
	case "/metrics":
		serveText(w, r, "text/plain; version=0.0.4; charset=utf-8", p.metrics())
	default:
		p.serveAPI(w, r)
	}
}

func (p *proxy) serveAPI(w http.ResponseWriter, in *http.Request) {
	claim := p.memory.newClaim(in, time.Now().Add(p.maxWait))
	defer claim.end()
	defer p.calls.Add(-1)
	if p.calls.Add(1) > maxCalls {
		p.fail(claim.ctx, w, errTooManyCalls)
		return
	}
	out, err := p.outgoing(in, claim)
	if err != nil {
		p.fail(claim.ctx, w, err)
		return
	}
	c := call{proxy: p, in: in, out: out, claim: claim}
	resp, err := c.fetch()
	if err != nil {
		p.fail(out.Context(), w, err)
		return
	}
	defer resp.Body.Close()
	c.answer(w, resp)
}

// A call is a caller's request, and the one that stands for it at the API.
type call struct {
	*proxy
	in, out *http.Request
	claim   *claim
}
