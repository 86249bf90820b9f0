package world

import (
	"math"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/clip"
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

// An Overlap is the ground that two areas share.
type Overlap struct {
	Box          orb.Bound // around it; it has no width or height if they only touch
	SquareMetres float64
	Shares       [2]float64 // of the first area and of the second
}

// OverlapOf measures what two areas share, and reports whether they meet at all.
// If neither is a rectangle, the larger is taken to be its bounding box.
func OverlapOf(a, b *Area) (Overlap, bool) {
	box := orb.Bound{
		Min: orb.Point{max(a.Bound.Left(), b.Bound.Left()), max(a.Bound.Bottom(), b.Bound.Bottom())},
		Max: orb.Point{min(a.Bound.Right(), b.Bound.Right()), min(a.Bound.Top(), b.Bound.Top())},
	}
	if box.IsEmpty() || !a.meets(box) || !b.meets(box) {
		return Overlap{}, false
	}
	cut := a
	if a.shape == nil || (b.shape != nil && b.squareDegrees() < a.squareDegrees()) {
		cut = b
	}
	shared := boxDegrees(box)
	if cut.shape != nil {
		shared = planar.Area(clip.MultiPolygon(box, cut.shape.Clone()))
	}
	width, height := Metres(orb.Bound{Min: orb.Point{0, box.Center().Lat() - 0.5}, Max: orb.Point{1, box.Center().Lat() + 0.5}})
	return Overlap{box, shared * width * height, [2]float64{min(1, shared/a.squareDegrees()), min(1, shared/b.squareDegrees())}}, true
}

func (a *Area) squareDegrees() float64 {
	if a.shape != nil {
		return planar.Area(a.shape)
	}
	return boxDegrees(a.Bound)
}

func boxDegrees(b orb.Bound) float64 { return (b.Right() - b.Left()) * (b.Top() - b.Bottom()) }

// A Neighbour is an area that touches another.
type Neighbour struct {
	*Area
	Edges  int     // that they share; 0 if they meet only at a point
	Metres float64 // along those edges
}

// Neighbours returns the areas of the release whose borders touch a's, in code order.
func (r *Release) Neighbours(a *Area) (neighbours []Neighbour) {
	for _, other := range r.Touching(a.Bound) {
		n, touches := Neighbour{Area: other}, false
		for _, edge := range a.edges() {
			for _, otherEdge := range other.edges() {
				shared, ok := edge.along(otherEdge)
				touches = touches || ok
				if ok && shared[0] != shared[1] {
					n.Edges++
					n.Metres += planar.Length(onPlane(orb.LineString(shared[:]), a.Bound.Center()))
				}
			}
		}
		if touches && other != a && other.Given == a.Given { // a fixture lies on top of the synthetic map
			neighbours = append(neighbours, n)
		}
	}
	return neighbours
}

type segment [2]orb.Point

func (a *Area) edges() (edges []segment) {
	for _, polygon := range a.Polygons() {
		for _, ring := range polygon {
			for i := 1; i < len(ring); i++ {
				edges = append(edges, segment{ring[i-1], ring[i]})
			}
		}
	}
	return edges
}

// along returns the ends of either segment that lie on the other, as the part that they share.
func (s segment) along(other segment) (shared segment, touches bool) {
	const onLine = 1e-10 // degrees
	for _, p := range []orb.Point{s[0], s[1], other[0], other[1]} {
		if planar.DistanceFromSegment(s[0], s[1], p) > onLine || planar.DistanceFromSegment(other[0], other[1], p) > onLine {
			continue
		}
		if !touches {
			shared, touches = segment{p, p}, true
		} else if p != shared[0] {
			shared[1] = p
		}
	}
	return shared, touches
}
