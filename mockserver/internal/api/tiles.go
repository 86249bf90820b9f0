package api

import (
	"math"
	"net/http"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/encoding/mvt"
	"github.com/paulmach/orb/geojson"
	"github.com/paulmach/orb/maptile"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
)

const (
	tileLayer  = "boundaries"
	tileMargin = 64 // drawn beyond each edge, in the units of mvt.DefaultExtent
)

func (c *Call) maxZoom() int {
	if c.tierLimit > 0 {
		return 16
	}
	return 12
}

// TileAddress returns the tile that the path names. One that cannot exist is
// not found in the Atlas profile, and out of bounds in the Tiered one.
func (c *Call) TileAddress() (maptile.Tile, error) {
	z, zOK := WholeNumber(c.vars["z"])
	x, xOK := WholeNumber(c.vars["x"])
	y, yOK := WholeNumber(c.vars["y"])
	if !zOK || !xOK || !yOK {
		return maptile.Tile{}, NewProblem(http.StatusBadRequest, "Invalid Tile", "z, x and y must be whole numbers.")
	}
	if z <= c.maxZoom() && max(x, y) < 1<<z {
		return maptile.New(uint32(x), uint32(y), maptile.Zoom(z)), nil
	}
	const rule = "Tiles stop at zoom %d, and x and y must exist at their zoom."
	if c.tierLimit > 0 {
		return maptile.Tile{}, NewProblem(http.StatusBadRequest, "Invalid Tile", rule, c.maxZoom())
	}
	return maptile.Tile{}, notFound(rule, c.maxZoom())
}

func (c *Call) tile() (*Reply, error) {
	r, err := c.release()
	if err != nil {
		return nil, err
	}
	t, err := c.TileAddress()
	if err != nil {
		return nil, err
	}
	layer := &mvt.Layer{Name: tileLayer, Version: 2, Extent: mvt.DefaultExtent}
	for _, a := range r.Touching(t.Bound(float64(tileMargin) / mvt.DefaultExtent)) {
		topLeft, bottomRight := project(a.Bound.LeftTop(), t), project(a.Bound.RightBottom(), t)
		if topLeft.X() == bottomRight.X() || topLeft.Y() == bottomRight.Y() {
			continue // too small to see
		}
		feature := geojson.NewFeature(orb.Bound{Min: topLeft, Max: bottomRight}.ToPolygon())
		feature.ID, feature.Properties = a.Number, geojson.Properties{"code": a.Code, "name": a.Name}
		layer.Features = append(layer.Features, feature)
	}
	if len(layer.Features) == 0 {
		return &Reply{Status: http.StatusNoContent}, nil
	}
	data, err := mvt.Marshal(mvt.Layers{layer})
	if err != nil {
		return nil, err
	}
	return &Reply{Body: content.New(content.Tile, data)}, nil
}

// project returns a position in a tile's own units, clipped to its margin.
func project(p orb.Point, t maptile.Tile) orb.Point {
	at := maptile.Fraction(p, t.Z)
	clip := func(fraction float64) float64 {
		return max(-tileMargin, min(math.Round(fraction*mvt.DefaultExtent), mvt.DefaultExtent+tileMargin))
	}
	return orb.Point{clip(at.X() - float64(t.X)), clip(at.Y() - float64(t.Y))}
}
