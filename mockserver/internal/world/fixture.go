package world

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/paulmach/orb"
)

// given is what fixtures have said about the map, other than its areas. Worlds
// share it, so an [Editor] changes a copy.
type given struct {
	links     map[[2]string]map[string][]Link // by the geographies from and to, then by source code
	postcodes map[string]givenPostcode        // by postcode, in capitals with no space
	placed    map[AreaRef]int                 // rectangles placed in each parent; the zero key is the sea
}

// An AreaRef names an area in any release of its geography.
type AreaRef struct{ Geography, Code string }

// A Link is the share of a source area that lies in the target with a code.
type Link struct {
	Code   string
	Weight float64
}

func isWhole(links []Link) bool { return len(links) == 1 && links[0].Weight == 1 }

// givenLinks returns the targets that fixtures have set, by source code.
func (w *World) givenLinks(from, to string) map[string][]Link {
	return w.given.links[[2]string{from, to}]
}

// givenPairs returns the geographies, from and to, between which fixtures have set targets.
func (w *World) givenPairs() [][2]string {
	return slices.SortedFunc(maps.Keys(w.given.links), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) })
}

// An Editor adds areas, links and postcodes to the map of an unpublished world.
// After an error the world must be discarded.
type Editor struct {
	w     *World
	areas map[AreaRef]*areaEdit
}

// EditMap applies edit to the world's map, and then remakes all that follows from the map.
func (w *World) EditMap(edit func(*Editor) error) error {
	w.given = given{copyOf(w.given.links), copyOf(w.given.postcodes), copyOf(w.given.placed)}
	for pair, links := range w.given.links {
		w.given.links[pair] = maps.Clone(links)
	}
	w.boundaries = slices.Clone(w.boundaries)
	e := &Editor{w: w, areas: map[AreaRef]*areaEdit{}}
	if err := edit(e); err != nil {
		return err
	}
	e.commitAreas()
	w.derive()
	return nil
}

func (w *World) findGeography(id string) (*Geography, error) {
	var ids []string
	for _, g := range w.Geographies {
		if g.ID == id {
			return g, nil
		}
		ids = append(ids, g.ID)
	}
	return nil, fmt.Errorf("unknown geography %q: want one of %s", id, strings.Join(ids, ", "))
}

// findArea returns an area from the newest release that has it.
func (w *World) findArea(ref AreaRef) (*Area, error) {
	g, err := w.findGeography(ref.Geography)
	if err != nil {
		return nil, err
	}
	for _, r := range g.Releases {
		if a := r.Find(ref.Code); a != nil {
			return a, nil
		}
	}
	return nil, fmt.Errorf("there is no %s %q: add it under areas", ref.Geography, ref.Code)
}

func (e *Editor) find(ref AreaRef) (*Area, error) {
	if edit := e.areas[ref]; edit != nil {
		return &edit.area, nil
	}
	return e.w.findArea(ref)
}

// smallest returns the smallest of some areas, which are given by geography, or nil if there are none.
func (e *Editor) smallest(codes map[string]string) (smallest *Area, err error) {
	for _, geography := range SortedKeys(codes) {
		a, err := e.find(AreaRef{geography, codes[geography]})
		if err != nil {
			return nil, err
		}
		if smallest == nil || squareMetres(a.Bound) < squareMetres(smallest.Bound) {
			smallest = a
		}
	}
	return smallest, nil
}

// SetLinks replaces the targets that an area has in another geography.
func (e *Editor) SetLinks(source AreaRef, to string, links []Link) error {
	a, err := e.find(source)
	if err != nil {
		return err
	}
	for _, link := range links {
		if _, err := e.find(AreaRef{to, link.Code}); err != nil {
			return err
		}
	}
	nests := func(r *Release) bool { return r.nestsIn(to) }
	if g := e.w.Geography(source.Geography); g != nil && slices.ContainsFunc(g.Releases, nests) {
		if !isWhole(links) {
			return fmt.Errorf("a %s lies wholly in one %s, so it needs one row of weight 1", source.Geography, to)
		}
		if e.areas[source] == nil {
			e.areas[source] = &areaEdit{area: *a, onlyExisting: true}
		}
		e.areas[source].parents = append(e.areas[source].parents, AreaRef{to, links[0].Code})
	}
	pair := [2]string{source.Geography, to}
	if e.w.given.links[pair] == nil {
		e.w.given.links[pair] = map[string][]Link{}
	}
	e.w.given.links[pair][source.Code] = links
	return nil
}

func (r *Release) nestsIn(geography string) bool {
	return r.Above != nil && r.Above.Geography.ID == geography
}

type givenPostcode struct {
	point      orb.Point
	terminated string
	country    *Country
	areas      map[string]string // codes by geography
}

// SetPostcode puts a postcode in some areas, whose codes are given by geography.
// If point is nil it is within the smallest of them.
func (e *Editor) SetPostcode(compact string, areas map[string]string, point *orb.Point, terminated string) error {
	home, err := e.smallest(areas)
	switch {
	case err != nil:
		return err
	case home == nil && point == nil:
		return errors.New("give its areas or its point")
	case point == nil:
		point = new(home.InnerPoint())
	case home == nil:
		home = &Area{Country: countryOf(countries(), "")}
		if found := e.w.Release(LocalAuthority, "").At(*point); found != nil {
			home = found[0]
		}
	}
	e.w.given.postcodes[compact] = givenPostcode{*point, terminated, home.Country, copyOf(areas)}
	return nil
}

// A GivenPostcode is a postcode that a fixture has placed.
type GivenPostcode struct {
	Point      orb.Point
	Terminated string // a month, or "" if it is live
	Country    *Country

	areas map[string]string // codes by geography, with those of their given parents
}

// GivenPostcode returns the fixture for a postcode in capitals with no space, or nil.
func (w *World) GivenPostcode(compact string) *GivenPostcode {
	p, ok := w.given.postcodes[compact]
	if !ok {
		return nil
	}
	areas, pairs := maps.Clone(p.areas), w.givenPairs()
	for known := -1; known < len(areas); {
		known = len(areas)
		for _, pair := range pairs {
			if links := w.given.links[pair][areas[pair[0]]]; isWhole(links) {
				areas[pair[1]] = cmp.Or(areas[pair[1]], links[0].Code)
			}
		}
	}
	return &GivenPostcode{p.point, p.terminated, p.country, areas}
}

// In returns the areas of a release that hold the postcode. There may be none.
func (p *GivenPostcode) In(r *Release) []*Area {
	if a := r.Find(p.areas[r.Geography.ID]); a != nil {
		return []*Area{a}
	}
	return only(r.At(p.Point), func(a *Area) bool { return !p.excludes(r, a) })
}

// excludes reports whether an area of r lies within one that the postcode is known not to be in.
func (p *GivenPostcode) excludes(r *Release, a *Area) bool {
	parent := r.Parent(a)
	if parent == nil {
		return false
	}
	own := r.Above.Find(p.areas[parent.Geography])
	return (own != nil && own != parent) || p.excludes(r.Above, parent)
}
