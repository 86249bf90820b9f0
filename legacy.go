package atlas

import (
	"context"
	"time"

	"github.com/atlasgo/atlas-go/internal/callopt"
)

// This file serves callers that have yet to move to Client.costOf,
// Client.forget, Client.withRetries and callopt.From.

type legacyCall struct {
	req    int
	forget func(int)
}

func cacheKey(int) int { return 0 }

func (c *Client) unsent(ctx context.Context, r request) *legacyCall {
	return &legacyCall{forget: func(int) { c.forget(ctx, r) }}
}

func (c *Client) cost(ctx context.Context, r request) int { return c.costOf(ctx, r) }

func intentOf(ctx context.Context) struct{ priority Priority } {
	return struct{ priority Priority }{Priority(callopt.From(ctx).Priority)}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
