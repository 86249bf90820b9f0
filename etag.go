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

	"github.com/atlasgo/atlas-go/internal/callopt"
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

	flights       flight.Group
	writes        *httpcache.Writes
	releases      *httpcache.Releases
	outages       *httpcache.Outages
	warnedChanged sync.Once
}

func newCacheTransport(cfg *config, next http.RoundTripper) *cacheTransport {
	return &cacheTransport{
		next:         next,
		store:        cfg.cache,
		staleIfError: cfg.staleIfError,
		writes:       httpcache.NewWrites(cfg.cache),
		releases:     httpcache.NewReleases(cfg.cache, cfg.renew),
		outages:      httpcache.NewOutages(),
	}
}

// What a caller is to do when the request that it joined has no answer for it.
var (
	errStartOver    = errors.New("look in the cache again")
	errOtherVariant = errors.New("share only with callers who send the same headers")
)

func (t *cacheTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	c, directives := callOf(req.Context()), httpcache.ParseDirectives(req.Header)
	directives.SharedCache = c.SharedCache
	if c.Download || directives.NoStore || !httpcache.Cacheable(req) {
		if directives.OnlyIfCached {
			return notCached(req), nil
		}
		return t.bypass(req, c)
	}
	variant := ""
	for {
		resp, err := t.lookUp(req, directives, variant).answer(req)
		switch {
		case errors.Is(err, errStartOver), errors.Is(err, flight.ErrBroken):
		case errors.Is(err, errOtherVariant) && variant == "":
			variant = httpcache.Digest(httpcache.Identity(req.Header))
		case errors.Is(err, errOtherVariant), errors.Is(err, flight.ErrUnshared):
			variant = rand.Text() // which nobody joins
		default:
			return resp, err
		}
	}
}

// bypass sends a request that the cache cannot answer.
func (t *cacheTransport) bypass(req *http.Request, c *callState) (*http.Response, error) {
	var asked httpcache.Request // a copy, as a base transport may change the request
	write := !isSafe(req, c.Options)
	if write {
		asked = httpcache.NewRequest(req)
	}
	resp, err := t.send(req, httpcache.Resource(req.URL))
	if err != nil {
		return nil, err
	}
	if write && resp.StatusCode < 400 {
		t.writes.RecordAnswered(asked, resp.Header)
	}
	return marked(resp, CacheBypass), nil
}

// forget makes what is stored, or on its way, for a request's URL out of date.
func (t *cacheTransport) forget(req *http.Request) { t.writes.Record(req) }

// send asks the server, and learns its release and whether it is up.
func (t *cacheTransport) send(req *http.Request, resource string) (*http.Response, error) {
	const hung = time.Second // a shorter timeout is not an outage
	c := callOf(req.Context())
	resp, err := t.next.RoundTrip(req)
	switch {
	case err == nil && !failure.TransientStatus(resp.StatusCode):
		t.outages.Answered(c.origin, resource)
		t.releases.Observe(c.origin, resp.Header, c.last.sent)
	case err == nil,
		errors.Is(err, ErrUnreachable) && req.Context().Err() == nil,
		errors.Is(err, context.DeadlineExceeded) && c.last.err != nil && time.Since(c.last.sent) >= hung:
		t.outages.Failed(c.origin, resource)
	}
	return resp, err
}

// A cacheLookup is one call's GET, with what the cache holds for it. If the call
// leads a flight, this is its [flight.Source].
type cacheLookup struct {
	*cacheTransport
	call       *callState
	directives httpcache.Directives

	resource string
	version  httpcache.Version
	key      flight.Key
	slot     httpcache.Slot
}

func (t *cacheTransport) lookUp(req *http.Request, directives httpcache.Directives, variant string) *cacheLookup {
	c := callOf(req.Context())
	l := &cacheLookup{cacheTransport: t, call: c, directives: directives, resource: httpcache.Resource(req.URL)}
	l.version = t.writes.Version(l.resource)
	l.key = flight.Key{Entry: l.version.Key(req), Variant: variant, SharedCache: c.SharedCache}
	store := t.store
	if store != nil && c.Memory != nil {
		store = boundedStore{Store: store, memory: c.Memory}
	}
	l.slot = httpcache.Find(store, l.key.Entry, req.Header)
	if directives.KeptFromSharedCache(req.Header, l.slot.Entry.Header) {
		l.slot.Entry = httpcache.Entry{}
	}
	return l
}

