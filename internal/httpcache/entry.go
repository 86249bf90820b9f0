package httpcache

import (
	"crypto/sha256"
	"net/http"
	"slices"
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
	Variant string    // a digest of the request headers that Vary names
}

// NewEntry starts the entry for a response to a request sent at the given
// time. It shares the response's header; EncodeHead leaves out what is not kept.
func NewEntry(request http.Header, resp *http.Response, sent time.Time) Entry {
	// Age is counted on our clock alone. The apparent age that Date gives
	// would turn a skewed clock into a cache that never hits.
	return Entry{
		Status: resp.StatusCode, Header: resp.Header,
		Born: sent.Add(-Age(resp.Header)), Variant: variant(resp.Header, request),
	}
}

// Storable reports whether the entry may be kept and could ever be of use.
func (e Entry) Storable() bool {
	switch e.Status {
	case http.StatusOK, http.StatusNonAuthoritativeInfo, http.StatusNoContent,
		http.StatusMovedPermanently, http.StatusPermanentRedirect, http.StatusNotFound, http.StatusGone:
	default:
		return false
	}
	d := ParseDirectives(e.Header)
	return !d.NoStore && e.Variant != anyVariant && (e.lifetime(d) > 0 || e.HasValidator())
}

// Matches reports whether the entry is the variant that a request asks for.
func (e Entry) Matches(request http.Header) bool {
	return e.Variant != anyVariant && e.Variant == variant(e.Header, request)
}

// Fresh reports whether, at the given age, the entry may answer a request
// without the server being asked.
func (e Entry) Fresh(age time.Duration, request Directives) bool {
	d := ParseDirectives(e.Header)
	if d.NoCache || request.NoCache || age < 0 || request.maxAge != absent && age >= request.maxAge {
		return false
	}
	lifetime := e.lifetime(d) - max(request.minFresh, 0)
	if !d.mustRevalidate {
		lifetime += max(request.maxStale, 0)
	}
	return age < lifetime
}

// lifetime is only ever what the server states: there is no heuristic.
func (e Entry) lifetime(d Directives) time.Duration {
	if d.maxAge != absent {
		return d.maxAge
	}
	text := first(e.Header, "Expires")
	if text == "" {
		return 0
	}
	expires, err := http.ParseTime(text)
	if err != nil {
		return 0
	}
	date, err := http.ParseTime(first(e.Header, "Date"))
	if err != nil {
		date = e.Born
	}
	return min(max(expires.Sub(date), 0), longest)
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
func (e Entry) Renew(req *http.Request, notModified *http.Response, sent time.Time) (Entry, bool) {
	if tag := first(notModified.Header, "Etag"); tag != "" && opaqueTag(tag) != opaqueTag(first(e.Header, "Etag")) {
		return Entry{}, false
	}
	header := e.Header.Clone()
	for name, values := range notModified.Header {
		switch name {
		case "Content-Length", "Content-Encoding", "Content-Range", "Content-Type": // describe the stored bytes
		default:
			header[name] = values
		}
	}
	renewed := NewEntry(req.Header, &http.Response{StatusCode: e.Status, Header: header}, sent)
	renewed.Body = e.Body
	return renewed, true
}

// opaqueTag is an ETag without the marks of weakness and of compression.
func opaqueTag(tag string) string {
	return strings.TrimSuffix(strings.Trim(strings.TrimPrefix(tag, "W/"), `"`), "-gzip")
}

// anyVariant is the variant of Vary: *, which matches no request.
const anyVariant = "*"

func variant(response, request http.Header) string {
	// net/http decodes a body only for a request that names no encoding.
	text := []byte(first(request, "Accept-Encoding"))
	for _, line := range response["Vary"] {
		for name := range strings.SplitSeq(line, ",") {
			if name = strings.TrimSpace(name); name == "*" {
				return anyVariant
			}
			if len(request) == 0 {
				continue
			}
			if values := request.Values(name); values != nil {
				text = append(text, strings.ToLower(name)+":"+strings.Join(values, ",")+"\n"...)
			}
		}
	}
	if len(text) == 0 {
		return ""
	}
	sum := sha256.Sum256(text)
	return string(sum[:])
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
