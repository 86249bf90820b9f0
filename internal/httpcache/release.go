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
	saved     time.Time // the confirmation that the store holds

	confirming   chan struct{} // closed when a request to confirm it has ended
	inBackground bool          // of that request
}

// NewReleases keeps what it learns in the store, for later processes. With
// renew, an answer that confirms a release renews all of its entries.
func NewReleases(store Store, renew bool) *Releases {
	return &Releases{store: store, renew: renew, byOrigin: newLRU[origin.Origin, *release](maxOrigins, nil)}
}

func releaseKey(o origin.Origin) string { return Digest("release", o.String()) }

// get returns an origin's release. The lock must be held.
func (rs *Releases) get(o origin.Origin) *release {
	r, ok := rs.byOrigin.Get(o)
	if !ok {
		r = new(release)
		if e, ok := load(rs.store, releaseKey(o)); ok && !e.Born.After(time.Now()) {
			r.id, r.since, r.confirmed, r.saved = string(e.Body), e.Born, e.Born, e.Born
		}
		rs.byOrigin.Add(o, r)
	}
	return r
}

// Observe learns from a live answer to a request sent at the given time.
func (rs *Releases) Observe(o origin.Origin, h http.Header, sent time.Time) {
	id := first(h, ReleaseHeader)
	if id == "" || rs.store == nil {
		return
	}
	at := sent.Add(-Age(h))
	rs.mu.Lock()
	defer rs.mu.Unlock()
	r := rs.get(o)
	changed := id != r.id
	switch {
	case changed && at.Before(r.since): // a late answer from the release before
		return
	case changed:
		r.id, r.since, r.confirmed = id, time.Now(), at
	case at.After(r.confirmed):
		r.confirmed = at
	}
	if changed || rs.renew && r.confirmed.Sub(r.saved) > saveEvery {
		r.saved = r.confirmed
		rs.store.Set(releaseKey(o), append(Entry{Born: r.confirmed}.EncodeHead(len(id)), id...))
	}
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
		rs.mu.Lock()
		r := rs.get(o)
		current, renews = r.id == "" || r.id == id, rs.renew && r.id == id
		if renews {
			age = min(age, time.Since(r.confirmed))
		}
		rs.mu.Unlock()
	}
	fresh := current && e.Fresh(age, request)
	return Freshness{Age: age, Fresh: fresh, Renewable: !fresh && renews && e.Fresh(0, request)}
}

// Confirm lets one caller at a time go on to confirm an origin's release. The
// others return once it has called done, or when their context ends. A caller in
// the foreground does not wait for one in the background.
func (rs *Releases) Confirm(ctx context.Context, o origin.Origin, background bool) (done func(), waited time.Duration) {
	rs.mu.Lock()
	r := rs.get(o)
	if other := r.confirming; other != nil && (background || !r.inBackground) {
		rs.mu.Unlock()
		start := time.Now()
		select {
		case <-other:
		case <-ctx.Done():
		}
		return func() {}, time.Since(start)
	}
	defer rs.mu.Unlock()
	own := make(chan struct{})
	r.confirming, r.inBackground = own, background
	return func() {
		rs.mu.Lock()
		defer rs.mu.Unlock()
		close(own)
		if r.confirming == own {
			r.confirming = nil
		}
	}, 0
}
