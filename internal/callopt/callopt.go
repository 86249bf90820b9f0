// Package callopt carries what the transport cannot read from a request. It
// travels in the context, the only part of a request that is passed on unsent.
package callopt

import (
	"context"
	"sync/atomic"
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

	// SendBy, if it is not zero, ends the waits for the queue and for retries.
	// Unlike a context's deadline it does not cut a response short.
	SendBy time.Time
	// RetriesUsed, if it is not nil, makes several requests share one allowance.
	RetriesUsed *atomic.Int64
	// ObserveBody keeps the observers' hooks open until the body is closed, so
	// that they learn if it breaks off.
	ObserveBody bool

	// SharedCache applies the rules of a shared cache (RFC 9111), as in a proxy.
	SharedCache bool
	// Memory, if it is not nil, bounds the bodies that the cache holds for the call.
	Memory Memory
}

// Memory accounts for the bodies that one call holds.
type Memory interface {
	// Load returns what get returns, once there is room for it. It may wait, and
	// call get again. If it gives up, it ends the call's context and returns nil.
	Load(get func() []byte) []byte
	// Grow reports whether the buffer for the answer may grow to size bytes in
	// all, and is given 0 when the buffer is dropped. It never waits. Any goroutine
	// may call it, even after the call has ended.
	Grow(size int) bool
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
