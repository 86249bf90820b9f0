// Package pacer queues the requests of each budget, and lets them go as fast as
// the server allows. docs/pacing.md explains how it decides.
package pacer

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/atlasgo/atlas-go/internal/budget"
	"github.com/atlasgo/atlas-go/internal/dialect"
)

// The reasons to wait that the budget model does not know.
const (
	reasonPause   budget.Reason = "pause"
	reasonCeiling budget.Reason = "ceiling"
	reasonShared  budget.Reason = "shared"
)

// A Pacer lets the requests of one budget through as fast as it allows.
//
// It decides only for the first call of each lane, and again whenever there is
// news, so what it learns applies to those already waiting. It has one timer
// and no goroutine.
type Pacer struct {
	cfg    *Config
	key    Key
	parser dialect.Parser

	mu       sync.Mutex
	model    *budget.Model
	queue    queue
	pauses   []*pause
	ceiling  *rate.Limiter // or nil
	sharing  *sharing      // or nil
	timer    *time.Timer
	arrivals uint64
	answered bool // whether the server has ever answered
}

func newPacer(cfg *Config, key Key) *Pacer {
	p := &Pacer{cfg: cfg, key: key, model: budget.New(cfg.MaxInFlight), queue: queue{holdback: float64(cfg.Holdback)}}
	if cfg.MaxRate > 0 {
		p.ceiling = rate.NewLimiter(rate.Limit(cfg.MaxRate), 1)
	}
	if cfg.Shared != nil {
		p.sharing = newSharing(p)
	}
	return p
}

// A Pass lets one request go.
type Pass struct {
	ticket *budget.Ticket
	demand budget.Request
	permit permit

	Sent   time.Time
	Cost   int // as believed when it was sent
	Waited time.Duration
	Reason budget.Reason // of the wait
}

// Acquire waits for the call's turn, and its Pass must then be given to Settle.
// The error is a [*Denied] or the context's cause, and comes with the time waited.
func (p *Pacer) Acquire(ctx context.Context, pl *Place) (Pass, error) {
	pl.pacer.Store(p)
	p.mu.Lock()
	defer p.mu.Unlock()
	start := time.Now()
	pl.Background = pl.Background && !pl.promoted.Load()
	pl.ready, pl.pass, pl.denied = nil, Pass{}, nil
	first := pl.number == 0
	if first {
		p.arrivals++
		pl.number, pl.arrived = p.arrivals, start
	}
	if denied := p.pauseDenies(start, pl); denied != nil {
		return Pass{}, denied
	}
	p.enqueue(pl)
	p.dispatch(start)
	if first && pl.lane != nil {
		p.dismissIfHopeless(start, pl, pl.lane.cost-pl.cost)
	}
	if pl.lane != nil {
		pl.ready = make(chan struct{})
		p.mu.Unlock()
		select {
		case <-pl.ready:
		case <-ctx.Done():
		}
		p.mu.Lock()
	}

	switch {
	case pl.lane != nil:
		now := time.Now()
		err := p.explain(now, pl, context.Cause(ctx))
		p.dismiss(pl, nil)
		p.dispatch(now)
		return Pass{Waited: now.Sub(start), Reason: pl.pass.Reason}, err
	case pl.denied != nil:
		return Pass{Waited: time.Since(start), Reason: pl.pass.Reason}, pl.denied
	}
	pl.pass.Waited = pl.pass.Sent.Sub(start)
	return pl.pass, nil
}

func (p *Pacer) enqueue(pl *Place) {
	p.queue.add(pl, p.model.Scope(pl.Demand), p.model.Cost(pl.Demand))
}

// requeue moves a call to the lane that it now belongs in.
func (p *Pacer) requeue(pl *Place) {
	wait := pl.lane.wait
	p.queue.remove(pl)
	p.enqueue(pl)
	pl.lane.wait = wait
}

// dispatch lets calls go until every lane has to wait.
func (p *Pacer) dispatch(now time.Time) {
	wake, moved := p.serveOne(now)
	for moved {
		wake, moved = p.serveOne(now)
	}
	switch {
	case wake.IsZero() && p.timer != nil: // only an answer can change anything
		p.timer.Stop()
	case wake.IsZero():
	case p.timer == nil:
		p.timer = time.AfterFunc(wake.Sub(now), p.wake)
	default:
		p.timer.Reset(wake.Sub(now))
	}
}

// serveOne moves the first call that can be moved, or else returns when to try again.
func (p *Pacer) serveOne(now time.Time) (wake time.Time, moved bool) {
	var taken budget.Scope
	for _, pl := range p.queue.heads(make([]*Place, 0, 4)) {
		if pl.lane.scope != p.model.Scope(pl.Demand) {
			p.requeue(pl)
			return wake, true
		}
		demand := pl.Demand
		if pl.Background && !p.queue.due(pl) {
			demand.Keep = p.queue.holdback
		}
		demand.Shared = p.sharing.working() && p.model.Shares(demand)

		wait := p.admit(now, pl, demand, taken)
		if wait.Reason == "" {
			p.send(now, pl, demand)
			return wake, true
		}
		pl.lane.wait = wait
		if wait.Reason == budget.Tokens && pl.misses(wait.Until) && p.model.InFlight() == 0 {
			// No answer is due that could bring better news.
			p.dismiss(pl, shortOfTokens(now, wait.Until))
			return wake, true
		}
		if next := cmp.Or(wait.Eases, wait.Until); !next.IsZero() && (wake.IsZero() || next.Before(wake)) {
			wake = next
		}
		if wait.Reason == budget.Probe { // it needs every lane to stop
			for _, l := range p.queue.lanes {
				l.wait = wait
			}
			break
		}
		taken |= wait.Scope
	}
	return wake, false
}

