package atlas

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Relative is an area that a crosswalk links to another.
type Relative struct {
	AreaID
	Labels    []string `json:"labels"`
	Relation  string   `json:"relation"`  // such as that the area asked about is "within" it, or "contains" it
	Crosswalk string   `json:"crosswalk"` // the id of the one that says so
}

// areaLink is a [Relationship] as the server writes it.
type areaLink struct {
	Relation    string
	Counterpart Relative
	Crosswalk   struct{ ID string }
	Overlap     struct{ ShareOfArea, ShareOfCounterpart float64 }
	Depth       int
	From        string
}

func (l areaLink) relative() Relative {
	l.Counterpart.Relation, l.Counterpart.Crosswalk = l.Relation, l.Crosswalk.ID
	return l.Counterpart
}

// areaLinks is the answer of any route that follows an area's links.
type areaLinks struct {
	AreaID
	Relationships, Ancestors, Descendants, Lineage []areaLink
	SameCodeReleases                               []Area
}

func (l areaLinks) relatives() (relatives []Relative) {
	for _, link := range l.Relationships {
		relatives = append(relatives, link.relative())
	}
	return relatives
}

// AreaParents returns the areas that an area lies in.
func (c *Client) AreaParents(ctx context.Context, id AreaID) ([]Relative, *Response, error) {
	data, resp, err := fetch[areaLinks](ctx, c, id.route("/parents"))
	return data.relatives(), resp, err
}

// AreaChildren returns the areas that lie in an area: those of one geography,
// or with "" of any. They are of the release that was current at the area's
// date, unless geography names another, as "ward/2023-05-uk-bgc" does.
func (c *Client) AreaChildren(ctx context.Context, id AreaID, geography string) ([]Relative, *Response, error) {
	data, resp, err := fetchChildren[areaLinks](ctx, c, id.route("/children"), geography)
	return data.relatives(), resp, err
}

// fetchChildren turns the server's refusal of an area with no children into an
// empty answer. It stays an error if another release of the geography has some.
func fetchChildren[T any](ctx context.Context, c *Client, r request, geography string) (T, *Response, error) {
	data, resp, err := fetch[T](ctx, c, r.with("childGeography", geography))
	var problem struct{ Choices []string }
	refusal, ok := errors.AsType[*Error](err)
	if !ok || refusal.Code != "" || json.Unmarshal(refusal.Problem, &problem) != nil {
		return data, resp, err
	}
	wanted, _, _ := strings.Cut(geography, "/")
	others := slices.DeleteFunc(problem.Choices, func(choice string) bool { return wanted != "" && !strings.HasPrefix(choice, wanted+"/") })
	childless := refusal.Status == http.StatusBadRequest && problem.Choices != nil || refusal.Status == http.StatusNotFound && refusal.Title == "Not Found"
	switch {
	case len(others) > 0:
		return data, resp, fmt.Errorf("%w; the area has children in %q", err, others)
	case !childless:
		return data, resp, err
	}
	return data, &Response{Status: refusal.Status, Header: http.Header{}, Release: refusal.Release, RequestID: refusal.RequestID, Body: refusal.Problem}, nil
}

// Relationship is a link from one area to a [Relative].
type Relationship struct {
	Relative
	From  AreaID `json:"from"`  // the area asked about, or beyond depth 1 one of its relatives
	Depth int    `json:"depth"` // the links from the area asked about, this one included

	// Where the crosswalk measures an overlap, how much of each area it is.
	ShareOfFrom     float64 `json:"shareOfFrom,omitempty"`
	ShareOfRelative float64 `json:"shareOfRelative,omitempty"`
}

func (l areaLinks) relationships(list []areaLink) (relationships []Relationship) {
	for _, link := range list {
		from := l.AreaID
		if parts := strings.Split(link.From, "/"); len(parts) == 3 {
			from = AreaID{parts[0], parts[1], parts[2]}
		}
		relationships = append(relationships, Relationship{link.relative(), from, max(link.Depth, 1), link.Overlap.ShareOfArea, link.Overlap.ShareOfCounterpart})
	}
	return relationships
}

// RelationshipQuery picks the area whose links are wanted.
type RelationshipQuery struct {
	Area AreaID
}

// AreaRelationships returns an area's direct links of every kind, for 1 token.
func (c *Client) AreaRelationships(ctx context.Context, q RelationshipQuery) ([]Relationship, *Response, error) {
	data, resp, err := fetch[areaLinks](ctx, c, q.Area.route("/relationships"))
	return data.relationships(data.Relationships), resp, err
}

// LineageQuery says how far to follow one kind of link from an area.
type LineageQuery struct {
	Area  AreaID
	Depth int // by default 8, and at most 20
}

func (q LineageQuery) route(suffix string) request {
	return q.Area.route(suffix).withInt("depth", cmp.Or(q.Depth, 8))
}

// AreaAncestors returns an area's parents, theirs and so on, for 1 token.
func (c *Client) AreaAncestors(ctx context.Context, q LineageQuery) ([]Relationship, *Response, error) {
	data, resp, err := fetch[areaLinks](ctx, c, q.route("/parents"))
	return data.relationships(data.Ancestors), resp, err
}

// AreaDescendants returns an area's children, theirs and so on, for 1 token.
func (c *Client) AreaDescendants(ctx context.Context, q LineageQuery) ([]Relationship, *Response, error) {
	data, resp, err := fetchChildren[areaLinks](ctx, c, q.route("/children"), "")
	return data.relationships(data.Descendants), resp, err
}

// History is what came before and after an area.
type History struct {
	Lineage  []Relationship `json:"lineage"`  // with relations such as "successor" and "split-from"
	SameCode []Area         `json:"sameCode"` // in other releases, where the boundary may differ
}

// AreaHistory returns an area's predecessors and successors, for 1 token.
func (c *Client) AreaHistory(ctx context.Context, q LineageQuery) (History, *Response, error) {
	data, resp, err := fetch[areaLinks](ctx, c, q.route("/history"))
	return History{data.relationships(data.Lineage), data.SameCodeReleases}, resp, err
}

// ChildGeometryQuery picks the children of an area.
type ChildGeometryQuery struct {
	Area      AreaID
	Geography string // as for [Client.AreaChildren]; needed if they are of several
	Detail    Detail // by default full
}

// ChildGeometry is an area with its outline.
type ChildGeometry struct {
	Area
	Geometry json.RawMessage `json:"geometry,omitempty"` // GeoJSON; nil if it has none, or is too small for the detail
}

// AreaChildGeometries returns the outlines of up to 1,000 children of an area,
// for 10 tokens. Response.Data holds them as a GeoJSON feature collection. For
// more, download [MapResource.OutlineFile].
func (c *Client) AreaChildGeometries(ctx context.Context, q ChildGeometryQuery) ([]ChildGeometry, *Response, error) {
	data, resp, err := fetchChildren[struct {
		Features []struct {
			Properties Area
			Geometry   json.RawMessage
		}
		WithoutGeometry []ChildGeometry
	}](ctx, c, q.Area.route("/children/geometry").with("tier", string(q.Detail)), q.Geography)
	var children []ChildGeometry
	for _, feature := range data.Features {
		children = append(children, ChildGeometry{feature.Properties, feature.Geometry})
	}
	return append(children, data.WithoutGeometry...), resp, err
}
