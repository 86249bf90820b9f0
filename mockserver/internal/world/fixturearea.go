package world

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/paulmach/orb"
)

// An AreaSpec describes an area to add or change.
type AreaSpec struct {
	AreaRef
	Name    string
	Aliases []string
	Release string            // the only release to change, which may be new; "" for all
	Parents map[string]string // codes by geography
	Shape   orb.MultiPolygon  // nil to keep the area's own, or to be given a rectangle
}

// An areaEdit is a change to one area in the releases of its geography.
type areaEdit struct {
	area         Area   // as it is added to a release that lacks it
	release      string // the only release to change; "" for all
	onlyExisting bool   // add it to no release
	parents      []AreaRef
}

// SetArea adds or changes an area. Its parents must exist already.
func (e *Editor) SetArea(spec AreaSpec) error {
	existing, err := e.find(spec.AreaRef)
	if spec.Release != "" {
		err = e.w.addRelease(spec.Geography, spec.Release)
	} else if slices.ContainsFunc(e.w.boundaries, func(b boundaries) bool { return b.geography == spec.Geography }) {
		err = nil // the area is new
	}
	if err != nil {
		return err
	}
	parent, err := e.smallest(spec.Parents)
	if err != nil {
		return fmt.Errorf("parents: %w", err)
	}

	a := Area{Geography: spec.Geography, Code: spec.Code, Country: countryOf(countries(), spec.Code)}
	if existing != nil {
		a = *existing
	}
	a.Name, a.Aliases, a.Named = spec.Name, slices.Clone(spec.Aliases), true
	switch {
	case spec.Shape != nil:
		a.shape, a.Bound = spec.Shape, spec.Shape.Bound()
	case existing == nil:
		a.Bound = e.place(parent)
	}
	e.areas[spec.AreaRef] = &areaEdit{area: a, release: spec.Release}

	for _, geography := range SortedKeys(spec.Parents) {
		if e.w.nests(geography, spec.Geography) {
			return fmt.Errorf("a %s cannot be the parent of a %s", geography, spec.Geography)
		}
		if err := e.SetLinks(spec.AreaRef, geography, []Link{{spec.Parents[geography], 1}}); err != nil {
			return err
		}
	}
	return nil
}

// nests reports whether one geography is another, or lies within it at any depth.
func (w *World) nests(inner, outer string) bool {
	for r := w.Release(inner, ""); r != nil; r = r.Above {
		if r.Geography.ID == outer {
			return true
		}
	}
	return inner == outer
}

// countryOf reads the country from the first letter of an area's code. The default is England.
func countryOf(all []*Country, code string) *Country {
	return all[max(0, slices.IndexFunc(all, func(c *Country) bool { return strings.HasPrefix(code, c.GSS[:1]) }))]
}

// place returns an unused rectangle within parent, or in the North Sea if that is nil.
func (e *Editor) place(parent *Area) orb.Bound {
	placed := e.w.given.placed
	if parent == nil {
		placed[AreaRef{}]++
		return seaCell(orb.Point{2, 54}, 50, placed[AreaRef{}]-1)
	}
	const side = 16 // once a parent's cells are all used, they are used again
	ref := AreaRef{parent.Geography, parent.Code}
	var cell orb.Bound
	for range side * side {
		n := placed[ref] % (side * side)
		placed[ref]++
		cell = columns(strip(parent.Bound, n/side, side), side)[n%side]
		if !slices.ContainsFunc(cell.ToRing(), func(corner orb.Point) bool { return !parent.Holds(corner) }) {
			break
		}
	}
	return cell
}

// seaCell returns square n of a grid, side squares across, that spans 5 degrees east and north from a corner.
func seaCell(corner orb.Point, side, n int) orb.Bound {
	const span = 5
	at := func(column, row int) orb.Point {
		return orb.Point{
			Between(corner.X(), corner.X()+span, column, side),
			Between(corner.Y(), corner.Y()+span, row, side),
		}
	}
	column, row := n%side, n/side%side
	return orb.Bound{Min: at(column, row), Max: at(column+1, row+1)}
}

// addRelease adds a release, unless it exists. It starts with the areas of the
// one before it, or of the oldest, or with none if the geography is new.
func (w *World) addRelease(geography, id string) error {
	if !releaseDate.MatchString(id) {
		return fmt.Errorf("release %q does not begin with a year", id)
	}
	added := boundaries{geography: geography, countries: WholeUK, areas: func() []*Area { return nil }}
	at := len(w.boundaries)
	for i, b := range w.boundaries {
		if b.geography != geography {
			continue
		}
		if b.id == id {
			return nil
		}
		if added.id == "" || added.id > id {
			added, at = b, i
		}
	}
	if added.id > id {
		at++
	}
	added.id = id
	w.boundaries = slices.Insert(w.boundaries, at, added)
	return nil
}

// commitAreas puts the edits into the recipes of their releases.
func (e *Editor) commitAreas() {
	for i, b := range e.w.boundaries {
		edits := map[string]*areaEdit{}
		for ref, edit := range e.areas {
			if ref.Geography == b.geography && cmp.Or(edit.release, b.id) == b.id {
				edits[ref.Code] = edit
			}
		}
		if len(edits) > 0 {
			e.w.boundaries[i].areas = sync.OnceValue(func() []*Area { return b.edited(edits) })
			e.w.editFolderLookup(b, edits)
		}
	}
}

// edited returns the release's areas after some edits, which are given by code.
func (b boundaries) edited(edits map[string]*areaEdit) []*Area {
	above, _, _ := strings.Cut(b.above, "/")
	areas, positions, lastNumber := slices.Clone(b.areas()), map[string]int{}, 0
	for i, a := range areas {
		positions[a.Code], lastNumber = i, max(lastNumber, a.Number)
	}
	for _, code := range SortedKeys(edits) {
		edit := edits[code]
		a := edit.area
		switch i, exists := positions[code]; {
		case exists:
			a.Number, a.Parent, a.Given = areas[i].Number, areas[i].Parent, areas[i].Given
			areas[i] = &a
		case !edit.onlyExisting:
			lastNumber++
			a.Number, a.Given = lastNumber, true
			areas = append(areas, &a)
		}
		for _, parent := range edit.parents {
			if parent.Geography == above {
				a.Parent = parent.Code
			}
		}
	}
	slices.SortFunc(areas, func(a, b *Area) int { return cmp.Compare(a.Code, b.Code) })
	return areas
}
