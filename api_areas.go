package atlas

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"strings"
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
func (a Area) ID() AreaID {
	return AreaID{Geography: a.Geography, BoundaryRelease: a.BoundaryRelease, Code: a.Code}
}

func (id AreaID) route(suffix string) request {
	return route("/areas/{geography}/{release}/{code}"+suffix, id.Geography, orLatest(id.BoundaryRelease), id.Code)
}

// AreaQuery narrows a list of areas.
type AreaQuery struct {
	Geography       string
	BoundaryRelease string // or [Latest]; it needs Geography, and by default is every release
	ListOptions
}

// Areas lists areas. For all of a large release, [LookupRows] is cheaper.
func (c *Client) Areas(ctx context.Context, q AreaQuery) iter.Seq2[Area, error] {
	r := route("/areas").with("geography", q.Geography).with("release", q.BoundaryRelease)
	return Items[Area](c.pages(ctx, r, q.ListOptions), "")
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
	feature, resp, err := fetch[struct{ Geometry json.RawMessage }](ctx, c,
		id.route("/geometry").with("tier", string(detail)))
	return feature.Geometry, resp, err
}

// AreaDescriptionQuery says what to tell of an area, besides its name.
type AreaDescriptionQuery struct {
	Area         AreaID
	Metrics      bool
	Dossier      bool
	Capabilities bool
	Citation     bool

	// What to cite with the area, as in an [AttributionQuery].
	Measures       []string
	Dimensions     map[string]string
	MeasureDataset string
	Crosswalks     []string
}

// AreaDescription is an area with the parts that were asked for. The service
// gives the last three no fixed shape.
type AreaDescription struct {
	Area
	Postcodes    *PostcodeCounts `json:"postcodes,omitempty"` // nil if they are not counted for its release
	Metrics      *AreaMetrics    `json:"metrics,omitempty"`
	Dossier      json.RawMessage `json:"dossier,omitempty"`
	Capabilities json.RawMessage `json:"capabilities,omitempty"`
	Citation     json.RawMessage `json:"citation,omitempty"`
}

// PostcodeCounts is how many postcodes lie in an area.
type PostcodeCounts struct {
	Live       int `json:"live"`
	Terminated int `json:"terminated"`
}

// AreaMetrics is measured from an area's outline.
type AreaMetrics struct {
	Box        Box     `json:"boundingBox"`
	Centroid   Point   `json:"centroid"`
	LabelPoint Point   `json:"labelPoint"` // inside the area, which the centroid may not be
	Area       float64 `json:"areaM2"`     // in square metres
	Perimeter  float64 `json:"perimeterM"` // in metres
}

// DescribeArea is [Client.Area] with more said of the area, for 1 token.
func (c *Client) DescribeArea(ctx context.Context, q AreaDescriptionQuery) (AreaDescription, *Response, error) {
	var include []string
	for part, wanted := range map[string]bool{
		"metrics": q.Metrics, "dossier": q.Dossier, "capabilities": q.Capabilities, "citation": q.Citation,
	} {
		if wanted {
			include = append(include, part)
		}
	}
	slices.Sort(include) // for one cache entry
	data, resp, err := fetch[struct {
		AreaDescription
		Metrics *struct {
			BoundingBox          Box
			Centroid, LabelPoint [2]float64
			Area                 struct{ M2 float64 }
			Perimeter            struct{ M float64 }
		} `json:"metrics"`
	}](ctx, c, q.Area.route("").with("include", strings.Join(include, ",")).
		with("measure", q.Measures...).withSeries("", 0, q.Dimensions).with("datasetId", q.MeasureDataset).
		with("crosswalk", q.Crosswalks...))
	d := data.AreaDescription
	if m := data.Metrics; m != nil {
		d.Metrics = &AreaMetrics{
			Box:        m.BoundingBox,
			Centroid:   Point{Lng: m.Centroid[0], Lat: m.Centroid[1]},
			LabelPoint: Point{Lng: m.LabelPoint[0], Lat: m.LabelPoint[1]},
			Area:       m.Area.M2,
			Perimeter:  m.Perimeter.M,
		}
	}
	return d, resp, err
}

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
	l.Counterpart.Relation = l.Relation
	l.Counterpart.Crosswalk = l.Crosswalk.ID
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
// date, unless geography names another, as "ward/2023-05-uk-bgc" does. Only an
// area with no such children gives an empty list.
func (c *Client) AreaChildren(ctx context.Context, id AreaID, geography string) ([]Relative, *Response, error) {
	data, resp, err := fetchChildren[areaLinks](ctx, c, id.route("/children"), geography)
	return data.relatives(), resp, err
}

