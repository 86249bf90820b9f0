package atlas

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/atlasgo/atlas-go/internal/download"
	"github.com/atlasgo/atlas-go/internal/failure"
	"github.com/atlasgo/atlas-go/internal/onerelease"
	"github.com/atlasgo/atlas-go/internal/pacer"
	"github.com/atlasgo/atlas-go/internal/plain"
)

// The kinds of [Error], for [errors.Is].
var (
	// ErrRateLimited means that the wait for the rate limit did not fit the
	// call's deadline or [WithMaxWait]. Error.RetryAfter says when to return.
	ErrRateLimited = errors.New("rate limited")
	// ErrUnavailable is a 503.
	ErrUnavailable = errors.New("service unavailable")
	// ErrNotFound is a 404 or a 410.
	ErrNotFound = errors.New("not found")
	// ErrUnauthorized is a 401: the key or token is missing, unknown or revoked.
	ErrUnauthorized = errors.New("unauthorized")
	// ErrForbidden is a 403 that is neither an expired link nor a rate limit.
	ErrForbidden = errors.New("forbidden")
	// ErrLinkExpired means that a signed link is past its time.
	ErrLinkExpired = errors.New("the link has expired")
	// ErrBoundExceeded means that a page size or a box is larger than the
	// caller's tier allows. Error.Maximum is the bound.
	ErrBoundExceeded = errors.New("bound exceeded")
)

// Faults that the client finds itself, for [errors.Is].
var (
	// ErrReleaseChanged means that the server moved to a new release during a
	// job that must see only one. Start the job again.
	ErrReleaseChanged = onerelease.ErrChanged
	// ErrCorrupt means that a file's size or hash is not the listed one.
	ErrCorrupt = download.ErrCorrupt
	// ErrTooLarge means that an answer or a map view is above its limit.
	ErrTooLarge = errors.New("too large")
	// ErrUnreachable means that no answer came: the server was not found,
	// refused or dropped the connection, or stayed silent.
	ErrUnreachable = errors.New("the server is unreachable")
)

// Faults that either the client or the server can find, for [errors.Is].
var (
	// ErrInvalidInput means that an argument can never succeed, such as a
	// malformed postcode. From the server it is a 400, 413 or 414.
	ErrInvalidInput = errors.New("invalid input")
	// ErrAmbiguous means that a query matches several series, sources, places
	// or releases. Error.Problem lists them if the server did.
	ErrAmbiguous = errors.New("ambiguous query")
	// ErrNotCovered means that a place exists but the data has nothing for it:
	// a measure has no figure there, or a postcode is not served or lies in none
	// of the areas. Where the server says so with a 404, the error also matches
	// [ErrNotFound].
	ErrNotCovered = errors.New("not covered")
)

// Error is an answer other than success, or a request that the rate limit kept
// from being sent. Its text is safe to print and log.
type Error struct {
	Method string
	URL    string // without its query, or any postcode
	Status int    // 0 if the budget alone held the request back

	// From the problem document, if there was one. Many have no Code.
	Code    string
	Title   string
	Detail  string
	Maximum float64         // the bound, with ErrBoundExceeded
	Problem json.RawMessage // the whole document

	RetryAfter time.Duration // how long until it is worth asking again, or 0
	RequestID  string
	Release    string

	limited   bool
	uncovered bool // it is a 404 for an area that exists
	cause     error
}

func (e *Error) Error() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s %s: ", e.Method, e.URL)
	if e.Status != 0 {
		fmt.Fprintf(&b, "%d ", e.Status)
	}
	b.WriteString(cmp.Or(e.Title, http.StatusText(e.Status)))
	if e.Code != "" {
		fmt.Fprintf(&b, " (%s)", e.Code)
	}
	if e.Detail != "" {
		fmt.Fprintf(&b, ": %.1000s", strings.TrimSuffix(e.Detail, "."))
	}
	if e.RetryAfter > 0 {
		if e.limited && e.Status != 0 {
			b.WriteString("; rate limited")
		}
		fmt.Fprintf(&b, "; retry after %d s", (e.RetryAfter+time.Second-1)/time.Second)
	}
	return plain.Text(b.String())
}

// Is reports whether the error is of the kind that target names.
func (e *Error) Is(target error) bool {
	switch target {
	case ErrInvalidInput:
		return e.Status == http.StatusBadRequest || e.Status == http.StatusRequestEntityTooLarge ||
			e.Status == http.StatusRequestURITooLong
	case ErrAmbiguous: // some of these problems have a title and no code
		return strings.HasPrefix(e.Code, "ambiguous_") || strings.HasPrefix(e.Title, "Ambiguous ")
	case ErrNotCovered:
		return e.uncovered || e.kind() == ErrNotCovered
	}
	return target != nil && target == e.kind()
}

// Unwrap returns [context.DeadlineExceeded] if the call's deadline was what
// the wait could not fit.
func (e *Error) Unwrap() error { return e.cause }

// isRefusal reports whether the server read a query and has no answer to it, so
// that another query may fare better.
func isRefusal(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok &&
		slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusUnprocessableEntity}, e.Status)
}

