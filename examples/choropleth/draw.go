package main

import (
	"bytes"
	"errors"
	"fmt"
	"html"
	"slices"
	"sort"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/encoding/mvt"
	"github.com/paulmach/orb/maptile"

	atlas "github.com/atlasgo/atlas-go"
)

const (
	tileSize = 256 // pixels
	noValue  = "#cccccc"
)

var shades = []string{"#fdf0d5", "#f7c884", "#ee9352", "#cf5140", "#84203a"}

// A scale holds the least value of each shade, so that each has as many areas.
type scale []float64

func newScale(rows []atlas.JoinValue) scale {
	var values []float64
	for _, row := range rows {
		values = append(values, row.Value)
	}
	slices.Sort(values)
	s := make(scale, len(shades))
	for i := range s {
		s[i] = values[i*len(values)/len(s)]
	}
	return s
}

func (s scale) shade(value float64) string {
	return shades[sort.Search(len(s), func(i int) bool { return s[i] > value })-1]
}

// draw returns the view as SVG.
func draw(q atlas.MapQuery, view atlas.MapView, title string) ([]byte, error) {
	if len(view.Join.Values) == 0 {
		return nil, errors.New("the measure has no values to draw")
	}
	scale, fills := newScale(view.Join.Values), make(map[int]string)
	for _, row := range view.Join.Values {
		fills[row.FeatureID] = scale.shade(row.Value)
	}
	// These two are in tiles from the world's north-west corner.
	from := maptile.Fraction(orb.Point{q.Box[0], q.Box[3]}, maptile.Zoom(q.Zoom))
	to := maptile.Fraction(orb.Point{q.Box[2], q.Box[1]}, maptile.Zoom(q.Zoom))
	pixels := func(tiles float64) int { return int(tiles * tileSize) }

	svg := new(bytes.Buffer)
	fmt.Fprintf(svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13">`+"\n",
		pixels(to.X()-from.X()), pixels(to.Y()-from.Y()))
	fmt.Fprintln(svg, `<rect width="100%" height="100%" fill="#e8f1f5"/>`)
	for _, tile := range view.Tiles {
		x, y := tile.X*tileSize-pixels(from.X()), tile.Y*tileSize-pixels(from.Y())
		if err := drawTile(svg, tile, x, y, view.Join.Layer, fills); err != nil {
			return nil, fmt.Errorf("tile %d/%d/%d: %w", tile.Z, tile.X, tile.Y, err)
		}
	}
	fmt.Fprintf(svg, `<text x="16" y="30" font-size="17">%s</text>`+"\n", html.EscapeString(title))
	for i, least := range scale {
		x, y := pixels(to.X()-from.X())-125, 70+22*i
		fmt.Fprintf(svg, `<rect x="%d" y="%d" width="16" height="16" fill="%s"/><text x="%d" y="%d">from %.0f</text>`+"\n",
			x, y, shades[i], x+24, y+13, least)
	}
	fmt.Fprintln(svg, "</svg>")
	return svg.Bytes(), nil
}

// drawTile draws a tile in its own units. The inner svg element scales it, and
// cuts off what overlaps its neighbours.
func drawTile(svg *bytes.Buffer, tile atlas.Tile, x, y int, layerName string, fills map[int]string) error {
	layers, err := mvt.Unmarshal(tile.Data)
	if err != nil {
		return err
	}
	for _, layer := range layers {
		if layer.Name != layerName {
			continue
		}
		fmt.Fprintf(svg, `<svg x="%d" y="%d" width="%d" height="%[3]d" viewBox="0 0 %d %[4]d" stroke="#fff" stroke-width="%d" fill-rule="evenodd">`+"\n",
			x, y, tileSize, layer.Extent, layer.Extent/tileSize/2)
		for _, feature := range layer.Features {
			id, _ := feature.ID.(float64)
			fill, ok := fills[int(id)]
			if !ok {
				fill = noValue
			}
			fmt.Fprintf(svg, `<path fill="%s" d="%s"><title>%s</title></path>`+"\n",
				fill, outline(feature.Geometry), html.EscapeString(feature.Properties.MustString("name", "")))
		}
		fmt.Fprintln(svg, "</svg>")
	}
	return nil
}

// outline returns the SVG path of an area.
func outline(g orb.Geometry) (path []byte) {
	polygons, _ := g.(orb.MultiPolygon)
	if polygon, ok := g.(orb.Polygon); ok {
		polygons = append(polygons, polygon)
	}
	for _, ring := range slices.Concat(polygons...) {
		path = append(path, 'M')
		for _, p := range ring {
			path = fmt.Appendf(path, "%g,%g ", p.X(), p.Y())
		}
		path = append(path, 'Z')
	}
	return path
}
