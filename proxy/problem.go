package proxy

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"net"
	"net/http"
	"strconv"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/callopt"
)

// A problem is the proxy's own answer, in the form of the API's (RFC 9457).
type problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
}

func newProblem(status int, detail string) *problem {
	return &problem{Title: http.StatusText(status), Status: status, Detail: detail}
}

func (p *problem) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p) // the caller may have gone
}

// fail answers a request that got no answer from the API. The error's text is
// left out, as it can hold a postcode.
func (p *proxy) fail(w http.ResponseWriter, out *http.Request, err error) {
	answer := newProblem(http.StatusBadGateway, "The API could not be reached, or its answer broke off.")
	if held, ok := errors.AsType[*atlas.Error](err); ok {
		answer = newProblem(http.StatusTooManyRequests, "The request's turn would not come in time, so it was not sent.")
		w.Header().Set("Retry-After", strconv.Itoa(max(1, int(math.Ceil(held.RetryAfter.Seconds())))))
	} else if silent, ok := errors.AsType[net.Error](err); ok && silent.Timeout() {
		answer = newProblem(http.StatusGatewayTimeout, "The API stayed silent.")
	}
	if ctx := out.Context(); !errors.Is(ctx.Err(), context.Canceled) { // as when the caller has gone
		p.logger.WarnContext(ctx, answer.Detail, "route", callopt.From(ctx).Route, "status", answer.Status)
	}
	answer.write(w)
}