func (e *Error) kind() error {
	switch {
	case e.limited, e.Status == http.StatusTooManyRequests:
		return ErrRateLimited
	case e.Code == "link_expired":
		return ErrLinkExpired
	case e.Code == "limit_exceeded", e.Code == "bbox_too_large":
		return ErrBoundExceeded
	case e.Code == "place_not_served", e.Code == "partial_coverage",
		e.Title == "Place Not Served", e.Title == "Postcode Not Placed" && e.Status != http.StatusNotFound:
		return ErrNotCovered // for a postcode there is a title and no code
	}
	switch e.Status {
	case http.StatusUnauthorized:
		return ErrUnauthorized
	case http.StatusForbidden:
		return ErrForbidden
	case http.StatusNotFound, http.StatusGone:
		return ErrNotFound
	case http.StatusServiceUnavailable:
		return ErrUnavailable
	case http.StatusUnavailableForLegalReasons:
		return ErrNotCovered
	}
	return nil
}

// deniedError describes a request that the pacer did not send.
func deniedError(req *http.Request, d *pacer.Denied) *Error {
	e := &Error{
		Method: req.Method, URL: redact(req.URL), Status: d.Status, Detail: d.Error(),
		RetryAfter: d.RetryAfter, limited: d.Status != http.StatusServiceUnavailable, cause: d.Cause,
	}
	if d.Status == 0 {
		e.Title = "rate limited"
	}
	return e
}

// An unreachableError is a network error that also matches [ErrUnreachable].
type unreachableError struct{ error }

func (e unreachableError) Unwrap() error        { return e.error }
func (e unreachableError) Is(target error) bool { return target == ErrUnreachable }

// Timeout is for [url.Error.Timeout], which does not unwrap.
func (e unreachableError) Timeout() bool {
	return os.IsTimeout(e.error)
}

// Limits on reading the body of an error.
const (
	maxProblemSize = 1 << 20
	maxProblemTime = 5 * time.Second
)

// responseError consumes a response and describes it.
func responseError(req *http.Request, resp *http.Response) *Error {
	e := &Error{
		Method: req.Method, URL: redact(req.URL), Status: resp.StatusCode,
		RequestID: resp.Header.Get("X-Request-Id"), Release: resp.Header.Get(releaseHeader),
	}
	v := pacer.Judge(resp, false)
	e.RetryAfter = v.RetryAfter
	e.limited = v.Limited()

	// A body that is cut short, or is a proxy's page, still leaves the status.
	body := hideSecrets(readWithin(resp.Body, maxProblemSize, maxProblemTime), req, resp.Request)
	if json.Valid(body) {
		e.readProblem(body, req.URL)
	}
	return e
}

// readProblem takes the members of a problem document about a URL.
func (e *Error) readProblem(document json.RawMessage, about *url.URL) {
	var problem struct {
		Status              int
		Code, Title, Detail string
		Maximum             float64
	}
	_ = json.Unmarshal(document, &problem) // a member of another type spoils only itself
	_, postcode, _ := strings.Cut(about.Path, postcodePath)
	e.Status = cmp.Or(e.Status, problem.Status)
	e.Code = problem.Code
	e.Title = problem.Title
	e.Detail = hidePostcodes(problem.Detail, postcode)
	e.Maximum = problem.Maximum
	e.Problem = document
}

// postcodePath is followed by a postcode.
const postcodePath = "/postcodes/"

// hidePostcodes blanks every postcode in some text, as one can identify a
// person, and also what was given as one, which may be malformed.
func hidePostcodes(text, given string) string {
	const hidden = "[postcode]"
	text = postcodeInText.ReplaceAllLiteralString(text, hidden)
	if strings.ContainsAny(given, "0123456789") { // so that no plain word is lost
		text = strings.ReplaceAll(text, given, hidden)
	}
	return text
}

// hideSecrets blanks the requests' keys and signatures where a server echoes them.
func hideSecrets(body []byte, requests ...*http.Request) []byte {
	const shortest = 6 // anything less would match by chance
	for _, req := range requests {
		_, token, _ := strings.Cut(req.Header.Get("Authorization"), " ")
		for _, secret := range []string{token, req.Header.Get(apiKeyHeader), req.URL.Query().Get("sig")} {
			if len(secret) >= shortest {
				body = bytes.ReplaceAll(body, []byte(secret), []byte("[hidden]"))
			}
		}
	}
	return body
}

// redact leaves out the parts of a URL that can hold a secret or a postcode.
func redact(u *url.URL) string {
	path := u.EscapedPath()
	if before, _, found := strings.Cut(path, postcodePath); found {
		path = before + postcodePath + "{postcode}"
	}
	return u.Scheme + "://" + u.Host + path
}

// sendError is the error of an http.Client without the query that it repeats.
func sendError(req *http.Request, err error) error {
	if own, ok := errors.AsType[*Error](err); ok {
		return own
	}
	err = failure.WithoutURL(err)
	if strings.HasPrefix(err.Error(), "failed to parse Location header") { // which it goes on to quote
		err = errors.New("a redirect's Location is not a valid URL")
	}
	return &url.Error{Op: req.Method, URL: redact(req.URL), Err: err}
}

// kindError matches one of the exported errors without repeating its text.
type kindError struct {
	kind error
	text string
}

func (e *kindError) Error() string { return e.text }
func (e *kindError) Unwrap() error { return e.kind }

func errorf(kind error, format string, args ...any) error {
	return &kindError{kind: kind, text: fmt.Sprintf(format, args...)}
}

func invalidf(format string, args ...any) error { return errorf(ErrInvalidInput, format, args...) }
