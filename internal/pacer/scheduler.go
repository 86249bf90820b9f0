package pacer

import (
	"cmp"
	"context"
	"errors"
	"time"

	"golang.org/x/time/rate"

	"github.com/atlasgo/atlas-go/internal/budget"
)

// The reasons to wait that the budget model does not know.
const (
	reasonPause   budget.Reason = "pause"
	reasonCeiling budget.Reason = "ceiling"
	reasonShared  budget.Reason = "shared"
)

// longWait is how long a call may wait before the log warns of it.
const longWait = time.Minute

// longestPassed is how long cheaper calls may pass a foreground call that is saving
// up. The half of the tokens that they leave it may be going to a neighbour.
const longestPassed = time.Minute

// A Scheduler decides whose turn it is. Like the model it is pure logic: a
// [Pacer] gives it a lock and a timer, and a simulation can give it any clock.
//
// It decides only for the first call of each lane, and again whenever there is
// news, so what it learns applies to those already waiting.
type Scheduler struct {
	cfg      *Config
	model    *budget.Model
	queue    queue
	pauses   []*pause
	ceiling  *rate.Limiter // or nil
	sharing  *sharing      // or nil
	arrivals uint64
	answered bool // whether the server has ever answered

	notice     budget.Wait // a long wait that has yet to be logged, or zero
	quietUntil time.Time   // there is no other notice before then
}

// NewScheduler returns a Scheduler that knows nothing of its server yet.
func NewScheduler(cfg *Config) *Scheduler {
	s := &Scheduler{cfg: cfg, model: budget.New(cfg.MaxInFlight), queue: queue{holdback: float64(cfg.Holdback)}}
	if cfg.MaxRate > 0 {
		s.ceiling = rate.NewLimiter(rate.Limit(cfg.MaxRate), 1)
	}
	return s
}

// Join queues a call, or denies it if it cannot wait for its turn.
func (s *Scheduler) Join(now time.Time, pl *Place) {
	pl.Background = pl.Background && !pl.promoted.Load()
	pl.ready = nil
	pl.pass = Pass{}
	pl.leading = time.Time{}
	first := pl.number == 0
	if first {
		s.arrivals++
		pl.number = s.arrivals
		pl.arrived = now
	}
	if pl.denied = s.pauseDenies(now, pl); pl.denied != nil {
		return
	}
	s.enqueue(pl)
	if first {
		s.dismissIfHopeless(now, pl, pl.lane.cost-pl.cost)
	}
}

// Leave takes a call that is no longer wanted out of the queue.
func (s *Scheduler) Leave(pl *Place) { s.dismiss(pl, nil) }

// Dispatch lets calls go until every lane has to wait. It returns when to call
// it again, or zero if only an answer or a new call can change anything.
func (s *Scheduler) Dispatch(now time.Time) time.Time {
	for {
		if wake, moved := s.serveOne(now); !moved {
			return wake
		}
	}
}

// Settle learns from how a request ended.
func (s *Scheduler) Settle(now time.Time, ps Pass, v Verdict) {
	answer := v.Answer
	if !v.Expected {
		answer.RetryAfter = s.cfg.hold(v.RetryAfter)
	}
	news := s.model.Settle(now, ps.ticket, answer)
	switch {
	case v.Expected:
	case v.Refused():
		s.pause(now, pauseScope{policies: news.Refusers, fromCost: news.FromCost}, v.Pause, v.Status)
	case v.Outcome != budget.Failed:
		s.resume(now, ps.demand)
	}
	if (news.Rerouted || news.Surer) && s.queue.len > 0 {
		s.regroup(now, ps.demand.Route, news.Surer || !s.answered)
	}
	s.answered = s.answered || v.Status != 0
	s.sharing.report(now, ps, v, news)
}

func (s *Scheduler) enqueue(pl *Place) {
	s.queue.add(pl, s.model.Scope(pl.Demand), s.model.Cost(pl.Demand))
}

// requeue moves a call to the lane that it now belongs in.
func (s *Scheduler) requeue(pl *Place) {
	wait := pl.lane.wait
	s.queue.remove(pl)
	s.enqueue(pl)
	pl.lane.wait = wait
}

