package atlas

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/atlasgo/atlas-go/internal/callopt"
	"github.com/atlasgo/atlas-go/internal/failure"
	"github.com/atlasgo/atlas-go/internal/httpcache"
	"github.com/atlasgo/atlas-go/internal/stall"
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

	// Done runs last, once the header has come or the call has failed. For a
	// [Client] it waits for the body of a success, and reports one that breaks off.
	Done func(Outcome)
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
	Failed bool        // it is a refusal, a 5xx or an error other than a cancellation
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
	attempt := Attempt{
		Number: t.sums.Attempts, Start: a.sent, Duration: time.Since(a.sent),
		Status: a.status, Err: a.err, Cost: a.cost,
	}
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
	o.Attempts = t.sums.Attempts
	o.Cost = t.sums.Cost
	o.Waited = t.sums.Waited
	for _, h := range slices.Backward(t.hooks) {
		if h.Done != nil {
			h.Done(o)
		}
	}
	t.hooks = nil
}

// Stats is a snapshot of what a [Transport] has done, and of its budgets.
type Stats struct {
	Sent        int64         // requests, retries included
	Spent       int64         // tokens that they are believed to have taken
	Cached      int64         // calls that got their answer from the cache or from another call
	Stale       int64         // those of them that got a stale one
	Revalidated int64         // requests answered 304
	Refused     int64         // requests refused as over the limit or busy
	Retried     int64         // requests sent again
	Failed      int64         // calls that ended in a refusal, a 5xx or an error other than their cancellation
	Waited      time.Duration // in the queue, summed over calls

	// Budgets has one entry for each origin and credential, the last used first.
	Budgets []Budget
}

// Stats returns a snapshot. It sends nothing.
func (t *Transport) Stats() Stats {
	r := t.reporter
	return Stats{
		Sent: r.sent.Load(), Spent: r.spent.Load(), Cached: r.cached.Load(), Stale: r.stale.Load(),
		Revalidated: r.revalidated.Load(), Refused: r.refused.Load(), Retried: r.retried.Load(),
		Failed: r.failed.Load(), Waited: time.Duration(r.waited.Load()), Budgets: t.limiter.budgets(),
	}
}

// A reporter is where a Transport's calls are counted, logged and observed. The
// layers reach it through the methods of callState below.
type reporter struct {
	logger    *slog.Logger
	observers []Observer

	sent, spent, cached, stale, revalidated, refused, retried, failed, waited atomic.Int64
}

// begin returns the context in which the layers run. Observers, loggers, token
// functions and base transports get it too, and may make calls of their own with
// it. So of this call's options it keeps only the priority.
func (c *callState) begin(ctx context.Context) context.Context {
	if inherited := (callopt.Options{Priority: c.Priority}); c.Options != inherited {
		ctx = callopt.With(ctx, inherited)
	}
	if len(c.reporter.observers) > 0 {
		info := CallInfo{Method: c.method, Origin: c.origin.String(), Route: c.Route, Priority: Foreground}
		if c.Background() {
			info.Priority = Background
		}
		ctx, c.trace = startTrace(ctx, c.reporter.observers, info)
	}
	return context.WithValue(ctx, callKey{}, c)
}

// waited reports time spent in the pacer's queue.
func (c *callState) waited(ctx context.Context, reason string, d time.Duration) {
	if d > 0 {
		c.reporter.waited.Add(int64(d))
		c.trace.waited(reason, d)
		c.log(ctx, slog.LevelDebug, "waited", slog.String("for", reason), slog.Duration("time", d))
	}
}

// attempted reports a request that has left the queue, and keeps its result for
// the layers above.
func (c *callState) attempted(a attemptResult) {
	if isUnsent(a.err) {
		return
	}
	if a.refused {
		c.reporter.refused.Add(1)
	}
	if a.refused || failure.NotConnected(a.err) {
		a.cost = 0
	}
	c.attempts++
	c.last = a
	c.reporter.sent.Add(1)
	c.reporter.spent.Add(int64(a.cost))
	c.trace.attempted(a)
}

// retrying reports a retry after the response or the error.
func (c *callState) retrying(ctx context.Context, resp *http.Response, err error, wait time.Duration) {
	level := slog.LevelInfo
	if _, stalled := errors.AsType[stall.Error](err); stalled {
		level = slog.LevelWarn // whoever is waiting has heard nothing for a long time
	}
	c.reporter.retried.Add(1)
	c.log(ctx, level, "retrying", outcomeAttr(resp, err), slog.Duration("wait", wait))
}

// end reports what the caller gets.
func (c *callState) end(req *http.Request, resp *http.Response, err error) {
	if err != nil {
		o := errorOutcome(req.Context(), err)
		c.reporter.count(o)
		c.trace.done(o)
		return
	}
	o := Outcome{Status: resp.StatusCode, Header: resp.Header, Cache: CacheStatus(resp.Header[CacheStatusHeader][0])}
	// The 504 for only-if-cached is no failure.
	o.Failed = o.Cache != CacheStale && c.last.refused ||
		o.Status >= 500 && !httpcache.ParseDirectives(req.Header).OnlyIfCached
	c.reporter.count(o)
	if c.ObserveBody && c.trace != nil && o.Status < 300 {
		resp.Body = &observedBody{ReadCloser: resp.Body, ctx: req.Context(), trace: c.trace, outcome: o}
		return
	}
	c.trace.done(o)
}

func errorOutcome(ctx context.Context, err error) Outcome {
	return Outcome{Err: err, Failed: !errors.Is(failure.WithoutCause(ctx, err), context.Canceled)}
}

// An observedBody ends its call's trace when it breaks off or is closed.
type observedBody struct {
	io.ReadCloser
	ctx     context.Context
	trace   *trace
	outcome Outcome // if it does not break off
}

func (b *observedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		broken := errorOutcome(b.ctx, err)
		broken.Cache = b.outcome.Cache
		b.trace.done(broken)
	}
	return n, err
}

func (b *observedBody) Close() error {
	b.trace.done(b.outcome)
	return b.ReadCloser.Close()
}

// gaveUp counts a [Client]'s call that ends because its body broke off.
func (r *reporter) gaveUp(ctx context.Context, cause error) { r.count(errorOutcome(ctx, cause)) }

// count adds a call to the statistics.
func (r *reporter) count(o Outcome) {
	if o.Failed {
		r.failed.Add(1)
	}
	if o.Cache == CacheStale {
		r.stale.Add(1)
	}
	if o.Cache == CacheHit || o.Cache == CacheShared || o.Cache == CacheStale {
		r.cached.Add(1)
	}
}

// log names the call by its route, as its path can hold what a user typed.
func (c *callState) log(ctx context.Context, level slog.Level, message string, attrs ...slog.Attr) {
	if !c.reporter.logger.Enabled(ctx, level) {
		return
	}
	call := []slog.Attr{slog.String("method", c.method), slog.String("origin", c.origin.String())}
	if c.Route != "" {
		call = append(call, slog.String("route", c.Route))
	}
	c.reporter.logger.LogAttrs(ctx, level, message, append(call, attrs...)...)
}

func outcomeAttr(resp *http.Response, err error) slog.Attr {
	if err != nil {
		return slog.String("error", failure.Text(err))
	}
	return slog.Int("status", resp.StatusCode)
}
