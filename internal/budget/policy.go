package budget

import (
	"math"
	"time"

	"github.com/atlasgo/atlas-go/internal/dialect"
)

// sureCost is the least that a request is taken to cost. It is a little under 1,
// so that an estimate that lags behind the readings creeps up on them.
const sureCost = 0.7

// A policy follows one of the server's limits.
//
// Its estimate, tokens, is a lower bound: a request is held against it when
// it leaves and deducted only when it ends, the latest that it can have been
// charged. With known costs and nobody else spending, it never exceeds the truth.
type policy struct {
	name      string
	partition string
	partial   bool  // the server has others, for other resources
	scope     Scope // of it alone
	routes    int   // that it is known to cover

	limit  float64 // as stated, or else the most that has been seen
	stated float64 // or dialect.Unknown
	window time.Duration

	tokens   float64 // as of at
	at       time.Time
	inFlight float64 // cost of the requests in flight
	requests int     // in flight
	lastSent time.Time
	spent    float64 // cost of the requests that have ended

	level    float64 // the estimate that the last reading alone gives
	lastRead time.Time
	retryAt  time.Time // that a refusal gave, until a request is served

	trust        trust
	longestReset time.Duration // among the readings that were believed
	lastReset    time.Duration // believed or not

	refill     refill // nil until the first reading
	contention contention
	workers    workers
}

// trust says whether the estimate is a fact, and if not, why.
type trust int

const (
	believed  trust = iota
	confirmed       // a request that tested it was refused
	universal       // and so was one on a new route

	// From here on it is a guess.
	unread    // it counts answers with no reading, which a cache may have given
	uncharged // it counts failed requests, which the server may not have
	unusual   // the last reading's reset was far beyond any other
)

// A hold is one request's claim on one policy.
type hold struct {
	policy *policy
	cost   float64
	alone  bool  // no other request under the policy has overlapped it
	late   bool  // its route was not known to be under the policy, so its readings may be far apart
	tests  trust // if it was sent to test a guess, what a refusal would establish

	// Of the requests that ended while it was in flight:
	least   float64 // the lowest reading, with what had come back by leastAt
	leastAt time.Time
	unread  float64 // the cost of those that brought none
}

// lowest returns the least that the overlapping requests can have left by now.
func (h hold) lowest() float64 {
	return h.least + h.policy.rate()*h.policy.at.Sub(h.leastAt).Seconds()
}

func newPolicy(now time.Time, q dialect.Quota, scope Scope) *policy {
	return &policy{
		name: q.Name, partition: q.Partition, partial: q.Partial, scope: scope, at: now, lastRead: now,
		limit: max(q.Limit, q.Remaining+1), stated: q.Limit, window: q.Window,
	}
}

// matches reports whether a quota is of this policy. Where there are no names,
// the limit is all that tells a route's policies apart.
func (p *policy) matches(q dialect.Quota) bool {
	return q.Name == p.name && q.Partition == p.partition && (q.Name != "" || q.Limit == p.stated)
}

func (p *policy) rate() float64 {
	if p.refill == nil {
		return 0
	}
	return p.refill.rates().lo
}

func (p *policy) advance(now time.Time) {
	p.tokens = min(p.limit, p.tokens+p.rate()*now.Sub(p.at).Seconds())
	p.at = now
	if w, ok := p.refill.(*window); ok && !w.fullAt.IsZero() && !now.Before(w.fullAt) && !p.contention.present() {
		p.tokens = p.limit
	}
}

// deduct accounts for a request whose answer had no reading.
func (p *policy) deduct(cost float64, failed bool) {
	p.tokens = max(p.tokens-cost, min(p.tokens, 0))
	p.level -= cost
	p.spent += cost
	p.trust = max(p.trust, unread)
	if failed {
		p.trust = uncharged
	}
}

