package sim

import (
	"math"
	"slices"
	"sort"
	"time"
)

// Algorithm is how a server counts, and so what its Reset means.
type Algorithm int

// The algorithms.
const (
	Bucket         Algorithm = iota // Reset is when it is full again
	FixedWindow                     // on the server's clock
	LazyWindow                      // that opens with its first request
	SlidingLog                      // Reset is when the oldest request leaves it
	SlidingCounter                  // the window before counts for less and less
	GCRA                            // a bucket whose Reset is when the next token comes
)

func (a Algorithm) String() string {
	return [...]string{"bucket", "fixed window", "lazy window", "sliding log", "sliding counter", "GCRA"}[a]
}

// A Limit is one of a server's limits.
type Limit struct {
	Algorithm Algorithm
	Capacity  float64
	Refill    float64 // tokens a second, so that a window lasts Capacity/Refill
	Name      string  // "" means "default"
	Prefix    string  // of the paths that it covers
}

func (l Limit) window() time.Duration { return seconds(l.Capacity / l.Refill) }

// A limiter is the state of a Limit.
type limiter struct {
	Limit
	at       time.Time
	used     float64     // as of at, or in the window that began then
	previous float64     // used in the window before
	log      []time.Time // of each token in a sliding log
}

func newLimiter(l Limit, now time.Time) limiter { return limiter{Limit: l, at: now} }

func (l limiter) clone() limiter {
	l.log = slices.Clone(l.log)
	return l
}

// left moves the limiter on to now, and returns its tokens.
func (l *limiter) left(now time.Time) float64 {
	w, age := l.window(), now.Sub(l.at)
	switch l.Algorithm {
	case Bucket, GCRA:
		l.used, l.at = max(l.used-l.Refill*age.Seconds(), 0), now
	case LazyWindow:
		if age >= w || l.used == 0 {
			l.used, l.at = 0, now
		}
	case SlidingLog:
		l.log = l.log[sort.Search(len(l.log), func(i int) bool { return now.Sub(l.log[i]) < w }):]
		l.used = float64(len(l.log))
	case FixedWindow, SlidingCounter:
		if age >= w {
			l.previous, l.used, l.at = l.used, 0, l.at.Add(age.Truncate(w))
		}
		if age >= 2*w || l.Algorithm == FixedWindow {
			l.previous = 0
		}
	}
	return l.Capacity - l.used - l.previous*(1-now.Sub(l.at).Seconds()/w.Seconds()) + 1e-9
}

// take follows a call to left with the same time.
func (l *limiter) take(now time.Time, cost float64) {
	l.used += cost
	for i := 0; l.Algorithm == SlidingLog && i < int(cost); i++ {
		l.log = append(l.log, now)
	}
}

// wait returns how long it is until so many tokens are there.
func (l *limiter) wait(now time.Time, tokens float64) time.Duration {
	short := tokens - l.left(now)
	end := l.at.Add(l.window()).Sub(now)
	switch {
	case short <= 0:
		return 0
	case tokens > l.Capacity:
		return math.MaxInt64
	case l.Algorithm == Bucket || l.Algorithm == GCRA:
		return seconds(short/l.Refill) + 1
	case l.Algorithm == SlidingLog:
		return l.log[int(math.Ceil(short))-1].Add(l.window()).Sub(now)
	case l.Algorithm != SlidingCounter:
		return end
	case l.used+tokens <= l.Capacity:
		return seconds(short/l.previous*l.window().Seconds()) + 1
	}
	return end + seconds((l.used+tokens-l.Capacity)/l.used*l.window().Seconds()) + 1
}

// reset returns what the server gives as its Reset.
func (l *limiter) reset(now time.Time) time.Duration {
	switch left := l.left(now); l.Algorithm {
	case Bucket:
		return l.wait(now, l.Capacity)
	case GCRA, SlidingLog:
		return l.wait(now, min(math.Floor(left)+1, l.Capacity))
	default:
		return l.at.Add(l.window()).Sub(now)
	}
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }
