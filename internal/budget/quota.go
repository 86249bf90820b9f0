package budget

import (
	"slices"
	"time"

	"github.com/atlasgo/atlas-go/internal/dialect"
)

// A quota follows one policy of the server.
//
// Its estimate, tokens, is a lower bound: a request is held against it when
// it leaves and deducted only when it ends, the latest that it can have been
// charged. With known costs and no neighbour, it never exceeds the truth.
type quota struct {
	name  string
	limit float64

	tokens float64 // as of at
	at     time.Time
	flying float64 // cost of the requests in flight
	spent  float64 // cost of the requests that have ended

	readAt  time.Time // of the last reading
	probeAt time.Time // from then one request may go, whatever the estimate

	refill refill
	crowd  crowd
	costs  costs
	scope  scope
}

// A hold is one request's claim on one quota.
type hold struct {
	quota *quota
	cost  float64
	spent float64 // quota.spent when it left
}

// An ending is a request together with its answer.
type ending struct {
	*Ticket
	Answer
	now     time.Time
	alone   bool // it overlapped no other request
	drained bool // nothing is in flight any more
}

func (e ending) took() float64 { return e.now.Sub(e.sent).Seconds() }

func newQuota(now time.Time, reading dialect.Quota) *quota {
	return &quota{name: reading.Name, at: now, limit: max(reading.Limit, reading.Remaining+1)}
}

func (q *quota) advance(now time.Time) {
	q.tokens = min(q.limit, q.tokens+q.refill.rate*now.Sub(q.at).Seconds())
	q.at = now
}

// cost is never above the limit, or the request could never go.
func (q *quota) cost(r Request) float64 {
	if q.scope.exempts(r.Route) {
		return 0
	}
	return min(q.costs.of(r), q.limit)
}

// doubts reports whether r may cost something other than is believed.
func (q *quota) doubts(r Request) bool {
	return (q.crowd.present() || q.refill.kind == learned) && !q.costs.measured(r) && !q.scope.exempts(r.Route)
}

func (q *quota) admit(now time.Time, r Request, lastSent time.Time) Wait {
	if q.scope.exempts(r.Route) {
		return Wait{}
	}
	q.advance(now)
	cost := q.cost(r)
	short := cost + q.spare(cost, r.Keep) + q.flying - q.tokens
	soloUntil := lastSent.Add(patience)
	occupied := q.flying > 0 && now.Before(soloUntil)

	rounding := 1e-9 + q.limit*1e-12
	if short <= rounding {
		// Among neighbours, an old reading is good for one request only.
		if occupied && q.crowd.present() && lastSent.Sub(q.readAt) > patience {
			return Wait{Probe, soloUntil}
		}
		return Wait{}
	}

	q.costs.starved = true
	var until time.Time
	if q.refill.rate > 0 && q.tokens+short <= q.limit+rounding {
		until = After(now, short/q.refill.rate)
	}
	if q.refill.kind == published {
		return Wait{Tokens, until}
	}
	probeAt := q.probeAt
	if occupied && probeAt.Before(soloUntil) {
		probeAt = soloUntil
	}
	if !now.Before(probeAt) {
		return Wait{}
	}
	if until.IsZero() || probeAt.Before(until) {
		until = probeAt
	}
	return Wait{Tokens, until}
}

// spare is how many tokens must be left after a request. Those left in a
// bucket are not lost unless it fills, so they take half the room at most.
// Those left in a window are lost, so there only the caller's wish counts.
func (q *quota) spare(cost, keep float64) float64 {
	room := q.limit - cost
	keep = min(keep, room)
	var unseen float64
	if q.refill.kind == published { // a learned rate is already net of neighbours
		unseen = cost - 1 // they spend while a dear request saves up
	}
	caution := q.crowd.caution(q.flying, unseen)
	if q.refill.kind != window {
		// Fewer go at once near the bottom, as only then can a crowd show.
		caution = max(caution, q.flying) + max(q.refill.margin(cost), q.crowd.reserve)
	}
	return keep + min(caution, (room-keep)/2)
}

func (q *quota) send(now time.Time, r Request) hold {
	h := hold{q, q.cost(r), q.spent}
	q.flying += h.cost
	q.costs.send()
	if q.refill.kind == learned && q.probeAt.Before(now) {
		q.probeAt = now.Add(patience)
	}
	return h
}

func (q *quota) settle(e ending, h hold) {
	q.advance(e.now)
	q.flying -= h.cost
	overlap := q.spent - h.spent
	charged := e.Outcome != Refused && e.Outcome != Busy
	if charged {
		q.tokens -= h.cost
		q.spent += h.cost
	}

	i := slices.IndexFunc(e.Quotas, func(r dialect.Quota) bool { return r.Name == q.name })
	if i < 0 {
		q.tokens = max(q.tokens, -q.limit)
		q.costs.lose(e, charged)
		q.scope.omitted(e, q.tokens)
		return
	}
	q.scope.note(e.req.Route, true)
	reading := e.Quotas[i]
	fresh := q.refill.adopt(reading) || q.readAt.IsZero()
	if reading.Limit != dialect.Unknown {
		q.limit = reading.Limit
	}
	q.limit = max(q.limit, reading.Remaining, 1)

	// Any request that overlapped this one may have been charged before or
	// after it, so the reading gives only a range.
	level := span{reading.Remaining - overlap, reading.Remaining + 1 + q.flying}
	if charged {
		q.learn(e, h, reading, level, fresh)
	} else {
		q.refused(e, reading)
		q.correct(e, h, reading, level, fresh)
	}
	q.readAt = e.now
}

