package atlas

import (
	"context"
	"encoding/json"
	"iter"
)

// Area is an area of one boundary release.
type Area struct {
	Geography       string   `json:"geography"`
	BoundaryRelease string   `json:"boundaryRelease"`
	Code            string   `json:"code"`
	Name            string   `json:"name"`
	Aliases         []string `json:"aliases,omitempty"`
}

// AreaID names an area.
type AreaID struct {
	Geography       string `json:"geography"`
	BoundaryRelease string `json:"boundaryRelease"` // "" means the latest
	Code            string `json:"code"`
}

// ID returns what names the area.
func (a Area) ID() AreaID { return AreaID{a.Geography, a.BoundaryRelease, a.Code} }

func (id AreaID) route(suffix string) request {
	return route("/areas/{geography}/{release}/{code}"+suffix, id.Geography, orLatest(id.BoundaryRelease), id.Code)
}

// AreaQuery narrows a list of areas.
type AreaQuery struct {
	Geography       string
	BoundaryRelease string // it needs Geography
	ListOptions
}

// Areas lists areas. For all of a large release, [LookupRows] is cheaper.
func (c *Client) Areas(ctx context.Context, q AreaQuery) iter.Seq2[Area, error] {
	r := route("/areas").with("geography", q.Geography).with("release", q.BoundaryRelease)
	return Items[Area](c.pages(ctx, r, q.ListOptions, largestPage), "")
}

// Area describes one area.
func (c *Client) Area(ctx context.Context, id AreaID) (Area, *Response, error) {
	return fetch[Area](ctx, c, id.route(""))
}

// Detail is how closely an outline follows the true one. The API calls it tier.
type Detail string

// The levels of detail, with how far each may stray.
const (
	DetailFull   Detail = "full"
	DetailHigh   Detail = "high"   // 10 m
	DetailMedium Detail = "medium" // 100 m
	DetailLow    Detail = "low"    // 1 km
)

// AreaGeometry returns an area's outline as a GeoJSON geometry in WGS 84. The
// default detail is full. Response.Data holds the whole feature.
func (c *Client) AreaGeometry(ctx context.Context, id AreaID, detail Detail) (json.RawMessage, *Response, error) {
	feature, resp, err := fetch[struct{ Geometry json.RawMessage }](ctx, c, id.route("/geometry").with("tier", string(detail)))
	return feature.Geometry, resp, err
}

// Relative is an area that lies around or within another.
type Relative struct {
	AreaID
	Labels    []string `json:"labels"`
	Relation  string   `json:"relation"`  // the area asked about is "within" it, or "contains" it
	Crosswalk string   `json:"crosswalk"` // the id of the one that says so
}

// AreaParents returns the areas that an area lies in.
func (c *Client) AreaParents(ctx context.Context, id AreaID) ([]Relative, *Response, error) {
	return c.relatives(ctx, id.route("/parents"))
}

// AreaChildren returns the areas that lie in an area: those of one geography,
// or with "" of any.
func (c *Client) AreaChildren(ctx context.Context, id AreaID, geography string) ([]Relative, *Response, error) {
	return c.relatives(ctx, id.route("/children").with("childGeography", geography))
}

func (c *Client) relatives(ctx context.Context, r request) ([]Relative, *Response, error) {
	data, resp, err := fetch[struct {
		Relationships []struct {
			Relation    string
			Counterpart Relative
			Crosswalk   struct{ ID string }
		}
	}](ctx, c, r)
	var relatives []Relative
	for _, link := range data.Relationships {
		link.Counterpart.Relation, link.Counterpart.Crosswalk = link.Relation, link.Crosswalk.ID
		relatives = append(relatives, link.Counterpart)
	}
	return relatives, resp, err
}

// Place is an area, a named location or a postcode that some text may mean.
type Place struct {
	Reference        string   `json:"place"` // what other calls take as a place
	Kind             string   `json:"kind"`  // "area", "named-location" or "postcode"
	Name             string   `json:"name"`
	Geography        string   `json:"geography"`
	Code             string   `json:"code"`
	Match            string   `json:"match"`                      // such as "exact" or "prefix"
	BoundaryReleases []string `json:"boundaryReleases,omitempty"` // newest first
}

// SearchPlaces finds places by name, code or postcode, the best first. A limit
// of 0 is the server's, which is 10.
func (c *Client) SearchPlaces(ctx context.Context, text string, limit int) ([]Place, *Response, error) {
	data, resp, err := fetch[struct{ Candidates []Place }](ctx, c, route("/places").with("q", text).withInt("limit", limit))
	return data.Candidates, resp, err
}
