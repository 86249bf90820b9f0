package world

import (
	"fmt"
	"slices"

	"github.com/paulmach/orb"
)

// Countries, regions and counties are not cut from larger areas, but joined from smaller ones.

// joined returns an area that covers some rectangles of one country.
func joined(geography, code, name string, parts ...*Area) *Area {
	a := &Area{Geography: geography, Code: code, Name: name, Country: parts[0].Country, Bound: around(parts)}
	if len(parts) > 1 {
		boxes := make([]orb.Bound, len(parts))
		for i, part := range parts {
			boxes[i] = part.Bound
		}
		a.shape = dissolve(boxes)
	}
	return a
}

func (m *serviceMap) countries() (areas []*Area) {
	for _, c := range countries() {
		regions := slices.DeleteFunc(slices.Clone(m.regions), func(a *Area) bool { return a.Country.Code != c.Code })
		areas = append(areas, joined(nation, c.GSS, c.Name, regions...))
	}
	return numbered(areas)
}

func (m *serviceMap) englishRegions() (areas []*Area) {
	for i, name := range []string{
		"North East", "North West", "Yorkshire and The Humber", "East Midlands", "West Midlands",
		"East of England", "London", "South East", "South West",
	} {
		areas = append(areas, joined(englishRegion, fmt.Sprintf("E12%06d", i+1), name, m.regions[i]))
	}
	return numbered(areas)
}

// counties gives the numbers of each county's districts, by the number in its own code.
var counties = map[int]string{
	3: "8-12", 7: "32-39", 8: "40-47", 11: "61-65", 12: "66-77", 13: "78-83", 14: "84-94",
	15: "95,96,98,99,102,103,240-243", 16: "105-116", 17: "117-128", 18: "129-135", 19: "136-142", 20: "143-149",
	24: "170-176", 25: "177-181", 28: "192-199", 29: "200,202,203,244,245", 30: "207-217", 31: "218-222",
	32: "223-229", 34: "234-239",
}

// upperTier returns the counties, and the authorities that are in none. Those
// keep their codes, so one code then names an area in two geographies.
func (m *serviceMap) upperTier(date string) (areas []*Area) {
	authorities := m.authorities(date)
	for number, list := range counties {
		var districts []*Area
		for _, code := range expandCodes("E07:" + list) {
			districts = append(districts, findCode(authorities, code))
		}
		areas = append(areas,
			joined(upperTier, fmt.Sprintf("E10%06d", number), town(districts[0])+"shire", districts...))
	}
	for _, a := range authorities {
		if a.Code[:3] != "E07" {
			a.Geography = upperTier
			areas = append(areas, a)
		}
	}
	slices.SortFunc(areas, byCode)
	return numbered(areas)
}
