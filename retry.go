package atlas

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"math"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/atlasgo/atlas-go/internal/failure"
	"github.com/atlasgo/atlas-go/internal/pacer"
)

// retryTransport sends a request again after a refusal or a transient failure.
// The loop is go-retryablehttp's, and the policy ours.
type retryTransport struct {
	next    http.RoundTripper
	retries int
	maxWait time.Duration
}

func (t *retryTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.RequestURI != "" { // a server's request, which an http.Client would refuse
		forwarded := *req
		forwarded.RequestURI = ""
		req = &forwarded
	}
	loop := retryLoops.Get().(*retryLoop)
	defer loop.release()
	c := callOf(req.Context())
	loop.retrier = retrier{retryTransport: t, req: req, call: c}
	loop.failures = cmp.Or(c.RetriesUsed, &loop.ownFailures)
	// Not FromRequest, which would read the whole body into memory.
	resp, err := loop.client.Do(&retryablehttp.Request{Request: req})
	if ctxErr := req.Context().Err(); err != nil && errors.Is(err, ctxErr) {
		err = context.Cause(req.Context())
	}
	return resp, err
}

// A retryLoop is a client of the library with its hooks bound to a retrier. The
// hooks are not given the request, so each request borrows a loop of its own.
type retryLoop struct {
	client retryablehttp.Client
	retrier
}

var retryLoops = sync.Pool{New: func() any {
	l := new(retryLoop)
	l.client = retryablehttp.Client{
		HTTPClient: &http.Client{Transport: &l.retrier}, RetryMax: math.MaxInt,
		CheckRetry: l.checkRetry, Backoff: l.backoff, PrepareRetry: l.prepareRetry, ErrorHandler: l.giveUp,
	}
	return l
}}

func (l *retryLoop) release() {
	l.retrier = retrier{}
	retryLoops.Put(l)
}

// A retrier is the retry policy for one request.
type retrier struct {
	*retryTransport
	req  *http.Request
	call *callState

	failures    *atomic.Int64 // retries used, by all the requests of a Client's call
	ownFailures atomic.Int64
	refusals    int
	refusedFor  time.Duration // the waits after refusals, in all

	location []string // of a redirect, while it is hidden from the library
	sleep    time.Duration

	// The attempt before this one, if it failed.
	failedResp *http.Response
	failedErr  error
}

// RoundTrip makes one attempt for the library, whose http.Client must not act on a redirect.
func (r *retrier) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := r.next.RoundTrip(req)
	if err == nil && resp.StatusCode/100 == 3 {
		r.location = resp.Header["Location"]
		delete(resp.Header, "Location")
	}
	return resp, err
}

// checkRetry decides whether to make another attempt, and says why in the log.
func (r *retrier) checkRetry(ctx context.Context, resp *http.Response, err error) (bool, error) {
	if r.location != nil {
		resp.Header["Location"] = r.location
		r.location = nil
	}
	err, last := failure.WithoutURL(err), r.call.last
	if !last.refused && !failed(resp, err) || isUnsent(err) || ctx.Err() != nil {
		return false, nil
	}

	wait, objection := r.nextWait(last, err)
	switch next := time.Now().Add(wait); {
	case objection != "":
	case r.call.probe:
		objection = "the server is down, and there is a stale answer"
		r.call.retryAt = next
	case r.call.misses(next):
		objection = "the wait would pass the deadline"
		r.call.retryAt = next
	}
	if objection != "" {
		r.call.log(ctx, slog.LevelInfo, "not retried",
			outcomeAttr(resp, err), slog.String("because", objection), slog.Duration("wait", wait))
		return false, nil
	}
	r.call.retrying(ctx, resp, err, wait)

	r.sleep = wait
	r.failedResp = nil
	r.failedErr = nil
	if last.paused {
		// The pacer holds it along with all the others. It then goes first,
		// or they would spend what the wait has saved up for it.
		r.sleep = 0
		r.call.place.Promote()
	}
	if resp != nil {
		kept := *resp
		kept.Body = io.NopCloser(bytes.NewReader(drain(resp.Body)))
		resp.Body = http.NoBody
		resp = &kept
	}
	if !last.refused {
		r.failedResp = resp
		r.failedErr = err
	}
	return true, nil
}

