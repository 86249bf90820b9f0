package budget

import (
	"math"
	"time"

	"github.com/atlasgo/atlas-go/internal/dialect"
)

// A span is a range of numbers that holds the truth.
type span struct{ lo, hi float64 }

var anyRate = span{0, math.Inf(1)}

// meet returns what both spans allow, and whether that is anything.
func (s span) meet(other span) (span, bool) {
	both := span{max(s.lo, other.lo), min(s.hi, other.hi)}
	return both, both.lo <= both.hi
}

type kind int

const (
	learned   kind = iota // a bucket whose rate shows only in how it recovers
	published             // a bucket whose rate follows from the headers
	window                // nothing is promised until a reset
)

// refill is what is known of how a quota comes back.
type refill struct {
	kind kind
	rate float64 // the figure to plan with

	limit  float64 // the policy that all this is about
	window time.Duration

	rates    span          // what the evidence allows
	shortest time.Duration // the least Reset among the readings that agree
	rolledAt time.Time     // when the current window was first seen
	recovery recovery
	trial    trial
	started  bool
}

// adopt starts afresh if the policy has changed, and reports whether it has.
func (f *refill) adopt(r dialect.Quota) bool {
	lost := r.Limit == dialect.Unknown || r.Window == 0 && r.Limit == f.limit // its field was unreadable
	if f.rates != (span{}) && (lost || r.Limit == f.limit && r.Window == f.window) {
		return false
	}
	*f = refill{limit: r.Limit, window: r.Window, rates: anyRate}
	return true
}

// bounds returns the range of the true rate.
func (f *refill) bounds() span {
	switch f.kind {
	case window:
		return span{}
	case published:
		return span{f.rate, max(f.rates.hi, f.rate)}
	default:
		return f.rates
	}
}

// classify tells a bucket from a window. A bucket's Reset is the time that
// its missing tokens take to return, so all its readings agree on one rate.
func (f *refill) classify(r dialect.Quota) {
	if r.Reset == dialect.Unknown {
		return
	}
	rates, ok := f.ratesFor(r)
	agreed, still := rates.meet(f.rates)
	switch {
	case !ok || !still && f.started:
		f.kind, f.rates, f.shortest = window, rates, r.Reset
		if !ok {
			f.rates, f.shortest = anyRate, dialect.Forever
		}
	case !f.started:
		f.kind, f.rates, f.shortest = window, rates, r.Reset
		if f.window > 0 && rates.lo > 0 {
			f.kind = published
		}
	default:
		// Within a window, Reset only falls.
		f.rates, f.shortest = agreed, min(f.shortest, r.Reset)
		if r.Reset-f.shortest >= 3*time.Second && agreed.lo > 0 {
			f.kind = published
		}
	}
	f.started = true
	f.rate = 0
	if f.kind == published {
		f.rate = f.rates.lo
	}
}

// classifyRefusal is classify for a refusal that is the first reading. Its
// Reset may only say when to come back, so it counts if a policy bears it out.
func (f *refill) classifyRefusal(r dialect.Quota) {
	if _, ok := f.ratesFor(r); ok && f.window > 0 && r.Reset != dialect.Unknown {
		f.classify(r)
	}
}

// ratesFor returns the rates at which a bucket could have given the reading.
// Reset and the window are rounded, and an absolute Reset is rounded twice.
func (f *refill) ratesFor(r dialect.Quota) (span, bool) {
	if f.limit <= 0 {
		return anyRate, false
	}
	missing, t := f.limit-r.Remaining, r.Reset.Seconds()
	rates := span{max(missing-1, 0) / (t + 1), math.Inf(1)}
	if t > 2 {
		rates.hi = missing / (t - 2)
	}
	if w := f.window.Seconds(); w > 0 {
		return rates.meet(span{f.limit / w, f.limit / max(w-1, 0)})
	}
	return rates, rates.lo <= rates.hi && rates.hi > 0
}

// margin is how many tokens to leave against error in the rate.
func (f *refill) margin(cost float64) float64 {
	if f.onTrial() {
		return f.limit / 2
	}
	if f.kind == published {
		return min(1.5, 0.15*f.rate)
	}
	doubt := 1.0
	if f.rate > 0 {
		doubt = max(1-f.rates.lo/f.rate, 0.1) // a cost that is one out bends the rate
	}
	return 2 + cost*doubt
}
