package world

import (
	"slices"
	"sync"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
)

// The methods by which crosswalks are made.
const (
	Containment      = "clean-containment"
	OfficialLookup   = "official-lookup"
	BestFit          = "best-fit"
	AreaOverlap      = "area-overlap"
	PostcodeOverlap  = "postcode-overlap"
	ExtentContinuity = "extent-continuity"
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

	given     map[string][]Link // by source code
	onlyGiven bool
	hasLookup bool // it is offered as a file
	index     func() *edgeIndex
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
	x.index = sync.OnceValue(func() *edgeIndex {
		index := &edgeIndex{into: map[*Area][]Edge{}}
		for _, a := range from.Areas() {
			edges := x.Targets(a)
			if len(edges) > 0 {
				index.sources = append(index.sources, a)
			}
			for _, e := range edges {
				index.into[e.To] = append(index.into[e.To], e)
				index.splits, index.merges = index.splits || len(edges) > 1, index.merges || len(index.into[e.To]) > 1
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
	case x.Method == AreaOverlap || x.Method == PostcodeOverlap:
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

// RecordCount is the length of [Crosswalk.Sources]. It spares working them out
// where the synthetic map leaves no area without a target.
func (x *Crosswalk) RecordCount() int {
	if all := len(x.From.Areas()); x.Purpose() != Identity && x.given == nil && all == len(x.From.Synthetic()) {
		return all
	}
	return len(x.Sources())
}

// TargetCount returns the number of areas that have a source.
func (x *Crosswalk) TargetCount() int { return len(x.index().into) }

// Into returns the edges that end at an area of x.To, in the order of their sources.
func (x *Crosswalk) Into(target *Area) []Edge { return x.index().into[target] }

// Targets returns the edges that start at an area of x.From.
func (x *Crosswalk) Targets(a *Area) (edges []Edge) {
	if links, ok := x.given[a.Code]; ok || x.onlyGiven {
		for _, link := range links {
			if target := x.To.Find(link.Code); target != nil {
				edges = append(edges, Edge{a, target, link.Weight, true})
			}
		}
		return edges
	}
	switch x.Purpose() {
	case Apportion:
		return x.overlaps(a)
	case Identity:
		return x.successors(a)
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

// successors follows an area into a later release of its geography.
func (x *Crosswalk) successors(a *Area) (edges []Edge) {
	const sliver = 0.001
	if same := x.To.Find(a.Code); same != nil {
		return []Edge{{From: a, To: same}}
	}
	for _, e := range x.overlaps(a) {
		if e.Weight > sliver && (x.Method != ExtentContinuity || e.To.Bound == a.Bound) {
			edges = append(edges, Edge{From: a, To: e.To})
		}
	}
	return edges
}
