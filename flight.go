package atlas

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/atlasgo/atlas-go/internal/httpcache"
)

// followerPatience is how long callers wait for the rest of a body that they
// mean to share. One that is still coming by then may never end.
const followerPatience = 10 * time.Second

// flights lets identical GETs share one request.
type flights struct {
	mu    sync.Mutex
	byKey map[string]*flight
}

// A flight is a GET that runs apart from its callers, and is cancelled only
// when all of them have left. Its first caller, the leader, reads the body as
// it arrives. The followers get copies once it is whole.
type flight struct {
	key    string
	call   *call
	asked  *http.Request
	cancel context.CancelFunc
	riders int // under flights.mu

	headed chan struct{} // closed once resp or err is set
	resp   *http.Response
	err    error
	body   spoolReader

	landed chan struct{} // closed once whole is set, or never will be
	whole  []byte        // the answer in its stored form
	spool  spool
}

func (c *call) viaFlight(key string, stale httpcache.Entry) (*http.Response, error) {
	c.prepare()
	for {
		f, leads := c.t.flights.board(c, key, stale)
		if leads {
			return f.lead()
		}
		if !c.background() {
			f.call.pacer.promote(&f.call.place)
		}
		resp, err := f.follow(c)
		if resp != nil || err != nil {
			return resp, err
		}
		if !f.failedForLeader() {
			return c.bypass()
		}
	}
}

// board joins the flight for a key, and starts it if there is none.
func (fs *flights) board(c *call, key string, stale httpcache.Entry) (f *flight, leads bool) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if f := fs.byKey[key]; f != nil {
		f.riders++
		return f, false
	}
	if fs.byKey == nil {
		fs.byKey = make(map[string]*flight)
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(c.req.Context()))
	f = &flight{
		key: key, call: c, asked: c.req, cancel: cancel, riders: 1,
		headed: make(chan struct{}), landed: make(chan struct{}),
	}
	f.spool.more = make(chan struct{}, 1)
	f.body = spoolReader{flight: f, ctx: c.req.Context()}
	c.req = c.req.WithContext(ctx)
	c.req.Cancel = nil //nolint:staticcheck // http.Client still sets it for its Timeout
	fs.byKey[key] = f
	go f.fly(ctx, stale)
	return f, true
}

// leave drops one caller, and with the last the request.
func (f *flight) leave() {
	fs := &f.call.t.flights
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if f.riders--; f.riders == 0 {
		f.closeDoors()
		f.cancel()
	}
}

// closeDoors stops more callers from joining. It needs flights.mu.
func (f *flight) closeDoors() {
	if byKey := f.call.t.flights.byKey; byKey[f.key] == f {
		delete(byKey, f.key)
	}
}

func (f *flight) fly(ctx context.Context, stale httpcache.Entry) {
	c := f.call
	resp, status, err := c.revalidate(ctx, stale)
	if err != nil {
		f.err = err
		f.land(nil)
		close(f.headed)
		return
	}
	entry := httpcache.NewEntry(f.asked, resp, c.tries.sent)
	keep := c.t.cache != nil && entry.Storable()
	if !keep && stale.Status != 0 && resp.StatusCode < 500 && !c.tries.verdict.refused() {
		c.t.cache.Delete(f.key)
	}
	body := resp.Body
	f.spool.start(entry, resp.ContentLength)
	resp.Header[CacheStatusHeader] = []string{string(status)}
	resp.Body, resp.Request = &f.body, f.asked
	f.resp = resp
	close(f.headed)

	encoded, err := f.spool.fill(body)
	if keep && encoded != nil {
		c.t.cache.Set(f.key, encoded)
	}
	f.land(encoded)
	f.spool.end(body, err) // last, so that a caller who has read it all finds it cached
}

func (f *flight) land(encoded []byte) {
	fs := &f.call.t.flights
	fs.mu.Lock()
	f.closeDoors()
	fs.mu.Unlock()
	f.whole = encoded
	close(f.landed)
}

func (f *flight) lead() (*http.Response, error) {
	err := f.await(f.asked, f.headed)
	if err == nil {
		err = f.err
	}
	if err != nil {
		f.body.Close()
		return nil, err
	}
	return f.resp, nil // it leaves when it closes the body
}

// follow returns the flight's answer, or nothing if the caller needs its own.
func (f *flight) follow(c *call) (*http.Response, error) {
	defer f.leave()
	if err := f.await(c.req, f.headed); err != nil {
		return nil, err
	}
	if f.failedForLeader() {
		return nil, nil
	}
	if f.err != nil {
		return nil, f.err
	}
	select {
	case <-f.landed:
	case <-time.After(followerPatience):
		return nil, nil
	case <-c.req.Context().Done():
		return nil, context.Cause(c.req.Context())
	}
	entry, ok := httpcache.Decode(f.whole)
	identical := maps.EqualFunc(c.req.Header, f.asked.Header, slices.Equal)
	if suits := identical || entry.Storable() && entry.Matches(c.req.Header); !ok || !suits {
		return nil, nil
	}
	c.t.counters.cached.Add(1)
	if order := f.call.tries.verdict.Order; order > 0 {
		entry.Header.Set("Retry-After", strconv.Itoa(int((order+time.Second-1)/time.Second)))
	}
	return respond(c.req, entry, CacheShared), nil
}

func (f *flight) await(req *http.Request, event <-chan struct{}) error {
	select {
	case <-event:
		return nil
	case <-req.Context().Done():
		return named(req, f.call.pacer.interrupted(req.Context(), &f.call.place))
	}
}

// failedForLeader reports whether the flight gave up because of its leader's
// deadline, which is not the followers'.
func (f *flight) failedForLeader() bool {
	held, ok := errors.AsType[*Error](f.err)
	return f.call.tries.hurried || ok && held.cause != nil
}
