package budget

import (
	"math"
	"time"
)

// contention is the caution that a policy calls for when it falls faster than
// our own requests explain: someone else spends from it, or workers count apart.
type contention struct {
	reserve float64 // tokens to leave in the bucket

	fall      float64 // how far short the last shortfall was
	fellAt    time.Time
	refusedAt time.Time

	streak  int     // of readings above the estimate
	surplus float64 // the least by which they were
}

const (
	firstReserve   = 8    // after a first shortfall: half of what one client has in flight
	reserveSeconds = 6    // of refill at most, so that a greedy neighbour cannot starve us
	reserveDecay   = 0.97 // for each reading without a shortfall, so it halves in 23
	refusalGrowth  = 1.25
	// crowdMargin is how many round trips of a crowd's spending the reserve covers.
	crowdMargin = 2
	// savingLoss is what others may spend for each token that an expensive request saves up.
	savingLoss = 0.75
	// A bucket is low under lowTokens + lowSpread*√reserve. The root grows more
	// slowly than the reserve, so the reserve settles.
	lowTokens, lowSpread = 2, 1.5
	// goodStreak is how many readings in a row must be above the estimate. Any
	// one may be of another worker's bucket, but hardly all of them.
	goodStreak = 14
)

func (c *contention) present() bool { return c.reserve > 1 }

// spare returns how many tokens to leave, given what the strategy would.
func (c *contention) spare(own, requests, cost float64, f refill) float64 {
	if !c.present() {
		return own
	}
	// The others have as many requests in flight as we do.
	spare := c.reserve * requests
	if isBucket(f) { // a learned rate is net of their spending already
		spare += savingLoss * (cost - 1)
	}
	if keepsTokens(f) {
		return spare + max(own, c.reserve)
	}
	return spare + own
}

// onShortfall records a reading below the estimate. The reserve grows by how
// near the bottom that was, not by how wrong the estimate was: every client
// sees the same bottom, so they all settle on much the same reserve and share.
func (c *contention) onShortfall(left, rate, growth float64) {
	c.reserve, c.streak = max(c.reserve, firstReserve), 0
	if low := lowTokens + lowSpread*math.Sqrt(c.reserve); left < low {
		c.reserve += (low - left) / 2
	}
	c.reserve = min(c.reserve*growth, max(reserveSeconds*rate, 2*firstReserve))
}

// onRefusal records a refusal. Those of requests that were in flight together count as one.
func (c *contention) onRefusal(r reading, rate float64) {
	if !r.sent.Before(c.refusedAt) {
		c.refusedAt = r.ended
		c.onShortfall(r.Remaining, rate, refusalGrowth)
	}
}

// onFall records how far short a reading was. Two falls in one round trip are no
// burst that is over: that much is being spent for each request of ours.
func (c *contention) onFall(r reading, fall float64) {
	if r.sent.Before(c.fellAt) {
		c.reserve = max(c.reserve, crowdMargin*min(c.fall, fall))
	}
	c.fall = fall
	c.fellAt = r.ended
}

// onSurplus returns how far to raise the estimate for a reading that is surplus
// tokens above it. That may be another worker's bucket, so a bucket is credited
// at once with what we may have overestimated, and with the rest after a streak.
func (c *contention) onSurplus(surplus, overestimate float64, f refill) float64 {
	c.reserve *= reserveDecay
	if !isBucket(f) {
		return max(surplus, 0)
	}
	if surplus <= 0 {
		c.streak = 0
		return 0
	}
	c.streak++
	if c.streak == 1 || surplus < c.surplus {
		c.surplus = surplus
	}
	raise := min(surplus, overestimate)
	if c.streak == goodStreak {
		raise, c.streak = max(raise, c.surplus), 0
	}
	c.surplus -= raise
	return raise
}
