package api

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/paulmach/orb"

	"github.com/atlasgo/atlas-go/mockserver/internal/grid"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

var plainDecimal = regexp.MustCompile(`^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)$`)

// decimals parses numbers, which may not have exponents.
func decimals(fields ...string) (numbers []float64, ok bool) {
	for _, field := range fields {
		field = strings.TrimSpace(field)
		n, err := strconv.ParseFloat(field, 64)
		if err != nil || !plainDecimal.MatchString(field) {
			return nil, false
		}
		numbers = append(numbers, n)
	}
	return numbers, true
}

func decimalPlaces(number string) int {
	_, fraction, _ := strings.Cut(strings.TrimSpace(number), ".")
	return len(fraction)
}

func onGlobe(lng, lat float64) bool { return math.Abs(lng) <= 180 && math.Abs(lat) <= 90 }

type point struct {
	Lng       float64    `json:"lng"`
	Lat       float64    `json:"lat"`
	CRS       string     `json:"crs,omitempty"`
	Input     *gridPoint `json:"input,omitempty"` // if it was given on a grid
	Precision *precision `json:"precision,omitempty"`
}

func (p point) position() orb.Point { return orb.Point{p.Lng, p.Lat} }

type precision struct {
	DecimalPlaces digits  `json:"decimalPlaces"`
	UncertaintyM  float64 `json:"uncertaintyM"`
	Basis         string  `json:"basis"`
}

// digits counts the digits that a point was written with, in one of three forms.
type digits struct {
	Lng           *int    `json:"lng,omitempty"`
	Lat           *int    `json:"lat,omitempty"`
	Easting       *int    `json:"easting,omitempty"`
	Northing      *int    `json:"northing,omitempty"`
	GridReference *digits `json:"gridReference,omitempty"`
}

type gridPoint struct {
	CRS            string  `json:"crs"`
	Easting        float64 `json:"easting"`
	Northing       float64 `json:"northing"`
	UncertaintyM   float64 `json:"uncertaintyM,omitempty"`
	Transformation struct {
		grid.Transformation
		Direction string `json:"direction,omitempty"`
	} `json:"transformation"`
	GridReference *gridReference `json:"gridReference,omitempty"`
}

type gridReference struct {
	Value     string `json:"value"`
	Digits    int    `json:"digits,omitempty"`
	CellSizeM int    `json:"cellSizeM"`
	Position  string `json:"position"`
}

func gridPointOf(g *grid.Grid, at orb.Point) *gridPoint {
	p := &gridPoint{CRS: g.CRS, Easting: at.X(), Northing: at.Y()}
	p.Transformation.Transformation = g.Transformation
	return p
}

// grid returns the grid that a parameter names, or nil for WGS 84.
func (c *Call) grid(name string) (*grid.Grid, error) {
	british, irish := grid.British(), grid.Irish()
	crs, err := c.choice(name, wgs84.SourceCRS, british.CRS, irish.CRS)
	return map[string]*grid.Grid{british.CRS: &british, irish.CRS: &irish}[crs], err
}

func isBritish(g *grid.Grid) bool { return g != nil && *g == grid.British() }

const pointRule = "lng and lat, or with a grid crs easting and northing, as plain decimals; " +
	"or a gridref with EPSG:27700. " +
	"An accuracy must be above 0 and at most 100000 metres"

// queryPoint reads the point of a query, in whichever one form it has.
func (c *Call) queryPoint() (point, error) {
	g, err := c.grid("crs")
	if err != nil {
		return point{}, err
	}
	q := c.query
	degrees := []string{cmp.Or(q.Get("lng"), q.Get("lon"), q.Get("longitude")), q.Get("lat")}
	metres, reference := []string{q.Get("easting"), q.Get("northing")}, []string{q.Get("gridref")}
	fields, others := degrees, slices.Concat(metres, reference)
	if g != nil && q.Has("gridref") {
		fields, others = reference, slices.Concat(degrees, metres)
	} else if g != nil {
		fields, others = metres, degrees
	}
	p, ok := parsePoint(g, fields, q.Get("accuracy"))
	if !ok || cmp.Or(others...) != "" {
		return point{}, invalidQuery("Give %s.", pointRule)
	}
	return p, nil
}

// parseListedPoint reads a point of a batch, whose own accuracy follows it after a comma.
func parseListedPoint(g *grid.Grid, text, accuracy string) (point, bool) {
	fields, want := strings.Split(text, ","), 2
	if _, isReference := grid.ParseSquare(fields[0]); isReference {
		want = 1
	}
	if len(fields) == want+1 {
		return parsePoint(g, fields[:want], fields[want])
	}
	return parsePoint(g, fields, accuracy)
}

// parsePoint reads two coordinates, or one grid reference. The accuracy may be "".
func parsePoint(g *grid.Grid, fields []string, accuracy string) (point, bool) {
	const worstAccuracy = 100_000
	stated, ok := decimals(cmp.Or(accuracy, "0"))
	if !ok || (accuracy != "" && (stated[0] <= 0 || stated[0] > worstAccuracy)) {
		return point{}, false
	}
	if len(fields) == 1 {
		square, ok := grid.ParseSquare(fields[0])
		if !ok || !isBritish(g) {
			return point{}, false
		}
		return squarePoint(g, square, stated[0]), true
	}
	n, ok := decimals(fields...)
	if !ok || len(n) != 2 {
		return point{}, false
	}
	at, x, y := orb.Point{n[0], n[1]}, decimalPlaces(fields[0]), decimalPlaces(fields[1])
	p := precision{
		DecimalPlaces: digits{Easting: &x, Northing: &y}, UncertaintyM: 0.5 / math.Pow10(min(x, y)),
		Basis: "decimal-places",
	}
	if g == nil {
		p.DecimalPlaces = digits{Lng: &x, Lat: &y}
		p.UncertaintyM = world.Round(p.UncertaintyM*world.MetresPerDegree, 2)
	}
	if accuracy != "" {
		p.UncertaintyM = stated[0]
		p.Basis = "stated-accuracy"
	}
	switch {
	case g == nil:
		return point{Lng: at.Lon(), Lat: at.Lat(), CRS: wgs84.SourceCRS, Precision: &p}, onGlobe(at.Lon(), at.Lat())
	case !g.Bound.Contains(at):
		return point{}, false
	}
	return fromGrid(g, at, p), true
}

func squarePoint(g *grid.Grid, square grid.Square, accuracy float64) point {
	size := precision{
		DecimalPlaces: digits{GridReference: &digits{Easting: &square.Digits, Northing: &square.Digits}},
		UncertaintyM:  square.Radius(), Basis: "grid-reference",
	}
	if accuracy > size.UncertaintyM {
		size.UncertaintyM = accuracy
		size.Basis = "stated-accuracy-and-grid-reference"
	}
	p := fromGrid(g, square.Centre(), size)
	p.Input.GridReference = &gridReference{Value: square.String(), CellSizeM: square.Size(), Position: "cell-centre"}
	return p
}

func fromGrid(g *grid.Grid, at orb.Point, p precision) point {
	p.UncertaintyM = world.Round(p.UncertaintyM+g.Transformation.AccuracyM, 2)
	p.Basis += "-and-transformation"
	degrees := g.ToWGS84(at)
	return point{
		Lng: world.Round(degrees.Lon(), 6), Lat: world.Round(degrees.Lat(), 6), CRS: wgs84.SourceCRS,
		Input: gridPointOf(g, at), Precision: &p,
	}
}
