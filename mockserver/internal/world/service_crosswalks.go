package world

import "slices"

// These are all the crosswalks that the service's source has between releases on the mock's map.

// The releases that many crosswalks start or end at.
const (
	authoritiesOf = LocalAuthority + "/"
	wardsOf       = Ward + "/"

	authoritiesMay2023 = authoritiesOf + "2023-05-uk-bgc-v2"
	authoritiesMay2025 = authoritiesOf + "2025-05-uk-bgc-v2"
	authoritiesDec2025 = authoritiesOf + "2025-12-uk-bgc"
	authoritiesMay2026 = authoritiesOf + "2026-05-uk-bgc"
	lsoas2011          = "lsoa/2011-12-ew-bgc-v3"
	lsoas2021          = "lsoa/2021-12-ew-bgc-v5"
	msoas2021          = "msoa/2021-12-ew-bgc-v3"
	seats2022          = "constituency/2022-12-uk-bgc"
	seats2024          = "constituency/2024-07-uk-bgc"
	regions2025        = "region/2025-12-en-bgc"
)

func serviceCrosswalks() []crosswalkRow {
	return slices.Concat(publishedLookups(), wardContainments(), weightedOverlaps(), continuities(), bestFits())
}

// publishedLookups are the publisher's tables. Some have the id of a lookup, and the method of a containment.
func publishedLookups() []crosswalkRow {
	exact := func(from, to string) crosswalkRow {
		return crosswalkRow{from: from, to: to, method: Containment, suffix: OfficialLookup}
	}
	lookup := func(from, to string) crosswalkRow { return crosswalkRow{from: from, to: to, method: OfficialLookup} }
	return []crosswalkRow{
		{
			from: "constituency/2019-12-uk-bgc", to: seats2024, method: OfficialLookup,
			id: "constituency-2010-to-2024-official-lookup-v2",
		},
		lookup(authoritiesDec2025, "country/2025-12-uk-bgc"),
		lookup(authoritiesDec2025, regions2025),
		exact(authoritiesDec2025, "countyAndUnitaryAuthority/2025-12-uk-bgc"),
		exact("itl3/2021-01-uk-bgc-v3", "itl2/2021-01-uk-bgc-v2"),
		exact("itl2/2021-01-uk-bgc-v2", "itl1/2021-01-uk-bgc"),
		exact(lsoas2021, authoritiesMay2023),
		exact(msoas2021, authoritiesMay2023),
		exact(lsoas2021, msoas2021),
		lookup(lsoas2021, seats2024),
		lookup(lsoas2021, wardsOf+"2026-05-uk-bgc"),
		lookup(authoritiesOf+"2022-12-uk-bgc-v2", authoritiesMay2023),
		lookup(authoritiesOf+"2024-12-uk-bgc", authoritiesMay2025),
		lookup(lsoas2011, lsoas2021),
		{
			from: wardsOf + "2024-12-uk-bgc", to: wardsOf + "2025-05-uk-bgc-v2", method: OfficialLookup,
			suffix: "official-history", crosswalkScope: crosswalkScope{onlyChanges: true},
		},
		{
			from: wardsOf + "2025-05-uk-bgc-v2", to: seats2024, method: OfficialLookup,
			crosswalkScope: crosswalkScope{listsSplits: true},
		},
	}
}

func wardContainments() []crosswalkRow {
	rows := []crosswalkRow{{
		from: wardsOf + "2025-05-uk-bgc-v2", to: authoritiesMay2025, method: Containment,
		id: "ward-to-local-authority-2025-05-uk-bgc-v2-clean-containment",
	}}
	for _, ends := range [][2]string{
		{"2022-12-uk-bgc", "2022-12-uk-bgc-v2"},
		{"2023-05-uk-bgc", "2023-05-uk-bgc-v2"},
		{"2023-05-uk-bgc", "2023-12-uk-bgc"},
		{"2024-12-uk-bgc", "2024-05-uk-bgc"},
		{"2024-12-uk-bgc", "2024-12-uk-bgc"},
		{"2025-05-uk-bgc-v2", "2025-12-uk-bgc"},
		{"2025-12-uk-bgc", "2025-05-uk-bgc-v2"},
		{"2025-12-uk-bgc", "2025-12-uk-bgc"},
		{"2026-05-uk-bgc", "2026-05-uk-bgc"},
	} {
		rows = append(rows, crosswalkRow{from: wardsOf + ends[0], to: authoritiesOf + ends[1], method: Containment})
	}
	return rows
}

