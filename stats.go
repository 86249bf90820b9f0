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
	s.Budgets = t.limiter.budgets()
	return s
}
