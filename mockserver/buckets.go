package mockserver

import (
	"context"

	"github.com/atlasgo/atlas-go/mockserver/limiter"
)

// SetTokens makes the buckets of the test's own callers hold n tokens, or their
// capacity if that is less: those of the loopback address and of every key, on
// every worker. They refill from there. Only a store from [WithStore] can fail.
func (s *Server) SetTokens(n int) error { return s.setTokens(n, map[string]limiter.Policy{}) }

// Drain empties the same buckets as [Server.SetTokens] sets.
func (s *Server) Drain() error { return s.SetTokens(0) }

// setTokens is [Server.SetTokens] for some further buckets as well.
func (s *Server) setTokens(n int, buckets map[string]limiter.Policy) error {
	return s.setBuckets(n, buckets, false)
}

// setBuckets is setTokens, and with hold it keeps the buckets from refilling until a request is refused.
func (s *Server) setBuckets(n int, buckets map[string]limiter.Policy, hold bool) error {
	keys, err := s.keys.List()
	if err != nil {
		return err
	}
	buckets[loopback] = s.config.addressPolicy()
	for _, key := range keys {
		buckets[key.caller().bucket()] = s.config.tiers[key.Tier].policy()
	}
	for _, w := range s.workers {
		for bucket, policy := range buckets {
			if policy.Capacity == 0 {
				continue
			}
			if err := w.limiter.Store.Set(context.Background(), bucket, policy, n); err != nil {
				s.activity.storeFailed()
				return err
			}
		}
	}
	s.activity.set(buckets, n, hold)
	s.drained.Store(hold)
	return nil
}

// A drainable is a store whose buckets the server can hold empty.
type drainable struct {
	limiter.Store
	server *Server
}

// Take refuses the first charge after a drain, and lets every bucket refill from then.
func (d drainable) Take(ctx context.Context, key string, p limiter.Policy, cost int) (float64, bool, error) {
	if cost == 0 || !d.server.drained.Load() {
		return d.Store.Take(ctx, key, p, cost)
	}
	buckets := d.server.knownBuckets()
	buckets[key] = p
	return 0, false, d.server.setTokens(0, buckets)
}

// knownBuckets returns the buckets that this server has charged or set, as no store can list its own.
func (s *Server) knownBuckets() map[string]limiter.Policy {
	buckets := map[string]limiter.Policy{}
	for _, caller := range s.callers.Keys() {
		buckets[caller], _ = s.callers.Peek(caller)
	}
	return buckets
}

// addressPolicy is the bucket of a caller with no key.
func (c *config) addressPolicy() limiter.Policy {
	if c.profile == Tiered {
		return c.tiers[Public].policy()
	}
	return *c.bucket
}

// limitsAnyone reports whether any caller has a bucket.
func (c *config) limitsAnyone() bool {
	for _, tier := range c.tiers {
		if c.profile == Tiered && tier.Capacity > 0 {
			return true
		}
	}
	return c.addressPolicy().Capacity > 0
}

func (c *config) fullBucket() reading {
	return newReading(loopback, 0, c.addressPolicy(), float64(c.addressPolicy().Capacity))
}
