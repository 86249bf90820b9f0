package world

import (
	"cmp"
	"slices"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/clip"
	"github.com/paulmach/orb/planar"
)

// An Area is one area of a geography. It never changes, so releases and worlds may share it.
type Area struct {
	Geography string
	Number    int // from 1, and unique in its release; the id of its tile feature
	Code      string
	Name      string
	Aliases   []string
	Country   *Country
	Bound     orb.Bound
	Parent    string // the code of its parent in Release.Above, or ""
	Given     bool   // a fixture or a data folder added it
	Named     bool   // one of them gave its name

	shape orb.MultiPolygon // nil if it is its Bound
}

// Outline returns the area's shape.
func (a *Area) Outline() orb.Geometry {
	switch len(a.shape) {
	case 0:
		return a.Bound.ToPolygon()
	case 1:
		return a.shape[0]
	}
	return a.shape
}

// Holds reports whether a point is in the area or on its border.
func (a *Area) Holds(p orb.Point) bool {
	return a.Bound.Contains(p) && (a.shape == nil || planar.MultiPolygonContains(a.shape, p))
}

// touch is [orb.Bound.Intersects] for boxes that are not empty, and several times as quick.
func touch(a, b orb.Bound) bool {
	return a.Min[0] <= b.Max[0] && b.Min[0] <= a.Max[0] && a.Min[1] <= b.Max[1] && b.Min[1] <= a.Max[1]
}

// meets reports whether any of the area is in a box that touches its bound.
func (a *Area) meets(box orb.Bound) bool {
	if a.shape == nil || a.Holds(box.Min) {
		return true
	}
	for _, polygon := range a.shape {
		for _, ring := range polygon {
			if len(clip.LineString(box, orb.LineString(ring))) > 0 {
				return true
			}
		}
	}
	return false
}

// InnerPoint returns a point within the area. In a rectangle it is just off
// the centre, where the borders of smaller areas often meet.
func (a *Area) InnerPoint() orb.Point {
	const steps = 101
	box := a.Bound
	if a.shape != nil {
		box = a.shape[0].Bound()
	}
	for i := range steps * steps {
		column, row := (steps/2+i)%steps, (steps/2+i/steps)%steps
		p := orb.Point{Between(box.Left(), box.Right(), column, steps), Between(box.Bottom(), box.Top(), row, steps)}
		if a.Holds(p) {
			return p
		}
	}
	return a.shape[0][0][0] // too thin for the search, so a point on its border
}

// An areaIndex finds the areas of a release.
type areaIndex struct {
	areas     []*Area     // in code order
	synthetic []*Area     // those that are not Given
	boxes     []orb.Bound // around each run of areasPerBox of them
}

// Areas with neighbouring codes lie close together, so a search can skip most runs of them.
const areasPerBox = 32

func newAreaIndex(areas []*Area) *areaIndex {
	index := &areaIndex{areas: areas, synthetic: areas}
	if isGiven := func(a *Area) bool { return a.Given }; slices.ContainsFunc(areas, isGiven) {
		index.synthetic = slices.DeleteFunc(slices.Clone(areas), isGiven)
	}
	for run := range slices.Chunk(areas, areasPerBox) {
		index.boxes = append(index.boxes, around(run))
	}
	return index
}

func around(areas []*Area) (box orb.Bound) {
	for i, a := range areas {
		if i == 0 {
			box = a.Bound
		}
		box = box.Union(a.Bound)
	}
	return box
}

// Areas returns the release's areas in code order, and builds them on first use.
func (r *Release) Areas() []*Area { return r.index().areas }

// Synthetic returns the release's built-in areas, whose positions in the list no fixture changes.
func (r *Release) Synthetic() []*Area { return r.index().synthetic }

// Extent returns the box around all of the release.
func (r *Release) Extent() orb.Bound { return around(r.Areas()) }

// Find returns the area with a code, or nil.
func (r *Release) Find(code string) *Area { return findCode(r.Areas(), code) }

func findCode(areas []*Area, code string) *Area {
	if i, ok := slices.BinarySearchFunc(areas, code, func(a *Area, code string) int {
		return cmp.Compare(a.Code, code)
	}); ok {
		return areas[i]
	}
	return nil
}

// Parent returns the area of r.Above that holds a, or nil.
func (r *Release) Parent(a *Area) *Area {
	if r.Above == nil {
		return nil
	}
	return r.Above.Find(a.Parent)
}

// Touching returns the areas that meet a box, in code order.
func (r *Release) Touching(box orb.Bound) (found []*Area) {
	index := r.index()
	for i, outer := range index.boxes {
		if !touch(outer, box) {
			continue
		}
		for _, a := range index.areas[i*areasPerBox : min((i+1)*areasPerBox, len(index.areas))] {
			if touch(a.Bound, box) && a.meets(box) {
				found = append(found, a)
			}
		}
	}
	return found
}

// At returns the areas that hold a point. On a border there are several.
// The shapes that fixtures add hide the synthetic ones beneath them.
func (r *Release) At(p orb.Point) []*Area {
	found := r.Touching(p.Bound())
	isBeneath := func(a *Area) bool { return !a.Given && a.shape == nil }
	if above := slices.DeleteFunc(slices.Clone(found), isBeneath); len(above) > 0 {
		return above
	}
	return found
}
