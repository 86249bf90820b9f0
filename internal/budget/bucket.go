package budget

import (
	"math"
	"time"

	"github.com/atlasgo/atlas-go/internal/dialect"
)

// A bucket is a policy whose Reset is the time that its missing tokens take to
// come back, so that all its readings agree on one rate.
type bucket struct {
	rate span
}

// publishedBucket returns the bucket that a policy describes, if the reading
// bears it out. Any reading bears out a window of one second.
func publishedBucket(r reading) (*bucket, bool) {
	if r.Window <= time.Second+r.slack() || r.Reset == dialect.Unknown {
		return nil, false
	}
	w := r.Window.Seconds() // rounded up
	b := &bucket{span{r.limit / w, r.limit / (w - 1)}}
	return b, b.narrow(r)
}

// impliedBucket returns the bucket that a reading alone describes.
func impliedBucket(r reading) (*bucket, bool) {
	b := &bucket{span{0, math.Inf(1)}}
	return b, r.Limit != dialect.Unknown && b.narrow(r) && b.rate.lo > 0
}

// narrow keeps the rates that can have given a reading, and reports whether there are any.
func (b *bucket) narrow(r reading) bool {
	missing := r.limit - r.Remaining // rounded up
	b.rate.lo = max(b.rate.lo, (missing-1)/(r.Reset+time.Second).Seconds())
	if soonest := r.Reset - time.Second - r.slack(); soonest > 0 {
		b.rate.hi = min(b.rate.hi, missing/soonest.Seconds())
	}
	return b.rate.lo <= b.rate.hi
}

func (b *bucket) rates() span { return b.rate }

func (*bucket) probeAt(time.Time) time.Time { return time.Time{} }

// spare covers a server whose clock, or count, differs a little from ours. It
// delays a job once, by 0.15 s at most.
func (b *bucket) spare(_, _ float64) float64 {
	const mostTokens, seconds = 1.5, 0.15
	return min(mostTokens, seconds*b.rate.lo)
}

func (b *bucket) observe(r reading) refill {
	// The Reset of a refusal may only say when to come back.
	if r.refused || r.Reset == dialect.Unknown || b.narrow(r) {
		return b
	}
	return choose(r)
}
