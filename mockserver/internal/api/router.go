package api

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// A Route is one operation of the service.
type Route struct {
	pattern string   // below /v1; a segment may be a {name} and a literal ending
	glob    []symbol // the same, once read
	id      string   // the service's operation id
	about   string
	handle  handler

	params     string      // of the query, as parseParameters reads them
	parameters []parameter // the same, once read
	refuses    string      // further parameters, which the handler knows only to refuse
	dims       bool        // whether it also takes dimension filters

	post  bool
	body  files // of a POST
	data  shape // of an answer in the envelope, if it has one
	files files // any other answers

	cost        int   // in the Atlas profile; 1 if zero
	geographies int   // if not zero, the cost is for each geography named, or for this many
	Class       class // sets the cost in the Tiered profile
}

type handler func(*Call) (*Reply, error)

// prepare fills in what follows from the route's row in the table, and returns a copy.
func (r *Route) prepare() Route {
	r.glob = globOf(r.pattern)
	r.parameters = parseParameters(r.params)
	r.post = r.body != nil
	return *r
}

func (r *Route) method() string {
	if r.post {
		return http.MethodPost
	}
	return http.MethodGet
}

// methods returns the route's method, and HEAD with GET.
func (r *Route) methods() []string {
	if r.post {
		return []string{http.MethodPost}
	}
	return []string{http.MethodGet, http.MethodHead}
}

// Operations lists the routes, each as a method and a pattern.
func Operations() []string {
	return each(routes, func(r Route) string { return r.method() + " " + r.pattern })
}

type class int

// The classes of route.
const (
	OtherClass class = iota
	TileClass
	PageClass
	downloadClass
)

// match finds the first route for a request. If only the method is wrong, it
// returns the methods that are right.
func match(method, escapedPath string) (found *Route, vars map[string]string, allowed []string) {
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
		if slices.Contains(r.methods(), method) {
			return r, vars, nil
		}
		pattern, allowed = r.pattern, append(allowed, r.methods()...)
	}
	return nil, nil, allowed
}

// bind matches an escaped path, and returns its parameters decoded.
func (r *Route) bind(path string) (vars map[string]string, ok bool) {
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
		got, ok = strings.CutSuffix(got, ending)
		if !ok || got == "" {
			return nil, false
		}
		if vars == nil {
			vars = map[string]string{}
		}
		vars[name] = got
	}
	return vars, true
}

// Takes reports whether the route has a query parameter.
func (r *Route) Takes(param string) bool {
	return slices.ContainsFunc(r.parameters, func(p parameter) bool { return p.name == param })
}

// Dispatch answers the call, given the body of a POST.
func (c *Call) Dispatch(body []byte) (*Reply, error) {
	c.body = body
	switch {
	case c.route == nil && c.allowed != nil:
		c.header.Set("Allow", strings.Join(append(c.allowed, http.MethodOptions), ", "))
		return nil, NewProblem(http.StatusMethodNotAllowed, "Method Not Allowed", "This path takes %s.",
			strings.Join(c.allowed, ", "))
	case c.route == nil:
		return nil, notFound("The Atlas has no such route.")
	}
	reply, err := c.route.handle(c)
	if err != nil {
		return nil, worldProblem(conversionProblem(err))
	}
	if c.synthetic() {
		c.header.Set("Atlas-Mock-Data", "synthetic")
	}
	return reply, nil
}

// tieredParams are the parameters that every route of a licensed deployment takes.
var tieredParams = []string{"url", "expires", "sig"}

// CheckParameters refuses a query parameter that the route does not declare.
func (c *Call) CheckParameters() error {
	if c.route == nil {
		return nil
	}
	known := each(c.route.parameters, func(p parameter) string { return p.name })
	known = append(known, strings.Fields(c.route.refuses)...)
	if c.tierLimit > 0 {
		known = append(known, tieredParams...)
	}
	for _, id := range c.filteredMeasures() {
		m := c.world.FindMeasure(id)
		if m == nil {
			return nil // the route will say that the measure is unknown
		}
		for _, d := range m.Dimensions {
			known = append(known, d.ID)
		}
	}
	for _, name := range world.SortedKeys(c.query) {
		if _, bracketed := dimensionParameter(name); slices.Contains(known, name) || (bracketed && c.route.dims) {
			continue
		}
		p := NewProblem(http.StatusBadRequest, "Unknown Query Parameter", "This operation has no parameter %q.", name)
		p.Code, p.Parameter, p.Suggestion = "unknown_query_parameter", name, closest(name, known)
		return p
	}
	return nil
}

// filteredMeasures returns the ids, from the path or else the query, of the measures whose dimensions are parameters.
func (c *Call) filteredMeasures() []string {
	switch {
	case !c.route.dims:
		return nil
	case c.vars["measure"] != "":
		return []string{c.vars["measure"]}
	}
	return c.query["measure"]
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
