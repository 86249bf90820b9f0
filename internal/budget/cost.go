package budget

import "math"

// A charge is what one route takes from one policy.
type charge struct {
	policy  *policy
	stated  float64
	cost    float64
	samples int  // in a row that have agreed with cost
	proved  bool // the server has refused it with tokens left
	assumed bool // the route is new, and may not be under this policy at all
}

// enoughSamples is how many must agree before a cost is a fact. Any one may
// include what someone else spent.
const enoughSamples = 2

// tokens is never above the limit, or the request could never go.
func (c charge) tokens() float64 { return min(c.cost, c.policy.limit) }

// needsMeasuring reports whether the route should run alone, so that its cost
// shows. A route that never comes twice is not worth it.
func (c charge) needsMeasuring() bool {
	return c.samples == 0 && !c.assumed && (c.policy.contention.present() || isLearned(c.policy.refill))
}

// unsure reports whether the route may well cost less than is believed.
func (c charge) unsure() bool { return c.cost > c.stated && c.samples < enoughSamples }

// refused has the route measured again.
func (c *charge) refused(left float64) { c.samples, c.proved = 0, c.proved || left >= c.cost }

// blameOthers takes back a cost that may have been someone else's spending.
// Only a refusal can raise it again.
func (c *charge) blameOthers() {
	if c.cost > c.stated && !c.proved {
		c.cost, c.samples = c.stated, enoughSamples
	}
}

// measure learns from a reading, and reports whether that changed the cost.
// A request that ran alone cost the level before it, less the level after.
func (c *charge) measure(r reading, p *policy, alone bool) bool {
	was := c.cost
	switch {
	case r.Cost > 0:
		c.cost, c.samples, c.proved = r.Cost, enoughSamples, true
	case alone && !p.refilled.After(p.lastRead):
		rates, gap := p.refill.rates(), r.sent.Sub(p.lastRead)
		least := min(math.Floor(p.level+rates.lo*gap.Seconds()), p.limit) - r.Remaining
		most := min(math.Ceil(p.level+rates.hi*(gap+2*r.took()+1).Seconds()-1e-6), p.limit) - r.Remaining
		if most < 1 {
			break // a reset, or another worker's bucket
		}
		// What others spend in a long gap would pass for cost.
		telling := gap <= max(minPatience, r.took()) || !p.retryAt.IsZero()
		switch {
		case c.cost > most:
			c.cost, c.samples = most, 1
		case c.cost >= least:
			c.samples++
		case telling && c.samples < enoughSamples:
			c.cost, c.samples = least, 1
		}
	}
	return c.cost != was
}
