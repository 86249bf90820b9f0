package world

import "strings"

// makeLookups offers the world's areas, crosswalks and named locations as files.
func (w *World) makeLookups() map[string]*Lookup {
	lookups := map[string]*Lookup{}
	add := func(l *Lookup) { lookups[l.ID] = l }
	for _, r := range w.Releases() {
		add(r.lookup())
	}
	for _, x := range w.Crosswalks {
		if x.From.Geography.ID != LSOA { // its 35,672 wide rows would slow every test that syncs
			add(x.lookup())
		}
	}
	add(w.locationLookup())
	return lookups
}

func (r *Release) lookup() *Lookup {
	names := []string{"geography", "boundaryRelease", "code", "name", "aliases"}
	return newLookup("areas-"+r.Geography.ID+"-"+r.ID, "Synthetic "+r.Geography.Title()+", "+r.ID, names, func() (rows [][]any) {
		for _, a := range r.Areas() {
			rows = append(rows, []any{r.Geography.ID, r.ID, a.Code, a.Name, a.Aliases})
		}
		return rows
	})
}

func (w *World) locationLookup() *Lookup {
	authorities := w.Release(LocalAuthority, "")
	names := []string{"locationId", "label", "kind", "definitionRevision", "memberGeography", "memberCode", "validFrom", "validTo"}
	return newLookup("named-location-members", "Members of synthetic counties", names, func() (rows [][]any) {
		for i, a := range authorities.Areas() {
			county := townName(i/8*8) + "shire"
			rows = append(rows, []any{strings.ToLower(county), county, "county", 1.0, LocalAuthority, a.Code, "2023-04-01", nil})
		}
		return rows
	})
}
