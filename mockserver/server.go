package mockserver

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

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

	callers  *lru.Cache[string, limiter.Policy] // the buckets charged lately
	drained  atomic.Bool                        // they stay empty until a request is refused
	activity activity
	started  time.Time
	control  *http.ServeMux // nil unless WithControl was given

	world     atomic.Pointer[world.World]
	responses atomic.Pointer[[]response] // canned, newest first
	publisher publisher
}

// A worker stands for one process of a deployment.
type worker struct {
	number  int // from 1; 0 if it is alone, or shares its buckets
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
	s := &Server{URL: "http://mock.invalid/v1", config: cfg, keys: cfg.keys, started: time.Now()}
	s.faults.reset(cfg.faults, cfg.seed)
	s.log.limit = cfg.logLimit
	s.callers, _ = lru.New[string, limiter.Policy](limiter.DefaultClients) // the size is valid
	if cfg.control {
		s.control = s.newControl()
	}
	for i := range cfg.workers {
		s.addWorker(i + 1)
	}
	s.activity.reset(cfg.fullBucket())
	if cfg.store != nil {
		s.activity.forgetLevels() // another server may have spent from it
	}
	if err := s.publishFirst(); err != nil {
		return nil, fmt.Errorf("mockserver: %w", err)
	}
	return s, nil
}

func (s *Server) addWorker(number int) {
	cfg := &s.config
	w := &worker{slots: newSlots(cfg.slots, cfg.queue, cfg.queueWait)}
	store := cfg.store
	if store == nil {
		store = limiter.NewMemory(cfg.clients)
		if cfg.workers > 1 {
			w.number = number
		}
	}
	w.limiter = limiter.Limiter{Store: drainable{Store: store, server: s}, FailOpen: cfg.failOpen}
	if cfg.profile == Tiered {
		w.limiter.Dialect = limiter.XRateLimit
	}
	s.workers = append(s.workers, w)
	s.activity.workers = append(s.activity.workers, w.number)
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

// ServeHTTP answers one request.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/_mock" || strings.HasPrefix(r.URL.Path, "/_mock/") {
		s.serveControl(w, r)
		return
	}
	c := s.newCall(w, r)
	w.Header().Set("X-Request-Id", c.id)
	w.Header().Set("Atlas-Release", c.World().ReleaseID)
	if operate, ok := operatorRoutes[r.URL.Path]; ok {
		c.recorded = true // they stay out of the log
		c.answer(operate(c))
		return
	}

	defer c.record(0) // only if it ends without an answer
	s.allowOtherOrigins(w.Header())
	c.worker = s.workers[(s.turn.Add(1)-1)%uint64(len(s.workers))]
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
	if err := c.applyFault(); err != nil {
		return nil, err
	}
	if c.r.Method == http.MethodOptions {
		return c.server.preflight(), nil
	}
	admit := c.admitAtlas
	if c.server.config.profile == Tiered {
		admit = c.admitTiered
	}
	if err := admit(); err != nil {
		return nil, err
	}
	body, err := readBody(c.w, c.r)
	if err != nil {
		return nil, err
	}
	if canned := c.findResponse(); canned != nil {
		return canned.reply(c)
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
		c.server.config.logger.Error("request failed",
			slog.String("path", c.r.URL.EscapedPath()), slog.Any("error", err))
		p = api.NewProblem(http.StatusInternalServerError, "Internal Server Error",
			"The mock failed; its log says why.")
		p.RequestID = c.id
	}
	c.fail(p)
}
