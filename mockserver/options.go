package mockserver

import (
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/atlasgo/atlas-go/mockserver/limiter"
)

// A Profile is a way of limiting callers. Both serve the same routes.
type Profile string

const (
	// Atlas is the public service: no keys, and a bucket for each address.
	Atlas Profile = "atlas"
	// Tiered is a licensed deployment: keys, bounds by tier and weighted costs.
	Tiered Profile = "tiered"
)

// An Option configures a [Server].
type Option func(*config) error

type config struct {
	profile   Profile
	catalogue Catalogue
	bucket    *limiter.Policy
	store     limiter.Store
	failOpen  bool
	clients   int
	hops      int
	workers   int
	slots     int
	queue     int
	queueWait time.Duration
	dataDir   string
	control   bool
	fixtures  []Fixtures
	faults    []armedFault
	seed      uint64
	logger    *slog.Logger
	logLimit  int

	tieredOnly string // an option that was given and needs the Tiered profile
	tiers      map[string]Tier
	costs      Costs
	keys       *Keys
	identify   func(*http.Request) (*Caller, error)
	secret     []byte
	origins    []string
}

func newConfig(opts []Option) (config, error) {
	c := config{
		profile:   Atlas,
		catalogue: Sample,
		workers:   1,
		slots:     16,
		queue:     256,
		queueWait: time.Second,
		logger:    slog.New(slog.DiscardHandler),
		logLimit:  100_000,
		tiers:     defaultTiers(),
		costs:     Costs{Tile: 1, Page: 5, Download: 50, Other: 1},
		keys:      &Keys{},
		secret:    []byte(rand.Text()),
	}
	for _, opt := range opts {
		if err := opt(&c); err != nil {
			return c, err
		}
	}
	switch {
	case c.profile == Atlas && c.tieredOnly != "":
		return c, fmt.Errorf("%s need the tiered profile", c.tieredOnly)
	case c.profile == Atlas && c.bucket == nil:
		c.bucket = &limiter.Policy{Capacity: 600, Refill: 10}
	case c.profile == Tiered && c.bucket != nil:
		public := c.tiers[Public]
		public.Capacity, public.Refill = c.bucket.Capacity, c.bucket.Refill
		c.tiers[Public] = public
	}
	return c, nil
}

// WithProfile chooses the profile. The default is [Atlas].
func WithProfile(p Profile) Option {
	return func(c *config) error {
		if p != Atlas && p != Tiered {
			return fmt.Errorf("unknown profile %q: want %s or %s", p, Atlas, Tiered)
		}
		c.profile = p
		return nil
	}
}

// WithBucket sets the bucket of each address: its capacity, and the tokens added
// each second. The defaults are 600 and 10. A capacity of 0 turns the limiter
// and its headers off. In the [Tiered] profile it sets the public tier's bucket.
func WithBucket(capacity int, refill float64) Option {
	return func(c *config) error {
		c.bucket = &limiter.Policy{Capacity: capacity, Refill: refill}
		return c.bucket.Validate()
	}
}

// WithStore keeps the buckets in store, where workers and other servers share
// them. While it fails, requests get 503 unless [WithFailOpen] is given.
func WithStore(store limiter.Store) Option {
	return func(c *config) error {
		if store == nil {
			return errors.New("the store is nil")
		}
		c.store = store
		return nil
	}
}

// WithFailOpen admits requests, uncounted, while the store is failing.
func WithFailOpen() Option {
	return func(c *config) error { c.failOpen = true; return nil }
}

// WithMaxClients bounds the buckets that each worker remembers. The default is 100,000.
func WithMaxClients(n int) Option {
	return func(c *config) error { c.clients = n; return atLeast("clients", n, 1) }
}

// WithTrustedProxies takes a client's address from X-Forwarded-For, that many
// entries from the right. By default the header is ignored.
func WithTrustedProxies(hops int) Option {
	return func(c *config) error { c.hops = hops; return atLeast("trusted proxies", hops, 0) }
}

// WithWorkers sends requests in turn to n workers, each with its own buckets
// and slots. The default is 1; the service runs 2.
func WithWorkers(n int) Option {
	return func(c *config) error { c.workers = n; return atLeast("workers", n, 1) }
}

// WithSlots sets how many requests a worker handles at once, how many more may
// queue, and for how long. The rest get the busy 503. The defaults are 16, 256
// and a second.
func WithSlots(slots, queue int, wait time.Duration) Option {
	return func(c *config) error {
		c.slots, c.queue, c.queueWait = slots, queue, wait
		return errors.Join(atLeast("slots", slots, 1), atLeast("queue", queue, 0), atLeast("queue wait", wait, 0))
	}
}

