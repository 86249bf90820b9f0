package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/atlasgo/atlas-go/mockserver"
)

const (
	secretVariable = "ATLAS_MOCK_SIGNING_SECRET"
	controlLogSize = 10_000
)

// settings are the flags of the server.
type settings struct {
	catalogue             string
	control               bool
	fixtures              []string
	addr, profile, data   string
	capacity              int
	refill                float64
	workers, slots, queue int
	queueWait             time.Duration
	proxies, clients      int
	redis, redisDown      string
	keys                  string
	origins               []string
	tiers                 specs[mockserver.Tier]
	costs                 specs[mockserver.Costs]
	faults                specs[mockserver.Fault]
	seed                  uint64
	verbose               bool
}

func serveCommand() *cobra.Command {
	var s settings
	s.tiers.parse, s.costs.parse, s.faults.parse = parseTier, parseCosts, mockserver.ParseFault
	cmd := &cobra.Command{
		Use:   "atlas-mock",
		Short: "Serve a mock of the UK Data Atlas API",
		Long: "Serve a mock of the UK Data Atlas API. Its data is synthetic unless --data is given.\n" +
			"The tiered profile checks signed links with the secret in " + secretVariable + ".",
		Example: "  atlas-mock --catalogue service --control --fixtures fixtures.json\n" +
			"  atlas-mock --capacity 20 --refill 2\n" +
			"  atlas-mock --data ./atlas-data\n" +
			"  atlas-mock --profile tiered --keys keys.json\n" +
			"  atlas-mock --fault status=503,retry-after=1s,chance=0.1 --fault 'route=/exports/*,body=cut,count=2'",
		Version: version(),
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return s.serve(cmd) },
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&s.addr, "addr", "127.0.0.1:3001", "listen on `HOST:PORT`; port 0 picks a free one")
	f.StringVar(&s.profile, "profile", "atlas", "atlas or tiered")
	f.StringVar(&s.catalogue, "catalogue", "sample",
		"sample, which is small and has invented ids, or service, which has the Atlas's own")
	f.BoolVar(&s.control, "control", false, "serve a live page and the control routes at /_mock/")
	f.StringArrayVar(&s.fixtures, "fixtures", nil,
		"add the areas, postcodes, figures and answers in a JSON `FILE` of up to 64 MiB")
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
	f.Var(&s.tiers, "tier", "tiered: add or replace a tier: name=N,limit=N,bbox=N,capacity=N,refill=N")
	f.Var(&s.costs, "costs", "tiered: change any of tile=1,page=5,download=50,other=1")
	f.StringArrayVar(&s.origins, "allow-origin", nil, "tiered: let a url parameter name this `ORIGIN`")
	f.Var(&s.faults, "fault", "inject a fault, as name=value pairs from: route, method, skip, count, chance,\n"+
		"latency, status, retry-after, reset, body (cut, stall or corrupt), after, stall-for")
	f.Uint64Var(&s.seed, "seed", 0, "seed the faults' chances")
	f.BoolVarP(&s.verbose, "verbose", "v", false, "log every request, not only rejections")
	return cmd
}

// options turns the flags into options. given reports whether a flag was set.
func (s *settings) options(given func(flag string) bool) ([]mockserver.Option, error) {
	opts := []mockserver.Option{
		mockserver.WithProfile(mockserver.Profile(s.profile)),
		mockserver.WithCatalogue(mockserver.Catalogue(s.catalogue)),
		mockserver.WithWorkers(s.workers),
		mockserver.WithSlots(s.slots, s.queue, s.queueWait),
		mockserver.WithTrustedProxies(s.proxies),
		mockserver.WithMaxClients(s.clients),
		mockserver.WithFaults(s.faults.values...),
		mockserver.WithSeed(s.seed),
		mockserver.WithRequestLog(0),
	}
	if s.control {
		opts = append(opts, mockserver.WithControl(), mockserver.WithRequestLog(controlLogSize))
	}
	for _, path := range s.fixtures {
		data, err := readFixtures(path)
		if err != nil {
			return nil, fmt.Errorf("--fixtures: %w", err)
		}
		fixtures, err := mockserver.ParseFixtures(data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		fixtures.Name = path
		opts = append(opts, mockserver.WithFixtures(fixtures))
	}
	if s.tiered() {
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
	if given("tier") {
		opts = append(opts, mockserver.WithTiers(s.tiers.values...))
	}
	for _, costs := range s.costs.values {
		opts = append(opts, mockserver.WithCosts(costs))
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
	return opts, nil
}

// readFixtures reads no more of a file than shows that it is too large.
func readFixtures(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, mockserver.MaxFixturesSize+1))
}

func (s *settings) tiered() bool { return mockserver.Profile(s.profile) == mockserver.Tiered }
