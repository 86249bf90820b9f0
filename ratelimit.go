package atlas

import (
	"context"
	"errors"
	"slices"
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

// A pacer lets the requests of one budget through as fast as it allows.
//
// It decides only for the call at the head of its queue, and again whenever
// there is news, so what it learns applies to those already waiting. It has
// one timer and no goroutine.
type pacer struct {
	cfg    *config
	origin origin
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

// A pass lets one request go.
type pass struct {
	ticket *budget.Ticket
	sent   time.Time
	permit permit

	waited time.Duration
	reason budget.Reason
}

// acquire waits for the call's turn. Each pass must be given to settle.
func (p *pacer) acquire(ctx context.Context, pl *place) (pass, error) {
	p.mu.Lock()
	start := time.Now()
	if pl.number == 0 {
		p.arrivals++
		pl.number, pl.paused = p.arrivals, p.pause.total-p.pause.left(start)
	}
	if pl.denied = p.pause.denies(start, pl, p.cfg.maxWait); pl.denied == nil {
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
		err := p.explain(now, context.Cause(ctx))
		p.queue.remove(pl)
		p.dispatch(now)
		return pass{waited: now.Sub(start)}, err
	case pl.denied != nil:
		return pass{waited: time.Since(start)}, pl.denied
	}
	pl.pass.waited = pl.pass.sent.Sub(start)
	return pl.pass, nil
}

// dispatch lets calls go until the head has to wait.
func (p *pacer) dispatch(now time.Time) {
	for p.queue.len() > 0 {
		pl, due := p.queue.head(p.model.Cost)
		demand := pl.demand
		if pl.background && !due {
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

func (p *pacer) admit(now time.Time, demand budget.Request) budget.Wait {
	if p.pause.holds(now) {
		return budget.Wait{Reason: reasonPause, Until: p.pause.until}
	}
	if wait := p.model.Admit(now, demand); wait.Reason != "" {
		return wait
	}
	if p.ceiling != nil {
		if short := 1 - p.ceiling.TokensAt(now); short > 1e-9 {
			return budget.Wait{Reason: reasonCeiling, Until: budget.After(now, short/p.cfg.maxRate)}
		}
	}
	if demand.Shared {
		return p.sharing.admit(now, p, demand)
	}
	return budget.Wait{}
}

func (p *pacer) send(now time.Time, pl *place, demand budget.Request) {
	if p.ceiling != nil {
		p.ceiling.ReserveN(now, 1)
	}
	p.dismiss(pl, nil)
	pl.pass = pass{ticket: p.model.Send(now, demand), sent: now, permit: p.sharing.spend(), reason: p.held.Reason}
}

// dismiss ends a call's wait. The call wakes only once the lock is free.
func (p *pacer) dismiss(pl *place, denied *Error) {
	p.queue.remove(pl)
	if pl.denied = denied; pl.ready != nil {
		close(pl.ready)
	}
}

func (p *pacer) hold(now time.Time, wait budget.Wait) {
	p.held = wait
	switch {
	case wait.Until.IsZero(): // an answer will end it
	case p.timer == nil:
		p.timer = time.AfterFunc(wait.Until.Sub(now), p.wake)
	default:
		p.timer.Reset(wait.Until.Sub(now))
	}
}

func (p *pacer) wake() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dispatch(time.Now())
}

// settle learns from how a request ended.
func (p *pacer) settle(ps pass, v verdict) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	answer := v.Answer
	answer.Order = min(answer.Order, p.cfg.maxWait) // as the pause is
	p.model.Settle(now, ps.ticket, answer)
	p.answered = p.answered || v.status != 0
	switch {
	case v.ordered:
		p.order(now, v.Order, v.status)
	case v.Outcome == budget.Served || v.Outcome == budget.Answered:
		p.pause.atSuccess = p.pause.total - p.pause.left(now)
	}
	p.sharing.report(now, p, ps, v)
	p.dispatch(now)
}

// order pauses every call, and fails those that cannot wait so long.
func (p *pacer) order(now time.Time, d time.Duration, status int) {
	p.pause.extend(now, d, p.cfg.maxWait, status)
	for _, pl := range slices.Concat(p.queue.fore, p.queue.back) {
		if denied := p.pause.denies(now, pl, p.cfg.maxWait); denied != nil {
			p.dismiss(pl, denied)
		}
	}
}

// promote moves a call to the foreground.
func (p *pacer) promote(pl *place) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !pl.background || !pl.queued {
		pl.background = false
		return
	}
	p.queue.remove(pl)
	pl.background = false
	p.queue.add(pl)
	p.dispatch(time.Now())
}

// interrupted returns the error for a caller whose context ends while it waits
// for the call at pl.
func (p *pacer) interrupted(ctx context.Context, pl *place) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !pl.queued {
		return context.Cause(ctx)
	}
	return p.explain(time.Now(), context.Cause(ctx))
}

// explain names the rate limit if that is why a deadline passed in the queue.
func (p *pacer) explain(now time.Time, err error) error {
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

func (p *pacer) shortOfTokens(now time.Time) *Error {
	return &Error{
		Title: "rate limited", Detail: "not sent, as its turn would come after its deadline",
		RetryAfter: max(p.held.Until.Sub(now), 0), limited: true, cause: context.DeadlineExceeded,
	}
}

func (p *pacer) everAnswered() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.answered
}

func (p *pacer) cost(demand budget.Request) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return int(p.model.Cost(demand))
}
