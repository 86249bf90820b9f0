package mockserver

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"time"
)

// writeBody sends a body of the given length, or -1 if that is unknown,
// cutting or stalling it if the call's fault says so.
func (c *call) writeBody(length int64, write func(io.Writer) error) {
	var w io.Writer = c.w
	var faulty *interrupter
	if c.damaged && c.fault.Body != Corrupt {
		const guess = 1024 // for half of an unknown length
		half := length / 2
		if length < 0 {
			half = guess
		}
		faulty = &interrupter{call: c, left: cmp.Or(c.fault.After, half)}
		w = faulty
	}
	if err := write(w); err != nil {
		c.abort() // so that a short body cannot pass for a whole one
	}
	if faulty != nil && !faulty.done {
		faulty.interrupt() // compressed, the body ended sooner
	}
}

// An interrupter passes on some bytes, and then cuts or stalls the response.
type interrupter struct {
	call *call
	left int64
	done bool
}

func (w *interrupter) Write(p []byte) (int, error) {
	if w.done || int64(len(p)) <= w.left {
		w.left -= int64(len(p))
		return w.call.w.Write(p)
	}
	n, err := w.call.w.Write(p[:w.left])
	if err != nil {
		return n, err
	}
	w.interrupt()
	m, err := w.call.w.Write(p[n:])
	return n + m, err
}

func (w *interrupter) interrupt() {
	c := w.call
	w.done = true
	_ = http.NewResponseController(c.w).Flush() // if it fails, the body is broken anyway
	switch {
	case c.fault.Body == Cut:
		c.abort()
	case c.fault.StallFor > 0:
		c.pause(time.After(c.fault.StallFor))
	default:
		c.pause(nil)
	}
}

// corrupt returns body with one byte changed, if that is the fault.
func (f Fault) corrupt(body io.Reader, size int64) io.Reader {
	if f.Body != Corrupt {
		return body
	}
	return &corrupter{body: body, skip: cmp.Or(f.After, size/2), left: size}
}

// A corrupter changes the first digit after skip bytes, which keeps JSON and CSV
// well formed, or else the last byte.
type corrupter struct {
	body       io.Reader
	skip, left int64
	done       bool
}

func (r *corrupter) Read(p []byte) (int, error) {
	n, err := r.body.Read(p)
	skipped := min(r.skip, int64(n))
	r.skip -= skipped
	r.left -= int64(n)
	rest := p[skipped:n]
	if r.done || len(rest) == 0 {
		return n, err
	}
	switch i := bytes.IndexAny(rest, "0123456789"); {
	case i >= 0:
		rest[i], r.done = '1'+(rest[i]-'0')%9, true // never to 0, which cannot lead a number
	case r.left == 0:
		rest[len(rest)-1] ^= 1
	}
	return n, err
}
