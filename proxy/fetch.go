package proxy

import (
	"io"
	"net/http"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/flight"
	"github.com/atlasgo/atlas-go/internal/httpcache"
)

// fetch gets the API's answer. HEAD and ranges are served from the whole answer
// if the cache can hold that, and are otherwise passed on.
func (c *call) fetch() (*http.Response, error) {
	if !isRead(c.in) || c.in.Method == http.MethodGet && c.in.Header.Get("Range") == "" {
		return c.send()
	}
	if c.uncached.has(c.out) || httpcache.ParseDirectives(c.out.Header).NoStore {
		return c.sendAsAsked()
	}
	resp, err := c.send()
	if err != nil || resp.StatusCode != http.StatusOK {
		return resp, err
	}
	if err := readAhead(resp); err != nil {
		resp.Body.Close()
		return nil, err
	}
	if wholeBody(resp) != nil {
		return resp, nil
	}
	if !c.claim.wasCramped() {
		c.uncached.add(c.out)
	}
	if c.in.Method == http.MethodHead && resp.ContentLength >= 0 {
		return resp, nil
	}
	resp.Body.Close()
	return c.sendAsAsked()
}

// send sends the outgoing request, and again if there was no room for its answer.
func (c *call) send() (*http.Response, error) {
	for {
		out := *c.out
		out.Body, _ = out.GetBody() // which is in memory
		resp, err := c.transport.RoundTrip(&out)
		if err != nil {
			return nil, err
		}
		switch kept, err := c.keep(resp); {
		case err != nil:
			return nil, err
		case kept:
			return resp, nil
		}
	}
}

// keep finds room for an answer. If there is none it drops the answer, which is
// then to be asked for again.
func (c *call) keep(resp *http.Response) (kept bool, err error) {
	body := wholeBody(resp)
	switch {
	case cacheStatus(resp) == atlas.CacheShared:
		_, kept = c.claim.hold(body, room{}) // asked again, the cache waits for room for its copy
		return kept, nil
	case body != nil: // the cache has asked for its room
		return true, nil
	case c.out.Method == http.MethodHead, c.claim.startStream(room.take):
		return true, nil
	}

	// Too many answers are streaming. A small one need not.
	body, err = io.ReadAll(io.LimitReader(resp.Body, smallBody+1))
	resp.Body.Close()
	resp.Body = nil // or its buffer would outlive its room
	c.claim.Grow(0)
	if err != nil {
		return false, err
	}
	if len(body) <= smallBody {
		if body, kept = c.claim.hold(body, room{}); kept {
			resp.Body = httpcache.NewBody(body)
			return true, nil
		}
	}
	if !c.claim.startStream(c.claim.wait) {
		return false, errNoRoom
	}
	return false, nil
}

// sendAsAsked passes on the caller's own method and range.
func (c *call) sendAsAsked() (*http.Response, error) {
	c.out = c.out.Clone(c.out.Context())
	c.out.Method = c.in.Method
	copyFields(c.out.Header, c.in.Header, rangeHeaders)
	return c.send()
}

func cacheStatus(resp *http.Response) atlas.CacheStatus {
	return atlas.CacheStatus(resp.Header.Get(atlas.CacheStatusHeader))
}

// A bufferedBody is one that the cache holds, or is taking in as it is read.
type bufferedBody interface {
	Bytes() []byte // nil unless it is whole
}

// wholeBody returns a body that is all in memory, or nil.
func wholeBody(resp *http.Response) []byte {
	if body, ok := resp.Body.(bufferedBody); ok {
		return body.Bytes()
	}
	return nil
}

// readAhead uses up a body that the cache may keep, since it keeps only those
// that are read to their end.
func readAhead(resp *http.Response) error {
	body, ok := resp.Body.(bufferedBody)
	if !ok || body.Bytes() != nil || resp.ContentLength > flight.MaxBody {
		return nil
	}
	_, err := io.Copy(io.Discard, io.LimitReader(resp.Body, flight.MaxBody+1))
	return err
}

// uncached remembers the URLs whose answers the cache did not keep, such as
// large files, so that a range of one costs one request and not two.
type uncached struct {
	until *lru.Cache[string, time.Time]
}

func newUncached() *uncached {
	until, _ := lru.New[string, time.Time](1024) // fails only for a size below 1
	return &uncached{until: until}
}

func (u *uncached) add(r *http.Request) {
	u.until.Add(httpcache.Digest(r.URL.String()), time.Now().Add(5*time.Minute))
}

func (u *uncached) has(r *http.Request) bool {
	until, _ := u.until.Get(httpcache.Digest(r.URL.String()))
	return time.Now().Before(until)
}
