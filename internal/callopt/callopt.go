// Package callopt carries what the transport cannot read from a request. It
// travels in the context, the only part of a request that is passed on unsent.
package callopt

import (
	"context"
	"time"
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
}

type key struct{}

// From returns a context's options.
func From(ctx context.Context) Options {
	o, _ := ctx.Value(key{}).(Options)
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
