package httpcache

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Cacheable reports whether a request is a plain GET, and not one for part of
// a resource or from a caller who keeps its own copy.
func Cacheable(req *http.Request) bool {
	if req.Method != http.MethodGet && req.Method != "" || req.Body != nil && req.Body != http.NoBody {
		return false
	}
	for name := range req.Header {
		switch http.CanonicalHeaderKey(name) {
		case "Range", "If-None-Match", "If-Modified-Since", "If-Match", "If-Unmodified-Since", "If-Range", "Upgrade":
			return false
		}
	}
	return true
}

// Digest makes a key of 64 hex digits.
func Digest(parts ...string) string {
	text := make([]byte, 0, 256)
	for _, part := range parts {
		text = append(append(text, part...), 0)
	}
	sum := sha256.Sum256(text)
	return string(hex.AppendEncode(text[:0], sum[:]))
}

// Credential returns a request's Authorization and X-API-Key, or "".
func Credential(h http.Header) string {
	authorization, key := field(h, "Authorization"), field(h, "X-Api-Key")
	if authorization == "" && key == "" {
		return ""
	}
	return authorization + "\n" + key
}

// Identity returns every header that could say who sent a request. Any header
// may be a credential, so that is all of them but a few.
func Identity(h http.Header) string {
	var lines []string
	for name, values := range h {
		name = http.CanonicalHeaderKey(name)
		if !harmless(name) {
			lines = append(lines, name+":"+strings.Join(values, "\x00"))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// harmless reports whether a request header leaves the answer alone, unless
// Vary names it.
func harmless(name string) bool {
	switch name {
	case "Accept-Encoding", "Cache-Control", "If-Modified-Since", "If-None-Match", "Pragma", "Priority", "User-Agent",
		"B3", "Baggage", "Sentry-Trace", "Traceparent", "Tracestate", "Uber-Trace-Id",
		"X-Amzn-Trace-Id", "X-Cloud-Trace-Context", "X-Correlation-Id", "X-Request-Id":
		return true
	}
	return strings.HasPrefix(name, "X-B3-")
}

// field returns all of a header, even if its name was not made canonical.
func field(h http.Header, name string) (text string) {
	for spelling, lines := range h {
		if strings.EqualFold(spelling, name) {
			text += strings.Join(lines, ",")
		}
	}
	return text
}

// A Request is a copy of what the cache was asked for, which neither the caller
// nor a base transport can change.
type Request struct {
	Header http.Header
	url    url.URL
	host   string
	after  *http.Response // the redirect that led to it, or nil
}

// NewRequest copies a request.
func NewRequest(req *http.Request) Request {
	r := Request{url: *req.URL, host: req.Host, after: req.Response}
	if len(req.Header) > 0 {
		r.Header = req.Header.Clone()
	}
	return r
}

// AnsweredBy reports whether a response is about this request. It is not if
// the request was changed on its way, as by adding a credential, in a way that
// could have changed the answer.
func (r *Request) AnsweredBy(resp *http.Response) bool {
	sent := resp.Request
	if sent == nil {
		return true
	}
	if sent.Response != nil && sent.Response != r.after {
		return false // it followed a redirect, which may have been for this caller alone
	}
	sameURL := sent.Host == r.host && (*sent.URL == r.url || sent.URL.String() == r.url.String())
	if sameURL && maps.EqualFunc(sent.Header, r.Header, slices.Equal) {
		return true
	}
	for name := range varyNames(resp.Header) {
		// A transport that asks for an encoding itself also undoes it.
		if name != "accept-encoding" && field(sent.Header, name) != field(r.Header, name) {
			return false
		}
	}
	return ParseDirectives(resp.Header).isPublic() || sameURL && Identity(sent.Header) == Identity(r.Header)
}
