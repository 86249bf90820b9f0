package sim

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Scenario is a server drawn by chance, a history, and then a job.
type Scenario struct {
	Policy  Policy
	History []string // what has happened, once Play has run
	seed    uint64
	random  *rand.Rand
}

const (
	inFlight  = 16   // the most that a client has at once
	mostCalls = 2000 // in a job, which otherwise lasts for jobLength or four windows
	jobLength = 10 * time.Minute
)

// Draw returns the scenario of a seed.
func Draw(seed uint64) *Scenario {
	sc := &Scenario{seed: seed, random: rand.New(rand.NewPCG(seed, 4))}
	roundTrip := seconds(sc.between(0.001, 10))
	p := Policy{Limit: sc.limit(), Dialect: Dialect(sc.random.IntN(int(Silent))), Latency: roundTrip * 9 / 20, Jitter: roundTrip / 20}
	other := sc.limit()
	other.Name = "other"
	switch sc.random.IntN(6) {
	case 0: // a second limit on every route
		p.Others = []Limit{other}
	case 1: // on some
		other.Prefix = "/search"
		p.Others = []Limit{other}
	case 2: // a limit for each
		p.Prefix, other.Prefix = "/items", "/search"
		p.Others = []Limit{other}
	}
	sc.Policy = p
	return sc
}

// between draws a number whose logarithm is uniform.
func (sc *Scenario) between(least, most float64) float64 {
	return least * math.Pow(most/least, sc.random.Float64())
}

func (sc *Scenario) limit() Limit {
	windows := []float64{0.25, 1, 2, 5, 10, 60, 60, 900, 3600}
	capacity := math.Floor(sc.between(1, 5000))
	return Limit{Algorithm: Algorithm(sc.random.IntN(int(GCRA) + 1)), Capacity: capacity, Refill: capacity / windows[sc.random.IntN(len(windows))]}
}

func scenarioPath(i int) string {
	if i%4 == 3 {
		return "/search/" + strconv.Itoa(i)
	}
	return "/items/" + strconv.Itoa(i)
}

// Allowance is the time that a job may take beyond a multiple of its floor.
const Allowance = 2 * time.Minute

// Play runs the history and then the job. The Ratio that it returns is of the
// job's time less the Allowance. It must be called in a synctest bubble.
func (sc *Scenario) Play(newTransport func(base http.RoundTripper) http.RoundTripper) Result {
	time.Sleep(seconds(sc.random.Float64())) // so that windows do not begin with a second
	s := NewServer(sc.Policy, sc.seed)
	transport := newTransport(s)
	run := func(calls int) Result {
		job := Case{Policy: sc.Policy, Calls: calls, Callers: 2 * inFlight, Path: scenarioPath}
		return job.Run(s, func(http.RoundTripper) http.RoundTripper { return transport })
	}
	for range sc.random.IntN(4) {
		calls := int(sc.between(1, min(2*sc.Policy.Capacity, 200)+1))
		run(calls)
		sc.History = append(sc.History, fmt.Sprint(calls, " calls"), sc.disturb(s, run))
	}

	calls, floor := s.sizeJob(2 * (sc.Policy.Latency + sc.Policy.Jitter))
	start := time.Now()
	r := run(calls)
	took := time.Since(start)
	r.Ratio = (took - Allowance).Seconds() / floor.Seconds()
	sc.History = append(sc.History, fmt.Sprintf("%d calls in %v for a floor of %v, with %d refused and %d lost",
		calls, took.Round(time.Second), floor.Round(time.Second), r.Refusals, r.Failures))
	return r
}

// disturb makes one thing happen, and says what. A client that has been told to
// wait for an hour cannot know of a restart, so one call follows each.
func (sc *Scenario) disturb(s *Server, run func(calls int) Result) string {
	switch sc.random.IntN(5) {
	case 0:
		gap := seconds(sc.between(1, 100_000))
		time.Sleep(gap)
		return fmt.Sprint("idle for ", gap.Round(time.Second))
	case 1:
		s.Change(func(p *Policy) { p.Down = true })
		run(int(sc.between(1, 100)))
		s.Change(func(p *Policy) { p.Down = false })
		return "an outage"
	case 2:
		s.Change(func(p *Policy) { p.Strays = 1 })
		run(1)
		return "a stray reading"
	case 3:
		changed := sc.limit()
		sc.Policy.Capacity, sc.Policy.Refill = changed.Capacity, changed.Refill
		sc.History = append(sc.History, "a new limit")
	}
	s.Restart(sc.Policy)
	run(4)
	return "a restart"
}

// sizeJob returns the calls of a job and its floor. That is the time of a caller
// who knows the limiters' state and is never refused. It cannot tell when in its
// round trip a request is charged, so it counts the token as gone from the start
// and as spent at the end. Nor can it hit the edge of a window that runs on the
// server's clock, so such a window lasts a round trip longer.
func (s *Server) sizeJob(roundTrip time.Duration) (calls int, floor time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	type request struct {
		ends     time.Time
		limiters []*limiter
	}
	var flying []request
	var limiters []limiter
	length := jobLength
	for _, l := range s.workers[0] {
		length = max(length, 4*l.window())
		if l.Algorithm == FixedWindow || l.Algorithm == SlidingCounter {
			l.left(time.Now())
			l.Refill = l.Capacity / (l.window() + roundTrip).Seconds()
		}
		limiters = append(limiters, l.clone())
	}
	start := time.Now()
	for now := start; calls < mostCalls && now.Sub(start) < length; {
		next := covering(limiters, scenarioPath(calls))
		var wait time.Duration
		for _, l := range next {
			held := 1.0
			for _, r := range flying {
				if slices.Contains(r.limiters, l) {
					held++
				}
			}
			wait = max(wait, l.wait(now, held))
		}
		switch {
		case wait == 0 && len(flying) < inFlight:
			flying = append(flying, request{now.Add(roundTrip), next})
			calls, floor = calls+1, now.Add(roundTrip).Sub(start)
		case len(flying) > 0 && (wait == 0 || wait >= flying[0].ends.Sub(now)):
			now = flying[0].ends
			charge(flying[0].limiters, now, 1)
			flying = flying[1:]
		default:
			now = now.Add(wait)
		}
	}
	return calls, floor
}

func (sc *Scenario) String() string {
	var b strings.Builder
	for _, l := range sc.Policy.limits() {
		fmt.Fprintf(&b, "%v of %v per %v on %s/*, ", l.Algorithm, l.Capacity, l.window().Round(time.Millisecond), l.Prefix)
	}
	roundTrip := 2 * (sc.Policy.Latency + sc.Policy.Jitter)
	return fmt.Sprintf("%s%v, %v away; %s", &b, sc.Policy.Dialect, roundTrip.Round(time.Millisecond), strings.Join(sc.History, ", "))
}