func (p *Pacer) admit(now time.Time, pl *Place, demand budget.Request, taken budget.Scope) budget.Wait {
	if ps := p.pausing(now, demand); ps != nil {
		return budget.Wait{Reason: reasonPause, Until: ps.until}
	}
	if wait := p.model.Admit(now, demand, taken); wait.Reason != "" {
		return wait
	}
	if p.ceiling != nil {
		if short := 1 - p.ceiling.TokensAt(now); short > 1e-9 {
			return budget.Wait{Reason: reasonCeiling, Until: budget.After(now, short/p.cfg.MaxRate)}
		}
	}
	if demand.Shared {
		return p.sharing.admit(now, demand, pl.lane.cost, taken)
	}
	return budget.Wait{}
}

func (p *Pacer) send(now time.Time, pl *Place, demand budget.Request) {
	if p.ceiling != nil {
		p.ceiling.ReserveN(now, 1)
	}
	p.queue.served(pl)
	p.dismiss(pl, nil)
	cost := p.model.Cost(demand)
	if demand.Shared {
		pl.pass.permit = p.sharing.spend(cost)
	}
	pl.pass.Cost, pl.pass.Sent, pl.pass.demand, pl.pass.ticket = int(cost), now, demand, p.model.Send(now, demand)
}

// dismiss ends a call's wait. The call wakes only once the lock is free.
func (p *Pacer) dismiss(pl *Place, denied *Denied) {
	pl.pass.Reason, pl.denied = pl.lane.wait.Reason, denied
	p.queue.remove(pl)
	if pl.ready != nil {
		close(pl.ready)
	}
}

// dismissIfHopeless fails a call whose turn cannot come before its deadline,
// behind calls that cost ahead.
func (p *Pacer) dismissIfHopeless(now time.Time, pl *Place, ahead float64) {
	if pl.Deadline.IsZero() {
		return
	}
	if earliest := p.model.Earliest(now, pl.Demand, ahead); earliest.After(now) && pl.misses(earliest) {
		p.dismiss(pl, shortOfTokens(now, earliest))
	}
}

// regroup looks again at the calls of a route, after news of which policies cover
// it. A server's first answer is news for every route.
func (p *Pacer) regroup(now time.Time, route string) {
	ahead := make(map[*lane]float64)
	for _, pl := range p.queue.find(func(pl *Place) bool { return pl.Demand.Route == route || !p.answered }) {
		p.requeue(pl)
		p.dismissIfHopeless(now, pl, ahead[pl.lane])
		ahead[pl.lane] += pl.cost
	}
}

func (p *Pacer) wake() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dispatch(time.Now())
}

// Settle learns from how a request ended.
func (p *Pacer) Settle(ps Pass, v Verdict) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now, answer := time.Now(), v.Answer
	if !v.Expected {
		answer.RetryAfter = p.cfg.hold(v.RetryAfter)
	}
	news := p.model.Settle(now, ps.ticket, answer)
	switch {
	case v.Expected:
	case v.Refused():
		p.pause(now, news.Refusers, v.Pause, v.Status)
	case v.Outcome != budget.Failed:
		p.resume(now, ps.demand)
	}
	if news.Rerouted && p.queue.len > 0 {
		p.regroup(now, ps.demand.Route)
	}
	p.answered = p.answered || v.Status != 0
	p.sharing.report(now, ps, v, news)
	p.dispatch(now)
}

// promote moves a call to the foreground.
func (p *Pacer) promote(pl *Place) {
	p.mu.Lock()
	defer p.mu.Unlock()
	waiting := pl.Background && pl.lane != nil
	pl.Background = false
	if waiting {
		p.requeue(pl)
		p.dispatch(time.Now())
	}
}

// explain names the rate limit if that is why a deadline passed in the queue.
func (p *Pacer) explain(now time.Time, pl *Place, err error) error {
	if !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	if ps := p.pausing(now, pl.Demand); ps != nil {
		return ps.denied(now, err)
	}
	if wait := pl.lane.wait; wait.Reason != budget.Probe && wait.Reason != budget.Slots {
		return shortOfTokens(now, wait.Until)
	}
	return err
}

func shortOfTokens(now, until time.Time) *Denied {
	return &Denied{RetryAfter: max(until.Sub(now), 0), Cause: context.DeadlineExceeded}
}

// Answered reports whether the server has ever answered.
func (p *Pacer) Answered() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.answered
}

// Cost returns the tokens that a request is believed to take.
func (p *Pacer) Cost(demand budget.Request) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return int(p.model.Cost(demand))
}

// State is a snapshot of a Pacer.
type State struct {
	budget.State // of the policy with the least left, or zero
	Key
	InFlight int
	Queued   int
	Wait     budget.Wait // of the first call in the queue, or zero
}

// State returns a snapshot.
func (p *Pacer) State() State {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := State{State: p.model.Tightest(time.Now()), Key: p.key, InFlight: p.model.InFlight(), Queued: p.queue.len}
	if heads := p.queue.heads(nil); len(heads) > 0 {
		s.Wait = heads[0].lane.wait
	}
	return s
}

func (p *Pacer) idle() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.queue.len == 0 && p.model.InFlight() == 0
}
