package world

import (
	"cmp"
	"slices"
)

// The relations that one area can have to another.
const (
	Within       = "within"
	Contains     = "contains"
	Overlaps     = "overlaps"
	Successor    = "successor"
	Predecessor  = "predecessor"
	SplitFrom    = "split-from"
	MergedFrom   = "merged-from"
	EquivalentTo = "equivalent-to"
)

// A Relationship is what one crosswalk says about two areas.
type Relationship struct {
	Relation string
	Step     Step
	Edge
}

// A Kinship picks some of an area's relationships.
type Kinship int

// The kinships.
const (
	AllRelations Kinship = iota
	Parents
	Children
	Lineage // the same ground in other releases
)

// mayUse spares a step that cannot give a relationship of this kind, as taking one in reverse builds its index.
func (k Kinship) mayUse(s Step) bool {
	isLineage := s.Crosswalk.Purpose() == Identity
	if k == Parents || k == Children {
		return s.Reverse == (k == Children) &&
			(s.Crosswalk.Purpose() == Membership || (!isLineage && s.Crosswalk.given != nil))
	}
	return k == AllRelations || isLineage
}

// Relationships returns an area's relationships of one kind, in order of relation and then of counterpart.
func (w *World) Relationships(r *Release, a *Area, kind Kinship) (all []Relationship) {
	for _, s := range w.Steps(r) {
		if !kind.mayUse(s) {
			continue
		}
		for _, e := range s.Targets(a) {
			if relation := s.relation(e); relation != Overlaps || kind == AllRelations {
				all = append(all, Relationship{Relation: relation, Step: s, Edge: e})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Relationship) int {
		first, second := a.Step.To(), b.Step.To()
		return cmp.Or(cmp.Compare(a.Relation, b.Relation), cmp.Compare(first.Geography.ID, second.Geography.ID),
			cmp.Compare(first.ID, second.ID), cmp.Compare(a.To.Code, b.To.Code))
	})
	return all
}

func (s Step) relation(e Edge) string {
	x, source, target, nested := s.Crosswalk, e.From, e.To, Within
	if s.Reverse {
		source, target, nested = target, source, Contains
	}
	switch {
	case x.Purpose() == Identity:
		return s.succession(source, target)
	case isWhole(x.given[source.Code]):
		return nested
	case e.given || x.Purpose() == Apportion ||
		(x.Method == BestFit && target.Bound.Union(source.Bound) != target.Bound):
		return Overlaps
	}
	return nested
}

func (s Step) succession(earlier, later *Area) string {
	if s.Crosswalk.Method == ExtentContinuity {
		return EquivalentTo
	}
	if !s.Reverse {
		return Successor
	}
	switch splits, merges := len(s.Crosswalk.Targets(earlier)) > 1, len(s.Crosswalk.Into(later)) > 1; {
	case splits && !merges:
		return SplitFrom
	case merges && !splits:
		return MergedFrom
	}
	return Predecessor
}

// A Descent is a relationship found some steps away from an area.
type Descent struct {
	Relationship
	Depth int // from 1
}

// Traverse follows relationships of one kind from an area, nearest first, and returns each once.
func (w *World) Traverse(r *Release, a *Area, kind Kinship, depth int) (found []Descent) {
	type node struct {
		release *Release
		area    *Area
	}
	depths := map[node]int{{r, a}: 0}
	expanded := map[node]bool{}
	for queue := []node{{r, a}}; len(queue) > 0 && depths[queue[0]] < depth; queue = queue[1:] {
		at := queue[0]
		expanded[at] = true
		for _, rel := range w.Relationships(at.release, at.area, kind) {
			next := node{rel.Step.To(), rel.To}
			if kind == Lineage && expanded[next] {
				continue // it was found from its other end
			}
			found = append(found, Descent{Relationship: rel, Depth: depths[at] + 1})
			if _, seen := depths[next]; !seen {
				depths[next], queue = depths[at]+1, append(queue, next)
			}
		}
	}
	return found
}
