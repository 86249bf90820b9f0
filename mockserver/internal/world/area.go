package world

import (
	"cmp"
	"slices"
	"sync"

	"github.com/paulmach/orb"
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
}

// Outline returns the area's shape.
func (a *Area) Outline() orb.Geometry { return a.Bound.ToPolygon() }

// An areaIndex finds the areas of a release.
type areaIndex struct {
	areas    []*Area     // in code order
	boxes    []orb.Bound // around each run of areasPerBox of them
	children func() map[string][]*Area
}

// Areas with neighbouring codes lie close together, so a search can skip most runs of them.
const areasPerBox = 64

func newAreaIndex(areas []*Area) *areaIndex {
	index := &areaIndex{areas: areas}
	for run := range slices.Chunk(areas, areasPerBox) {
		index.boxes = append(index.boxes, around(run))
	}
	index.children = sync.OnceValue(func() map[string][]*Area {
		children := map[string][]*Area{}
		for _, a := range areas {
			children[a.Parent] = append(children[a.Parent], a)
		}
		return children
	})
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

// Extent returns the box around all of the release.
func (r *Release) Extent() orb.Bound { return around(r.Areas()) }

// Find returns the area with a code, or nil.
func (r *Release) Find(code string) *Area {
	areas := r.Areas()
	if i, ok := slices.BinarySearchFunc(areas, code, func(a *Area, code string) int { return cmp.Compare(a.Code, code) }); ok {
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

// Within returns the release's areas whose parent has a code, in code order.
func (r *Release) Within(parent string) []*Area { return r.index().children()[parent] }

// Touching returns the areas that meet a box, in code order.
func (r *Release) Touching(box orb.Bound) (found []*Area) {
	index := r.index()
	for i, outer := range index.boxes {
		if !outer.Intersects(box) {
			continue
		}
		for _, a := range index.areas[i*areasPerBox : min((i+1)*areasPerBox, len(index.areas))] {
			if a.Bound.Intersects(box) {
				found = append(found, a)
			}
		}
	}
	return found
}

// At returns the areas that hold a point. On a border there are several.
func (r *Release) At(p orb.Point) []*Area { return r.Touching(p.Bound()) }
