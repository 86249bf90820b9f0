package atlas

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/atlasgo/atlas-go/internal/budget"
)

// unsent marks a failure before the network, which a retry would only repeat.
type unsent struct{ error }

func (u unsent) Unwrap() error { return u.error }

// attempt sends the request once, when the pacer lets it.
func (c *call) attempt(ctx context.Context) (*http.Response, verdict, error) {
	ps, err := c.pacer.acquire(ctx, &c.place)
	c.t.counters.waited.Add(int64(ps.waited))
	if err != nil {
		return nil, verdict{}, unsent{named(c.req, err)}
	}
	if ps.waited > 0 {
		c.log(ctx, slog.LevelDebug, "waited", slog.String("for", string(ps.reason)), slog.Duration("time", ps.waited))
	}

	var v verdict
	defer func() { c.pacer.settle(ps, v) }() // also if the base transport panics
	req, dog, err := c.outgoing(ctx, ps)
	if err != nil {
		return nil, v, unsent{err}
	}
	c.t.counters.sent.Add(1)
	c.tries.sent, c.tries.dog = ps.sent, dog
	resp, err := dog.watch(c.t.base.RoundTrip(req))
	if err != nil {
		return nil, v, err
	}
	resp.Request = c.req

	v = judge(resp, &c.pacer.parser, time.Now())
	if v.refused() {
		c.t.counters.refused.Add(1)
	}
	if v.ordered && v.Order == 0 {
		v.Order = backoff(c.tries.refusals)
	}
	if v.Outcome != budget.Failed {
		c.t.releases.observe(c, resp.Header, ps.sent)
	}
	return resp, v, nil
}

// outgoing makes the request for one attempt.
func (c *call) outgoing(ctx context.Context, ps pass) (*http.Request, *watchdog, error) {
	again := c.tries.made > 0
	if c.bearer && (again || ps.waited > time.Second) {
		if err := c.fetchToken(); err != nil {
			return nil, nil, err
		}
	}
	body := c.req.Body
	if again && hasBody(c.req) {
		var err error
		if body, err = c.req.GetBody(); err != nil {
			return nil, nil, err
		}
	}
	c.tries.made++
	ctx, dog := newWatchdog(ctx, c.t.stallTimeout)
	req := c.req.WithContext(ctx)
	if hasBody(req) {
		req.Body = &upload{body, dog}
	}
	return req, dog, nil
}

// named adds the request to an error from the pacer. One that has a request
// already is another call's, which came as the cause of a cancellation.
func named(req *http.Request, err error) error {
	if e, ok := errors.AsType[*Error](err); ok && e.URL == "" {
		e.Method, e.URL = req.Method, redact(req.URL)
	}
	return err
}
