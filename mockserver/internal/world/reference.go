package world

import (
	"cmp"
	"slices"
)

// makeLookups offers the world's areas, crosswalks and named locations as files.
func (w *World) makeLookups() map[string]*Lookup {
	lookups := map[string]*Lookup{}
	add := func(l *Lookup, asBuiltIn func() bool) {
		if w.Catalogue == Sample { // its files are few, and tests read them again and again
			l.offerAll(l.Files)
		} else if asBuiltIn != nil {
			l.listFromRecord(asBuiltIn)
		}
		lookups[l.ID] = l
	}
	for _, r := range w.Releases() {
		add(r.lookup(), r.asBuiltIn)
	}
	for _, x := range w.Crosswalks {
		if x.hasLookup {
			add(x.lookup(), func() bool { return x.given == nil && x.From.asBuiltIn() && x.To.asBuiltIn() })
		}
	}
	add(w.locationLookup(), nil)
	return lookups
}

func (r *Release) lookup() *Lookup {
	names := []string{"geography", "boundaryRelease", "code", "name", "aliases"}
	return newLookup("areas-"+r.Geography.ID+"-"+r.ID, "Synthetic "+r.Geography.Title()+", "+r.ID, names,
		func() (rows [][]any) {
			for _, a := range r.Areas() {
				rows = append(rows, []any{r.Geography.ID, r.ID, a.Code, a.Name, a.Aliases})
			}
			return rows
		})
}

func (w *World) locationLookup() *Lookup {
	names := []string{
		"locationId", "label", "kind", "definitionRevision", "memberGeography", "memberCode", "validFrom", "validTo",
	}
	day := func(text string) any {
		if text == "" {
			return nil
		}
		return text
	}
	locations := w.locations
	return newLookup("named-location-members", "Members of synthetic counties", names, func() (rows [][]any) {
		byFirstMember := func(a, b *Location) int { return cmp.Compare(a.Members[0].Code, b.Members[0].Code) }
		for _, l := range slices.SortedStableFunc(slices.Values(locations()), byFirstMember) {
			for _, m := range l.Members {
				rows = append(rows, []any{l.ID, l.Label, l.Kind, 1.0, LocalAuthority, m.Code, day(m.From), day(m.To)})
			}
		}
		return rows
	})
}
