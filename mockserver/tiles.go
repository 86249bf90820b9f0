package mockserver

import (
	"math"
	"net/http"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/encoding/mvt"
	"github.com/paulmach/orb/geojson"
	"github.com/paulmach/orb/maptile"
)

const (
	tileLayer  = "boundaries"
	tileMargin = 64 // drawn beyond each edge, in the units of mvt.DefaultExtent
)

func (c *call) maxZoom() int {
	if c.tier != nil {
		return 16
	}
	return 12
}

// tileAddress returns the tile that the path names. One that cannot exist is
// not found in the Atlas profile, and out of bounds in the Tiered one.
func (c *call) tileAddress() (maptile.Tile, error) {
	z, zOK := wholeNumber(c.vars["z"])
	x, xOK := wholeNumber(c.vars["x"])
	y, yOK := wholeNumber(c.vars["y"])
	if !zOK || !xOK || !yOK {
		return maptile.Tile{}, newProblem(http.StatusBadRequest, "Invalid Tile", "z, x and y must be whole numbers.")
	}
	if z <= c.maxZoom() && max(x, y) < 1<<z {
		return maptile.New(uint32(x), uint32(y), maptile.Zoom(z)), nil
	}
	const rule = "Tiles stop at zoom %d, and x and y must exist at their zoom."
	if c.tier != nil {
		return maptile.Tile{}, newProblem(http.StatusBadRequest, "Invalid Tile", rule, c.maxZoom())
	}
	return maptile.Tile{}, notFound(rule, c.maxZoom())
}

func (c *call) tile() (*reply, error) {
	r, err := c.release()
	if err != nil {
		return nil, err
	}
	t, err := c.tileAddress()
	if err != nil {
		return nil, err
	}
	layer := &mvt.Layer{Name: tileLayer, Version: 2, Extent: mvt.DefaultExtent}
	for _, a := range r.touching(t.Bound(float64(tileMargin) / mvt.DefaultExtent)) {
		topLeft, bottomRight := project(a.bound.LeftTop(), t), project(a.bound.RightBottom(), t)
		if topLeft.X() == bottomRight.X() || topLeft.Y() == bottomRight.Y() {
			continue // too small to see
		}
		feature := geojson.NewFeature(orb.Bound{Min: topLeft, Max: bottomRight}.ToPolygon())
		feature.ID, feature.Properties = a.number, geojson.Properties{"code": a.code, "name": a.name}
		layer.Features = append(layer.Features, feature)
	}
	if len(layer.Features) == 0 {
		return &reply{status: http.StatusNoContent}, nil
	}
	data, err := mvt.Marshal(mvt.Layers{layer})
	if err != nil {
		return nil, err
	}
	return &reply{content: newContent(tileType, data)}, nil
}

// project returns a position in a tile's own units, clipped to its margin.
func project(p orb.Point, t maptile.Tile) orb.Point {
	world := maptile.Fraction(p, t.Z)
	clip := func(fraction float64) float64 {
		return max(-tileMargin, min(math.Round(fraction*mvt.DefaultExtent), mvt.DefaultExtent+tileMargin))
	}
	return orb.Point{clip(world.X() - float64(t.X)), clip(world.Y() - float64(t.Y))}
}
