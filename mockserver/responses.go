package mockserver

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/atlasgo/atlas-go/mockserver/internal/api"
	"github.com/atlasgo/atlas-go/mockserver/internal/content"
)

// A response is a [ResponseFixture] that has been checked.
type response struct {
	ResponseFixture
	pattern api.Pattern
}

var httpToken = regexp.MustCompile("^[A-Za-z0-9!#$%&'*+.^_`|~-]+$")

func (r ResponseFixture) compile() (response, error) {
	r.Method = strings.ToUpper(r.Method)
	pattern, err := api.ParsePattern(r.Route, r.Method, slices.Sorted(maps.Keys(r.Query))...)
	return response{ResponseFixture: r, pattern: pattern}, cmp.Or(r.validate(), err)
}

func (r ResponseFixture) validate() error {
	bodies := 0
	for _, length := range []int{len(r.Data), len(r.Body), len(r.Text)} {
		bodies += min(length, 1)
	}
	switch {
	case r.Route == "":
		return errors.New("the route is missing")
	case strings.Contains(r.Route, "?"):
		return errors.New("the route is a path alone: put its parameters in query")
	case r.Method != "" && !slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodPost}, r.Method):
		return fmt.Errorf("method %q is not GET, HEAD or POST", r.Method)
	case r.Status != 0 && (r.Status < 200 || r.Status > 599):
		return fmt.Errorf("status %d is not from 200 to 599", r.Status)
	case bodies > 1:
		return errors.New("give only one of data, body and text")
	case bodies > 0 && (r.Status == http.StatusNoContent || r.Status == http.StatusNotModified):
		return fmt.Errorf("status %d cannot have a body", r.Status)
	}
	for name, value := range r.Headers {
		switch {
		case !httpToken.MatchString(name) || strings.ContainsFunc(value, unicode.IsControl):
			return fmt.Errorf("header %q has a character that HTTP does not allow", name)
		case slices.Contains([]string{"content-length", "content-encoding", "transfer-encoding", "etag"},
			strings.ToLower(name)):
			return fmt.Errorf("header %q is set by the mock, from the body", name)
		}
	}
	return nil
}

// findResponse returns the canned answer to the call, or nil.
func (c *call) findResponse() *response {
	responses := *c.server.responses.Load()
	if i := slices.IndexFunc(responses, func(r response) bool { return r.matches(c) }); i >= 0 {
		return &responses[i]
	}
	return nil
}

func (r *response) matches(c *call) bool {
	for name, value := range r.Query {
		if !slices.Contains(c.query[name], value) {
			return false
		}
	}
	headForGet := r.Method == http.MethodGet && c.r.Method == http.MethodHead
	return (r.Method == "" || r.Method == c.r.Method || headForGet) && r.pattern.Matches(c.r.URL.Path)
}

func (r *response) reply(c *call) (*api.Reply, error) {
	h := c.w.Header()
	for name, value := range r.Headers {
		h.Set(name, value)
	}
	reply, jsonType := &api.Reply{Caching: h.Get("Cache-Control")}, content.JSON
	if r.Status != http.StatusOK {
		reply.Status = r.Status
	}
	isError := r.Status >= http.StatusBadRequest
	if isError {
		reply.Caching, jsonType = cmp.Or(reply.Caching, "no-store"), content.Problem
	}
	switch {
	case r.Data != nil:
		reply.Body = c.Envelope(r.Data)
	case r.Body != nil:
		reply.Body = content.New(cmp.Or(h.Get("Content-Type"), jsonType), r.Body)
	case r.Text != "":
		reply.Body = content.New(cmp.Or(h.Get("Content-Type"), "text/plain; charset=utf-8"), []byte(r.Text))
	case isError:
		return nil, api.NewProblem(r.Status, cmp.Or(http.StatusText(r.Status), "Error"), "A fixture gives this answer.")
	}
	return reply, nil
}
