package atlas

import (
	"cmp"
	"context"
)

// Boundary is a geography: a kind of area, such as "ward".
type Boundary struct {
	ID            string `json:"id"`
	LatestRelease string `json:"latestRelease"`
	ReleaseCount  int    `json:"releaseCount"`
}

// BoundaryRelease is the areas of a geography as they stood at one time.
type BoundaryRelease struct {
	ID        string         `json:"id"`
	Geography string         `json:"geography"`
	Title     string         `json:"title"`
	Coverage  Coverage       `json:"coverage"`
	Source    BoundarySource `json:"source"`
}

// BoundarySource credits a [BoundaryRelease].
type BoundarySource struct {
	Publisher string  `json:"publisher"`
	URL       string  `json:"url"`
	Licence   Licence `json:"licence"`
}

// Boundaries lists the geographies.
func (c *Client) Boundaries(ctx context.Context) ([]Boundary, *Response, error) {
	return fetch[[]Boundary](ctx, c, route("/boundaries"))
}

// BoundaryReleases lists the releases of every geography.
func (c *Client) BoundaryReleases(ctx context.Context) ([]BoundaryRelease, *Response, error) {
	return fetch[[]BoundaryRelease](ctx, c, route("/boundary-releases"))
}

// BoundaryRelease describes one release of a geography, or with "" its latest.
func (c *Client) BoundaryRelease(ctx context.Context, geography, release string) (BoundaryRelease, *Response, error) {
	return fetch[BoundaryRelease](ctx, c, route("/boundary-releases/{geography}/{release}", geography, orLatest(release)))
}

func orLatest(release string) string { return cmp.Or(release, "latest") }
