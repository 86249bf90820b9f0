package atlas

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/atlasgo/atlas-go/internal/failure"
)

// An Observer is told of each call that enters a [Transport], whether or not it
// reaches the network. A redirect is a call of its own. It returns the context
// for the call, which reaches the base transport, and the hooks to run for it.
// Module otelatlas has one for OpenTelemetry.
type Observer func(ctx context.Context, call CallInfo) (context.Context, CallTrace)

// CallInfo describes a call. It holds no path and no query, which can hold
// what a user typed.
type CallInfo struct {
	Method   string
	Origin   string // as in [Budget]
	Route    string // a pattern such as "/postcodes/{postcode}", or "" unless a [Client] knows it
	Priority Priority
}

// CallTrace has the hooks for one call. Any may be nil. They run one at a time,
// though not always on the caller's goroutine, and should return quickly.
type CallTrace struct {
	Waited    func(Wait)    // after each wait
	Attempted func(Attempt) // after each request
	Done      func(Outcome) // last, once the header has come or the call has failed
}

// Wait is a time for which a call was held.
type Wait struct {
	// Reason is one of those of Budget.Waiting, "backoff" before a retry, or
	// "duplicate" for another call's request.
	Reason   string
	Start    time.Time
	Duration time.Duration
}

const waitDuplicate = "duplicate"

// Attempt is a request that was sent.
type Attempt struct {
	Number   int // from 1
	Start    time.Time
	Duration time.Duration // until its header came
	Status   int           // 0 with Err
	Err      error         // it matches [ErrUnreachable] if the network failed
	Cost     int           // the tokens that it is believed to have taken; 0 if it was refused
}

// Outcome is how a call ended.
type Outcome struct {
	Status int         // 0 with Err
	Header http.Header // of the response; not to be changed or kept
	Err    error       // its text can hold the URL's path
	Failed bool        // as Stats.Failed counts it
	Cache  CacheStatus

	// Sums over the call.
	Attempts int
	Cost     int
	Waited   time.Duration
}

// A trace runs the hooks of one call. Its methods do nothing on nil, and nothing
// after done, since a shared request can outlive the call that started it.
type trace struct {
	mu    sync.Mutex
	hooks []CallTrace
	sums  Outcome
}

func startTrace(ctx context.Context, observers []Observer, info CallInfo) (context.Context, *trace) {
	t := &trace{hooks: make([]CallTrace, len(observers))}
	for i, observe := range observers {
		ctx, t.hooks[i] = observe(ctx, info)
	}
	return ctx, t
}

// waited reports a wait that has just ended.
func (t *trace) waited(reason string, d time.Duration) {
	if t == nil || d <= 0 {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sums.Waited += d
	wait := Wait{Reason: reason, Start: time.Now().Add(-d), Duration: d}
	for _, h := range t.hooks {
		if h.Waited != nil {
			h.Waited(wait)
		}
	}
}

// attempted reports a request that has just ended.
func (t *trace) attempted(a attemptResult) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sums.Attempts++
	t.sums.Cost += a.cost
	attempt := Attempt{Number: t.sums.Attempts, Start: a.sent, Duration: time.Since(a.sent), Status: a.status, Err: a.err, Cost: a.cost}
	if failure.OfNetwork(a.err) && failure.TransientError(a.err) {
		attempt.Err = unreachableError{a.err}
	}
	for _, h := range t.hooks {
		if h.Attempted != nil {
			h.Attempted(attempt)
		}
	}
}

func (t *trace) done(o Outcome) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	o.Attempts, o.Cost, o.Waited = t.sums.Attempts, t.sums.Cost, t.sums.Waited
	for _, h := range slices.Backward(t.hooks) {
		if h.Done != nil {
			h.Done(o)
		}
	}
	t.hooks = nil
}
