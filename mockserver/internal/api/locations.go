package api

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

type validity struct {
	From *string `json:"from"`
	To   *string `json:"to"`
}

type memberAssertion struct {
	Code     string   `json:"code"`
	Validity validity `json:"validity"`
}

// A locationDefinition is what both a named location and a search for it show.
type locationDefinition struct {
	DefinitionRevision int               `json:"definitionRevision"`
	MemberGeography    string            `json:"memberGeography"`
	MemberCodes        []string          `json:"memberCodes"`
	MemberAssertions   []memberAssertion `json:"memberAssertions,omitempty"`
	Validity           validity          `json:"validity"`
}

func definitionOf(l *world.Location, day string) *locationDefinition {
	d := &locationDefinition{DefinitionRevision: 1, MemberGeography: world.LocalAuthority, MemberCodes: l.Codes(day)}
	for _, m := range l.Members {
		if m.From != "" || m.To != "" {
			d.MemberAssertions = append(d.MemberAssertions, memberAssertion{
				Code: m.Code, Validity: validity{From: orNull(m.From), To: orNull(m.To)},
			})
		}
	}
	return d
}

type locationName struct {
	ID    string `json:"id"`
	Label string `json:"label"`
	Kind  string `json:"kind,omitempty"`
}

type locationEntry struct {
	locationName
	*locationDefinition
	BBox [4]float64 `json:"bbox"`
}

// locationEntryOf describes a location with its members on a day, or with all of them if that is "".
func locationEntryOf(l *world.Location, day string) locationEntry {
	return locationEntry{
		locationName: locationName{ID: l.ID, Label: l.Label, Kind: l.Kind}, locationDefinition: definitionOf(l, day),
		BBox: world.Corners(l.Bound()),
	}
}

// day returns a parameter that must be YYYY-MM-DD, or "" if there is none.
func (c *Call) day(name string) (string, error) {
	if _, err := time.Parse(time.DateOnly, c.query.Get(name)); err != nil && c.query.Has(name) {
		return "", invalidQuery("%s must be YYYY-MM-DD.", name)
	}
	return c.query.Get(name), nil
}

// ofLocation makes a handler that describes the path's location, on the day in asOf if there is one.
func ofLocation(describe func(c *Call, l *world.Location, day string) (any, error)) handler {
	return func(c *Call) (*Reply, error) {
		day, err := c.day("asOf")
		if err != nil {
			return nil, err
		}
		l := c.world.Location(c.vars["id"])
		if l == nil {
			return nil, notFound("There is no named location %q.", c.vars["id"])
		}
		return c.okUnless(describe(c, l, day))
	}
}

func (c *Call) listLocations() (*Reply, error) {
	prefix := strings.ToLower(strings.TrimSpace(c.query.Get("q")))
	found := slices.DeleteFunc(slices.Clone(c.world.Locations()), func(l *world.Location) bool {
		return !strings.HasPrefix(l.ID, prefix) && !strings.HasPrefix(strings.ToLower(l.Label), prefix)
	})
	day, dayErr := c.day("asOf")
	page, next, pageErr := paginate(c, found, usualPage)
	if err := cmp.Or(dayErr, pageErr); err != nil {
		return nil, err
	}
	return c.okPage(each(page, func(l *world.Location) locationEntry { return locationEntryOf(l, day) }), next)
}

type alternativeList struct {
	Query        string         `json:"query"`
	Alternatives []locationName `json:"alternatives"`
}

func (c *Call) locationAlternatives() (*Reply, error) {
	text, err := c.required("q")
	alternatives := []locationName{}
	for _, l := range c.world.Locations() {
		if name, _, _ := strings.Cut(l.Label, " ("); strings.EqualFold(name, text) {
			alternatives = append(alternatives, locationName{ID: l.ID, Label: l.Label, Kind: l.Kind})
		}
	}
	return c.okUnless(alternativeList{Query: strings.ToLower(text), Alternatives: alternatives}, err)
}

type locationShape struct {
	BoundaryRelease string          `json:"boundaryRelease"`
	BBox            [4]float64      `json:"bbox"`
	Geometry        *world.Geometry `json:"geometry"`
}

