package world

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/paulmach/orb"
)

// A Location is a named group of local authorities, such as a county.
type Location struct {
	ID, Label, Kind string
	Members         []LocationMember // in code order, from every release
	Release         *Release         // the newest that has its members
}

// A LocationMember is a code, and the days between which it belongs to a location.
type LocationMember struct {
	Code     string
	From, To string // YYYY-MM-DD, or "" for no limit; To is the first day after
}

// Locations returns the named locations in order of id.
func (w *World) Locations() []*Location { return w.locations() }

// Location returns the named location with an id, or nil.
func (w *World) Location(id string) *Location {
	if i := slices.IndexFunc(w.Locations(), func(l *Location) bool { return l.ID == id }); i >= 0 {
		return w.Locations()[i]
	}
	return nil
}

// Codes returns the members on a day, or all that there have been if it is "".
func (l *Location) Codes(day string) []string {
	codes := []string{}
	for _, m := range l.Members {
		if day == "" || (m.From <= day && (m.To == "" || day < m.To)) {
			codes = append(codes, m.Code)
		}
	}
	return codes
}

// In returns the members that a release of local authorities has.
func (l *Location) In(r *Release) (areas []*Area) {
	for _, m := range l.Members {
		if a := r.Find(m.Code); a != nil {
			areas = append(areas, a)
		}
	}
	return areas
}

// Bound returns the box around the location.
func (l *Location) Bound() orb.Bound { return around(l.In(l.Release)) }

// Outline returns the merged shapes of the members.
func (l *Location) Outline() orb.MultiPolygon {
	var boxes []orb.Bound
	var others orb.MultiPolygon
	for _, a := range l.In(l.Release) {
		if a.shape == nil {
			boxes = append(boxes, a.Bound)
		}
		others = append(others, a.shape...)
	}
	return append(dissolve(boxes), others...)
}

// makeLocations returns a function that lists the catalogue's locations, which no fixture changes.
func (w *World) makeLocations() func() []*Location {
	authorities, regions := w.Geography(LocalAuthority), w.Geography("itl1")
	return sync.OnceValue(func() (all []*Location) {
		releases := slices.DeleteFunc(slices.Clone(authorities.Releases), func(r *Release) bool {
			return len(r.Synthetic()) == 0
		})
		if w.Catalogue == Service && regions != nil {
			all = serviceLocations(releases, regions)
		} else {
			all = sampleCounties(releases[0])
		}
		slices.SortFunc(all, func(a, b *Location) int { return cmp.Compare(a.ID, b.ID) })
		return all
	})
}

// sampleCounties puts every eight authorities in a county, named after the first.
func sampleCounties(r *Release) (counties []*Location) {
	const size = 8
	for areas := range slices.Chunk(r.Synthetic(), size) {
		name := townName(len(counties)*size) + "shire"
		county := &Location{ID: strings.ToLower(name), Label: name, Kind: "county", Release: r}
		for _, a := range areas {
			county.Members = append(county.Members, LocationMember{Code: a.Code, From: "2023-04-01"})
		}
		counties = append(counties, county)
	}
	return counties
}

func serviceLocations(releases []*Release, regions *Geography) []*Location {
	country := func(code string) func(*Area) bool { return func(a *Area) bool { return a.Country.Code == code } }
	region := func(code string) func(*Area) bool {
		bound := regions.Holding(code)[0].Find(code).Bound
		return func(a *Area) bool { return bound.Contains(a.Bound.Center()) }
	}
	codes := func(first, last string, others ...string) func(*Area) bool {
		return func(a *Area) bool { return (first <= a.Code && a.Code <= last) || slices.Contains(others, a.Code) }
	}
	location := func(label, kind string, has func(*Area) bool) *Location {
		return &Location{
			ID: strings.ReplaceAll(Fold(label), " ", "-"), Label: label, Kind: kind,
			Members: membersOver(releases, has), Release: releases[0],
		}
	}
	return []*Location{
		location("England", "country", country("GB-ENG")),
		location("Northern Ireland", "country", country("GB-NIR")),
		location("Scotland", "country", country("GB-SCT")),
		location("Wales", "country", country("GB-WLS")),
		location("London", "region", region("TLI")),
		location("North West", "region", region("TLD")),
		location("Greater Manchester", "combined-authority", codes("E08000001", "E08000010")),
		location("Gloucestershire", "county", codes("E07000078", "E07000083")),
		location("Gloucestershire (ceremonial county)", "ceremonial-county",
			codes("E07000078", "E07000083", "E06000025")),
		location("Cambridge", "editorial-grouping", codes("E07000008", "E07000008")),
		location("Glasgow", "editorial-grouping", codes("S12000049", "S12000049")),
		location("Sheffield", "editorial-grouping", codes("E08000019", "E08000019", "E08000039")),
		location("York", "editorial-grouping", codes("E06000014", "E06000014")),
	}
}

// membersOver dates each member by the first release that has it and the first that no longer does.
func membersOver(newestFirst []*Release, has func(*Area) bool) []LocationMember {
	members, to := map[string]LocationMember{}, ""
	for i, r := range newestFirst {
		from := r.Month() + "-01"
		for _, a := range r.Synthetic() {
			if !has(a) {
				continue
			}
			m := cmp.Or(members[a.Code], LocationMember{Code: a.Code, To: to})
			m.From = from
			if i == len(newestFirst)-1 {
				m.From = "" // nothing earlier is known
			}
			members[a.Code] = m
		}
		to = from
	}
	return SortedValues(members)
}
