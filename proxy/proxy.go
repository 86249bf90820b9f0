// Package proxy serves the Atlas API to programs in any language through one
// [atlas.Client], so that they share its paced budget, its cache and its key.
//
// Scripts use the proxy's address, with /v1, as their base URL. It forwards
// only to the client's base URL, and follows no redirect. A caller can send the
// header Atlas-Priority as "background" or "foreground". Without it only
// downloads are in the background.
package proxy

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"

	atlas "github.com/atlasgo/atlas-go"
)

const (
	priorityHeader = "Atlas-Priority"
	prefix         = "/v1"
	maxBodySize    = 8 << 20 // the service's limit
)

// Options adjust a proxy. The zero value suits one on loopback.
type Options struct {
	// Hosts are the names, without ports, by which callers reach the proxy.
	// Its own address and localhost are always accepted.
	Hosts []string
	// AllowOrigins are the sites, such as "http://localhost:5173", whose pages
	// may call it.
	AllowOrigins []string
	// MaxWait is how long a request may wait for its turn before it is answered
	// 429. It does not limit an answer that is under way. The default is 2 minutes.
	MaxWait time.Duration
	// Logger reports requests that fail. The default is silence.
	Logger *slog.Logger
}

type proxy struct {
	base      *url.URL
	transport http.RoundTripper
	maxWait   time.Duration
	logger    *slog.Logger
}

// New returns a handler that serves the API below /v1, or an error for a bad option.
func New(c *atlas.Client, opts Options) (http.Handler, error) {
	if opts.MaxWait < 0 {
		return nil, errors.New("proxy: the longest wait cannot be negative")
	}
	base, err := url.Parse(c.BaseURL())
	if err != nil {
		return nil, fmt.Errorf("proxy: %w", err)
	}
	return newGuard(opts.Hosts, opts.AllowOrigins, &proxy{
		base:      base,
		transport: c.Transport(),
		maxWait:   cmp.Or(opts.MaxWait, 2*time.Minute),
		logger:    cmp.Or(opts.Logger, slog.New(slog.DiscardHandler)),
	})
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	out, refusal := p.outgoing(w, r)
	if refusal != nil {
		refusal.write(w)
		return
	}
	forwarder := httputil.ReverseProxy{
		Transport: p.transport,
		Rewrite:   func(pr *httputil.ProxyRequest) { pr.Out = out },
		ModifyResponse: func(resp *http.Response) error {
			p.adapt(resp)
			answerIfNoneMatch(r, resp)
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) { p.fail(w, out, err) },
		ErrorLog:     slog.NewLogLogger(p.logger.Handler(), slog.LevelWarn),
	}
	forwarder.ServeHTTP(w, r)
}
