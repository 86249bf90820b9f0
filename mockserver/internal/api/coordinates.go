package api

import (
	"cmp"
	"math"
	"net/http"

	"github.com/paulmach/orb"

	"github.com/atlasgo/atlas-go/mockserver/internal/grid"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

type convertedPoint struct {
	Point     point      `json:"point"`
	TargetCRS string     `json:"targetCrs"`
	Target    *gridPoint `json:"target,omitempty"`
	Note      string     `json:"note"`
}

func (c *Call) convertCoordinates() (*Reply, error) {
	to, toErr := c.grid("to")
	mostDigits, digitsErr := c.count("gridrefDigits", grid.MaxDigits, grid.MaxDigits)
	p, pointErr := c.queryPoint()
	if err := cmp.Or(toErr, digitsErr, pointErr); err != nil {
		return nil, err
	}
	if c.query.Has("gridrefDigits") && !isBritish(to) {
		return nil, invalidQuery("gridrefDigits needs to=EPSG:27700.")
	}
	data := convertedPoint{Point: p, TargetCRS: wgs84.SourceCRS, Note: "Heights are not converted."}
	if to == nil {
		return c.ok(data)
	}

	at := to.FromWGS84(p.position())
	if math.IsNaN(at.X()+at.Y()) || !to.Bound.Contains(at) {
		return nil, NewProblem(http.StatusBadRequest, "Outside Target CRS", "The point is beyond the range of %s.",
			to.CRS)
	}
	target := gridPointOf(to, orb.Point{world.Round(at.X(), 2), world.Round(at.Y(), 2)})
	target.Transformation.Direction = "inverse"
	target.UncertaintyM = world.Round(p.Precision.UncertaintyM+to.Transformation.AccuracyM, 2)
	if isBritish(to) {
		target.GridReference = referenceTo(at, target.UncertaintyM, mostDigits)
	}
	data.TargetCRS = to.CRS
	data.Target = target
	return c.ok(data)
}

// referenceTo returns the smallest square that is no more exact than a position, or nil.
func referenceTo(at orb.Point, uncertainty float64, mostDigits int) *gridReference {
	for n := mostDigits; n > 0; n-- {
		if square, ok := grid.SquareAt(at, n); ok && square.Radius() >= uncertainty {
			return &gridReference{
				Value: square.String(), Digits: n, CellSizeM: square.Size(), Position: "containing-cell",
			}
		}
	}
	return nil
}
