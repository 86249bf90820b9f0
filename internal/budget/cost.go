package budget

import (
	"cmp"
	"math"
)

// A charge is what one route takes from one policy.
type charge struct {
	policy  *policy
	stated  float64
	cost    float64
	most    float64 // that any reading allows, or 0
	samples int     // in a row that have agreed with cost
	suspect bool    // the server has refused it while showing enough tokens
	assumed bool    // the route is new, and may not be under this policy at all
}

// enoughSamples is how many must agree before a cost is a fact. Any one may
// include what someone else spent.
const enoughSamples = 2

// tokens is never above the limit, or the request could never go.
func (c charge) tokens() float64 { return min(c.cost, c.policy.limit) }

// measurable reports whether readings may be taken for the route's cost. On a
// bucket a low one is someone else's spending, or another worker's bucket.
func (c charge) measurable() bool { return c.suspect || !isBucket(c.policy.refill) }

// needsMeasuring reports whether the route should run alone, so that its cost
// shows. A route that never comes twice is not worth it.
func (c charge) needsMeasuring() bool {
	p := c.policy
	return c.samples < 1 && !c.assumed && c.measurable() && (c.suspect || p.contention.present() || isLearned(p.refill))
}

// unsure reports whether the route may well cost less than is believed.
func (c charge) unsure() bool { return c.cost > c.stated && c.samples < enoughSamples }

// refused has the route measured again.
func (c *charge) refused(left float64) {
	c.suspect = c.suspect || left >= c.cost
	if left >= c.cost || !isBucket(c.policy.refill) {
		c.samples = 0
	}
}

// measure learns from a reading, and reports whether that changed the cost.
func (c *charge) measure(r reading, alone bool) bool {
	p, was := c.policy, c.cost
	if r.Cost > 0 {
		c.cost = r.Cost
		c.samples = enoughSamples
		return c.cost != was
	}
	if alone && c.measurable() {
		c.sample(r)
	}
	// It cannot cost more than has been missing after it.
	if missing := math.Floor(r.Limit - r.Remaining + p.rate()*r.took().Seconds()); missing >= 1 {
		c.most = min(cmp.Or(c.most, missing), missing)
		c.cost = min(c.cost, c.most)
	}
	return c.cost != was
}

// sample takes the cost of a request that ran alone: the level before it, less the level after.
func (c *charge) sample(r reading) {
	p := c.policy
	rates, gap := p.refill.rates(), r.sent.Sub(p.lastRead)
	least := min(math.Floor(p.level+rates.lo*gap.Seconds()), p.limit) - r.Remaining
	most := min(math.Ceil(p.level+rates.hi*(gap+2*r.took()+1).Seconds()-1e-6), p.limit) - r.Remaining
	// What others spend in a long gap would pass for cost.
	telling := gap <= max(minPatience, r.took())
	if !p.retryAt.IsZero() { // the level is a refusal's, and some say 0 whatever is left
		telling, most = true, math.Inf(1)
	}
	switch {
	case most < 1: // a reset, or another worker's bucket
	case c.cost > most:
		c.cost = most
		c.samples = 1
	case c.cost >= least:
		c.samples++
	case telling && c.samples < enoughSamples:
		c.cost = least
		c.samples = 1
	}
}
