package world

import (
	"math"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/clip"
	"github.com/paulmach/orb/encoding/mvt"
	"github.com/paulmach/orb/geojson"
	"github.com/paulmach/orb/maptile"
	"github.com/paulmach/orb/project"
)

// TileLayer is the name of the one layer in a tile.
const TileLayer = "boundaries"

// tileMargin is how far beyond each edge a tile is drawn, in the units of mvt.DefaultExtent.
const tileMargin = 64

// Tile returns a Mapbox Vector Tile of the release, or nil if it would be empty.
func (r *Release) Tile(t maptile.Tile) []byte {
	layer := &mvt.Layer{Name: TileLayer, Version: 2, Extent: mvt.DefaultExtent}
	for _, a := range r.Touching(t.Bound(float64(tileMargin) / mvt.DefaultExtent)) {
		if shape := a.inTile(t); shape != nil {
			layer.Features = append(layer.Features, &geojson.Feature{
				ID: a.Number, Geometry: shape, Properties: geojson.Properties{"code": a.Code, "name": a.Name},
			})
		}
	}
	if len(layer.Features) == 0 {
		return nil
	}
	data, err := mvt.Marshal(mvt.Layers{layer})
	if err != nil {
		panic(err) // polygons and text can always be encoded
	}
	return data
}

// inTile returns the area's shape in a tile's own units, or nil if it is too small to see.
func (a *Area) inTile(t maptile.Tile) orb.Geometry {
	frame := orb.Bound{Max: orb.Point{mvt.DefaultExtent, mvt.DefaultExtent}}.Pad(tileMargin)
	place := func(p orb.Point) orb.Point {
		at := maptile.Fraction(p, t.Z)
		return orb.Point{
			math.Round((at.X() - float64(t.X)) * mvt.DefaultExtent),
			math.Round((at.Y() - float64(t.Y)) * mvt.DefaultExtent),
		}
	}
	if a.shape == nil {
		box := clip.Bound(frame, orb.Bound{Min: place(a.Bound.LeftTop()), Max: place(a.Bound.RightBottom())})
		if box.Left() >= box.Right() || box.Bottom() >= box.Top() {
			return nil
		}
		return box.ToPolygon()
	}
	var visible orb.MultiPolygon
	for _, polygon := range clip.MultiPolygon(frame, project.MultiPolygon(a.shape.Clone(), place)) {
		if polygon[0].Orientation() != 0 {
			windOutward(polygon)
			visible = append(visible, polygon)
		}
	}
	if visible == nil {
		return nil
	}
	return visible
}
