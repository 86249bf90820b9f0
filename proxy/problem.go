package proxy

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"net"
	"net/http"
	"strconv"
	"time"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/callopt"
)

var errTooManyCalls = errors.New("too many calls are under way")

// A problem is the proxy's own answer, in the form of the API's (RFC 9457).
type problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`

	retryAfter time.Duration
}

func newProblem(status int, detail string) *problem {
	return &problem{Title: http.StatusText(status), Status: status, Detail: detail}
}

func (p *problem) Error() string { return p.Detail }

func (p *problem) after(wait time.Duration) *problem {
	p.retryAfter = max(wait, time.Second)
	return p
}

func (p *problem) write(w http.ResponseWriter) {
	h := w.Header()
	h.Set("Content-Type", "application/problem+json")
	h.Set("Cache-Control", "no-store")
	if p.retryAfter > 0 {
		h.Set("Retry-After", strconv.Itoa(int(math.Ceil(p.retryAfter.Seconds()))))
	}
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p) // the caller may have gone
}

// fail answers a request that has no answer from the API.
func (p *proxy) fail(ctx context.Context, w http.ResponseWriter, err error) {
	if refusal, ok := errors.AsType[*problem](err); ok {
		if refusal.Status == http.StatusMethodNotAllowed {
			w.Header().Set("Allow", allowedMethods)
		}
		refusal.write(w)
		return
	}
	cause := context.Cause(ctx)
	if errors.Is(cause, errNoRoom) {
		err = cause
	}
	answer := explain(err)
	if !errors.Is(cause, context.Canceled) { // as when the caller has gone
		p.logger.WarnContext(ctx, answer.Detail, "route", callopt.From(ctx).Route, "status", answer.Status)
		if errors.Is(err, errNoRoom) || errors.Is(err, errTooManyCalls) {
			p.turnedAway.Add(1)
		}
	}
	answer.write(w)
}

// explain leaves out the error's text, as it can hold a postcode.
func explain(err error) *problem {
	unsent, isUnsent := errors.AsType[*atlas.Error](err)
	network, isNetwork := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, errTooManyCalls):
		return newProblem(http.StatusServiceUnavailable, "The proxy has too many calls under way.").after(0)
	case errors.Is(err, errNoRoom):
		return newProblem(http.StatusServiceUnavailable, "Other calls hold all of the proxy's memory for bodies.").after(0)
	case isUnsent && unsent.Status == http.StatusServiceUnavailable:
		return newProblem(unsent.Status, "The API is busy, so the request was not sent.").after(unsent.RetryAfter)
	case isUnsent && (unsent.Status != 0 || unsent.RetryAfter > 0):
		const detail = "The request's turn would not come in time, so it was not sent."
		return newProblem(http.StatusTooManyRequests, detail).after(unsent.RetryAfter)
	case isUnsent, isNetwork && network.Timeout(): // if unsent, it waited for other answers and not for tokens
		return newProblem(http.StatusGatewayTimeout, "The API stayed silent.")
	}
	return newProblem(http.StatusBadGateway, "The API could not be reached, or its answer broke off.")
}
