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
	"slices"
	"strconv"
	"strings"

	"github.com/atlasgo/atlas-go/internal/callopt"
	"github.com/atlasgo/atlas-go/internal/origin"
	"github.com/atlasgo/atlas-go/internal/routes"
)

// A request is a call to a route. Its methods return changed copies, and the
// first mistake in making one is reported when it is sent.
type request struct {
	path     string // escaped
	query    url.Values
	header   http.Header
	body     []byte   // makes it a POST
	bulk     bool     // a download
	anywhere bool     // it may go to another origin, which gets no credentials
	lookups  []lookup // made just before it is sent
	err      error
}

// A lookup completes a request with something that only the server knows, such
// as which release is the latest.
type lookup func(context.Context, *Client, request) (request, error)

func (r request) withLookup(l lookup) request {
	r.lookups = append(slices.Clip(r.lookups), l)
	return r
}

// complete makes a request's lookups.
func (c *Client) complete(ctx context.Context, r request) (request, error) {
	lookups := r.lookups
	r.lookups = nil
	for _, lookup := range lookups {
		if r.err != nil {
			break
		}
		var err error
		if r, err = lookup(ctx, c, r); err != nil {
			return request{}, err
		}
	}
	return r, r.err
}

// route fills the placeholders of a pattern such as "/measures/{measure}". It
// is the one place where path segments are escaped.
func route(pattern string, segments ...string) request {
	var path strings.Builder
	for _, segment := range segments {
		before, rest, _ := strings.Cut(pattern, "{")
		name, after, _ := strings.Cut(rest, "}")
		if strings.Trim(segment, ".") == "" {
			return request{err: fmt.Errorf("atlas: %w: %q is not a valid %s", ErrInvalidInput, segment, name)}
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
	query[name] = values
	r.query = query
	return r
}

func (r request) withInt(name string, n int) request {
	if n == 0 {
		return r
	}
	return r.with(name, strconv.Itoa(n))
}

// withIf sets a parameter that departs from the server's default.
func (r request) withIf(wanted bool, name, value string) request {
	if !wanted {
		return r
	}
	return r.with(name, value)
}

// withSeries adds the parameters that pick one series of a measure.
func (r request) withSeries(geography string, codeYear int, dimensions map[string]string) request {
	for dimension, member := range dimensions {
		r = r.with("dimensions["+dimension+"]", member)
	}
	return r.with("geography", geography).withInt("codeYear", codeYear)
}

func (r request) withHeader(name, value string) request {
	header := http.Header{name: {value}}
	maps.Copy(header, r.header)
	r.header = header
	return r
}

func (r request) post(body any) request {
	if raw, ok := body.(*RawBody); ok && raw != nil {
		body = *raw
	}
	if raw, ok := body.(RawBody); ok {
		r.body = append([]byte{}, raw.Data...)
		return r.withHeader("Content-Type", raw.ContentType)
	}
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
	query := u.Query()
	opts := routes.CallOptions(ctx, strings.TrimPrefix(u.EscapedPath(), c.t.baseURL.EscapedPath()), query)
	opts.Download = r.bulk
	opts.Anonymous = !c.isHome(u)

	method := http.MethodGet
	header := http.Header{"User-Agent": {"atlas-go"}}
	if r.body != nil {
		method = http.MethodPost
		header.Set("Content-Type", "application/json")
	}
	if query.Has("sig") { // its answer may repeat the signature
		header.Set("Cache-Control", "no-store")
	} else if opts.Refresh {
		header.Set("Cache-Control", "no-cache")
	}
	maps.Copy(header, r.header)

	req, err := http.NewRequestWithContext(callopt.With(ctx, opts), method, u.String(), bytes.NewReader(r.body))
	if err != nil {
		return nil, errBadPath
	}
	req.Header = header
	return req, nil
}

// errBadPath does not repeat the text, which may be a signed link.
var errBadPath = fmt.Errorf("atlas: %w: the path or link is not a valid URL", ErrInvalidInput)

func (c *Client) resolve(r request) (*url.URL, error) {
	if r.err != nil {
		return nil, r.err
	}
	link := c.rebase(r.path)
	if !strings.HasPrefix(r.path, "/v1/") && !c.isBelowBase(r.path) && !hasScheme(r.path) {
		link = c.BaseURL() + "/" + strings.TrimPrefix(r.path, "/")
	}
	u, err := c.t.baseURL.Parse(link)
	if err != nil {
		return nil, errBadPath
	}
	if !r.anywhere && !c.isHome(u) {
		return nil, fmt.Errorf("atlas: %w: refused a link to %s, which is not the base URL's origin", ErrInvalidInput,
			redact(u))
	}
	if len(r.query) > 0 || !isVisibleASCII(u.RawQuery) {
		query := u.Query()
		maps.Copy(query, r.query)
		u.RawQuery = query.Encode()
	}
	return u, nil
}

// rebase moves one of the service's links, which all begin "/v1/", below a base
// URL with another path, such as a gateway's.
func (c *Client) rebase(link string) string {
	base := c.t.baseURL.EscapedPath()
	if rest, ok := strings.CutPrefix(link, "/v1/"); ok && base != "" && !c.isBelowBase(link) {
		return base + "/" + rest
	}
	return link
}

// isBelowBase reports whether a gateway has already rebased a link.
func (c *Client) isBelowBase(link string) bool {
	base := c.t.baseURL.EscapedPath() + "/"
	return strings.Contains(base, "/v1/") && strings.HasPrefix(link, base)
}

func (c *Client) isHome(u *url.URL) bool { return origin.Of(u) == c.t.credentials.home }

// checkRedirect treats a redirect within the service as one of its links.
func (c *Client) checkRedirect(req *http.Request, via []*http.Request) (err error) {
	if len(via) >= 10 { // as an http.Client does by default
		return errors.New("stopped after 10 redirects")
	}
	if link := req.Response.Header.Get("Location"); c.isHome(req.URL) && c.rebase(link) != link {
		req.URL, err = req.URL.Parse(c.rebase(link))
	}
	return err
}

// hasScheme tells a whole URL from a path such as "areas:contains".
func hasScheme(link string) bool {
	scheme, _, found := strings.Cut(link, "://")
	return found && !strings.ContainsAny(scheme, "/?#")
}

// costOf returns the tokens that a request is believed to take.
func (c *Client) costOf(ctx context.Context, r request) int {
	req, err := c.build(ctx, r)
	if err != nil {
		return 0 // it would never be sent
	}
	return c.t.limiter.cost(req, c.t.credentials.identity(req))
}

// DownloadCost returns the tokens that downloading a file is believed to take:
// the documented cost, or what the server has shown. It sends nothing.
func (c *Client) DownloadCost(ctx context.Context, f File) int {
	return c.costOf(ctx, request{path: f.Href})
}

// forget drops the cache's answer to a request.
func (c *Client) forget(ctx context.Context, r request) {
	if req, err := c.build(ctx, r); err == nil {
		c.t.caching.forget(req)
	}
}
