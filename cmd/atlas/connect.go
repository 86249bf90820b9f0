package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/spf13/cobra"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
	"github.com/atlasgo/atlas-go/redisstore"
)

// serverFlags say which server to use, and how.
type serverFlags struct {
	baseURL, apiKey, redisURL      string
	mock                           mockFlag
	noCache                        bool
	staleIfError, maxWait, timeout time.Duration
}

func (f *serverFlags) register(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&f.baseURL, "base-url", "",
		"the API's `URL`, with its /v1 (default $ATLAS_BASE_URL, or the public service)")
	flags.StringVar(&f.apiKey, "api-key", "",
		"the `KEY` to send (default $ATLAS_API_KEY, which other users cannot see)")
	flags.Var(&f.mock, "mock", "use a mock in this process, with synthetic figures; --mock=service has the real ids")
	flags.Lookup("mock").NoOptDefVal = string(mockserver.Sample)
	flags.StringVar(&f.redisURL, "redis", "", "share the budget with other processes through the Redis at this `URL`")
	flags.BoolVar(&f.noCache, "no-cache", false, "neither read nor write the disk cache")
	flags.DurationVar(&f.maxWait, "max-wait", 2*time.Minute,
		"the longest that one request may wait on the server's refusals")
	flags.DurationVar(&f.timeout, "timeout", 30*time.Second,
		"how long the server may stay silent before a request is tried again")
	flags.DurationVar(&f.staleIfError, "stale-if-error", 0,
		"in an outage, use cached answers up to this long past their time")
	root.MarkFlagsMutuallyExclusive("mock", "base-url")
	root.MarkFlagsMutuallyExclusive("no-cache", "stale-if-error")
}

func (f *serverFlags) isSample() bool { return f.mock == mockFlag(mockserver.Sample) }

// A mockFlag is the mock's catalogue, or "" for no mock.
type mockFlag mockserver.Catalogue

const sampleHint = "Plain --mock has a small sample with invented ids. --mock=service has the service's."

func (m *mockFlag) String() string { return string(*m) }
func (m *mockFlag) Type() string   { return "sample|service" }

func (m *mockFlag) Set(text string) error {
	catalogue := mockserver.Catalogue(strings.ToLower(text))
	if catalogue != mockserver.Sample && catalogue != mockserver.Service {
		return errors.New("choose from sample, service")
	}
	*m = mockFlag(catalogue)
	return nil
}

// joinMockValue turns "--mock service" into "--mock=service". The flag's value
// is optional, so the parser would take the word for an argument.
func joinMockValue(args []string) []string {
	i := slices.Index(args, "--mock")
	if i < 0 || i+1 == len(args) || slices.Contains(args[:i], "--") || new(mockFlag).Set(args[i+1]) != nil {
		return args
	}
	return slices.Concat(args[:i], []string{"--mock=" + args[i+1]}, args[i+2:])
}

// connect returns the client that the flags and the environment describe.
func (a *app) connect() (*atlas.Client, error) {
	if a.server.mock != "" {
		// With no disk cache, synthetic rows can never pass for real ones.
		srv, err := mockserver.New(mockserver.WithCatalogue(mockserver.Catalogue(a.server.mock)))
		if err != nil {
			return nil, err
		}
		return a.newClient(atlas.WithBaseURL(srv.URL), atlas.WithBaseTransport(srv.Transport()))
	}

	opts := []atlas.Option{
		atlas.WithBaseURL(a.setting("base-url", cmp.Or(os.Getenv("ATLAS_BASE_URL"), atlas.DefaultBaseURL))),
		atlas.WithAPIKey(a.setting("api-key", os.Getenv("ATLAS_API_KEY"))),
		atlas.WithReleaseRenewal(),
		atlas.WithObserver(a.warnOnce()),
	}
	if a.server.staleIfError != 0 {
		opts = append(opts, atlas.WithStaleIfError(a.server.staleIfError))
	}
	opts = append(opts, atlas.WithCache(atlas.NewMemoryCache(memoryCacheSize)))
	if !a.server.noCache {
		if cache, _, err := openCache(); err == nil {
			opts = append(opts, atlas.WithCache(cache))
		} else if a.verbose {
			a.Logger().Info("no disk cache", "error", err)
		}
	}
	return a.newClient(opts...)
}

// memoryCacheSize is for a command with no disk cache. It counts towards the proxy's bound on memory.
const memoryCacheSize = 16 << 20

const (
	syntheticWarning = "warning: these answers come from a mock, and are synthetic"
	staleWarning     = "warning: the server is not answering in time, so cached answers are used, " +
		"which may be out of date"
)

// warnOnce returns an observer that points out the first synthetic answer, and the first stale one.
func (a *app) warnOnce() atlas.Observer {
	var synthetic, stale sync.Once
	trace := atlas.CallTrace{Done: func(o atlas.Outcome) {
		if o.Header.Get("Atlas-Mock-Data") == "synthetic" {
			synthetic.Do(func() { a.Say(syntheticWarning) })
		}
		if o.Cache == atlas.CacheStale {
			stale.Do(func() { a.Say(staleWarning) })
		}
	}}
	return func(ctx context.Context, _ atlas.CallInfo) (context.Context, atlas.CallTrace) { return ctx, trace }
}

// setting returns a flag if it was given. An empty one counts, so that an unset
// shell variable cannot send a private job to the public service.
func (a *app) setting(flag, otherwise string) string {
	if f := a.root.PersistentFlags().Lookup(flag); f.Changed {
		return f.Value.String()
	}
	return otherwise
}

func (a *app) newClient(opts ...atlas.Option) (*atlas.Client, error) {
	opts = append(opts, atlas.WithMaxWait(a.server.maxWait), atlas.WithStallTimeout(a.server.timeout))
	if a.verbose {
		opts = append(opts, atlas.WithLogger(a.Logger()))
	} else if !a.Quiet {
		opts = append(opts, atlas.WithLogger(a.Warner()))
	}
	if a.server.redisURL != "" {
		settings, err := redis.ParseURL(a.server.redisURL)
		if err != nil { // its text may hold the password
			return nil, errors.New("--redis must look like redis://[USER:PASSWORD@]HOST:PORT[/DB]")
		}
		logging.Disable()
		opts = append(opts, atlas.WithSharedBudget(redisstore.NewBudget(redis.NewClient(settings))))
	}
	return atlas.NewClient(opts...)
}
