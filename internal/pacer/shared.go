package pacer

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/atlasgo/atlas-go/internal/budget"
	"github.com/atlasgo/atlas-go/internal/fleet"
)

const (
	storeTimeout = 500 * time.Millisecond
	storeRecheck = time.Second // between tries at a store that has failed
	// leaseTime is how long granted tokens are kept for later calls. It is also
	// how late the news of another process's pause can be.
	leaseTime = 250 * time.Millisecond
	// reportTime is how long answers are gathered into one report.
	reportTime = 50 * time.Millisecond
)

// sharing is a pacer's link to a shared budget, under the pacer's lock. All its
// I/O is done in order by one goroutine, which runs only while there is some to do.
type sharing struct {
	pacer          *Pacer
	budget, member string

	lease   permit // tokens granted and not yet spent
	used    float64
	expires time.Time

	claim  fleet.Claim // the latest
	asking bool        // it has not been answered yet
	askAt  time.Time   // when to make it again

	charged, unused fleet.Report // waiting to be sent, if they name a budget
	readAt          time.Time    // when the request left whose reading charged holds
	reportAt        time.Time

	timer   *time.Timer
	running bool
	down    bool
}

// A permit is tokens taken from the shared budget. The zero permit is none.
type permit struct{ tokens, mark float64 }

func newSharing(p *Pacer) *sharing {
	name := sha256.Sum256(append([]byte(p.key.Origin.String()), p.key.Identity[:]...))
	return &sharing{pacer: p, budget: hex.EncodeToString(name[:16]), member: rand.Text()}
}

func (s *sharing) working() bool { return s != nil && !s.down }

// admit lets a request go if the lease covers it, and otherwise asks for enough
// for all that are queued, or for twice what the last lease paid for. It asks for
// no more than the limit, since a store that has had no reading grants anything.
func (s *sharing) admit(now time.Time, demand budget.Request, queued float64, taken budget.Scope) budget.Wait {
	cost := s.pacer.model.Cost(demand)
	wait := budget.Wait{Reason: reasonShared, Scope: budget.Shared}
	switch {
	case taken&budget.Shared != 0: // an earlier call has the one claim
	case s.lease.tokens >= cost && demand.Keep <= s.claim.Keep, s.lease.tokens >= cost+demand.Keep:
		return budget.Wait{}
	case s.asking:
	case cost == s.claim.Cost && demand.Keep == s.claim.Keep && now.Before(s.askAt):
		wait.Until = s.askAt
	default:
		most := min(max(queued, 2*s.used), s.pacer.model.Capacity(demand))
		s.claim = fleet.Claim{Budget: s.budget, Member: s.member, Cost: cost, Most: max(cost, most), Keep: demand.Keep}
		s.asking, s.askAt = true, time.Time{}
		s.endLease()
		s.schedule(now)
	}
	return wait
}

func (s *sharing) spend(cost float64) permit {
	s.lease.tokens -= cost
	s.used += cost
	return permit{cost, s.lease.mark}
}

func (s *sharing) endLease() {
	if s.lease.tokens > 0 {
		s.unused.Budget = s.budget
		s.unused.Taken += s.lease.tokens
	}
	s.lease = permit{}
}

// report passes an answer on. While the store is down that is also how its
// return is noticed, so no call ever waits for a store that has failed.
func (s *sharing) report(now time.Time, ps Pass, v Verdict, news budget.News) {
	if s == nil || s.down && now.Before(s.reportAt) {
		return
	}
	shares := s.pacer.model.Shares(ps.demand)
	// A shared pause holds every call, so it must be one that any new route would meet.
	pauses := v.Pause > 0 && news.FromCost <= 1 && s.pacer.model.Covers(news.Refusers, budget.Request{})
	if !shares && !pauses && ps.permit.tokens == 0 {
		return
	}
	r := &s.charged
	if v.Refused() {
		r = &s.unused
	}
	r.Budget, r.Charged = s.budget, !v.Refused()
	r.Taken += ps.permit.tokens
	bucket, shown := s.pacer.model.Bucket(v.Quotas)
	if shown {
		r.Limit, r.Remaining, r.Rate, r.Mark = bucket.Limit, bucket.Remaining, bucket.Rate, ps.permit.mark
		s.readAt = ps.Sent
	}
	if pauses {
		r.Pause, r.Status = max(r.Pause, s.pacer.cfg.hold(v.Pause)), v.Status
		s.reportAt = now
	}
	s.schedule(now)
}

// schedule arranges for run to do whatever is next.
func (s *sharing) schedule(now time.Time) {
	var at time.Time
	switch {
	case s.running:
		return
	case s.asking:
		at = now
	case s.charged.Budget != "" || s.unused.Budget != "":
		at = s.reportAt
	case s.lease.tokens > 0:
		at = s.expires
	default:
		return
	}
	if s.timer == nil {
		s.timer = time.AfterFunc(at.Sub(now), s.run)
	} else {
		s.timer.Reset(at.Sub(now))
	}
}

// run sends the reports that are waiting, and then the claim.
func (s *sharing) run() {
	p := s.pacer
	p.mu.Lock()
	if s.running {
		p.mu.Unlock()
		return
	}
	now := time.Now()
	if !now.Before(s.expires) {
		s.endLease()
	}
	s.charged.Took, s.unused.Took = now.Sub(s.readAt), now.Sub(s.readAt)
	reports, claim, asking, wasDown := []fleet.Report{s.charged, s.unused}, s.claim, s.asking, s.down
	s.charged, s.unused, s.running = fleet.Report{}, fleet.Report{}, true
	p.mu.Unlock()

	grant, err := exchange(p.cfg.Shared, reports, claim, asking)

	p.mu.Lock()
	now = time.Now()
	s.running, s.down, s.reportAt = false, err != nil, now.Add(reportTime)
	switch {
	case err != nil:
		s.asking, s.reportAt = false, now.Add(storeRecheck)
	case asking:
		s.accept(now, grant)
	}
	p.dispatch(now)
	s.schedule(now)
	p.unlock()

	if err != nil && !wasDown {
		p.cfg.Logger.Warn("the shared budget failed; pacing locally", "error", err)
	} else if err == nil && wasDown {
		p.cfg.Logger.Info("the shared budget is back")
	}
}

func (s *sharing) accept(now time.Time, grant fleet.Grant) {
	s.asking = false
	switch {
	case grant.Wait <= 0:
		s.lease, s.used, s.expires = permit{max(grant.Tokens, s.claim.Cost), grant.Mark}, 0, now.Add(leaseTime)
	case grant.Status != 0:
		s.pacer.pause(now, pauseScope{policies: budget.Everything}, grant.Wait, grant.Status)
	default:
		s.askAt = now.Add(grant.Wait)
	}
}

// exchange makes the round trips to the store, each with a timeout of its own.
func exchange(store fleet.Store, reports []fleet.Report, claim fleet.Claim, asking bool) (fleet.Grant, error) {
	for _, r := range reports {
		if r.Budget == "" {
			continue
		}
		ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
		err := store.Report(ctx, r)
		cancel()
		if err != nil {
			return fleet.Grant{}, err
		}
	}
	if !asking {
		return fleet.Grant{}, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	return store.Take(ctx, claim)
}
