package budget

import (
	"math"
	"time"

	"github.com/atlasgo/atlas-go/internal/dialect"
)

const (
	maxRoutes  = 256
	maxSamples = 8
)

// costs learns what each route costs from requests that run alone: the cost
// is the level before, less the level after.
type costs struct {
	routes map[route]*price

	// When nothing is in flight, the request charged last is among those
	// that ended since the last one left, and shows the least.
	before  level // at the last such moment
	least   level // among the answers since the last request left
	spoiled bool  // one of those answers showed nothing
	starved bool  // since then a request has waited for tokens, so there were few to take
}

// A route is priced apart for each stated cost.
type route struct {
	name   string
	stated float64
}

type price struct {
	cost    float64
	samples []sample
}

// A level is a reading of what was left at some time between sent and ended.
type level struct {
	left        float64
	sent, ended time.Time
}

func (l level) known() bool { return !l.sent.IsZero() }

// A sample is kept raw, since the rate that it is read with may improve.
type sample struct {
	before, after float64
	gap           span // seconds of refill between the two
}

// cost returns the whole numbers that the sample allows, and the likeliest.
func (s sample) cost(rates span, limit float64) (allowed span, likely float64) {
	most, usual := limit, s.before
	if !math.IsInf(rates.hi, 1) {
		most = min(limit, math.Ceil(s.before+rates.hi*s.gap.hi))
		usual += (rates.lo + rates.hi) * (s.gap.lo + s.gap.hi) / 4
	}
	least := min(limit, math.Floor(s.before+rates.lo*s.gap.lo))
	return span{least - s.after, most - s.after}, min(usual, limit) - s.after
}

func (c *costs) of(r Request) float64 {
	if p := c.routes[route{r.Route, r.Cost}]; p != nil {
		return p.cost
	}
	return r.Cost
}

func (c *costs) measured(r Request) bool {
	p := c.routes[route{r.Route, r.Cost}]
	return p != nil && len(p.samples) > 0
}

// doubt has one route measured again.
func (c *costs) doubt(r Request) {
	if p := c.routes[route{r.Route, r.Cost}]; p != nil {
		p.samples = nil
	}
}

// review has every route measured again.
func (c *costs) review() {
	for _, p := range c.routes {
		p.samples = nil
	}
}

func (c *costs) send() { c.least, c.spoiled = level{}, false }

func (c *costs) forgetLevel() { c.before = level{} }

// leftAtLeast returns a floor under the level while nothing is in flight.
func (c *costs) leftAtLeast() float64 {
	if !c.before.known() {
		return math.Inf(-1)
	}
	return c.before.left
}

// lose records an ending that shows no level.
func (c *costs) lose(e ending, charged bool) {
	c.spoiled = true
	if charged || !e.alone {
		c.forgetLevel()
	}
}

// learn records a reading, and reports whether it changed a route's cost.
func (c *costs) learn(e ending, r dialect.Quota, rates span, limit float64, crowded bool) bool {
	was := c.of(e.req)
	switch {
	case e.Outcome != Served:
	case r.Cost > 0:
		p := c.price(e.req)
		p.cost, p.samples = r.Cost, append(p.samples[:0], sample{before: r.Cost})
	case e.alone && c.before.known() && !e.req.Shared:
		gap := span{e.sent.Sub(c.before.ended).Seconds(), e.now.Sub(c.before.sent).Seconds()}
		// What neighbours take during a long gap would pass for cost.
		s := sample{c.before.left, r.Remaining, gap}
		allowed, _ := s.cost(rates, limit)
		idle := !c.starved && gap.lo >= patience.Seconds()
		if (!idle || allowed.lo <= was) && (!crowded || !c.measured(e.req) || gap.lo <= e.took()) {
			c.price(e.req).add(s, rates, limit)
		}
	case r.Limit-r.Remaining == 1 && !c.measured(e.req):
		c.price(e.req).add(sample{before: limit, after: r.Remaining}, rates, limit)
	}

	if !c.least.known() || r.Remaining < c.least.left {
		c.least = level{r.Remaining, e.sent, e.now}
	}
	c.before, c.starved = level{}, false
	if e.drained && !c.spoiled {
		c.before = level{c.least.left, c.least.sent, e.now}
	}
	return c.of(e.req) != was
}

func (c *costs) price(r Request) *price {
	key := route{r.Route, r.Cost}
	if p := c.routes[key]; p != nil {
		return p
	}
	if c.routes == nil {
		c.routes = make(map[route]*price)
	}
	if len(c.routes) >= maxRoutes {
		c.evict()
	}
	p := &price{cost: r.Cost}
	c.routes[key] = p
	return p
}

// evict drops a route, if possible one that costs what it states.
func (c *costs) evict() {
	var victim route
	for key, p := range c.routes {
		if victim = key; p.cost == key.stated {
			break
		}
	}
	delete(c.routes, victim)
}

// add moves the cost if the recent samples rule it out, or are enough to say
// which is likeliest. Neighbours can only add to a sample, so the lowest
// ceiling stands and samples above it do not.
func (p *price) add(s sample, rates span, limit float64) {
	if allowed, _ := s.cost(rates, limit); allowed.hi < 1 {
		return // a reset, or another worker's bucket
	}
	if len(p.samples) == maxSamples {
		p.samples = append(p.samples[:0], p.samples[1:]...)
	}
	p.samples = append(p.samples, s)

	all := span{1, math.Inf(1)}
	for _, s := range p.samples {
		allowed, _ := s.cost(rates, limit)
		all.hi = max(min(all.hi, allowed.hi), 1)
	}
	var sum, weights float64
	for _, s := range p.samples {
		if allowed, likely := s.cost(rates, limit); allowed.lo <= all.hi {
			all.lo = max(all.lo, allowed.lo)
			width := max(allowed.hi-allowed.lo, 0) + 1
			sum += likely / (width * width)
			weights += 1 / (width * width)
		}
	}
	if p.cost < all.lo || p.cost > all.hi || len(p.samples) == maxSamples {
		p.cost = min(max(math.Round(sum/weights), all.lo), all.hi)
	}
}
