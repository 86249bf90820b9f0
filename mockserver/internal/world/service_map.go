package world

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/paulmach/orb"
)

// The service's map is twelve rectangles, one for each ITL1 region, roughly where
// the regions are. Every other area is cut from one of them, or from a part of
// one. A code means the same rectangle in every release that has it.

const (
	nation        = "country"
	englishRegion = "region"
	upperTier     = "countyAndUnitaryAuthority"
	msoa          = "msoa"
	dataZone      = "dataZone"
)

// realNames are the aliases of a few areas, so that a name can mean several kinds of place, as on the service.
var realNames = map[string][]string{
	"E06000014": {"York"},
	"E07000008": {"Cambridge"},
	"E08000003": {"Manchester"},
	"E08000019": {"Sheffield"},
	"E14001149": {"Cambridge"},
}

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
		{
			"TLH", 0, -0.5, 51.7, 1.7, 53.1,
			"E06:31-34,55,56 E07:8-12,66-77,95,96,98,99,102,103,143-149,200,202,203,240-245",
		},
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
			a.Aliases = append(a.Aliases, realNames[a.Code]...)
			before, month := predecessors(a.Code)
			if before == nil {
				m.districts = append(m.districts, district{Area: a, successor: a})
			}
			for k, part := range columns(bound, len(before)) {
				name := strings.Fields("Upper Lower Mid Great Little Old New")[k] + " " + townName(towns)
				m.districts = append(m.districts, district{
					Area: &Area{
						Geography: LocalAuthority, Code: before[k], Name: name, Country: a.Country, Bound: part,
					}, successor: a, merged: month,
				})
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
