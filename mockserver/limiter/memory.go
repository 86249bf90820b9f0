package limiter

import (
	"context"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"
)

// DefaultClients is the number of clients that the Atlas remembers.
const DefaultClients = 100_000

// Memory is a [Store] within one process. It remembers a bounded number of
// buckets; one that is forgotten comes back full.
type Memory struct {
	mu      sync.Mutex
	buckets *simplelru.LRU[string, *rate.Limiter]
}

// NewMemory returns a store of the most recently seen clients, or of
// [DefaultClients] if clients is not positive.
func NewMemory(clients int) *Memory {
	if clients <= 0 {
		clients = DefaultClients
	}
	buckets, _ := simplelru.NewLRU[string, *rate.Limiter](clients, nil) // fails only for a size below 1
	return &Memory{buckets: buckets}
}

// Take implements [Store].
func (m *Memory) Take(_ context.Context, key string, p Policy, cost int) (left float64, ok bool, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()

	// Read the clock under the lock: a rate.Limiter that is handed times out
	// of order credits the gap twice.
	now := time.Now()
	bucket, found := m.buckets.Get(key)
	switch {
	case !found:
		bucket = rate.NewLimiter(rate.Limit(p.Refill), p.Capacity)
		m.buckets.Add(key, bucket)
	case bucket.Burst() != p.Capacity || bucket.Limit() != rate.Limit(p.Refill):
		bucket.SetLimitAt(now, rate.Limit(p.Refill))
		bucket.SetBurstAt(now, p.Capacity)
	}
	ok = bucket.AllowN(now, cost)
	return max(0, bucket.TokensAt(now)), ok, nil
}

// Set implements [Store].
func (m *Memory) Set(_ context.Context, key string, p Policy, tokens int) error {
	m.mu.Lock()
	defer m.mu.Unlock()

	// A rate.Limiter cannot be set, so spend a new one down to the figure.
	bucket := rate.NewLimiter(rate.Limit(p.Refill), p.Capacity)
	bucket.AllowN(time.Now(), p.Capacity-max(0, min(tokens, p.Capacity)))
	m.buckets.Add(key, bucket)
	return nil
}

// Len returns the number of buckets remembered.
func (m *Memory) Len() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.buckets.Len()
}
