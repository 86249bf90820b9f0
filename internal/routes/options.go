package routes

import (
	"context"
	"net/url"
	"time"

	"github.com/atlasgo/atlas-go/internal/callopt"
)

// slowRouteTimeout allows for a file that is built on request, behind others.
// It is the service's own limit.
const slowRouteTimeout = 2 * time.Minute

// CallOptions returns a context's options with what the Atlas documents of a
// request, given its escaped path below the base URL.
func CallOptions(ctx context.Context, escapedPath string, query url.Values) callopt.Options {
	o := callopt.From(ctx)
	route := Find(escapedPath)
	o.Route = route.Pattern
	o.DocumentedCost = route.Cost(query)
	o.Download = route.Download
	o.Safe = true // the API is read-only
	if route.Slow {
		o.StallTimeout = slowRouteTimeout
	}
	return o
}
