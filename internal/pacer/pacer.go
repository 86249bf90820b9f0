// Package pacer queues the requests of each budget, and lets them go as fast as
// the server allows. docs/pacing.md explains how it decides.
package pacer

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/atlasgo/atlas-go/internal/budget"
	"github.com/atlasgo/atlas-go/internal/dialect"
	"github.com/atlasgo/atlas-go/internal/origin"
)

// The reasons to wait that the budget model does not know.
const (
	reasonPause   budget.Reason = "pause"
	reasonCeiling budget.Reason = "ceiling"
	reasonShared  budget.Reason = "shared"
)

// A Pacer lets the requests of one budget through as fast as it allows.
//
// It decides only for the call at the head of its queue, and again whenever
// there is news, so what it learns applies to those already waiting. It has
// one timer and no goroutine.
type Pacer struct {
	cfg    *Config
	origin origin.Origin
	parser dialect.Parser

	mu       sync.Mutex
	model    *budget.Model
	queue    queue
	pause    pause
	ceiling  *rate.Limiter // or nil
	sharing  *sharing      // or nil
	held     budget.Wait   // what the head last had to wait for
	timer    *time.Timer
	arrivals uint64
	answered bool // whether the server has ever answered
}

// A Pass lets one request go.
type Pass struct {
	ticket *budget.Ticket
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
	pl.Background = pl.Background && !pl.promoted.Load()
	start := time.Now()
	if pl.number == 0 {
		p.arrivals++
		pl.number, pl.paused = p.arrivals, p.pause.total-p.pause.left(start)
	}
	if pl.denied = p.pause.denies(start, pl, p.cfg.MaxWait); pl.denied == nil {
		pl.ready = nil
		p.queue.add(pl)
		p.dispatch(start)
	}
	if pl.queued {
		pl.ready = make(chan struct{})
		p.mu.Unlock()
		select {
		case <-pl.ready:
		case <-ctx.Done():
		}
		p.mu.Lock()
	}
	defer p.mu.Unlock()

	switch {
	case pl.queued:
		now := time.Now()
		reason, err := p.held.Reason, p.explain(now, context.Cause(ctx))
		p.queue.remove(pl)
		p.dispatch(now)
		return Pass{Waited: now.Sub(start), Reason: reason}, err
	case pl.denied != nil:
		return Pass{Waited: time.Since(start), Reason: p.held.Reason}, pl.denied
	}
	pl.pass.Waited = pl.pass.Sent.Sub(start)
	return pl.pass, nil
}

// dispatch lets calls go until the head has to wait.
func (p *Pacer) dispatch(now time.Time) {
	for p.queue.len() > 0 {
		pl, due := p.queue.head(p.model.Cost)
		demand := pl.Demand
		if pl.Background && !due {
			demand.Keep = p.queue.holdback
		}
		demand.Shared = p.sharing.working()

		wait := p.admit(now, demand)
		switch {
		case wait.Reason == "":
			p.queue.served(pl, p.model.Cost(demand), due)
			p.send(now, pl, demand)
		case wait.Reason == budget.Tokens && pl.misses(wait.Until) && p.model.InFlight() == 0:
			// No answer is due that could bring better news.
			p.held = wait
			p.dismiss(pl, p.shortOfTokens(now))
		default:
			p.hold(now, wait)
			return
		}
	}
	p.sharing.giveBack(p)
	if p.timer != nil {
		p.timer.Stop()
	}
}

func (p *Pacer) admit(now time.Time, demand budget.Request) budget.Wait {
	if p.pause.holds(now) {
		return budget.Wait{Reason: reasonPause, Until: p.pause.until}
	}
	if wait := p.model.Admit(now, demand); wait.Reason != "" {
		return wait
	}
	if p.ceiling != nil {
		if short := 1 - p.ceiling.TokensAt(now); short > 1e-9 {
			return budget.Wait{Reason: reasonCeiling, Until: budget.After(now, short/p.cfg.MaxRate)}
		}
	}
	if demand.Shared {
		return p.sharing.admit(now, p, demand)
	}
	return budget.Wait{}
}

func (p *Pacer) send(now time.Time, pl *Place, demand budget.Request) {
	if p.ceiling != nil {
		p.ceiling.ReserveN(now, 1)
	}
	p.dismiss(pl, nil)
	pl.pass = Pass{Cost: int(p.model.Cost(demand)), Sent: now, Reason: p.held.Reason}
	pl.pass.ticket, pl.pass.permit = p.model.Send(now, demand), p.sharing.spend()
}

// dismiss ends a call's wait. The call wakes only once the lock is free.
func (p *Pacer) dismiss(pl *Place, denied *Denied) {
	p.queue.remove(pl)
	if pl.denied = denied; pl.ready != nil {
		close(pl.ready)
	}
}

func (p *Pacer) hold(now time.Time, wait budget.Wait) {
	p.held = wait
	switch {
	case wait.Until.IsZero(): // an answer will end it
	case p.timer == nil:
		p.timer = time.AfterFunc(wait.Until.Sub(now), p.wake)
	default:
		p.timer.Reset(wait.Until.Sub(now))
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
	now := time.Now()
	answer := v.Answer
	answer.Order = min(answer.Order, p.cfg.MaxWait) // as the pause is
	p.model.Settle(now, ps.ticket, answer)
	p.answered = p.answered || v.Status != 0
	switch {
	case v.Ordered:
		p.order(now, v.Order, v.Status)
	case v.Outcome == budget.Served || v.Outcome == budget.Answered:
		p.pause.atSuccess = p.pause.total - p.pause.left(now)
	}
	p.sharing.report(now, p, ps, v)
	p.dispatch(now)
}

// order pauses every call, and fails those that cannot wait so long.
func (p *Pacer) order(now time.Time, d time.Duration, status int) {
	p.pause.extend(now, d, p.cfg.MaxWait, status)
	for _, pl := range slices.Concat(p.queue.fore, p.queue.back) {
		if denied := p.pause.denies(now, pl, p.cfg.MaxWait); denied != nil {
			p.dismiss(pl, denied)
		}
	}
}

// promote moves a call to the foreground.
func (p *Pacer) promote(pl *Place) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !pl.Background || !pl.queued {
		pl.Background = false
		return
	}
	p.queue.remove(pl)
	pl.Background = false
	p.queue.add(pl)
	p.dispatch(time.Now())
}

// explain names the rate limit if that is why a deadline passed in the queue.
func (p *Pacer) explain(now time.Time, err error) error {
	switch {
	case !errors.Is(err, context.DeadlineExceeded):
		return err
	case p.pause.holds(now):
		return p.pause.error(now, err)
	case p.held.Reason == budget.Probe || p.held.Reason == budget.Slots:
		return err
	}
	return p.shortOfTokens(now)
}

func (p *Pacer) shortOfTokens(now time.Time) *Denied {
	return &Denied{RetryAfter: max(p.held.Until.Sub(now), 0), Cause: context.DeadlineExceeded}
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
	Origin       origin.Origin
	InFlight     int
	Queued       int
	Wait         budget.Wait // of the first call in the queue, or zero
}

// State returns a snapshot.
func (p *Pacer) State() State {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := State{Origin: p.origin, InFlight: p.model.InFlight(), Queued: p.queue.len()}
	s.State, _ = p.model.Tightest(time.Now())
	if s.Queued > 0 {
		s.Wait = p.held
	}
	return s
}
