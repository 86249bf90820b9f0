package world

import (
	"cmp"
	"slices"
	"strings"
)

// A crosswalkRow is the recipe for a crosswalk.
type crosswalkRow struct {
	from, to, method string // the ends are geography/release
	id               string // if it does not follow the service's pattern
	suffix           string // what follows the ends in its id, if that is not the method
	noLookup         bool   // every test that syncs the sample would build its files
	crosswalkScope
}

func sampleCrosswalks() []crosswalkRow {
	const (
		authorities = "localAuthority/2025-05-uk-bgc-v2"
		wards       = "ward/2024-12-uk-bgc"
		seats       = "constituency/2024-07-uk-bgc"
	)
	return []crosswalkRow{
		{id: "constituency-2024-to-local-authority-2025", from: seats, to: authorities, method: AreaOverlap},
		{id: "lsoa-2021-to-ward-2024", from: "lsoa/2021-12-ew-bgc-v5", to: wards, method: Containment, noLookup: true},
		{id: "ward-2024-to-local-authority-2025", from: wards, to: authorities, method: Containment},
		{id: "ward-2024-to-constituency-2024", from: wards, to: seats, method: AreaOverlap, noLookup: true},
		{
			id: "local-authority-2025-to-constituency-2024", from: authorities, to: seats,
			method: AreaOverlap, noLookup: true,
		},
		{
			id: "local-authority-2023-to-2025", from: "localAuthority/2023-05-uk-bgc-v2", to: authorities,
			method: ExtentContinuity, noLookup: true,
		},
	}
}

// makeCrosswalks returns the catalogue's crosswalks, and one for each other pair
// of geographies that a fixture links.
func (w *World) makeCrosswalks() (all []*Crosswalk) {
	rows := sampleCrosswalks()
	if w.Catalogue == Service {
		rows = serviceCrosswalks()
	}
	for _, row := range rows {
		if from, to := w.ReleaseByRef(row.from), w.ReleaseByRef(row.to); from != nil && to != nil {
			id := cmp.Or(row.id, crosswalkID(from, to, cmp.Or(row.suffix, row.method)))
			x := newCrosswalk(id, row.method, from, to, w.givenLinks(from.Geography.ID, to.Geography.ID))
			x.crosswalkScope = row.crosswalkScope
			x.hasLookup = !row.noLookup || x.given != nil
			all = append(all, x)
		}
	}
	for _, pair := range w.givenPairs() {
		from, to, given := w.Release(pair[0], ""), w.Release(pair[1], ""), w.givenLinks(pair[0], pair[1])
		if slices.ContainsFunc(all, func(x *Crosswalk) bool { return x.From == from && x.To == to }) {
			continue
		}
		method := OfficialLookup
		if slices.ContainsFunc(SortedValues(given), func(links []Link) bool { return !isWhole(links) }) {
			method = AreaOverlap
		}
		x := newCrosswalk(crosswalkID(from, to, method), method, from, to, given)
		x.onlyGiven = true
		x.hasLookup = true
		all = append(all, x)
	}
	return all
}

// crosswalkID follows the service's pattern, which names a geography only once.
func crosswalkID(from, to *Release, suffix string) string {
	target := to.slug()
	if from.Geography == to.Geography {
		target = to.ID
	}
	return from.slug() + "-to-" + target + "-" + suffix
}

func (r *Release) slug() string { return kebab(r.Geography.ID) + "-" + r.ID }

// ReleaseByRef returns the release that is exactly geography/release, or nil.
func (w *World) ReleaseByRef(ref string) *Release {
	geography, id, _ := strings.Cut(ref, "/")
	if r := w.Release(geography, id); r != nil && r.ID == id {
		return r
	}
	return nil
}
