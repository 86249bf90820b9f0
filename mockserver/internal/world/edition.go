package world

import (
	"fmt"
	"slices"
	"sync"
)

// perCountry holds a value for England, Northern Ireland, Scotland and Wales.
type perCountry[T any] [4]T

// An edition is one way of cutting some parents into the areas of a geography.
// The next edition keeps most cuts and their codes, and gives new codes to the rest.
type edition struct {
	geography string
	prefixes  perCountry[string] // of codes that end in a serial number
	after     perCountry[int]    // the number before the first
	digits    string             // if set, a code is instead its parent's and one of these
	name      func(parent *Area, i, serial int) string

	turn int          // picks the parents that are cut afresh
	cuts func() []cut // in code order; nil before the first edition
}

// A cut divides a parent into areas with consecutive serial numbers.
type cut struct {
	parent       *Area
	first, count int
}

// One parent in this many is cut afresh when a country's number of areas changes.
const reviewCycle = 12

// next returns the edition after e, in which each country has a given number of areas.
func (e edition) next(parents func() []*Area, totals perCountry[int]) *edition {
	next := e
	next.turn++
	next.cuts = sync.OnceValue(func() (cuts []cut) {
		earlier, last := map[string]cut{}, e.after
		if e.cuts != nil {
			for _, c := range e.cuts() {
				earlier[c.parent.Code], last[countryIndex(c.parent)] = c, c.first+c.count-1
			}
		}
		for country, total := range totals {
			if total > 0 {
				own := slices.DeleteFunc(slices.Clone(parents()), func(a *Area) bool {
					return countryIndex(a) != country
				})
				cuts = append(cuts, review(own, earlier, total, last[country], next.turn)...)
			}
		}
		return cuts
	})
	return &next
}

func countryIndex(a *Area) int { return slices.Index(WholeUK, a.Country.Code) }

// review cuts one country's parents into total areas. New serial numbers follow last.
func review(parents []*Area, earlier map[string]cut, total, last, turn int) (cuts []cut) {
	before := 0
	for _, parent := range parents {
		before += earlier[parent.Code].count
	}
	var afresh []*Area
	left := total
	for i, parent := range parents {
		c, known := earlier[parent.Code]
		if !known || (before != total && i%reviewCycle == turn%reviewCycle) {
			afresh = append(afresh, parent)
			continue
		}
		cuts, left = append(cuts, c), left-c.count
	}
	slices.SortFunc(cuts, func(a, b cut) int { return a.first - b.first })
	for i, parent := range afresh {
		count := share(left, len(afresh), i)
		cuts, last = append(cuts, cut{parent: parent, first: last + 1, count: count}), last+count
	}
	return cuts
}

// areas builds the edition's areas in some countries.
func (e edition) areas(countries []string) (areas []*Area) {
	for _, c := range e.cuts() {
		if !slices.Contains(countries, c.parent.Country.Code) {
			continue
		}
		for i, bound := range grid(c.parent.Bound, c.count) {
			code := fmt.Sprintf("%s%06d", e.prefixes[countryIndex(c.parent)], c.first+i)
			if e.digits != "" {
				code = c.parent.Code + e.digits[i:i+1]
			}
			areas = append(areas, &Area{
				Geography: e.geography, Code: code, Name: e.name(c.parent, i, c.first+i), Aliases: realNames[code],
				Country: c.parent.Country, Bound: bound, Parent: c.parent.Code,
			})
		}
	}
	slices.SortFunc(areas, byCode)
	return numbered(areas)
}
