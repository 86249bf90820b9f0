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
	noLookup         bool   // every test that syncs the sample would build its files
}

func sampleCrosswalks() []crosswalkRow {
	const authorities, wards, constituencies = "localAuthority/2025-05-uk-bgc-v2", "ward/2024-12-uk-bgc", "constituency/2024-07-uk-bgc"
	return []crosswalkRow{
		{constituencies, authorities, AreaOverlap, "constituency-2024-to-local-authority-2025", false},
		{"lsoa/2021-12-ew-bgc-v5", wards, Containment, "lsoa-2021-to-ward-2024", true},
		{wards, authorities, Containment, "ward-2024-to-local-authority-2025", false},
		{wards, constituencies, AreaOverlap, "ward-2024-to-constituency-2024", true},
		{authorities, constituencies, AreaOverlap, "local-authority-2025-to-constituency-2024", true},
		{"localAuthority/2023-05-uk-bgc-v2", authorities, ExtentContinuity, "local-authority-2023-to-2025", true},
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
		{from: "constituency/2019-12-uk-bgc", to: constituencies, method: OfficialLookup, id: "constituency-2010-to-2024-official-lookup-v2"},
		{from: "constituency/2021-12-uk-bgc", to: "constituency/2022-12-uk-bgc", method: ExtentContinuity},
		{from: constituencies, to: authority + "2024-05-uk-bgc", method: AreaOverlap},
		{from: authority + "2019-04-uk-bgc", to: authority + "2019-12-uk-bgc", method: ExtentContinuity},
		{from: authority + "2023-05-uk-bgc-v2", to: authority + "2023-12-uk-bgc", method: ExtentContinuity},
		{from: authority + "2023-12-uk-bgc", to: authority + "2024-05-uk-bgc", method: ExtentContinuity},
		{from: authority + "2024-05-uk-bgc", to: authority + "2024-12-uk-bgc", method: ExtentContinuity},
		{from: authority + "2024-12-uk-bgc", to: authority + "2025-05-uk-bgc-v2", method: OfficialLookup},
		{from: authority + "2025-05-uk-bgc-v2", to: authority + "2025-12-uk-bgc", method: ExtentContinuity},
		{from: authority + "2025-12-uk-bgc", to: authority + "2026-05-uk-bgc", method: ExtentContinuity},
		{from: lsoas, to: constituencies, method: OfficialLookup},
		{from: lsoas, to: authority + "2023-05-uk-bgc-v2", method: OfficialLookup},
		{from: lsoas, to: msoas, method: OfficialLookup},
		{from: lsoas, to: "ward/2026-05-uk-bgc", method: OfficialLookup},
		{from: msoas, to: authority + "2023-05-uk-bgc-v2", method: OfficialLookup},
		{from: "ward/2023-05-uk-bgc", to: authority + "2023-05-uk-bgc-v2", method: Containment},
		{from: "ward/2023-05-uk-bgc", to: "ward/2023-12-uk-bgc", method: ExtentContinuity},
		{from: "ward/2023-12-uk-bgc", to: constituencies, method: BestFit},
		{from: "ward/2023-12-uk-bgc", to: constituencies, method: PostcodeOverlap},
		{from: "ward/2026-05-uk-bgc", to: constituencies, method: BestFit},
		{from: "ward/2026-05-uk-bgc", to: authority + "2026-05-uk-bgc", method: Containment},

		// The service's source names the ids above. These only follow their pattern.
		{from: authority + "2021-12-uk-bgc", to: authority + "2023-05-uk-bgc-v2", method: OfficialLookup},
		{from: authority + "2025-05-uk-bgc-v2", to: "itl1/2025-01-uk-bgc", method: OfficialLookup},
		{from: "ward/2023-12-uk-bgc", to: authority + "2023-12-uk-bgc", method: Containment},
		{from: "ward/2024-12-uk-bgc", to: authority + "2024-12-uk-bgc", method: Containment},
		{from: "ward/2025-05-uk-bgc-v2", to: authority + "2025-05-uk-bgc-v2", method: Containment},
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
