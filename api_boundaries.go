package atlas

import (
	"cmp"
	"context"
	"slices"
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
	a.Geography = id.Geography
	a.BoundaryRelease = id.BoundaryRelease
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
	return BoundaryReleaseID{Geography: latest.Geography, BoundaryRelease: latest.ID}, err
}

// checkExists is for an empty answer, which some routes also give if a
// geography or its release is misspelt.
func (c *Client) checkExists(ctx context.Context, id BoundaryReleaseID) error {
	if !id.isLatest() {
		_, _, err := c.BoundaryRelease(ctx, id.Geography, id.BoundaryRelease)
		return err
	}
	boundaries, _, err := c.Boundaries(ctx)
	if err != nil {
		return err
	}
	var geographies []string
	for _, b := range boundaries {
		geographies = append(geographies, b.ID)
	}
	_, err = choose("the catalogue", "geography", id.Geography, geographies)
	return err
}

// withRelease sets a parameter to the bare id of an exact release.
func (r request) withRelease(name string, id BoundaryReleaseID) request {
	return r.withLookup(func(ctx context.Context, c *Client, r request) (request, error) {
		id, err := c.exact(ctx, id)
		return r.with(name, id.BoundaryRelease), err
	})
}

// withReleases sets a parameter to exact releases, each as "geography/release".
// It leaves out a zero id.
func (r request) withReleases(name string, ids ...BoundaryReleaseID) request {
	return r.withLookup(func(ctx context.Context, c *Client, r request) (request, error) {
		var references []string
		for _, id := range ids {
			if id == (BoundaryReleaseID{}) {
				continue
			}
			id, err := c.exact(ctx, id)
			if err != nil {
				return r, err
			}
			references = append(references, id.Geography+"/"+id.BoundaryRelease)
		}
		return r.with(name, references...), nil
	})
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
	return fetch[BoundaryRelease](ctx, c,
		route("/boundary-releases/{geography}/{release}", geography, orLatest(release)))
}

func orLatest(release string) string { return cmp.Or(release, "latest") }

// BoundaryDateQuery asks which release of a geography applies on a date.
type BoundaryDateQuery struct {
	Geography string
	Date      string // YYYY-MM or YYYY-MM-DD
	Country   string // optional, such as "GB-WLS": the release must cover it
}

// BoundarySelection is the last release dated on or before a date.
type BoundarySelection struct {
	BoundaryReleaseID
	Month     string `json:"month"`              // YYYY-MM, of the release
	SameMonth bool   `json:"sameMonth"`          // as the date, so it may not yet have applied on the day
	Previous  string `json:"previous,omitempty"` // the release before it
	Next      string `json:"next,omitempty"`     // the release after it
}

// ResolveBoundaryRelease returns the release for a date, for 1 token.
func (c *Client) ResolveBoundaryRelease(
	ctx context.Context, q BoundaryDateQuery,
) (BoundarySelection, *Response, error) {
	d, resp, err := fetch[struct {
		Geography                string
		Selected, Previous, Next struct{ ID, Month string }
		SameMonth                bool
	}](ctx, c, route("/boundary-releases:resolve").with("geography", q.Geography).
		with("date", q.Date).with("country", q.Country))
	return BoundarySelection{
		BoundaryReleaseID: BoundaryReleaseID{Geography: d.Geography, BoundaryRelease: d.Selected.ID},
		Month:             d.Selected.Month,
		SameMonth:         d.SameMonth,
		Previous:          d.Previous.ID,
		Next:              d.Next.ID,
	}, resp, err
}

// BoundaryComparisonQuery picks two releases of a geography.
type BoundaryComparisonQuery struct {
	Geography string
	From      string
	To        string // by default the latest
	Limit     int    // for each list: by default 25, and at most 100
}

// BoundaryComparison is how two releases differ. The counts are whole even if
// the lists are cut short.
type BoundaryComparison struct {
	From BoundaryReleaseID `json:"from"`
	To   BoundaryReleaseID `json:"to"`

	SharedCount  int `json:"sharedCount"` // codes in both
	RemovedCount int `json:"removedCount"`
	AddedCount   int `json:"addedCount"`
	ChangedCount int `json:"changedCount"` // shared codes whose extent changed, if ExtentsCompared

	Removed         []Area         `json:"removed"`
	Added           []Area         `json:"added"`
	ExtentsCompared bool           `json:"extentsCompared"`
	Changed         []ExtentChange `json:"changed"`
	Crosswalks      []string       `json:"crosswalks"` // that link the two, either way
}

// ExtentChange is an area that kept its code but not its boundary.
type ExtentChange struct {
	Code             string  `json:"code"`
	Relation         string  `json:"relation"`          // "changed", or "indeterminate" if perhaps only redrawn
	WidestDifference float64 `json:"widestDifferenceM"` // in metres
	ShareOfFrom      float64 `json:"fromShare"`         // how much of the old extent is in both
	ShareOfTo        float64 `json:"toShare"`
}

// CompareBoundaryReleases returns what changed between two releases, for 1 token.
func (c *Client) CompareBoundaryReleases(
	ctx context.Context, q BoundaryComparisonQuery,
) (BoundaryComparison, *Response, error) {
	r := route("/boundary-releases:compare").with("geography", q.Geography).
		with("from", q.From).withInt("limit", q.Limit)
	d, resp, err := fetch[struct {
		From, To   BoundaryReleaseID
		Summary    struct{ SharedCodeCount, CodesOnlyInFromCount, CodesOnlyInToCount, ChangedExtentCount int }
		Codes      struct{ OnlyInFrom, OnlyInTo []Area }
		Continuity struct {
			Status        string
			ChangedExtent []ExtentChange
			Crosswalks    []string
		}
		PublishedRelationships []struct{ ID string }
	}](ctx, c, r.withRelease("to", BoundaryReleaseID{Geography: q.Geography, BoundaryRelease: q.To}))
	comparison := BoundaryComparison{
		From:            d.From,
		To:              d.To,
		SharedCount:     d.Summary.SharedCodeCount,
		RemovedCount:    d.Summary.CodesOnlyInFromCount,
		Removed:         d.From.areas(d.Codes.OnlyInFrom),
		AddedCount:      d.Summary.CodesOnlyInToCount,
		Added:           d.To.areas(d.Codes.OnlyInTo),
		ChangedCount:    d.Summary.ChangedExtentCount,
		Changed:         d.Continuity.ChangedExtent,
		ExtentsCompared: d.Continuity.Status == "available",
	}
	comparison.Crosswalks = d.Continuity.Crosswalks
	for _, crosswalk := range d.PublishedRelationships {
		if !slices.Contains(comparison.Crosswalks, crosswalk.ID) {
			comparison.Crosswalks = append(comparison.Crosswalks, crosswalk.ID)
		}
	}
	return comparison, resp, err
}
