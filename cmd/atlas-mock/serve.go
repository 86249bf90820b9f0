package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/spf13/cobra"

	"github.com/atlasgo/atlas-go/mockserver"
	"github.com/atlasgo/atlas-go/redisstore"
)

const (
	secretVariable = "ATLAS_MOCK_SIGNING_SECRET"
	shutdownGrace  = 3 * time.Second
)

// settings are the flags of the server.
type settings struct {
	addr, profile, data    string
	capacity               int
	refill                 float64
	workers, slots, queue  int
	queueWait              time.Duration
	proxies, clients       int
	redis, redisDown       string
	keys, costs            string
	tiers, origins, faults []string
	seed                   uint64
	verbose                bool
}

func serveCommand() *cobra.Command {
	var s settings
	cmd := &cobra.Command{
		Use:   "atlas-mock",
		Short: "Serve a mock of the UK Data Atlas API",
		Long: "Serve a mock of the UK Data Atlas API. Its data is synthetic unless --data is given.\n" +
			"The tiered profile checks signed links with the secret in " + secretVariable + ".",
		Example: "  atlas-mock --capacity 20 --refill 2\n" +
			"  atlas-mock --data ./atlas-data\n" +
			"  atlas-mock --profile tiered --keys keys.json\n" +
			"  atlas-mock --fault status=503,retry-after=1s,chance=0.1 --fault 'route=/exports/*,body=cut,count=2'",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return s.serve(cmd) },
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&s.addr, "addr", "127.0.0.1:3001", "listen on `HOST:PORT`; port 0 picks a free one")
	f.StringVar(&s.profile, "profile", "atlas", "atlas or tiered")
	f.StringVar(&s.data, "data", "", "serve the exports and lookups in `DIR`")
	f.IntVar(&s.capacity, "capacity", 600, "tokens in each address's bucket, or 60 if tiered; 0 turns the limiter off")
	f.Float64Var(&s.refill, "refill", 10, "tokens added each second, or 1 if tiered")
	f.IntVar(&s.workers, "workers", 1, "workers, each with its own buckets and slots")
	f.IntVar(&s.slots, "slots", 16, "requests that a worker handles at once")
	f.IntVar(&s.queue, "queue", 256, "requests that may wait for a slot")
	f.DurationVar(&s.queueWait, "queue-wait", time.Second, "how long they may wait")
	f.IntVar(&s.proxies, "trusted-proxies", 0, "hops of X-Forwarded-For to trust")
	f.IntVar(&s.clients, "max-clients", 100_000, "buckets that a worker remembers")
	f.StringVar(&s.redis, "redis", "", "keep the buckets in Redis at `URL`, such as redis://localhost:6379")
	f.StringVar(&s.redisDown, "redis-down", "refuse", "while Redis is down, refuse requests with 503 or admit them")
	f.StringVar(&s.keys, "keys", "", "tiered: accept the keys in `FILE`")
	f.StringArrayVar(&s.tiers, "tier", nil, "tiered: add or replace a tier: name=N,limit=N,bbox=N,capacity=N,refill=N")
	f.StringVar(&s.costs, "costs", "", "tiered: change any of tile=1,page=5,download=50,other=1")
	f.StringArrayVar(&s.origins, "allow-origin", nil, "tiered: let a url parameter name this `ORIGIN`")
	f.StringArrayVar(&s.faults, "fault", nil, "inject a fault, as name=value pairs from: route, method, skip, count, chance,\n"+
		"latency, status, retry-after, reset, body (cut, stall or corrupt), after, stall-for")
	f.Uint64Var(&s.seed, "seed", 0, "seed the faults' chances")
	f.BoolVarP(&s.verbose, "verbose", "v", false, "log every request, not only rejections")
	return cmd
}