// WithDataDir serves the files in dir/exports and dir/lookups, such as a mirror,
// in place of the synthetic measures, exports and lookups. The folder is looked
// at again whenever an index is requested, and a change is a new release.
func WithDataDir(dir string) Option {
	return func(c *config) error {
		if dir == "" {
			return errors.New("the data folder's name is empty")
		}
		c.dataDir = dir
		return nil
	}
}

// WithFaults starts the server with faults, as [Server.Inject] would add them.
func WithFaults(faults ...Fault) Option {
	return func(c *config) error {
		for _, f := range faults {
			armed, err := f.arm()
			if err != nil {
				return fmt.Errorf("bad fault: %w", err)
			}
			c.faults = append(c.faults, armed)
		}
		return nil
	}
}

// WithFixtures starts the server with fixtures, as [Server.LoadFixtures] would
// add them. [Server.Reset] keeps them.
func WithFixtures(fixtures ...Fixtures) Option {
	return func(c *config) error { c.fixtures = append(c.fixtures, fixtures...); return nil }
}

// WithControl serves a live page at /_mock/, and routes below it through which a
// program in any language can add faults and fixtures, set the buckets, publish,
// read the log and reset the server. They need no credentials.
func WithControl() Option {
	return func(c *config) error { c.control = true; return nil }
}

// WithSeed seeds the chances of [Fault]. The default is 0.
func WithSeed(seed uint64) Option {
	return func(c *config) error { c.seed = seed; return nil }
}

// WithLogger logs answers at debug level, and rejections at info level with the
// caller's id. By default nothing is logged.
func WithLogger(l *slog.Logger) Option {
	return func(c *config) error {
		if l == nil {
			return errors.New("the logger is nil")
		}
		c.logger = l
		return nil
	}
}

// WithRequestLog sets how many of the latest requests [Server.Requests] keeps.
// The default is 100,000.
func WithRequestLog(n int) Option {
	return func(c *config) error { c.logLimit = n; return atLeast("request log", n, 0) }
}

// tiered marks an option as meaningless in the Atlas profile.
func tiered(what string, opt Option) Option {
	return func(c *config) error {
		c.tieredOnly = what
		return opt(c)
	}
}

// WithTiers adds tiers to the [Tiered] profile, replacing any of the same name.
func WithTiers(tiers ...Tier) Option {
	return tiered("tiers", func(c *config) error {
		for _, t := range tiers {
			if err := t.validate(); err != nil {
				return fmt.Errorf("tier %q: %w", t.Name, err)
			}
			c.tiers[t.Name] = t
		}
		return nil
	})
}

// WithCosts sets the costs of the [Tiered] profile.
func WithCosts(costs Costs) Option {
	return tiered("costs", func(c *config) error {
		c.costs = costs
		return atLeast("every cost", min(costs.Tile, costs.Page, costs.Download, costs.Other), 0)
	})
}

// WithKeys checks the keys of the [Tiered] profile against keys, in place of an
// empty set held in memory.
func WithKeys(keys *Keys) Option {
	return tiered("keys", func(c *config) error {
		if keys == nil {
			return errors.New("the key set is nil")
		}
		c.keys = keys
		return nil
	})
}

// WithIdentity lets the [Tiered] profile recognise other credentials, such as
// OAuth2 tokens or client certificates. The hook runs first. An error is a 401,
// and a nil caller leaves the request to the usual check for a key.
func WithIdentity(hook func(*http.Request) (*Caller, error)) Option {
	return tiered("identity hooks", func(c *config) error { c.identify = hook; return nil })
}

// WithSigningSecret sets the secret behind [Server.SignURL]. By default each
// server makes up its own.
func WithSigningSecret(secret []byte) Option {
	return tiered("signed links", func(c *config) error {
		if len(secret) == 0 {
			return errors.New("the signing secret is empty")
		}
		c.secret = slices.Clone(secret)
		return nil
	})
}

// WithAllowedOrigins lists the origins, such as "https://example.org", that a
// url parameter may name in the [Tiered] profile. By default there are none.
// The mock never fetches such a URL.
func WithAllowedOrigins(origins ...string) Option {
	return tiered("allowed origins", func(c *config) error {
		for _, text := range origins {
			u, err := url.Parse(text)
			if err != nil || originOf(u) == "" || (u.Path != "" && u.Path != "/") {
				return fmt.Errorf("%q is not an origin such as https://example.org", text)
			}
			c.origins = append(c.origins, originOf(u))
		}
		return nil
	})
}

func atLeast[T int | int64 | time.Duration](what string, got, least T) error {
	if got < least {
		return fmt.Errorf("%s must be at least %v, not %v", what, least, got)
	}
	return nil
}
