// Package flight lets identical GETs share one request.
//
// Unlike with singleflight, the first caller (the leader) reads the body as it
// arrives, any caller may leave, and the request is cancelled when all have.
// The other callers (the waiters) get the answer once it is whole.
package flight

import (
	"context"
	"errors"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// bodyTimeout is how long waiters wait for the rest of a body. One that is
	// still coming by then may never end.
	bodyTimeout = 10 * time.Second
	// unwindTimeout is how long the last caller waits for a cancelled request to
	// return, which it does at once unless the base transport ignores its context.
	unwindTimeout = 50 * time.Millisecond
	// maxInline is the longest body that is not worth a goroutine.
	maxInline = 32 << 10
)

// Why a waiter gets no body.
var (
	ErrBroken   = errors.New("the shared body broke off")
	ErrUnshared = errors.New("the body is too long or too slow to share")
)

// A Source makes a flight's request.
type Source interface {
	// Fetch sends the request. If it gives keep, the body is buffered even when
	// nobody waits for it yet, and later callers may still join.
	Fetch(*http.Request) (resp *http.Response, keep bool, err error)
	// Head returns the bytes that the body is to follow, with room for that
	// many more.
	Head(room int) []byte
	// Store takes the head and the whole body, before any caller has them.
	Store(whole []byte)
	// Explain returns the error for a caller whose context ends during Fetch.
	Explain(cause error) error
}

// Key names a flight.
type Key struct {
	Resource string
	Variant  string // keeps apart callers who cannot share the resource's answer
}

// A Group holds the flights that callers can join. The zero value is ready.
type Group[S Source] struct {
	mu      sync.Mutex
	flights map[Key]*Flight[S]
}

// A Flight is one shared request.
type Flight[S Source] struct {
	// Source is the leader's. What its Fetch wrote may be read after Header.
	Source S

	group   *Group[S]
	key     Key
	callers int                     // under group.mu
	cancel  context.CancelCauseFunc // or nil
	invalid atomic.Bool

	headerDone chan struct{} // closed once the next fields are set
	resp       *http.Response
	err        error
	panicked   any

	bodyDone chan struct{} // made by the first waiter; closed once the next fields are set
	whole    []byte
	broke    bool

	spool  spool
	reader leaderBody
}

// Join adds a caller to the flight for a key. If there is none it makes one from
// the source, and the caller must then call Lead. Any other must call Leave.
func (g *Group[S]) Join(key Key, source S) (f *Flight[S], leads bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if f := g.flights[key]; f != nil {
		f.callers++
		if f.bodyDone == nil {
			f.bodyDone = make(chan struct{})
		}
		return f, false
	}
	if g.flights == nil {
		g.flights = make(map[Key]*Flight[S])
	}
	f = &Flight[S]{Source: source, group: g, key: key, callers: 1, headerDone: make(chan struct{})}
	g.flights[key] = f
	return f, true
}

// Invalidate keeps the answers on their way for a resource from later callers
// and from being stored.
func (g *Group[S]) Invalidate(resource string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for key, f := range g.flights {
		if key.Resource == resource {
			f.invalid.Store(true)
			delete(g.flights, key)
		}
	}
}

// stopJoining reports whether anyone has joined.
func (f *Flight[S]) stopJoining() (joined bool) {
	f.group.mu.Lock()
	defer f.group.mu.Unlock()
	f.remove()
	return f.bodyDone != nil
}

func (f *Flight[S]) remove() {
	if f.group.flights[f.key] == f {
		delete(f.group.flights, f.key)
	}
}

// Leave drops a caller, and with the last one the request.
func (f *Flight[S]) Leave(ctx context.Context) {
	f.group.mu.Lock()
	f.callers--
	last := f.callers == 0
	if last {
		f.remove()
	}
	f.group.mu.Unlock()
	if !last {
		return
	}
	if f.cancel == nil {
		f.spool.abort()
		return
	}
	f.cancel(ctx.Err())
	select {
	case <-f.headerDone:
		return
	default:
	}
	select { // so that what the request did is reported before its call ends
	case <-f.headerDone:
	case <-time.After(unwindTimeout):
	}
}

