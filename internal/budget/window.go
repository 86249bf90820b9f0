package budget

import (
	"time"

	"github.com/atlasgo/atlas-go/internal/dialect"
)

// A window is a policy that promises nothing until its Reset.
//
// Reset comes in whole seconds, so it cannot time a window of about a second or
// less. The length of such a window is found by bisection: one token is kept
// back, and spent halfway between tooSoon and period.
type window struct {
	opened  time.Time     // when the first answer of this window came
	resetAt time.Time     // when it has surely ended
	period  time.Duration // a window lasts no longer than this
	tooSoon time.Duration // and longer than this
	brief   bool
	grace   time.Duration // to wait beyond the first reset
	supply  float64       // at most, in this window
	fullAt  time.Time     // when all that was spent is back; set only where a probe would take too long
	uneven  bool          // tokens have failed to come back at an even rate
}

// precision is the share of a window, in time or in tokens, that it is worth losing.
const precision = 1.0 / 16

func newWindow(r reading) *window {
	w := &window{period: time.Second}
	w.open(r)
	if !w.brief && r.Limit > 0 && !r.refused {
		// A sliding window looks the same, but at its reset has nothing to give.
		// By waiting for its first token we tell them apart without a refusal.
		const fewestTokens = 10 // or the wait would be too much of the window
		w.grace = min(max(w.period, r.Window)/time.Duration(max(r.Limit, fewestTokens)), longestGuess)
	}
	return w
}

// open starts a new window with a reading from it.
func (w *window) open(r reading) {
	reset := min(r.Reset, longestWait)
	w.brief = max(reset, w.period, r.Window) <= time.Second+r.slack()
	if !w.brief || w.opened.IsZero() {
		w.period = max(w.period, reset)
	}
	w.opened, w.supply = r.seen(), r.supply.hi
	w.resetAt = w.opened.Add(min(w.period, reset+r.slack()))
}

func (*window) rates() span { return span{} }

func (w *window) searching() bool {
	return w.brief && float64(w.period-w.tooSoon) > precision*float64(w.period)
}

func (w *window) probeAt(affordable time.Time) time.Time {
	if !affordable.IsZero() && w.searching() {
		return earlier(w.resetAt, w.opened.Add((w.tooSoon+w.period)/2))
	}
	return w.resetAt.Add(w.grace)
}

// spare keeps a token for the search. Windows that start on the server's clock
// can seem shorter than they are, so it stays for good where it is cheap.
func (w *window) spare(limit, _ float64) float64 {
	if w.searching() || w.period < time.Second && limit*precision >= 1 {
		return 1
	}
	return 0
}

func (w *window) observe(r reading) refill {
	if r.Reset == dialect.Unknown && !r.refused {
		return newLearned(r, 0)
	}
	if !w.fullAt.IsZero() {
		w.fullAt = r.seen().Add(w.period)
	}
	due := !r.sent.Before(w.resetAt)
	returned := r.supply.lo - w.supply
	switch {
	case r.refused:
		w.supply = r.supply.hi
		w.outlasted(r)
	case r.recounted:
		w.open(r)
	case returned >= 1:
		return w.onReturn(r, returned, due)
	case r.Reset > w.period+time.Second+r.slack() && !due:
		// Within a window, Reset never grows.
		if b, ok := impliedBucket(r); ok {
			return b
		}
		w.open(r)
	case due && w.brief:
		w.outlasted(r)
	case due:
		w.open(r)
	default:
		w.supply = min(w.supply, r.supply.hi)
		w.tooSoon = max(w.tooSoon, r.sent.Sub(w.opened))
		w.resetAt = earlier(w.resetAt, r.seen().Add(r.Reset+r.slack()))
	}
	return w
}

// onReturn learns from a reading which shows that tokens have come back.
func (w *window) onReturn(r reading, returned float64, due bool) refill {
	// Others may have been quicker, but hardly in a brief window.
	all := returned > r.missing() && (!w.brief || r.missing() <= 1+r.limit*precision)
	// The next Reset of a sliding log is near, and can be waited for.
	early := w.resetAt.Sub(r.sent) > time.Second+r.slack()
	if b, ok := impliedBucket(r); ok && early && r.Reset > w.period {
		return b // a window would neither give tokens this soon nor put off its Reset
	}
	if r.alone && !all && (w.brief || early || due && r.Reset >= w.period/2) {
		// A sliding window gives back within a period all that was missing.
		rate := (r.missing() + returned) / (max(w.period, r.Reset, r.Window) + r.slack()).Seconds()
		if w.uneven {
			rate = min(rate, returned/(r.ended.Sub(w.opened)+r.took()).Seconds())
		}
		return newLearned(r, rate)
	}
	if due && r.alone && r.sent.Sub(w.resetAt) < w.period/2 {
		w.grace = 0
	}
	if b, ok := publishedBucket(r); ok && all {
		return b
	}
	if age := r.seen().Sub(w.opened); w.brief && r.alone && returned >= r.limit-1 && age > w.tooSoon {
		w.period = min(w.period, age)
	}
	w.open(r)
	if slow := r.took().Seconds() > precision*w.period.Seconds(); slow && r.alone && r.missing() < 1 {
		w.fullAt = w.opened.Add(w.period)
	}
	return w
}

// outlasted learns from a window that has not ended when it should have.
func (w *window) outlasted(r reading) {
	wait := min(max(r.Reset+r.slack(), time.Second), longestWait)
	switch age := r.sent.Sub(w.opened); {
	case w.brief && age < w.period && (w.period < time.Second || r.limit > 1):
		w.tooSoon = max(w.tooSoon, age)
	case w.brief && age < w.period: // it is no quicker than it says, so the search ends
		w.tooSoon = w.period
	case w.brief && age < 2*w.period:
		w.tooSoon, w.period, wait = age, 2*age, age
	case age >= w.period && r.Reset <= time.Second && !w.brief:
		w.period += time.Second // Reset is rounded down
	}
	w.resetAt = r.ended.Add(wait)
	w.grace = 0
	w.fullAt = time.Time{}
}
