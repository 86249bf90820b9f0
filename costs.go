package atlas

import (
	"context"
	"net/url"

	"github.com/atlasgo/atlas-go/internal/routes"
)

// documentedCost returns the route and cost of a path below the base URL.
func documentedCost(escapedPath string, query url.Values) (route string, cost int) {
	r := routes.Find(escapedPath)
	return r.Pattern, r.Cost(query)
}

// cost returns the tokens that a request is believed to take.
func (c *Client) cost(ctx context.Context, r request) int {
	call := c.unsent(ctx, r)
	if call == nil {
		return 0 // it would never be sent
	}
	call.prepare()
	return call.pacer.cost(call.place.demand)
}

// DownloadCost returns the tokens that downloading a file is believed to take:
// the documented cost, or what the server has shown. It sends nothing.
func (c *Client) DownloadCost(ctx context.Context, f File) int {
	return c.cost(ctx, request{path: f.Href})
}
