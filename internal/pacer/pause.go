package pacer

import (
	"context"
	"math/rand/v2"
	"time"
)

// A pause is the server's order to send nothing for a while.
type pause struct {
	until    time.Time // nothing is sent before then
	comeBack time.Time // what the server said, which may be later
	status   int       // of the refusal that said so

	total     time.Duration // of all pauses so far
	atSuccess time.Duration // total when a request last succeeded
}

// extend obeys an order. One beyond maxWait holds only for that long, so that
// an absurd figure cannot stop a long-lived program for good.
func (p *pause) extend(now time.Time, order, maxWait time.Duration, status int) {
	if comeBack := now.Add(order); comeBack.After(p.comeBack) || !p.holds(now) {
		p.comeBack, p.status = comeBack, status
	}
	// The jitter keeps separate processes from returning together.
	until := now.Add(min(order, maxWait) + rand.N(min(order/20, 250*time.Millisecond)+1))
	p.total += max(min(order, maxWait)-p.left(now), 0)
	if until.After(p.until) {
		p.until = until
	}
}

func (p *pause) holds(now time.Time) bool { return now.Before(p.until) }

func (p *pause) left(now time.Time) time.Duration { return max(p.until.Sub(now), 0) }

// denies returns the error for a call that cannot sit the pause out. Pauses
// with successes between them are just a slow queue, and do not add up.
func (p *pause) denies(now time.Time, pl *Place, maxWait time.Duration) *Denied {
	switch {
	case !p.holds(now):
		return nil
	case pl.misses(p.comeBack):
		return p.error(now, context.DeadlineExceeded)
	case p.comeBack.After(p.until), p.total-max(pl.paused, p.atSuccess) > maxWait:
		return p.error(now, nil)
	}
	return nil
}

func (p *pause) error(now time.Time, cause error) *Denied {
	return &Denied{Status: p.status, RetryAfter: max(p.comeBack.Sub(now), 1), Cause: cause}
}
