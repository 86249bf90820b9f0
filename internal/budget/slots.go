package budget

import "time"

const (
	minCalm = 2 * time.Second
	maxCalm = 30 * time.Second
	// roundsPerStep is how often every slot must succeed before one more is tried.
	roundsPerStep = 2
	// probeSteps is the most steps that a try for the same limit takes. A refusal
	// after more is of a new limit, so the wait starts again from minCalm.
	probeSteps = 2
)

// slots is how many requests the server takes at once. Each try for one more
// risks a pause for everyone, so tries that fail come ever further apart.
type slots struct {
	limit, most int
	successes   int           // since the limit last changed
	steps       int           // taken upwards since the last refusal
	calm        time.Duration // to wait after a refusal
	shrunkAt    time.Time
}

func (s *slots) shrink(now, sent time.Time, stillFlying int) {
	if sent.Before(s.shrunkAt) { // part of a volley that has been answered for
		s.limit = max(min(s.limit, stillFlying), s.limit-1, 1)
		return
	}
	s.limit = max(min(s.limit-1, stillFlying), s.limit/2, 1)
	if s.steps > probeSteps {
		s.calm = 0
	}
	s.calm = min(max(2*s.calm, minCalm), maxCalm)
	s.shrunkAt, s.successes, s.steps = now, 0, 0
}

func (s *slots) succeeded(now time.Time) {
	if s.limit == s.most {
		return
	}
	s.successes++
	if s.successes >= roundsPerStep*s.limit && now.Sub(s.shrunkAt) >= s.calm {
		s.limit++
		s.steps++
		s.successes = 0
	}
}
