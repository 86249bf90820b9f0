// Package sim runs a client against a model of a rate-limited server, in the
// virtual time of testing/synctest. The pacing tests and the pacing benchmark
// share it. It imports nothing of the client's.
package sim

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Dialect is how a server counts, and what it says of it.
type Dialect int

// The dialects.
const (
	Bucket Dialect = iota // RateLimit and RateLimit-Policy, as the Atlas sends them
	Window                // the same fields for a fixed window of Capacity/Refill seconds
	Legacy                // a bucket with X-RateLimit-Limit and -Remaining, and no refill rate
	Silent                // a bucket that sends only bare 429s
)

// Policy describes a server.
type Policy struct {
	Dialect  Dialect
	Capacity float64
	Refill   float64 // tokens a second
	Spent    float64 // at the start

	Workers   int                // with a bucket each; 0 means 1
	Neighbour float64            // requests a second from someone else
	Costs     map[string]float64 // by first path segment; 1 if absent
	Slots     int                // requests at once; 0 means any number
	Work      time.Duration      // that a request holds its slot for

	// Each way takes Latency, and an exponential delay with a mean of Jitter.
	Latency, Jitter time.Duration
}

// An Event is a request as the server saw it.
type Event struct {
	At      time.Duration
	Refused bool
}

// Server is an http.RoundTripper that answers as its Policy says.
type Server struct {
	mu       sync.Mutex
	policy   Policy
	random   *rand.Rand
	start    time.Time
	buckets  []bucket
	busy     int
	nextDoor time.Time // of the neighbour's next request
	events   []Event
}

type bucket struct {
	tokens float64
	at     time.Time // of tokens, or the start of the window
}

// NewServer returns a server whose chances follow from the seed.
func NewServer(p Policy, seed uint64) *Server {
	s := &Server{random: rand.New(rand.NewPCG(seed, 0)), start: time.Now()}
	s.Restart(p)
	return s
}

// Restart gives the server new buckets.
func (s *Server) Restart(p Policy) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.policy, s.nextDoor = p, time.Now()
	s.buckets = make([]bucket, max(p.Workers, 1))
	for i := range s.buckets {
		s.buckets[i] = bucket{p.Capacity - p.Spent, time.Now()}
	}
}

// Change alters the policy, and keeps what is in the buckets.
func (s *Server) Change(edit func(*Policy)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.catchUp(time.Now())
	edit(&s.policy)
	s.nextDoor = time.Now()
}

// Events returns the requests so far.
func (s *Server) Events() []Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.events)
}

// RoundTrip implements http.RoundTripper.
func (s *Server) RoundTrip(req *http.Request) (*http.Response, error) {
	if !sleep(req, s.delay()) {
		return nil, req.Context().Err()
	}
	resp, work := s.serve(req)
	if work > 0 {
		time.Sleep(work)
		s.mu.Lock()
		s.busy--
		s.mu.Unlock()
	}
	if !sleep(req, s.delay()) {
		return nil, req.Context().Err()
	}
	return resp, nil
}

func sleep(req *http.Request, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-req.Context().Done():
		return false
	}
}

func (s *Server) delay() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.policy.Latency + time.Duration(s.random.ExpFloat64()*float64(s.policy.Jitter))
}

// Cost returns what a path costs.
func (p Policy) Cost(path string) float64 {
	first, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return min(max(p.Costs[first], 1), p.Capacity)
}

func (s *Server) serve(req *http.Request) (resp *http.Response, work time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now, p := time.Now(), s.policy
	resp = &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: http.NoBody, Request: req}
	defer func() { s.events = append(s.events, Event{now.Sub(s.start), resp.StatusCode != http.StatusOK}) }()

	if p.Slots > 0 && s.busy >= p.Slots {
		resp.StatusCode = http.StatusServiceUnavailable
		resp.Header.Set("Retry-After", "1")
		return resp, 0
	}
	s.catchUp(now)
	b, cost := &s.buckets[s.random.IntN(len(s.buckets))], p.Cost(req.URL.Path)
	if b.tokens+1e-9 >= cost {
		b.tokens = max(b.tokens-cost, 0)
		if work = p.Work; work > 0 {
			s.busy++
		}
	} else {
		resp.StatusCode = http.StatusTooManyRequests
	}
	p.describe(resp, *b, cost, now)
	return resp, work
}

// catchUp applies the refill and the neighbour's requests up to now.
func (s *Server) catchUp(now time.Time) {
	for ; s.policy.Neighbour > 0 && !s.nextDoor.After(now); s.nextDoor = s.nextDoor.Add(seconds(1 / s.policy.Neighbour)) {
		b := &s.buckets[s.random.IntN(len(s.buckets))]
		if s.policy.refill(b, s.nextDoor); b.tokens >= 1 {
			b.tokens--
		}
	}
	for i := range s.buckets {
		s.policy.refill(&s.buckets[i], now)
	}
}

func (p Policy) window() time.Duration { return seconds(math.Ceil(p.Capacity / p.Refill)) }

func (p Policy) refill(b *bucket, now time.Time) {
	if p.Dialect != Window {
		b.tokens, b.at = min(p.Capacity, b.tokens+p.Refill*now.Sub(b.at).Seconds()), now
	} else if passed := now.Sub(b.at).Truncate(p.window()); passed > 0 {
		b.tokens, b.at = p.Capacity, b.at.Add(passed)
	}
}

// describe writes the headers for what is left in a bucket.
func (p Policy) describe(resp *http.Response, b bucket, cost float64, now time.Time) {
	h, refused := resp.Header, resp.StatusCode != http.StatusOK
	whole := func(n float64) string { return strconv.FormatInt(int64(n), 10) }
	reset, wait := (p.Capacity-b.tokens)/p.Refill, (cost-b.tokens)/p.Refill
	if p.Dialect == Window {
		reset = b.at.Add(p.window()).Sub(now).Seconds()
		wait = reset
	}
	switch p.Dialect {
	case Bucket, Window:
		h.Set("RateLimit-Policy", fmt.Sprintf(`"default";q=%s;w=%s`, whole(p.Capacity), whole(p.window().Seconds())))
		h.Set("RateLimit", fmt.Sprintf(`"default";r=%s;t=%s`, whole(b.tokens), whole(math.Ceil(reset))))
		if refused {
			h.Set("Retry-After", whole(max(1, math.Ceil(wait))))
		}
	case Legacy:
		h.Set("X-RateLimit-Limit", whole(p.Capacity))
		h.Set("X-RateLimit-Remaining", whole(b.tokens))
		if refused {
			h.Set("X-RateLimit-Remaining", "0")
			h.Set("X-RateLimit-Reset", whole(float64(now.Unix())+wait+1))
			h.Set("Retry-After", whole(wait+1))
		}
	case Silent:
	}
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }
