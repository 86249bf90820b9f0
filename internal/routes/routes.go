// Package routes is the client's table of the Atlas API's routes, with what
// the service documents of each.
package routes

import (
	"net/url"
	"strings"
)

// A Route is a path of the API. The zero Route stands for one that is not in
// the table: it has no pattern, and costs 1.
type Route struct {
	Pattern     string // below the base URL, as in "/data/{measure}/series"
	LargestPage int    // the most rows that a page can have; 0 if it is not paged
	Download    bool   // it answers with a file, not an envelope
	Slow        bool   // the server builds the whole answer before it sends a byte

	tokens int // 0 means 1
	// If not 0, tokens is charged for each geography that the query names, or
	// this many times if it names none.
	geographies int
}

// Find returns the route of an escaped path below the base URL.
func Find(escapedPath string) Route {
	for i := range table {
		if matches(table[i].Pattern, escapedPath) {
			return table[i]
		}
	}
	return Route{}
}

// matches reports whether path fits pattern. A placeholder starts a segment,
// and stands for all of it but a literal suffix.
func matches(pattern, path string) bool {
	for len(path) > 0 && len(pattern) > 0 {
		if pattern[0] != '{' {
			if pattern[0] != path[0] {
				return false
			}
			pattern = pattern[1:]
			path = path[1:]
			continue
		}
		pattern = pattern[strings.IndexByte(pattern, '}')+1:]
		filled := segmentLen(path) - segmentLen(pattern)
		if filled < 1 {
			return false
		}
		path = path[filled:]
	}
	return pattern == path
}

func segmentLen(path string) int {
	segment, _, _ := strings.Cut(path, "/")
	return len(segment)
}

// Cost returns the tokens that the service charges for a request.
func (r Route) Cost(query url.Values) int {
	tokens := max(r.tokens, 1)
	if r.geographies == 0 {
		return tokens
	}
	if named := countGeographies(query); named > 0 {
		return tokens * named
	}
	return tokens * r.geographies
}

func countGeographies(query url.Values) int {
	named := make(map[string]bool)
	for geography := range strings.SplitSeq(strings.Join(query["geography"], ","), ",") {
		named[strings.TrimSpace(geography)] = true
	}
	for _, release := range query["release"] {
		if geography, _, ok := strings.Cut(release, "/"); ok {
			named[strings.TrimSpace(geography)] = true
		}
	}
	delete(named, "")
	return len(named)
}
