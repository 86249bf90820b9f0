package atlas

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/atlasgo/atlas-go/internal/failure"
	"github.com/atlasgo/atlas-go/internal/flight"
	"github.com/atlasgo/atlas-go/internal/httpcache"
	"github.com/atlasgo/atlas-go/internal/pacer"
)

// cacheTransport answers a GET from the cache or from an identical one in
// flight if it may, and otherwise revalidates or fetches it.
type cacheTransport struct {
	next         http.RoundTripper
	store        httpcache.Store // or nil
	staleIfError time.Duration

	flights       flight.Group[*exchange]
	releases      *httpcache.Releases
	outages       *httpcache.Outages
	warnedChanged sync.Once
}

func newCacheTransport(cfg *config, next http.RoundTripper) *cacheTransport {
	return &cacheTransport{
		next: next, store: cfg.cache, staleIfError: cfg.staleIfError,
		releases: httpcache.NewReleases(cfg.cache, cfg.renew), outages: httpcache.NewOutages(),
	}
}

// What a caller is to do when the request that it joined has no answer for it.
var (
	errStartOver    = errors.New("look in the cache again")
	errOtherVariant = errors.New("share only with callers who send the same headers")
)

func (t *cacheTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	c, directives := callOf(req.Context()), httpcache.ParseDirectives(req.Header)
	if c.Download || directives.NoStore || !httpcache.Cacheable(req) {
		return t.bypass(req, c)
	}
	key := flight.Key{Resource: httpcache.Key(req)}
	for {
		resp, err := t.get(req, c, key, directives)
		switch {
		case errors.Is(err, errStartOver):
		case errors.Is(err, errOtherVariant) && key.Variant == "":
			key.Variant = httpcache.Digest(httpcache.Identity(req.Header))
		case errors.Is(err, errOtherVariant), errors.Is(err, flight.ErrUnshared):
			key.Variant = rand.Text() // which nobody joins
		default:
			return resp, err
		}
	}
}

func (t *cacheTransport) get(req *http.Request, c *callState, key flight.Key, directives httpcache.Directives) (*http.Response, error) {
	slot := httpcache.Find(t.store, key.Resource, req.Header)
	var state httpcache.Freshness
	if slot.Found() {
		state = t.releases.Check(c.origin, slot.Entry, directives)
	}
	if state.Fresh {
		return fromCache(req, slot.Entry, CacheHit), nil
	}
	if directives.OnlyIfCached {
		return marked(httpcache.Entry{Status: http.StatusGatewayTimeout, Header: http.Header{}}.Response(req), CacheMiss), nil
	}

	fallback := slot.Found() && slot.Entry.UsableOnError(state.Age, directives, t.staleIfError)
	if state.Renewable && (!fallback || !t.outages.Down(c.origin)) {
		// One answer renews every entry, so one caller asks and the rest wait.
		done, waited := t.releases.Confirm(req.Context(), c.origin, c.Background())
		defer done()
		c.trace.waited(waitDuplicate, waited)
		if t.releases.Check(c.origin, slot.Entry, directives).Fresh {
			return fromCache(req, slot.Entry, CacheHit), nil
		}
	}
	down := fallback && t.outages.Down(c.origin)
	c.probe = down && t.outages.Probe(c.origin)
	if down && !c.probe {
		return fromCache(req, slot.Entry, CacheStale), nil
	}

	resp, err := t.share(req, key, &exchange{t: t, call: c, slot: slot, asked: httpcache.NewRequest(req)})
	if fallback && unanswered(c, resp, failure.WithoutCause(req.Context(), err)) {
		c.log(req.Context(), slog.LevelInfo, "serving a stale answer", outcomeAttr(resp, err))
		if resp != nil {
			resp.Body.Close()
		}
		return fromCache(req, slot.Entry, CacheStale), nil
	}
	return resp, err
}

// unanswered reports whether a call ended in a failure or at the rate limit.
func unanswered(c *callState, resp *http.Response, err error) bool {
	if err != nil {
		_, denied := errors.AsType[*pacer.Denied](err)
		return denied || errors.Is(err, ErrUnreachable) || errors.Is(err, context.DeadlineExceeded)
	}
	return failure.TransientStatus(resp.StatusCode) || resp.StatusCode == http.StatusTooManyRequests || c.last.refused
}

