package budget

import (
	"math"
	"time"
)

// recovery measures a refill rate that the server does not publish.
//
// What came back between two readings is their difference plus what was spent,
// so a wrong cost passes for a wrong rate. A lull has no such error. The first
// figure therefore comes from one, and busier times only refine it.
type recovery struct {
	lull   span          // the rate as the last lull showed it; zero until one has
	wait   time.Duration // the longest lull that showed too little
	last   mark
	anchor mark // from which busier times are measured
}

// A mark is a reading to measure from.
type mark struct {
	sent, ended time.Time
	level       span
	spent       float64
}

// ratesTo returns the rates that can have led from one mark to a later one.
func (a mark) ratesTo(b mark, full bool) span {
	rates := anyRate
	if longest := b.ended.Sub(a.sent).Seconds(); longest > 0 {
		rates.lo = max(b.level.lo-a.level.hi+b.spent-a.spent, 0) / longest
	}
	if shortest := b.sent.Sub(a.ended).Seconds(); shortest > 0 && !full {
		rates.hi = max(b.level.hi-a.level.lo+b.spent-a.spent, 1) / shortest
	}
	return rates
}

func (r *recovery) known() bool { return r.lull.lo > 0 }

// measure learns from a reading, and reports whether that gave a first figure.
// A full bucket or a corrected cost spoils the sum, and starts a new one.
func (f *refill) measure(now mark, full, repriced bool) (first bool) {
	r := &f.recovery
	last := r.last
	r.last = now
	gap := now.sent.Sub(last.ended)
	if lull := last.ratesTo(now, full); !last.sent.IsZero() && gap >= patience && !repriced {
		_, agrees := lull.meet(f.rates)
		switch {
		case r.known() && agrees:
		case lull.lo > 0 && (full || lull.hi <= 4*lull.lo):
			first, r.lull, r.wait, r.anchor, f.rates = !r.known(), lull, 0, last, lull
		default:
			r.lull, r.wait, f.rates = span{}, max(r.wait, gap), anyRate
		}
	}
	if f.rate = 0; !r.known() {
		return false
	}

	if !repriced {
		rates := r.anchor.ratesTo(now, full)
		if both, ok := rates.meet(f.rates); ok {
			f.rates = both
		} else if f.rates, ok = rates.meet(span{r.lull.lo / 2, r.lull.hi * 2}); !ok {
			r.lull, f.rates = span{}, anyRate
		}
	}
	if f.rate = f.rates.lo; !math.IsInf(f.rates.hi, 1) {
		f.rate = min((f.rates.lo+f.rates.hi)/2, 1.5*f.rates.lo)
	}
	if old := now.spent-r.anchor.spent > 2*max(f.limit, 30); old || full || repriced {
		r.anchor = now // an old one would hide a change of rate
	}
	return first
}

// nextProbe returns how long to leave a bucket that is short of this many
// tokens before asking it again, whatever the estimate says.
func (f *refill) nextProbe(missing float64) float64 {
	if !f.recovery.known() {
		return max(2*f.recovery.wait, patience).Seconds()
	}
	return max(missing/min(f.rates.hi, 2*f.rate), patience.Seconds()) // before it can have filled
}
