package proxy

import (
	"io"
	"maps"
	"net/http"
	"strings"
)

// maxCachedSize is the longest body that the transport's cache keeps.
const maxCachedSize = 8 << 20

// adapt makes the API's answer the proxy's own.
func (p *proxy) adapt(resp *http.Response) {
	h := resp.Header
	maps.DeleteFunc(h, func(name string, _ []string) bool {
		return strings.HasPrefix(name, "Access-Control-") || name == "Set-Cookie" || name == "Alt-Svc"
	})
	if tag, zipped := strings.CutSuffix(h.Get("ETag"), `-gzip"`); zipped && h.Get("Content-Encoding") == "" {
		h.Set("ETag", tag+`"`) // the API's tag for the decoded body, as HEAD gives it
	}
	for _, root := range []string{p.base.String(), p.base.EscapedPath()} {
		if rest, ok := below(h.Get("Location"), root); ok && rest != "" {
			h.Set("Location", prefix+rest)
			break
		}
	}
	if resp.StatusCode == http.StatusTooManyRequests && h.Get("Retry-After") == "" {
		h.Set("Retry-After", "1")
	}
}

// answerIfNoneMatch turns an answer that the caller already has into a 304.
// The condition is not forwarded, since the API's own 304 costs a token and
// leaves nothing in the cache.
func answerIfNoneMatch(in *http.Request, resp *http.Response) {
	if in.Method == http.MethodPost || resp.StatusCode >= 300 || !matches(in.Header["If-None-Match"], resp.Header.Get("ETag")) {
		return
	}
	if resp.ContentLength <= maxCachedSize {
		_, _ = io.CopyN(io.Discard, resp.Body, maxCachedSize+1) // only a body read to its end is kept
	}
	resp.Body.Close()
	resp.StatusCode, resp.Body, resp.ContentLength = http.StatusNotModified, http.NoBody, 0
	for _, name := range []string{"Content-Length", "Content-Range", "Content-Disposition"} {
		resp.Header.Del(name)
	}
}

// matches compares entity tags weakly (RFC 9110, 13.1.2).
func matches(ifNoneMatch []string, etag string) bool {
	for tag := range strings.SplitSeq(strings.Join(ifNoneMatch, ","), ",") {
		tag = strings.TrimSpace(tag)
		if tag == "*" || tag != "" && strings.TrimPrefix(tag, "W/") == strings.TrimPrefix(etag, "W/") {
			return true
		}
	}
	return false
}
