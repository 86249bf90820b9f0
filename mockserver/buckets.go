package mockserver

import (
	"context"
	"errors"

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
	keys, err := s.keys.List()
	if err != nil {
		return err
	}
	buckets[loopback] = s.config.addressPolicy()
	for _, key := range keys {
		buckets[key.caller().bucket()] = s.config.tiers[key.Tier].policy()
	}
	var errs []error
	for _, w := range s.workers {
		for bucket, policy := range buckets {
			if policy.Capacity > 0 {
				errs = append(errs, w.limiter.Store.Set(context.Background(), bucket, policy, n))
			}
		}
	}
	shown, _ := s.activity.snapshot()
	if policy, ok := buckets[shown.Caller]; ok {
		s.activity.observe(newReading(shown.Caller, policy, float64(n)))
	}
	return errors.Join(errs...)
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

func (c *config) fullBucket() reading {
	return newReading(loopback, c.addressPolicy(), float64(c.addressPolicy().Capacity))
}
