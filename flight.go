package atlas

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/atlasgo/atlas-go/internal/httpcache"
	"github.com/atlasgo/atlas-go/internal/pacer"
)

// followerPatience is how long callers wait for the rest of a body that they
// mean to share. One that is still coming by then may never end.
const followerPatience = 10 * time.Second

// A flight is a GET that is cancelled only when all its callers have left. Its
// first caller, the leader, reads the body as it arrives. The followers get
// copies once it is whole.
type flight struct {
	key    string
	call   *call
	header http.Header // of the leader's request, which it may reuse once it has left
	cancel context.CancelFunc
	riders int // under flights.mu

	headed   chan struct{} // closed once the next fields are set
	resp     *http.Response
	err      error
	panicked any
	storable bool
	personal bool // it sets a cookie

	landed   chan struct{} // made by the first follower; closed once whole is set, or never will be
	whole    []byte        // the answer in its stored form
	broke    bool
	spool    spool
	outdated atomic.Bool // its URL has been written to since it left
}

func (c *call) viaFlight(key string, stale httpcache.Entry) (*http.Response, error) {
	f, leads := c.t.flights.board(c, key)
	if leads {
		return f.lead(stale)
	}
	if !c.Background() {
		f.call.place.Promote()
	}
	return f.follow(c)
}

// What a follower is to do when a flight has no answer for it.
var (
	errStartOver = errors.New("look in the cache again")
	errAlone     = errors.New("send a request of its own")
)

func (f *flight) lead(stale httpcache.Entry) (*http.Response, error) {
	asked := f.call.req
	body := &leaderBody{flight: f, ctx: asked.Context()}
	if body.ctx.Done() == nil {
		f.flyInline(body.ctx, stale)
	} else {
		f.flyApart(body.ctx, stale)
	}
	if err := f.await(asked); err != nil {
		body.Close()
		return nil, err
	}
	if f.err != nil {
		if body.Close(); f.panicked != nil {
			panic(f.panicked) // where the caller can recover
		}
		return nil, f.err
	}
	return body.attach(asked), nil
}

func (f *flight) flyApart(ctx context.Context, stale httpcache.Entry) {
	ctx, f.cancel = context.WithCancel(context.WithoutCancel(ctx))
	c := f.call
	c.req = c.req.Clone(ctx)
	c.req.Cancel = nil //nolint:staticcheck // http.Client still sets it for its Timeout
	go func() {
		if growStack(); f.open(ctx, stale) {
			f.pump()
		}
	}()
}

// growStack makes a new goroutine's stack grow now, while there is little of it
// to copy, rather than twice on the way down to the network.
//
//go:noinline
func growStack() {
	var room [4096]byte
	runtime.KeepAlive(&room)
}

// flyInline saves a goroutine for a leader who cannot be cancelled, and so will
// wait as long as anyone.
func (f *flight) flyInline(ctx context.Context, stale httpcache.Entry) {
	const short = 32 << 10
	if f.cancel = func() {}; !f.open(ctx, stale) {
		return
	}
	if length := f.resp.ContentLength; length >= 0 && length <= short {
		f.pump()
		return
	}
	f.cancel = func() { f.spool.live.Body.Close() }
	go f.pump()
}

// open gets the headers, and reports whether there is a body to pump.
func (f *flight) open(ctx context.Context, stale httpcache.Entry) bool {
	defer func() {
		if f.panicked = recover(); f.panicked != nil {
			f.err = errors.New("atlas: the request that this call shared panicked")
		}
		if f.err != nil || !f.call.tries.missed.IsZero() {
			f.closeDoors()
		}
		close(f.headed)
	}()
	c := f.call
	ctx = c.attach(ctx)
	live, status, err := c.revalidate(ctx, stale)
	if f.err = err; err != nil {
		return false
	}
	entry := httpcache.NewEntry(f.header, live, c.last.sent)
	f.storable, f.personal = c.t.cache != nil && entry.Storable(), live.Header["Set-Cookie"] != nil
	if !f.storable && stale.Status != 0 && live.StatusCode < 500 && !c.last.refused {
		c.t.cache.Delete(f.key)
	}
	f.spool.start(entry, live)
	resp := *live // reading the body writes to the live one's trailer
	resp.Trailer = live.Trailer.Clone()
	resp.Header[CacheStatusHeader] = []string{string(status)}
	f.resp = &resp
	return true
}

// pump reads the body, whether or not the leader does.
func (f *flight) pump() {
	whole, err := f.spool.fill()
	if f.storable && whole != nil && !f.outdated.Load() {
		f.call.t.cache.Set(f.key, whole)
	}
	f.closeDoors()
	if f.whole, f.broke = whole, whole == nil && err != nil; f.landed != nil {
		close(f.landed)
	}
	f.spool.end(err) // last, so that a caller who has read it all finds it cached
}

// follow returns the flight's answer.
func (f *flight) follow(c *call) (*http.Response, error) {
	defer f.leave()
	if err := f.await(c.req); err != nil {
		return nil, err
	}
	switch {
	case f.gaveUpSoonerThan(c):
		return nil, errStartOver
	case f.personal:
		return nil, errAlone
	case f.err != nil:
		return nil, f.err
	}
	select {
	case <-f.landed:
	case <-time.After(followerPatience):
		return nil, errAlone
	case <-c.req.Context().Done():
		return nil, context.Cause(c.req.Context())
	}
	if f.broke {
		return nil, errStartOver
	}
	entry, ok := httpcache.Decode(f.whole)
	identical := maps.EqualFunc(c.req.Header, f.header, slices.Equal)
	if suits := identical || entry.Storable() && entry.Matches(c.req.Header); !ok || !suits {
		return nil, errAlone
	}
	c.t.counters.cached.Add(1)
	if order := f.call.last.retryAfter; order > 0 { // the stored form leaves it out
		entry.Header.Set("Retry-After", strconv.Itoa(int((order+time.Second-1)/time.Second)))
	}
	return respond(c.req, entry, CacheShared), nil
}

// await waits for the headers, for as long as a caller's request allows.
func (f *flight) await(req *http.Request) error {
	select {
	case <-f.headed:
		return nil
	case <-req.Context().Done():
		return f.call.place.Explain(context.Cause(req.Context()))
	}
}

// gaveUpSoonerThan reports whether the flight gave up because of its leader's
// deadline, when a follower might do better.
func (f *flight) gaveUpSoonerThan(c *call) bool {
	held, ok := errors.AsType[*pacer.Denied](f.err)
	missed := f.call.tries.missed
	return ok && held.Cause != nil || !missed.IsZero() && !c.misses(missed)
}
