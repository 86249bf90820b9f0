package api

import (
	"cmp"
	"slices"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// membershipHead is what the members and the parents of a location have in common.
type membershipHead struct {
	Location    locationEntry `json:"location"`
	Composition struct {
		Kind              string `json:"kind"`
		OfficialGeography bool   `json:"officialGeography"`
		Status            string `json:"status"`
		Note              string `json:"note"`
	} `json:"composition"`
	side
	Via      *crosswalkHead `json:"via,omitempty"`
	Coverage memberCoverage `json:"coverage"`

	members []*world.Area // those that the release of local authorities has
}

// memberCoverage says which of a location's codes a release has. A location lists
// every code that it has had, so only an unexplained one is a gap.
type memberCoverage struct {
	MemberCodeCount int                `json:"memberCodeCount"`
	ResolvedCount   int                `json:"resolvedCount"`
	UnresolvedCount int                `json:"unresolvedCount"`
	Complete        bool               `json:"complete"`
	CoversLocation  bool               `json:"coversLocation"`
	Legacy          []unresolvedMember `json:"legacy"`      // in no release
	Unexplained     []unresolvedMember `json:"unexplained"` // in both older and newer releases
	Unresolved      []unresolvedMember `json:"unresolved"`
	Note            string             `json:"note"`
}

func coverageOf(resolved int, unresolved []unresolvedMember) memberCoverage {
	with := func(status string) []unresolvedMember {
		return slices.DeleteFunc(slices.Clone(unresolved), func(m unresolvedMember) bool { return m.Status != status })
	}
	gaps := with("absent-from-release")
	return memberCoverage{
		MemberCodeCount: resolved + len(unresolved), ResolvedCount: resolved, UnresolvedCount: len(unresolved),
		Complete: len(unresolved) == 0, CoversLocation: len(gaps) == 0 && resolved > 0,
		Legacy: with("unknown"), Unexplained: gaps, Unresolved: unresolved, Note: world.Note,
	}
}

type unresolvedMember struct {
	Code      string   `json:"code"`
	Status    string   `json:"status"`
	Name      string   `json:"name,omitempty"`
	PresentIn []string `json:"presentIn"`
}

// membershipOf looks a location's members up in a release of local authorities, for an answer about r.
func membershipOf(l *world.Location, day string, authorities, r *world.Release) membershipHead {
	head := membershipHead{Location: locationEntryOf(l, day), side: sideOf(r)}
	codes, unresolved := head.Location.MemberCodes, []unresolvedMember{}
	for _, code := range codes {
		if a := authorities.Find(code); a != nil {
			head.members = append(head.members, a)
			continue
		}
		absence, holders := authorities.Absence(code)
		member := unresolvedMember{Code: code, Status: absence, PresentIn: idsOf(holders)}
		if holders != nil {
			member.Name = holders[0].Find(code).Name
		}
		unresolved = append(unresolved, member)
	}
	head.Coverage = coverageOf(len(head.members), unresolved)
	head.Composition.Kind = "declared-member-composite"
	head.Composition.Note = world.Note
	head.Composition.Status = completeness(head.Coverage.Complete)
	return head
}

func leadsToMembers(x *world.Crosswalk) bool {
	return x.Purpose() != world.Identity && x.To.Geography.ID == world.LocalAuthority
}

func leadsFromMembers(x *world.Crosswalk) bool {
	return x.Purpose() != world.Identity && x.From.Geography.ID == world.LocalAuthority
}

// via returns the crosswalk that the query names, which must fit.
func (c *Call) via(fits func(*world.Crosswalk) bool) (*world.Crosswalk, error) {
	var ids []string
	for _, x := range c.world.Crosswalks {
		if fits(x) {
			ids = append(ids, x.ID)
		}
	}
	switch id := c.query.Get("via"); {
	case id == "":
		return nil, invalidQuery("via must name a crosswalk between that release and local authorities. "+
			"These fit: %q.", ids)
	case !slices.Contains(ids, id):
		return nil, notFound("No crosswalk %q links that release and local authorities. These do: %q.", id, ids)
	default:
		return c.world.Crosswalk(id), nil
	}
}

type directMembers struct {
	membershipHead
	Membership            string     `json:"membership"`
	Members               []areaName `json:"members"`
	UnresolvedMemberCodes []string   `json:"unresolvedMemberCodes"`
}

func (c *Call) locationMembers(l *world.Location, day string) (any, error) {
	id, err := c.required("release")
	if err != nil {
		return nil, err
	}
	ref := cmp.Or(c.query.Get("geography"), world.LocalAuthority) + "/" + id
	r := c.world.ReleaseByRef(ref)
	switch {
	case r == nil:
		return nil, notFound("There is no release %s.", ref)
	case r.Geography.ID == world.LocalAuthority:
		head := membershipOf(l, day, r, r)
		return directMembers{
			membershipHead:        head,
			Membership:            "direct-code-match",
			Members:               areaNamesOf(r, head.members),
			UnresolvedMemberCodes: each(head.Coverage.Unresolved, func(m unresolvedMember) string { return m.Code }),
		}, nil
	case day != "":
		return nil, unsupported("asOf works only for local authorities.")
	}
	x, err := c.via(func(x *world.Crosswalk) bool { return leadsToMembers(x) && x.From == r })
	if err != nil {
		return nil, err
	}
	return membersThrough(l, x), nil
}

type indirectMember struct {
	areaName
	Through struct {
		ID   string `json:"id"`
		Code string `json:"code"`
	} `json:"through"`
	Relation string  `json:"relation"`
	Weight   float64 `json:"weight,omitempty"`
	Partial  bool    `json:"partial,omitempty"`
}

type indirectMembers struct {
	membershipHead
	Membership            string           `json:"membership"`
	MembershipNote        string           `json:"membershipNote"`
	Members               []indirectMember `json:"members"`
	PartialMembers        int              `json:"partialMembers"`
	ParentGeography       string           `json:"parentGeography"`
	ParentBoundaryRelease string           `json:"parentBoundaryRelease"`
	Reach                 struct {
		MemberCount  int      `json:"memberCount"`
		ReachedCount int      `json:"reachedCount"`
		Unreached    []string `json:"unreached"`
		Complete     bool     `json:"complete"`
	} `json:"reach"`
}

// membersThrough returns the areas that a crosswalk puts, wholly or partly, in a location's members.
func membersThrough(l *world.Location, x *world.Crosswalk) indirectMembers {
	data := indirectMembers{
		membershipHead: membershipOf(l, "", x.To, x.From), Membership: "fully-contained", MembershipNote: world.Note,
		ParentGeography: x.To.Geography.ID, ParentBoundaryRelease: x.To.ID,
	}
	edges, unreached := map[string][]world.Edge{}, []string{}
	for _, member := range data.members {
		if x.Into(member) == nil {
			unreached = append(unreached, member.Code)
		}
		for _, e := range x.Into(member) {
			edges[e.From.Code] = append(edges[e.From.Code], e)
		}
	}
	data.Members = each(world.SortedValues(edges), func(edges []world.Edge) indirectMember {
		m := indirectMember{areaName: areaNameOf(x.From, edges[0].From), Relation: world.Within}
		m.Through.ID = areaID(x.To, edges[0].To)
		m.Through.Code = edges[0].To.Code
		if x.Purpose() == world.Apportion {
			m.Weight = world.Round(sumOf(edges, func(e world.Edge) float64 { return e.Weight }), 6)
			m.Partial = m.Weight < 1
		}
		if m.Partial {
			m.Relation = "partly-within"
			data.PartialMembers++
		}
		return m
	})
	if x.Purpose() == world.Apportion {
		data.Membership = "weighted-overlap"
	}
	data.Via = new(crosswalkHeadOf(x))
	data.Composition.Status = completeness(data.PartialMembers == 0)
	reach := &data.Reach
	reach.MemberCount = len(data.members)
	reach.ReachedCount = len(data.members) - len(unreached)
	reach.Unreached = unreached
	reach.Complete = len(unreached) == 0
	return data
}

func sumOf(edges []world.Edge, value func(world.Edge) float64) (sum float64) {
	for _, e := range edges {
		sum += value(e)
	}
	return sum
}

type locationParent struct {
	areaName
	Relation          string     `json:"relation"`
	Members           []areaName `json:"members"`
	ParentMemberCount int        `json:"parentMemberCount,omitempty"`
	CoveredShare      *float64   `json:"coveredShare,omitempty"`
}

// locationParentOf describes the area at the end of some edges, which start at a location's members.
func locationParentOf(x *world.Crosswalk, edges []world.Edge) locationParent {
	p := locationParent{
		areaName: areaNameOf(x.To, edges[0].To), Relation: "intersects",
		Members: each(edges, func(e world.Edge) areaName { return areaNameOf(x.From, e.From) }),
	}
	covered := false
	if x.Purpose() == world.Apportion {
		share := sumOf(edges, func(e world.Edge) float64 { return e.Overlap().Shares[1] })
		p.CoveredShare = new(world.Round(min(1, share), 6))
		covered = share >= wholeShare
	} else {
		p.ParentMemberCount = len(x.Into(edges[0].To))
		covered = len(edges) == p.ParentMemberCount
	}
	if covered {
		p.Relation = "covers"
	}
	return p
}

type locationParentList struct {
	membershipHead
	MemberGeography       string           `json:"memberGeography"`
	MemberBoundaryRelease string           `json:"memberBoundaryRelease"`
	RelationRule          string           `json:"relationRule"`
	LocationWithin        *areaName        `json:"locationWithin"`
	Parents               []locationParent `json:"parents"`
	Unplaced              []areaName       `json:"unplaced"`
}

func (c *Call) locationParents(l *world.Location, _ string) (any, error) {
	geography, geographyErr := c.required("geography")
	id, releaseErr := c.required("release")
	x, viaErr := c.via(func(x *world.Crosswalk) bool {
		return leadsFromMembers(x) && sideOf(x.To) == side{Geography: geography, BoundaryRelease: id}
	})
	if err := cmp.Or(geographyErr, releaseErr, viaErr); err != nil {
		return nil, err
	}
	head, edges, unplaced := membershipOf(l, "", x.From, x.To), map[string][]world.Edge{}, []areaName{}
	for _, member := range head.members {
		if x.Targets(member) == nil {
			unplaced = append(unplaced, areaNameOf(x.From, member))
		}
		for _, e := range x.Targets(member) {
			edges[e.To.Code] = append(edges[e.To.Code], e)
		}
	}
	head.Via = new(crosswalkHeadOf(x))
	head.Composition.Status = completeness(len(unplaced) == 0)
	parents := each(world.SortedValues(edges), func(edges []world.Edge) locationParent {
		return locationParentOf(x, edges)
	})
	var within *areaName
	if len(parents) == 1 && len(unplaced) == 0 {
		within = &parents[0].areaName
	}
	return locationParentList{
		membershipHead:        head,
		MemberGeography:       world.LocalAuthority,
		MemberBoundaryRelease: x.From.ID,
		RelationRule:          "A location covers a parent if it takes in all of it.",
		LocationWithin:        within,
		Parents:               parents,
		Unplaced:              unplaced,
	}, nil
}
