package svgmap

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
)

// A Shape is the projected rings of an area and its holes.
type Shape [][]point

// A point is in radii of the Earth, east and south of the middle of the UK.
type point struct{ x, y float32 }

// ParseShape projects a GeoJSON geometry. Only polygons have a shape, alone or in a collection.
func ParseShape(geometry json.RawMessage) (shape Shape, err error) {
	polygons, err := polygonsOf(geometry)
	if err != nil {
		return nil, fmt.Errorf("reading an outline: %w", err)
	}
	for _, polygon := range polygons {
		for _, ring := range polygon {
			points := make([]point, len(ring))
			for i, position := range ring {
				points[i] = project(position[0], position[1])
			}
			shape = append(shape, points)
		}
	}
	return shape, nil
}

// A polygon is rings of longitudes and latitudes.
type polygon [][][2]float64

func polygonsOf(geometry json.RawMessage) (polygons []polygon, err error) {
	if len(geometry) == 0 {
		return nil, nil
	}
	var g struct {
		Type        string
		Coordinates json.RawMessage
		Geometries  []json.RawMessage
	}
	err = json.Unmarshal(geometry, &g)
	switch g.Type {
	case "Polygon":
		polygons = make([]polygon, 1)
		err = json.Unmarshal(g.Coordinates, &polygons[0])
	case "MultiPolygon":
		err = json.Unmarshal(g.Coordinates, &polygons)
	case "GeometryCollection":
		for _, part := range g.Geometries {
			more, err := polygonsOf(part)
			if err != nil {
				return nil, err
			}
			polygons = append(polygons, more...)
		}
	}
	return polygons, err
}

// project is the transverse Mercator about 2° west, as on the National Grid, for a sphere.
func project(longitude, latitude float64) point {
	const radian = math.Pi / 180
	sinLongitude, cosLongitude := math.Sincos((longitude + 2) * radian)
	sinLatitude, cosLatitude := math.Sincos(latitude * radian)
	return point{
		x: float32(math.Atanh(cosLatitude * sinLongitude)),
		y: float32(54*radian - math.Atan2(sinLatitude, cosLatitude*cosLongitude)),
	}
}

// unitsPerPixel lets paths be whole numbers, and still bear zooming in.
const unitsPerPixel = 20

// A frame places shapes in the picture.
type frame struct {
	left, top float64 // in a point's terms
	scale     float64 // units for each of those
	height    int     // pixels
}

// fit returns the largest frame that shows all the areas within a box, centred across it.
func fit(areas []Area, width, height float64) (f frame, ok bool) {
	least := point{x: math.MaxFloat32, y: math.MaxFloat32}
	most := point{x: -math.MaxFloat32, y: -math.MaxFloat32}
	for _, a := range areas {
		for _, ring := range a.Shape {
			for _, p := range ring {
				least = point{x: min(least.x, p.x), y: min(least.y, p.y)}
				most = point{x: max(most.x, p.x), y: max(most.y, p.y)}
			}
		}
	}
	across := float64(most.x) - float64(least.x)
	down := float64(most.y) - float64(least.y)
	pixels := min(width/across, height/down)
	return frame{
		left:   float64(least.x) - (width/pixels-across)/2,
		top:    float64(least.y),
		scale:  pixels * unitsPerPixel,
		height: int(math.Ceil(down * pixels)),
	}, across > 0 && down > 0
}

// path returns a shape's SVG path, without the steps that are too short to see.
func (f frame) path(s Shape) (path []byte) {
	for _, ring := range s {
		var lastX, lastY int64
		separator := byte('M')
		for i, p := range ring {
			x := int64(math.Round((float64(p.x) - f.left) * f.scale))
			y := int64(math.Round((float64(p.y) - f.top) * f.scale))
			if i > 0 && (x == lastX && y == lastY || i == len(ring)-1 && p == ring[0]) {
				continue
			}
			path = strconv.AppendInt(append(path, separator), x-lastX, 10)
			path = strconv.AppendInt(append(path, ' '), y-lastY, 10)
			lastX = x
			lastY = y
			separator = ' '
			if i == 0 {
				separator = 'l'
			}
		}
		if len(ring) > 0 {
			path = append(path, 'z')
		}
	}
	return path
}