// fetchChildren turns the server's refusal of an area with no children into an
// empty answer. Any other refusal stays an error.
func fetchChildren[T any](ctx context.Context, c *Client, r request, geography string) (T, *Response, error) {
	return inOneRelease(ctx, func(ctx context.Context) (T, *Response, error) {
		data, resp, err := fetch[T](ctx, c, r.with("childGeography", geography))
		refusal, ok := errors.AsType[*Error](err)
		if !ok {
			return data, resp, err
		}
		if err := c.checkChildless(ctx, r, geography, refusal); err != nil {
			return data, nil, err
		}
		return data, &Response{
			Status: refusal.Status, Header: http.Header{}, Body: refusal.Problem,
			Release: refusal.Release, RequestID: refusal.RequestID,
		}, nil
	})
}

// checkChildless returns nil only if a refusal shows that the area has no
// children of a real geography. The server refuses a misspelt one alike.
func (c *Client) checkChildless(ctx context.Context, r request, geography string, refusal *Error) error {
	var problem struct{ Choices []string } // the releases in which it has children
	_ = json.Unmarshal(refusal.Problem, &problem)
	wanted, release, _ := strings.Cut(geography, "/")
	others := keep(problem.Choices,
		func(choice string) bool { return wanted == "" || strings.HasPrefix(choice, wanted+"/") })
	listing, isOutlines := strings.CutSuffix(r.path, "/geometry")
	switch {
	case len(others) > 0:
		return fmt.Errorf("%w; the area has children in %q", refusal, others)
	case isOutlines && refusal.Status == http.StatusNotFound && refusal.Code == "": // only the listing says why
		children, _, err := fetchChildren[areaLinks](ctx, c, request{path: listing}, geography)
		if err == nil && len(children.Relationships) > 0 {
			return refusal
		}
		return err
	case refusal.Status != http.StatusBadRequest || problem.Choices == nil:
		return refusal
	case wanted == "":
		return nil
	}
	return c.checkExists(ctx, BoundaryReleaseID{Geography: wanted, BoundaryRelease: release})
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
			from = AreaID{Geography: parts[0], BoundaryRelease: parts[1], Code: parts[2]}
		}
		relationships = append(relationships, Relationship{
			Relative:        link.relative(),
			From:            from,
			Depth:           max(link.Depth, 1),
			ShareOfFrom:     link.Overlap.ShareOfArea,
			ShareOfRelative: link.Overlap.ShareOfCounterpart,
		})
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
	return History{Lineage: data.relationships(data.Lineage), SameCode: data.SameCodeReleases}, resp, err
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
		children = append(children, ChildGeometry{Area: feature.Properties, Geometry: feature.Geometry})
	}
	return append(children, data.WithoutGeometry...), resp, err
}

// NeighbourQuery picks the area whose neighbours are wanted.
type NeighbourQuery struct {
	Area    AreaID
	Corners bool // include areas that meet it only at a point
}

// Neighbour is an area that touches another of its release.
type Neighbour struct {
	Area
	Touch            string  `json:"touch"`            // "edge" or "point"
	SharedBorder     float64 `json:"sharedBorderM"`    // in metres
	ShareOfPerimeter float64 `json:"shareOfPerimeter"` // of the area asked about
}

// AreaNeighbours returns the areas next to an area, for 5 tokens.
func (c *Client) AreaNeighbours(ctx context.Context, q NeighbourQuery) ([]Neighbour, *Response, error) {
	data, resp, err := fetch[struct {
		BoundaryReleaseID
		Neighbours []Neighbour
	}](ctx, c, q.Area.route("/neighbours").withIf(q.Corners, "touches", "any"))
	for i, n := range data.Neighbours {
		data.Neighbours[i].Area = data.area(n.Area)
	}
	return data.Neighbours, resp, err
}

// OverlapQuery picks two areas, of any geographies and releases.
type OverlapQuery struct {
	First, Second AreaID
}

// Overlap is the ground that two areas share.
type Overlap struct {
	First  Area `json:"first"`
	Second Area `json:"second"`
	// Relation is that of the first to the second: "disjoint", "boundary-only",
	// "overlaps", "within", "contains", "same-extent" or "indeterminate".
	Relation      string  `json:"relation"`
	Area          float64 `json:"areaM2"` // in square metres
	ShareOfFirst  float64 `json:"shareOfFirst"`
	ShareOfSecond float64 `json:"shareOfSecond"`
}

// AreaOverlap measures how two areas overlap, for 5 tokens.
func (c *Client) AreaOverlap(ctx context.Context, q OverlapQuery) (Overlap, *Response, error) {
	second := q.Second.Geography + "/" + orLatest(q.Second.BoundaryRelease) + "/" + q.Second.Code
	data, resp, err := fetch[struct {
		First, Second Area
		Relation      string
		Overlap       Overlap
	}](ctx, c, q.First.route("/overlap").with("place", second))
	o := data.Overlap
	o.First = data.First
	o.Second = data.Second
	o.Relation = data.Relation
	return o, resp, err
}
