package budget

import (
	"time"

	"github.com/atlasgo/atlas-go/internal/dialect"
)

// A refill is a strategy for how a policy's tokens come back: a [bucket], a
// [window] or a [learned] rate.
type refill interface {
	// rates bounds the tokens that come back each second.
	rates() span
	// probeAt returns when one request may go whatever the estimate says, or zero.
	// It may be sooner if a spare token can pay for it, as one can from affordable, unless that is zero.
	probeAt(affordable time.Time) time.Time
	// spare returns how many tokens to leave after a request.
	spare(limit, cost float64) float64
	// observe learns from a reading. It returns itself, or another strategy if
	// the reading shows it to be wrong.
	observe(r reading) refill
}

// A span is a range of numbers that holds the truth.
type span struct{ lo, hi float64 }

// A reading is what one answer says of one policy, and what follows from it.
type reading struct {
	dialect.Quota
	sent, ended time.Time
	lead        time.Duration
	limit, cost float64
	abreast     float64 // the cost of the requests in flight that it may have counted

	// supply is all the tokens that the policy has given: those left and those spent.
	supply    span
	recounted bool // what was spent has been corrected, so supply starts afresh
	alone     bool // no other request overlapped it
	short     bool // it is below the estimate
	refused   bool
}

func (r reading) took() time.Duration { return r.ended.Sub(r.sent) }

// seen returns a time such that a request sent a while after it is charged at
// least as long after this one was.
func (r reading) seen() time.Time { return r.ended.Add(-r.lead) }

// missing returns how many tokens had yet to come back before the request.
func (r reading) missing() float64 { return r.limit - r.Remaining - r.cost }

// slack is how much later than Reset the truth may be. A delay is rounded up,
// but a time may be rounded either way.
func (r reading) slack() time.Duration {
	if r.Absolute {
		return time.Second
	}
	return 0
}

// choose returns the strategy for a policy's first reading.
func choose(r reading) refill {
	if r.Reset == dialect.Unknown {
		return newLearned(r, 0)
	}
	if b, ok := publishedBucket(r); ok {
		return b
	}
	return newWindow(r)
}

// keepsTokens reports whether tokens that are left unspent are still there
// later. In a window, fixed or sliding, they are lost.
func keepsTokens(f refill) bool {
	l, ok := f.(*learned)
	return isBucket(f) || ok && !l.resets
}

func isBucket(f refill) bool {
	_, ok := f.(*bucket)
	return ok
}

func isLearned(f refill) bool {
	_, ok := f.(*learned)
	return ok
}
