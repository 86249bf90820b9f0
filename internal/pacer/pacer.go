// Package pacer queues the requests of each budget, and lets them go as fast as
// the server allows. docs/pacing.md explains how it decides.
package pacer

import (
	"context"
	"sync"
	"time"

	"github.com/atlasgo/atlas-go/internal/budget"
	"github.com/atlasgo/atlas-go/internal/dialect"
)

// A Pacer lets the requests of one budget through as fast as it allows. It is a
// [Scheduler] on the real clock, with one lock, one timer and no goroutine.
type Pacer struct {
	key    Key
	parser dialect.Parser

	mu sync.Mutex
	*Scheduler
	timer *time.Timer
}

func newPacer(cfg *Config, key Key) *Pacer {
	p := &Pacer{key: key, Scheduler: NewScheduler(cfg)}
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
	defer p.unlock()
	start := time.Now()
	p.Join(start, pl)
	p.dispatch(start)
	if pl.lane != nil {
		pl.ready = make(chan struct{})
		p.unlock()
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
		p.Leave(pl)
		p.dispatch(now)
		return Pass{Waited: now.Sub(start), Reason: pl.pass.Reason}, err
	case pl.denied != nil:
		return Pass{Waited: time.Since(start), Reason: pl.pass.Reason}, pl.denied
	}
	pl.pass.Waited = pl.pass.Sent.Sub(start)
	return pl.pass, nil
}

// dispatch lets calls go, and sets the timer for the next.
func (p *Pacer) dispatch(now time.Time) {
	switch wake := p.Dispatch(now); {
	case wake.IsZero() && p.timer != nil: // only an answer can change anything
		p.timer.Stop()
	case wake.IsZero():
	case p.timer == nil:
		p.timer = time.AfterFunc(wake.Sub(now), p.wake)
	default:
		p.timer.Reset(wake.Sub(now))
	}
}

// unlock ends a step that may have dispatched, and then warns of a long wait.
// A logger may be slow, or ask for statistics, so it never runs under the lock.
func (p *Pacer) unlock() {
	notice := p.notice
	p.notice = budget.Wait{}
	p.mu.Unlock()
	if notice.Reason != "" {
		p.cfg.Logger.Warn("calls are waiting for over a minute",
			"origin", p.key.Origin.String(), "for", string(notice.Reason), "until", notice.Until.Round(time.Second))
	}
}

func (p *Pacer) wake() {
	p.mu.Lock()
	defer p.unlock()
	p.dispatch(time.Now())
}

// Settle learns from how a request ended.
func (p *Pacer) Settle(ps Pass, v Verdict) {
	p.mu.Lock()
	defer p.unlock()
	now := time.Now()
	p.Scheduler.Settle(now, ps, v)
	p.dispatch(now)
}

// promote moves a call to the foreground.
func (p *Pacer) promote(pl *Place) {
	p.mu.Lock()
	defer p.unlock()
	waiting := pl.Background && pl.lane != nil
	pl.Background = false
	if waiting {
		p.requeue(pl)
		p.dispatch(time.Now())
	}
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
