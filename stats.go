package atlas

import (
	"sync/atomic"
	"time"
)

// Stats is a snapshot of what a [Transport] has done, and of its budgets.
type Stats struct {
	Sent        int64         // requests, retries included
	Cached      int64         // calls that got their answer from the cache or from another call
	Revalidated int64         // requests answered 304
	Refused     int64         // requests refused as over the limit or busy
	Retried     int64         // requests sent again
	Waited      time.Duration // in the queue, summed over calls

	// Budgets has one entry for each origin and credential, the last used first.
	Budgets []Budget
}

// Budget is what a [Transport] believes of one server's rate limit. Of several
// policies it describes the one with the least left.
type Budget struct {
	Origin    string
	Limit     int       // 0 if the server has shown no budget
	Remaining int       // less the requests in flight
	Refill    float64   // tokens a second; 0 for a window, or until it is learned
	ResetAt   time.Time // of a window

	InFlight int
	Queued   int

	// While calls are queued, Waiting says what for:
	//
	//	"tokens"    the budget to refill or reset
	//	"pause"     a Retry-After to pass
	//	"slots"     one of the requests in flight to end
	//	"probe"     an answer that will show the budget or a cost
	//	"throttle"  the slower pace that bare 429s led to
	//	"ceiling"   the pace set by WithMaxRate
	//	"shared"    a turn at the shared budget
	Waiting string
	Until   time.Time // when that wait should end, or zero if an answer will end it
}

type counters struct {
	sent, cached, revalidated, refused, retried, waited atomic.Int64
}

// Stats returns a snapshot. It sends nothing.
func (t *Transport) Stats() Stats {
	c := &t.counters
	s := Stats{
		Sent: c.sent.Load(), Cached: c.cached.Load(), Revalidated: c.revalidated.Load(),
		Refused: c.refused.Load(), Retried: c.retried.Load(), Waited: time.Duration(c.waited.Load()),
	}
	for _, p := range t.pacers.all() {
		s.Budgets = append(s.Budgets, p.budget())
	}
	return s
}

func (p *pacer) budget() Budget {
	p.mu.Lock()
	defer p.mu.Unlock()
	b := Budget{Origin: p.origin.String(), InFlight: p.model.InFlight(), Queued: p.queue.len()}
	if s, ok := p.model.Tightest(time.Now()); ok {
		b.Limit, b.Remaining, b.Refill, b.ResetAt = int(s.Limit), int(s.Remaining), s.Rate, s.ResetAt
	}
	if b.Queued > 0 {
		b.Waiting, b.Until = string(p.held.Reason), p.held.Until
	}
	return b
}
