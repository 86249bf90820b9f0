package table

import (
	"maps"
	"slices"
)

// An Absence is a row that a reader would look for, but that no figure is published for.
type Absence struct {
	Series                     *Series
	Period, AreaCode, AreaName string
}

// A cell is one series in one area.
type cell struct {
	series *Series
	area   string
}

// found marks a cell of the current group as having a figure, even one that is left out.
func (r *reader) found(series *Series, area string) {
	if r.filled != nil {
		r.filled[cell{series, area}] = true
	}
}

// reportAbsences tells of the cells of a group that were expected and not found.
func (r *reader) reportAbsences(group mergeGroup) {
	if r.filled == nil {
		return
	}
	expected := make(map[int][]string) // by code year, which many series share
	for _, s := range group {
		year := s.codeYear()
		if _, ok := expected[year]; !ok {
			expected[year] = r.expectedAreas(year)
		}
		for _, code := range expected[year] {
			if r.keeps(code) && s.countries().mayHold(code) && !r.filled[cell{s.series, code}] {
				r.found(s.series, code) // so that no other source tells of it again
				r.query.OnAbsent(Absence{
					Series: s.series, Period: s.period, AreaCode: code, AreaName: r.loaded[year].names[code],
				})
			}
		}
	}
	clear(r.filled)
}

// expectedAreas returns the targets of a conversion, or else the areas of the places.
func (r *reader) expectedAreas(codeYear int) []string {
	if c := r.conversions[codeYear]; c != nil {
		return slices.Sorted(maps.Keys(c.needs))
	}
	return r.loaded[codeYear].listed(slices.Sorted(maps.Keys(r.places)))
}
