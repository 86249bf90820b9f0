package mockserver

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

// slots bounds the requests that a worker handles at once. A bounded number
// more may wait their turn, for a bounded time.
type slots struct {
	free    *semaphore.Weighted
	waiting atomic.Int64
	queue   int64
	wait    time.Duration
}

func newSlots(n, queue int, wait time.Duration) *slots {
	return &slots{free: semaphore.NewWeighted(int64(n)), queue: int64(queue), wait: wait}
}

func (s *slots) acquire(ctx context.Context) bool {
	if s.free.TryAcquire(1) {
		return true
	}
	defer s.waiting.Add(-1)
	if s.waiting.Add(1) > s.queue {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, s.wait)
	defer cancel()
	return s.free.Acquire(ctx, 1) == nil
}

func (s *slots) release() { s.free.Release(1) }
