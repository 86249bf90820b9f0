package sim

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"
)

// An Everyday job is a plain one: a full limit of a usual size, nearby, and nobody else.
type Everyday struct {
	Policy Policy
	Calls  int
	seed   uint64
}

// EverydayJobs crosses the algorithms and dialects with eight policies and three lengths.
func EverydayJobs() (jobs []Everyday) {
	policies := []struct{ tokens, seconds float64 }{
		{20, 0.2}, {5, 1}, {50, 1}, {10, 5}, {100, 10}, {30, 60}, {600, 60}, {60, 3600},
	}
	for algorithm := range GCRA + 1 {
		for dialect := range Silent {
			for _, p := range policies {
				for _, limits := range []float64{1, 1.2, 6} {
					jobs = append(jobs, Everyday{
						Policy: Policy{
							Limit:   Limit{Algorithm: algorithm, Capacity: p.tokens, Refill: p.tokens / p.seconds},
							Dialect: dialect, Latency: 10 * time.Millisecond, Jitter: 2 * time.Millisecond,
						},
						Calls: int(math.Round(limits * p.tokens)), seed: uint64(len(jobs)),
					})
				}
			}
		}
	}
	return jobs
}

// Play does the job. It misses if it takes over 1.25 times the floor plus five
// seconds, or meets over three refusals.
func (e Everyday) Play(c Client) (r Result, missed bool) {
	c.Sleep(seconds(rand.New(rand.NewPCG(e.seed, 5)).Float64())) // so that windows do not begin with a second
	s := NewServerOn(c.Now, e.Policy, e.seed)
	_, floor := s.sizeJob(e.Calls, math.MaxInt64)
	r = c.Run(Case{Policy: e.Policy, Calls: e.Calls, Callers: inFlight}, s)
	r.Ratio = r.Took.Seconds() / floor.Seconds()
	return r, r.Took > floor*5/4+5*time.Second || r.Refusals > 3
}

func (e Everyday) String() string {
	p := e.Policy
	return fmt.Sprintf("%d calls, %v of %v per %v, %v", e.Calls, p.Algorithm, p.Capacity, p.window(), p.Dialect)
}
