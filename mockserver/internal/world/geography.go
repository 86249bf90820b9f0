package world

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// The ids of the geographies that both catalogues have.
const (
	Constituency   = "constituency"
	LocalAuthority = "localAuthority"
	LSOA           = "lsoa"
	Ward           = "ward"
)

// A Geography is a kind of area, such as wards.
type Geography struct {
	ID       string
	Releases []*Release // newest first
}

// A Release is one edition of a geography's boundaries.
type Release struct {
	Geography *Geography
	ID        string
	Countries []string
	Above     *Release // holds the parents of its areas; nil if they have none

	index     func() *areaIndex
	asBuiltIn func() bool // nothing has changed its areas
	lazy      lazy
}

// boundaries are the recipe for a release.
type boundaries struct {
	geography, id string
	countries     []string
	above         string         // as geography/release, or ""
	areas         func() []*Area // in code order
}

// derive makes the geographies from w.boundaries, and all that follows from
// them. Call it again after changing the boundaries. It builds no areas.
func (w *World) derive() {
	byID := map[string]*Geography{}
	releases := map[string]*Release{}
	for _, b := range w.boundaries {
		g := cmp.Or(byID[b.geography], &Geography{ID: b.geography})
		r := &Release{Geography: g, ID: b.id, Countries: b.countries}
		r.index = sync.OnceValue(func() *areaIndex { return newAreaIndex(b.areas()) })
		r.asBuiltIn = w.unchangedFromFirst(r)
		g.Releases = append(g.Releases, r)
		byID[g.ID], releases[r.Ref()] = g, r
	}
	for _, b := range w.boundaries {
		releases[b.geography+"/"+b.id].Above = releases[b.above]
	}
	w.Geographies = SortedValues(byID)
	w.Crosswalks = w.makeCrosswalks()
	w.locations = w.makeLocations()
	if !w.FromFolder {
		w.Lookups = w.makeLookups()
	}
}

// unchangedFromFirst returns a test of whether a release has just the areas that the catalogue gave it.
func (w *World) unchangedFromFirst(r *Release) func() bool {
	if w.first == nil {
		return func() bool { return true }
	}
	first := w.first.ReleaseByRef(r.Ref())
	return func() bool { return first != nil && slices.Equal(r.Areas(), first.Areas()) }
}

// Geography returns the geography with an id, or nil.
func (w *World) Geography(id string) *Geography {
	if i := slices.IndexFunc(w.Geographies, func(g *Geography) bool { return g.ID == id }); i >= 0 {
		return w.Geographies[i]
	}
	return nil
}

// Releases returns every release of every geography.
func (w *World) Releases() (all []*Release) {
	for _, g := range w.Geographies {
		all = append(all, g.Releases...)
	}
	return all
}

// Release returns a release, or nil. The id may be "latest" or "" for the newest.
func (w *World) Release(geography, id string) *Release {
	g := w.Geography(geography)
	if g == nil {
		return nil
	}
	if cmp.Or(id, "latest") == "latest" {
		return g.Latest()
	}
	if i := slices.IndexFunc(g.Releases, func(r *Release) bool { return r.ID == id }); i >= 0 {
		return g.Releases[i]
	}
	return nil
}

// Title names the geography's areas in prose.
func (g *Geography) Title() string {
	switch g.ID {
	case Constituency:
		return "constituencies"
	case LocalAuthority:
		return "local authorities"
	case nation:
		return "countries"
	case upperTier:
		return "counties and unitary authorities"
	case LSOA, msoa:
		return strings.ToUpper(g.ID) + "s"
	case "itl1", "itl2", "itl3":
		return strings.ToUpper(g.ID) + " areas"
	}
	return strings.ReplaceAll(kebab(g.ID), "-", " ") + "s"
}

// Latest returns the newest release.
func (g *Geography) Latest() *Release { return g.Releases[0] }

// Ref returns geography/release.
func (r *Release) Ref() string { return r.Geography.ID + "/" + r.ID }

var releaseDate = regexp.MustCompile(`^[0-9]{4}(-[0-9]{2})?`)

// Date returns the year and month in the release's id, or the year if it has no month.
func (r *Release) Date() string { return releaseDate.FindString(r.ID) }

// Heading is the release's title.
func (r *Release) Heading() string { return "Synthetic " + r.Geography.Title() + ", " + r.Date() }
