package proxy_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/proxy"
)

// A rig is a proxy behind a real server, whose connections are pipes. These hold
// no bytes, so a caller who does not read blocks the proxy at once.
type rig struct {
	t        *testing.T
	handler  http.Handler
	incoming chan net.Conn
	requests atomic.Int64
	open     atomic.Int64 // bodies of the API's
}

// newRig starts a proxy for an API that answers /v1/NAME/SIZE with that many bytes.
func newRig(t *testing.T, opts proxy.Options, clientOpts ...atlas.Option) *rig {
	r := &rig{t: t, incoming: make(chan net.Conn)}
	clientOpts = append(clientOpts, atlas.WithBaseURL("http://api.invalid/v1"), atlas.WithBaseTransport(r))
	r.handler = newProxy(t, opts, clientOpts...)
	server := &http.Server{Handler: r.handler}
	go func() { _ = server.Serve(r) }()
	t.Cleanup(func() {
		server.Close()
		time.Sleep(time.Minute) // as it lingers before it closes some connections
	})
	return r
}

func (r *rig) Accept() (net.Conn, error) {
	if conn, ok := <-r.incoming; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (r *rig) Close() error   { close(r.incoming); return nil }
func (r *rig) Addr() net.Addr { return &net.TCPAddr{} }

var filler = make([]byte, 9<<20)

func (r *rig) RoundTrip(req *http.Request) (*http.Response, error) {
	r.requests.Add(1)
	r.open.Add(1)
	time.Sleep(time.Millisecond)
	sent, _ := io.ReadAll(io.LimitReader(req.Body, 20))
	size, _ := strconv.ParseInt(path.Base(req.URL.Path), 10, 64)
	content := io.LimitReader(io.MultiReader(strings.NewReader(req.URL.Path), bytes.NewReader(filler)), size)
	return &http.Response{
		StatusCode:    http.StatusOK,
		Header:        http.Header{"Cache-Control": {"public, max-age=3600"}, "Request-Body": {string(sent)}},
		Body:          closer{Reader: content, close: sync.OnceFunc(func() { r.open.Add(-1) })},
		ContentLength: size,
	}, nil
}

type closer struct {
	io.Reader
	close func()
}

func (c closer) Close() error { c.close(); return nil }

// call sends the start of a request, and reads nothing.
func (r *rig) call(method, target, rest string) net.Conn {
	ours, theirs := net.Pipe()
	r.t.Cleanup(func() { ours.Close() })
	r.incoming <- theirs
	_, err := fmt.Fprintf(ours, "%s %s HTTP/1.1\r\nHost: localhost\r\n%s", method, target, rest)
	require.NoError(r.t, err)
	return ours
}

// stall starts n GETs that are never read, one after another. Their number is %d in the target.
func (r *rig) stall(n int, target string) {
	for i := range n {
		r.call(http.MethodGet, strings.ReplaceAll(target, "%d", strconv.Itoa(i)), "\r\n")
		time.Sleep(10 * time.Millisecond)
	}
}

func (r *rig) assertMetric(line string) {
	r.t.Helper()
	synctest.Wait()
	assert.Contains(r.t, strings.Split(get(r.handler, "/metrics").Body.String(), "\n"), line)
}

func readAnswer(t *testing.T, conn io.Reader) (status, size int) {
	resp, err := http.ReadResponse(bufio.NewReaderSize(conn, 64<<10), nil)
	require.NoError(t, err)
	defer resp.Body.Close()
	n, err := io.Copy(io.Discard, resp.Body)
	require.NoError(t, err)
	return resp.StatusCode, int(n)
}

func TestASilentCallerIsDropped(t *testing.T) {
	const halfABody = "Content-Length: 10\r\n\r\n12345"
	for name, request := range map[string][3]string{
		"reads no stream":          {"GET", "/v1/a/9000000", "\r\n"},
		"reads no stored answer":   {"GET", "/v1/stored/100000", "\r\n"},
		"reads no header":          {"HEAD", "/v1/stored/100000", "\r\n"},
		"sends half a POST":        {"POST", "/v1/a/1", halfABody},
		"sends half a chunk":       {"POST", "/v1/a/1", "Transfer-Encoding: chunked\r\n\r\n5\r\n12"},
		"sends half a GET":         {"GET", "/v1/a/100000", halfABody},
		"sends half of a refusal":  {"PUT", "/v1/a/1", halfABody},
		"sends half to its health": {"GET", "/healthz", halfABody},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, proxy.Options{Timeout: 10 * time.Second})
			get(r.handler, "/v1/stored/100000")
			conn := r.call(request[0], request[1], request[2])
			time.Sleep(31 * time.Second) // for its body, for the rest of that, and for its answer
			require.Error(t, conn.SetDeadline(time.Time{}), "it is still connected: %s", name)
			r.assertMetric("atlas_calls_active 0")
			assert.Zero(t, r.open.Load(), name)
		})
	}
}

