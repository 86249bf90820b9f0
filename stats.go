package atlas

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/atlasgo/atlas-go/internal/failure"
	"github.com/atlasgo/atlas-go/internal/httpcache"
	"github.com/atlasgo/atlas-go/internal/stall"
)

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

// begin returns the context in which the layers run.
func (c *callState) begin(ctx context.Context) context.Context {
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
	c.attempts, c.last = c.attempts+1, a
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
	o := Outcome{Err: err, Failed: !errors.Is(failure.WithoutCause(req.Context(), err), context.Canceled)}
	if err == nil {
		o.Status, o.Header, o.Cache = resp.StatusCode, resp.Header, CacheStatus(resp.Header[CacheStatusHeader][0])
		// The 504 for only-if-cached is the answer to a question.
		o.Failed = o.Cache != CacheStale && c.last.refused || o.Status >= 500 && !httpcache.ParseDirectives(req.Header).OnlyIfCached
	}
	if o.Failed {
		c.reporter.failed.Add(1)
	}
	if o.Cache == CacheStale {
		c.reporter.stale.Add(1)
	}
	if o.Cache == CacheHit || o.Cache == CacheShared || o.Cache == CacheStale {
		c.reporter.cached.Add(1)
	}
	c.trace.done(o)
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
