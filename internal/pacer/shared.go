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
	storeRecheck = time.Second
	// sharedPause is how long a pause may hold the others, even if our own
	// longest wait is shorter.
	sharedPause = 2 * time.Minute
)

// sharing is a pacer's link to a shared budget, under the pacer's lock. Its
// methods do nothing on nil, and leave all I/O to goroutines that end soon.
type sharing struct {
	budget, member string

	asking  bool
	claim   fleet.Claim // the last one made
	askAt   time.Time   // when to make it again
	permit  permit
	down    bool
	checkAt time.Time // while down, when the next report may test the store
}

// A permit is tokens taken from the shared budget. The zero permit is none.
type permit struct{ cost, mark float64 }

func newSharing(key Key) *sharing {
	name := sha256.Sum256(append([]byte(key.Origin.String()), key.Identity[:]...))
	return &sharing{budget: hex.EncodeToString(name[:16]), member: rand.Text()}
}

func (s *sharing) working() bool { return s != nil && !s.down }

// admit lets the head go if a permit covers it, and otherwise asks for one.
func (s *sharing) admit(now time.Time, p *Pacer, demand budget.Request) budget.Wait {
	cost := p.model.Cost(demand)
	if s.permit.cost >= cost {
		return budget.Wait{}
	}
	s.giveBack(p)
	claim := fleet.Claim{Budget: s.budget, Member: s.member, Cost: cost, Keep: demand.Keep}
	if claim == s.claim && now.Before(s.askAt) {
		return budget.Wait{Reason: reasonShared, Until: s.askAt}
	}
	if !s.asking {
		s.asking, s.claim, s.askAt = true, claim, time.Time{}
		go s.ask(p, claim)
	}
	return budget.Wait{Reason: reasonShared}
}

func (s *sharing) ask(p *Pacer, claim fleet.Claim) {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	grant, err := p.cfg.Shared.Take(ctx, claim)
	s.observe(p, err, func(now time.Time) {
		s.asking = false
		switch {
		case err != nil:
		case grant.Status != 0:
			p.order(now, grant.Wait, grant.Status)
		case grant.Wait > 0:
			s.askAt = now.Add(grant.Wait)
		default:
			s.permit = permit{claim.Cost, grant.Mark}
		}
	})
}

func (s *sharing) spend() (spent permit) {
	if s != nil {
		spent, s.permit = s.permit, permit{}
	}
	return spent
}

// giveBack returns a permit whose call has gone.
func (s *sharing) giveBack(p *Pacer) {
	if unused := s.spend(); unused.cost > 0 {
		go s.tell(p, fleet.Report{Budget: s.budget, Taken: unused.cost, Mark: unused.mark})
	}
}

// report passes an answer on. While the store is down that is also how its
// return is noticed, so no call ever waits for a store that has failed.
func (s *sharing) report(now time.Time, p *Pacer, ps Pass, v Verdict) {
	if s == nil || s.down && now.Before(s.checkAt) {
		return
	}
	s.checkAt = now.Add(storeRecheck)
	r := fleet.Report{
		Budget: s.budget, Taken: ps.permit.cost, Mark: ps.permit.mark,
		Charged: !v.Refused(), Took: now.Sub(ps.Sent),
	}
	if v.Ordered {
		r.Pause, r.Status = min(v.Order, max(p.cfg.MaxWait, sharedPause)), v.Status
	}
	if bucket, ok := p.model.Bucket(v.Quotas); ok {
		r.Limit, r.Remaining, r.Rate = bucket.Limit, bucket.Remaining, bucket.Rate
	}
	go s.tell(p, r)
}

func (s *sharing) tell(p *Pacer, r fleet.Report) {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	s.observe(p, p.cfg.Shared.Report(ctx, r), func(time.Time) {})
}

// observe applies the outcome of a round trip to the store.
func (s *sharing) observe(p *Pacer, err error, apply func(now time.Time)) {
	p.mu.Lock()
	now, wasDown := time.Now(), s.down
	s.down = err != nil
	apply(now)
	p.dispatch(now)
	p.mu.Unlock()

	if err != nil && !wasDown {
		p.cfg.Logger.Warn("the shared budget failed; pacing locally", "error", err)
	} else if err == nil && wasDown {
		p.cfg.Logger.Info("the shared budget is back")
	}
}
