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

// BoundaryReleaseID names a [BoundaryRelease]. Where a route does not take
// "latest", leaving the release out costs 1 token more, to look it up.
type BoundaryReleaseID struct {
	Geography       string `json:"geography"`
	BoundaryRelease string `json:"boundaryRelease"` // in a query, "" means the latest
}

// area completes one of the release's areas, which an answer gives by code and name.
func (id BoundaryReleaseID) area(a Area) Area {
	a.Geography, a.BoundaryRelease = id.Geography, id.BoundaryRelease
	return a
}

func (id BoundaryReleaseID) areas(list []Area) []Area {
	for i := range list {
		list[i] = id.area(list[i])
	}
	return list
}

func (id BoundaryReleaseID) isLatest() bool { return orLatest(id.BoundaryRelease) == "latest" }

// exact looks up the latest release if id leaves it open. The server does that
// only in a path.
func (c *Client) exact(ctx context.Context, id BoundaryReleaseID) (BoundaryReleaseID, error) {
	if !id.isLatest() {
		return id, nil
	}
	latest, _, err := c.BoundaryRelease(ctx, id.Geography, "")
	return BoundaryReleaseID{latest.Geography, latest.ID}, err
}

// withRelease sets a parameter to the bare id of an exact release.
func (c *Client) withRelease(ctx context.Context, r request, name string, id BoundaryReleaseID) request {
	if r.err == nil {
		id, r.err = c.exact(ctx, id)
	}
	return r.with(name, id.BoundaryRelease)
}

// withReleases sets a parameter to exact releases, each as "geography/release".
// It leaves out a zero id.
func (c *Client) withReleases(ctx context.Context, r request, name string, ids ...BoundaryReleaseID) request {
	var references []string
	for _, id := range ids {
		if r.err == nil && id != (BoundaryReleaseID{}) {
			id, r.err = c.exact(ctx, id)
			references = append(references, id.Geography+"/"+id.BoundaryRelease)
		}
	}
	return r.with(name, references...)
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
