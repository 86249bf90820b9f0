package atlas

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/atlasgo/atlas-go/internal/httpcache"
	"github.com/atlasgo/atlas-go/internal/origin"
)

const (
	releaseHeader = "Atlas-Release"
	maxOrigins    = 256
)

// releases follows which release each origin serves, so that the cache can
// tell entries that are out of date from those that are merely old.
type releases struct {
	mu       sync.Mutex
	byOrigin map[origin.Origin]*release
}

type release struct {
	id         string
	since      time.Time     // when we learned of it
	confirmed  time.Time     // when the server is last known to have served it
	saved      time.Time     // the confirmation that the cache holds
	confirming chan struct{} // closed when a request to confirm it has ended
	leisurely  bool          // that request is in the background
}

// lock returns an origin's release with the lock held. At first it is the one
// that an earlier process left in the cache.
func (rs *releases) lock(cache Cache, o origin.Origin) *release {
	rs.mu.Lock()
	if r := rs.byOrigin[o]; r != nil {
		return r
	}
	if rs.byOrigin == nil || len(rs.byOrigin) >= maxOrigins {
		rs.byOrigin = make(map[origin.Origin]*release)
	}
	r := new(release)
	stored, _ := cache.Get(digest("release", o.String()))
	if e, ok := httpcache.Decode(stored); ok && !e.Born.After(time.Now()) {
		r.id, r.since, r.confirmed, r.saved = string(e.Body), e.Born, e.Born, e.Born
	}
	rs.byOrigin[o] = r
	return r
}

// observe learns from a live answer to a request sent at the given time.
func (rs *releases) observe(c *call, h http.Header, sent time.Time) {
	ids := h[releaseHeader]
	if len(ids) == 0 || c.t.cache == nil {
		return
	}
	id, at := ids[0], sent.Add(-httpcache.Age(h))
	r := rs.lock(c.t.cache, c.origin)
	defer rs.mu.Unlock()
	changed := id != r.id
	switch {
	case changed && at.Before(r.since): // a late answer from the release before
		return
	case changed:
		r.id, r.since, r.confirmed = id, time.Now(), at
	case at.After(r.confirmed):
		r.confirmed = at
	}
	if changed || c.t.renew && r.confirmed.Sub(r.saved) > 10*time.Second {
		r.saved = r.confirmed
		note := httpcache.Entry{Born: r.confirmed}.EncodeHead(len(id))
		c.t.cache.Set(digest("release", c.origin.String()), append(note, id...))
	}
}

// vouch reports whether an entry may answer the call.
//
// With release renewal, one stale call goes on to confirm the release while
// the others wait here. It calls done when it has its answer.
func (rs *releases) vouch(c *call, e httpcache.Entry, d httpcache.Directives) (fresh bool, done func(), err error) {
	done = func() {}
	ids := e.Header[releaseHeader]
	if len(ids) == 0 {
		return e.Fresh(time.Since(e.Born), d), done, nil
	}
	for waited := false; ; waited = true {
		r := rs.lock(c.t.cache, c.origin)
		renewable, age := c.t.renew && r.id == ids[0], time.Since(e.Born)
		if renewable {
			age = min(age, time.Since(r.confirmed))
		}
		fresh = (r.id == "" || r.id == ids[0]) && e.Fresh(age, d)
		other := r.confirming
		if fresh || !renewable || waited || d.OnlyIfCached || !e.Fresh(0, d) {
			rs.mu.Unlock()
			return fresh, done, nil
		}
		if other == nil || r.leisurely && !c.Background() {
			own := make(chan struct{})
			r.confirming, r.leisurely = own, c.Background()
			rs.mu.Unlock()
			return false, func() { rs.confirmed(r, own) }, nil
		}
		rs.mu.Unlock()
		select {
		case <-other:
		case <-c.req.Context().Done():
			return false, done, context.Cause(c.req.Context())
		}
	}
}

func (rs *releases) confirmed(r *release, own chan struct{}) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	close(own)
	if r.confirming == own {
		r.confirming = nil
	}
}
