package api

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

type relationship struct {
	Relation    string `json:"relation"`
	Counterpart struct {
		ID string `json:"id"`
		side
		Code   string   `json:"code"`
		Labels []string `json:"labels"`
	} `json:"counterpart"`
	Crosswalk world.CrosswalkSummary `json:"crosswalk"`
	Overlap   *sharedGround          `json:"overlap,omitempty"`

	From  string `json:"from,omitempty"` // these two only in a traversal
	Depth int    `json:"depth,omitempty"`
}

type sharedGround struct {
	AreaM2             float64 `json:"areaM2"`
	ShareOfArea        float64 `json:"shareOfArea"`
	ShareOfCounterpart float64 `json:"shareOfCounterpart"`
}

func relationshipOf(from world.Relationship) relationship {
	rel := relationship{Relation: from.Relation, Crosswalk: from.Step.Crosswalk.Summary()}
	r := from.Step.To()
	other := from.To
	rel.Counterpart.ID = areaID(r, other)
	rel.Counterpart.side = sideOf(r)
	rel.Counterpart.Code = other.Code
	rel.Counterpart.Labels = []string{other.Name}
	if rel.Crosswalk.Method == world.AreaOverlap {
		o := from.Overlap()
		rel.Overlap = &sharedGround{
			AreaM2: math.Round(o.SquareMetres), ShareOfArea: world.Round(o.Shares[0], 9),
			ShareOfCounterpart: world.Round(o.Shares[1], 9),
		}
	}
	return rel
}

// relatives is an area with some of its relationships.
type relatives struct {
	areaEntry
	Relationships []relationship `json:"relationships"`
}

func relativesOf(r *world.Release, a *world.Area, found []world.Relationship) relatives {
	return relatives{areaEntry: areaEntryOf(r, a), Relationships: each(found, relationshipOf)}
}

// traverse follows relationships to the query's depth. It returns nil if there is none and the fallback is 0.
func (c *Call) traverse(r *world.Release, a *world.Area, kind world.Kinship, fallback int) ([]relationship, error) {
	const deepest = 20
	depth, err := c.count("depth", fallback, deepest)
	if depth == 0 {
		return nil, err
	}
	return each(c.world.Traverse(r, a, kind, depth), func(d world.Descent) relationship {
		rel := relationshipOf(d.Relationship)
		rel.From = areaID(d.Step.From(), d.From)
		rel.Depth = d.Depth
		return rel
	}), nil
}

func (c *Call) areaRelationships(r *world.Release, a *world.Area) (any, error) {
	return relativesOf(r, a, c.world.Relationships(r, a, world.AllRelations)), nil
}

type parentList struct {
	relatives
	Ancestors []relationship `json:"ancestors,omitzero"`
}

func (c *Call) areaParents(r *world.Release, a *world.Area) (any, error) {
	ancestors, err := c.traverse(r, a, world.Parents, 0)
	return parentList{
		relatives: relativesOf(r, a, c.world.Relationships(r, a, world.Parents)),
		Ancestors: ancestors,
	}, err
}

type childSelection struct {
	Kind      string `json:"kind"`
	Geography string `json:"geography,omitempty"`
	Release   string `json:"release,omitempty"`
}

// children returns the areas within a that childGeography picks. Unless it names
// a release, they are from the releases that were current at a's date. If there
// are none, the problem is made by refuse.
func (c *Call) children(
	r *world.Release, a *world.Area, refuse func(string, ...any) *Problem,
) ([]world.Relationship, childSelection, error) {
	selection := childSelection{Kind: "contemporary"}
	selection.Geography, selection.Release, _ = strings.Cut(strings.TrimSpace(c.query.Get("childGeography")), "/")
	if selection.Release != "" {
		selection.Kind = "release"
	}
	all := c.world.Relationships(r, a, world.Children)
	choices := releasesOf(all)
	children := slices.DeleteFunc(all, func(child world.Relationship) bool {
		layer := child.Step.To()
		if cmp.Or(selection.Geography, layer.Geography.ID) != layer.Geography.ID {
			return true
		}
		if selection.Release != "" {
			return selection.Release != layer.ID
		}
		current, _ := layer.Geography.Current(r.Month(), "")
		return !slices.Contains(current, layer)
	})
	if len(children) == 0 {
		p := refuse("%s has no such children. Those that it has are in the choices.", areaID(r, a))
		p.Choices = choices
		return nil, selection, p
	}
	return children, selection, nil
}

// releasesOf lists the releases of some relationships' counterparts, which are in order.
func releasesOf(found []world.Relationship) []string {
	return slices.Compact(each(found, func(rel world.Relationship) string { return rel.Step.To().Ref() }))
}

type childList struct {
	relatives
	ChildSelection childSelection `json:"childSelection"`
	Descendants    []relationship `json:"descendants,omitzero"`
}

func (c *Call) areaChildren(r *world.Release, a *world.Area) (any, error) {
	children, selection, childrenErr := c.children(r, a, invalidQuery)
	descendants, depthErr := c.traverse(r, a, world.Children, 0)
	return childList{
		relatives:      relativesOf(r, a, children),
		ChildSelection: selection,
		Descendants:    descendants,
	}, cmp.Or(childrenErr, depthErr)
}

type sameCodeRelease struct {
	areaEntry
	Status string `json:"status"`
}

type areaHistory struct {
	relatives
	Lineage          []relationship    `json:"lineage"`
	SameCodeReleases []sameCodeRelease `json:"sameCodeReleases"`
	Note             string            `json:"note"`
}

func (c *Call) areaHistory(r *world.Release, a *world.Area) (any, error) {
	others := []sameCodeRelease{}
	for _, other := range slices.Backward(r.Geography.Holding(a.Code)) {
		if other != r {
			others = append(others, sameCodeRelease{
				areaEntry: areaEntryOf(other, other.Find(a.Code)), Status: "same-code-continuity",
			})
		}
	}
	lineage, err := c.traverse(r, a, world.Lineage, 8)
	return areaHistory{
		relatives:        relativesOf(r, a, c.world.Relationships(r, a, world.Lineage)),
		Lineage:          lineage,
		SameCodeReleases: others,
		Note:             world.Note,
	}, err
}
