package budget

import (
	"cmp"
	"slices"
	"time"
)

// Ahead names the policies that earlier requests are waiting for.
type Ahead struct {
	Saving  Scope // at a bucket the foreground can pass them, at half its rate
	Blocked Scope // they cannot be passed
}

// Admit says whether r may go now.
func (m *Model) Admit(now time.Time, r Request, ahead Ahead) Wait {
	var wait Wait
	for _, c := range m.charges(r) {
		p := c.policy
		if r.Shared && p == m.sharable() {
			continue
		}
		until, probe := p.readyAt(now, c, r, 0)
		if probe && p.inFlight > 0 { // an answer is due that may make it needless
			until, probe = sooner(p.refilledAt(now, c, r, 0), later(until, p.lastSent.Add(m.Patience())))
		}
		taken := (ahead.Saving|ahead.Blocked)&p.scope != 0
		if taken && ahead.Blocked&p.scope == 0 && !r.Yields && isBucket(p.refill) {
			until, taken = later(until, p.atHalfRate(c.tokens())), false
		}
		if until.After(now) || taken && (!probe || !p.mayNotCover(c)) {
			wait.Reason, wait.Until, wait.Scope = Tokens, later(wait.Until, until), wait.Scope|p.scope
		}
		if until.After(now) {
			wait.FirstFree = earlier(cmp.Or(wait.FirstFree, until), until)
		}
	}
	if wait.Reason != "" {
		if !wait.Until.After(now) {
			wait.Until = time.Time{}
		}
		return wait
	}
	if now.Before(m.throttle.next) {
		return Wait{Reason: Throttle, Until: m.throttle.next}
	}
	if !m.hasSlot(now, r) {
		return Wait{Reason: Slots}
	}
	if wait := m.awaitProbe(r); now.Before(wait.Until) {
		return wait
	}
	return Wait{}
}

// awaitProbe returns how long r must wait so that a request can run alone.
func (m *Model) awaitProbe(r Request) Wait {
	switch {
	case len(m.inFlight) == 0:
	case !m.open:
		return Wait{Reason: Probe, Until: m.nextProbe(r)}
	case m.inFlight[0].solo || m.needsMeasuring(r):
		return Wait{Reason: Probe, Until: m.inFlight[0].sent.Add(m.Patience()), Scope: Everything}
	}
	return Wait{}
}

// nextProbe returns when r may join requests that have had no answer. One may
// hang, so another like it goes each time the silence doubles. A slow route, or
// background work, says little of other calls.
func (m *Model) nextProbe(r Request) time.Time {
	const mostDoublings = 5
	next := m.inFlight[len(m.inFlight)-1].sent.Add(minPatience)
	var first time.Time
	like := 0
	for _, t := range m.inFlight {
		if t.req.Route == r.Route && t.req.Background == r.Background {
			first = cmp.Or(first, t.sent)
			next = first.Add(m.Patience() << min(like, mostDoublings))
			like++
		}
	}
	return next
}

// hasSlot reports whether r may add to the requests in flight. Background work
// leaves an eighth of the slots, and a route that is being slow leaves the last of many.
func (m *Model) hasSlot(now time.Time, r Request) bool {
	const many, slowRoundTrips = 8, 10
	slow := min(minPatience, slowRoundTrips*m.quickest)
	limit, share := m.slots.limit, max(m.slots.limit*7/8, 1)
	for _, t := range m.inFlight {
		if t.req.Background {
			share--
		}
		if m.slots.limit >= many && t.req.Route == r.Route && now.Sub(t.sent) > slow {
			limit = m.slots.limit - 1
		}
	}
	return len(m.inFlight) < limit && (share > 0 || !r.Yields)
}

func (m *Model) needsMeasuring(r Request) bool {
	return !r.Shared && slices.ContainsFunc(m.charges(r), charge.needsMeasuring)
}

// Earliest returns the soonest that r can go once requests that cost ahead have
// gone, if all that is unknown turns out well.
func (m *Model) Earliest(now time.Time, r Request, ahead float64) time.Time {
	earliest := now
	for _, c := range m.charges(r) {
		earliest = later(earliest, c.policy.earliest(now, c, r, ahead))
	}
	return earliest
}
