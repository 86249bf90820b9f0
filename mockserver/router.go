package mockserver

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// A route is one operation of the service.
type route struct {
	post    bool
	pattern string                      // below /v1; a segment may be a {name} and a literal ending
	handle  func(*call) (*reply, error) // nil if the mock lacks the operation
	params  string                      // the query parameters, separated by spaces
	dims    bool                        // whether it also takes dimension filters

	cost        int   // in the Atlas profile; 1 if zero
	geographies int   // if not zero, the cost is for each geography named, or for this many
	class       class // sets the cost in the Tiered profile
}

type class int

const (
	otherClass class = iota
	tileClass
	pageClass
	downloadClass
)

// match finds the first route for a request. If only the method is wrong, it
// returns the methods that are right.
func match(method, escapedPath string) (found *route, vars map[string]string, allowed []string) {
	path, ok := strings.CutPrefix(escapedPath, "/v1")
	if !ok {
		return nil, nil, nil
	}
	if path == "" {
		path = "/"
	}
	pattern := ""
	for i := range routes {
		r := &routes[i]
		vars, ok := r.bind(path)
		if !ok || (pattern != "" && r.pattern != pattern) {
			continue
		}
		methods := []string{http.MethodGet, http.MethodHead}
		if r.post {
			methods = []string{http.MethodPost}
		}
		if slices.Contains(methods, method) {
			return r, vars, nil
		}
		pattern, allowed = r.pattern, append(allowed, methods...)
	}
	return nil, nil, allowed
}

// bind matches an escaped path, and returns its parameters decoded.
func (r *route) bind(path string) (vars map[string]string, ok bool) {
	for pattern, more := r.pattern, true; more; {
		var want, got string
		var morePath bool
		want, pattern, more = strings.Cut(pattern, "/")
		got, path, morePath = strings.Cut(path, "/")
		got, err := url.PathUnescape(got)
		if err != nil || more != morePath {
			return nil, false
		}
		if !strings.HasPrefix(want, "{") {
			if got != want {
				return nil, false
			}
			continue
		}
		name, ending, _ := strings.Cut(want[1:], "}")
		if got, ok = strings.CutSuffix(got, ending); !ok || got == "" {
			return nil, false
		}
		if vars == nil {
			vars = map[string]string{}
		}
		vars[name] = got
	}
	return vars, true
}

func (r *route) takes(param string) bool {
	return slices.Contains(strings.Fields(r.params), param)
}

func (c *call) dispatch() (*reply, error) {
	switch {
	case c.route == nil && c.allowed != nil:
		c.w.Header().Set("Allow", strings.Join(append(c.allowed, http.MethodOptions), ", "))
		return nil, newProblem(http.StatusMethodNotAllowed, "Method Not Allowed", "This path takes %s.", strings.Join(c.allowed, ", "))
	case c.route == nil:
		return nil, notFound("The Atlas has no such route.")
	case c.route.handle == nil:
		return nil, notMocked("the route /v1" + c.route.pattern)
	}
	return c.route.handle(c)
}

// checkParameters refuses a query parameter that the route does not declare.
func (c *call) checkParameters() error {
	if c.route == nil || c.route.handle == nil {
		return nil
	}
	known := strings.Fields(c.route.params)
	if c.tier != nil {
		known = append(known, "url", "expires", "sig")
	}
	if c.route.dims {
		m := c.catalogue.findMeasure(c.vars["measure"])
		if m == nil {
			return nil // the route will say that the measure is unknown
		}
		for _, d := range m.dimensions {
			known = append(known, d.ID)
		}
	}
	for _, name := range sortedKeys(c.query) {
		if _, bracketed := dimensionParameter(name); slices.Contains(known, name) || (bracketed && c.route.dims) {
			continue
		}
		p := newProblem(http.StatusBadRequest, "Unknown Query Parameter", "This operation has no parameter %q.", name)
		p.Code, p.Parameter, p.Suggestion = "unknown_query_parameter", name, closest(name, known)
		return p
	}
	return nil
}

// closest returns the candidate within two edits of word, if there is one.
func closest(word string, candidates []string) string {
	best, fewest := "", 3
	for _, candidate := range candidates {
		if n := edits(strings.ToLower(word), strings.ToLower(candidate)); n < fewest {
			best, fewest = candidate, n
		}
	}
	return best
}

// edits returns the Levenshtein distance between a and b.
func edits(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
