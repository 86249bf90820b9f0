// Package budget decides when the next request to one server may go. It is
// pure logic: the caller brings the clock, the queue and the lock.
//
// docs/pacing.md explains the model.
package budget

import (
	"math"
	"slices"
	"time"

	"github.com/atlasgo/atlas-go/internal/dialect"
)

const (
	// patience is the longest that others wait for a request that was sent
	// alone to learn something.
	patience = time.Second
	// maxQuotas bounds the policies tracked for one server.
	maxQuotas = 8
	// maxAudits bounds the requests sent alone to measure a cost, so that
	// routes which never repeat are not sent one by one for ever.
	maxAudits = 64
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
	Reason Reason
	Until  time.Time // zero if only an answer can end the wait
}

// Request describes a request to the model.
type Request struct {
	Route  string
	Cost   float64 // as stated, at least 1
	Keep   float64 // tokens that it must leave for others
	Shared bool    // a shared budget paces it against the bucket that Bucket reports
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
	Outcome Outcome
	Quotas  []dialect.Quota
	Unread  bool          // it may have stated quotas that could not be used
	Order   time.Duration // the wait that a refusal ordered, or 0
}

// Ticket stands for a request in flight.
type Ticket struct {
	req     Request
	sent    time.Time
	number  uint64
	first   bool    // nothing was in flight when it left
	settled float64 // Model.settled when it left
	holds   []hold
	inline  [1]hold
}

// Model is what is known of one server's limits.
type Model struct {
	quotas   []*quota
	flying   []*Ticket
	slots    slots
	throttle throttle

	known     bool      // whether the server has shown its budget, or that it has none
	soloUntil time.Time // until then, the request in flight is to stay alone
	drainBy   time.Time // until then, an audit waits for those in flight
	audits    int
	sent      uint64
	lastSent  time.Time
	settled   float64 // stated cost of all requests that have ended
}

// New returns a model that allows at most maxInFlight requests at once.
func New(maxInFlight int) *Model {
	return &Model{slots: slots{limit: maxInFlight, most: maxInFlight}}
}

// Admit says whether r may go now.
func (m *Model) Admit(now time.Time, r Request) Wait {
	var longest Wait
	for _, q := range m.quotas {
		if r.Shared && q == m.sharable() {
			continue
		}
		w := q.admit(now, r, m.lastSent)
		if w.Reason != "" && (longest.Reason == "" || w.Until.After(longest.Until)) {
			longest = w
		}
	}
	switch {
	case longest.Reason != "":
		return longest
	case now.Before(m.throttle.next):
		return Wait{Throttle, m.throttle.next}
	case len(m.flying) == 0:
		return Wait{}
	case len(m.flying) >= m.slots.limit:
		return Wait{Reason: Slots}
	case now.Before(m.soloUntil):
		return Wait{Probe, m.soloUntil}
	case m.wantsAudit(r):
		if m.drainBy.IsZero() {
			m.drainBy = now.Add(patience)
		}
		if now.Before(m.drainBy) {
			return Wait{Probe, m.drainBy}
		}
	}
	return Wait{}
}

// wantsAudit reports whether r should run alone, so that its cost shows.
func (m *Model) wantsAudit(r Request) bool {
	return m.audits < maxAudits && !r.Shared &&
		slices.ContainsFunc(m.quotas, func(q *quota) bool { return q.doubts(r) })
}

// Send records that r has left.
func (m *Model) Send(now time.Time, r Request) *Ticket {
	m.sent++
	t := &Ticket{req: r, sent: now, number: m.sent, first: len(m.flying) == 0, settled: m.settled}
	audit := m.wantsAudit(r)
	if audit {
		m.audits++
	}
	if t.first && (audit || !m.known) {
		m.soloUntil = now.Add(patience)
	}
	t.holds = t.inline[:0]
	for _, q := range m.quotas {
		t.holds = append(t.holds, q.send(now, r))
	}
	m.flying = append(m.flying, t)
	m.lastSent, m.drainBy = now, time.Time{}
	m.throttle.send(now)
	return t
}

