// Package flight lets identical GETs share one request.
//
// Unlike with singleflight, the first caller (the leader) reads the body as it
// arrives, any caller may leave, and the request is cancelled when all have.
// The other callers (the waiters) see only the request's [Result], and get
// copies of the answer once it is whole.
package flight

import (
	"context"
	"errors"
	"net/http"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/atlasgo/atlas-go/internal/httpcache"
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

// Why a caller gets no answer.
var (
	ErrGaveUp   = errors.New("stopped waiting, as the server is down")
	ErrBroken   = errors.New("the shared body broke off")
	ErrUnshared = errors.New("the answer cannot be shared")
)

// A Source makes a flight's request.
type Source interface {
	// Fetch sends the request. It gives a response unless the result has an error.
	Fetch(*http.Request) (*http.Response, Result)
	// Grow reports whether the body's buffer may grow to size bytes.
	Grow(size int) bool
	// Store takes the whole entry in its stored form, before any caller has all the body.
	Store(entry []byte)

	// Any caller may use these two, during Fetch.

	// Promote moves the request to the foreground.
	Promote()
	// Explain returns the error for a caller whose context has ended.
	Explain(cause error) error
}

// Result is how a flight's request ended. It never changes once it is published.
type Result struct {
	Err   error
	Entry httpcache.Entry // the answer without its body, with Store or Share
	Store bool            // the answer is to be stored
	Share bool            // other callers may have the answer or the error

	Refused bool      // the answer is a refusal
	RetryAt time.Time // when a more patient call would have tried again, or zero
}

// Key names a flight.
type Key struct {
	Entry       string
	Variant     string // keeps apart callers who cannot share the entry's answer
	SharedCache bool   // whose rules differ
}

// A Group holds the flights that callers can join. The zero value is ready.
type Group struct {
	mu      sync.Mutex
	flights map[Key]*Flight
}

// A Flight is one shared request.
type Flight struct {
	source Source
	group  *Group
	key    Key
	cancel context.CancelCauseFunc // or nil

	// Under group.mu.
	callers int
	newer   *Flight // that took its place in the group, or nil

	headerDone chan struct{} // closed once the next fields are set
	result     Result
	header     headerSnapshot // for the waiters, as the leader may change its own
	resp       *http.Response // the leader's
	panicked   any

	bodyDone chan struct{}  // made by the first waiter; closed once the next fields are set
	live     *http.Response // what the waiters copy
	body     []byte
	bodyErr  error

	spool  spool
	reader leaderBody
}

// Join adds a caller to the flight for a key. If there is none, or the caller
// must have a new request, it makes one from the source, and the caller must
// then call Lead. Any other must call Leave.
func (g *Group) Join(key Key, source Source, mustLead bool) (f *Flight, leads bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	current := g.flights[key]
	if current != nil && !mustLead {
		current.callers++
		if current.bodyDone == nil {
			current.bodyDone = make(chan struct{})
		}
		return current, false
	}
	f = &Flight{source: source, group: g, key: key, callers: 1, headerDone: make(chan struct{})}
	if current != nil {
		current.newer = f
	}
	if g.flights == nil {
		g.flights = make(map[Key]*Flight)
	}
	g.flights[key] = f
	return f, true
}

// stopJoining reports whether anyone has joined.
func (f *Flight) stopJoining() (joined bool) {
	f.group.mu.Lock()
	defer f.group.mu.Unlock()
	f.remove()
	return f.bodyDone != nil
}

func (f *Flight) remove() {
	if f.group.flights[f.key] == f {
		delete(f.group.flights, f.key)
	}
}

// overtaken reports whether a later request has brought an answer to store.
func (f *Flight) overtaken() bool {
	f.group.mu.Lock()
	defer f.group.mu.Unlock()
	for newer := f.newer; newer != nil; newer = newer.newer {
		if isClosed(newer.headerDone) && newer.result.Store {
			return true
		}
	}
	return false
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// Promote moves the request to the foreground.
func (f *Flight) Promote() { f.source.Promote() }

// Leave drops a caller, and with the last one the request.
func (f *Flight) Leave(ctx context.Context) {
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
	if isClosed(f.headerDone) {
		return
	}
	select { // so that what the request did is reported before its call ends
	case <-f.headerDone:
	case <-time.After(unwindTimeout):
	}
}

// Lead sends the request, and returns its response as soon as the header comes.
// It stops waiting if giveUp, which may be nil, is closed.
func (f *Flight) Lead(req *http.Request, giveUp <-chan struct{}) (*http.Response, error) {
	ctx := req.Context()
	if ctx.Done() == nil && giveUp == nil {
		f.runInline(req)
	} else {
		f.runDetached(req)
		if err := f.awaitHeader(ctx, giveUp); err != nil {
			_ = f.spool.close() // so that a body which comes after all is closed too
			f.Leave(ctx)
			return nil, err
		}
	}
	if f.result.Err != nil {
		f.Leave(ctx)
		if f.panicked != nil {
			panic(f.panicked) // where the caller can recover
		}
		return nil, f.result.Err
	}
	switch {
	case isWhole(f.resp):
		f.Leave(ctx)
	case f.cancel != nil || !f.spool.passedThrough():
		f.reader.attach(ctx, f)
	}
	return f.resp, nil
}

// isWhole reports whether a response's body is in memory already, as after a 304.
func isWhole(resp *http.Response) bool {
	_, whole := resp.Body.(*httpcache.Body)
	return whole
}

// runDetached lets the request outlive its leader, who may then reuse req.
func (f *Flight) runDetached(req *http.Request) {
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
func (f *Flight) runInline(req *http.Request) {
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
func (f *Flight) fetch(req *http.Request) (buffer bool) {
	defer close(f.headerDone)
	defer func() {
		f.panicked = recover()
		if f.panicked != nil {
			f.result = Result{Err: errors.New("atlas: the request panicked")}
			f.stopJoining()
		}
	}()
	f.live, f.result = f.source.Fetch(req)
	r := &f.result
	if r.Err != nil || !r.Share || !r.RetryAt.IsZero() {
		f.stopJoining()
	}
	if r.Err != nil {
		return false
	}
	if !r.Store && !r.Share {
		f.resp = f.live
		f.spool.passThrough(f.live)
		return false
	}

	resp := *f.live // reading the body writes to the live one's trailer
	resp.Trailer = resp.Trailer.Clone()
	f.resp = &resp
	f.header = snapshot(resp.Header)
	if whole, ok := resp.Body.(*httpcache.Body); ok {
		body := whole.Bytes()
		if r.Store && f.source.Grow(len(body)) {
			f.store(append(r.Entry.EncodeHead(len(body)), body...))
		}
		f.publishBody(body, nil)
		return false
	}
	f.spool.start(f.live, r.Entry.EncodeHead, f.source)
	return true
}

// readBody buffers the body, whether or not the leader reads it.
func (f *Flight) readBody() {
	entry, body, err := f.spool.fill()
	switch {
	case entry != nil:
		f.store(entry)
		f.publishBody(body, nil)
	case err != nil:
		f.publishBody(nil, ErrBroken)
	default:
		f.publishBody(nil, ErrUnshared)
	}
	f.spool.end(err) // last, so that a leader who has read it all finds it stored
}

func (f *Flight) store(entry []byte) {
	if f.result.Store && !f.overtaken() {
		f.source.Store(entry)
	}
}

func (f *Flight) publishBody(body []byte, err error) {
	f.body = body
	f.bodyErr = err
	if f.stopJoining() {
		close(f.bodyDone)
	}
}

func (f *Flight) awaitHeader(ctx context.Context, giveUp <-chan struct{}) error {
	select {
	case <-f.headerDone:
		return nil
	case <-giveUp:
		return ErrGaveUp
	case <-ctx.Done():
		return f.source.Explain(context.Cause(ctx))
	}
}

// Result gives a waiter its own copy of the result, once Fetch has returned. The
// error is about ctx, or is [ErrGaveUp] if giveUp, which may be nil, is closed first.
func (f *Flight) Result(ctx context.Context, giveUp <-chan struct{}) (Result, error) {
	if err := f.awaitHeader(ctx, giveUp); err != nil {
		return Result{}, err
	}
	result := f.result
	result.Entry.Header = f.header.restore()
	return result, nil
}

// Copy gives a waiter a response of its own, after a Result with an answer to
// share. The error is about the request's context, [ErrBroken] or [ErrUnshared].
func (f *Flight) Copy(req *http.Request) (*http.Response, error) {
	select {
	case <-f.bodyDone:
	case <-time.After(bodyTimeout):
		return nil, ErrUnshared
	case <-req.Context().Done():
		return nil, context.Cause(req.Context())
	}
	if f.bodyErr != nil {
		return nil, f.bodyErr
	}
	resp := *f.live
	resp.Header = f.header.restore()
	resp.Trailer = resp.Trailer.Clone()
	resp.Body = httpcache.NewBody(f.body)
	resp.Request = req
	return &resp, nil
}

// A headerSnapshot is a header's names and values in turn. Most flights have no
// waiter, and this costs them much less than a clone.
type headerSnapshot []string

func snapshot(h http.Header) headerSnapshot {
	s := make(headerSnapshot, 0, 2*len(h))
	for name, values := range h {
		for _, value := range values {
			s = append(s, name, value)
		}
	}
	return s
}

func (s headerSnapshot) restore() http.Header {
	h := make(http.Header, len(s)/2)
	for field := range slices.Chunk(s, 2) {
		h[field[0]] = append(h[field[0]], field[1])
	}
	return h
}
