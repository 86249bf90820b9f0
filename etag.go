package atlas

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/atlasgo/atlas-go/internal/httpcache"
)

// CacheStatus says where an answer came from.
type CacheStatus string

// CacheStatusHeader is the response header in which a [Transport] gives the
// [CacheStatus].
const CacheStatusHeader = "Atlas-Cache"

// The cache statuses. A hit and a shared answer cost no token.
const (
	CacheMiss        CacheStatus = "miss"        // from the server
	CacheHit         CacheStatus = "hit"         // from the cache, with no request
	CacheRevalidated CacheStatus = "revalidated" // from the cache, after a 304
	CacheShared      CacheStatus = "shared"      // from another call's request
	CacheBypass      CacheStatus = "bypass"      // from the server, and not for the cache
)

// viaCache answers from the cache if it may, and otherwise asks the server.
func (c *call) viaCache() (*http.Response, error) {
	directives := httpcache.ParseDirectives(c.req.Header)
	if !c.cacheable() || directives.NoStore {
		return c.bypass()
	}
	for key := cacheKey(c.req); ; {
		resp, err := c.consult(key, directives)
		if errors.Is(err, errAlone) {
			return c.bypass()
		}
		if !errors.Is(err, errStartOver) {
			return resp, err
		}
	}
}

func (c *call) consult(key string, directives httpcache.Directives) (*http.Response, error) {
	entry, found := c.lookUp(key)
	if found {
		fresh, confirmed, err := c.t.releases.vouch(c, entry, directives)
		if err != nil {
			return nil, err
		}
		defer confirmed()
		if fresh {
			c.t.counters.cached.Add(1)
			entry.Header["Age"] = []string{strconv.Itoa(int(time.Since(entry.Born) / time.Second))}
			return respond(c.req, entry, CacheHit), nil
		}
	}
	if directives.OnlyIfCached {
		return respond(c.req, httpcache.Entry{Status: http.StatusGatewayTimeout, Header: http.Header{}}, CacheMiss), nil
	}
	return c.viaFlight(key, entry)
}

// cacheable is false for downloads, and for callers who ask for part of a
// resource or keep their own copy of it.
func (c *call) cacheable() bool {
	if c.req.Method != http.MethodGet && c.req.Method != "" || c.Download || hasBody(c.req) {
		return false
	}
	for name := range c.req.Header {
		switch name {
		case "Range", "If-None-Match", "If-Modified-Since", "If-Match", "If-Unmodified-Since", "If-Range", "Upgrade":
			return false
		}
	}
	return true
}

func (c *call) bypass() (*http.Response, error) {
	resp, err := c.retry(c.req.Context())
	if err != nil {
		return nil, err
	}
	if !isSafe(c.req, c.Options) && resp.StatusCode < 400 {
		c.forget(cacheKey(c.req))
	}
	resp.Header.Set(CacheStatusHeader, string(CacheBypass))
	return resp, nil
}

// forget drops what is stored, or on its way, for a URL that has been written to.
func (c *call) forget(key string) {
	c.t.flights.outdate(key)
	if c.t.cache != nil {
		c.t.cache.Delete(key)
	}
}

// lookUp returns the entry for the call, or the zero entry.
func (c *call) lookUp(key string) (httpcache.Entry, bool) {
	if c.t.cache != nil {
		stored, _ := c.t.cache.Get(key)
		if entry, ok := httpcache.Decode(stored); ok && entry.Matches(c.req.Header) {
			return entry, true
		}
	}
	return httpcache.Entry{}, false
}

// revalidate asks the server, on the condition that the stale entry, if there
// is one, has changed. It makes a 304 into the full response.
func (c *call) revalidate(ctx context.Context, stale httpcache.Entry) (*http.Response, CacheStatus, error) {
	if !stale.HasValidator() {
		resp, err := c.retry(ctx)
		return resp, CacheMiss, err
	}
	plain := c.req
	c.editHeader(stale.AddValidators)
	resp, err := c.retry(ctx)
	if err != nil || resp.StatusCode != http.StatusNotModified {
		return resp, CacheMiss, err
	}
	drain(resp.Body)
	renewed, ok := stale.Renew(plain, resp, c.last.sent)
	if !ok {
		c.req = plain
		return c.revalidate(ctx, httpcache.Entry{})
	}
	c.t.counters.revalidated.Add(1)
	return respond(plain, renewed, CacheRevalidated), CacheRevalidated, nil
}

// respond makes a response of an entry, whose header it takes over.
func respond(req *http.Request, e httpcache.Entry, status CacheStatus) *http.Response {
	e.Header[CacheStatusHeader] = []string{string(status)}
	return &http.Response{
		Status: strconv.Itoa(e.Status) + " " + http.StatusText(e.Status), StatusCode: e.Status,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: e.Header, Body: io.NopCloser(bytes.NewReader(e.Body)), ContentLength: int64(len(e.Body)),
		Request: req,
	}
}

// cacheKey includes the credential, whether or not the server sends Vary.
func cacheKey(req *http.Request) string {
	u, h := req.URL, req.Header
	password, _ := u.User.Password()
	return digest("response", u.Scheme, u.Host, req.Host, u.EscapedPath(), u.Opaque, u.RawQuery,
		u.User.Username(), password, credential(h), field(h, "Cookie"))
}

func digest(parts ...string) string {
	text := make([]byte, 0, 256)
	for _, part := range parts {
		text = append(append(text, part...), 0)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}
