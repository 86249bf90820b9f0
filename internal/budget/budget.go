// Package budget decides when the next request to one server may go. It is
// pure logic: the caller brings the clock, the queue and the lock.
//
// A server has policies, and each route's latest answer says which cover it
// (routes.go). A policy keeps a lower bound on the tokens left (policy.go), and
// one of three strategies says when more will come (refill.go). From those
// follow when a policy can pay (forecast.go) and when a request may go (admit.go).
// docs/pacing.md explains the whole.
package budget

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/atlasgo/atlas-go/internal/dialect"
)

const (
	// minPatience is the least that others wait for a request that went alone
	// to learn something. A slow server gets two round trips.
	minPatience = time.Second
	// longestWait is the longest that any figure can hold requests back.
	longestWait = 24 * time.Hour
)

// Reason says what a request is waiting for.
type Reason string

// The reasons.
const (
	Probe    Reason = "probe"    // an answer that will show the budget or a cost
	Tokens   Reason = "tokens"   // the budget to refill or reset
	Slots    Reason = "slots"    // one of the requests in flight to end
	Throttle Reason = "throttle" // the slower pace that bare 429s led to
)

// Wait is the verdict on a request. The zero Wait means that it may go.
type Wait struct {
	Reason    Reason
	Until     time.Time // zero if only an answer can end the wait
	Scope     Scope     // the policies that are short, or Everything if all others must wait too
	FirstFree time.Time // when the first of them no longer is, so that later requests may have it
}

// Request describes a request to the model.
type Request struct {
	Route  string
	Cost   float64 // as stated, at least 1
	Keep   float64 // tokens that it must leave for others
	Shared bool    // a shared budget paces it against the bucket of [Model.Bucket]

	Background bool // as its caller made it
	Yields     bool // it is still in the background, and has not been promoted
	Urgent     bool // it cannot wait for the reserve that is kept against others' spending
}

// Outcome is how a request ended.
type Outcome int

// The outcomes.
const (
	Failed   Outcome = iota // no answer, or a server error; it may have been charged
	Served                  // 2xx
	Answered                // any other status that the server charged for
	Refused                 // over the limit, and not charged
	Busy                    // over the server's capacity, and not charged
)

// Answer is what came back.
type Answer struct {
	Outcome    Outcome
	Quotas     []dialect.Quota
	Unread     bool          // it may have stated quotas that could not be used
	RetryAfter time.Duration // the wait that a refusal asked for, or 0
}

// Ticket stands for a request in flight.
type Ticket struct {
	req   Request
	sent  time.Time
	solo  bool // others wait for its answer
	holds []hold
}

// hold returns the request's hold on a policy, or nil.
func (t *Ticket) hold(p *policy) *hold {
	for i := range t.holds {
		if t.holds[i].policy == p {
			return &t.holds[i]
		}
	}
	return nil
}

// Model is what is known of one server's limits.
type Model struct {
	routes
	inFlight  []*Ticket     // the oldest first
	open      bool          // the latest answer was not a refusal, and there has been one
	roundTrip time.Duration // smoothed
	quickest  time.Duration // of recent round trips
	slots     slots
	throttle  throttle
}

// New returns a model that allows at most maxInFlight requests at once.
func New(maxInFlight int) *Model {
	return &Model{slots: slots{limit: maxInFlight, most: maxInFlight}}
}

// Patience returns how long an answer can be expected to take at most.
func (m *Model) Patience() time.Duration { return max(minPatience, 2*m.roundTrip) }

// Send records that r has left.
func (m *Model) Send(now time.Time, r Request) *Ticket {
	t := &Ticket{req: r, sent: now, solo: len(m.inFlight) == 0 && m.needsMeasuring(r)}
	for _, c := range m.charges(r) {
		h := m.place(t, c)
		switch guess := c.policy.testsGuess(now, c, r); {
		case guess && c.assumed:
			h.tests = universal
		case guess:
			h.tests = confirmed
		}
	}
	m.inFlight = append(m.inFlight, t)
	m.throttle.send(now)
	return t
}

