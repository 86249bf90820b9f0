package world

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/paulmach/orb"
)

// The service's map is twelve rectangles, one for each ITL1 region, roughly where
// the regions are. Every other area is cut from one of them, or from a part of
// one. A code means the same rectangle in every release that has it.

const (
	msoa     = "msoa"
	dataZone = "dataZone"
)

type region struct {
	code                     string
	country                  int // its index in countries()
	west, south, east, north float64
	authorities              string // the codes of 2023, as "prefix:numbers"
}

func regions() []region {
	return []region{
		{"TLC", 0, -1.7, 54.3, -0.9, 55, "E06:1-5,47,57 E08:21-24,37"},
		{"TLD", 0, -3, 53.1, -1.7, 55, "E06:6-9,49,50,63,64 E07:117-128 E08:1-15"},
		{"TLE", 0, -1.7, 53.1, 0.1, 54.3, "E06:10-14,65 E08:16-19,32-36"},
		{"TLF", 0, -1.7, 51.4, -0.5, 53.1, "E06:15-18,61,62 E07:32-39,129-142,170-176"},
		{"TLG", 0, -3, 51.4, -1.7, 53.1, "E06:19-21,51 E07:192-199,218-222,234-239 E08:25-31"},
		{"TLH", 0, -0.5, 51.7, 1.7, 53.1, "E06:31-34,55,56 E07:8-12,66-77,95,96,98,99,102,103,143-149,200,202,203,240-245"},
		{"TLI", 0, -0.5, 51.4, 0.9, 51.7, "E09:1-33"},
		{"TLJ", 0, -1.7, 50.6, 1.4, 51.4, "E06:35-46,60 E07:61-65,84-94,105-116,177-181,207-217,223-229"},
		{"TLK", 0, -5.7, 50.1, -1.7, 51.4, "E06:22-27,30,52-54,58,59,66 E07:40-47,78-83"},
		{"TLL", 3, -5.2, 51.4, -3, 53.4, "W06:1-6,8-16,18-24"},
		{"TLM", 2, -6, 55, -1.7, 58.6, "S12:5,6,8,10,11,13,14,17-21,23,26-30,33-36,38-42,45,47-50"},
		{"TLN", 1, -8, 54.1, -5.5, 55, "N09:1-11"},
	}
}

// predecessors returns the authorities that one replaced, and the month in which it did.
func predecessors(code string) (codes []string, month string) {
	change := map[string][2]string{
		"E06000060": {"2020-04", "E07:4-7"},
		"E06000061": {"2021-04", "E07:150,152,153,156"},
		"E06000062": {"2021-04", "E07:151,154,155"},
		"E06000063": {"2023-04", "E07:26,28,29"},
		"E06000064": {"2023-04", "E07:27,30,31"},
		"E06000065": {"2023-04", "E07:163-169"},
		"E06000066": {"2023-04", "E07:187-189,246"},
	}[code]
	return expandCodes(change[1]), change[0]
}

// recode returns an authority's code at a date.
func recode(code, date string) string {
	if date < "2025-04" {
		return code
	}
	return cmp.Or(map[string]string{"E08000016": "E08000038", "E08000019": "E08000039"}[code], code)
}

// expandCodes turns "E06:1-2 E08:7" into E06000001, E06000002 and E08000007.
func expandCodes(list string) (codes []string) {
	for field := range strings.FieldsSeq(list) {
		prefix, runs, _ := strings.Cut(field, ":")
		for run := range strings.SplitSeq(runs, ",") {
			from, to, _ := strings.Cut(run, "-")
			first, _ := strconv.Atoi(from)
			last, _ := strconv.Atoi(cmp.Or(to, from))
			for n := first; n <= last; n++ {
				codes = append(codes, fmt.Sprintf("%s%06d", prefix, n))
			}
		}
	}
	return codes
}

// A district is a local authority of 2019, the smallest that there have been.
type district struct {
	*Area
	successor *Area  // the authority of 2023 that holds it
	merged    string // the month in which that replaced it
}

// at returns the authority that held the district at a date.
func (d district) at(date string) *Area {
	if date < d.merged {
		return d.Area
	}
	a := *d.successor
	a.Code = recode(a.Code, date)
	return &a
}

// serviceMap holds what the other geographies are cut from.
type serviceMap struct {
	regions   []*Area
	districts []district
}

func newServiceMap() *serviceMap {
	m, uk, towns := &serviceMap{}, countries(), 0
	for i, r := range regions() {
		whole := &Area{
			Geography: "itl1", Number: i + 1, Code: r.code, Name: nameStarts[i] + "land", Country: uk[r.country],
			Bound: orb.Bound{Min: orb.Point{r.west, r.south}, Max: orb.Point{r.east, r.north}},
		}
		m.regions = append(m.regions, whole)
		codes := expandCodes(r.authorities)
		for j, bound := range grid(whole.Bound, len(codes)) {
			a := &Area{Geography: LocalAuthority, Code: codes[j], Country: whole.Country, Bound: bound}
			a.Name, a.Aliases = authorityName(towns)
			before, month := predecessors(a.Code)
			if before == nil {
				m.districts = append(m.districts, district{a, a, ""})
			}
			for k, part := range columns(bound, len(before)) {
				name := strings.Fields("Upper Lower Mid Great Little Old New")[k] + " " + townName(towns)
				m.districts = append(m.districts, district{&Area{Geography: LocalAuthority, Code: before[k], Name: name, Country: a.Country, Bound: part}, a, month})
			}
			towns++
		}
	}
	return m
}

