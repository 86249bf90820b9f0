package httpcache

import (
	"bytes"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/atlasgo/atlas-go/internal/dialect"
)

// Entry is a stored response.
type Entry struct {
	Status  int
	Header  http.Header
	Body    []byte
	Born    time.Time // when the origin made or last confirmed it
	Variant string    // which requests it may answer
}

// Storable reports whether a response may be kept and could ever be of use.
func Storable(resp *http.Response, request Directives) bool {
	d := request.ofResponse(resp.Header)
	if d.NoStore || publicVariant(resp.Header, nil) == noVariant {
		return false
	}
	e := Entry{Header: resp.Header, Born: time.Now()}
	switch resp.StatusCode {
	case http.StatusOK, http.StatusNonAuthoritativeInfo, http.StatusNoContent,
		http.StatusMovedPermanently, http.StatusPermanentRedirect, http.StatusNotFound, http.StatusGone:
		return e.lifetime(d) > 0 || e.HasValidator() || d.staleIfError > 0
	case http.StatusPartialContent, http.StatusNotModified, // not whole
		http.StatusPreconditionRequired, http.StatusTooManyRequests, // RFC 6585 forbids these four
		http.StatusRequestHeaderFieldsTooLarge, http.StatusNetworkAuthenticationRequired:
		return false
	}
	return resp.StatusCode >= 200 && e.lifetime(d) > 0
}

// Response makes a response of the entry, with a header of its own.
func (e Entry) Response(req *http.Request) *http.Response {
	return &http.Response{
		Status: strconv.Itoa(e.Status) + " " + http.StatusText(e.Status), StatusCode: e.Status,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: maps.Clone(e.Header), Body: NewBody(e.Body), ContentLength: int64(len(e.Body)),
		Request: req,
	}
}

// A Body is a response's body that is whole in memory.
type Body struct {
	bytes.Reader
	whole []byte
}

// NewBody returns a body that reads whole, which must not change.
func NewBody(whole []byte) *Body {
	b := &Body{whole: whole}
	b.Reset(whole)
	return b
}

// Bytes returns all of the body, without a copy. It must not be changed.
func (b *Body) Bytes() []byte { return b.whole }

// Close does nothing.
func (*Body) Close() error { return nil }

// Fresh reports whether, at the given age, the entry may answer a request
// without the server being asked.
func (e Entry) Fresh(age time.Duration, request Directives) bool {
	d := request.ofResponse(e.Header)
	if d.NoCache || age < 0 || !request.Accepts(age) {
		return false
	}
	lifetime := e.lifetime(d) - max(request.minFresh, 0)
	if !d.mustRevalidate {
		lifetime += max(request.maxStale, 0)
	}
	return age < lifetime
}

// UsableOnError reports whether, at the given age, the entry may stand in for
// an answer that cannot be had (RFC 5861). The caller's own allowance, unlike
// the response's, overrides must-revalidate and no-cache.
func (e Entry) UsableOnError(age time.Duration, request Directives, allowed time.Duration) bool {
	d := request.ofResponse(e.Header)
	switch {
	case request.staleIfError != absent:
		allowed = request.staleIfError
	case !request.Accepts(age):
		return false
	case !d.mustRevalidate && !d.NoCache:
		allowed = max(allowed, d.staleIfError)
	}
	return allowed > 0 && e.Status < 500 && age >= 0 && age-e.lifetime(d) <= allowed
}

// lifetime is what the server states. There is no heuristic.
func (e Entry) lifetime(d Directives) time.Duration {
	if d.maxAge != absent {
		return d.maxAge
	}
	expires, ok := parseDate(e.Header["Expires"])
	if !ok {
		return 0
	}
	date, ok := parseDate(e.Header["Date"])
	if !ok {
		date = e.Born
	}
	return min(max(expires.Sub(date), 0), longest)
}

// parseDate reads a field that is exactly one HTTP date. [http.ParseTime] also
// takes a one-digit hour, a fraction of a second or another zone.
func parseDate(lines []string) (time.Time, bool) {
	if len(lines) != 1 {
		return time.Time{}, false
	}
	for _, layout := range []string{http.TimeFormat, "Monday, 02-Jan-06 15:04:05 GMT", time.ANSIC} {
		date, err := time.Parse(layout, lines[0])
		// The weekday adds nothing, so a wrong one is let pass.
		_, want, _ := strings.Cut(date.Format(layout), " ")
		_, got, _ := strings.Cut(lines[0], " ")
		if err == nil && strings.EqualFold(got, want) {
			return date, true
		}
	}
	return time.Time{}, false
}

// HasValidator reports whether the server can be asked if the entry still holds.
func (e Entry) HasValidator() bool {
	return first(e.Header, "Etag") != "" || first(e.Header, "Last-Modified") != ""
}

// AddValidators makes a request conditional on the entry.
func (e Entry) AddValidators(request http.Header) {
	if tag := first(e.Header, "Etag"); tag != "" {
		request.Set("If-None-Match", tag)
	} else {
		request.Set("If-Modified-Since", first(e.Header, "Last-Modified"))
	}
}

// Renew returns the entry as a 304 updates it, or false if the 304 is about
// something else. The header holds all of the 304's fields, stored or not.
func (e Entry) Renew(notModified http.Header) (Entry, bool) {
	if tag := first(notModified, "Etag"); tag != "" && opaqueTag(tag) != opaqueTag(first(e.Header, "Etag")) {
		return Entry{}, false
	}
	header := e.Header.Clone()
	for name, values := range notModified {
		switch name {
		case "Content-Length", "Content-Encoding", "Content-Range", "Content-Type": // describe the stored bytes
		default:
			header[name] = values
		}
	}
	e.Header = header
	return e, true
}

// opaqueTag is an ETag without the marks of weakness and of compression.
func opaqueTag(tag string) string {
	return strings.TrimSuffix(strings.Trim(strings.TrimPrefix(tag, "W/"), `"`), "-gzip")
}

// stored reports whether a field is kept. Those that are not describe one
// connection or one moment, or are secret.
func stored(name string, connection []string) bool {
	switch name {
	case "Age", "Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authentication-Info", "Proxy-Connection",
		"Retry-After", "Set-Cookie", "Te", "Trailer", "Transfer-Encoding", "Upgrade":
		return false
	}
	return !dialect.IsField(name) && !slices.ContainsFunc(connection, func(line string) bool {
		return slices.ContainsFunc(strings.Split(line, ","), func(hop string) bool {
			return strings.EqualFold(strings.TrimSpace(hop), name)
		})
	})
}