// place holds a request's cost against a policy.
func (m *Model) place(t *Ticket, c charge) *hold {
	p := c.policy
	for _, other := range m.inFlight {
		if h := other.hold(p); h != nil {
			h.alone = false
		}
	}
	t.holds = append(t.holds, hold{policy: p, cost: c.tokens(), alone: p.inFlight == 0, least: math.Inf(1)})
	p.inFlight += c.tokens()
	p.requests++
	p.lastSent = later(p.lastSent, t.sent)
	return &t.holds[len(t.holds)-1]
}

// News is what an answer means for the requests that are waiting.
type News struct {
	Refusers Scope   // the policies that refused, or Everything if it does not say
	FromCost float64 // if not 0, the refusal says nothing of requests that cost less
	Rerouted bool    // its route's policies are not what was believed
	Surer    bool    // [Model.Earliest] may have moved for every call
}

// Settle records how a request ended.
func (m *Model) Settle(now time.Time, t *Ticket, a Answer) News {
	if a.Outcome == Served || a.Outcome == Answered {
		m.time(now.Sub(t.sent))
	}
	news := News{Rerouted: m.learnRoute(now, t, a)}
	m.inFlight = slices.DeleteFunc(m.inFlight, func(other *Ticket) bool { return other == t })
	for _, h := range t.holds {
		p := h.policy
		p.advance(now)
		p.inFlight -= h.cost
		p.requests--
		i := slices.IndexFunc(a.Quotas, p.matches)
		workers := p.workers.most()
		switch c := m.charge(t.req, p); {
		case a.Outcome == Busy || c == nil: // not charged
		case a.Outcome == Refused:
			if i >= 0 && p.refuse(reading{Quota: a.Quotas[i], sent: t.sent, ended: now}, h, c, a.RetryAfter) {
				news.Refusers |= p.scope
				if len(t.holds) == 1 && p.explains(a.RetryAfter, h.cost-a.Quotas[i].Remaining) {
					news.FromCost = h.cost
				}
			}
		case i < 0:
			m.overlapUnread(p, h.cost)
			p.deduct(h.cost, a.Outcome == Failed)
		default:
			r := reading{Quota: a.Quotas[i], sent: t.sent, ended: now, lead: m.lead()}
			r.abreast = m.overlap(p, r)
			h.alone = h.alone && !t.req.Shared // others' spending would pass for its cost
			p.read(r, h, c, a.Outcome == Served)
		}
		news.Surer = news.Surer || p.workers.most() < workers
	}
	m.adjustPace(now, t, a)
	if news.Refusers == 0 {
		news.Refusers = Everything
	}
	return news
}

// time records a round trip.
func (m *Model) time(took time.Duration) {
	const smoothing, forgetting = 8, 4096 // the first as in TCP
	if m.roundTrip == 0 {
		m.roundTrip = took // the quickest stays 0, as this one had to connect too
		return
	}
	m.roundTrip += (took - m.roundTrip) / smoothing
	m.quickest = min(took, cmp.Or(m.quickest, took)+took/forgetting)
}

// lead is how long before a reset a request may leave. The answer that told of
// the reset was on its way for part of a round trip, and the request will be
// for the rest.
func (m *Model) lead() time.Duration {
	// The rest allows for a trip quicker than any so far.
	const percent, margin = 80, 20 * time.Millisecond
	return max(m.quickest*percent/100-margin, 0)
}

// overlap tells the requests in flight under a policy what another has shown. It
// returns the cost of those that the reading may be excused for having counted.
// One that left long before is not among them, or slow routes would hide a neighbour.
func (m *Model) overlap(p *policy, r reading) (abreast float64) {
	const longBefore = 250 * time.Millisecond
	for _, t := range m.inFlight {
		h := t.hold(p)
		if h == nil {
			continue
		}
		h.least = min(h.lowest(), r.Remaining)
		h.leastAt = r.ended
		if !isBucket(p.refill) || r.sent.Sub(t.sent) < max(longBefore, r.took()) {
			abreast += h.cost
		}
	}
	return abreast
}

// overlapUnread tells them of a request that has ended with no reading.
func (m *Model) overlapUnread(p *policy, cost float64) {
	for _, t := range m.inFlight {
		if h := t.hold(p); h != nil {
			h.unread += cost
		}
	}
}

