package pacer

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/atlasgo/atlas-go/internal/budget"
)

// leastHold is how long a Retry-After is obeyed for, even by a transport whose
// own calls will not wait so long.
const leastHold = 2 * time.Minute

// A pause is a run of refusals under some policies, with no success since.
type pause struct {
	pauseScope
	since    time.Time // of the first refusal
	until    time.Time // nothing is sent before then
	comeBack time.Time // what the server said, which may be later
	status   int       // of the refusal that said so
}

// A pauseScope says which calls a pause applies to.
type pauseScope struct {
	policies budget.Scope
	fromCost float64
}

func (s *Scheduler) covers(ps *pause, r budget.Request) bool {
	return s.model.Covers(ps.policies, r) && s.model.Cost(r) >= ps.fromCost
}

// hold returns how long to obey a Retry-After. That has a bound, so that an
// absurd figure cannot stop a long-lived program for good.
func (c *Config) hold(retryAfter time.Duration) time.Duration {
	return min(retryAfter, max(c.MaxWait, leastHold))
}

// pause records a refusal, and fails the calls that cannot wait it out.
func (s *Scheduler) pause(now time.Time, scope pauseScope, retryAfter time.Duration, status int) {
	i := slices.IndexFunc(s.pauses, func(ps *pause) bool { return ps.pauseScope == scope })
	if i < 0 {
		i, s.pauses = len(s.pauses), append(s.pauses, &pause{pauseScope: scope, since: now})
	}
	ps := s.pauses[i]
	if comeBack := now.Add(retryAfter); comeBack.After(ps.comeBack) || !ps.holds(now) {
		ps.comeBack, ps.status = comeBack, status
	}
	jitter := rand.N(min(retryAfter/20, s.cfg.MaxJitter) + 1)
	if until := now.Add(s.cfg.hold(retryAfter) + jitter); until.After(ps.until) {
		ps.until = until
	}
	for _, pl := range s.queue.find(func(pl *Place) bool { return s.pauseDenies(now, pl) != nil }) {
		s.dismiss(pl, s.pauseDenies(now, pl))
	}
}

// resume records a success. Pauses with successes between them are just a slow
// queue, and do not add up.
func (s *Scheduler) resume(now time.Time, r budget.Request) {
	s.pauses = slices.DeleteFunc(s.pauses, func(ps *pause) bool {
		if !s.model.Covers(ps.policies, r) {
			return false
		}
		ps.since = now
		return !ps.holds(now)
	})
}

// pausing returns the longest pause that holds a request, or nil.
func (s *Scheduler) pausing(now time.Time, r budget.Request) (longest *pause) {
	for _, ps := range s.pauses {
		if ps.holds(now) && s.covers(ps, r) && (longest == nil || ps.until.After(longest.until)) {
			longest = ps
		}
	}
	return longest
}

// pauseDenies returns the error for a call that cannot wait for the refusals to end.
func (s *Scheduler) pauseDenies(now time.Time, pl *Place) *Denied {
	for _, ps := range s.pauses {
		waited := min(ps.comeBack.Sub(ps.since), ps.comeBack.Sub(pl.arrived))
		switch cutShort := ps.comeBack.After(ps.until); {
		case !s.covers(ps, pl.Demand), cutShort && !ps.holds(now):
		case ps.holds(now) && pl.misses(ps.comeBack):
			return ps.denied(now, context.DeadlineExceeded)
		case waited > s.cfg.MaxWait:
			return ps.denied(now, nil)
		}
	}
	return nil
}

func (ps *pause) holds(now time.Time) bool { return now.Before(ps.until) }

func (ps *pause) denied(now time.Time, cause error) *Denied {
	return &Denied{Status: ps.status, RetryAfter: max(ps.comeBack.Sub(now), 1), Cause: cause}
}
