package atlas

import (
	"context"
	"net/url"
	"path"
	"strings"
)

// A price is the documented cost of the paths that match a pattern.
type price struct {
	pattern string
	cost    int
	// If not 0, the cost is multiplied by the geographies named, or by this
	// many when there are none.
	geographies int
}

// prices also lists routes that cost 1, so that on a server with other costs
// one lesson holds for all of a route's paths.
var prices = []price{
	{"/areas:contains", 1, 3},
	{"/areas:containsBatch", 10, 1},
	{"/postcodes/*", 1, 3},
	{"/postcodes:batch", 5, 3},

	{"/areas:intersects", 10, 0},
	{"/areas:near", 5, 0},
	{"/areas:validate", 10, 0},
	{"/areas/*/*/*/children/geometry", 10, 0},
	{"/areas/*/*/*/neighbours", 5, 0},
	{"/areas/*/*/*/overlap", 5, 0},
	{"/boundary-releases/*/*:join", 10, 0},
	{"/crosswalks/*:convert", 10, 0},

	{"/crosswalks/*/records", 1, 0},
	{"/data/*", 1, 0},
	{"/data/*/export", 1, 0},
	{"/data/*/rankings", 1, 0},
	{"/data/*/series", 1, 0},
	{"/data/*/value", 1, 0},
	{"/exports/*", 1, 0},
	{"/lookups/*", 1, 0},
	{"/map-resources/*/*.pmtiles", 1, 0},
	{"/map-resources/*/*/features", 1, 0},
	{"/map-resources/*/*/join/*", 1, 0},
	{"/map-resources/*/*/tiles/*/*/*", 1, 0},
	{"/measures/*", 1, 0},
}

// documentedCost returns the route and cost of a path below the base URL.
func documentedCost(escapedPath string, query url.Values) (route string, cost int) {
	for _, p := range prices {
		if ok, _ := path.Match(p.pattern, escapedPath); !ok {
			continue
		}
		if named := countGeographies(query); named > 0 && p.geographies > 0 {
			return p.pattern, p.cost * named
		}
		return p.pattern, p.cost * max(p.geographies, 1)
	}
	return "", 1
}

func countGeographies(query url.Values) int {
	named := make(map[string]bool)
	for geography := range strings.SplitSeq(strings.Join(query["geography"], ","), ",") {
		named[strings.TrimSpace(geography)] = true
	}
	for _, release := range query["release"] {
		if geography, _, ok := strings.Cut(release, "/"); ok {
			named[strings.TrimSpace(geography)] = true
		}
	}
	delete(named, "")
	return len(named)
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