func TestHalfAPostIsAnswered408(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, proxy.Options{})
		status, _ := readAnswer(t, r.call(http.MethodPost, "/v1/a/1", "Content-Length: 10\r\n\r\n12345"))
		assert.Equal(t, http.StatusRequestTimeout, status)
		assert.Zero(t, r.requests.Load())
	})
}

type slowReader struct{ io.Reader }

func (s slowReader) Read(p []byte) (int, error) {
	time.Sleep(3 * time.Second)
	return s.Reader.Read(p)
}

func TestASlowCallerIsNotDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, proxy.Options{Timeout: 10 * time.Second})
		for range 2 { // a miss and a hit
			_, size := readAnswer(t, slowReader{r.call(http.MethodGet, "/v1/a/1000000", "\r\n")})
			assert.Equal(t, 1000000, size)
		}
		conn := r.call(http.MethodPost, "/v1/a/1", "Content-Length: 5\r\n\r\n")
		for range 5 {
			time.Sleep(9 * time.Second)
			_, err := io.WriteString(conn, "x")
			require.NoError(t, err)
		}
		status, _ := readAnswer(t, conn)
		assert.Equal(t, http.StatusOK, status)
	})
}

func TestReadersOfOneFileShareItsRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, proxy.Options{MaxWait: time.Second})
		get(r.handler, "/v1/other/7000000")
		r.stall(30, "/v1/popular/7000000")
		assert.Equal(t, 7000000, get(r.handler, "/v1/other/7000000").Body.Len())
		r.assertMetric("atlas_calls_active 30")
		assert.EqualValues(t, 2, r.requests.Load())
	})
}

type slowCache struct{ atlas.Cache }

func (s slowCache) Get(key string) ([]byte, bool) {
	value, ok := s.Cache.Get(key)
	time.Sleep(time.Duration(len(value))) // 1 GB a second
	return value, ok
}

func TestACrowdForOneFileKeepsNobodyFromTheCache(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, proxy.Options{}, atlas.WithCache(slowCache{atlas.NewMemoryCache(1 << 30)}))
		get(r.handler, "/v1/popular/7000000")
		for range 100 {
			r.call(http.MethodGet, "/v1/popular/7000000", "\r\n")
		}
		synctest.Wait()
		start := time.Now()
		get(r.handler, "/v1/page/1000")
		assert.Less(t, time.Since(start), 7*time.Millisecond)
	})
}

