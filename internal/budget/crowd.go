package budget

import "math"

// crowd is the caution that a quota calls for when it falls faster than our
// own requests explain: a neighbour spends from it, or workers count apart.
type crowd struct {
	reserve float64 // tokens to leave in the bucket
	met     bool    // whether there has ever been one

	streak  int     // of readings above the estimate
	surplus float64 // the least by which they were
}

const (
	firstReserve   = 8
	reserveSeconds = 6 // of refill, at most, so a greedy neighbour cannot starve us
	// goodStreak is how many readings in a row must bring good news. Any one
	// may be of another worker's bucket, but hardly all of them.
	goodStreak = 14
)

func (c *crowd) present() bool { return c.reserve > 1 }

// felt records a reading below the estimate. The reserve grows by how near
// the bottom that was, not by how wrong the estimate was: every client sees
// the same bottom, so they all settle on much the same reserve and share.
func (c *crowd) felt(left float64, refused bool, rate float64) {
	c.reserve, c.met, c.streak = max(c.reserve*0.99, firstReserve), true, 0
	if danger := 2 + 1.5*math.Sqrt(c.reserve); left < danger {
		c.reserve += (danger - left) / 2
	}
	if refused {
		c.reserve *= 1.25
	}
	c.reserve = min(c.reserve, max(reserveSeconds*rate, 2*firstReserve))
}

// fade records a reading that held no bad news.
func (c *crowd) fade() {
	c.reserve *= 0.97
	if !c.present() {
		c.reserve = 0
	}
}

// believe returns how far to raise the estimate for a reading that is surplus
// tokens above it. Up to overpaid of them need no streak to be believed.
func (c *crowd) believe(surplus, overpaid float64) float64 {
	if surplus <= 0 {
		c.streak = 0
		return 0
	}
	if c.streak++; c.streak == 1 || surplus < c.surplus {
		c.surplus = surplus
	}
	raise := min(surplus, max(overpaid, 0))
	if c.streak == goodStreak {
		raise, c.streak = max(raise, c.surplus), 0
	}
	c.surplus -= raise
	return raise
}

// caution allows for neighbours having as much in flight as we do, so that
// fewer go at once near the bottom, and for what they may take unseen.
func (c *crowd) caution(flying, unseen float64) float64 {
	if !c.present() {
		return 0
	}
	return 4*flying + unseen
}