// weightedOverlaps has weights by area for the whole UK, and by population in three parts.
func weightedOverlaps() []crosswalkRow {
	const census2021, censusDay = "Census 2021 usual residents", "2021-03-21"
	parts := map[string]*census{
		"": {
			name: census2021, date: censusDay, countries: englandAndWales,
			blocks: ReleaseRef{Geography: LSOA, BoundaryRelease: "2021-12-ew-bgc-v5"},
		},
		"-northern-ireland": {
			name: census2021, date: censusDay, countries: []string{"GB-NIR"},
			blocks: ReleaseRef{Geography: dataZone, BoundaryRelease: "2021-ni"},
		},
		"-scotland": {
			name: "Small-area population estimates 2017", date: "2017-06-30", countries: []string{"GB-SCT"},
			blocks: ReleaseRef{Geography: dataZone, BoundaryRelease: "2011-12-sc-bfc"},
		},
	}
	rows := []crosswalkRow{
		{from: authoritiesDec2025, to: regions2025, method: AreaOverlap},
		{from: wardsOf + "2023-12-uk-bgc", to: seats2024, method: PostcodeOverlap},
	}
	for _, ends := range [][2]string{
		{seats2024, authoritiesOf + "2024-05-uk-bgc"}, {seats2022, authoritiesMay2025}, {seats2024, authoritiesMay2025},
	} {
		rows = append(rows, crosswalkRow{from: ends[0], to: ends[1], method: AreaOverlap})
		for _, part := range SortedKeys(parts) {
			rows = append(rows, crosswalkRow{
				from: ends[0], to: ends[1], method: PopulationOverlap, suffix: PopulationOverlap + part,
				crosswalkScope: crosswalkScope{census: parts[part]},
			})
		}
	}
	return rows
}

// continuities link each release to the next. They have no row for an area whose ground changed.
func continuities() (rows []crosswalkRow) {
	chain := func(geography string, ids ...string) {
		for i, to := range ids[1:] {
			rows = append(rows, crosswalkRow{
				from: geography + "/" + ids[i], to: geography + "/" + to, method: ExtentContinuity,
			})
		}
	}
	chain(Constituency, "2019-12-uk-bgc", "2020-12-uk-bgc", "2021-12-uk-bgc", "2022-12-uk-bgc")
	chain(nation, "2020-12-uk-bgc", "2021-12-uk-bgc", "2022-12-uk-bgc", "2023-12-uk-bgc", "2024-12-uk-bgc",
		"2025-12-uk-bgc")
	chain("itl1", "2021-01-uk-bgc", "2025-01-uk-bgc")
	chain("itl2", "2021-01-uk-bgc-v2", "2025-01-uk-bgc")
	chain("itl3", "2021-01-uk-bgc-v3", "2025-01-uk-bgc-v2")
	chain(LocalAuthority, "2019-04-uk-bgc", "2019-12-uk-bgc", "2020-12-uk-bgc", "2021-12-uk-bgc", "2022-12-uk-bgc-v2")
	chain(LocalAuthority, "2023-05-uk-bgc-v2", "2023-12-uk-bgc", "2024-05-uk-bgc", "2024-12-uk-bgc")
	chain(LocalAuthority, "2025-05-uk-bgc-v2", "2025-12-uk-bgc", "2026-05-uk-bgc")
	chain(LSOA, "2011-12-ew-bgc-v3", "2011-12-w-bgc")
	chain(Ward, "2019-12-uk-bgc", "2019-12-gb-bgc")
	chain(Ward, "2016-12-gb-bgc", "2017-12-gb-bgc", "2018-12-uk-bgc", "2019-12-uk-bgc", "2020-12-uk-bgc",
		"2021-12-uk-bgc", "2022-12-uk-bgc", "2023-05-uk-bgc", "2023-12-uk-bgc", "2024-05-uk-bgc", "2024-12-uk-bgc",
		"2025-05-uk-bgc-v2", "2025-12-uk-bgc", "2026-05-uk-bgc")
	return rows
}

func bestFits() (rows []crosswalkRow) {
	fit := func(from, to string) { rows = append(rows, crosswalkRow{from: from, to: to, method: BestFit}) }
	fit(lsoas2011, authoritiesMay2026)
	fit(lsoas2021, authoritiesMay2026)
	for _, id := range []string{
		"2017-12-gb-bgc", "2018-12-uk-bgc", "2019-12-uk-bgc", "2020-12-uk-bgc", "2021-12-uk-bgc", "2023-12-uk-bgc",
	} {
		fit(wardsOf+id, authoritiesMay2026)
	}
	for _, id := range []string{
		"2016-12-gb-bgc", "2017-12-gb-bgc", "2018-12-uk-bgc", "2019-12-uk-bgc", "2020-12-uk-bgc", "2021-12-uk-bgc",
		"2022-12-uk-bgc", "2023-12-uk-bgc", "2024-12-uk-bgc", "2025-05-uk-bgc-v2", "2026-05-uk-bgc",
	} {
		fit(wardsOf+id, seats2022)
		fit(wardsOf+id, seats2024)
	}
	return rows
}
