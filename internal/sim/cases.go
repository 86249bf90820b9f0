package sim

import (
	"strconv"
	"time"
)

// Atlas returns the public service's policy, as changed by edit.
func Atlas(edit func(*Policy)) Policy {
	p := Policy{Limit: Limit{Capacity: 600, Refill: 10}, Latency: 10 * time.Millisecond, Jitter: 15 * time.Millisecond}
	if edit != nil {
		edit(&p)
	}
	return p
}

// Nearby returns a server, 20 ms away, with one limit.
func Nearby(algorithm Algorithm, capacity float64, window time.Duration, dialect Dialect) Policy {
	return Policy{
		Limit:   Limit{Algorithm: algorithm, Capacity: capacity, Refill: capacity / window.Seconds()},
		Dialect: dialect, Latency: 10 * time.Millisecond,
	}
}

// Weights are the costs of the paths that Mixed gives.
var Weights = map[string]float64{"features": 5, "downloads": 50}

// Mixed makes every fifth call a page of features, every fiftieth a download
// and the rest tiles.
func Mixed(i int) string {
	switch n := strconv.Itoa(i); {
	case i%50 == 49:
		return "/downloads/" + n
	case i%5 == 4:
		return "/features/" + n
	default:
		return "/tiles/" + n
	}
}

func slots(n int) Policy {
	return Atlas(func(p *Policy) { p.Capacity, p.Refill, p.Slots, p.Work = 1e6, 1e5, n, 400*time.Millisecond })
}

// Cases are the jobs that the pacer is held to.
var Cases = []Case{
	{Name: "Atlas bucket, full", Policy: Atlas(nil), Calls: 3000, Ratio: 1.003},
	{Name: "Just over the burst", Policy: Atlas(nil), Calls: 700, Ratio: 1.04},
	{Name: "10 tokens left at the start", Policy: Atlas(func(p *Policy) { p.Spent = 590 }), Calls: 1000, Ratio: 1.005},
	{Name: "Another policy: 100, refill 3", Policy: Atlas(func(p *Policy) { p.Capacity, p.Refill = 100, 3 }), Calls: 700, Ratio: 1.005},
	{Name: "A neighbour takes 4 a second", Policy: Atlas(func(p *Policy) { p.Neighbour = 4 }), Calls: 3000, Ratio: 1.01, Refusals: 2},
	{Name: "Four transports, one address", Policy: Atlas(nil), Calls: 3000, Transports: 4, Ratio: 1.045, Refusals: 12},
	{Name: "Undisclosed costs: 1, 5, 50", Policy: Atlas(func(p *Policy) { p.Costs = Weights }), Calls: 1500, Path: Mixed, Ratio: 1.025, Refusals: 3},
	{Name: "Two workers, separate buckets", Policy: Atlas(func(p *Policy) { p.Workers = 2 }), Calls: 3000, Ratio: 0.45, Refusals: 6},
	{
		Name: "Two workers, stated mixed costs", Calls: 1500, Path: Mixed, Stated: true, Ratio: 0.5, Refusals: 5,
		Policy: Atlas(func(p *Policy) { p.Workers, p.Costs = 2, Weights }),
	},
	{Name: "16 slots, busy 503s", Policy: slots(16), Calls: 3000, Callers: 200, Ratio: 1.15},
	{Name: "6 slots, busy 503s", Policy: slots(6), Calls: 3000, Callers: 200, Ratio: 1.19, Refusals: 25},
	{Name: "Fixed window, 600 per 60 s", Policy: Atlas(func(p *Policy) { p.Algorithm = FixedWindow }), Calls: 2700, Ratio: 1.01},
	{
		Name: "X-RateLimit 60, refill unpublished", Calls: 360, Callers: 16, Ratio: 1.015,
		Policy: Atlas(func(p *Policy) { p.Dialect, p.Capacity, p.Refill = Legacy, 60, 1 }),
	},
}
