package proxy

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"time"
)

// A caller is the two directions of one call. Both fail after a silence, but
// not while it is the proxy that keeps the caller waiting.
//
// Errors from setting a deadline are ignored: a writer that has none, such as a
// recorder, cannot block either.
type caller struct {
	http.ResponseWriter
	control *http.ResponseController
	timeout time.Duration
	body    io.Reader
	unread  bool // some of the body may be still to come
}

// dropSilent gives next a [*caller] as its writer and as its request's body.
func dropSilent(timeout time.Duration, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := &caller{
			ResponseWriter: w,
			control:        http.NewResponseController(w),
			timeout:        timeout,
			body:           r.Body,
			unread:         r.ContentLength != 0,
		}
		defer c.startSending() // for what the server sends after its handler
		timed := *r
		timed.Body = io.NopCloser(c)
		next.ServeHTTP(c, &timed)
	})
}

func (c *caller) Read(p []byte) (int, error) {
	if !c.unread {
		return 0, io.EOF
	}
	_ = c.control.SetReadDeadline(time.Now().Add(c.timeout))
	n, err := c.body.Read(p)
	_ = c.control.SetReadDeadline(time.Time{})
	c.unread = !errors.Is(err, io.EOF)
	return n, err
}

// Write times each piece of p on its own, so that a slow caller is not a silent one.
func (c *caller) Write(p []byte) (written int, err error) {
	defer c.stopSending()
	for piece := range slices.Chunk(p, 32<<10) {
		c.startSending()
		n, err := c.ResponseWriter.Write(piece)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// Flush implements [http.Flusher]. The next Write reports a failure.
func (c *caller) Flush() {
	defer c.stopSending()
	c.startSending()
	_ = c.control.Flush()
}

func (c *caller) startSending() {
	_ = c.control.SetWriteDeadline(time.Now().Add(c.timeout))
	if c.unread { // the server reads it before it sends a header
		_ = c.control.SetReadDeadline(time.Now().Add(c.timeout / 2))
	}
}

func (c *caller) stopSending() { _ = c.control.SetWriteDeadline(time.Time{}) }
