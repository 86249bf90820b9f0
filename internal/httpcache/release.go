package httpcache

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/atlasgo/atlas-go/internal/origin"
)

// ReleaseHeader names the version of all the data that a server has.
const ReleaseHeader = "Atlas-Release"

const (
	maxOrigins = 256
	// saveEvery bounds how often a confirmation is written to the store.
	saveEvery = 10 * time.Second
)

// Releases follows which release each origin serves, to tell entries that are
// out of date from those that are merely old.
type Releases struct {
	store Store
	renew bool

	mu       sync.Mutex
	byOrigin *simplelru.LRU[origin.Origin, *release]
}

type release struct {
	id        string
	since     time.Time // when we learned of it
	confirmed time.Time // when the server is last known to have served it

	saved   time.Time // the confirmation that the store was last given
	unsaved bool      // the store is yet to be given some news
	saving  bool

	confirming   chan struct{} // closed when a request to confirm it has ended
	inBackground bool          // of that request
}

// NewReleases keeps what it learns in the store, for later processes. With
// renew, an answer that confirms a release renews all of its entries.
func NewReleases(store Store, renew bool) *Releases {
	return &Releases{store: store, renew: renew, byOrigin: newLRU[origin.Origin, *release](maxOrigins, nil)}
}

func releaseKey(o origin.Origin) string { return Digest("release", o.String()) }

// lock takes the lock, and returns an origin's release. The store may be slow,
// so it is never used under the lock.
func (rs *Releases) lock(o origin.Origin) *release {
	rs.mu.Lock()
	if r, ok := rs.byOrigin.Get(o); ok {
		return r
	}
	rs.mu.Unlock()
	r := new(release)
	if e, ok := load(rs.store, releaseKey(o)); ok && !e.Born.After(time.Now()) {
		r = &release{id: string(e.Body), since: e.Born, confirmed: e.Born, saved: e.Born}
	}
	rs.mu.Lock()
	if first, ok := rs.byOrigin.Get(o); ok {
		return first
	}
	rs.byOrigin.Add(o, r)
	return r
}

// Observe learns from a live answer to a request sent at the given time.
func (rs *Releases) Observe(o origin.Origin, h http.Header, sent time.Time) {
	id := first(h, ReleaseHeader)
	if id == "" || rs.store == nil {
		return
	}
	at := sent.Add(-Age(h))
	r := rs.lock(o)
	defer rs.mu.Unlock()
	changed := id != r.id
	switch {
	case changed && at.Before(r.since): // a late answer from the release before
		return
	case changed:
		r.id = id
		r.since = time.Now()
		r.confirmed = at
	case at.After(r.confirmed):
		r.confirmed = at
	}
	if changed || rs.renew && r.confirmed.Sub(r.saved) > saveEvery {
		r.unsaved = true
	}
	// One caller at a time saves, so that the latest news is stored last.
	for r.unsaved && !r.saving {
		rs.save(o, r)
	}
}

// save gives up the lock while it writes.
func (rs *Releases) save(o origin.Origin, r *release) {
	value := append(Entry{Born: r.confirmed}.EncodeHead(len(r.id)), r.id...)
	r.saved = r.confirmed
	r.unsaved = false
	r.saving = true
	rs.mu.Unlock()
	defer func() {
		rs.mu.Lock()
		r.saving = false
	}()
	rs.store.Set(releaseKey(o), value)
}

// Freshness is how an entry stands for one request.
type Freshness struct {
	Age       time.Duration // since the entry, or with renewal its release, was confirmed
	Fresh     bool
	Renewable bool // any live answer from its origin could make it fresh
}

// Check judges an entry for a request with the given directives.
func (rs *Releases) Check(o origin.Origin, e Entry, request Directives) Freshness {
	age, current, renews := time.Since(e.Born), true, false
	if id := first(e.Header, ReleaseHeader); id != "" {
		r := rs.lock(o)
		current = r.id == "" || r.id == id
		renews = rs.renew && r.id == id
		if renews {
			age = min(age, time.Since(r.confirmed))
		}
		rs.mu.Unlock()
	}
	fresh := current && e.Fresh(age, request)
	return Freshness{Age: age, Fresh: fresh, Renewable: !fresh && renews && e.Fresh(0, request)}
}

// Confirm lets one caller at a time go on to confirm an origin's release. The
// others return once it has called done, when their context ends, or when
// giveUp is closed. A caller in the foreground does not wait for one in the background.
func (rs *Releases) Confirm(
	ctx context.Context, giveUp <-chan struct{}, o origin.Origin, background bool,
) (done func(), waited time.Duration) {
	r := rs.lock(o)
	if other := r.confirming; other != nil && (background || !r.inBackground) {
		rs.mu.Unlock()
		start := time.Now()
		select {
		case <-other:
		case <-giveUp:
		case <-ctx.Done():
		}
		return func() {}, time.Since(start)
	}
	defer rs.mu.Unlock()
	own := make(chan struct{})
	r.confirming = own
	r.inBackground = background
	return func() {
		rs.mu.Lock()
		defer rs.mu.Unlock()
		close(own)
		if r.confirming == own {
			r.confirming = nil
		}
	}, 0
}
