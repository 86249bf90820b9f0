package atlas

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"slices"
)

// Location is a named group of areas, such as a county or a region. Other calls
// take it as the place "location/" + ID.
type Location struct {
	ID              string   `json:"id"`
	Label           string   `json:"label"`
	Kind            string   `json:"kind"` // such as "region", "combined-authority" or "ceremonial-county"
	MemberGeography string   `json:"memberGeography,omitempty"`
	MemberCodes     []string `json:"memberCodes,omitempty"` // all that it has ever had, unless the query has an AsOf
	Box             Box      `json:"bbox,omitzero"`
}

// LocationListQuery narrows the list of named locations.
type LocationListQuery struct {
	Text string // the start of an id or label
	AsOf string // YYYY-MM-DD: as they were then
	ListOptions
}

// Locations lists named locations. It costs 1 token for 500.
func (c *Client) Locations(ctx context.Context, q LocationListQuery) iter.Seq2[Location, error] {
	r := route("/locations").with("q", q.Text).with("asOf", q.AsOf)
	return Items[Location](c.pages(ctx, r, q.ListOptions), "")
}

// LocationNameQuery is a name that may have several definitions.
type LocationNameQuery struct {
	Name string
}

// LocationAlternatives returns the rival definitions of a name, such as a
// county and the ceremonial county, without their members. It costs 1 token.
func (c *Client) LocationAlternatives(ctx context.Context, q LocationNameQuery) ([]Location, *Response, error) {
	data, resp, err := fetch[struct{ Alternatives []Location }](ctx, c,
		route("/locations/alternatives").with("q", q.Name))
	return data.Alternatives, resp, err
}

// LocationQuery picks a named location.
type LocationQuery struct {
	Location string // its id
	AsOf     string // YYYY-MM-DD: with the members of that day
}

func (q LocationQuery) route(suffix string) request {
	return route("/locations/{location}"+suffix, q.Location).with("asOf", q.AsOf)
}

// Location describes one named location, for 1 token.
func (c *Client) Location(ctx context.Context, q LocationQuery) (Location, *Response, error) {
	return fetch[Location](ctx, c, q.route(""))
}

// LocationGeometry returns a location's merged outline, as [Client.AreaGeometry]
// does an area's, for 1 token. The service refuses an AsOf.
func (c *Client) LocationGeometry(ctx context.Context, q LocationQuery) (json.RawMessage, *Response, error) {
	feature, resp, err := fetch[struct{ Geometry json.RawMessage }](ctx, c, q.route("/geometry"))
	return feature.Geometry, resp, err
}

// LocationComparisonQuery picks a named location on two days.
type LocationComparisonQuery struct {
	Location string
	From, To string // YYYY-MM-DD
}

// LocationComparison is how a location's member codes changed.
type LocationComparison struct {
	Retained []string `json:"retained"`
	Added    []string `json:"added"`
	Removed  []string `json:"removed"`
}

// CompareLocation returns the change in a location's members, for 1 token.
func (c *Client) CompareLocation(
	ctx context.Context, q LocationComparisonQuery,
) (LocationComparison, *Response, error) {
	return fetch[LocationComparison](ctx, c,
		route("/locations/{location}/comparison", q.Location).with("from", q.From).with("to", q.To))
}

// LocationAreaQuery picks the areas of one release that lie in or around a
// named location.
type LocationAreaQuery struct {
	Location        string
	Geography       string // by default the location's MemberGeography, which costs 1 token to look up
	BoundaryRelease string // by default the latest, which costs the same
	Crosswalk       string // between that release and the members; needed for any other geography
	AsOf            string // YYYY-MM-DD; only for members, and without a Crosswalk
}

// LocationAreas is the areas in or around a named location.
type LocationAreas struct {
	Areas []LocationArea `json:"areas"`
	// Missing are the members that the release lacks, or the crosswalk does not
	// reach. A code that a member had at another time is not among them.
	Missing []string `json:"missing"`
}

// LocationArea is an area with how it stands to a named location.
type LocationArea struct {
	Area
	// A member is "within" or "partly-within" the location. The location
	// "covers" a parent or "intersects" it.
	Relation string  `json:"relation"`
	Share    float64 `json:"share,omitempty"` // of the area that is in the location, if the crosswalk has weights
}

// LocationMembers returns the areas that a location is made of, for 1 token.
func (c *Client) LocationMembers(ctx context.Context, q LocationAreaQuery) (LocationAreas, *Response, error) {
	return inOneRelease(ctx, func(ctx context.Context) (LocationAreas, *Response, error) {
		return c.locationAreas(ctx, q, "/members")
	})
}

// LocationParents returns the larger areas that a location's members lie in,
// for 1 token. It needs a Geography and a Crosswalk.
func (c *Client) LocationParents(ctx context.Context, q LocationAreaQuery) (LocationAreas, *Response, error) {
	return inOneRelease(ctx, func(ctx context.Context) (LocationAreas, *Response, error) {
		return c.locationAreas(ctx, q, "/parents")
	})
}

func (c *Client) locationAreas(
	ctx context.Context, q LocationAreaQuery, suffix string,
) (LocationAreas, *Response, error) {
	which := LocationQuery{Location: q.Location, AsOf: q.AsOf}
	in := BoundaryReleaseID{Geography: q.Geography, BoundaryRelease: q.BoundaryRelease}
	if in.Geography == "" && in.isLatest() {
		location, resp, err := c.Location(ctx, which)
		if err != nil {
			return LocationAreas{}, resp, err
		}
		in.Geography = location.MemberGeography
	}
	data, resp, err := fetch[struct {
		BoundaryReleaseID
		Members, Parents []struct {
			Area
			Relation             string
			Weight, CoveredShare float64
		}
		Coverage struct{ Unresolved, Unexplained []Area }
		Reach    struct{ Unreached []string }
		Unplaced []Area
	}](ctx, c, which.route(suffix).with("geography", in.Geography).with("via", q.Crosswalk).withRelease("release", in))
	found := LocationAreas{Missing: data.Reach.Unreached}
	for _, a := range append(data.Members, data.Parents...) {
		found.Areas = append(found.Areas, LocationArea{
			Area:     data.area(a.Area),
			Relation: cmp.Or(a.Relation, "within"),
			Share:    cmp.Or(a.Weight, a.CoveredShare),
		})
	}
	gaps := data.Coverage.Unexplained
	if len(found.Areas) == 0 { // so no other code stands in for one of another time
		gaps = data.Coverage.Unresolved
	}
	for _, a := range append(gaps, data.Unplaced...) {
		found.Missing = append(found.Missing, a.Code)
	}
	slices.Sort(found.Missing)
	found.Missing = slices.Compact(found.Missing)
	return found, resp, err
}
