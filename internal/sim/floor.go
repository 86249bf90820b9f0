package sim

import (
	"slices"
	"time"
)

// sizeJob returns how many calls, up to most, can start within a length of time,
// and their floor. That is the time of a caller
// who knows the limiters' state and is never refused. It cannot tell when in its
// round trip a request is charged, so it counts the token as gone from the start
// and as spent at the end. Nor can it hit the edge of a window that runs on the
// server's clock, so such a window lasts a round trip longer.
func (s *Server) sizeJob(most int, length time.Duration) (calls int, floor time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	type request struct {
		ends     time.Time
		limiters []*limiter
	}
	var flying []request
	var limiters []limiter
	roundTrip := s.policy.roundTrip()
	for _, l := range s.workers[0] {
		if l.Algorithm == FixedWindow || l.Algorithm == SlidingCounter {
			l.left(s.now())
			l.Refill = l.Capacity / (l.window() + roundTrip).Seconds()
		}
		limiters = append(limiters, l.clone())
	}
	start := s.now()
	for now := start; calls < most && now.Sub(start) < length; {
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