// learnRoute notes which policies an answer names, and holds against them the
// requests in flight that turn out to be theirs. It reports a surprise.
func (m *Model) learnRoute(now time.Time, t *Ticket, a Answer) bool {
	believed := scopeOf(m.charges(t.req))
	if !m.learn(now, t.req, a) {
		return false
	}
	for _, other := range m.inFlight {
		for _, c := range m.charges(other.req) {
			if other.hold(c.policy) == nil {
				m.place(other, c).late = true
			}
		}
	}
	return m.Scope(t.req) != believed
}

// adjustPace applies an answer to the limits that are not counted in tokens.
func (m *Model) adjustPace(now time.Time, t *Ticket, a Answer) {
	switch a.Outcome {
	case Served, Answered:
		m.open = true
		m.slots.succeeded(now)
		m.throttle.succeeded(now)
	case Busy:
		m.slots.shrink(now, t.sent, len(m.inFlight))
		if a.RetryAfter == 0 {
			m.throttle.refused(now, t.sent, false)
		}
	case Refused:
		m.open = false
		switch {
		case a.RetryAfter == 0:
			m.throttle.refused(now, t.sent, len(a.Quotas) == 0)
		case len(a.Quotas) == 0:
			m.slots.shrink(now, t.sent, len(m.inFlight))
		}
	case Failed:
	}
}

// Expected reports whether a refusal only confirms a wait that the request was
// sent to test. Such a request has lost nothing, and can simply wait after all.
func (t *Ticket) Expected(a Answer) bool {
	return a.Outcome == Refused && slices.ContainsFunc(t.holds, func(h hold) bool {
		return h.tests != believed && slices.ContainsFunc(a.Quotas, h.policy.matches)
	})
}

// Cost returns what r is believed to cost.
func (m *Model) Cost(r Request) float64 {
	var most float64
	for _, c := range m.charges(r) {
		most = max(most, c.tokens())
	}
	if most == 0 {
		return r.Cost
	}
	return most
}

// Capacity returns the most tokens that can be spent at once on requests like r,
// or 0 if no limit is known.
func (m *Model) Capacity(r Request) (least float64) {
	for _, c := range m.charges(r) {
		least = min(cmp.Or(least, c.policy.limit), c.policy.limit)
	}
	return least
}

// InFlight returns the number of requests that have not ended.
func (m *Model) InFlight() int { return len(m.inFlight) }

// State describes one policy.
type State struct {
	Name      string
	Limit     float64
	Remaining float64
	Rate      float64   // tokens a second; 0 for a window
	ResetAt   time.Time // of a window
}

// Tightest describes the policy with the least left, or none.
func (m *Model) Tightest(now time.Time) State {
	var tightest State
	for _, p := range m.policies {
		if s := p.state(now); p.routes > 0 && (tightest.Limit == 0 || s.Remaining < tightest.Remaining) {
			tightest = s
		}
	}
	return tightest
}

// sharable returns the policy that a shared budget can follow, or nil: the
// server's first bucket with a published rate.
func (m *Model) sharable() *policy {
	for _, p := range m.policies {
		if isBucket(p.refill) && p.routes > 0 && p.window > 0 {
			return p
		}
	}
	return nil
}

// Shares reports whether r is a matter for a shared budget. It is not if it has
// no policy, or would take tokens from a bucket that does not cover it.
func (m *Model) Shares(r Request) bool {
	if p := m.sharable(); p != nil {
		return m.charge(r, p) != nil
	}
	return m.known == nil || len(m.charges(r)) > 0
}

// Bucket returns what an answer says of the bucket to be shared.
func (m *Model) Bucket(quotas []dialect.Quota) (State, bool) {
	if p := m.sharable(); p != nil {
		if i := slices.IndexFunc(quotas, p.matches); i >= 0 {
			return State{Limit: p.limit, Remaining: quotas[i].Remaining, Rate: p.refill.rates().lo}, true
		}
	}
	return State{}, false
}

// After returns the time some seconds from now, rounded up and within a day.
func After(now time.Time, seconds float64) time.Time {
	return now.Add(time.Duration(math.Ceil(min(seconds, longestWait.Seconds()) * float64(time.Second))))
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
