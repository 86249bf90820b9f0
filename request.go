package atlas

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/atlasgo/atlas-go/internal/callopt"
	"github.com/atlasgo/atlas-go/internal/origin"
)

// A request is a call to a route. Its methods return changed copies, and the
// first mistake in making one is reported when it is sent.
type request struct {
	path     string // escaped
	query    url.Values
	header   http.Header
	body     []byte // makes it a POST
	bulk     bool
	anywhere bool          // it may go to another origin, which gets no credentials
	stall    time.Duration // the stall timeout, if it needs more than the client's
	err      error
}

// route fills the placeholders of a pattern such as "/measures/{measure}". It
// is the one place where path segments are escaped.
func route(pattern string, segments ...string) request {
	var path strings.Builder
	for _, segment := range segments {
		before, rest, _ := strings.Cut(pattern, "{")
		name, after, _ := strings.Cut(rest, "}")
		if strings.Trim(segment, ".") == "" {
			return request{err: fmt.Errorf("atlas: %q is not a valid %s", segment, name)}
		}
		path.WriteString(before + url.PathEscape(segment))
		pattern = after
	}
	return request{path: path.String() + pattern}
}

// with sets a query parameter, unless it has no value.
func (r request) with(name string, values ...string) request {
	if len(values) == 0 || len(values) == 1 && values[0] == "" {
		return r
	}
	query := make(url.Values, len(r.query)+1)
	maps.Copy(query, r.query)
	query[name], r.query = values, query
	return r
}

func (r request) withInt(name string, n int) request {
	if n == 0 {
		return r
	}
	return r.with(name, strconv.Itoa(n))
}

func (r request) withHeader(name, value string) request {
	header := http.Header{name: {value}}
	maps.Copy(header, r.header)
	r.header = header
	return r
}

func (r request) post(body any) request {
	var err error
	r.body, err = json.Marshal(body)
	r.err = cmp.Or(r.err, err)
	return r
}

func (c *Client) build(ctx context.Context, r request) (*http.Request, error) {
	u, err := c.resolve(r)
	if err != nil {
		return nil, err
	}
	opts := callopt.From(ctx)
	opts.Route, opts.DocumentedCost = documentedCost(strings.TrimPrefix(u.EscapedPath(), c.t.baseURL.EscapedPath()), u.Query())
	opts.Safe, opts.Download, opts.StallTimeout = true, r.bulk, r.stall
	opts.Anonymous = origin.Of(u) != c.t.home

	method := http.MethodGet
	if r.body != nil {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(callopt.With(ctx, opts), method, u.String(), bytes.NewReader(r.body))
	if err != nil {
		return nil, errBadPath
	}
	req.Header.Set("User-Agent", "atlas-go")
	if r.body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if u.Query().Has("sig") { // its answer may repeat the signature
		req.Header.Set("Cache-Control", "no-store")
	} else if opts.Refresh {
		req.Header.Set("Cache-Control", "no-cache")
	}
	maps.Copy(req.Header, r.header)
	return req, nil
}

// errBadPath does not repeat the text, which may be a signed link.
var errBadPath = errors.New("atlas: the path or link is not a valid URL")

func (c *Client) resolve(r request) (*url.URL, error) {
	if r.err != nil {
		return nil, r.err
	}
	path := r.path
	if !strings.HasPrefix(path, "/v1/") && !hasScheme(path) {
		path = c.BaseURL() + "/" + strings.TrimPrefix(path, "/")
	}
	u, err := c.t.baseURL.Parse(path)
	if err != nil {
		return nil, errBadPath
	}
	if !r.anywhere && origin.Of(u) != c.t.home {
		return nil, fmt.Errorf("atlas: refused a link to %s, which is not the base URL's origin", redact(u))
	}
	if len(r.query) > 0 || !isVisibleASCII(u.RawQuery) {
		query := u.Query()
		maps.Copy(query, r.query)
		u.RawQuery = query.Encode()
	}
	return u, nil
}

// hasScheme tells a whole URL from a path such as "areas:contains".
func hasScheme(link string) bool {
	scheme, _, found := strings.Cut(link, "://")
	return found && !strings.ContainsAny(scheme, "/?#")
}

// costOf returns the tokens that a request is believed to take.
func (c *Client) costOf(ctx context.Context, r request) int {
	call := c.unsent(ctx, r)
	if call == nil {
		return 0 // it would never be sent
	}
	return call.place.demand
}

// forget drops the cache's answer to a request.
func (c *Client) forget(ctx context.Context, r request) {
	if call := c.unsent(ctx, r); call != nil {
		call.forget(cacheKey(call.req))
	}
}
