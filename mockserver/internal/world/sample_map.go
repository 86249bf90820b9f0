package world

import (
	"fmt"
	"sync"

	"github.com/paulmach/orb"
)

// sampleBoundaries draws the sample's map. Both releases of local authorities hold the same areas.
func sampleBoundaries() []boundaries {
	uk := countries()
	authorities := sync.OnceValue(func() []*Area { return makeAuthorities(uk) })
	constituencies := sync.OnceValue(func() []*Area { return makeConstituencies(uk) })
	wards := sync.OnceValue(func() []*Area { return makeWards(authorities()) })
	lsoas := sync.OnceValue(func() []*Area { return makeLSOAs(wards()) })
	return []boundaries{
		{Constituency, "2024-07-uk-bgc", WholeUK, "", constituencies},
		{LocalAuthority, "2025-05-uk-bgc-v2", WholeUK, "", authorities},
		{LocalAuthority, "2023-05-uk-bgc-v2", WholeUK, "", authorities},
		{LSOA, "2021-12-ew-bgc-v5", englandAndWales, "ward/2024-12-uk-bgc", lsoas},
		{Ward, "2024-12-uk-bgc", englandAndWales, "localAuthority/2025-05-uk-bgc-v2", wards},
	}
}

// areaList numbers and codes the areas of one geography as they are made.
type areaList struct {
	geography string
	areas     []*Area
	serial    int
}

func (l *areaList) add(prefix, name string, c *Country, bound orb.Bound, parent string) *Area {
	if n := len(l.areas); n > 0 && l.areas[n-1].Country != c {
		l.serial = 0
	}
	l.serial++
	a := &Area{
		Geography: l.geography, Number: len(l.areas) + 1, Code: fmt.Sprintf("%s%06d", prefix, l.serial),
		Name: name, Country: c, Bound: bound, Parent: parent,
	}
	l.areas = append(l.areas, a)
	return a
}

func makeAuthorities(uk []*Country) []*Area {
	list := areaList{geography: LocalAuthority}
	for _, c := range uk {
		for _, bound := range c.cut(c.authorities) {
			name, aliases := authorityName(len(list.areas))
			list.add(c.prefixes[0], name, c, bound, "").Aliases = aliases
		}
	}
	return list.areas
}

func makeConstituencies(uk []*Country) []*Area {
	list := areaList{geography: Constituency}
	for _, c := range uk {
		for _, bound := range c.cut(c.constituencies) {
			i := len(list.areas)
			list.add(c.prefixes[1], townName(i/2)+[]string{" Borough", " County"}[i%2], c, bound, "")
		}
	}
	return list.areas
}

func makeWards(authorities []*Area) []*Area {
	const total, parents, rows = 7608, 318, 4
	list, i := areaList{geography: Ward}, 0
	for _, parent := range authorities {
		if !parent.Country.hasWards() {
			continue
		}
		n, first := share(total, parents, i), len(list.areas)
		for row := range rows {
			for _, bound := range columns(strip(parent.Bound, row, rows), share(n, rows, row)) {
				name := townName(parent.Number-1) + " " + wardNames[len(list.areas)-first]
				if len(list.areas) == first && i%10 == 9 { // some names are ambiguous
					name = townName(parent.Number - 1)
				}
				list.add(parent.Code[:1]+"05", name, parent.Country, bound, parent.Code)
			}
		}
		i++
	}
	return list.areas
}

func makeLSOAs(parents []*Area) []*Area {
	const total = 35672
	list := areaList{geography: LSOA}
	for i, parent := range parents {
		n := share(total, len(parents), i)
		for row := range n {
			list.add(parent.Code[:1]+"01", parent.Name+" "+"ABCDE"[row:row+1], parent.Country,
				strip(parent.Bound, row, n), parent.Code)
		}
	}
	return list.areas
}
