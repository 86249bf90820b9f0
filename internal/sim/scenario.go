package sim

import (
	"fmt"
	"math"
	"math/rand/v2"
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

// A Client does jobs on a clock of its own, and remembers what it learns.
type Client interface {
	Now() time.Time
	Sleep(time.Duration)
	Run(Case, *Server) Result
}

// Play runs the history and then the job. The Ratio that it returns is of the
// job's time less the Allowance.
func (sc *Scenario) Play(c Client) Result {
	c.Sleep(seconds(sc.random.Float64())) // so that windows do not begin with a second
	s := NewServerOn(c.Now, sc.Policy, sc.seed)
	run := func(calls int) Result {
		return c.Run(Case{Policy: sc.Policy, Calls: calls, Callers: 2 * inFlight, Path: scenarioPath}, s)
	}
	for range sc.random.IntN(4) {
		calls := int(sc.between(1, min(2*sc.Policy.Capacity, 200)+1))
		run(calls)
		sc.History = append(sc.History, fmt.Sprint(calls, " calls"), sc.disturb(c, s, run))
	}

	length := jobLength
	for _, l := range sc.Policy.limits() {
		length = max(length, 4*l.window())
	}
	calls, floor := s.sizeJob(mostCalls, length)
	r := run(calls)
	r.Ratio = (r.Took - Allowance).Seconds() / floor.Seconds()
	sc.History = append(sc.History, fmt.Sprintf("%d calls in %v for a floor of %v, with %d refused and %d lost",
		calls, r.Took.Round(time.Second), floor.Round(time.Second), r.Refusals, r.Failures))
	return r
}

// disturb makes one thing happen, and says what. A client that has been told to
// wait for an hour cannot know of a restart, so one call follows each.
func (sc *Scenario) disturb(c Client, s *Server, run func(calls int) Result) string {
	switch sc.random.IntN(5) {
	case 0:
		gap := seconds(sc.between(1, 100_000))
		c.Sleep(gap)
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

func (sc *Scenario) String() string {
	var b strings.Builder
	for _, l := range sc.Policy.limits() {
		fmt.Fprintf(&b, "%v of %v per %v on %s/*, ", l.Algorithm, l.Capacity, l.window().Round(time.Millisecond), l.Prefix)
	}
	roundTrip := sc.Policy.roundTrip()
	return fmt.Sprintf("%s%v, %v away; %s", &b, sc.Policy.Dialect, roundTrip.Round(time.Millisecond), strings.Join(sc.History, ", "))
}
