// Package httpcache holds the rules of RFC 9111 for a private cache, the
// stored form of a response, the store in memory, and what is known of each
// server: its release, and whether it is down. It sends nothing.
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
	NoStore, NoCache, OnlyIfCached           bool
	mustRevalidate, public, private          bool
	maxAge, minFresh, maxStale, staleIfError time.Duration
}

// ParseDirectives reads the Cache-Control of h.
func ParseDirectives(h http.Header) Directives {
	d := Directives{maxAge: absent, minFresh: absent, maxStale: absent, staleIfError: absent}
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
			case "public":
				d.public = true
			case "private":
				d.private = true
			case "stale-if-error":
				d.staleIfError = deltaSeconds(value)
			case "max-age":
				if age := deltaSeconds(value); d.maxAge == absent || age < d.maxAge {
					d.maxAge = age
				}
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

// shared reports whether a response is the same for everyone who asks.
func (d Directives) shared() bool { return d.public && !d.private }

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
