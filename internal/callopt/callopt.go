// Package callopt carries what the transport cannot read from a request. It
// travels in the context, the only part of a request that is passed on unsent.
package callopt

import (
	"context"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/atlasgo/atlas-go/internal/routes"
)

// The values of Options.Priority, which atlas.Priority exports.
const (
	Foreground = iota + 1
	Background
)

// Options describes a request to the transport. The zero value says nothing.
type Options struct {
	// From the program that makes the call.
	Priority int
	Cost     int
	Refresh  bool // ask the server even if the cache has a fresh answer

	// From a client that knows the routes.
	Route          string // a pattern, never a path, as it goes into logs and labels
	DocumentedCost int
	Safe           bool          // it changes nothing, whatever its method
	Download       bool          // it skips the cache, and is in the background by default
	Anonymous      bool          // it gets none of the transport's credentials
	StallTimeout   time.Duration // used if it is longer than the transport's

	// SendBy, if it is not zero, ends the waits for the queue and for retries.
	// Unlike a context's deadline it does not cut a response short.
	SendBy time.Time
	// RetriesUsed, if it is not nil, makes several requests share one allowance.
	RetriesUsed *atomic.Int64
}

type key struct{}

// From returns a context's options.
func From(ctx context.Context) Options {
	o, _ := ctx.Value(key{}).(Options)
	return o
}

// slowRouteTimeout allows for a file that is built on request, behind others.
// It is the service's own limit.
const slowRouteTimeout = 2 * time.Minute

// ForRoute returns a context's options with what the Atlas documents of a
// request, given its escaped path below the base URL.
func ForRoute(ctx context.Context, escapedPath string, query url.Values) Options {
	o, route := From(ctx), routes.Find(escapedPath)
	o.Route, o.DocumentedCost, o.Download = route.Pattern, route.Cost(query), route.Download
	o.Safe = true // the API is read-only
	if route.Slow {
		o.StallTimeout = slowRouteTimeout
	}
	return o
}

// With returns a context whose requests have the options.
func With(ctx context.Context, o Options) context.Context {
	return context.WithValue(ctx, key{}, o)
}

// Background reports whether the request yields to others.
func (o Options) Background() bool {
	return o.Priority == Background || o.Download && o.Priority != Foreground
}
