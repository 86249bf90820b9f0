package api

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// A Pattern picks requests by their path, for a fault or a canned answer.
type Pattern struct {
	path *regexp.Regexp
}

const maxPattern = 1024

var wildcards = regexp.MustCompile(`\*|\{[\w-]*\}`)

// ParsePattern reads a path, with or without /v1, in which * is any text and {name} is any
// one segment. It fails unless some route has such a path, the method if one is given, and the parameters.
func ParsePattern(route, method string, parameters ...string) (Pattern, error) {
	switch {
	case route == "":
		route = "*"
	case len(route) > maxPattern:
		return Pattern{}, fmt.Errorf("a route may be at most %d bytes", maxPattern)
	case route[0] != '/' && route[0] != '*':
		return Pattern{}, fmt.Errorf("route %q does not begin with /", route)
	case strings.ContainsAny(route, "?#"):
		return Pattern{}, fmt.Errorf("route %q must be a path alone, with no query", route)
	}
	glob := globOf(route)
	fits := narrow(routes, func(r Route) bool { return overlap(glob, r.glob) })
	if len(fits) == 0 {
		return Pattern{}, noSuchRoute(route)
	}
	if method = strings.ToUpper(method); method != "" {
		fits = narrow(fits, func(r Route) bool {
			return method == http.MethodOptions || slices.Contains(r.methods(), method)
		})
		if len(fits) == 0 {
			return Pattern{}, fmt.Errorf("no route like %q takes the method %q", route, method)
		}
	}
	for _, name := range parameters {
		fits = narrow(fits, func(r Route) bool {
			return r.dims || r.Takes(name) || slices.Contains(tieredParams, name)
		})
		if len(fits) == 0 {
			return Pattern{}, fmt.Errorf("no route like %q takes the parameter %q", route, name)
		}
	}
	expression := "(?s)^" + strings.Join(each(glob, symbol.expression), "") + "$"
	return Pattern{path: regexp.MustCompile(expression)}, nil
}

// Matches reports whether a decoded path, which includes /v1, fits the pattern.
func (p Pattern) Matches(path string) bool {
	return p.path.MatchString(path) || (path == "/v1" && p.path.MatchString("/v1/"))
}

func noSuchRoute(route string) error {
	message := fmt.Sprintf("no route has the path %q", route)
	patterns := each(routes, func(r Route) string { return r.pattern })
	if near := closest(strings.TrimPrefix(route, "/v1"), patterns); near != "" {
		return fmt.Errorf("%s: did you mean %s?", message, near)
	}
	return errors.New(message + ": /v1/docs lists the routes")
}

// WithVersion puts /v1 before a path that lacks it.
func WithVersion(path string) string {
	switch {
	case path == "/v1":
		return "/v1/"
	case strings.HasPrefix(path, "/v1/") || strings.HasPrefix(path, "*"):
		return path
	}
	return "/v1" + path
}

// A symbol is a character of a pattern, or one of the wildcards below.
type symbol rune

const (
	anyText   symbol = -1 - iota // *
	nameStart                    // the first character of a {name}, which is not a slash
	nameRest                     // the rest of it
	endOfSymbols
)

func globOf(route string) (glob []symbol) {
	route = WithVersion(route)
	found := wildcards.FindAllString(route, -1)
	for i, literal := range wildcards.Split(route, -1) {
		if decoded, err := url.PathUnescape(literal); err == nil {
			literal = decoded
		}
		glob = append(glob, []symbol(literal)...)
		switch {
		case i == len(found):
		case found[i] == "*":
			glob = append(glob, anyText)
		default:
			glob = append(glob, nameStart, nameRest)
		}
	}
	return append(glob, endOfSymbols)
}

func (s symbol) repeats() bool { return s == anyText || s == nameRest }

// meets reports whether some character fits both symbols.
func (s symbol) meets(other symbol) bool {
	wild, literal := min(s, other), max(s, other)
	switch {
	case wild == endOfSymbols:
		return false
	case wild >= 0:
		return wild == literal
	}
	return wild == anyText || literal != '/'
}

func (s symbol) expression() string {
	switch s {
	case anyText:
		return ".*"
	case nameStart:
		return "[^/]"
	case nameRest:
		return "[^/]*"
	case endOfSymbols:
		return ""
	}
	return regexp.QuoteMeta(string(s))
}

// overlap reports whether some path fits both patterns.
func overlap(a, b []symbol) bool {
	for a[0] >= 0 && a[0] == b[0] { // most differ within a few characters
		a, b = a[1:], b[1:]
	}
	if a[0] >= 0 && b[0] >= 0 {
		return false
	}
	tried := make([]bool, len(a)*len(b))
	var from func(i, j int) bool
	from = func(i, j int) bool {
		if tried[i*len(b)+j] {
			return false
		}
		tried[i*len(b)+j] = true
		return (a[i] == endOfSymbols && b[j] == endOfSymbols) ||
			(a[i].repeats() && from(i+1, j)) ||
			(b[j].repeats() && from(i, j+1)) ||
			(a[i].meets(b[j]) && from(after(a, i), after(b, j)))
	}
	return from(0, 0)
}

// after returns the position in a pattern once the symbol at i has taken a character.
func after(glob []symbol, i int) int {
	if glob[i].repeats() {
		return i
	}
	return i + 1
}