type locationDetail struct {
	locationEntry
	Geometry     locationShape            `json:"geometry"`
	Capabilities map[string]locationViews `json:"capabilities,omitempty"`
}

func (c *Call) getLocation(l *world.Location, day string) (any, error) {
	data := locationDetail{
		locationEntry: locationEntryOf(l, day),
		Geometry: locationShape{
			BoundaryRelease: l.Release.ID, BBox: world.Corners(l.Bound()), Geometry: world.GeometryOf(l.Outline()),
		},
	}
	for _, include := range c.list("include") {
		if include != "capabilities" {
			return nil, invalidInclude(include)
		}
		data.Capabilities = c.locationCapabilities(l)
	}
	return data, nil
}

type membershipChange struct {
	Location locationName `json:"location"`
	From     string       `json:"from"`
	To       string       `json:"to"`
	Retained []string     `json:"retained"`
	Added    []string     `json:"added"`
	Removed  []string     `json:"removed"`
}

func (c *Call) compareMembership(l *world.Location, _ string) (any, error) {
	from, fromErr := c.day("from")
	to, toErr := c.day("to")
	_, missingFrom := c.required("from")
	_, missingTo := c.required("to")
	before, after := l.Codes(from), l.Codes(to)
	without := func(codes, others []string) []string {
		return slices.DeleteFunc(slices.Clone(codes), func(code string) bool { return slices.Contains(others, code) })
	}
	removed := without(before, after)
	return membershipChange{
		Location: locationName{ID: l.ID, Label: l.Label},
		From:     from,
		To:       to,
		Retained: without(before, removed),
		Added:    without(after, before),
		Removed:  removed,
	}, cmp.Or(fromErr, toErr, missingFrom, missingTo)
}

type locationProperties struct {
	locationName
	MemberGeography string     `json:"memberGeography"`
	BoundaryRelease string     `json:"boundaryRelease"`
	BBox            [4]float64 `json:"bbox"`
}

func (c *Call) locationGeometry(l *world.Location, _ string) (any, error) {
	return world.NewFeature(l.ID, locationProperties{
		locationName:    locationName{ID: l.ID, Label: l.Label},
		MemberGeography: world.LocalAuthority,
		BoundaryRelease: l.Release.ID,
		BBox:            world.Corners(l.Bound()),
	}, l.Outline()), nil
}

// locationViews lists the ways to ask for a location's members, or for its parents.
type locationViews struct {
	availability
	Views []locationView `json:"views,omitempty"`
}

type locationView struct {
	side
	Via  *world.CrosswalkSummary `json:"via,omitempty"`
	Href string                  `json:"href"`

	Status              string `json:"status,omitempty"` // these only without Via
	MemberCodeCount     int    `json:"memberCodeCount,omitempty"`
	ResolvedMemberCount int    `json:"resolvedMemberCount,omitempty"`
}

func locationHref(l *world.Location, route string, r *world.Release) string {
	return "/v1/locations/" + l.ID + "/" + route + "?geography=" + r.Geography.ID + "&release=" + r.ID
}

func (c *Call) locationCapabilities(l *world.Location) map[string]locationViews {
	var direct, members, parents []locationView
	for _, r := range l.Release.Geography.Releases {
		if resolved := len(l.In(r)); resolved > 0 {
			direct = append(direct, locationView{
				side: sideOf(r), Href: locationHref(l, "members", r),
				Status: availabilityOf(resolved, len(l.Members)).Status, MemberCodeCount: len(l.Members),
				ResolvedMemberCount: resolved,
			})
		}
	}
	for _, x := range c.world.Crosswalks {
		if leadsToMembers(x) {
			members = append(members, locationView{
				side: sideOf(x.From), Via: new(x.Summary()), Href: locationHref(l, "members", x.From) + "&via=" + x.ID,
			})
		} else if leadsFromMembers(x) {
			parents = append(parents, locationView{
				side: sideOf(x.To), Via: new(x.Summary()), Href: locationHref(l, "parents", x.To) + "&via=" + x.ID,
			})
		}
	}
	views := func(list []locationView) locationViews {
		return locationViews{availability: availabilityOf(len(list), 1), Views: list}
	}
	return map[string]locationViews{"direct": views(direct), "members": views(members), "parents": views(parents)}
}
