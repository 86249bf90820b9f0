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
)

// throttle spaces requests to a server that refuses without saying anything.
// It slows sharply at a refusal and gathers speed with each success.
type throttle struct {
	rate    float64 // 0 when off
	refused float64 // the rate that was last refused
	next    time.Time
	slowAt  time.Time

	pace   float64 // successes in about the last second
	paceAt time.Time
}

func (t *throttle) send(now time.Time) {
	if t.rate > 0 {
		t.next = After(now, 1/t.rate)
	}
}

func (t *throttle) succeeded(now time.Time) {
	t.pace, t.paceAt = t.paceNow(now)+1, now
	switch {
	case t.rate == 0:
	case t.rate > freeRate:
		t.rate = 0
	case t.rate > 1.5*t.refused: // the limit has gone, or was never there
		t.rate = t.rate*1.05 + 0.1
	default:
		t.rate += 0.1
	}
}

func (t *throttle) paceNow(now time.Time) float64 {
	return t.pace * math.Exp(-now.Sub(t.paceAt).Seconds())
}

func (t *throttle) slow(now, sent time.Time) {
	if t.rate > 0 && !sent.After(t.slowAt) {
		return // it left before the last cut
	}
	t.refused = max(t.paceNow(now), firstRate)
	if t.rate > 0 {
		t.refused = min(t.refused, t.rate)
	}
	t.rate, t.slowAt = max(0.7*t.refused, slowestRate), now
	t.send(now)
}
