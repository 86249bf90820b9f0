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
	hasLookup        bool   // every test that syncs builds these files, so few have one
}

func sampleCrosswalks() []crosswalkRow {
	const authorities, wards, constituencies = "localAuthority/2025-05-uk-bgc-v2", "ward/2024-12-uk-bgc", "constituency/2024-07-uk-bgc"
	return []crosswalkRow{
		{constituencies, authorities, AreaOverlap, "constituency-2024-to-local-authority-2025", true},
		{"lsoa/2021-12-ew-bgc-v5", wards, Containment, "lsoa-2021-to-ward-2024", false},
		{wards, authorities, Containment, "ward-2024-to-local-authority-2025", true},
		{wards, constituencies, AreaOverlap, "ward-2024-to-constituency-2024", false},
		{authorities, constituencies, AreaOverlap, "local-authority-2025-to-constituency-2024", false},
		{"localAuthority/2023-05-uk-bgc-v2", authorities, ExtentContinuity, "local-authority-2023-to-2025", false},
	}
}

func serviceCrosswalks() []crosswalkRow {
	const (
		authority      = "localAuthority/"
		lsoas          = "lsoa/2021-12-ew-bgc-v5"
		msoas          = "msoa/2021-12-ew-bgc-v3"
		constituencies = "constituency/2024-07-uk-bgc"
	)
	return []crosswalkRow{
		{"constituency/2019-12-uk-bgc", constituencies, OfficialLookup, "constituency-2010-to-2024-official-lookup-v2", true},
		{"constituency/2021-12-uk-bgc", "constituency/2022-12-uk-bgc", ExtentContinuity, "", true},
		{constituencies, authority + "2024-05-uk-bgc", AreaOverlap, "", true},
		{authority + "2019-04-uk-bgc", authority + "2019-12-uk-bgc", ExtentContinuity, "", true},
		{authority + "2023-05-uk-bgc-v2", authority + "2023-12-uk-bgc", ExtentContinuity, "", true},
		{authority + "2023-12-uk-bgc", authority + "2024-05-uk-bgc", ExtentContinuity, "", true},
		{authority + "2024-05-uk-bgc", authority + "2024-12-uk-bgc", ExtentContinuity, "", true},
		{authority + "2024-12-uk-bgc", authority + "2025-05-uk-bgc-v2", OfficialLookup, "", true},
		{authority + "2025-05-uk-bgc-v2", authority + "2025-12-uk-bgc", ExtentContinuity, "", true},
		{authority + "2025-12-uk-bgc", authority + "2026-05-uk-bgc", ExtentContinuity, "", true},
		{lsoas, constituencies, OfficialLookup, "", false},
		{lsoas, authority + "2023-05-uk-bgc-v2", OfficialLookup, "", false},
		{lsoas, msoas, OfficialLookup, "", false},
		{lsoas, "ward/2026-05-uk-bgc", OfficialLookup, "", false},
		{msoas, authority + "2023-05-uk-bgc-v2", OfficialLookup, "", false},
		{"ward/2023-05-uk-bgc", authority + "2023-05-uk-bgc-v2", Containment, "", false},
		{"ward/2023-05-uk-bgc", "ward/2023-12-uk-bgc", ExtentContinuity, "", false},
		{"ward/2023-12-uk-bgc", constituencies, BestFit, "", false},
		{"ward/2023-12-uk-bgc", constituencies, PostcodeOverlap, "", true},
		{"ward/2026-05-uk-bgc", constituencies, BestFit, "", false},
		{"ward/2026-05-uk-bgc", authority + "2026-05-uk-bgc", Containment, "", true},

		// The service's source names the ids above. These only follow their pattern.
		{authority + "2021-12-uk-bgc", authority + "2023-05-uk-bgc-v2", OfficialLookup, "", true},
		{authority + "2025-05-uk-bgc-v2", "itl1/2025-01-uk-bgc", OfficialLookup, "", true},
		{"ward/2023-12-uk-bgc", authority + "2023-12-uk-bgc", Containment, "", false},
		{"ward/2024-12-uk-bgc", authority + "2024-12-uk-bgc", Containment, "", false},
		{"ward/2025-05-uk-bgc-v2", authority + "2025-05-uk-bgc-v2", Containment, "", false},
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
			x := newCrosswalk(cmp.Or(row.id, crosswalkID(from, to, row.method)), row.method, from, to, w.givenLinks(from.Geography.ID, to.Geography.ID))
			x.hasLookup = row.hasLookup || x.given != nil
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
		x.onlyGiven, x.hasLookup = true, true
		all = append(all, x)
	}
	return all
}

// crosswalkID follows the service's pattern, which names a geography only once.
func crosswalkID(from, to *Release, method string) string {
	target := to.slug()
	if from.Geography == to.Geography {
		target = to.ID
	}
	return from.slug() + "-to-" + target + "-" + method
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
