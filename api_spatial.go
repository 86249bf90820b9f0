package atlas

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"math"
	"strconv"
)

// Point is a position in WGS 84.
type Point struct {
	Lng float64 `json:"lng"`
	Lat float64 `json:"lat"`
}

func (p Point) validate() error {
	if math.Abs(p.Lng) <= 180 && math.Abs(p.Lat) <= 90 { // false for NaN
		return nil
	}
	return invalidf("atlas: longitude %v, latitude %v is not on the globe", p.Lng, p.Lat)
}

// degrees writes a coordinate to about a centimetre. The server refuses an
// exponent, and takes the number of decimals for the precision.
func degrees(d float64) string { return strconv.FormatFloat(d, 'f', 7, 64) }

// Box is a rectangle in WGS 84 degrees: west, south, east, north.
type Box [4]float64

func (b Box) validate() error {
	err := cmp.Or(Point{b[0], b[1]}.validate(), Point{b[2], b[3]}.validate())
	if err == nil && (b[0] > b[2] || b[1] > b[3]) {
		return invalidf("atlas: the box %v is not in the order west, south, east, north", b)
	}
	return err
}

// text writes the box for the server, which refuses one with no width or no
// height. Such a side is given a length of about 2 cm.
func (b Box) text() string {
	const least = 2e-7 // still apart once both ends are rounded
	for low := range 2 {
		switch high := low + 2; {
		case b[high]-b[low] >= least:
		case b[high] > 0: // away from the edge of the globe
			b[low] = b[high] - least
		default:
			b[high] = b[low] + least
		}
	}
	return degrees(b[0]) + "," + degrees(b[1]) + "," + degrees(b[2]) + "," + degrees(b[3])
}

// Scope says where to look for the areas around a point or postcode. The zero
// Scope means local authorities, wards and constituencies. Each geography
// adds to the cost.
type Scope struct {
	Geographies []string // at most 4
	Releases    []string // each as "geography/release"
	Date        string   // YYYY-MM or YYYY-MM-DD: use the boundaries of that time
}

// orDefault is for the routes that have no default of their own.
func (s Scope) orDefault() Scope {
	if len(s.Geographies)+len(s.Releases) == 0 {
		s.Geographies = []string{"localAuthority", "ward", "constituency"}
	}
	return s
}

func (r request) within(s Scope) request {
	return r.with("geography", s.Geographies...).with("release", s.Releases...).with("date", s.Date)
}

// Placement is where a point lies in one geography.
type Placement struct {
	Geography       string  `json:"geography"`
	BoundaryRelease string  `json:"boundaryRelease"`
	Status          string  `json:"status"`  // "matched", or why not
	Matches         []Match `json:"matches"` // more than one on a border
}

// Match is an area that covers a point.
type Match struct {
	Code         string `json:"code"`
	Name         string `json:"name"`
	NearBoundary bool   `json:"nearBoundary"` // so near that it may be the neighbour's
}

// Contains returns the areas that cover a point, with a [Placement] for each
// geography. For many points, [Client.Locate] is cheaper.
func (c *Client) Contains(ctx context.Context, p Point, scope Scope) ([]Placement, *Response, error) {
	return c.FindContaining(ctx, ContainsQuery{Position{Point: p}, scope})
}

// BoxQuery picks the areas of a geography that touch a box.
type BoxQuery struct {
	Box             Box
	Geography       string
	BoundaryRelease string // by default the latest
	Detail          Detail // if set, outlines are included
	ListOptions
}

// Intersection is an area that touches a box.
type Intersection struct {
	Code     string          `json:"code"`
	Name     string          `json:"name"`
	Relation string          `json:"relation"` // "within" or "overlaps"
	Box      Box             `json:"boundingBox"`
	Geometry json.RawMessage `json:"geometry,omitempty"` // GeoJSON; nil if not asked for, or too small for the detail
}

// Intersects lists the areas that touch a box, in code order. The box may be a
// line or a point. It costs 10 tokens for 1,000 areas.
func (c *Client) Intersects(ctx context.Context, q BoxQuery) iter.Seq2[Intersection, error] {
	r := request{path: "/areas:intersects", err: q.Box.validate()}.with("bbox", q.Box.text()).
		with("geography", q.Geography).with("release", q.BoundaryRelease).with("tier", string(q.Detail))
	return Items[Intersection](c.pages(ctx, r, q.ListOptions), "matches")
}
