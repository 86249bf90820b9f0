package world

import (
	"math"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/planar"
	"github.com/paulmach/orb/project"
)

// Shapes are measured on a plane that touches the earth near them.

// onPlane returns a copy of a shape in metres east and north of a point.
func onPlane(shape orb.Geometry, origin orb.Point) orb.Geometry {
	east := MetresPerDegree * math.Cos(origin.Lat()*math.Pi/180)
	return project.Geometry(orb.Clone(shape), func(p orb.Point) orb.Point {
		return orb.Point{(p.Lon() - origin.Lon()) * east, (p.Lat() - origin.Lat()) * MetresPerDegree}
	})
}

// Size returns the area's surface in square metres, and its perimeter in metres.
func (a *Area) Size() (surface, perimeter float64) {
	flat := onPlane(a.Outline(), a.Bound.Center())
	return planar.Area(flat), planar.Length(flat)
}

// Centroid returns the area's centre of mass, which may lie outside it.
func (a *Area) Centroid() orb.Point {
	centre := a.Bound.Center()
	if a.shape != nil {
		centre, _ = planar.CentroidArea(a.shape)
	}
	return orb.Point{Round(centre.X(), 6), Round(centre.Y(), 6)}
}

// Polygons returns the area's outline as a list of its parts.
func (a *Area) Polygons() orb.MultiPolygon {
	if a.shape != nil {
		return a.shape
	}
	return orb.MultiPolygon{a.Bound.ToPolygon()}
}

// DistanceToBorder returns the metres from a point, inside or outside, to the area's border.
func (a *Area) DistanceToBorder(p orb.Point) float64 {
	if a.shape == nil && a.Bound.Contains(p) {
		west, south := Metres(orb.Bound{Min: a.Bound.Min, Max: p})
		east, north := Metres(orb.Bound{Min: p, Max: a.Bound.Max})
		return min(west, south, east, north)
	}
	return planar.DistanceFrom(onPlane(a.Outline(), p), orb.Point{})
}

// Around returns a box that holds every point within some metres of p.
func Around(p orb.Point, metres float64) orb.Bound {
	north := metres / MetresPerDegree
	east := north / math.Cos(p.Lat()*math.Pi/180)
	return orb.Bound{Min: orb.Point{p.Lon() - east, p.Lat() - north}, Max: orb.Point{p.Lon() + east, p.Lat() + north}}
}
