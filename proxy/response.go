package proxy

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	atlas "github.com/atlasgo/atlas-go"
)

// droppedHeaders are about one connection, or mean nothing at the proxy's address.
var droppedHeaders = []string{
	"Alt-Svc", "Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Connection", "Set-Cookie",
	"Te", "Trailer", "Transfer-Encoding", "Upgrade",
}

// answer gives the API's answer to the caller.
func (c *call) answer(w http.ResponseWriter, resp *http.Response) {
	c.adapt(resp)
	h := w.Header()
	h["Content-Type"] = nil // or net/http would guess one
	for name, values := range resp.Header {
		h[name] = append(h[name], values...)
	}
	if body := wholeBody(resp); body != nil && resp.StatusCode == http.StatusOK {
		h.Del("Content-Length")
		http.ServeContent(w, c.in, "", lastModified(resp), bytes.NewReader(body))
		return
	}
	if status := c.testConditions(resp); status != http.StatusOK {
		_ = readAhead(resp) // only for the cache's sake
		for _, name := range []string{"Content-Length", "Content-Range", "Content-Disposition"} {
			h.Del(name)
		}
		w.WriteHeader(status)
		return
	}
	w.WriteHeader(resp.StatusCode)
	if c.in.Method == http.MethodHead {
		return
	}
	if _, err := io.Copy(flushing{w}, resp.Body); err != nil && c.in.Context().Value(http.ServerContextKey) != nil {
		panic(http.ErrAbortHandler) // so that a cut body does not pass for a whole one
	}
}

// adapt makes the API's header the proxy's own.
func (c *call) adapt(resp *http.Response) {
	h := resp.Header
	removeListed(h, h["Connection"])
	maps.DeleteFunc(h, func(name string, _ []string) bool {
		return strings.HasPrefix(name, "Access-Control-") || slices.Contains(droppedHeaders, name)
	})
	addVia(h, resp.ProtoMajor, resp.ProtoMinor)
	switch cacheStatus(resp) {
	case atlas.CacheHit, atlas.CacheStale, atlas.CacheShared: // which have another request's id
		h.Del("X-Request-Id")
		copyFields(h, c.in.Header, []string{"X-Request-Id"})
	default:
	}
	if tag, zipped := strings.CutSuffix(h.Get("ETag"), `-gzip"`); zipped && h.Get("Content-Encoding") == "" {
		h.Set("ETag", tag+`"`) // the API's tag for the decoded body
	}
	for _, root := range []string{c.base.String(), c.base.EscapedPath()} {
		if rest, ok := below(h.Get("Location"), root); ok && rest != "" {
			h.Set("Location", prefix+rest)
			break
		}
	}
	if resp.StatusCode == http.StatusTooManyRequests && h.Get("Retry-After") == "" {
		h.Set("Retry-After", "1")
	}
}

// testConditions returns 304 or 412 if the caller's conditions rule out a body
// that is streaming, and otherwise 200. It asks [http.ServeContent] about an empty one.
func (c *call) testConditions(resp *http.Response) int {
	if !isRead(c.in) || resp.StatusCode >= http.StatusMultipleChoices {
		return http.StatusOK
	}
	question := &http.Request{Method: http.MethodHead, Header: http.Header{}}
	copyFields(question.Header, c.in.Header, conditionHeaders)
	verdict := &statusRecorder{header: http.Header{"Etag": resp.Header["Etag"], "Content-Type": nil}}
	http.ServeContent(verdict, question, "", lastModified(resp), strings.NewReader(""))
	return verdict.status
}

// lastModified is zero if the API gave no date.
func lastModified(resp *http.Response) time.Time {
	date, _ := http.ParseTime(resp.Header.Get("Last-Modified"))
	return date
}

// A statusRecorder is a writer that keeps only the status.
type statusRecorder struct {
	header http.Header
	status int
}

func (s *statusRecorder) Header() http.Header         { return s.header }
func (s *statusRecorder) Write(p []byte) (int, error) { return len(p), nil }
func (s *statusRecorder) WriteHeader(status int)      { s.status = status }

// flushing sends each write on at once.
type flushing struct{ w http.ResponseWriter }

func (f flushing) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	if err == nil {
		err = http.NewResponseController(f.w).Flush()
	}
	return n, err
}
