package pacer

import (
	"sync/atomic"
	"time"

	"github.com/atlasgo/atlas-go/internal/budget"
)

// A Place is a call's standing in the queue, which it keeps over its attempts.
// The exported fields are set before the first [Pacer.Acquire]. From then on
// the pacer's lock guards it.
type Place struct {
	Demand     budget.Request
	Background bool
	Deadline   time.Time // or zero; the context of a shared request has none

	pacer    atomic.Pointer[Pacer] // nil until the first Acquire
	promoted atomic.Bool

	number  uint64 // its turn, which a retry keeps
	arrived time.Time
	leading time.Time // since when this attempt has been the first of its lane, or zero

	lane  *lane // nil unless it is queued
	index int
	cost  float64 // as counted in the lane

	// The outcome of a wait, set before ready is signalled.
	ready  chan struct{}
	pass   Pass
	denied *Denied
}

// Outcome reports whether the call's wait is over, and how it ended. It is for
// whoever drives a [Scheduler].
func (pl *Place) Outcome() (_ Pass, _ *Denied, over bool) { return pl.pass, pl.denied, pl.lane == nil }

// Promote moves the call to the foreground. Any goroutine may call it, at any time.
func (pl *Place) Promote() {
	pl.promoted.Store(true)
	if p := pl.pacer.Load(); p != nil {
		p.promote(pl)
	}
}

// Explain returns the error for a caller whose context ended with err while it
// waited for this call: a [*Denied] if the rate limit is to blame, or else err.
// Any goroutine may call it, at any time.
func (pl *Place) Explain(err error) error {
	p := pl.pacer.Load()
	if p == nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if pl.lane == nil {
		return err
	}
	return p.explain(time.Now(), pl, err)
}

// misses reports whether a wait that lasts until then would outlast the call.
func (pl *Place) misses(until time.Time) bool {
	return !pl.Deadline.IsZero() && until.After(pl.Deadline)
}

// Denied is the error for a request that the rate limit kept from being sent.
type Denied struct {
	Status     int // of the refusal that paused requests, or 0 if tokens ran short
	RetryAfter time.Duration
	Cause      error // context.DeadlineExceeded if a later deadline would have helped
}

func (d *Denied) Error() string {
	if d.Status == 0 {
		return "not sent, as its turn would come after its deadline"
	}
	return "not sent, as the server has asked for a pause"
}