// read learns from the reading of a request that was charged.
func (p *policy) read(r reading, h hold, c *charge, served bool) {
	fresh := p.adopt(r.Quota)
	trusted := p.trust < uncharged
	usual := p.judge(r.Reset, h.late)
	repriced := served && usual && c.measure(r, h.alone && trusted && !fresh)
	p.tokens -= h.cost
	p.spent += h.cost

	// Whichever request was charged last has shown the true level, and it is
	// this one or one that overlapped it. Those in flight may be counted already.
	p.level = min(r.Remaining, h.lowest()) - h.unread
	most := r.Remaining + r.abreast
	if rate := p.rate(); rate > 0 {
		most += 1 + rate*r.took().Seconds() // it is rounded down, and has grown since
	}
	p.lastRead, p.retryAt = r.ended, time.Time{}

	r.limit, r.cost, r.alone = p.limit, c.tokens(), h.alone
	r.supply = span{p.level + p.spent, r.Remaining + p.inFlight + p.spent}
	r.recounted = repriced || !trusted
	p.workers.observe(r, p.refill, p.requests)
	r.short = p.tokens > most && !repriced
	switch {
	case fresh:
		p.tokens, p.refill = p.level, choose(r)
		return
	case !usual:
		p.tokens = p.level
		return
	case r.recounted:
		p.tokens = p.level
	case r.short:
		p.contention.onFall(r, p.tokens-most)
		p.tokens = p.level
		p.contention.onShortfall(r.Remaining, p.rate(), 1)
	default:
		p.tokens += p.contention.onSurplus(p.level-p.tokens, h.cost-sureCost, p.refill)
	}
	p.refill = p.refill.observe(r)
}

// adopt takes the limit from a reading, and reports whether the policy has changed
// or has had no reading that could be believed.
func (p *policy) adopt(q dialect.Quota) bool {
	changed := q.Limit != dialect.Unknown && q.Limit != p.stated || q.Window != 0 && q.Window != p.window
	if changed {
		p.limit, p.stated, p.window, p.longestReset = q.Limit, q.Limit, q.Window, 0
	}
	p.limit = max(p.limit, q.Remaining, 1)
	return changed || p.refill == nil || p.trust == unusual && p.longestReset == 0
}

// judge reports whether to believe a reset. One far beyond any other is
// believed only when the next reading agrees.
func (p *policy) judge(reset time.Duration, afterGap bool) bool {
	expected := max(p.longestReset, p.window)
	if p.trust == unusual && !afterGap {
		expected = max(expected, p.lastReset)
	}
	p.lastReset = reset
	if reset > 2*expected+longestGuess {
		p.trust = unusual
		return false
	}
	p.trust, p.longestReset = believed, max(p.longestReset, reset)
	return true
}

// refuse learns from a refusal, and reports whether this policy was its cause.
func (p *policy) refuse(r reading, h hold, c *charge, retryAfter time.Duration) bool {
	fresh := p.adopt(r.Quota)
	r.refused, r.limit, r.cost = true, p.limit, c.tokens()
	r.supply.hi = r.Remaining + p.inFlight + p.spent
	switch {
	case fresh:
		p.tokens, p.level, p.refill = r.Remaining, r.Remaining, choose(r)
	case r.Remaining < r.cost: // or else it costs more than was believed, or another limit refused it
		p.refill = p.refill.observe(r)
	}
	if r.Remaining > 0 || !isLearned(p.refill) { // some such servers say 0 whatever is left
		p.tokens = min(p.tokens, r.Remaining)
	}
	if isBucket(p.refill) && !fresh && h.tests == believed {
		p.contention.onRefusal(r, p.rate())
	}
	c.refused(r.Remaining)
	p.workers.shown = r.Remaining
	if p.trust != universal {
		p.trust = h.tests
	}
	if retryAfter > 0 {
		p.retryAt = r.ended.Add(min(retryAfter, longestWait))
	}
	return r.Remaining < r.cost
}

// explains reports whether a Retry-After is just the time that a bucket takes to give some tokens.
func (p *policy) explains(retryAfter time.Duration, tokens float64) bool {
	return isBucket(p.refill) && retryAfter.Seconds() <= math.Ceil(tokens/p.rate())
}

func (p *policy) state(now time.Time) State {
	p.advance(now)
	s := State{Name: p.name, Limit: p.limit, Remaining: max(p.tokens-p.inFlight, 0), Rate: p.rate()}
	if w, ok := p.refill.(*window); ok {
		s.ResetAt = w.resetAt
	}
	return s
}
