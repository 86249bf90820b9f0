package atlas

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/atlasgo/atlas-go/internal/callopt"
	"github.com/atlasgo/atlas-go/internal/download"
)

// Client calls the Atlas API through a [Transport].
//
// A call that makes one request returns its value with the [*Response]. A
// listing is an iterator that sends nothing until it is ranged over, stops on
// break, and ends at its first error.
type Client struct {
	t        *Transport
	http     *http.Client
	fetching download.Locks // by content hash
	maxPage  atomic.Int64   // the largest page that our tier allows, once it has said
}

// NewClient returns a Client, or an error for a bad option.
func NewClient(opts ...Option) (*Client, error) {
	cfg, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	c := &Client{t: newTransport(cfg)}
	c.http = &http.Client{Transport: c.t, CheckRedirect: c.checkRedirect}
	return c, nil
}

// Transport returns the client's transport: for its [Transport.Stats], or to
// send other requests from the same budget.
func (c *Client) Transport() *Transport { return c.t }

// BaseURL returns where the client sends its calls.
func (c *Client) BaseURL() string { return c.t.baseURL.String() }

// Get calls any route, and decodes the envelope's data into out unless that is
// nil. The path is below the base URL, as in "/measures", or is a link from an
// answer, as in "/v1/measures?q=jobs". Its segments must be escaped already.
func (c *Client) Get(ctx context.Context, path string, query url.Values, out any) (*Response, error) {
	return c.call(ctx, request{path: path, query: query}, out)
}

// Post is [Client.Get] for the routes that take their input as a body, which is
// sent as JSON unless it is a [RawBody]. They change nothing, so they are
// retried as a GET is.
func (c *Client) Post(ctx context.Context, path string, query url.Values, body, out any) (*Response, error) {
	return c.call(ctx, request{path: path, query: query}.post(body), out)
}

// RawBody is a body that [Client.Post] sends as it is, such as CSV.
type RawBody struct {
	ContentType string
	Data        []byte
}

// fetch is call for a typed result.
func fetch[T any](ctx context.Context, c *Client, r request) (T, *Response, error) {
	var value, zero T
	resp, err := c.call(ctx, r, &value)
	if err != nil {
		return zero, resp, err
	}
	return value, resp, nil
}

// call gets a whole answer. The transport retries only until the headers come,
// so a body that breaks off is asked for again here.
func (c *Client) call(ctx context.Context, r request, out any) (*Response, error) {
	ctx, retries := c.withRetries(ctx, r)
	resp, err := c.read(ctx, r)
	for {
		broken, ok := errors.AsType[brokenBodyError](err)
		if !ok || !retries.Retry(broken.error) {
			break
		}
		resp, err = c.read(ctx, r)
	}
	if err != nil {
		return nil, err
	}
	resp.unwrap()
	if out != nil {
		err = resp.decode(out)
	}
	return resp, err
}

// A brokenBodyError is a body that ended early.
type brokenBodyError struct{ error }

func (e brokenBodyError) Unwrap() error { return e.error }

// retries is the one allowance of a call that asks again when a body breaks
// off. The transport's own retries come out of it too.
type retries struct {
	c    *Client
	ctx  context.Context
	r    request
	used atomic.Int64
}

// withRetries returns a new allowance, and the context that spends from it.
func (c *Client) withRetries(ctx context.Context, r request) (context.Context, *retries) {
	rs, opts := &retries{c: c, ctx: ctx, r: r}, callopt.From(ctx)
	opts.RetriesUsed = &rs.used
	return callopt.With(ctx, opts), rs
}

// Retry backs off, and reports false if no retry is left or the call had ended.
func (rs *retries) Retry(cause error) bool {
	if rs.ctx.Err() != nil || rs.used.Load() >= int64(rs.c.t.retries) {
		return false
	}
	wait := backoff(int(rs.used.Add(1) - 1))
	rs.report(cause, wait)
	select {
	case <-time.After(wait):
	case <-rs.ctx.Done(): // which the next request will report
	}
	return true
}

// Resume is Retry for a download that has made progress, which restores the
// allowance and needs no wait.
func (rs *retries) Resume(cause error) {
	rs.used.Store(0)
	rs.report(cause, 0)
}

func (rs *retries) report(cause error, wait time.Duration) {
	if req, err := rs.c.build(rs.ctx, rs.r); err == nil {
		newCallState(req, rs.c.t.reporter).retrying(rs.ctx, nil, cause, wait)
	}
}

func (c *Client) read(ctx context.Context, r request) (*Response, error) {
	req, raw, err := c.send(ctx, r)
	if err != nil {
		return nil, err
	}
	defer raw.Body.Close()

	resp := newResponse(raw)
	resp.request = cmp.Or(raw.Request, req) // after any redirect
	resp.Body, err = io.ReadAll(io.LimitReader(raw.Body, c.t.maxJSONSize+1))
	if err != nil {
		return nil, resp.fault(fmt.Errorf("reading the answer: %w", brokenBodyError{err}))
	}
	if int64(len(resp.Body)) > c.t.maxJSONSize {
		return nil, resp.fault(fmt.Errorf("the answer is %w: over %d bytes", ErrTooLarge, c.t.maxJSONSize))
	}
	return resp, nil
}

// send returns a successful response, with its body decoded, or an error.
func (c *Client) send(ctx context.Context, r request) (*http.Request, *http.Response, error) {
	req, err := c.build(ctx, r)
	if err != nil {
		return nil, nil, err
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, nil, sendError(req, err)
	}
	if resp.StatusCode >= 300 {
		return nil, nil, responseError(req, resp)
	}
	// Tiles are gzipped unasked, and net/http decodes only what it asked for.
	if strings.EqualFold(resp.Header.Get("Content-Encoding"), "gzip") && resp.ContentLength != 0 && resp.StatusCode != http.StatusNoContent {
		decoded, err := gzip.NewReader(resp.Body)
		if err != nil {
			resp.Body.Close()
			return nil, nil, sendError(req, err)
		}
		resp.Uncompressed, resp.Body = true, struct {
			io.Reader
			io.Closer
		}{decoded, resp.Body}
	}
	return req, resp, nil
}
