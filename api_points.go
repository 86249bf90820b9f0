package atlas

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"iter"
	"math"
	"net/http"
	"strconv"

	"github.com/atlasgo/atlas-go/internal/onerelease"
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
	err := cmp.Or(Point{Lng: b[0], Lat: b[1]}.validate(), Point{Lng: b[2], Lat: b[3]}.validate())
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
	easting := metres(p.Easting)
	northing := metres(p.Northing)
	accuracy := metres(p.Accuracy)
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

// FindContaining returns the areas that cover a position, with a [Placement] for
// each geography, at 1 token each. For many points, [Client.Locate] is cheaper.
func (c *Client) FindContaining(ctx context.Context, q ContainsQuery) ([]Placement, *Response, error) {
	data, resp, err := fetch[struct{ Results []Placement }](ctx, c,
		route("/areas:contains").at(q.Position).within(q.Scope))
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
	return Position{
		Point:         data.Point.Point,
		CRS:           t.CRS,
		Easting:       t.Easting,
		Northing:      t.Northing,
		GridReference: t.GridReference.Value,
		Accuracy:      cmp.Or(t.UncertaintyM, data.Point.Precision.UncertaintyM),
	}, resp, err
}

// PointResult is the outcome for one input of [Client.Locate].
type PointResult struct {
	Input      Point
	Placements []Placement // repeats of a point share them
	Err        error       // for a point that is not valid; one in the sea has none
}

// Locate finds the areas that cover any number of points, 100 to a request,
// and yields a result for each in order. Repeats are sent once. The iterator's
// own error is for a request that failed or [ErrReleaseChanged], and ends it.
func (c *Client) Locate(ctx context.Context, points []Point, scope Scope) iter.Seq2[PointResult, error] {
	return sequence(func(yield func(PointResult) bool) error {
		ctx := onerelease.Pin(ctx)
		keys := make([]string, len(points))
		known := make(map[string]PointResult)
		for i, p := range points {
			keys[i] = degrees(p.Lng) + "," + degrees(p.Lat)
			if err := p.validate(); err != nil {
				keys[i] = "invalid " + keys[i]
				known[keys[i]] = PointResult{Err: err}
			}
		}
		l := locator{c: c, scope: scope.orDefault()}
		resolve := func(batch []string) ([]PointResult, error) { return l.locate(ctx, batch) }
		return inBatches(keys, known, resolve, func(i int, result PointResult) bool {
			result.Input = points[i]
			return yield(result)
		})
	})
}

type locator struct {
	c            *Client
	scope        Scope
	scopeIsValid bool // a request with it has succeeded
}

// knownValidPoint is one that the server will not refuse: the centre of Leeds.
const knownValidPoint = "-1.5491,53.8008"

// locate resolves a batch. One bad point fails all of it, so a batch that is
// refused is halved until the culprits stand alone.
func (l *locator) locate(ctx context.Context, batch []string) ([]PointResult, error) {
	results, err := l.send(ctx, batch)
	if problem, ok := errors.AsType[*Error](err); !ok || problem.Status != http.StatusBadRequest {
		return results, err
	}
	if !l.scopeIsValid {
		if _, err := l.send(ctx, []string{knownValidPoint}); err != nil {
			return nil, err
		}
	}
	if len(batch) == 1 {
		return []PointResult{{Err: err}}, nil
	}
	first, err := l.locate(ctx, batch[:len(batch)/2])
	if err != nil {
		return nil, err
	}
	second, err := l.locate(ctx, batch[len(batch)/2:])
	return append(first, second...), err
}

func (l *locator) send(ctx context.Context, batch []string) ([]PointResult, error) {
	data, _, err := fetch[struct {
		Points []struct {
			numbered
			Results []Placement
		}
	}](ctx, l.c, route("/areas:containsBatch").within(l.scope).post(map[string][]string{"points": batch}))
	if err := cmp.Or(err, sortEntries(data.Points, len(batch))); err != nil {
		return nil, err
	}
	l.scopeIsValid = true
	results := make([]PointResult, len(batch))
	for i, entry := range data.Points {
		results[i].Placements = entry.Results
	}
	return results, nil
}
