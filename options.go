package atlas

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// DefaultBaseURL is the public service.
const DefaultBaseURL = "https://api.ukdataatlas.com/v1"

const (
	defaultMaxWait     = 2 * time.Minute
	defaultMaxJSONSize = 64 << 20
)

// An Option configures a [Client] or a [Transport].
type Option func(*config) error

// config is frozen once the options have been applied.
type config struct {
	base    http.RoundTripper
	baseURL *url.URL
	apiKey  string
	token   func(context.Context) (string, error)

	logger    *slog.Logger
	observers []Observer

	cache        Cache
	renew        bool
	staleIfError time.Duration
	maxJSONSize  int64

	maxInFlight int
	maxRate     float64
	holdback    int
	costs       func(*http.Request) int
	shared      SharedBudget

	retries      int
	maxWait      time.Duration
	stallTimeout time.Duration
}

func newConfig(opts []Option) (*config, error) {
	c := &config{
		logger:       slog.New(slog.DiscardHandler),
		cache:        NewMemoryCache(64 << 20),
		maxJSONSize:  defaultMaxJSONSize,
		maxInFlight:  16,
		retries:      4,
		maxWait:      defaultMaxWait,
		stallTimeout: 30 * time.Second,
	}
	for _, opt := range append([]Option{WithBaseURL(DefaultBaseURL)}, opts...) {
		if err := opt(c); err != nil {
			return nil, fmt.Errorf("atlas: %w", err)
		}
	}
	if c.apiKey != "" && c.token != nil {
		return nil, errors.New("atlas: give an API key or a bearer token, not both")
	}
	if c.cache == nil && c.renew {
		c.logger.Warn("WithReleaseRenewal does nothing without a cache")
	}
	if c.cache == nil && c.staleIfError > 0 {
		c.logger.Warn("WithStaleIfError does nothing without a cache")
	}
	if c.base == nil {
		c.base = defaultBase(c.maxInFlight)
	}
	return c, nil
}

// checked returns an option that applies set if ok, and fails otherwise.
func checked(ok bool, complaint string, set func(*config)) Option {
	return func(c *config) error {
		if !ok {
			return errors.New(complaint)
		}
		set(c)
		return nil
	}
}

// WithBaseURL sets where the API is, including its /v1. Credentials go only to
// this scheme, host and port, and links in answers resolve below it. The default
// is [DefaultBaseURL].
func WithBaseURL(baseURL string) Option {
	u, err := url.Parse(strings.TrimRight(baseURL, "/"))
	ok := err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" &&
		u.User == nil && u.RawQuery == "" && u.Fragment == ""
	// The URL is not repeated, as it may hold a password.
	return checked(ok, "the base URL must look like https://host/v1, with no user, query or fragment",
		func(c *config) { c.baseURL = u })
}

// WithBaseTransport sets what sends the requests: the place for a proxy, a
// client certificate or a mock. The default is an [http.Transport] that
// honours the proxy variables and gives up on connecting after 5 seconds.
//
// It is no place to add credentials: the cache could not tell their holders
// apart, so it keeps no private answer to a request that the base has changed.
func WithBaseTransport(rt http.RoundTripper) Option {
	return checked(rt != nil, "the base transport is nil", func(c *config) { c.base = rt })
}

// WithAPIKey sends a key in X-API-Key. The empty key is no key. The public
// service needs none. The key goes only to the origin of [WithBaseURL], so a
// [Transport] for another API needs that option too, and logs a warning without.
func WithAPIKey(key string) Option {
	key = strings.TrimSpace(key)
	return checked(isVisibleASCII(key), "the API key has a character that a header cannot carry",
		func(c *config) { c.apiKey = key })
}

// WithBearerToken sends the token that the function returns. It is called for
// every call, and again after a wait or a retry, so it should keep its token
// and refresh it only when that is due. Its tokens share a budget, but not cache
// entries. Like a key, they go only to the origin of [WithBaseURL].
func WithBearerToken(token func(context.Context) (string, error)) Option {
	return checked(token != nil, "the token function is nil", func(c *config) { c.token = token })
}

// WithLogger reports why calls wait, are retried or are not. It warns of a wait
// of over a minute, and of an option that does nothing. A call is named by its
// route's pattern: paths, queries and credentials are never logged. The default
// is silence.
func WithLogger(logger *slog.Logger) Option {
	return checked(logger != nil, "the logger is nil", func(c *config) { c.logger = logger })
}

