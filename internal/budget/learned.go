package budget

import (
	"math"
	"time"

	"github.com/atlasgo/atlas-go/internal/dialect"
)

// learned is a policy whose tokens come back gradually, at a rate that has to
// be measured: an unpublished bucket, a quick one, or a sliding window.
//
// Its rate is the least that the readings allow. That is safe, and costs little,
// since tokens that come back sooner show in the next reading and are spent then.
type learned struct {
	rate     float64
	measured bool // or else the rate may be far too low, and probes test it
	resets   bool // its readings have a Reset to fall back on

	// The reading that it is measured from.
	since  time.Time
	supply float64
	last   time.Time // when the latest request that was answered left
}

const (
	// enoughTokens must be seen to come back for a rate to count as measured.
	enoughTokens = 2
	// The intervals between probes double from firstProbe to lastProbe. By then
	// the spare tokens are gone, and a refusal usually says how long to wait.
	firstProbe, lastProbe = 250 * time.Millisecond, 8 * time.Second
	// probeTokens are kept to pay for probes, and last until then.
	probeTokens = 6
	// slowDown is applied to a rate that has proved too high.
	slowDown = 0.9
)

func newLearned(r reading, rate float64) *learned {
	l := &learned{rate: rate, measured: rate > 0, resets: r.Reset != dialect.Unknown, last: r.sent}
	l.measureFrom(r)
	return l
}

func (l *learned) measureFrom(r reading) { l.since, l.supply = r.sent, r.supply.hi+1 }

func (l *learned) rates() span {
	if !l.measured {
		return span{l.rate, math.Inf(1)}
	}
	return span{l.rate, 2 * l.rate}
}

func (l *learned) probeAt(affordable time.Time) time.Time {
	switch {
	case !l.measured:
		return l.last.Add(min(max(l.last.Sub(l.since), firstProbe), lastProbe))
	case !affordable.IsZero():
		return later(affordable, l.last.Add(longestGuess))
	}
	return time.Time{}
}

// spare lets a rate that has fallen show before a request is refused. A sliding
// window loses what is left in it, so that is a small share of the limit.
func (l *learned) spare(limit, cost float64) float64 {
	if !l.measured {
		return min(probeTokens, limit/3)
	}
	const costError = 0.1
	return min(enoughTokens, limit*precision) + costError*(cost-1)
}

func (l *learned) observe(r reading) refill {
	afterGap := r.alone || r.sent.Sub(l.last) > 2*r.took()
	l.last = later(l.last, r.sent)
	elapsed := (r.ended.Sub(l.since) + 1).Seconds()
	returned := span{r.supply.lo - l.supply, r.supply.hi + 2 - l.supply}
	if l.resets && r.refused && r.Reset != dialect.Unknown {
		w := newWindow(r)
		w.uneven = true
		return w
	}
	if r.refused {
		return l
	}
	high := r.Remaining > r.limit/2 || r.missing() < 1 // it may have filled, and lost tokens
	if b, ok := publishedBucket(r); ok && high {
		return b
	}

	switch {
	case r.recounted:
		l.measureFrom(r)
	case r.short && l.rate*elapsed < enoughTokens: // too soon to tell
	case r.short:
		l.rate = slowDown * min(l.rate, max(returned.hi, 0)/elapsed)
		l.measured = returned.lo >= 0
		l.measureFrom(r)
	default:
		l.rate = max(l.rate, returned.lo/elapsed)
		l.measured = l.measured || returned.lo >= enoughTokens && !high
		if high && afterGap || r.supply.hi+1 < l.supply {
			l.measureFrom(r)
		}
	}
	return l
}
