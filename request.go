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
)

// A request is a call to a route. Its methods return changed copies, and the
// first mistake in making one is reported when it is sent.
type request struct {
	path     string // escaped
	query    url.Values
	header   http.Header
	body     []byte // makes it a POST
	bulk     bool
	anywhere bool // it may go to another origin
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
	in := intentOf(ctx)
	in.route, in.documented = documentedCost(strings.TrimPrefix(u.EscapedPath(), c.t.baseURL.EscapedPath()), u.Query())
	in.read, in.bulk = true, r.bulk

	method := http.MethodGet
	if r.body != nil {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(in.attach(ctx), method, u.String(), bytes.NewReader(r.body))
	if err != nil {
		return nil, errBadPath
	}
	req.Header.Set("User-Agent", "atlas-go")
	if r.body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if u.Query().Has("sig") { // its answer may repeat the signature
		req.Header.Set("Cache-Control", "no-store")
	} else if in.refresh {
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
	if !r.anywhere && originOf(u) != c.t.home {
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

// unsent returns the call that a request would become, or nil if it is not
// valid. That names its budget and its cache entry.
func (c *Client) unsent(ctx context.Context, r request) *call {
	req, err := c.build(ctx, r)
	if err != nil {
		return nil
	}
	call := &call{t: c.t, req: req, origin: originOf(req.URL), intent: intentOf(req.Context())}
	_ = call.authorise() // without a token it is only some other caller's
	return call
}
