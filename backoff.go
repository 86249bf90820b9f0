package atlas

import (
	"context"
	"math/rand/v2"
	"time"
)

const (
	firstBackoff   = 500 * time.Millisecond
	longestBackoff = 30 * time.Second
)

// backoff returns a wait between half and all of one that doubles with n.
func backoff(n int) time.Duration {
	most := min(firstBackoff<<min(n, 16), longestBackoff)
	return most/2 + rand.N(most/2)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
