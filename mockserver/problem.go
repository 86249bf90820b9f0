package mockserver

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// A problem is an RFC 9457 document, and the error that routes return.
type problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
	Code   string `json:"code,omitempty"`

	Parameter         string            `json:"parameter,omitempty"`
	Suggestion        string            `json:"suggestion,omitempty"`
	Dimension         string            `json:"dimension,omitempty"`
	Dimensions        []string          `json:"dimensions,omitzero"`
	Members           []string          `json:"members,omitzero"`
	Absence           string            `json:"absence,omitempty"`
	AvailableReleases []link            `json:"availableReleases,omitzero"`
	PresentIn         []link            `json:"presentIn,omitzero"`
	Links             map[string]string `json:"links,omitempty"`
	Choices           any               `json:"choices,omitempty"` // the shape depends on Code
	Candidates        any               `json:"candidates,omitempty"`
	Breakdown         any               `json:"breakdown,omitempty"`
	Maximum           float64           `json:"maximum,omitempty"`
	Tier              string            `json:"tier,omitempty"`
	RequestID         string            `json:"requestId,omitempty"`
}

type link struct {
	ID   string `json:"id"`
	Href string `json:"href"`
}

func newProblem(status int, title, format string, args ...any) *problem {
	return &problem{
		Type:   "https://api.ukdataatlas.com/problems/" + strings.ReplaceAll(strings.ToLower(title), " ", "-"),
		Title:  title,
		Status: status,
		Detail: fmt.Sprintf(format, args...),
	}
}

func (p *problem) Error() string { return p.Title + ": " + p.Detail }

func (p *problem) withCode(code string) *problem {
	p.Code = code
	return p
}

func invalidQuery(format string, args ...any) *problem {
	return newProblem(http.StatusBadRequest, "Invalid Query", format, args...)
}

func invalidBody(format string, args ...any) *problem {
	return newProblem(http.StatusBadRequest, "Invalid Body", format, args...)
}

func notFound(format string, args ...any) *problem {
	return newProblem(http.StatusNotFound, "Not Found", format, args...)
}

func unsupported(format string, args ...any) *problem {
	return newProblem(http.StatusUnprocessableEntity, "Operation Not Supported", format, args...)
}

// notMocked answers for something that the service does and the mock does not.
func notMocked(what string) *problem {
	return newProblem(http.StatusNotImplemented, "Not Implemented", "The Atlas has %s, but this mock does not.", what)
}

// fail answers with a problem document.
func (c *call) fail(p *problem) {
	body := encodeJSON(p)
	h := c.w.Header()
	for _, name := range []string{"Etag", "Content-Encoding", "Content-Disposition"} {
		h.Del(name)
	}
	h.Set("Content-Type", "application/problem+json")
	h.Set("Content-Length", strconv.Itoa(len(body)))
	h.Set("Cache-Control", "no-store")
	if p.Status == http.StatusUnauthorized {
		h.Set("Www-Authenticate", "Bearer")
	}
	c.code = p.Code
	c.writeHeader(p.Status)
	if c.r.Method != http.MethodHead {
		_, _ = c.w.Write(body) // nobody is left to tell
	}
}
