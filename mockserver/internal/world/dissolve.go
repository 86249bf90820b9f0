package world

import (
	"maps"
	"slices"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/planar"
)

// dissolve returns the outline of some rectangles, without the borders between them.
func dissolve(boxes []orb.Bound) (outline orb.MultiPolygon) {
	var xs, ys []float64
	for _, b := range boxes {
		xs, ys = append(xs, b.Left(), b.Right()), append(ys, b.Bottom(), b.Top())
	}
	xs, ys = slices.Compact(slices.Sorted(slices.Values(xs))), slices.Compact(slices.Sorted(slices.Values(ys)))

	// Cut the rectangles into the cells of one grid, and keep the sides that only one cell has.
	sides := map[side]bool{}
	for _, b := range boxes {
		for x := slices.Index(xs, b.Left()); xs[x] < b.Right(); x++ {
			for y := slices.Index(ys, b.Bottom()); ys[y] < b.Top(); y++ {
				for s, n := (side{x: x, y: y, dx: 1, dy: 0}), 0; n < 4; s, n = s.then(-s.dy, s.dx), n+1 {
					if opposite := s.then(-s.dx, -s.dy); sides[opposite] {
						delete(sides, opposite)
					} else {
						sides[s] = true
					}
				}
			}
		}
	}

	var holes []orb.Ring
	for _, start := range slices.SortedFunc(maps.Keys(sides), side.compare) {
		var ring orb.Ring
		for _, corner := range trace(sides, start) {
			ring = append(ring, orb.Point{xs[corner.x], ys[corner.y]})
		}
		switch {
		case ring == nil: // it was part of an earlier ring
		case ring.Orientation() == orb.CCW:
			outline = append(outline, orb.Polygon{ring})
		default:
			holes = append(holes, ring)
		}
	}
	for _, hole := range holes {
		onHole := orb.LineString(hole[:2]).Bound().Center() // a corner might touch another part
		for i := range slices.Backward(outline) {           // a part within another's hole comes after it
			if planar.RingContains(outline[i][0], onHole) {
				outline[i] = append(outline[i], hole)
				break
			}
		}
	}
	return outline
}

// A side is one step along a grid line, from a corner, with the inside on its left.
type side struct{ x, y, dx, dy int }

// then returns the side that leaves the end of s in a direction.
func (s side) then(dx, dy int) side { return side{x: s.x + s.dx, y: s.y + s.dy, dx: dx, dy: dy} }

func (s side) compare(o side) int {
	return slices.Compare([]int{s.y, s.x, s.dy, s.dx}, []int{o.y, o.x, o.dy, o.dx})
}

// trace uses up the ring of sides that has start, and returns those that begin at
// a corner, with the first repeated. It keeps left where two rings touch.
func trace(sides map[side]bool, start side) (corners []side) {
	for s := start; sides[s]; {
		turns := []side{s.then(-s.dy, s.dx), s.then(s.dx, s.dy), s.then(s.dy, -s.dx)}
		next := turns[slices.IndexFunc(turns, func(turn side) bool { return sides[turn] || turn == start })]
		if next != turns[1] {
			corners = append(corners, next)
		}
		sides[s], s = false, next
	}
	if corners == nil {
		return nil
	}
	return append(corners, corners[0])
}
