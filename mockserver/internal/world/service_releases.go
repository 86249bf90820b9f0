package world

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// serviceBoundaries lists the service's releases, with their real numbers of areas.
func serviceBoundaries() (all []boundaries) {
	m := sync.OnceValue(newServiceMap)
	var (
		britain  = []string{"GB-ENG", "GB-SCT", "GB-WLS"}
		scotland = []string{"GB-SCT"}
		ulster   = []string{"GB-NIR"}
	)
	add := func(geography, id string, countries []string, above string, areas func() []*Area) func() []*Area {
		areas = sync.OnceValue(areas)
		all = append(all, boundaries{geography: geography, id: id, countries: countries, above: above, areas: areas})
		return areas
	}
	regions := func() []*Area { return m().regions }
	districts := func() (areas []*Area) {
		for _, d := range m().districts {
			areas = append(areas, d.Area)
		}
		return areas
	}
	// inDistricts adds a release that is cut from districts, and lies within a release of authorities.
	inDistricts := func(id string, countries []string, authorities string, e *edition) func() []*Area {
		return add(e.geography, id, countries, LocalAuthority+"/"+authorities, func() []*Area {
			parents := map[string]string{}
			for _, d := range m().districts {
				parents[d.Code] = d.at(authorities).Code
			}
			areas := e.areas(countries)
			for _, a := range areas {
				a.Parent = parents[a.Parent]
			}
			return areas
		})
	}
	within := func(id string, countries []string, above string, e *edition) func() []*Area {
		return add(e.geography, id, countries, above, func() []*Area {
			areas := e.areas(countries)
			if above == "" {
				for _, a := range areas {
					a.Parent = ""
				}
			}
			return areas
		})
	}

	// Each geography's releases are added oldest first.
	const la2019, la2021, la2023 = "2019-04-uk-bgc", "2021-12-uk-bgc", "2023-05-uk-bgc-v2"
	for _, id := range []string{
		la2019, "2019-12-uk-bgc", "2020-12-uk-bgc", la2021, "2022-12-uk-bgc-v2", la2023, "2023-12-uk-bgc",
		"2024-05-uk-bgc", "2024-12-uk-bgc", "2025-05-uk-bgc-v2", "2025-12-uk-bgc", "2026-05-uk-bgc",
	} {
		add(LocalAuthority, id, WholeUK, "", func() []*Area { return m().authorities(id) })
	}
	for _, year := range years(2020, 2025) {
		add(nation, year+"-12-uk-bgc", WholeUK, "", func() []*Area { return m().countries() })
	}
	add(englishRegion, "2025-12-en-bgc", []string{"GB-ENG"}, "", func() []*Area { return m().englishRegions() })
	add(upperTier, "2025-12-uk-bgc", WholeUK, "", func() []*Area { return m().upperTier("2025-12") })

	wards := &edition{geography: Ward, prefixes: perCountry[string]{"E05", "N08", "S13", "W05"}, name: wardName}
	for _, r := range []struct {
		id, authorities string
		england         int
	}{
		{"2016-12-gb-bgc", la2019, 7461}, {"2017-12-gb-bgc", la2019, 7462}, {"2018-12-uk-bgc", la2019, 7445},
		{"2019-12-gb-bgc", "2019-12-uk-bgc", 7218}, {"2019-12-uk-bgc", "2019-12-uk-bgc", 7218},
		{"2020-12-uk-bgc", "2019-12-uk-bgc", 7218},
		{"2021-12-uk-bgc", la2021, 7025}, {"2022-12-uk-bgc", "2022-12-uk-bgc-v2", 6813},
		{"2023-05-uk-bgc", la2023, 6772}, {"2023-12-uk-bgc", "2023-12-uk-bgc", 6772},
		{"2024-05-uk-bgc", "2024-05-uk-bgc", 6727}, {"2024-12-uk-bgc", "2024-12-uk-bgc", 6727},
		{"2025-05-uk-bgc-v2", "2025-05-uk-bgc-v2", 6736}, {"2025-12-uk-bgc", "2025-12-uk-bgc", 6736},
		{"2026-05-uk-bgc", "2026-05-uk-bgc", 6744},
	} {
		countries := WholeUK
		if strings.Contains(r.id, "-gb-") {
			countries = britain
		}
		wards = wards.next(districts, perCountry[int]{r.england, 462, 355, 852})
		inDistricts(r.id, countries, r.authorities, wards)
	}

	msoas := &edition{geography: msoa, prefixes: perCountry[string]{"E02", "", "", "W02"}, name: serialName}
	msoas = msoas.next(districts, perCountry[int]{6781, 0, 0, 413})
	inDistricts("2001-12-ew-bgc-v2", englandAndWales, la2019, msoas)
	msoas = msoas.next(districts, perCountry[int]{6791, 0, 0, 410})
	msoas2011 := inDistricts("2011-12-ew-bgc-v3", englandAndWales, la2019, msoas)
	msoas2021 := inDistricts("2021-12-ew-bgc-v3", englandAndWales, la2023,
		msoas.next(districts, perCountry[int]{6856, 0, 0, 408}))

	lsoas := &edition{geography: LSOA, prefixes: perCountry[string]{"E01", "", "", "W01"}, name: letteredName}
	lsoas = lsoas.next(msoas2011, perCountry[int]{32844, 0, 0, 1909})
	within("2011-12-w-bgc", []string{"GB-WLS"}, "msoa/2011-12-ew-bgc-v3", lsoas)
	within("2011-12-ew-bgc-v3", englandAndWales, "msoa/2011-12-ew-bgc-v3", lsoas)
	within("2021-12-ew-bgc-v5", englandAndWales, "msoa/2021-12-ew-bgc-v3",
		lsoas.next(msoas2021, perCountry[int]{33755, 0, 0, 1917}))

	zones := func(first int, totals perCountry[int]) *edition {
		e := edition{
			geography: dataZone, prefixes: perCountry[string]{"", "N20", "S01", ""}, name: serialName,
			after: perCountry[int]{2: first - 1},
		}
		return e.next(districts, totals)
	}
	inDistricts("2011-12-sc-bfc", scotland, la2019, zones(6506, perCountry[int]{2: 6976}))
	inDistricts("2021-ni", ulster, la2023, zones(1, perCountry[int]{1: 3780}))
	inDistricts("2022-sc-bfc", scotland, la2023, zones(13482, perCountry[int]{2: 7392}))
	outputAreas := &edition{geography: "superOutputArea", prefixes: perCountry[string]{1: "95"}, name: serialName}
	inDistricts("2011-ni", ulster, la2019, outputAreas.next(districts, perCountry[int]{1: 890}))

	seats := &edition{
		geography: Constituency, prefixes: perCountry[string]{"E14", "N06", "S14", "W07"}, name: seatName,
		after: perCountry[int]{529, 0, 0, 40},
	}
	for _, id := range []string{"2019-12-uk-bgc", "2020-12-uk-bgc", "2021-12-uk-bgc", "2022-12-uk-bgc"} {
		within(id, WholeUK, "", seats.next(regions, perCountry[int]{533, 18, 59, 40}))
	}
	seats = &edition{
		geography: Constituency, prefixes: perCountry[string]{"E14", "N05", "S14", "W07"}, name: seatName,
		after: perCountry[int]{1062, 0, 59, 80},
	}
	within("2024-07-uk-bgc", WholeUK, "", seats.next(regions, perCountry[int]{543, 18, 57, 32}))

	partnerships := &edition{
		geography: "communitySafetyPartnership", prefixes: perCountry[string]{"E22", "", "", "W14"}, name: serialName,
	}
	within("2023-12-ew-bgc", englandAndWales, "", partnerships.next(regions, perCountry[int]{292, 0, 0, 22}))

	for _, r := range []struct {
		itl1, itl2, itl3, digits string
		twos, threes             perCountry[int]
	}{
		{
			"2021-01-uk-bgc", "2021-01-uk-bgc-v2", "2021-01-uk-bgc-v3", "ABCDEFGHIJKL", perCountry[int]{33, 1, 5, 2},
			perCountry[int]{133, 11, 23, 12},
		},
		{
			"2025-01-uk-bgc", "2025-01-uk-bgc", "2025-01-uk-bgc-v2", "123456789ABC", perCountry[int]{36, 1, 6, 3},
			perCountry[int]{141, 11, 18, 12},
		},
	} {
		add("itl1", r.itl1, WholeUK, "", regions)
		twos := edition{geography: "itl2", digits: r.digits, name: serialName}
		threes := edition{geography: "itl3", digits: r.digits, name: letteredName}
		parents := within(r.itl2, WholeUK, "itl1/"+r.itl1, twos.next(regions, r.twos))
		within(r.itl3, WholeUK, "itl2/"+r.itl2, threes.next(parents, r.threes))
	}
	slices.Reverse(all)
	return all
}

func town(a *Area) string { return strings.TrimSuffix(a.Name, cityTitle) }

func wardName(parent *Area, i, _ int) string {
	return town(parent) + " " + wardNames[i%len(wardNames)] + []string{"", " Cross", " End"}[i/len(wardNames)]
}

func serialName(parent *Area, i, _ int) string { return fmt.Sprintf("%s %03d", town(parent), i+1) }

func letteredName(parent *Area, i, _ int) string { return parent.Name + string(rune('A'+i)) }

func seatName(parent *Area, _, serial int) string {
	return townName(serial/2%361) + map[byte][]string{
		'E': {" Borough", " County"}, 'N': {" Lough", " Coast"}, 'S': {" Burgh", " Glens"}, 'W': {" Valleys", " Hills"},
	}[parent.Country.GSS[0]][serial%2]
}