// Lead sends the request, and returns its response as soon as the header comes.
func (f *Flight[S]) Lead(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	if ctx.Done() == nil {
		f.runInline(req)
	} else {
		f.runDetached(req)
		if err := f.Header(ctx); err != nil {
			_ = f.spool.close() // so that a body which comes after all is closed too
			f.Leave(ctx)
			return nil, err
		}
	}
	if f.err != nil {
		f.Leave(ctx)
		if f.panicked != nil {
			panic(f.panicked) // where the caller can recover
		}
		return nil, f.err
	}
	if f.cancel == nil && f.spool.passedThrough() { // nobody else has a part in it
		return f.resp, nil
	}
	f.reader.attach(ctx, &f.spool, f.resp, f)
	return f.resp, nil
}

// runDetached lets the request outlive its leader, who may then reuse req.
func (f *Flight[S]) runDetached(req *http.Request) {
	var ctx context.Context
	ctx, f.cancel = context.WithCancelCause(context.WithoutCancel(req.Context()))
	req = req.Clone(ctx)
	req.Cancel = nil //nolint:staticcheck // http.Client still sets it for its Timeout
	go func() {
		growStack()
		if f.fetch(req) {
			f.readBody()
		}
	}()
}

// growStack makes a new goroutine's stack grow now, while there is little of it
// to copy, rather than three times on the way down to the network. That saves a
// tenth of the instructions of a request on loopback.
//
//go:noinline
func growStack() {
	var room [8 << 10]byte
	runtime.KeepAlive(&room)
}

// runInline saves a goroutine for a leader who cannot be cancelled, and so will
// wait as long as anyone.
func (f *Flight[S]) runInline(req *http.Request) {
	if !f.fetch(req) {
		return
	}
	if length := f.resp.ContentLength; length >= 0 && length <= maxInline && f.resp.StatusCode < 300 {
		f.readBody()
	} else {
		go f.readBody()
	}
}

// fetch gets the header, and reports whether there is a body to buffer.
func (f *Flight[S]) fetch(req *http.Request) (buffer bool) {
	defer close(f.headerDone)
	defer func() {
		f.panicked = recover()
		if f.panicked != nil {
			f.err = errors.New("atlas: the request that this call shared panicked")
			f.stopJoining()
		}
	}()
	live, keep, err := f.Source.Fetch(req)
	buffer = keep || f.stopJoining()
	if err != nil {
		f.err = err
		return false
	}
	f.resp = live
	if !buffer {
		f.spool.passThrough(live)
		return false
	}
	f.spool.start(live, f.Source.Head)
	resp := *live // reading the body writes to the live one's trailer
	resp.Trailer = live.Trailer.Clone()
	f.resp = &resp
	return true
}

// readBody buffers the body, whether or not the leader reads it.
func (f *Flight[S]) readBody() {
	whole, err := f.spool.fill()
	if whole != nil && !f.invalid.Load() {
		f.Source.Store(whole)
	}
	f.whole, f.broke = whole, whole == nil && err != nil
	if f.stopJoining() {
		close(f.bodyDone)
	}
	f.spool.end(err) // last, so that a leader who has read it all finds it stored
}

// Header waits until Fetch has returned. Its error is about ctx alone.
func (f *Flight[S]) Header(ctx context.Context) error {
	select {
	case <-f.headerDone:
		return nil
	case <-ctx.Done():
		return f.Source.Explain(context.Cause(ctx))
	}
}

// Whole returns the head and the body to a waiter, after Header. The error is
// that of Fetch or of ctx, [ErrBroken] or [ErrUnshared].
func (f *Flight[S]) Whole(ctx context.Context) ([]byte, error) {
	if f.err != nil {
		return nil, f.err
	}
	select {
	case <-f.bodyDone:
	case <-time.After(bodyTimeout):
		return nil, ErrUnshared
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	switch {
	case f.broke:
		return nil, ErrBroken
	case f.whole == nil:
		return nil, ErrUnshared
	}
	return f.whole, nil
}
