package atlas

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

// A watchdog cancels an attempt when the server is silent for too long. It
// counts only time spent waiting on the server, not on a slow caller.
type watchdog struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timeout time.Duration
	timer   *time.Timer // nil if there is no timeout
	body    io.ReadCloser
	headed  atomic.Bool
}

// A stallError is a timeout, for errors.Is and for [url.Error.Timeout].
type stallError time.Duration

func (e stallError) Error() string {
	return fmt.Sprintf("the server was silent for %v", time.Duration(e))
}
func (stallError) Timeout() bool { return true }
func (stallError) Unwrap() error { return os.ErrDeadlineExceeded }

func newWatchdog(ctx context.Context, timeout time.Duration) (context.Context, *watchdog) {
	w := &watchdog{timeout: timeout}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	if timeout > 0 {
		w.timer = time.AfterFunc(timeout, func() { w.cancel(stallError(timeout)) })
	}
	return w.ctx, w
}

func (w *watchdog) arm() {
	if w.timer != nil {
		w.timer.Reset(w.timeout)
	}
}

func (w *watchdog) disarm() {
	if w.timer != nil {
		w.timer.Stop()
	}
}

// watch takes the result of a round trip, and goes on to watch its body.
func (w *watchdog) watch(resp *http.Response, err error) (*http.Response, error) {
	w.headed.Store(true)
	w.disarm()
	if err != nil {
		err = w.blame(err)
		w.cancel(nil)
		return nil, err
	}
	if resp.Header == nil {
		resp.Header = http.Header{}
	}
	if resp.Body == nil {
		resp.Body = http.NoBody
	}
	if resp.StatusCode != http.StatusSwitchingProtocols { // that body is a connection
		w.body, resp.Body = resp.Body, w
	}
	return resp, nil
}

// blame replaces the cancellation that a stall caused with the stall.
func (w *watchdog) blame(err error) error {
	if stall, ok := errors.AsType[stallError](context.Cause(w.ctx)); ok {
		return stall
	}
	return err
}

func (w *watchdog) Read(p []byte) (int, error) {
	w.arm()
	n, err := w.body.Read(p)
	w.disarm()
	if err != nil && !errors.Is(err, io.EOF) {
		err = w.blame(err)
	}
	return n, err
}

func (w *watchdog) Close() error {
	defer w.cancel(nil)
	return w.body.Close()
}

// An upload is a request body. Each time the server takes more, it is alive.
type upload struct {
	io.ReadCloser
	dog *watchdog
}

func (u *upload) Read(p []byte) (int, error) {
	if !u.dog.headed.Load() {
		u.dog.disarm()
	}
	n, err := u.ReadCloser.Read(p)
	if !u.dog.headed.Load() {
		u.dog.arm()
	}
	return n, err
}