// nextWait returns the wait before another attempt, and any reason not to make one.
func (r *retrier) nextWait(last attemptResult, err error) (wait time.Duration, objection string) {
	switch {
	case hasBody(r.req) && r.req.GetBody == nil:
		return last.retryAfter, "its body cannot be sent again"
	case !last.limited && !r.idempotent():
		return last.retryAfter, "it is not idempotent"
	case last.refused:
		wait = last.retryAfter
		if wait == 0 {
			wait = backoff(r.refusals)
		}
		r.refusals++
		r.refusedFor += wait
		if r.refusedFor > r.maxWait {
			return wait, "the wait would pass the longest allowed"
		}
		return wait, ""
	}
	allowed := r.retries
	if !last.reached {
		allowed = min(allowed, failure.FirstContactRetries(err))
	}
	if r.failures.Load() >= int64(allowed) {
		return 0, "no retry is left"
	}
	return backoff(int(r.failures.Add(1) - 1)), ""
}

func (r *retrier) idempotent() bool {
	// As in net/http, a key with no value counts, though it is not sent.
	_, key := r.req.Header["Idempotency-Key"]
	_, xKey := r.req.Header["X-Idempotency-Key"]
	method := r.req.Method
	return key || xKey || method == http.MethodPut || method == http.MethodDelete || isSafe(r.req, r.call.Options)
}

func (r *retrier) backoff(_, _ time.Duration, _ int, _ *http.Response) time.Duration { return r.sleep }

// prepareRetry is given a copy of the request.
func (r *retrier) prepareRetry(req *http.Request) (err error) {
	r.call.trace.waited("backoff", r.sleep)
	if hasBody(req) {
		req.Body, err = req.GetBody()
	}
	if err != nil {
		return unsentError{err}
	}
	return nil
}

// giveUp is called when the last attempt ended in an error.
func (r *retrier) giveUp(_ *http.Response, err error, _ int) (*http.Response, error) {
	err = failure.WithoutURL(err)
	if denied, ok := errors.AsType[*pacer.Denied](err); ok && (r.failedResp != nil || r.failedErr != nil) {
		// The attempt before may have had an effect, so its outcome stands.
		r.call.retryAt = time.Now().Add(denied.RetryAfter)
		if r.failedResp != nil {
			return r.failedResp, nil
		}
		err = r.failedErr
	}
	if unsent, ok := errors.AsType[unsentError](err); ok {
		return nil, unsent.error
	}
	if r.req.Context().Err() == nil && failure.TransientError(err) {
		err = unreachableError{err}
	}
	return nil, err
}

// failed reports whether an attempt met a fault that may soon be gone.
func failed(resp *http.Response, err error) bool {
	if err != nil {
		return failure.TransientError(err)
	}
	return failure.TransientStatus(resp.StatusCode)
}

// unsentError marks a failure before the network, which a retry would only repeat.
type unsentError struct{ error }

func (u unsentError) Unwrap() error { return u.error }

func isUnsent(err error) bool {
	_, unsent := errors.AsType[unsentError](err)
	return unsent
}

// backoff returns a wait between half and all of one that doubles with n.
func backoff(n int) time.Duration {
	const first, longest = 500 * time.Millisecond, 30 * time.Second
	most := min(first<<min(n, 16), longest)
	return most/2 + rand.N(most/2)
}

// drain closes a body, first reading a short one so that its connection can be used again.
func drain(body io.ReadCloser) []byte { return readWithin(body, 64<<10, 250*time.Millisecond) }

// readWithin closes a body, and returns as much of it as came within the limits.
func readWithin(body io.ReadCloser, size int64, d time.Duration) []byte {
	timeout := time.AfterFunc(d, func() { body.Close() })
	text, _ := io.ReadAll(io.LimitReader(body, size))
	if timeout.Stop() {
		body.Close()
	}
	return text
}
