// Package budget decides when the next request to one server may go. It is
// pure logic: the caller brings the clock, the queue and the lock.
//
// A server has policies, and each route's latest answer says which cover it
// (routes.go). A policy keeps a lower bound on the tokens left (policy.go), and
// one of three strategies says when more will come (refill.go). From those
// follow when a policy can pay (forecast.go) and when a request may go (admit.go).
// Every answer corrects all this (settle.go). docs/pacing.md explains the whole.
package budget

import (
	"math"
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
