package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
	"github.com/atlasgo/atlas-go/proxy"
)

// A deployment is the mock, 25 ms away, with a Client of it. It needs a synctest bubble.
type deployment struct {
	mock    *mockserver.Server
	client  *atlas.Client
	network *network
	proxy   http.Handler // if calls go through one
	calls   atomic.Int64
}

func deploy(t *testing.T, workers int, seed uint64, opts ...mockserver.Option) *deployment {
	mock, err := mockserver.New(append(opts,
		mockserver.WithCatalogue(mockserver.Service), mockserver.WithWorkers(workers), mockserver.WithSeed(seed))...)
	require.NoError(t, err)
	d := &deployment{mock: mock, network: &network{next: mock.Transport(), random: rand.New(rand.NewPCG(seed, 7))}}
	d.client, err = atlas.NewClient(atlas.WithBaseURL(mock.URL), atlas.WithBaseTransport(d.network), atlas.WithCache(nil))
	require.NoError(t, err)
	return d
}

// throughProxy makes the calls those of a script, whose deadlines the pacer cannot see.
func (d *deployment) throughProxy(t *testing.T) {
	var err error
	d.proxy, err = proxy.New(d.client, proxy.Options{MaxWait: time.Hour})
	require.NoError(t, err)
}

// A network adds 20 ms and a random 5 ms each way.
type network struct {
	next http.RoundTripper
	work time.Duration // that a slow route takes once it has been charged

	mu     sync.Mutex
	random *rand.Rand
}

// RoundTrip delivers a request whose caller has hung up all the same, as a real network does.
func (n *network) RoundTrip(req *http.Request) (*http.Response, error) {
	var resp *http.Response
	var err error
	done := make(chan struct{})
	sent := req.Clone(context.WithoutCancel(req.Context()))
	go func() {
		defer close(done)
		time.Sleep(n.delay())
		if resp, err = n.next.RoundTrip(sent); err != nil {
			return
		}
		var body []byte
		body, err = io.ReadAll(resp.Body)
		resp.Body.Close()
		resp.Body = io.NopCloser(bytes.NewReader(body))
		if resp.StatusCode == http.StatusOK && strings.HasSuffix(sent.URL.Path, slowPath) {
			time.Sleep(n.work)
		}
		time.Sleep(n.delay())
	}()
	select {
	case <-done:
		return resp, err
	case <-req.Context().Done():
		return nil, context.Cause(req.Context())
	}
}

func (n *network) delay() time.Duration {
	n.mu.Lock()
	defer n.mu.Unlock()
	return 20*time.Millisecond + time.Duration(n.random.ExpFloat64()*float64(5*time.Millisecond))
}

// An operation is a request whose cost the service documents.
type operation struct {
	cost        int
	path        string
	geographies int
}

const slowPath = "/areas:containsBatch"

var (
	cheapCall  = operation{cost: 1, path: "/areas:contains", geographies: 1}
	dearCall   = operation{cost: 30, path: slowPath, geographies: 3}
	quickCalls = []operation{
		cheapCall,
		{cost: 3, path: "/areas:contains", geographies: 3},
		{cost: 5, path: "/postcodes:batch", geographies: 1},
		{cost: 20, path: "/postcodes:batch", geographies: 4},
	}
	// These are slow in a deployment that makes them so.
	slowCalls = []operation{{cost: 10, path: slowPath, geographies: 1}, dearCall}
)

// request returns the query and body of a request that is like no other, so that none is shared.
func (o operation) request(n int64) (url.Values, []byte) {
	query := url.Values{"geography": []string{"localAuthority", "constituency", "ward", "msoa"}[:o.geographies]}
	switch o.path {
	case slowPath:
		return query, []byte(`{"points":["-2.2,53.4"]}`)
	case "/postcodes:batch":
		return query, []byte(`{"postcodes":["M1 1AE"]}`)
	}
	query.Set("lng", "-2.2")
	query.Set("lat", fmt.Sprintf("53.4%05d", n))
	return query, nil
}

// call makes one call, with a deadline unless that is 0, and returns how long it took.
func (d *deployment) call(ctx context.Context, o operation, p atlas.Priority, deadline time.Duration) (time.Duration, error) {
	if deadline > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, deadline)
		defer cancel()
	}
	start := time.Now()
	query, body := o.request(d.calls.Add(1))
	var err error
	switch {
	case d.proxy != nil:
		err = d.askProxy(ctx, o.path+"?"+query.Encode(), body, p)
	case body == nil:
		_, err = d.client.Get(atlas.ContextWithPriority(ctx, p), o.path, query, nil)
	default:
		raw := atlas.RawBody{ContentType: "application/json", Data: body}
		_, err = d.client.Post(atlas.ContextWithPriority(ctx, p), o.path, query, raw, nil)
	}
	return time.Since(start), err
}

func (d *deployment) askProxy(ctx context.Context, target string, body []byte, p atlas.Priority) error {
	connection, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	req := newOperationRequest(connection, "http://localhost/v1"+target, body)
	if p == atlas.Background {
		req.Header.Set("Atlas-Priority", "background")
	}
	w := httptest.NewRecorder()
	d.proxy.ServeHTTP(w, req)
	if w.Code != http.StatusOK {
		return fmt.Errorf("the proxy answered %d: %s", w.Code, w.Body)
	}
	return ctx.Err()
}

func newOperationRequest(ctx context.Context, target string, body []byte) *http.Request {
	if body == nil {
		return httptest.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	}
	req := httptest.NewRequestWithContext(ctx, http.MethodPost, target, bytes.NewReader(body))
	req.Header.Set("Content-Type", "application/json")
	return req
}

const neighbourHeader = "X-Neighbour"

// neighbourSpends takes a token as a plain client on the same address would.
func (d *deployment) neighbourSpends(ctx context.Context) {
	req := newOperationRequest(ctx, d.mock.URL+"/atlas-release", nil)
	req.Header.Set(neighbourHeader, "yes")
	if resp, err := d.mock.Transport().RoundTrip(req); err == nil {
		_, _ = io.Copy(io.Discard, resp.Body)
		resp.Body.Close()
	}
}

// taken returns the tokens that the server has taken from the Client, and its refusals.
func (d *deployment) taken() (tokens int64, refusals int) {
	for _, r := range d.mock.Requests() {
		if r.Header.Get(neighbourHeader) != "" {
			continue
		}
		tokens += int64(r.Tokens)
		if r.Status == http.StatusTooManyRequests {
			refusals++
		}
	}
	return tokens, refusals
}
