// Package sim is a model of a rate-limited server, with jobs to run against it
// in virtual time. The pacing tests and the pacing benchmark share it. It
// imports nothing of the client's.
package sim

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// Policy describes a server.
type Policy struct {
	Limit
	Others  []Limit
	Dialect Dialect
	Spent   float64 // of the first limit, at the start

	Workers   int                // that each count apart; 0 means 1
	Neighbour float64            // requests a second from someone else
	Costs     map[string]float64 // by first path segment; 1 if absent
	Slots     int                // requests at once; 0 means any number
	Work      time.Duration      // that a request holds its slot for

	Down   bool // every request gets a 502, and is not charged
	Strays int  // how many of the next answers say that nothing is left for hours

	// Each way takes Latency, and an exponential delay with a mean of Jitter.
	Latency, Jitter time.Duration
}

func (p Policy) limits() []Limit { return append([]Limit{p.Limit}, p.Others...) }

func (p Policy) roundTrip() time.Duration { return 2 * (p.Latency + p.Jitter) }

// Cost returns what a path costs.
func (p Policy) Cost(path string) float64 {
	first, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return min(max(p.Costs[first], 1), p.Capacity)
}

// An Event is a request as the server saw it.
type Event struct {
	At      time.Duration
	Refused bool
}

// Server is an http.RoundTripper that answers as its Policy says.
type Server struct {
	now       func() time.Time
	mu        sync.Mutex
	policy    Policy
	random    *rand.Rand
	start     time.Time
	workers   [][]limiter
	busy      []time.Time // when each slot that is taken comes free
	neighbour time.Time   // of its next request
	events    []Event
}

// NewServer returns a server whose chances follow from the seed.
func NewServer(p Policy, seed uint64) *Server { return NewServerOn(time.Now, p, seed) }

// NewServerOn is [NewServer] with a clock of the caller's.
func NewServerOn(now func() time.Time, p Policy, seed uint64) *Server {
	s := &Server{now: now, random: rand.New(rand.NewPCG(seed, 0)), start: now()}
	s.Restart(p)
	return s
}

// Restart makes the server count afresh.
func (s *Server) Restart(p Policy) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.now()
	s.policy, s.neighbour = p, now
	s.workers = make([][]limiter, max(p.Workers, 1))
	for i := range s.workers {
		for _, l := range p.limits() {
			s.workers[i] = append(s.workers[i], newLimiter(l, now))
		}
		s.workers[i][0].take(now, p.Spent)
	}
}

// Change alters the policy, and keeps the tokens that are left.
func (s *Server) Change(edit func(*Policy)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.now()
	s.serveNeighbour(now)
	edit(&s.policy)
	s.neighbour = now
	for _, limiters := range s.workers {
		l := &limiters[0]
		if left := l.left(now); l.Limit != s.policy.Limit {
			*l = newLimiter(s.policy.Limit, now)
			l.take(now, max(l.Capacity-left, 0))
		}
	}
}

// Events returns the requests so far.
func (s *Server) Events() []Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.events)
}

// Refusals counts the requests so far that were not served.
func (s *Server) Refusals() int { return refusals(s.Events()) }

func refusals(events []Event) (n int) {
	for _, e := range events {
		if e.Refused {
			n++
		}
	}
	return n
}

// RoundTrip implements http.RoundTripper.
func (s *Server) RoundTrip(req *http.Request) (*http.Response, error) {
	if !sleep(req, s.Delay()) {
		return nil, req.Context().Err()
	}
	resp, work := s.Serve(req.URL.Path)
	resp.Request = req
	time.Sleep(work)
	if !sleep(req, s.Delay()) {
		return nil, req.Context().Err()
	}
	return resp, nil
}

func sleep(req *http.Request, d time.Duration) bool {
	if req.Context().Done() == nil {
		time.Sleep(d)
		return true
	}
	select {
	case <-time.After(d):
		return true
	case <-req.Context().Done():
		return false
	}
}

// Delay draws the time of one way over the network.
func (s *Server) Delay() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.policy.Latency + time.Duration(s.random.ExpFloat64()*float64(s.policy.Jitter))
}

// Serve answers a request that has just arrived. The answer leaves after work.
func (s *Server) Serve(path string) (resp *http.Response, work time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now, p := s.now(), &s.policy
	resp = &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: http.NoBody}
	defer func() { s.events = append(s.events, Event{now.Sub(s.start), resp.StatusCode != http.StatusOK}) }()

	s.busy = slices.DeleteFunc(s.busy, func(free time.Time) bool { return !free.After(now) })
	switch {
	case p.Down:
		resp.StatusCode = http.StatusBadGateway
		return resp, 0
	case p.Slots > 0 && len(s.busy) >= p.Slots:
		resp.StatusCode = http.StatusServiceUnavailable
		resp.Header.Set("Retry-After", "1")
		return resp, 0
	}
	s.serveNeighbour(now)
	limiters := covering(s.workers[s.random.IntN(len(s.workers))], path)
	wait := charge(limiters, now, p.Cost(path))
	readings := make([]reading, len(limiters))
	for i, l := range limiters {
		readings[i] = reading{l.Limit, max(l.left(now), 0), l.reset(now)}
	}
	switch {
	case wait > 0:
		resp.StatusCode = http.StatusTooManyRequests
	case p.Strays > 0 && len(readings) > 0:
		p.Strays--
		readings[0].left, readings[0].reset = 0, 60000*time.Second
	case p.Work > 0:
		s.busy = append(s.busy, now.Add(p.Work))
		work = p.Work
	}
	p.Dialect.write(resp.Header, now, readings, wait)
	return resp, work
}

func covering(limiters []limiter, path string) (covering []*limiter) {
	for i, l := range limiters {
		if strings.HasPrefix(path, l.Prefix) {
			covering = append(covering, &limiters[i])
		}
	}
	return covering
}

// charge takes a cost from all the limiters, or returns how long it is until it can.
func charge(limiters []*limiter, now time.Time, cost float64) (wait time.Duration) {
	for _, l := range limiters {
		wait = max(wait, l.wait(now, cost))
	}
	for i := 0; wait == 0 && i < len(limiters); i++ {
		limiters[i].take(now, cost)
	}
	return wait
}

// serveNeighbour applies the neighbour's requests up to now.
func (s *Server) serveNeighbour(now time.Time) {
	for ; s.policy.Neighbour > 0 && !s.neighbour.After(now); s.neighbour = s.neighbour.Add(seconds(1 / s.policy.Neighbour)) {
		charge([]*limiter{&s.workers[s.random.IntN(len(s.workers))][0]}, s.neighbour, 1)
	}
}