func (m *serviceMap) authorities(date string) (areas []*Area) {
	for _, d := range m.districts {
		areas = append(areas, new(*d.at(date)))
	}
	slices.SortFunc(areas, byCode)
	return numbered(slices.CompactFunc(areas, func(a, b *Area) bool { return a.Code == b.Code }))
}

func byCode(a, b *Area) int { return cmp.Compare(a.Code, b.Code) }

func numbered(areas []*Area) []*Area {
	for i, a := range areas {
		a.Number = i + 1
	}
	return areas
}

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
	for _, id := range []string{la2019, "2019-12-uk-bgc", la2021, la2023, "2023-12-uk-bgc", "2024-05-uk-bgc", "2024-12-uk-bgc", "2025-05-uk-bgc-v2", "2025-12-uk-bgc", "2026-05-uk-bgc"} {
		add(LocalAuthority, id, WholeUK, "", func() []*Area { return m().authorities(id) })
	}

	wards := &edition{geography: Ward, prefixes: perCountry[string]{"E05", "N08", "S13", "W05"}, name: wardName}
	for _, r := range []struct {
		id, authorities string
		england         int
	}{
		{"2016-12-gb-bgc", la2019, 7461}, {"2017-12-gb-bgc", la2019, 7462}, {"2018-12-uk-bgc", la2019, 7445},
		{"2019-12-gb-bgc", "2019-12-uk-bgc", 7218}, {"2019-12-uk-bgc", "2019-12-uk-bgc", 7218}, {"2020-12-uk-bgc", "2019-12-uk-bgc", 7218},
		{"2021-12-uk-bgc", la2021, 7025}, {"2022-12-uk-bgc", la2021, 6813},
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
	msoas2021 := inDistricts("2021-12-ew-bgc-v3", englandAndWales, la2023, msoas.next(districts, perCountry[int]{6856, 0, 0, 408}))

	lsoas := &edition{geography: LSOA, prefixes: perCountry[string]{"E01", "", "", "W01"}, name: letteredName}
	lsoas = lsoas.next(msoas2011, perCountry[int]{32844, 0, 0, 1909})
	within("2011-12-w-bgc", []string{"GB-WLS"}, "msoa/2011-12-ew-bgc-v3", lsoas)
	within("2011-12-ew-bgc-v3", englandAndWales, "msoa/2011-12-ew-bgc-v3", lsoas)
	within("2021-12-ew-bgc-v5", englandAndWales, "msoa/2021-12-ew-bgc-v3", lsoas.next(msoas2021, perCountry[int]{33755, 0, 0, 1917}))

	zones := func(first int, totals perCountry[int]) *edition {
		e := edition{geography: dataZone, prefixes: perCountry[string]{"", "N20", "S01", ""}, name: serialName, after: perCountry[int]{2: first - 1}}
		return e.next(districts, totals)
	}
	inDistricts("2011-12-sc-bfc", scotland, la2019, zones(6506, perCountry[int]{2: 6976}))
	inDistricts("2021-ni", ulster, la2023, zones(1, perCountry[int]{1: 3780}))
	inDistricts("2022-sc-bfc", scotland, la2023, zones(13482, perCountry[int]{2: 7392}))
	outputAreas := &edition{geography: "superOutputArea", prefixes: perCountry[string]{1: "95"}, name: serialName}
	inDistricts("2011-ni", ulster, la2019, outputAreas.next(districts, perCountry[int]{1: 890}))

	seats := &edition{geography: Constituency, prefixes: perCountry[string]{"E14", "N06", "S14", "W07"}, name: seatName, after: perCountry[int]{529, 0, 0, 40}}
	for _, id := range []string{"2019-12-uk-bgc", "2021-12-uk-bgc", "2022-12-uk-bgc"} {
		within(id, WholeUK, "", seats.next(regions, perCountry[int]{533, 18, 59, 40}))
	}
	seats = &edition{geography: Constituency, prefixes: perCountry[string]{"E14", "N05", "S14", "W07"}, name: seatName, after: perCountry[int]{1062, 0, 59, 80}}
	within("2024-07-uk-bgc", WholeUK, "", seats.next(regions, perCountry[int]{543, 18, 57, 32}))

	partnerships := &edition{geography: "communitySafetyPartnership", prefixes: perCountry[string]{"E22", "", "", "W14"}, name: serialName}
	within("2023-12-ew-bgc", englandAndWales, "", partnerships.next(regions, perCountry[int]{292, 0, 0, 22}))

	for _, r := range []struct {
		itl1, itl2, itl3, digits string
		twos, threes             perCountry[int]
	}{
		{"2021-01-uk-bgc", "2021-01-uk-bgc-v2", "2021-01-uk-bgc-v3", "ABCDEFGHIJKL", perCountry[int]{33, 1, 5, 2}, perCountry[int]{133, 11, 23, 12}},
		{"2025-01-uk-bgc", "2025-01-uk-bgc", "2025-01-uk-bgc-v2", "123456789ABC", perCountry[int]{36, 1, 6, 3}, perCountry[int]{141, 11, 18, 12}},
	} {
		add("itl1", r.itl1, WholeUK, "", regions)
		twos := within(r.itl2, WholeUK, "itl1/"+r.itl1, (&edition{geography: "itl2", digits: r.digits, name: serialName}).next(regions, r.twos))
		within(r.itl3, WholeUK, "itl2/"+r.itl2, (&edition{geography: "itl3", digits: r.digits, name: letteredName}).next(twos, r.threes))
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
