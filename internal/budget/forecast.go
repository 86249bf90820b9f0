package budget

import "time"

// longestGuess is the longest that anything but a fact may hold a request.
// It is half of the transport's usual longest wait.
const longestGuess = time.Minute

// longestSaving is how long spare tokens are saved up for before one is spent
// on a probe. A learned rate may be far too low, and only a reading can tell.
const longestSaving = 15 * time.Minute

// readyAt returns when a request may go, after others that cost ahead, and
// whether it would go as a probe, without the tokens being there.
func (p *policy) readyAt(now time.Time, c charge, r Request, ahead float64) (_ time.Time, probe bool) {
	if p.testsGuess(now, c, r) {
		return now, true
	}
	return p.forecast(now, c, r, ahead)
}

// forecast is readyAt if the estimate is right.
func (p *policy) forecast(now time.Time, c charge, r Request, ahead float64) (_ time.Time, probe bool) {
	refilled := p.refilledAt(now, c, r, ahead)
	if refilled.Equal(now) {
		return now, false
	}
	probeAt := earlier(p.refill.probeAt(p.affordableAt(c.tokens()+r.Keep)), p.lastRead.Add(longestWait))
	if !p.retryAt.IsZero() && ahead <= 0 {
		probeAt = p.retryAt
	}
	return sooner(refilled, probeAt)
}

// sooner chooses between waiting for tokens and a probe. A zero time means never.
func sooner(refilled, probeAt time.Time) (_ time.Time, probe bool) {
	if !refilled.IsZero() && (probeAt.IsZero() || refilled.Before(probeAt)) {
		return refilled, false
	}
	return probeAt, true
}

// refilledAt returns when the estimate will cover a request, or zero if only a reading can raise it.
func (p *policy) refilledAt(now time.Time, c charge, r Request, ahead float64) time.Time {
	if p.refill == nil {
		return now
	}
	p.advance(now)
	cost, rate := c.tokens(), p.rate()
	short := ahead + p.inFlight + cost + p.spare(cost, r, float64(p.requests)) - p.tokens
	switch rounding := 1e-9 + p.limit*1e-12; {
	case short <= rounding:
		return now
	case rate == 0:
		return time.Time{}
	case isBucket(p.refill) && ahead == 0:
		// Slow requests hold tokens that a reading may have counted already. They
		// cannot take the bucket below empty, so half its rate is always safe.
		unheld := After(now, (cost+p.spare(cost, r, 0)-p.tokens)/rate)
		return earlier(After(now, short/rate), later(unheld, p.atHalfRate(cost)))
	}
	return After(now, short/rate)
}

// affordableAt returns when a probe can be paid for out of the spare tokens, or zero.
func (p *policy) affordableAt(tokens float64) time.Time {
	switch short := tokens + p.inFlight - p.tokens; {
	// A limit of 1 has no token to spare, so there a probe has to risk a refusal.
	case short <= 0, p.stated == 1 && p.window == 0 && !isLearned(p.refill):
		return p.at
	case p.rate() > 0:
		return later(After(p.at, short/p.rate()), p.lastRead.Add(longestSaving))
	}
	return time.Time{}
}

// atHalfRate returns when a request can follow the last, and leave as much as it takes.
func (p *policy) atHalfRate(cost float64) time.Time { return After(p.lastSent, 2*cost/p.rate()) }

// spare is how many tokens must be left after a request. Those left in a
// bucket are not lost unless it fills, so they take half the room at most.
func (p *policy) spare(cost float64, r Request, requests float64) float64 {
	room := p.limit - cost
	keep := min(r.Keep, room)
	own := p.refill.spare(p.limit, cost)
	if keepsTokens(p.refill) { // fewer go at once near the bottom, as only then can others' spending show
		own += min(requests, p.limit*precision)
	}
	spare := own
	if !r.Urgent {
		spare = p.contention.spare(own, requests, cost, p.refill)
	}
	return keep + min(spare, max((room-keep)/2, min(own, room-keep, 1)))
}

// earliest is readyAt at best: with no reserve, the last reading in place of
// the lower bound, and as many workers as there may be.
func (p *policy) earliest(now time.Time, c charge, r Request, ahead float64) time.Time {
	if p.refill == nil || isLearned(p.refill) {
		return now
	}
	if c.unsure() {
		c.cost = c.stated
	}
	r.Urgent = true
	p.advance(now)
	shown := min(p.workers.shown+p.rate()*now.Sub(p.lastRead).Seconds(), p.limit)
	until, _ := p.readyAt(now, c, r, ahead/p.workers.most()-p.inFlight-max(shown-p.tokens, 0))
	return until
}

// testsGuess reports whether a request should go at once, since the wait that
// it faces is long and may be needless.
func (p *policy) testsGuess(now time.Time, c charge, r Request) bool {
	guess := p.trust >= unread || p.trust == believed && c.unsure()
	if !guess && !p.mayNotCover(c) {
		return false
	}
	r.Keep = 0
	until, _ := p.forecast(now, c, r, 0)
	likelyWrong := p.trust == unusual || p.partial && p.mayNotCover(c)
	return until.Sub(now) > longestGuess || likelyWrong && until.After(now)
}

// mayNotCover reports whether a new route may yet prove to have a policy of its own.
func (p *policy) mayNotCover(c charge) bool {
	return c.assumed && p.trust != universal
}