func (s *settings) serve(cmd *cobra.Command) error {
	level := slog.LevelInfo
	if s.verbose {
		level = slog.LevelDebug
	}
	logger := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: level}))

	opts, err := s.options(cmd.Flags().Changed)
	if err != nil {
		return err
	}
	if s.redis != "" {
		client, err := connect(s.redis)
		if err != nil {
			return err
		}
		defer client.Close()
		if err := client.Ping(cmd.Context()).Err(); err != nil {
			logger.Warn("Redis is not answering", "until_it_does", s.redisDown, "error", err)
		}
		opts = append(opts, mockserver.WithStore(redisstore.NewBuckets(client)))
	}

	// Listen first, so that early clients wait while a large data folder is indexed.
	listener, err := net.Listen("tcp", s.addr)
	if err != nil {
		return err
	}
	defer listener.Close()
	mock, err := mockserver.New(append(opts, mockserver.WithLogger(logger))...)
	if err != nil {
		return err
	}
	logger.Info("listening", "addr", listener.Addr().String(), "profile", s.profile, "synthetic", s.data == "")
	fmt.Fprintf(cmd.OutOrStdout(), "http://%s/v1\n", listener.Addr())
	return listen(cmd.Context(), listener, mock, logger)
}

// options turns the flags into options. given reports whether a flag was set.
func (s *settings) options(given func(flag string) bool) ([]mockserver.Option, error) {
	opts := []mockserver.Option{
		mockserver.WithProfile(mockserver.Profile(s.profile)),
		mockserver.WithWorkers(s.workers),
		mockserver.WithSlots(s.slots, s.queue, s.queueWait),
		mockserver.WithTrustedProxies(s.proxies),
		mockserver.WithMaxClients(s.clients),
		mockserver.WithSeed(s.seed),
		mockserver.WithRequestLog(0),
	}
	if mockserver.Profile(s.profile) == mockserver.Tiered {
		if !given("capacity") {
			s.capacity = 60
		}
		if !given("refill") {
			s.refill = 1
		}
		if secret := os.Getenv(secretVariable); secret != "" {
			opts = append(opts, mockserver.WithSigningSecret([]byte(secret)))
		}
	}
	if given("capacity") || given("refill") {
		opts = append(opts, mockserver.WithBucket(s.capacity, s.refill))
	}
	if given("data") {
		opts = append(opts, mockserver.WithDataDir(s.data))
	}
	if given("allow-origin") {
		opts = append(opts, mockserver.WithAllowedOrigins(s.origins...))
	}
	if given("keys") {
		keys, err := mockserver.OpenKeys(s.keys)
		if err != nil {
			return nil, err
		}
		opts = append(opts, mockserver.WithKeys(keys))
	}
	switch {
	case s.redisDown != "refuse" && s.redisDown != "admit":
		return nil, fmt.Errorf("--redis-down must be refuse or admit, not %q", s.redisDown)
	case given("redis-down") && s.redis == "":
		return nil, errors.New("--redis-down needs --redis")
	case s.redisDown == "admit":
		opts = append(opts, mockserver.WithFailOpen())
	}

	var errs []error
	parse := func(flag string, option func(string) (mockserver.Option, error), specs ...string) {
		for _, spec := range specs {
			opt, err := option(spec)
			if err != nil {
				errs = append(errs, fmt.Errorf("--%s %q: %w", flag, spec, err))
			}
			opts = append(opts, opt)
		}
	}
	parse("tier", tierOption, s.tiers...)
	parse("fault", faultOption, s.faults...)
	if given("costs") {
		parse("costs", costsOption, s.costs)
	}
	return opts, errors.Join(errs...)
}

func connect(rawURL string) (*redis.Client, error) {
	opts, err := redis.ParseURL(rawURL)
	if _, quotesURL := errors.AsType[*url.Error](err); quotesURL { // which may hold a password
		return nil, errors.New("--redis must be a URL such as redis://localhost:6379")
	} else if err != nil {
		return nil, fmt.Errorf("--redis: %w", err)
	}
	opts.ContextTimeoutEnabled, opts.MaxRetries, opts.DialerRetries = true, -1, 1
	return redis.NewClient(opts), nil
}

// listen serves until ctx ends, then gives requests in progress a moment to finish.
func listen(ctx context.Context, listener net.Listener, handler http.Handler, logger *slog.Logger) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 30 * time.Second,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
	}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	logger.Info("shutting down")
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if err := server.Shutdown(ctx); err != nil {
		logger.Warn("dropping unfinished requests", "error", err)
	}
	return nil
}