// A boundedStore loads a value only when its call has room for it.
type boundedStore struct {
	httpcache.Store
	memory callopt.Memory
}

func (s boundedStore) Get(key string) ([]byte, bool) {
	value := s.memory.Load(func() []byte {
		value, _ := s.Store.Get(key)
		return value
	})
	return value, value != nil
}

// answer gives the entry if it is fresh, or else the server's answer, or else
// the entry if it may stand in for that.
func (l *cacheLookup) answer(req *http.Request) (*http.Response, error) {
	c, entry := l.call, l.slot.Entry
	var state httpcache.Freshness
	if l.slot.Found() {
		state = l.releases.Check(c.origin, entry, l.directives)
	}
	switch {
	case state.Fresh:
		return fromCache(req, entry, CacheHit), nil
	case l.directives.OnlyIfCached:
		return notCached(req), nil
	case !l.slot.Found() || !entry.UsableOnError(state.Age, l.directives, l.staleIfError):
		return l.ask(req, state.Renewable, nil)
	}

	advice, goesDown := l.outages.Advise(c.origin, l.resource)
	switch advice {
	case httpcache.ServeStale:
		return fromCache(req, entry, CacheStale), nil
	case httpcache.Probe:
		c.probe = true
		c.limitWaits(time.Now().Add(httpcache.ProbeEvery))
	case httpcache.Ask:
	}
	resp, err := l.ask(req, state.Renewable && !c.probe, goesDown)
	if !errors.Is(err, flight.ErrGaveUp) && !unanswered(c, resp, failure.WithoutCause(req.Context(), err)) {
		return resp, err
	}
	c.log(req.Context(), slog.LevelInfo, "serving a stale answer", outcomeAttr(resp, err))
	if resp != nil {
		resp.Body.Close()
	}
	return fromCache(req, entry, CacheStale), nil
}

// unanswered reports whether a call ended in a failure or at the rate limit.
func unanswered(c *callState, resp *http.Response, err error) bool {
	if err != nil {
		_, denied := errors.AsType[*pacer.Denied](err)
		return denied || errors.Is(err, ErrUnreachable) || errors.Is(err, context.DeadlineExceeded)
	}
	return failure.TransientStatus(resp.StatusCode) || resp.StatusCode == http.StatusTooManyRequests || c.last.refused
}

// ask sends the request, or waits for another that can answer it. It gives
// [flight.ErrGaveUp] if giveUp is closed before a header comes.
func (l *cacheLookup) ask(req *http.Request, renewable bool, giveUp <-chan struct{}) (*http.Response, error) {
	ctx, c := req.Context(), l.call
	if renewable {
		// One answer renews every entry, so one caller asks and the rest wait.
		done, waited := l.releases.Confirm(ctx, giveUp, c.origin, c.Background())
		defer done()
		c.trace.waited(waitDuplicate, waited)
		if l.releases.Check(c.origin, l.slot.Entry, l.directives).Fresh {
			return fromCache(req, l.slot.Entry, CacheHit), nil
		}
	}
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-giveUp:
		return nil, flight.ErrGaveUp
	default:
	}
	// A refresh needs a new request, and a probe one that is not retried.
	f, leads := l.flights.Join(l.key, l, !l.directives.Accepts(0) || c.probe)
	if leads {
		return f.Lead(req, giveUp)
	}
	return l.await(req, f, giveUp)
}

// await returns a copy of the answer to another call's request.
func (l *cacheLookup) await(req *http.Request, f *flight.Flight, giveUp <-chan struct{}) (*http.Response, error) {
	ctx, c := req.Context(), l.call
	defer f.Leave(ctx)
	defer func(start time.Time) { c.trace.waited(waitDuplicate, time.Since(start)) }(time.Now())
	if !c.Background() {
		f.Promote()
	}
	result, err := f.Result(ctx, giveUp)
	if err != nil {
		return nil, err
	}
	denied, _ := errors.AsType[*pacer.Denied](result.Err)
	switch {
	case !result.Share:
		return nil, flight.ErrUnshared
	case denied != nil && denied.Cause != nil, !result.RetryAt.IsZero() && !c.misses(result.RetryAt):
		return nil, errStartOver // this call can wait longer than the leader did
	case result.Err != nil:
		return nil, result.Err
	case !result.Entry.Matches(req.Header):
		return nil, errOtherVariant
	case !l.directives.Accepts(time.Since(result.Entry.Born)):
		return nil, flight.ErrUnshared
	}
	resp, err := f.Copy(req)
	if err != nil {
		return nil, err
	}
	c.last.refused = result.Refused
	return marked(resp, CacheShared), nil
}