// Settle records how a request ended.
func (m *Model) Settle(now time.Time, t *Ticket, a Answer) {
	a.Quotas = a.Quotas[:min(len(a.Quotas), maxQuotas)]
	for _, reading := range a.Quotas {
		m.track(now, reading)
	}
	m.flying = slices.DeleteFunc(m.flying, func(other *Ticket) bool { return other == t })
	m.settled += t.req.Cost
	m.soloUntil = time.Time{}

	e := ending{Ticket: t, Answer: a, now: now, alone: t.first && t.number == m.sent, drained: len(m.flying) == 0}
	for _, h := range t.holds {
		h.quota.settle(e, h)
	}

	switch a.Outcome {
	case Served, Answered:
		m.known = true
		m.slots.succeeded(now)
		m.throttle.succeeded(now)
		if !a.Unread {
			m.quotas = slices.DeleteFunc(m.quotas, func(q *quota) bool { return q.expired(now) })
		}
	case Busy:
		m.slots.shrink(now, t.sent, len(m.flying))
	case Refused:
		if len(a.Quotas) == 0 {
			m.refusedBlind(e)
		}
	case Failed:
	}
}

// refusedBlind slows down for a refusal that shows no budget.
func (m *Model) refusedBlind(e ending) {
	if e.Order == 0 {
		m.throttle.slow(e.now, e.sent)
		return
	}
	m.known = false // one request tries the water when the pause ends
	m.slots.shrink(e.now, e.sent, len(m.flying))
}

// track starts on a policy that has not been seen before.
func (m *Model) track(now time.Time, reading dialect.Quota) {
	if slices.ContainsFunc(m.quotas, func(q *quota) bool { return q.name == reading.Name }) {
		return
	}
	if len(m.quotas) == maxQuotas {
		oldest := slices.MinFunc(m.quotas, func(a, b *quota) int { return a.readAt.Compare(b.readAt) })
		m.quotas = slices.DeleteFunc(m.quotas, func(q *quota) bool { return q == oldest })
	}
	q := newQuota(now, reading)
	for _, t := range m.flying {
		h := q.send(now, t.req)
		h.spent = t.settled - m.settled
		t.holds = append(t.holds, h)
	}
	m.quotas = append(m.quotas, q)
}

// Cost returns what r is believed to cost.
func (m *Model) Cost(r Request) float64 {
	if len(m.quotas) == 0 {
		return r.Cost
	}
	var most float64
	for _, q := range m.quotas {
		most = max(most, q.cost(r))
	}
	return most
}

// InFlight returns the number of requests that have not ended.
func (m *Model) InFlight() int { return len(m.flying) }

// State describes one policy.
type State struct {
	Limit     float64
	Remaining float64
	Rate      float64   // tokens a second; 0 for a window
	ResetAt   time.Time // of a window
}

// Tightest describes the policy with the least left, if there is any.
func (m *Model) Tightest(now time.Time) (State, bool) {
	tightest := State{Remaining: math.Inf(1)}
	for _, q := range m.quotas {
		if s := q.state(now); s.Remaining < tightest.Remaining {
			tightest = s
		}
	}
	if len(m.quotas) == 0 {
		return State{}, false
	}
	return tightest, true
}

// sharable returns the quota that a shared budget can follow, or nil: the
// first bucket with a published rate.
func (m *Model) sharable() *quota {
	for _, q := range m.quotas {
		if q.refill.kind == published {
			return q
		}
	}
	return nil
}

// Bucket returns what an answer's readings say of the bucket to be shared.
func (m *Model) Bucket(readings []dialect.Quota) (State, bool) {
	q := m.sharable()
	for _, r := range readings {
		if q != nil && r.Name == q.name {
			return State{Limit: q.limit, Remaining: r.Remaining, Rate: q.refill.rate}, true
		}
	}
	return State{}, false
}

// After returns the time some seconds from now, rounded up and within a day.
func After(now time.Time, seconds float64) time.Time {
	return now.Add(time.Duration(math.Ceil(min(seconds, longestWait.Seconds()) * float64(time.Second))))
}

// longestWait is the longest that absurd figures can hold requests back.
const longestWait = 24 * time.Hour
