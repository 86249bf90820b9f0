package atlas

import (
	"cmp"
	"context"
	"crypto/sha256"
	"net/http"
	"time"

	"github.com/atlasgo/atlas-go/internal/callopt"
	"github.com/atlasgo/atlas-go/internal/origin"
	"github.com/atlasgo/atlas-go/internal/pacer"
)

// Priority says whether anyone is waiting for a call.
type Priority int

// Calls are in the foreground unless marked otherwise, except for downloads.
// Background calls yield to the others, but still get an eighth of the tokens.
const (
	Foreground Priority = callopt.Foreground
	Background Priority = callopt.Background
)

// ContextWithPriority sets the priority of the calls made with the context.
func ContextWithPriority(ctx context.Context, p Priority) context.Context {
	opts := callopt.From(ctx)
	opts.Priority = int(p)
	return callopt.With(ctx, opts)
}

// ContextWithCost states how many tokens each request made with the context
// costs. It overrides [WithCosts], and what the server shows overrides it.
func ContextWithCost(ctx context.Context, tokens int) context.Context {
	opts := callopt.From(ctx)
	opts.Cost = tokens
	return callopt.With(ctx, opts)
}

// ContextWithRefresh makes a [Client]'s calls ask the server even if the cache
// has a fresh answer, as Cache-Control: no-cache does for a bare request.
func ContextWithRefresh(ctx context.Context) context.Context {
	opts := callopt.From(ctx)
	opts.Refresh = true
	return callopt.With(ctx, opts)
}

// callState is all that passes between the layers besides the request and its
// response. It travels in the request's context.
type callState struct {
	// Fixed when the call begins.
	callopt.Options
	method   string
	origin   origin.Origin
	start    time.Time
	deadline time.Time // for its waits, or zero; the context of a shared request has none
	reporter *reporter
	trace    *trace // or nil

	// From the credentials layer: whose budget pays.
	identity [sha256.Size]byte
	// From the cache: it only tests whether the server is back, and is not retried.
	probe bool
	// From the retry layer: when it would have tried again, but for the deadline or being a probe.
	retryAt time.Time
	// From the pacer's layer.
	place    pacer.Place
	attempts int
	last     attemptResult
}

// attemptResult is how a request that left the queue ended.
type attemptResult struct {
	sent    time.Time
	cost    int
	status  int
	err     error
	reached bool // the server has answered this request or an earlier one

	refused    bool          // it was turned away, as over the limit or by a busy server
	limited    bool          // as over the limit, and so surely not processed
	retryAfter time.Duration // the wait that the server asked for, or 0
	paused     bool          // the pacer will hold the next attempt for that long
}

type callKey struct{}

func newCallState(req *http.Request, r *reporter) *callState {
	c := &callState{
		Options:  callopt.From(req.Context()),
		method:   cmp.Or(req.Method, http.MethodGet),
		origin:   origin.Of(req.URL),
		start:    time.Now(),
		reporter: r,
	}
	c.deadline, _ = req.Context().Deadline()
	c.place.Background = c.Background()
	c.place.Deadline = c.deadline
	if !c.SendBy.IsZero() {
		c.limitWaits(c.SendBy)
	}
	return c
}

// limitWaits ends the call's waits by then, unless they end sooner already. It
// must come before the first attempt.
func (c *callState) limitWaits(until time.Time) {
	if !c.misses(until) {
		c.SendBy = until
		c.deadline = until
		c.place.Deadline = until
	}
}

// callOf returns the state of a request that has entered a [Transport].
func callOf(ctx context.Context) *callState { return ctx.Value(callKey{}).(*callState) }

// misses reports whether a wait that lasts until then would outlast the call.
func (c *callState) misses(until time.Time) bool {
	return !c.deadline.IsZero() && until.After(c.deadline)
}

// isSafe reports whether a request changes nothing.
func isSafe(req *http.Request, opts callopt.Options) bool {
	switch req.Method {
	case "", http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace:
		return true
	}
	return opts.Safe
}