// serveOne moves the first call that can be moved, or else returns when to try again.
func (s *Scheduler) serveOne(now time.Time) (wake time.Time, moved bool) {
	var ahead budget.Ahead
	for _, pl := range s.queue.heads(make([]*Place, 0, 4)) {
		if pl.lane.scope != s.model.Scope(pl.Demand) {
			s.requeue(pl)
			return wake, true
		}
		demand := s.demand(pl)
		wait := s.admit(now, pl, demand, ahead)
		if wait.Reason == budget.Tokens && !wait.Until.IsZero() && pl.misses(wait.Until.Add(s.model.Patience())) {
			demand.Urgent = true
			wait = s.admit(now, pl, demand, ahead)
		}
		if wait.Reason == "" {
			s.send(now, pl, demand)
			return wake, true
		}
		pl.lane.wait = wait
		if wait.Reason == budget.Tokens && pl.misses(wait.Until) && s.model.InFlight() == 0 {
			// No answer is due that could bring better news.
			s.dismiss(pl, shortOfTokens(now, wait.Until))
			return wake, true
		}
		if wait.Until.Sub(pl.arrived) > longWait && !now.Before(s.quietUntil) {
			s.notice = wait
			s.quietUntil = wait.Until.Add(longWait)
		}
		if next := cmp.Or(wait.FirstFree, wait.Until); !next.IsZero() && (wake.IsZero() || next.Before(wake)) {
			wake = next
		}
		if wait.Scope == budget.Everything {
			for _, l := range s.queue.lanes {
				l.wait = wait
			}
			break
		}
		pl.leading = cmp.Or(pl.leading, now)
		if wait.Reason == budget.Tokens && (pl.Background || now.Sub(pl.leading) < longestPassed) {
			ahead.Saving |= wait.Scope
		} else {
			ahead.Blocked |= wait.Scope
		}
	}
	return wake, false
}

// demand describes a call to the model as things stand.
func (s *Scheduler) demand(pl *Place) budget.Request {
	demand := pl.Demand
	demand.Yields = pl.Background
	if pl.Background && !s.queue.due(pl) {
		demand.Keep = s.queue.holdback
	}
	demand.Shared = s.sharing.working() && s.model.Shares(demand)
	return demand
}

func (s *Scheduler) admit(now time.Time, pl *Place, demand budget.Request, ahead budget.Ahead) budget.Wait {
	if ps := s.pausing(now, demand); ps != nil {
		return budget.Wait{Reason: reasonPause, Until: ps.until}
	}
	if wait := s.model.Admit(now, demand, ahead); wait.Reason != "" {
		return wait
	}
	if s.ceiling != nil {
		if short := 1 - s.ceiling.TokensAt(now); short > 1e-9 {
			return budget.Wait{Reason: reasonCeiling, Until: budget.After(now, short/s.cfg.MaxRate)}
		}
	}
	if demand.Shared {
		return s.sharing.admit(now, demand, pl.lane.cost, ahead.Blocked)
	}
	return budget.Wait{}
}

func (s *Scheduler) send(now time.Time, pl *Place, demand budget.Request) {
	if s.ceiling != nil {
		s.ceiling.ReserveN(now, 1)
	}
	s.queue.served(pl)
	s.dismiss(pl, nil)
	cost := s.model.Cost(demand)
	if demand.Shared {
		pl.pass.permit = s.sharing.spend(cost)
	}
	pl.pass.Cost, pl.pass.Sent, pl.pass.demand, pl.pass.ticket = int(cost), now, demand, s.model.Send(now, demand)
}

// dismiss ends a call's wait. The call wakes only once the lock is free.
func (s *Scheduler) dismiss(pl *Place, denied *Denied) {
	pl.pass.Reason, pl.denied = pl.lane.wait.Reason, denied
	s.queue.remove(pl)
	if pl.ready != nil {
		close(pl.ready)
	}
}

// dismissIfHopeless fails a call whose turn cannot come before its deadline,
// behind calls that cost ahead.
func (s *Scheduler) dismissIfHopeless(now time.Time, pl *Place, ahead float64) {
	if pl.Deadline.IsZero() {
		return
	}
	if earliest := s.model.Earliest(now, pl.Demand, ahead); earliest.After(now) && pl.misses(earliest) {
		s.dismiss(pl, shortOfTokens(now, earliest))
	}
}

// regroup looks again at the calls of a route, or at all, after news of their policies.
func (s *Scheduler) regroup(now time.Time, route string, all bool) {
	ahead := make(map[*lane]float64)
	for _, pl := range s.queue.find(func(pl *Place) bool { return all || pl.Demand.Route == route }) {
		s.requeue(pl)
		s.dismissIfHopeless(now, pl, ahead[pl.lane])
		ahead[pl.lane] += pl.cost
	}
}

// explain names the rate limit if that is why a deadline passed in the queue.
func (s *Scheduler) explain(now time.Time, pl *Place, err error) error {
	if !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	if ps := s.pausing(now, pl.Demand); ps != nil {
		return ps.denied(now, err)
	}
	if wait := pl.lane.wait; wait.Reason != budget.Probe && wait.Reason != budget.Slots {
		return shortOfTokens(now, wait.Until)
	}
	return err
}

func shortOfTokens(now, until time.Time) *Denied {
	return &Denied{RetryAfter: max(until.Sub(now), 0), Cause: context.DeadlineExceeded}
}
