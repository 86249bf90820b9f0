package budget

import "math"

// crowd is the caution that a quota calls for when it falls faster than our
// own requests explain: a neighbour spends from it, or workers count apart.
type crowd struct {
	reserve float64 // tokens to leave in the bucket
}

const (
	firstReserve   = 8
	reserveSeconds = 6 // of refill, at most, so a greedy neighbour cannot starve us
)

func (c *crowd) present() bool { return c.reserve > 1 }

// felt records a reading below the estimate. The reserve grows by how near
// the bottom that was, not by how wrong the estimate was: every client sees
// the same bottom, so they all settle on much the same reserve and share.
func (c *crowd) felt(left float64, refused bool, rate float64) {
	c.reserve = max(c.reserve*0.99, firstReserve)
	if danger := 2 + 1.5*math.Sqrt(c.reserve); left < danger {
		c.reserve += (danger - left) / 2
	}
	if refused {
		c.reserve *= 1.25
	}
	c.reserve = min(c.reserve, max(reserveSeconds*rate, 2*firstReserve))
}

// fade records a reading that held no surprise.
func (c *crowd) fade() {
	c.reserve *= 0.97
	if !c.present() {
		c.reserve = 0
	}
}

// caution allows for neighbours having as much in flight as we do, so that
// fewer go at once near the bottom.
func (c *crowd) caution(flying float64) float64 {
	if !c.present() {
		return 0
	}
	return 4 * flying
}
