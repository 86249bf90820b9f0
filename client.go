package atlas

import (
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/peterhellberg/link"

	"github.com/atlasgo/atlas-go/internal/callopt"
	"github.com/atlasgo/atlas-go/internal/dialect"
	"github.com/atlasgo/atlas-go/internal/download"
	"github.com/atlasgo/atlas-go/internal/onerelease"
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

// inOneRelease runs a call that makes several requests. If they are not all of
// one release, it fails with [ErrReleaseChanged].
func inOneRelease[T any](ctx context.Context, run func(context.Context) (T, *Response, error)) (T, *Response, error) {
	var value T
	var resp *Response
	_, err := onerelease.Begin(ctx, func(ctx context.Context) (err error) {
		value, resp, err = run(ctx)
		return err
	})
	return value, resp, err
}

// begin runs the first step of a job. The context that it returns holds the
// rest to the same release.
func begin[T any](ctx context.Context, step func(context.Context) (T, error)) (context.Context, T, error) {
	var value T
	ctx, err := onerelease.Begin(ctx, func(ctx context.Context) (err error) {
		value, err = step(ctx)
		return err
	})
	return ctx, value, err
}

// call makes a request and its lookups, all of one release, and decodes the
// answer into out unless that is nil.
func (c *Client) call(ctx context.Context, r request, out any) (resp *Response, err error) {
	_, err = onerelease.Begin(ctx, func(ctx context.Context) error {
		r, err := c.complete(ctx, r)
		if err == nil {
			resp, err = c.readWhole(ctx, r)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if out != nil {
		err = resp.decode(out)
	}
	return resp, err
}

// readWhole gets a whole answer. The transport retries only until the headers
// come, so a body that breaks off is asked for again here.
func (c *Client) readWhole(ctx context.Context, r request) (*Response, error) {
	ctx, retries := c.withRetries(ctx, r)
	resp, err := c.read(ctx, r)
	for {
		broken, ok := errors.AsType[brokenBodyError](err)
		if !ok || !retries.Retry(broken.error) {
			break
		}
		resp, err = c.read(ctx, r)
	}
	// A refusal by another release says nothing of the job's own.
	if refusal, ok := errors.AsType[*Error](err); ok {
		if changed := onerelease.Check(ctx, c.BaseURL(), refusal.Release, false); changed != nil {
			return nil, fmt.Errorf("%s %s: %w", refusal.Method, refusal.URL, changed)
		}
	}
	if err != nil {
		return nil, err
	}
	resp.unwrap()
	cached := resp.Cache == CacheHit || resp.Cache == CacheStale
	if changed := onerelease.Check(ctx, c.BaseURL(), resp.Release, cached); changed != nil {
		return nil, resp.fault(changed)
	}
	return resp, nil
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
	rs := &retries{c: c, ctx: ctx, r: r}
	opts := callopt.From(ctx)
	opts.RetriesUsed = &rs.used
	opts.ObserveBody = true
	return callopt.With(ctx, opts), rs
}

// Retry backs off, and reports false if no retry is left or the call had ended.
func (rs *retries) Retry(cause error) bool {
	if rs.ctx.Err() != nil || rs.used.Load() >= int64(rs.c.t.retries) {
		rs.c.t.reporter.gaveUp(rs.ctx, cause)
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
	if strings.EqualFold(resp.Header.Get("Content-Encoding"), "gzip") && resp.ContentLength != 0 &&
		resp.StatusCode != http.StatusNoContent {
		decoded, err := gzip.NewReader(resp.Body)
		if err != nil {
			resp.Body.Close()
			return nil, nil, sendError(req, err)
		}
		resp.Uncompressed, resp.Body = true, struct {
			io.Reader
			io.Closer
		}{Reader: decoded, Closer: resp.Body}
	}
	return req, resp, nil
}

// Response describes an answer.
type Response struct {
	Status int
	Header http.Header

	Release     string // of the data, as sha256:<hex>
	RequestID   string
	Cache       CacheStatus
	Quota       *Quota       // nil if the server sent none, or was not asked
	Deprecation *Deprecation // nil unless the resource is deprecated

	Body       []byte          // all of it; nil for a download
	Data       json.RawMessage // the envelope's data, or else the body if it is JSON
	NextCursor string          // "" on the last page

	request *http.Request
}

// Quota is the budget as one answer stated it. Of several policies it is the
// one with the least left.
type Quota struct {
	Limit     int // 0 if it was not stated
	Remaining int
	Reset     time.Duration // until all of it is back; 0 if it was not stated
}

// Deprecation says that a resource is going away. Any field may be zero.
type Deprecation struct {
	Since     time.Time
	Sunset    time.Time // when it may stop answering
	Successor string    // a link to its replacement
}

func newResponse(raw *http.Response) *Response {
	h := raw.Header
	return &Response{
		Status: raw.StatusCode, Header: h, Release: h.Get(releaseHeader), RequestID: h.Get("X-Request-Id"),
		Cache: CacheStatus(h.Get(CacheStatusHeader)), Quota: quotaOf(h), Deprecation: deprecationOf(h),
	}
}

// unwrap takes the body out of its envelope, if it has one.
func (r *Response) unwrap() {
	var envelope struct {
		APIVersion, AtlasRelease string
		Data                     json.RawMessage
		Meta                     *struct{ NextCursor string }
	}
	err := json.Unmarshal(r.Body, &envelope)
	marked := envelope.APIVersion != "" || envelope.AtlasRelease != "" || envelope.Meta != nil
	if err == nil && envelope.Data != nil && (marked || hasOneMember(r.Body)) {
		r.Data = envelope.Data
		if envelope.Meta != nil {
			r.NextCursor = envelope.Meta.NextCursor
		}
		r.Release = cmp.Or(r.Release, envelope.AtlasRelease)
	} else if json.Valid(r.Body) {
		r.Data = r.Body
	}
}

func hasOneMember(object []byte) bool {
	var members map[string]json.RawMessage
	return json.Unmarshal(object, &members) == nil && len(members) == 1
}

func (r *Response) decode(out any) error {
	if r.Data == nil {
		return r.fault(fmt.Errorf("the answer is not valid JSON (Content-Type %q)", r.Header.Get("Content-Type")))
	}
	if err := json.Unmarshal(r.Data, out); err != nil {
		return r.fault(fmt.Errorf("decoding the answer: %w", err))
	}
	return nil
}

// fault names the request in an error about its answer.
func (r *Response) fault(err error) error {
	if r.request == nil { // a caller made it, for Items
		return err
	}
	return fmt.Errorf("%s %s: %w", r.request.Method, redact(r.request.URL), err)
}

func quotaOf(h http.Header) *Quota {
	quotas := new(dialect.Parser).Quotas(h, time.Now())
	if len(quotas) == 0 {
		return nil
	}
	q := slices.MinFunc(quotas, func(a, b dialect.Quota) int { return cmp.Compare(a.Remaining, b.Remaining) })
	return &Quota{Limit: int(max(q.Limit, 0)), Remaining: int(q.Remaining), Reset: max(q.Reset, 0)}
}

func deprecationOf(h http.Header) *Deprecation {
	since := h.Get("Deprecation")
	sunset := h.Get("Sunset")
	if since == "" && sunset == "" {
		return nil
	}
	d := &Deprecation{Successor: linkOf(h, "successor-version")}
	d.Sunset, _ = http.ParseTime(sunset)
	if seconds, err := strconv.ParseInt(strings.TrimPrefix(since, "@"), 10, 64); err == nil {
		d.Since = time.Unix(seconds, 0).UTC()
	} else {
		d.Since, _ = http.ParseTime(since) // the drafts before RFC 9745
	}
	return d
}

func linkOf(h http.Header, relation string) string {
	for _, l := range link.Parse(strings.Join(h.Values("Link"), ", ")) {
		if slices.Contains(strings.Fields(strings.ToLower(l.Rel)), relation) {
			return l.URI
		}
	}
	return ""
}
