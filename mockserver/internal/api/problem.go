package api

import (
	"fmt"
	"net/http"
	"strings"
)

// A Problem is an RFC 9457 document, and the error that routes return.
type Problem struct {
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
	PresentIn         []presence        `json:"presentIn,omitzero"`
	Links             map[string]string `json:"links,omitempty"`
	Choices           any               `json:"choices,omitempty"` // the shape depends on Code
	Candidates        any               `json:"candidates,omitempty"`
	Breakdown         any               `json:"breakdown,omitempty"`
	Alternatives      any               `json:"alternatives,omitempty"`
	Earliest          *datedRelease     `json:"earliest,omitempty"`
	AreaCount         int               `json:"areaCount,omitempty"`
	AreaSample        []string          `json:"areaSample,omitempty"`
	RejectedCount     int               `json:"rejectedCount,omitempty"`
	Rejected          []unusedRow       `json:"rejected,omitempty"`
	Maximum           float64           `json:"maximum,omitempty"`
	Tier              string            `json:"tier,omitempty"`
	RequestID         string            `json:"requestId,omitempty"`
}

type link struct {
	ID   string `json:"id"`
	Href string `json:"href"`
}

// NewProblem returns a problem whose detail is formatted from args.
func NewProblem(status int, title, format string, args ...any) *Problem {
	return &Problem{
		Type:   "https://api.ukdataatlas.com/problems/" + strings.ReplaceAll(strings.ToLower(title), " ", "-"),
		Title:  title,
		Status: status,
		Detail: fmt.Sprintf(format, args...),
	}
}

func (p *Problem) Error() string { return p.Title + ": " + p.Detail }

// WithCode sets the code, and returns p.
func (p *Problem) WithCode(code string) *Problem {
	p.Code = code
	return p
}

func invalidQuery(format string, args ...any) *Problem {
	return NewProblem(http.StatusBadRequest, "Invalid Query", format, args...)
}

// InvalidBody refuses the body of a POST.
func InvalidBody(format string, args ...any) *Problem {
	return NewProblem(http.StatusBadRequest, "Invalid Body", format, args...)
}

func unsupportedBody(want string) *Problem {
	return NewProblem(http.StatusUnsupportedMediaType, "Unsupported Media Type", "The body must be %s.", want)
}

func invalidInclude(include string) *Problem {
	return NewProblem(http.StatusBadRequest, "Invalid Include", "include cannot be %q.", include)
}

func notFound(format string, args ...any) *Problem {
	return NewProblem(http.StatusNotFound, "Not Found", format, args...)
}

func unsupported(format string, args ...any) *Problem {
	return NewProblem(http.StatusUnprocessableEntity, "Operation Not Supported", format, args...)
}