// bypass sends a request that the cache cannot answer.
func (t *cacheTransport) bypass(req *http.Request, c *callState) (*http.Response, error) {
	resp, err := t.send(req, c)
	if err != nil {
		return nil, err
	}
	if !isSafe(req, c.Options) && resp.StatusCode < 400 {
		t.forget(req)
	}
	return marked(resp, CacheBypass), nil
}

// forget drops what is stored, or on its way, for a request's URL.
func (t *cacheTransport) forget(req *http.Request) {
	key := httpcache.Key(req)
	t.flights.Invalidate(key)
	if t.store != nil {
		t.store.Delete(key)
	}
}

// send asks the server, and learns its release and whether it is up.
func (t *cacheTransport) send(req *http.Request, c *callState) (*http.Response, error) {
	const hung = time.Second // a deadline that passes sooner says more of the caller
	resp, err := t.next.RoundTrip(req)
	switch {
	case err == nil:
		failing := failure.TransientStatus(resp.StatusCode)
		t.outages.Observe(c.origin, failing)
		if !failing {
			t.releases.Observe(c.origin, resp.Header, c.last.sent)
		}
	case errors.Is(err, ErrUnreachable) && req.Context().Err() == nil,
		errors.Is(err, context.DeadlineExceeded) && c.last.err != nil && time.Since(c.last.sent) >= hung:
		t.outages.Observe(c.origin, true)
	}
	return resp, err
}

// share makes the exchange, or waits for an identical one that is under way.
func (t *cacheTransport) share(req *http.Request, key flight.Key, own *exchange) (*http.Response, error) {
	ctx, c := req.Context(), own.call
	if ctx.Err() != nil { // in a wait for another call
		return nil, context.Cause(ctx)
	}
	f, leads := t.flights.Join(key, own)
	if leads {
		return f.Lead(req)
	}
	leader := f.Source
	defer f.Leave(ctx)
	defer func(start time.Time) { c.trace.waited(waitDuplicate, time.Since(start)) }(time.Now())
	if !c.Background() {
		leader.call.place.Promote()
	}
	if err := f.Header(ctx); err != nil {
		return nil, err
	}
	if leader.personal {
		return nil, flight.ErrUnshared
	}

	whole, err := f.Whole(ctx)
	denied, _ := errors.AsType[*pacer.Denied](err)
	retryAt := leader.call.retryAt
	switch {
	case denied != nil && denied.Cause != nil, !retryAt.IsZero() && !c.misses(retryAt): // it gave up at its own deadline
		return nil, errStartOver
	case errors.Is(err, flight.ErrBroken):
		return nil, errStartOver
	case err != nil:
		return nil, err
	}
	entry, ok := httpcache.Decode(whole)
	if !ok || !entry.Matches(req.Header) {
		return nil, errOtherVariant
	}
	c.last.refused = leader.call.last.refused
	if wait := leader.call.last.retryAfter; wait > 0 { // the stored form leaves it out
		entry.Header.Set("Retry-After", strconv.Itoa(int((wait+time.Second-1)/time.Second)))
	}
	return marked(entry.Response(req), CacheShared), nil
}

// An exchange is a GET that goes to the server. It is a [flight.Source].
type exchange struct {
	t     *cacheTransport
	call  *callState
	slot  httpcache.Slot
	asked httpcache.Request

	// Set by Fetch.
	resp     *http.Response
	storable bool
	personal bool // no other caller may have the answer, whatever its headers
}

