package budget

import (
	"cmp"
	"slices"
	"time"
)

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
