package sim

import (
	"cmp"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// A Case is a job for a client.
type Case struct {
	Name       string
	Policy     Policy
	Calls      int
	Callers    int              // 0 means 64
	Stated     bool             // the client is told each call's cost
	Transports int              // that the callers are spread over; 0 means 1
	Path       func(int) string // of each call; nil means /items/N

	// The targets.
	Ratio    float64
	Refusals int
}

// Result is how a client did.
type Result struct {
	Took     time.Duration
	Ratio    float64 // of that to the floor
	Refusals int
	Failures int
	Events   []Event
}

// PathOf returns the path of a call.
func (c Case) PathOf(i int) string {
	if c.Path == nil {
		return "/items/" + strconv.Itoa(i)
	}
	return c.Path(i)
}

// Floor returns the least time that the policy allows, with one worker and no
// time on the network.
func (c Case) Floor() time.Duration {
	p := c.Policy
	short := p.Spent - p.Capacity
	for i := range c.Calls {
		short += p.Cost(c.PathOf(i))
	}
	floor := seconds(short / (p.Refill - p.Neighbour))
	if p.Algorithm == FixedWindow {
		floor = time.Duration(math.Ceil(short/p.Capacity)) * p.window()
	}
	if p.Slots > 0 {
		floor = max(floor, time.Duration(c.Calls)*p.Work/time.Duration(p.Slots))
	}
	return floor
}

// Run does the job against a server. It must be called in a synctest bubble.
func (c Case) Run(s *Server, newTransport func(base http.RoundTripper) http.RoundTripper) Result {
	transports := make([]http.RoundTripper, max(c.Transports, 1))
	for i := range transports {
		transports[i] = newTransport(s)
	}
	var next, failures atomic.Int64
	var callers sync.WaitGroup
	start, earlier := time.Now(), len(s.Events())
	for caller := range cmp.Or(c.Callers, 64) {
		callers.Go(func() {
			for i := int(next.Add(1)); i <= c.Calls; i = int(next.Add(1)) {
				url := &url.URL{Scheme: "http", Host: "api.invalid", Path: c.PathOf(i - 1)}
				resp, err := transports[caller%len(transports)].RoundTrip(&http.Request{Method: http.MethodGet, URL: url, Header: http.Header{}})
				if err == nil {
					resp.Body.Close()
				}
				if err != nil || resp.StatusCode != http.StatusOK {
					failures.Add(1)
				}
			}
		})
	}
	callers.Wait()
	return c.Result(time.Since(start), int(failures.Load()), s.Events()[earlier:])
}

// Result sums up a run of the job.
func (c Case) Result(took time.Duration, failures int, events []Event) Result {
	return Result{
		Took: took, Ratio: took.Seconds() / c.Floor().Seconds(),
		Refusals: refusals(events), Failures: failures, Events: events,
	}
}

// Worst returns the worst of each figure, with the events of the first run.
func Worst(results []Result) Result {
	worst := results[0]
	for _, r := range results {
		worst.Ratio, worst.Refusals, worst.Failures = max(worst.Ratio, r.Ratio), max(worst.Refusals, r.Refusals), max(worst.Failures, r.Failures)
	}
	return worst
}

// LongestGap returns the longest time between two requests of the job.
func (r Result) LongestGap() (longest time.Duration) {
	for i := 1; i < len(r.Events); i++ {
		longest = max(longest, r.Events[i].At-r.Events[i-1].At)
	}
	return longest
}
