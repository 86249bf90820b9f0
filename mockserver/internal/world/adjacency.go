package world

import (
	"math"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/planar"
)

// An Overlap is the ground that two areas share.
type Overlap struct {
	Box          orb.Bound // around it
	SquareMetres float64
	Shares       [2]float64 // of the first area and of the second
}

// OverlapOf measures what two areas share.
func OverlapOf(a, b *Area) Overlap {
	box := orb.Bound{
		Min: orb.Point{max(a.Bound.Left(), b.Bound.Left()), max(a.Bound.Bottom(), b.Bound.Bottom())},
		Max: orb.Point{min(a.Bound.Right(), b.Bound.Right()), min(a.Bound.Top(), b.Bound.Top())},
	}
	if box.IsEmpty() {
		return Overlap{}
	}
	shared := boxDegrees(box)
	if a.shape != nil || b.shape != nil {
		shared = Round(sharedDegrees(a.edges(), b.edges(), box.Min), 14) // drops the noise where they only touch
	}
	metres := shared * MetresPerDegree * MetresPerDegree * math.Cos(box.Center().Lat()*math.Pi/180)
	return Overlap{
		Box: box, SquareMetres: metres,
		Shares: [2]float64{min(1, shared/a.squareDegrees()), min(1, shared/b.squareDegrees())},
	}
}

func (a *Area) squareDegrees() float64 {
	if a.shape != nil {
		return planar.Area(a.shape)
	}
	return boxDegrees(a.Bound)
}

func boxDegrees(b orb.Bound) float64 { return (b.Right() - b.Left()) * (b.Top() - b.Bottom()) }

// sharedDegrees returns the area that two shapes share. A shape is the ground below
// its westward edges less that below its eastward ones, so the shared part is a
// signed sum, over pairs of edges, of the ground below both. The origin is any point near them.
func sharedDegrees(first, second []segment, origin orb.Point) (sum float64) {
	for _, e := range first {
		for _, f := range second {
			west := max(min(e[0].X(), e[1].X()), min(f[0].X(), f[1].X()))
			east := min(max(e[0].X(), e[1].X()), max(f[0].X(), f[1].X()))
			if west >= east {
				continue
			}
			lower := func(x float64) float64 { return min(e.heightAt(x, origin), f.heightAt(x, origin)) }
			gapWest := e.heightAt(west, origin) - f.heightAt(west, origin)
			gapEast := e.heightAt(east, origin) - f.heightAt(east, origin)
			cross := west
			if gapWest*gapEast < 0 {
				cross += (east - west) * gapWest / (gapWest - gapEast)
			}
			below := ((cross-west)*(lower(west)+lower(cross)) + (east-cross)*(lower(cross)+lower(east))) / 2
			sum += below * math.Copysign(1, (e[1].X()-e[0].X())*(f[1].X()-f[0].X()))
		}
	}
	return max(0, sum)
}

// A Neighbour is an area whose border touches another's.
type Neighbour struct {
	*Area
	Edges  int     // that they share; 0 if they meet only at a point
	Metres float64 // along those edges
}

// Touch reports whether other's border touches a's, and how.
func (a *Area) Touch(other *Area) (n Neighbour, touches bool) {
	n.Area = other
	otherEdges := other.edges()
	for _, edge := range a.edges() {
		for _, otherEdge := range otherEdges {
			shared, ok := edge.along(otherEdge)
			touches = touches || ok
			if ok && shared[0] != shared[1] {
				n.Edges++
				n.Metres += shared.metres()
			}
		}
	}
	return n, touches
}

// Neighbours returns the areas of the release that touch a, in code order. The
// areas of fixtures lie on top of the synthetic map, and touch only each other.
func (r *Release) Neighbours(a *Area) (neighbours []Neighbour) {
	for _, other := range r.Touching(a.Bound) {
		if other == a || other.Given != a.Given {
			continue
		}
		if n, touches := a.Touch(other); touches {
			neighbours = append(neighbours, n)
		}
	}
	return neighbours
}

// BorderMetres measures the area's border edge by edge, as its neighbours' parts of it are measured.
func (a *Area) BorderMetres() (length float64) {
	for _, edge := range a.edges() {
		length += edge.metres()
	}
	return length
}

type segment [2]orb.Point

// edges returns the area's border, with the inside on the left of each edge.
func (a *Area) edges() (edges []segment) {
	for _, polygon := range a.Polygons().Clone() {
		windOutward(polygon)
		for _, ring := range polygon {
			for i := 1; i < len(ring); i++ {
				edges = append(edges, segment{ring[i-1], ring[i]})
			}
		}
	}
	return edges
}

// windOutward turns the outer ring anticlockwise, and the holes clockwise.
func windOutward(polygon orb.Polygon) {
	for i, ring := range polygon {
		if (ring.Orientation() == orb.CCW) != (i == 0) {
			ring.Reverse()
		}
	}
}

func (s segment) bound() orb.Bound { return s[0].Bound().Extend(s[1]) }

func (s segment) metres() float64 { return math.Hypot(Metres(s.bound())) }

func (s segment) heightAt(x float64, origin orb.Point) float64 {
	return s[0].Y() - origin.Y() + (s[1].Y()-s[0].Y())*(x-s[0].X())/(s[1].X()-s[0].X())
}

// along returns the ends of either segment that lie on the other, as the part that they share.
func (s segment) along(other segment) (shared segment, touches bool) {
	const onLine = 1e-10 // degrees
	if !s.bound().Intersects(other.bound()) {
		return shared, false
	}
	for _, p := range []orb.Point{s[0], s[1], other[0], other[1]} {
		if planar.DistanceFromSegment(s[0], s[1], p) > onLine ||
			planar.DistanceFromSegment(other[0], other[1], p) > onLine {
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
