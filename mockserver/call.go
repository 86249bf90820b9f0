package mockserver

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/atlasgo/atlas-go/mockserver/limiter"
)

const maxBody = 8 << 20

// A call is one request on its way through the server.
type call struct {
	server    *Server
	worker    *worker
	catalogue *catalogue // fixed on arrival, so that one answer sees one release
	w         http.ResponseWriter
	r         *http.Request
	arrived   time.Time

	query   url.Values
	route   *route            // nil if no route has this method and path
	allowed []string          // the methods that the path does have
	vars    map[string]string // the route's path parameters
	body    []byte

	caller   string // the id of whoever pays
	tier     *Tier  // nil in the Atlas profile
	private  bool   // the answer is for this caller alone
	spent    int
	fault    Fault
	code     string // of the problem, if the answer is one
	recorded bool
}

func (s *Server) newCall(w http.ResponseWriter, r *http.Request) *call {
	c := &call{
		server:    s,
		worker:    s.workers[(s.turn.Add(1)-1)%uint64(len(s.workers))],
		catalogue: s.catalogue.Load(),
		w:         w,
		r:         r,
		arrived:   time.Now(),
		query:     r.URL.Query(),
		caller:    limiter.Address(r, s.config.hops),
	}
	c.route, c.vars, c.allowed = match(r.Method, r.URL.EscapedPath())
	return c
}

func (c *call) readBody() (err error) {
	if c.r.Method != http.MethodPost || c.r.Body == nil {
		return nil
	}
	c.body, err = io.ReadAll(http.MaxBytesReader(c.w, c.r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return newProblem(http.StatusRequestEntityTooLarge, "Content Too Large", "A request body may be at most 8 MiB.")
	}
	if err != nil {
		return invalidBody("The body could not be read.")
	}
	return nil
}

// required returns a query parameter that must be present.
func (c *call) required(name string) (string, error) {
	value := strings.TrimSpace(c.query.Get(name))
	if value == "" {
		return "", invalidQuery("%s is required.", name)
	}
	return value, nil
}

// choice returns a query parameter that must be one of options, or else the first.
func (c *call) choice(name string, options ...string) (string, error) {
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
		p = newProblem(p.Status, "Unknown Tier", "%s", p.Detail)
	}
	return "", p
}

// count returns a query parameter that must be a whole number from 1 to most.
func (c *call) count(name string, fallback, most int) (int, error) {
	if !c.query.Has(name) {
		return fallback, nil
	}
	n, ok := wholeNumber(c.query.Get(name))
	if !ok || n < 1 || n > most {
		return 0, invalidQuery("%s must be a whole number from 1 to %d.", name, most)
	}
	return n, nil
}

// list returns the values of a parameter that may be repeated or comma-separated.
func (c *call) list(name string) []string {
	var values []string
	for value := range strings.SplitSeq(strings.Join(c.query[name], ","), ",") {
		if value = strings.TrimSpace(value); value != "" && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

// wholeNumber parses digits alone, with no sign.
func wholeNumber(s string) (int, bool) {
	n, err := strconv.ParseUint(s, 10, 31)
	return int(n), err == nil
}
