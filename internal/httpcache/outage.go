package httpcache

import (
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/atlasgo/atlas-go/internal/origin"
)

const (
	// ProbeEvery is how often a server that is down is tried again, and how long
	// an answer proves that it is up.
	ProbeEvery = 5 * time.Second
	// forgetAfter is how long a failure says anything about a server.
	forgetAfter = time.Minute

	maxFailedResources = 4096
)

// Outages is a circuit breaker for each origin, for the calls that have a stale
// answer to fall back on.
//
// A server is down once a call fails and it has answered no other for a while.
// Further failures do not put off the probes. Nor can a broken resource take
// them all: the resources that have not failed have a turn of their own.
type Outages struct {
	mu      sync.Mutex
	servers *simplelru.LRU[origin.Origin, *server]
	failed  *simplelru.LRU[string, struct{}] // resources, until they are answered
}

type server struct {
	answered  time.Time
	downUntil time.Time

	// Each is closed and replaced to tell the calls under way to stop waiting.
	stopFailed  chan struct{} // those for resources that have failed, when an outage begins
	stopHealthy chan struct{} // the others, when one of their kind fails in an outage

	anyProbe     time.Time // when the next call may probe
	healthyProbe time.Time // when the next for a resource that has not failed may
}

// NewOutages starts with every server up.
func NewOutages() *Outages {
	return &Outages{
		servers: newLRU[origin.Origin, *server](maxOrigins, nil),
		failed:  newLRU[string, struct{}](maxFailedResources, nil),
	}
}

// server returns an origin's state. The lock must be held.
func (s *Outages) server(o origin.Origin) *server {
	srv, ok := s.servers.Get(o)
	if !ok {
		srv = &server{stopFailed: make(chan struct{}), stopHealthy: make(chan struct{})}
		s.servers.Add(o, srv)
	}
	return srv
}

// Answered records an answer that is no failure, which ends any outage.
func (s *Outages) Answered(o origin.Origin, resource string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failed.Remove(resource)
	srv := s.server(o)
	srv.answered = time.Now()
	srv.downUntil = time.Time{}
}

// Failed records a call that the server failed.
func (s *Outages) Failed(o origin.Origin, resource string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	srv, now, failedBefore := s.server(o), time.Now(), s.failed.Contains(resource)
	s.failed.Add(resource, struct{}{})
	if now.Sub(srv.answered) < ProbeEvery {
		return
	}
	if !now.Before(srv.downUntil) {
		close(srv.stopFailed)
		srv.stopFailed = make(chan struct{})
		srv.putOffProbes(now)
		if failedBefore { // which says little of the other resources
			srv.healthyProbe = now
		}
	}
	if !failedBefore {
		close(srv.stopHealthy)
		srv.stopHealthy = make(chan struct{})
	}
	srv.downUntil = now.Add(forgetAfter)
}

func (srv *server) putOffProbes(now time.Time) {
	srv.anyProbe = now.Add(ProbeEvery)
	srv.healthyProbe = now.Add(2 * ProbeEvery)
}

// Advice is what a call with a stale answer is to do.
type Advice int

// The kinds of advice.
const (
	Ask        Advice = iota // the server is up
	Probe                    // it is down, and this call is to try it once
	ServeStale               // it is down
)

// Advise says what a call is to do. With Ask it gives a channel that is closed
// if the server goes down, when the call should stop waiting.
func (s *Outages) Advise(o origin.Origin, resource string) (advice Advice, goesDown <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	srv, now, healthy := s.server(o), time.Now(), !s.failed.Contains(resource)
	due := !now.Before(srv.anyProbe)
	switch {
	case !now.Before(srv.downUntil) && healthy:
		return Ask, srv.stopHealthy
	case !now.Before(srv.downUntil):
		return Ask, srv.stopFailed
	case healthy && (due || !now.Before(srv.healthyProbe)):
		srv.putOffProbes(now)
	case due:
		srv.anyProbe = now.Add(ProbeEvery)
	default:
		return ServeStale, nil
	}
	return Probe, nil
}
