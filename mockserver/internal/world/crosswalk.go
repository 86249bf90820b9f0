package world

import (
	"slices"
	"sync"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
)

// The methods by which crosswalks are made.
const (
	Containment       = "clean-containment"
	OfficialLookup    = "official-lookup"
	BestFit           = "best-fit"
	AreaOverlap       = "area-overlap"
	PopulationOverlap = "population-overlap"
	PostcodeOverlap   = "postcode-overlap"
	ExtentContinuity  = "extent-continuity"
)

// The purposes that crosswalks serve.
const (
	Identity   = "identity"   // an area is followed through time
	Membership = "membership" // it lies in a larger one
	Apportion  = "apportion"  // it is split by weights
)

// A Crosswalk maps the areas of one release to those of another. Its rows are
// worked out from their shapes, unless a fixture gives them.
type Crosswalk struct {
	ID, Method string
	From, To   *Release

	crosswalkScope
	given       map[string][]Link // by source code
	onlyGiven   bool
	hasLookup   bool // it is offered as a file
	index       func() *edgeIndex
	recordCount func() int
}

// A crosswalkScope says which rows a crosswalk has, where its method does not.
type crosswalkScope struct {
	census      *census // for weights by population, which cover only the census's countries
	onlyChanges bool    // an area that keeps its code has no row
	listsSplits bool    // an area has a target for each large part of it, and no weights
}

// A census is the count of people that a crosswalk's weights come from.
type census struct {
	name, date string
	blocks     ReleaseRef
	countries  []string
}

// An Edge leads from an area to one that a crosswalk or a path maps it to.
type Edge struct {
	From, To *Area
	Weight   float64 // the share of From that goes to To, or 0 if that is not known
	given    bool
}

type edgeIndex struct {
	sources []*Area // those with a target, in code order
	into    map[*Area][]Edge
	splits  bool // some source has several targets
	merges  bool // some target has several sources
}

func newCrosswalk(id, method string, from, to *Release, given map[string][]Link) *Crosswalk {
	x := &Crosswalk{ID: id, Method: method, From: from, To: to, given: given}
	x.recordCount = sync.OnceValue(x.countRecords)
	x.index = sync.OnceValue(func() *edgeIndex {
		index := &edgeIndex{into: map[*Area][]Edge{}}
		for _, a := range from.Areas() {
			edges := x.Targets(a)
			if len(edges) > 0 {
				index.sources = append(index.sources, a)
			}
			for _, e := range edges {
				index.into[e.To] = append(index.into[e.To], e)
				index.splits = index.splits || len(edges) > 1
				index.merges = index.merges || len(index.into[e.To]) > 1
			}
		}
		return index
	})
	return x
}

// Crosswalk returns the crosswalk with an id, or nil.
func (w *World) Crosswalk(id string) *Crosswalk {
	if i := slices.IndexFunc(w.Crosswalks, func(x *Crosswalk) bool { return x.ID == id }); i >= 0 {
		return w.Crosswalks[i]
	}
	return nil
}

// Purpose returns Identity, Membership or Apportion.
func (x *Crosswalk) Purpose() string {
	switch {
	case x.Method == AreaOverlap || x.Method == PopulationOverlap || x.Method == PostcodeOverlap:
		return Apportion
	case x.From.Geography == x.To.Geography:
		return Identity
	}
	return Membership
}

// Hash stands for the hash of the crosswalk's file.
func (x *Crosswalk) Hash() string { return content.HashOf([]byte(x.ID)).String() }

// Sources returns the areas that have a target, in code order.
func (x *Crosswalk) Sources() []*Area { return x.index().sources }

// RecordCount is the length of [Crosswalk.Sources], found without building the index.
func (x *Crosswalk) RecordCount() int { return x.recordCount() }

