// Package stall times requests out on silence, so that a slow answer that keeps
// coming is not cut off.
package stall

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync/atomic"
	"time"
)

// Transport cancels a request when the server is silent for Timeout. It counts
// only time spent waiting on the server, not on a slow caller. The body of a
// redirect or an error has that long in all, as nobody means to stream it.
//
// Its responses always have a Header, a Body and a Request, and closing the
// Body ends a Read that is under way.
type Transport struct {
	Next    http.RoundTripper
	Timeout func(*http.Request) time.Duration // which gives 0 for none
}

// RoundTrip implements [http.RoundTripper].
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	w := new(watchdog)
	w.ctx, w.cancel = context.WithCancelCause(req.Context())
	w.timeout = t.Timeout(req)
	if w.timeout > 0 {
		w.timer = time.AfterFunc(w.timeout, func() { w.cancel(Error(w.timeout)) })
	}
	req = req.WithContext(w.ctx)
	if req.Body != nil && req.Body != http.NoBody {
		req.Body = &upload{req.Body, w}
	}

	resp, err := t.Next.RoundTrip(req)
	w.answered.Store(true)
	w.disarm()
	if err != nil {
		defer w.cancel(nil)
		return nil, w.explain(err)
	}
	if resp.Header == nil {
		resp.Header = http.Header{}
	}
	if resp.Body == nil {
		resp.Body = http.NoBody
	}
	if resp.Request == nil {
		resp.Request = req
	}
	if resp.StatusCode != http.StatusSwitchingProtocols { // that body is a connection
		w.body = resp.Body
		w.cumulative = resp.StatusCode >= 300
		resp.Body = w
	}
	return resp, nil
}

// Error is a timeout, for errors.Is and for [net/url.Error.Timeout].
type Error time.Duration

func (e Error) Error() string { return fmt.Sprintf("the server was silent for %v", time.Duration(e)) }

// Timeout reports true.
func (Error) Timeout() bool { return true }
func (Error) Unwrap() error { return os.ErrDeadlineExceeded }

// A watchdog times one request, and then serves as its response's body.
type watchdog struct {
	ctx      context.Context
	cancel   context.CancelCauseFunc
	timeout  time.Duration
	timer    *time.Timer // nil if there is no timeout
	answered atomic.Bool
	reading  atomic.Bool

	body       io.ReadCloser
	cumulative bool          // its reads share one timeout
	used       time.Duration // of that timeout
}

func (w *watchdog) arm(d time.Duration) {
	if w.timer != nil {
		w.timer.Reset(d)
	}
}

func (w *watchdog) disarm() {
	if w.timer != nil {
		w.timer.Stop()
	}
}

// explain replaces the cancellation that a stall caused with the stall.
func (w *watchdog) explain(err error) error {
	if stall, ok := errors.AsType[Error](context.Cause(w.ctx)); ok {
		return stall
	}
	return err
}

func (w *watchdog) Read(p []byte) (int, error) {
	if w.cumulative {
		defer func(start time.Time) { w.used += time.Since(start) }(time.Now())
	}
	w.arm(w.timeout - w.used)
	w.reading.Store(true)
	n, err := w.body.Read(p)
	w.reading.Store(false)
	w.disarm()
	if err != nil && !errors.Is(err, io.EOF) {
		err = w.explain(err)
	}
	return n, err
}

func (w *watchdog) Close() error {
	defer w.cancel(nil)
	if w.reading.Load() { // otherwise the connection may yet be used again
		w.cancel(nil)
	}
	return w.body.Close()
}

// An upload is a request body. The timeout starts again whenever the server takes more.
type upload struct {
	io.ReadCloser
	watchdog *watchdog
}

func (u *upload) Read(p []byte) (int, error) {
	w := u.watchdog
	if !w.answered.Load() {
		w.disarm()
	}
	n, err := u.ReadCloser.Read(p)
	if !w.answered.Load() {
		w.arm(w.timeout)
	}
	return n, err
}