func TestWhenLargeBodiesFillTheMemory(t *testing.T) {
	const stored, upload = "/v1/stored/7000000", "Content-Length: 8000000\r\n\r\n"
	for name, fill := range map[string]func(*rig){
		"answers": func(r *rig) { r.stall(12, "/v1/%d/7000000") },
		"uploads": func(r *rig) {
			for range 8 {
				r.call(http.MethodPost, "/v1/a/1", upload)
			}
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, proxy.Options{MaxWait: 20 * time.Second}, atlas.WithCache(atlas.NewMemoryCache(1<<30)))
			get(r.handler, stored)
			fill(r)
			synctest.Wait()

			start := time.Now()
			for _, want := range []string{"miss", "hit"} {
				assert.Equal(t, want, get(r.handler, "/v1/page/200000").Header().Get(atlas.CacheStatusHeader), name)
			}
			assert.Equal(t, 7000000, get(r.handler, "/v1/new/7000000").Body.Len(), "it streams")
			assert.Less(t, time.Since(start), time.Second, "small bodies and misses do not wait")

			post := r.call(http.MethodPost, "/v1/a/1", upload)
			w := get(r.handler, stored)
			assert.Equal(t, http.StatusServiceUnavailable, w.Code, name)
			assert.Contains(t, w.Body.String(), "memory")
			assert.NotEmpty(t, w.Header().Get("Retry-After"))
			status, _ := readAnswer(t, post)
			assert.Equal(t, http.StatusServiceUnavailable, status, name)
			r.assertMetric("atlas_calls_turned_away_total 2")

			time.Sleep(10*time.Second - time.Second/2)
			var callers sync.WaitGroup
			for range 3 { // they wait until the silent ones are dropped
				callers.Go(func() { assert.Equal(t, 7000000, get(r.handler, stored).Body.Len(), name) })
			}
			callers.Wait()
		})
	}
}

func TestPastTheBoundOnStreamsOnlyLongAnswersWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, proxy.Options{MaxWait: 15 * time.Second})
		r.stall(300, "/v1/%d/9000000")
		assert.EqualValues(t, 256, r.open.Load())

		start := time.Now()
		assert.Equal(t, 200000, get(r.handler, "/v1/page/200000").Body.Len())
		assert.Equal(t, 200000, send(r.handler, http.MethodPost, "/v1/page/200000", nil).Body.Len())
		head := send(r.handler, http.MethodHead, "/v1/a/9000000", nil, "Cache-Control", "no-store")
		assert.Equal(t, http.StatusOK, head.Code)
		assert.Less(t, time.Since(start), time.Second)

		w := get(r.handler, "/v1/long/9000000")
		assert.Equal(t, http.StatusServiceUnavailable, w.Code)
		assert.NotEmpty(t, w.Header().Get("Retry-After"))

		// The silent callers are dropped within its wait.
		w = send(r.handler, http.MethodPost, "/v1/long/9000000", strings.NewReader("sent twice"))
		assert.Equal(t, 9000000, w.Body.Len())
		assert.Equal(t, "sent twice", w.Header().Get("Request-Body"))
	})
}

func TestEveryCallFreesItsRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, proxy.Options{MaxWait: time.Second})
		for i := range 140 { // enough to fill each pool
			target := fmt.Sprintf("/v1/%d/250000", i)
			var callers sync.WaitGroup
			for range 2 { // a miss, and one who shares it
				callers.Go(func() { get(r.handler, target) })
			}
			callers.Wait()
			require.Equal(t, "hit", get(r.handler, target).Header().Get(atlas.CacheStatusHeader))
			unsized := io.MultiReader(bytes.NewReader(filler[:100000]))
			require.Equal(t, http.StatusOK, send(r.handler, http.MethodPost, "/v1/a/1", unsized).Code)
		}
	})
}

func TestCallsPastTheBoundGet503(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, proxy.Options{})
		r.stall(1024, "/v1/a/10000")
		assert.Equal(t, http.StatusServiceUnavailable, get(r.handler, "/v1/a/10000").Code)
		assert.Equal(t, http.StatusOK, get(r.handler, "/healthz").Code)
		time.Sleep(time.Minute)
		assert.Equal(t, http.StatusOK, get(r.handler, "/v1/a/10000").Code)
	})
}
