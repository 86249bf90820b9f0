// Package httpcache holds the rules of RFC 9111, the stored form of a response,
// the store in memory, and what is known of each server: its release, its
// writes, and whether it is down. It sends nothing.
package httpcache

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// absent marks a directive that was not given.
const absent time.Duration = -1

// longest is where delta-seconds saturate (RFC 9111, section 1.2.2).
const longest = 1 << 31 * time.Second

// Directives is a Cache-Control field, of a request or a response.
type Directives struct {
	NoStore, NoCache, OnlyIfCached                   bool
	mustRevalidate, proxyRevalidate, public, private bool

	maxAge, sharedMaxAge, minFresh, maxStale, staleIfError time.Duration

	// SharedCache is set by the caller, for a request that a proxy passes on.
	SharedCache bool
}

// ParseDirectives reads the Cache-Control of h.
func ParseDirectives(h http.Header) Directives {
	d := Directives{maxAge: absent, sharedMaxAge: absent, minFresh: absent, maxStale: absent, staleIfError: absent}
	lines := h["Cache-Control"]
	if lines == nil && strings.EqualFold(first(h, "Pragma"), "no-cache") {
		d.NoCache = true
	}
	for _, line := range lines {
		for line != "" {
			var directive string
			directive, line = cutDirective(line)
			name, value, valued := strings.Cut(directive, "=")
			switch strings.ToLower(strings.TrimSpace(name)) {
			case "no-store":
				d.NoStore = true
			case "no-cache":
				d.NoCache = true
			case "only-if-cached":
				d.OnlyIfCached = true
			case "must-revalidate":
				d.mustRevalidate = true
			case "proxy-revalidate":
				d.proxyRevalidate = true
			case "s-maxage":
				d.sharedMaxAge = shorter(d.sharedMaxAge, deltaSeconds(value))
			case "public":
				d.public = true
			case "private":
				d.private = true
			case "stale-if-error":
				d.staleIfError = deltaSeconds(value)
			case "max-age":
				d.maxAge = shorter(d.maxAge, deltaSeconds(value))
			case "min-fresh":
				d.minFresh = deltaSeconds(value)
			case "max-stale":
				d.maxStale = longest
				if valued {
					d.maxStale = deltaSeconds(value)
				}
			}
		}
	}
	return d
}

// shorter settles a directive that is given twice.
func shorter(earlier, later time.Duration) time.Duration {
	if earlier == absent {
		return later
	}
	return min(earlier, later)
}

// ofResponse reads a response's directives as they apply to the request.
func (d Directives) ofResponse(h http.Header) Directives {
	response := ParseDirectives(h)
	if d.SharedCache && response.sharedMaxAge != absent {
		response.maxAge = response.sharedMaxAge
		response.mustRevalidate = true
	}
	if d.SharedCache && response.proxyRevalidate {
		response.mustRevalidate = true
	}
	return response
}

// Accepts reports whether a request allows an answer of that age that was not
// made or confirmed for it.
func (d Directives) Accepts(age time.Duration) bool {
	return !d.NoCache && (d.maxAge == absent || age < d.maxAge)
}

// Reusable reports whether a response that has just come may also answer other
// requests like this one.
func (d Directives) Reusable(h http.Header) bool {
	response := d.ofResponse(h)
	staleAtOnce := response.maxAge == 0 && (response.mustRevalidate || d.SharedCache)
	return !response.NoStore && !response.NoCache && !staleAtOnce
}

// KeptFromSharedCache reports whether the request came through a shared cache,
// and the response is for one user alone (RFC 9111, sections 3.5 and 5.2.2.7).
func (d Directives) KeptFromSharedCache(request, h http.Header) bool {
	if !d.SharedCache {
		return false
	}
	response := ParseDirectives(h)
	permitted := response.public || response.mustRevalidate || response.sharedMaxAge != absent
	return response.private || !permitted && field(request, "Authorization") != ""
}

// isPublic reports whether a response is the same for everyone who asks.
func (d Directives) isPublic() bool { return d.public && !d.private }

// cutDirective cuts at the first comma outside quotes.
func cutDirective(line string) (directive, rest string) {
	quoted := false
	for i := 0; i < len(line); i++ {
		switch {
		case line[i] == '\\' && quoted:
			i++
		case line[i] == '"':
			quoted = !quoted
		case line[i] == ',' && !quoted:
			return line[:i], line[i+1:]
		}
	}
	return line, ""
}

// deltaSeconds reads a number of seconds. One that is malformed counts as 0.
func deltaSeconds(text string) time.Duration {
	if text == "" {
		return 0
	}
	n, _ := strconv.ParseUint(strings.Trim(text, `" `), 10, 64) // saturates
	return time.Duration(min(n, uint64(longest/time.Second))) * time.Second
}

// Age returns how long a response has already spent in other caches.
func Age(h http.Header) time.Duration {
	age, _, _ := strings.Cut(first(h, "Age"), ",")
	return deltaSeconds(age)
}

// first is Header.Get for a name that is already canonical.
func first(h http.Header, name string) string {
	if lines := h[name]; len(lines) > 0 {
		return lines[0]
	}
	return ""
}
