package mockserver

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"syscall"
	"time"
)

// Transport returns a RoundTripper that hands every request to the server, whatever
// its host, without a socket. Like [http.Transport] it streams bodies, obeys the
// request's context, and asks for and decodes gzip unless the request sets
// Accept-Encoding or Range. It is safe under [testing/synctest].
func (s *Server) Transport() http.RoundTripper { return transport{s} }

type transport struct{ handler http.Handler }

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	body := cmp.Or[io.ReadCloser](req.Body, http.NoBody)
	if req.Context().Err() != nil {
		body.Close()
		return nil, context.Cause(req.Context())
	}

	ctx, hangUp := context.WithCancel(req.Context())
	in := req.Clone(ctx)
	in.Method, in.Host = cmp.Or(req.Method, http.MethodGet), cmp.Or(req.Host, req.URL.Host)
	in.Body, in.RemoteAddr, in.RequestURI = body, loopback+":1", req.URL.RequestURI()
	if in.Header == nil {
		in.Header = http.Header{}
	}
	transparent := in.Header.Get("Accept-Encoding") == "" && in.Header.Get("Range") == "" &&
		in.Method != http.MethodHead
	if transparent {
		in.Header.Set("Accept-Encoding", "gzip")
	}

	w := &wire{ctx: ctx, header: http.Header{}, ready: make(chan struct{})}
	go w.serve(t.handler, in)
	select {
	case <-w.ready:
	case <-ctx.Done():
	}
	if err := context.Cause(ctx); err != nil {
		hangUp()
		return nil, err
	}
	if w.err != nil {
		hangUp()
		return nil, w.err
	}

	resp := w.response
	resp.Request = req
	out := &responseBody{ctx: ctx, hangUp: hangUp, source: w.body}
	resp.Body = out
	if transparent && resp.Header.Get("Content-Encoding") == "gzip" {
		resp.Header.Del("Content-Encoding")
		resp.Header.Del("Content-Length")
		resp.ContentLength, resp.Uncompressed, out.gzipped = -1, true, true
	}
	return resp, nil
}

// socketBuffer is how much a handler can write before it must wait for a reader.
const socketBuffer = 256 << 10

// A wire is the ResponseWriter of a socketless request. A small body is handed
// over whole, so that it needs no goroutine; a large or flushed one is piped.
type wire struct {
	ctx    context.Context
	header http.Header
	buffer bytes.Buffer
	pipe   *io.PipeWriter

	ready    chan struct{} // closed once the fields below are final
	response *http.Response
	body     io.Reader
	err      error
}

func (w *wire) serve(handler http.Handler, r *http.Request) {
	defer func() {
		r.Body.Close()
		w.finish(recover())
	}()
	handler.ServeHTTP(w, r)
}

// finish ends the response. A panic drops the connection, as in an [http.Server].
func (w *wire) finish(panicked any) {
	switch err, _ := panicked.(error); {
	case w.pipe != nil && panicked != nil:
		w.pipe.CloseWithError(io.ErrUnexpectedEOF)
		return
	case w.pipe != nil:
		w.pipe.Close()
		return
	case errors.Is(err, http.ErrAbortHandler):
		w.err = &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}
	case panicked != nil:
		w.err = fmt.Errorf("mockserver: the handler panicked: %v", panicked)
	default:
		w.WriteHeader(http.StatusOK)
		w.body = &w.buffer
	}
	close(w.ready)
}

func (w *wire) Header() http.Header { return w.header }

func (w *wire) WriteHeader(status int) {
	if w.response != nil {
		return
	}
	header := w.header.Clone()
	header.Set("Date", time.Now().UTC().Format(http.TimeFormat))
	length, err := strconv.ParseInt(header.Get("Content-Length"), 10, 64)
	if err != nil && status != http.StatusNoContent && status != http.StatusNotModified {
		length = -1
	}
	w.response = &http.Response{
		Status:        fmt.Sprintf("%d %s", status, http.StatusText(status)),
		StatusCode:    status,
		Proto:         "HTTP/1.1",
		ProtoMajor:    1,
		ProtoMinor:    1,
		Header:        header,
		ContentLength: length,
		Close:         header.Get("Connection") == "close",
	}
}

func (w *wire) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	if w.pipe == nil && w.buffer.Len()+len(p) <= socketBuffer {
		return w.buffer.Write(p)
	}
	w.Flush()
	return w.pipe.Write(p)
}

// Flush releases the response to the client, and pipes the rest of its body.
func (w *wire) Flush() {
	if w.pipe != nil {
		return
	}
	w.WriteHeader(http.StatusOK)
	reader, writer := io.Pipe()
	context.AfterFunc(w.ctx, func() { reader.Close() })
	w.pipe, w.body = writer, io.MultiReader(&w.buffer, reader)
	close(w.ready)
}

// A responseBody is the client's end of a wire.
type responseBody struct {
	ctx     context.Context
	hangUp  context.CancelFunc
	source  io.Reader
	gzipped bool  // and the decoder is not yet in place
	err     error // that ended the body
}

func (b *responseBody) Read(p []byte) (n int, err error) {
	if b.err != nil {
		return 0, b.err
	}
	err = b.ctx.Err()
	if err == nil && b.gzipped {
		b.gzipped = false
		b.source, err = gzip.NewReader(b.source)
	}
	if err == nil {
		n, err = b.source.Read(p)
	}
	if err != nil {
		b.err = cmp.Or(context.Cause(b.ctx), err)
		b.hangUp()
	}
	return n, b.err
}

func (b *responseBody) Close() error {
	b.hangUp()
	return nil
}
