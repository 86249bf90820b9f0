package e2e

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

const fakeURL = "http://api.invalid/v1"

// A fakeReply is one scripted answer.
type fakeReply struct {
	status  int      // 0 means 200
	header  []string // each as "Name: value"
	body    string
	stream  io.ReadCloser // in place of body, with no stated length
	trailer []string
	delay   time.Duration
	err     error
}

func fakeStatus(status int, header ...string) fakeReply {
	return fakeReply{status: status, header: header}
}

// A fakeServer is a base transport that answers by a script and keeps a log.
type fakeServer struct {
	script func(n int, req *http.Request) fakeReply
	start  time.Time

	mu       sync.Mutex
	requests []fakeRequest
	unclosed int // bodies
}

type fakeRequest struct {
	*http.Request
	at   time.Duration
	body string
}

func fakeFunc(script func(n int, req *http.Request) fakeReply) *fakeServer {
	return &fakeServer{script: script, start: time.Now()}
}

// fakeScript gives the replies in turn, and then the last again and again.
func fakeScript(replies ...fakeReply) *fakeServer {
	return fakeFunc(func(n int, _ *http.Request) fakeReply { return replies[min(n, len(replies)-1)] })
}

func (s *fakeServer) RoundTrip(req *http.Request) (*http.Response, error) {
	var sent []byte
	if req.Body != nil {
		sent, _ = io.ReadAll(req.Body)
		req.Body.Close()
	}
	s.mu.Lock()
	reply := s.script(len(s.requests), req)
	s.requests = append(s.requests, fakeRequest{req, time.Since(s.start), string(sent)})
	s.mu.Unlock()

	if reply.delay > 0 {
		select {
		case <-time.After(reply.delay):
		case <-req.Context().Done():
			return nil, req.Context().Err()
		}
	}
	if reply.err != nil {
		return nil, reply.err
	}
	resp := &http.Response{
		StatusCode: cmp.Or(reply.status, http.StatusOK), Header: fakeHeader(reply.header...),
		ContentLength: -1, Request: req,
	}
	if reply.trailer != nil {
		resp.Trailer = fakeHeader(reply.trailer...)
	}
	body := reply.stream
	if body == nil {
		body, resp.ContentLength = io.NopCloser(strings.NewReader(reply.body)), int64(len(reply.body))
	}
	s.count(1)
	stop := context.AfterFunc(req.Context(), func() { body.Close() })
	resp.Body = fakeBody{body, sync.OnceValue(func() error { stop(); s.count(-1); return body.Close() })}
	return resp, nil
}

func (s *fakeServer) count(bodies int) (unclosed int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unclosed += bodies
	return s.unclosed
}

func (s *fakeServer) log() []fakeRequest {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.requests)
}

type fakeBody struct {
	io.Reader
	close func() error
}

func (b fakeBody) Close() error { return b.close() }

func fakeHeader(lines ...string) http.Header {
	h := http.Header{}
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ": ")
		h.Add(name, value)
	}
	return h
}

func fakeOptions(base http.RoundTripper, more []atlas.Option) []atlas.Option {
	return append([]atlas.Option{atlas.WithBaseTransport(base), atlas.WithBaseURL(fakeURL)}, more...)
}

func newTransport(t testing.TB, base http.RoundTripper, opts ...atlas.Option) *atlas.Transport {
	t.Helper()
	transport, err := atlas.NewTransport(fakeOptions(base, opts)...)
	require.NoError(t, err)
	return transport
}

func fakeClient(t testing.TB, base http.RoundTripper, opts ...atlas.Option) *atlas.Client {
	t.Helper()
	client, err := atlas.NewClient(fakeOptions(base, opts)...)
	require.NoError(t, err)
	return client
}

// A logText can be read while the transport's own goroutines write to it.
type logText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *logText) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(line)
}

func (l *logText) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// fakeLog returns an option that logs everything, and where it goes.
func fakeLog() (*logText, atlas.Option) {
	log := new(logText)
	return log, atlas.WithLogger(slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug})))
}

// A fakeOutcome is a call as its caller saw it.
type fakeOutcome struct {
	status  int
	header  http.Header
	trailer http.Header
	body    string
	cache   atlas.CacheStatus
	err     error
	took    time.Duration
}

// get calls a path below fakeURL, or a whole URL, and reads the answer.
func get(ctx context.Context, rt http.RoundTripper, path string, header ...string) fakeOutcome {
	return fakeSend(ctx, rt, http.MethodGet, path, nil, header...)
}

func fakeSend(
	ctx context.Context, rt http.RoundTripper, method, path string, body io.Reader, header ...string,
) fakeOutcome {
	if strings.HasPrefix(path, "/") {
		path = fakeURL + path
	}
	req, err := http.NewRequestWithContext(ctx, method, path, body)
	if err != nil {
		return fakeOutcome{err: err}
	}
	req.Header = fakeHeader(header...)
	start := time.Now()
	resp, err := (&http.Client{Transport: rt}).Do(req)
	if err != nil {
		return fakeOutcome{err: err, took: time.Since(start)}
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return fakeOutcome{
		status: resp.StatusCode, header: resp.Header, trailer: resp.Trailer, body: string(text),
		cache: atlas.CacheStatus(resp.Header.Get(atlas.CacheStatusHeader)), err: err, took: time.Since(start),
	}
}

// fakeCrowd makes n calls at once.
func fakeCrowd(n int, call func(i int) fakeOutcome) []fakeOutcome {
	outcomes := make([]fakeOutcome, n)
	var callers sync.WaitGroup
	for i := range n {
		callers.Go(func() { outcomes[i] = call(i) })
	}
	callers.Wait()
	return outcomes
}

func fakeWithin(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx
}

// fakeAbout asserts that a wait was the one ordered, with at most its jitter.
func fakeAbout(t *testing.T, want, got time.Duration) {
	t.Helper()
	require.GreaterOrEqual(t, got, want)
	require.LessOrEqual(t, got, want+300*time.Millisecond)
}