func (x *Crosswalk) countRecords() (n int) {
	areas := x.From.Areas()
	alwaysLeads := x.Purpose() != Identity && x.given == nil && len(areas) == len(x.From.Synthetic())
	for _, a := range areas {
		if (alwaysLeads && x.covers(a)) || x.Targets(a) != nil {
			n++
		}
	}
	return n
}

// covers reports whether an area is in a country that the crosswalk has rows for.
func (x *Crosswalk) covers(a *Area) bool {
	if x.census != nil {
		return slices.Contains(x.census.countries, a.Country.Code)
	}
	return a.Given || x.To.Covers(a.Country.Code)
}

// TargetCount returns the number of areas that have a source.
func (x *Crosswalk) TargetCount() int { return len(x.index().into) }

// Into returns the edges that end at an area of x.To, in the order of their sources.
func (x *Crosswalk) Into(target *Area) []Edge { return x.index().into[target] }

// Targets returns the edges that start at an area of x.From.
func (x *Crosswalk) Targets(a *Area) (edges []Edge) {
	if x.census != nil && !x.covers(a) { // even a fixture's area is in only one of the national parts
		return nil
	}
	if links, ok := x.given[a.Code]; ok || x.onlyGiven {
		for _, link := range links {
			if target := x.To.Find(link.Code); target != nil {
				edges = append(edges, Edge{From: a, To: target, Weight: link.Weight, given: true})
			}
		}
		return edges
	}
	switch {
	case !x.covers(a):
		return nil
	case x.Purpose() == Apportion:
		return x.overlaps(a)
	case x.Purpose() == Identity:
		return x.successors(a)
	case x.listsSplits:
		return x.largeParts(a)
	}
	if x.From.nestsIn(x.To.Geography.ID) {
		if parent := x.To.Find(a.Parent); parent != nil {
			return []Edge{{From: a, To: parent}}
		}
	}
	if found := sameLayer(a, x.To.Touching(a.InnerPoint().Bound())); len(found) > 0 {
		return []Edge{{From: a, To: found[0]}}
	}
	return nil
}

// sameLayer keeps fixtures, which lie on top of the synthetic map, from changing
// its crosswalks. An area of a fixture is mapped to others of its kind if it meets any.
func sameLayer(a *Area, found []*Area) []*Area {
	if a.Given && !slices.ContainsFunc(found, func(other *Area) bool { return other.Given }) {
		return found
	}
	return slices.DeleteFunc(found, func(other *Area) bool { return other.Given != a.Given })
}

// overlaps weights the targets that share ground with an area, so that they add up to 1.
func (x *Crosswalk) overlaps(a *Area) (edges []Edge) {
	const least = 1e-9
	total := 0.0
	for _, target := range sameLayer(a, x.To.Touching(a.Bound)) {
		if o := OverlapOf(a, target); o.Shares[0] >= least {
			edges, total = append(edges, Edge{From: a, To: target, Weight: o.Shares[0]}), total+o.Shares[0]
		}
	}
	for i := range edges {
		edges[i].Weight /= total
	}
	return edges
}

// largeParts returns the targets that hold about as much of an area as any does.
func (x *Crosswalk) largeParts(a *Area) (edges []Edge) {
	const nearly = 0.75
	parts, largest := x.overlaps(a), 0.0
	for _, e := range parts {
		largest = max(largest, e.Weight)
	}
	for _, e := range parts {
		if e.Weight >= nearly*largest {
			edges = append(edges, Edge{From: a, To: e.To})
		}
	}
	return edges
}

// successors follows an area into a later release of its geography.
func (x *Crosswalk) successors(a *Area) (edges []Edge) {
	const sliver = 0.001
	if same := x.To.Find(a.Code); same != nil {
		if x.onlyChanges {
			return nil
		}
		return []Edge{{From: a, To: same}}
	}
	for _, e := range x.overlaps(a) {
		if e.Weight > sliver && (x.Method != ExtentContinuity || e.To.Bound == a.Bound) {
			edges = append(edges, Edge{From: a, To: e.To})
		}
	}
	return edges
}
