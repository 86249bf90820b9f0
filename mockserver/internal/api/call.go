// Package api answers the routes of the Atlas from a [world.World]. It returns
// replies and problems; admitting requests and writing answers are left to its caller.
package api

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// A Call is one request, matched to its route.
type Call struct {
	// Refresh returns the world as it is now. It is nil unless a data folder is served.
	Refresh func() (*world.World, error)

	world     *world.World // fixed on arrival, so that one answer sees one release
	r         *http.Request
	header    http.Header // of the response
	query     url.Values
	route     *Route            // nil if no route has this method and path
	allowed   []string          // the methods that the path does have
	vars      map[string]string // the route's path parameters
	body      []byte
	tierLimit int // the largest page of the caller's tier; 0 where there are no tiers
}

// NewCall matches a request to its route. Handlers may add to header, which is the response's.
func NewCall(w *world.World, r *http.Request, header http.Header) *Call {
	c := &Call{world: w, r: r, header: header, query: r.URL.Query()}
	c.route, c.vars, c.allowed = match(r.Method, r.URL.EscapedPath())
	return c
}

// World returns the world that the call is answered from.
func (c *Call) World() *world.World { return c.world }

// Route returns the call's route, or nil if there is none.
func (c *Call) Route() *Route { return c.route }

// SetTier makes the call one to a licensed deployment, whose pages hold at most maxLimit items.
func (c *Call) SetTier(maxLimit int) { c.tierLimit = maxLimit }

// CheckLimit refuses a limit that the caller's tier does not allow.
func (c *Call) CheckLimit() error {
	_, err := c.count("limit", 1, c.tierLimit)
	return err
}

// required returns a query parameter that must be present.
func (c *Call) required(name string) (string, error) {
	value := strings.TrimSpace(c.query.Get(name))
	if value == "" {
		return "", invalidQuery("%s is required.", name)
	}
	return value, nil
}

// choice returns a query parameter that must be one of options, or else the first.
func (c *Call) choice(name string, options ...string) (string, error) {
	if !c.query.Has(name) {
		return options[0], nil
	}
	value := c.query.Get(name)
	if slices.Contains(options, value) {
		return value, nil
	}
	p := invalidQuery("%s must be one of %s.", name, strings.Join(options, ", "))
	switch name {
	case "format":
		p.Code = "invalid_format"
	case "tier":
		p = NewProblem(p.Status, "Unknown Tier", "%s", p.Detail)
	}
	return "", p
}

// optionalChoice is choice, except that a missing parameter is "".
func (c *Call) optionalChoice(name string, options ...string) (string, error) {
	if !c.query.Has(name) {
		return "", nil
	}
	return c.choice(name, options...)
}

// count returns a query parameter that must be a whole number from 1 to most.
func (c *Call) count(name string, fallback, most int) (int, error) {
	if !c.query.Has(name) {
		return fallback, nil
	}
	n, ok := WholeNumber(c.query.Get(name))
	if !ok || n < 1 || n > most {
		return 0, invalidQuery("%s must be a whole number from 1 to %d.", name, most)
	}
	return n, nil
}

// list returns the values of a parameter that may be repeated or comma-separated.
func (c *Call) list(name string) []string {
	var values []string
	for value := range strings.SplitSeq(strings.Join(c.query[name], ","), ",") {
		value = strings.TrimSpace(value)
		if value != "" && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

// WholeNumber parses digits alone, with no sign.
func WholeNumber(s string) (int, bool) {
	n, err := strconv.ParseUint(s, 10, 31)
	return int(n), err == nil
}
