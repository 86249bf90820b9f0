package mockserver

import (
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/atlasgo/atlas-go/mockserver/internal/api"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
	"github.com/atlasgo/atlas-go/mockserver/limiter"
)

// A Server is a mock of the Atlas, and an [http.Handler]. Its methods are safe
// for concurrent use.
type Server struct {
	// URL is the base URL, including /v1. It is "http://mock.invalid/v1"
	// unless the server came from [Start].
	URL string

	config  config
	workers []*worker
	turn    atomic.Uint64 // requests go to the workers in turn
	keys    *Keys
	faults  faults
	log     requestLog

	publishing sync.Mutex // held while the next world is prepared
	world      atomic.Pointer[world.World]
	folder     *world.Folder // nil for synthetic data
}

// A worker stands for one process of a deployment.
type worker struct {
	limiter limiter.Limiter
	slots   *slots
}

// New returns a server that listens nowhere. Reach it through
// [Server.Transport], or give it to an [http.Server].
func New(opts ...Option) (*Server, error) {
	cfg, err := newConfig(opts)
	if err != nil {
		return nil, fmt.Errorf("mockserver: %w", err)
	}
	s := &Server{URL: "http://mock.invalid/v1", config: cfg, keys: cfg.keys}
	s.faults.seed(cfg.seed)
	for _, f := range cfg.faults {
		s.Inject(f)
	}
	s.log.limit = cfg.logLimit
	for range cfg.workers {
		w := &worker{slots: newSlots(cfg.slots, cfg.queue, cfg.queueWait)}
		w.limiter = limiter.Limiter{Store: cfg.store, FailOpen: cfg.failOpen}
		if cfg.store == nil {
			w.limiter.Store = limiter.NewMemory(cfg.clients)
		}
		if cfg.profile == Tiered {
			w.limiter.Dialect = limiter.XRateLimit
		}
		s.workers = append(s.workers, w)
	}

	if cfg.dataDir == "" {
		s.world.Store(builtIn[cfg.catalogue]())
		return s, nil
	}
	s.folder = world.NewFolder(cfg.dataDir, cfg.logger)
	if err := s.rescan(); err != nil {
		return nil, fmt.Errorf("mockserver: %w", err)
	}
	return s, nil
}

// TB is the part of [testing.TB] that [Start] needs.
type TB interface {
	Helper()
	Cleanup(func())
	Fatalf(format string, args ...any)
}

// Start runs a server on a free loopback port until the test ends. Under
// [testing/synctest] use [New] and [Server.Transport] instead, since a socket
// stops that package's clock.
func Start(t TB, opts ...Option) *Server {
	t.Helper()
	s, err := New(opts...)
	if err != nil {
		t.Fatalf("%v", err)
		return nil
	}
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		t.Fatalf("mockserver: %v", err)
		return nil
	}
	s.URL = "http://" + listener.Addr().String() + "/v1"

	server := &http.Server{Handler: s, ReadHeaderTimeout: time.Minute}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) }) // returns when closed
	t.Cleanup(func() {
		server.Close()
		serving.Wait()
	})
	return s
}

var validRequestID = regexp.MustCompile(`^[A-Za-z0-9._:-]{1,128}$`)

// ServeHTTP answers one request.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := s.newCall(w, r)
	defer c.record(0) // only if it ends without an answer

	id := r.Header.Get("X-Request-Id")
	if !validRequestID.MatchString(id) {
		id = rand.Text()
	}
	w.Header().Set("X-Request-Id", id)
	w.Header().Set("Atlas-Release", c.World().ReleaseID)

	if operate, ok := operatorRoutes[r.URL.Path]; ok {
		c.answer(operate(c))
		return
	}
	if !c.worker.slots.acquire(r.Context()) {
		w.Header().Set("Retry-After", "1")
		w.Header().Set("Connection", "close")
		c.fail(api.NewProblem(http.StatusServiceUnavailable, "Server Busy", "Every slot is taken. Try again shortly."))
		return
	}
	defer c.worker.slots.release()
	c.answer(c.serve())
}

// serve takes an admitted request through faults, the profile's checks and its route.
func (c *call) serve() (*api.Reply, error) {
	if err := c.suffer(c.server.faults.next(c.r)); err != nil {
		return nil, err
	}
	if c.r.Method == http.MethodOptions {
		return preflight(), nil
	}
	admit := c.admitAtlas
	if c.server.config.profile == Tiered {
		admit = c.admitTiered
	}
	if err := admit(); err != nil {
		return nil, err
	}
	body, err := c.readBody()
	if err != nil {
		return nil, err
	}
	return c.Dispatch(body)
}

func (c *call) answer(r *api.Reply, err error) {
	if err == nil {
		err = c.send(r)
	}
	if err == nil {
		return
	}
	p, ok := errors.AsType[*api.Problem](err)
	if !ok {
		c.server.config.logger.Error("request failed", slog.String("path", c.r.URL.EscapedPath()), slog.Any("error", err))
		p = api.NewProblem(http.StatusInternalServerError, "Internal Server Error", "The mock failed; its log says why.")
		p.RequestID = c.w.Header().Get("X-Request-Id")
	}
	c.fail(p)
}
