package table

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/plain"
)

func (p *Plan) notef(format string, args ...any) {
	p.Notes = appendNew(p.Notes, plain.Text(fmt.Sprintf(format, args...)))
}

// noteCountries names those that a series has, but not in the table's periods or codes.
func (p *Plan) noteCountries(m atlas.Measure, sources []atlas.Source, taken []*seriesSource) {
	var missing countries
	for _, source := range sources {
		missing = appendNew(missing, source.Coverage.Countries...)
	}
	for _, src := range taken {
		missing = missing.without(src.countries())
	}
	for _, country := range missing {
		p.notef("%s is not in the table, though %s has it in other periods or code years.",
			cmp.Or(countryNames[country], country), m.ID)
	}
}

// mayCover reports whether any of some sources may have figures for a country.
func mayCover(sources []*seriesSource, country string) bool {
	return slices.ContainsFunc(sources, func(s *seriesSource) bool {
		return s.countries().mayOverlap(countries{country})
	})
}

// noteOtherGeographies names the countries that a join's column lacks, but that another geography has.
func (p *Plan) noteOtherGeographies(m atlas.Measure, l lookups) {
	lacking := make(map[string][]string) // names, by the geography that has them
	for _, country := range slices.Sorted(maps.Keys(countryNames)) {
		if mayCover(p.sources, country) {
			continue
		}
		other := smallestGeography(m, p.query.Dimensions, l, countries{country})
		if other != "" && other != p.Geography {
			lacking[other] = append(lacking[other], countryNames[country])
		}
	}
	for _, other := range slices.Sorted(maps.Keys(lacking)) {
		names := strings.Join(lacking[other], " and ")
		p.notef("%s by %s lacks %s, which %s@%s has.", m.ID, p.Geography, names, m.ID, other)
	}
}

// noteMembers says where the selected members are not simply those asked for.
func (p *Plan) noteMembers(m atlas.Measure, selected []atlas.MeasureSeries, members map[string][]string) {
	var alternatives []string
	for _, d := range m.Dimensions {
		isSelected := func(member string) bool {
			return slices.ContainsFunc(selected, func(s atlas.MeasureSeries) bool {
				return s.Dimensions[d.ID] == member
			})
		}
		if members[d.ID] != nil && isSelected("") {
			alternatives = append(alternatives, d.ID)
		}
		var totals []string
		for _, member := range d.Members {
			isTotal := member.Code == d.Total ||
				slices.ContainsFunc(d.Members, func(child atlas.Member) bool { return child.Parent == member.Code })
			if isTotal && !isSelected(member.Code) {
				totals = append(totals, member.Code)
			}
		}
		if totals != nil && slices.Contains(members[d.ID], atlas.AllMembers) {
			p.notef("%s=* leaves out totals, so that a sum counts nothing twice. Name any that you want: %s.",
				d.ID, strings.Join(totals, ", "))
		}
	}
	if alternatives != nil {
		p.notef("%s is published by each of %s separately. Sum the rows of only one of them.",
			m.ID, strings.Join(alternatives, " and "))
	}
}

const estimatesNote = "The areas do not nest, so the sums are estimates."

func (p *Plan) noteConversion(c *conversion, from origin) {
	var steps []string
	for _, x := range c.chain {
		steps = append(steps, strings.Join(x.loaded, " and "))
	}
	p.notef("The figures are added up by the crosswalk %s.", strings.Join(steps, ", then "))
	if c.estimates() {
		p.notef(estimatesNote)
	}
	if c.lost > 0 {
		p.notef("No crosswalk carries %d of the %s codes of %d. A figure for any of them cannot be converted.",
			c.lost, from.geography, from.year)
	}
	if p.query.OnOmit != nil { // it is told of each figure
		return
	}
	if !p.query.KeepPartial {
		p.notef("A sum that lacks the figure of any of its areas is left out.")
	}
	if c.outside > 0 {
		p.notef("%d of the %s areas lie in no %s, and are left out.", c.outside, from.geography, p.Geography)
	}
}

// notePlaces says which of the places can have no row, and why.
func (p *Plan) notePlaces() {
	wanted := countriesOf(maps.Keys(p.places))
	delete(wanted, "")
	for _, series := range p.Series {
		sources := slices.DeleteFunc(slices.Clone(p.sources), func(s *seriesSource) bool { return s.series != series })
		for _, country := range slices.Sorted(maps.Keys(wanted)) {
			if !mayCover(sources, country) {
				p.notef("%s has no figures for %s in this table.", series.Measure, countryNames[country])
			}
		}
		for _, src := range sources {
			if len(src.yielded) > 0 {
				p.noteAbolished(src, sources[0])
			}
		}
	}
}

// noteAbolished names a place that an older source has in periods which come from the newest.
func (p *Plan) noteAbolished(older, newest *seriesSource) {
	current := p.areas[newest.codeYear()].names
	for _, code := range p.areas[older.codeYear()].listed(slices.Sorted(maps.Keys(p.places))) {
		if _, ok := current[code]; !ok {
			p.notef("%s has %s on newer codes, which lack %s. The code year %d has those periods too.",
				older.series.Measure, strings.Join(older.yielded, ", "), code, older.codeYear())
			return
		}
	}
}
