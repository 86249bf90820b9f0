package atlas

import (
	"cmp"
	"context"
	"math"
	"strconv"
)

// CRS is a coordinate reference system.
type CRS string

// The systems that the service knows.
const (
	WGS84       CRS = "EPSG:4326"
	BritishGrid CRS = "EPSG:27700"
	IrishGrid   CRS = "EPSG:29902"
)

// Position is a place on the ground. A query reads its GridReference if it has
// one, or else its Easting and Northing, or else its Point.
type Position struct {
	Point         Point   `json:"point"`
	CRS           CRS     `json:"crs,omitempty"` // of Easting and Northing; by default the British grid
	Easting       float64 `json:"easting,omitempty"`
	Northing      float64 `json:"northing,omitempty"`
	GridReference string  `json:"gridReference,omitempty"` // on the British grid, such as "SE 2980 3380"
	Accuracy      float64 `json:"accuracyM,omitempty"`     // in metres, if it is known
}

func (r request) at(p Position) request {
	metres := func(m float64) string {
		if math.IsNaN(m) || math.IsInf(m, 0) {
			r.err = invalidf("atlas: %v is not a number of metres", m)
		}
		return strconv.FormatFloat(m, 'f', -1, 64)
	}
	easting, northing, accuracy := metres(p.Easting), metres(p.Northing), metres(p.Accuracy)
	r = r.withIf(p.Accuracy != 0, "accuracy", accuracy)
	switch crs := string(cmp.Or(p.CRS, BritishGrid)); {
	case p.GridReference != "":
		return r.with("crs", crs).with("gridref", p.GridReference)
	case p.Easting != 0 || p.Northing != 0:
		return r.with("crs", crs).with("easting", easting).with("northing", northing)
	}
	r.err = cmp.Or(r.err, p.Point.validate())
	return r.with("lng", degrees(p.Point.Lng)).with("lat", degrees(p.Point.Lat))
}

// ContainsQuery picks the areas that cover a position.
type ContainsQuery struct {
	Position Position
	Scope    Scope
}

// FindContaining is [Client.Contains] for a position on a grid, or of a stated
// accuracy. It costs 1 token for each geography.
func (c *Client) FindContaining(ctx context.Context, q ContainsQuery) ([]Placement, *Response, error) {
	data, resp, err := fetch[struct{ Results []Placement }](ctx, c, route("/areas:contains").at(q.Position).within(q.Scope))
	return data.Results, resp, err
}

// NearQuery picks the areas nearest to a position.
type NearQuery struct {
	Position Position
	Scope    Scope
	Limit    int // for each geography: by default 1, and at most 10
	Within   int // metres: by default 1,000, and at most 50,000
}

// Nearby is what lies near a position in one geography.
type Nearby struct {
	BoundaryReleaseID
	Status string     `json:"status"`  // "found", or why not
	Areas  []NearArea `json:"nearest"` // the nearest first
}

// NearArea is an area with its distance from a position.
type NearArea struct {
	Area
	Distance float64 `json:"distanceM"` // in metres; 0 if it covers the position
}

// Near returns the areas nearest to a position, which may be in the sea, with a
// [Nearby] for each geography. It costs 5 tokens.
func (c *Client) Near(ctx context.Context, q NearQuery) ([]Nearby, *Response, error) {
	data, resp, err := fetch[struct{ Results []Nearby }](ctx, c, route("/areas:near").at(q.Position).
		within(q.Scope.orDefault()).withInt("limit", q.Limit).withInt("within", q.Within))
	for _, result := range data.Results {
		for i, near := range result.Areas {
			result.Areas[i].Area = result.area(near.Area)
		}
	}
	return data.Results, resp, err
}

// CoordinateQuery asks for a position in another system.
type CoordinateQuery struct {
	Position Position
	To       CRS // by default WGS84
	Digits   int // for each half of a British grid reference: from 1 to 5, the default
}

// ConvertCoordinate returns a position with its Point, and its place on the
// grid that q.To names. It costs 1 token.
func (c *Client) ConvertCoordinate(ctx context.Context, q CoordinateQuery) (Position, *Response, error) {
	data, resp, err := fetch[struct {
		Point struct {
			Point
			Precision struct{ UncertaintyM float64 }
		}
		Target struct {
			CRS                             CRS
			Easting, Northing, UncertaintyM float64
			GridReference                   struct{ Value string }
		}
	}](ctx, c, route("/coordinates:convert").at(q.Position).with("to", string(q.To)).withInt("gridrefDigits", q.Digits))
	t := data.Target
	return Position{data.Point.Point, t.CRS, t.Easting, t.Northing, t.GridReference.Value, cmp.Or(t.UncertaintyM, data.Point.Precision.UncertaintyM)}, resp, err
}