// learn takes what it can from the reading of a request that was charged.
func (q *quota) learn(e ending, h hold, reading dialect.Quota, level span, fresh bool) {
	q.refill.try(level, h.spent, q.spent)
	rolled := q.classify(e, reading)
	repriced := q.costs.learn(e, reading, q.refill.bounds(), q.limit, q.crowd.present())
	if q.refill.kind == window && !fresh && !rolled && e.sent.Before(q.refill.rolledAt) && level.hi < q.tokens {
		return // a late answer from the window before
	}
	full := 2*reading.Remaining-level.lo+q.flying+q.cost(e.req) >= q.limit-1
	if e.drained {
		level.lo = max(level.lo, q.costs.leftAtLeast())
	}
	if q.refill.kind == learned {
		if q.refill.measure(mark{e.sent, e.now, level, q.spent}, full, repriced) {
			q.costs.review() // they were measured without knowing the rate
		}
		q.probeAt = After(e.now, q.refill.nextProbe(q.limit-reading.Remaining))
	}
	q.correct(e, h, reading, level, fresh || repriced)
}

// correct moves the estimate if it has left the range that a reading allows.
func (q *quota) correct(e ending, h hold, reading dialect.Quota, level span, expected bool) {
	most := level.hi + q.refill.rate*e.took()
	if q.refill.kind == window {
		most-- // it holds no part of a token
	}
	switch {
	case expected:
		q.tokens = level.lo
	case q.tokens > most && q.refill.onTrial() && !e.req.Shared:
		q.refill.doubt()
		q.tokens, q.probeAt = level.lo, e.now.Add(min(reading.Reset, q.refill.window))
	case q.tokens > most || e.Outcome == Refused:
		q.tokens = min(q.tokens, level.lo)
		q.crowd.felt(level.hi-q.flying-1, e.Outcome == Refused, q.refill.rate)
		return
	case q.crowd.met && q.refill.kind == published:
		q.tokens += q.crowd.believe(level.lo-q.tokens, h.cost-0.7*e.req.Cost)
	default:
		q.tokens = max(q.tokens, level.lo)
	}
	q.crowd.fade()
}

// classify learns from a reading how the quota refills and when it resets.
// It reports whether a new window has begun.
func (q *quota) classify(e ending, reading dialect.Quota) bool {
	was := q.refill.kind
	q.refill.classify(reading)
	if q.refill.kind != window {
		return false
	}
	reset := min(reading.Reset, longestWait)
	if reading.Remaining < 1 && reset <= 0 {
		reset = patience
	}
	// Reset is rounded up, so the earliest of a window's readings is the best.
	at := e.now.Add(reset)
	rolled := was != window || !q.probeAt.After(e.sent) || at.Sub(q.probeAt) > time.Second+e.now.Sub(e.sent)
	late := e.sent.Before(q.refill.rolledAt) && q.probeAt.Sub(at) > 2*time.Second
	if rolled {
		q.refill.rolledAt = e.now
		q.costs.forgetLevel()
	}
	// Windows of one second all have the same Reset, so a new one may not show.
	if rolled || at.Before(q.probeAt) && !late || q.refill.window == time.Second {
		q.probeAt = at
	}
	return rolled
}

// refused learns from a refusal. Its reading is a ceiling and no more: some
// servers always say 0.
func (q *quota) refused(e ending, reading dialect.Quota) {
	q.costs.lose(e, false)
	if q.refill.kind == learned { // its samples may have been read with a wrong rate
		q.costs.doubt(e.req)
	}
	if q.readAt.IsZero() {
		q.refill.classifyRefusal(reading)
	}
	if !e.req.Shared {
		q.refill.doubt()
	}
	switch {
	case e.Order > 0:
		q.probeAt = e.now.Add(min(e.Order, longestWait))
	case reading.Reset > 0:
		q.probeAt = e.now.Add(min(reading.Reset, longestWait))
	default:
		q.probeAt = e.now.Add(patience)
	}
}

// expired reports whether the server has stopped mentioning the quota for
// longer than its last reading can matter.
func (q *quota) expired(now time.Time) bool {
	if q.readAt.Equal(now) {
		return false
	}
	if q.refill.kind == window {
		return !now.Before(q.probeAt)
	}
	return now.Sub(q.readAt) > max(q.refill.window, time.Minute)
}

func (q *quota) state(now time.Time) State {
	q.advance(now)
	s := State{Limit: q.limit, Remaining: max(q.tokens-q.flying, 0), Rate: q.refill.rate}
	if q.refill.kind == window {
		s.ResetAt = q.probeAt
	}
	return s
}
