package callopt

import (
	"context"
	"net/url"
)

// ForRoute is routes.CallOptions, until its callers have moved there.
var ForRoute func(ctx context.Context, escapedPath string, query url.Values) Options
