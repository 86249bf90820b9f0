package budget

import (
	"math"
	"time"
)

// Rates in requests a second.
const (
	slowestRate = 0.1
	firstRate   = 4    // assumed when a refusal comes before any pace is known
	freeRate    = 2000 // from which the throttle lets go
	rateStep    = 0.1  // gained with each success
	rateCut     = 0.7  // kept after a refusal, as in CUBIC
	// Well above the rate that was refused the limit has gone, and growth compounds.
	wellAbove, rateGrowth = 1.5, 1.05
)

// The gap after a refusal doubles with each in a row. It stays short, so that
// the end of an outage is noticed within seconds.
const (
	firstGap   = 250 * time.Millisecond
	longestGap = 4 * time.Second
)

// throttle spaces requests to a server that refuses without saying for how long.
type throttle struct {
	rate    float64 // 0 when off
	tooFast float64 // the rate that was last refused
	next    time.Time

	refusedAt time.Time
	gap       time.Duration // 0 after a success

	pace   float64 // successes in about the last second
	paceAt time.Time
}

func (t *throttle) send(now time.Time) {
	if t.rate > 0 {
		t.next = After(now, 1/t.rate)
	}
}

func (t *throttle) succeeded(now time.Time) {
	t.pace, t.paceAt, t.gap = t.paceNow(now)+1, now, 0
	switch {
	case t.rate == 0:
	case t.rate > freeRate:
		t.rate = 0
	case t.rate > wellAbove*t.tooFast:
		t.rate = t.rate*rateGrowth + rateStep
	default:
		t.rate += rateStep
	}
}

func (t *throttle) paceNow(now time.Time) float64 {
	return t.pace * math.Exp(-now.Sub(t.paceAt).Seconds())
}

// refused records a refusal, which is bare if it shows no budget. A run of them
// cuts the rate only once: it says that the server is shut, not how fast it is.
func (t *throttle) refused(now, sent time.Time, bare bool) {
	if sent.Before(t.refusedAt) {
		return // it left before the last one came
	}
	if t.gap == 0 && bare {
		t.tooFast = max(t.paceNow(now), firstRate)
		if t.rate > 0 {
			t.tooFast = min(t.tooFast, t.rate)
		}
		t.rate = max(rateCut*t.tooFast, slowestRate)
	}
	t.send(now)
	if t.gap > 0 {
		t.next = later(t.next, now.Add(t.gap))
	}
	t.refusedAt, t.gap = now, min(max(2*t.gap, firstGap), longestGap)
}