// WithObserver adds an observer of every call, for traces and metrics. It can
// be given more than once.
func WithObserver(observer Observer) Option {
	return checked(observer != nil, "the observer is nil", func(c *config) { c.observers = append(c.observers, observer) })
}

// WithCache sets where responses are kept, or with nil keeps none. The default
// is a memory cache of 64 MiB.
func WithCache(cache Cache) Option {
	return func(c *config) error { c.cache = cache; return nil }
}

// WithReleaseRenewal lets any live answer that confirms the server's release
// renew every cached response of that release. That is sound for the Atlas,
// whose answers depend only on the release and the URL, but it goes beyond
// what must-revalidate allows. With no cache it does nothing, and logs a warning.
func WithReleaseRenewal() Option {
	return func(c *config) error { c.renew = true; return nil }
}

// WithStaleIfError answers a GET from an entry that has been stale for at most
// d, when the server fails or the call cannot get its answer by its deadline.
// The answer is marked [CacheStale]. While the server is known to be down, such
// calls are answered at once, but for one every 5 seconds that tries it again.
//
// It overrides must-revalidate, but not [ContextWithRefresh]. With no cache it
// does nothing, and logs a warning. The default is 0, which leaves it to a
// response's own stale-if-error.
func WithStaleIfError(d time.Duration) Option {
	return checked(d >= 0, "the time to serve stale answers cannot be negative", func(c *config) { c.staleIfError = d })
}

// WithMaxJSONSize sets the largest answer, after decompression, that a
// [Client] holds in memory. A larger one gives [ErrTooLarge]. Downloads have
// no limit, nor has a bare [Transport], which logs a warning. The default is 64 MiB.
func WithMaxJSONSize(bytes int64) Option {
	return checked(bytes > 0, "the largest JSON size must be above 0",
		func(c *config) { c.maxJSONSize = min(bytes, math.MaxInt64-1) })
}

// WithMaxInFlight sets the most requests that may await their headers from one
// server. Fewer are sent while the server says it is busy. [Background] work leaves
// an eighth of them to other calls. The default is 16.
func WithMaxInFlight(n int) Option {
	return checked(n > 0, "the most requests in flight must be above 0", func(c *config) { c.maxInFlight = n })
}

// WithMaxRate sets a ceiling on the requests a second to one server, whatever
// its budget allows. By default there is none.
func WithMaxRate(perSecond float64) Option {
	return checked(perSecond > 0 && perSecond < math.MaxFloat64, "the highest rate must be a finite number above 0",
		func(c *config) { c.maxRate = perSecond })
}

// WithHoldback makes [Background] work leave that many tokens, so that a burst
// of foreground calls goes at once. The default is 0.
func WithHoldback(tokens int) Option {
	return checked(tokens >= 0, "the holdback cannot be negative", func(c *config) { c.holdback = tokens })
}

// WithCosts states what requests cost, in place of the Atlas's table. Where
// the function returns 0 the table applies. A cost changes only if the server
// shows it to be wrong.
func WithCosts(cost func(*http.Request) int) Option {
	return checked(cost != nil, "the cost function is nil", func(c *config) { c.costs = cost })
}

// WithSharedBudget shares the budget, and any pause that the server orders,
// with other processes. While the store fails, pacing is local.
func WithSharedBudget(shared SharedBudget) Option {
	return checked(shared != nil, "the shared budget is nil", func(c *config) { c.shared = shared })
}

// WithRetries sets how often in all an idempotent call is tried again after a
// network error, a transient status or, in a [Client], a body that breaks off.
// Refusals do not count: see [WithMaxWait]. The default is 4.
func WithRetries(n int) Option {
	return checked(n >= 0, "the number of retries cannot be negative", func(c *config) { c.retries = n })
}

// WithMaxWait sets how long one call may wait in all on refusals and their
// Retry-After. A wait that cannot fit ends the call at once. The default is 2
// minutes. It does not limit the time in the queue for tokens: to bound that,
// give the call's context a deadline.
func WithMaxWait(d time.Duration) Option {
	return checked(d >= 0, "the longest wait cannot be negative", func(c *config) { c.maxWait = d })
}

// WithStallTimeout sets how long a server may stay silent, before its headers
// or within its body, or with 0 sets no limit. A slow answer that keeps coming
// never times out, unless it is an error or a redirect. The default is 30
// seconds. A [Client] allows at least 2 minutes for a file built on request.
func WithStallTimeout(d time.Duration) Option {
	return checked(d >= 0, "the stall timeout cannot be negative", func(c *config) { c.stallTimeout = d })
}