// Fetch sends the request, and decides who else may have its answer.
func (l *cacheLookup) Fetch(req *http.Request) (*http.Response, flight.Result) {
	c, asked := l.call, httpcache.NewRequest(req)
	resp, err := l.revalidate(req, &asked, l.slot.Entry)
	result := flight.Result{Err: err, Refused: c.last.refused, RetryAt: c.retryAt}
	if err != nil {
		// Any other error may be about a credential that the base transport adds.
		_, denied := errors.AsType[*pacer.Denied](err)
		result.Share = denied || failure.OfNetwork(err)
		return nil, result
	}
	if !asked.AnsweredBy(resp) {
		l.warnOfChangedRequest(req.Context())
		return resp, result
	}

	// A failure replaces nothing, as the entry may yet be revalidated or served stale.
	failed := resp.StatusCode >= 500 || unanswered(c, resp, nil)
	replaces := l.store != nil && !result.Refused && (!failed || !l.slot.Found())
	if !l.directives.KeptFromSharedCache(asked.Header, resp.Header) {
		result.Store = replaces && httpcache.Storable(resp, l.directives)
		result.Share = resp.Header["Set-Cookie"] == nil && (failed || l.directives.Reusable(resp.Header))
	}
	if replaces && !result.Store && l.slot.Found() {
		l.store.Delete(l.slot.Key)
	}
	if result.Store || result.Share {
		result.Entry = l.slot.NewEntry(asked.Header, resp, c.last.sent)
	}
	return resp, result
}

func (l *cacheLookup) warnOfChangedRequest(ctx context.Context) {
	if l.call.identity == bearerIdentity || l.store == nil { // a renewed token is our own change
		return
	}
	l.warnedChanged.Do(func() {
		l.call.log(ctx, slog.LevelWarn, "the base transport changes requests, "+
			"so their private answers are not cached; add credentials above this transport")
	})
}

// revalidate asks the server, on the condition that the stale entry, if there
// is one, has changed. It makes a 304 into the full response.
func (l *cacheLookup) revalidate(
	req *http.Request, asked *httpcache.Request, stale httpcache.Entry,
) (*http.Response, error) {
	conditional := req
	if stale.HasValidator() {
		conditional = editHeader(req, stale.AddValidators)
	}
	resp, err := l.send(conditional, l.resource)
	if err != nil {
		return nil, err
	}
	if conditional == req || resp.StatusCode != http.StatusNotModified {
		return marked(resp, CacheMiss), nil
	}
	drain(resp.Body)
	renewed, ok := stale.Renew(resp.Header)
	if !ok || !asked.AnsweredBy(resp) {
		return l.revalidate(req, asked, httpcache.Entry{})
	}
	l.call.reporter.revalidated.Add(1)
	return marked(renewed.Response(resp.Request), CacheRevalidated), nil
}

func (l *cacheLookup) Store(entry []byte) {
	l.store.Set(l.slot.Key, entry)
	// After a write nobody looks under this key, unless the store loses the new version.
	if l.writes.Version(l.resource) != l.version {
		l.store.Delete(l.slot.Key)
	}
}

func (l *cacheLookup) Grow(size int) bool        { return l.call.Memory == nil || l.call.Memory.Grow(size) }
func (l *cacheLookup) Promote()                  { l.call.place.Promote() }
func (l *cacheLookup) Explain(cause error) error { return l.call.place.Explain(cause) }

// notCached is the answer to only-if-cached when the cache has none.
func notCached(req *http.Request) *http.Response {
	closeBody(req)
	return marked(httpcache.Entry{Status: http.StatusGatewayTimeout, Header: http.Header{}}.Response(req), CacheMiss)
}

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
