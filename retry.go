package atlas

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"math"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/atlasgo/atlas-go/internal/pacer"
	"github.com/atlasgo/atlas-go/internal/stall"
)

// tries is the state of a call's retry loop.
type tries struct {
	made     int
	failures int
	refusals int
	obeyed   time.Duration // waited because of refusals
	missed   time.Time     // when it could have gone on, had its deadline allowed

	// The last attempt, and the sleep before the next.
	resp    *http.Response
	err     error
	verdict attemptResult
	sleep   time.Duration
}

// retry sends the request until it has an answer worth returning.
func (c *call) retry(ctx context.Context) (*http.Response, error) {
	t := &c.tries
	t.resp, t.verdict, t.err = c.attempt(ctx)
	if c.again(ctx) && !c.loop(ctx) {
		return nil, context.Cause(ctx)
	}
	if early, ok := errors.AsType[unsentError](t.err); ok {
		return nil, early.error
	}
	return t.resp, t.err
}

// loop makes the further attempts, and reports false if it is cancelled between
// two. Most calls need none, and so never pay for it.
//
// go-retryablehttp is given only a stand-in for the request, because it would
// buffer and change the real one, follow its redirects and lose its last response.
func (c *call) loop(ctx context.Context) bool {
	t, more, first := &c.tries, true, true
	attempt := roundTripper(func(*http.Request) (*http.Response, error) {
		if !first {
			more = c.attemptAgain(ctx)
		}
		first = false
		return &http.Response{Body: http.NoBody}, nil
	})
	client := retryablehttp.Client{
		HTTPClient: &http.Client{Transport: attempt},
		RetryMax:   math.MaxInt,
		CheckRetry: func(context.Context, *http.Response, error) (bool, error) { return more, nil },
		Backoff:    func(_, _ time.Duration, _ int, _ *http.Response) time.Duration { return t.sleep },
	}
	standIn := &http.Request{URL: &url.URL{}}
	_, err := client.Do(&retryablehttp.Request{Request: standIn.WithContext(ctx)})
	return err == nil
}

// attemptAgain makes another attempt, and reports whether to make yet another.
func (c *call) attemptAgain(ctx context.Context) bool {
	t := &c.tries
	resp, v, err := c.attempt(ctx)
	if held, ok := errors.AsType[*pacer.Denied](err); ok && !t.verdict.refused && ctx.Err() == nil {
		// The last attempt may have had an effect, so its outcome stands.
		t.missed = time.Now().Add(held.RetryAfter)
		return false
	}
	t.resp, t.verdict, t.err = resp, v, err
	return c.again(ctx)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// again decides whether to make another attempt, and says why in the log.
func (c *call) again(ctx context.Context) bool {
	t := &c.tries
	if ctx.Err() != nil || !t.verdict.refused && !transient(t.verdict.status, t.err) {
		return false
	}
	wait, objection := c.nextWait()
	if objection == "" && c.misses(time.Now().Add(wait)) {
		objection, t.missed = "the wait would pass the deadline", time.Now().Add(wait)
	}
	outcome := slog.Int("status", t.verdict.status)
	if t.err != nil {
		outcome = slog.String("error", t.err.Error())
	}
	if objection != "" {
		c.log(ctx, slog.LevelInfo, "not retried", outcome, slog.String("because", objection), slog.Duration("wait", wait))
		return false
	}
	level := slog.LevelInfo
	if _, stalled := errors.AsType[stall.Error](t.err); stalled {
		level = slog.LevelWarn // whoever is waiting has heard nothing for a long time
	}
	c.log(ctx, level, "retrying", outcome, slog.Duration("wait", wait))
	c.t.counters.retried.Add(1)
	if t.sleep = wait; t.verdict.paused {
		// The pacer holds it along with all the others. It then goes first,
		// or they would spend what the wait has saved up for it.
		t.sleep = 0
		c.place.Promote()
	}
	if t.resp != nil {
		t.resp.Body = drain(t.resp.Body)
	}
	return true
}

// nextWait returns the wait before another attempt, and what stands against one.
func (c *call) nextWait() (wait time.Duration, objection string) {
	t := &c.tries
	switch {
	case hasBody(c.req) && c.req.GetBody == nil:
		return t.verdict.retryAfter, "its body cannot be sent again"
	case !t.verdict.limited && !c.idempotent():
		return t.verdict.retryAfter, "it is not idempotent"
	case t.verdict.refused:
		if wait = t.verdict.retryAfter; !t.verdict.paused {
			wait = backoff(t.refusals)
		}
		t.refusals++
		if t.obeyed += wait; t.obeyed > c.t.maxWait {
			return wait, "the wait would pass the longest allowed"
		}
		return wait, ""
	case t.failures >= c.retriesAllowed():
		return 0, "no retry is left"
	}
	t.failures++
	return backoff(t.failures - 1), ""
}

// retriesAllowed gives up sooner on a server that has never been reached,
// since its address is more likely wrong than its network.
func (c *call) retriesAllowed() int {
	op, ok := errors.AsType[*net.OpError](c.tries.err)
	if !ok || op.Op != "dial" && op.Op != "proxyconnect" || c.last.reached {
		return c.t.retries
	}
	if _, lookup := errors.AsType[*net.DNSError](op); lookup || op.Timeout() {
		return 0
	}
	return min(c.t.retries, 2)
}

func (c *call) idempotent() bool {
	h := c.req.Header
	return isSafe(c.req, c.Options) || c.req.Method == http.MethodPut || c.req.Method == http.MethodDelete ||
		h["Idempotency-Key"] != nil || h["X-Idempotency-Key"] != nil
}

func (c *call) attempt(ctx context.Context) (*http.Response, attemptResult, error) {
	req := c.req.WithContext(ctx)
	if c.tries.made++; c.tries.made > 1 && hasBody(req) {
		var err error
		if req.Body, err = req.GetBody(); err != nil {
			return nil, attemptResult{}, unsentError{err}
		}
	}
	resp, err := c.t.limiter.RoundTrip(req)
	if err == nil {
		if resp.Request = c.req; resp.StatusCode < 500 {
			c.t.releases.observe(c, resp.Header, c.last.sent)
		}
	}
	if _, early := errors.AsType[unsentError](err); early {
		return nil, attemptResult{}, err
	}
	return resp, c.last, err
}

// transient reports whether a failure may be gone by the next attempt.
func transient(status int, err error) bool {
	if err != nil {
		_, early := errors.AsType[unsentError](err)
		_, certificate := errors.AsType[*tls.CertificateVerificationError](err)
		_, notTLS := errors.AsType[tls.RecordHeaderError](err)
		op, _ := errors.AsType[*net.OpError](err)
		if early || certificate || notTLS || op != nil && op.Op == "remote error" {
			return false
		}
		// It knows net/http's errors for requests that can never be sent.
		retry, _ := retryablehttp.DefaultRetryPolicy(context.Background(), nil, &url.Error{Err: err})
		return retry
	}
	switch status {
	case http.StatusRequestTimeout, http.StatusTooEarly, http.StatusInternalServerError,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return false
}

// drain closes a body, first reading a short one so that its connection lives.
// It returns what it read.
func drain(body io.ReadCloser) io.ReadCloser {
	const drainTime, drainSize = 250 * time.Millisecond, 64 << 10
	cut := time.AfterFunc(drainTime, func() { body.Close() })
	text, _ := io.ReadAll(io.LimitReader(body, drainSize))
	if cut.Stop() {
		body.Close()
	}
	return io.NopCloser(bytes.NewReader(text))
}