func (x *exchange) Fetch(req *http.Request) (resp *http.Response, keep bool, err error) {
	t, c := x.t, x.call
	x.resp, err = x.revalidate(req, x.slot.Entry)
	if err != nil {
		// Any other error may be about a credential that the base transport adds.
		_, denied := errors.AsType[*pacer.Denied](err)
		x.personal = !denied && !failure.OfNetwork(err)
		return nil, false, err
	}
	ours := x.asked.AnsweredBy(x.resp)
	if !ours && c.identity != bearerIdentity && t.store != nil {
		t.warnedChanged.Do(func() {
			c.log(req.Context(), slog.LevelWarn, "the base transport changes requests, so their private answers are not cached; add credentials above this transport")
		})
	}
	// A failure replaces nothing, as the entry may yet be revalidated or served stale.
	replaces := ours && !c.last.refused && (!x.slot.Found() || !unanswered(c, x.resp, nil))
	noStore := httpcache.ParseDirectives(x.resp.Header).NoStore
	x.storable = replaces && !noStore && t.store != nil && httpcache.Storable(x.resp)
	x.personal = !ours || x.resp.Header["Set-Cookie"] != nil
	if replaces && !x.storable && x.slot.Found() {
		t.store.Delete(x.slot.Key)
	}
	joinable := !x.personal && c.retryAt.IsZero() && !noStore
	return x.resp, x.storable || joinable, nil
}

// revalidate asks the server, on the condition that the stale entry, if there
// is one, has changed. It makes a 304 into the full response.
func (x *exchange) revalidate(req *http.Request, stale httpcache.Entry) (*http.Response, error) {
	conditional := req
	if stale.HasValidator() {
		conditional = editHeader(req, stale.AddValidators)
	}
	resp, err := x.t.send(conditional, x.call)
	if err != nil {
		return nil, err
	}
	if conditional == req || resp.StatusCode != http.StatusNotModified {
		return marked(resp, CacheMiss), nil
	}
	drain(resp.Body)
	renewed, ok := stale.Renew(resp.Header)
	if !ok || !x.asked.AnsweredBy(resp) {
		return x.revalidate(req, httpcache.Entry{})
	}
	x.call.reporter.revalidated.Add(1)
	return marked(renewed.Response(resp.Request), CacheRevalidated), nil
}

func (x *exchange) Head(room int) []byte {
	return x.slot.NewEntry(x.asked.Header, x.resp, x.call.last.sent).EncodeHead(room)
}

func (x *exchange) Store(whole []byte) {
	if x.storable {
		x.t.store.Set(x.slot.Key, whole)
	}
}

func (x *exchange) Explain(cause error) error { return x.call.place.Explain(cause) }

// fromCache answers with an entry that the server was not asked about.
func fromCache(req *http.Request, e httpcache.Entry, status CacheStatus) *http.Response {
	resp := e.Response(req)
	resp.Header["Age"] = []string{strconv.Itoa(int(time.Since(e.Born) / time.Second))}
	return marked(resp, status)
}

func marked(resp *http.Response, status CacheStatus) *http.Response {
	resp.Header[CacheStatusHeader] = []string{string(status)}
	return resp
}

// Cache keeps responses as bytes. It may forget anything at any time, so its
// methods have no errors: a failure is a miss. Keys are 64 hex digits and hold
// no credential. Neither side changes a value once it has passed between them.
// It must be safe for concurrent use.
type Cache interface {
	Get(key string) (value []byte, ok bool)
	Set(key string, value []byte)
	Delete(key string)
}

// FileCache is a [Cache] that can also keep whole files, as package diskcache
// does. A [Client] keeps the exports that it reads there, and verifies them
// again at each use. Delete removes a file too.
type FileCache interface {
	Cache
	GetFile(key string) (content io.ReadSeekCloser, ok bool)
	SetFile(key string, content io.Reader, size int64)
}

// NewMemoryCache returns a cache that holds at most maxBytes, and forgets what
// was used longest ago.
func NewMemoryCache(maxBytes int64) Cache { return httpcache.NewMemory(maxBytes) }

// CacheStatus says where an answer came from.
type CacheStatus string

// CacheStatusHeader is the response header in which a [Transport] gives the
// [CacheStatus].
const CacheStatusHeader = "Atlas-Cache"

// The cache statuses. A hit and a shared answer cost no token.
const (
	CacheMiss        CacheStatus = "miss"        // from the server
	CacheHit         CacheStatus = "hit"         // from the cache, with no request
	CacheRevalidated CacheStatus = "revalidated" // from the cache, after a 304
	CacheShared      CacheStatus = "shared"      // from another call's request
	CacheBypass      CacheStatus = "bypass"      // from the server, and not for the cache
	CacheStale       CacheStatus = "stale"       // from the cache, past its time: see [WithStaleIfError]
)

const releaseHeader = httpcache.ReleaseHeader
