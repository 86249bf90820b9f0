package httpcache

import (
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/atlasgo/atlas-go/internal/origin"
)

const (
	// probeEvery is how often a server that is down is tried again.
	probeEvery = 5 * time.Second
	// forgetAfter is how long a failure says anything about a server.
	forgetAfter = time.Minute
)

// Outages is a circuit breaker for each origin, for the calls that have a stale
// answer to fall back on.
type Outages struct {
	mu    sync.Mutex
	tried *simplelru.LRU[origin.Origin, time.Time] // when each that is down last failed or was probed
}

// NewOutages starts with every server up.
func NewOutages() *Outages {
	return &Outages{tried: newLRU[origin.Origin, time.Time](maxOrigins, nil)}
}

// Observe records whether a call found its server failing.
func (s *Outages) Observe(o origin.Origin, failed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if failed {
		s.tried.Add(o, time.Now())
	} else {
		s.tried.Remove(o)
	}
}

// Down reports whether a server is known to be failing.
func (s *Outages) Down(o origin.Origin) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	tried, ok := s.tried.Peek(o)
	return ok && time.Since(tried) < forgetAfter
}

// Probe reports whether it is the caller's turn to try a server that is down.
func (s *Outages) Probe(o origin.Origin) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	tried, ok := s.tried.Peek(o)
	due := !ok || time.Since(tried) >= probeEvery
	if ok && due {
		s.tried.Add(o, time.Now())
	}
	return due
}
