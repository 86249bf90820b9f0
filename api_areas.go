package atlas

import (
	"context"
	"encoding/json"
	"iter"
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
	feature, resp, err := fetch[struct{ Geometry json.RawMessage }](ctx, c, id.route("/geometry").with("tier", string(detail)))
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
	for part, wanted := range map[string]bool{"metrics": q.Metrics, "dossier": q.Dossier, "capabilities": q.Capabilities, "citation": q.Citation} {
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
		with("measure", q.Measures...).withSeries("", 0, q.Dimensions).with("datasetId", q.MeasureDataset).with("crosswalk", q.Crosswalks...))
	d := data.AreaDescription
	if m := data.Metrics; m != nil {
		d.Metrics = &AreaMetrics{m.BoundingBox, Point{m.Centroid[0], m.Centroid[1]}, Point{m.LabelPoint[0], m.LabelPoint[1]}, m.Area.M2, m.Perimeter.M}
	}
	return d, resp, err
}
