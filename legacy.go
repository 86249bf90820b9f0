package atlas

import (
	"context"

	"github.com/atlasgo/atlas-go/internal/callopt"
)

// This file serves callers that have yet to move to Client.costOf,
// Client.forget and callopt.From.

type legacyCall struct {
	*call
	pacer legacyPacer
	place struct{ demand int }
}

type legacyPacer struct{}

func (legacyPacer) cost(n int) int { return n }
func (*legacyCall) prepare()       {}

func (c *Client) unsent(ctx context.Context, r request) *legacyCall {
	req, err := c.build(ctx, r)
	if err != nil {
		return nil
	}
	l := &legacyCall{call: c.t.newCall(req)}
	_ = l.authorise()
	l.place.demand = c.t.limiter.cost(req, l.identify())
	return l
}

func intentOf(ctx context.Context) struct{ priority Priority } {
	return struct{ priority Priority }{Priority(callopt.From(ctx).Priority)}
}
