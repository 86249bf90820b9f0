package table

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/datafile"
)

// A seriesSource is the periods that one series takes from one of its sources.
type seriesSource struct {
	series  *Series
	id      datafile.Series
	source  atlas.Source
	periods []string
	yielded []string // wanted periods that it has too, but that come from newer codes

	method readMethod
	export atlas.Export // the likeliest, unless the method is byPages
}

func (src *seriesSource) codeYear() int { return src.source.Geography.CodeYear }

func (src *seriesSource) countries() countries { return src.source.Coverage.Countries }

// replaces reports whether it has a period for the same ground as another source.
func (src *seriesSource) replaces(other *seriesSource, period string) bool {
	return slices.Contains(src.periods, period) && src.countries().mayOverlap(other.countries())
}

// selectSeries sets the plan's geography, series and sources, and returns the measures.
func (p *Plan) selectSeries(catalogue []atlas.Measure) (measures []atlas.Measure, err error) {
	q := p.query
	var dimensions []string
	for _, id := range q.Measures {
		m, err := atlas.FindMeasure(catalogue, id)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(measures, func(other atlas.Measure) bool { return other.ID == m.ID }) {
			measures = append(measures, m)
			dimensions = appendNew(dimensions, dimensionsOf(m)...)
		}
	}
	subject := strings.Join(q.Measures, " and ")
	for _, id := range slices.Sorted(maps.Keys(q.Dimensions)) {
		if !slices.Contains(dimensions, id) {
			return nil, &atlas.ChoiceError{Subject: subject, Field: "dimension", Given: id, Choices: dimensions}
		}
	}

	p.Geography = q.Geography
	var published []string
	for _, m := range measures {
		periods, err := p.addMeasure(m)
		if err != nil {
			return nil, err
		}
		published = appendNew(published, periods...)
	}
	for _, period := range q.Periods {
		if period != atlas.Latest && period != AllPeriods && !slices.Contains(published, period) {
			subject += " by " + p.Geography
			return nil, &atlas.ChoiceError{Subject: subject, Field: "period", Given: period, Choices: published}
		}
	}
	p.Dimensions = slices.DeleteFunc(dimensions, func(id string) bool {
		return !slices.ContainsFunc(p.Series, func(s *Series) bool { return s.Dimensions[id] != "" })
	})
	p.nameSeries()
	return measures, nil
}

// addMeasure adds a measure's series, and returns all the periods that they have.
func (p *Plan) addMeasure(m atlas.Measure) (published []string, err error) {
	q := p.query
	members := maps.Clone(q.Dimensions)
	maps.DeleteFunc(members, func(id string, _ []string) bool { return !slices.Contains(dimensionsOf(m), id) })
	selected, err := m.Select(p.Geography, q.CodeYear, members)
	if err != nil {
		return nil, err
	}
	p.Geography = selected[0].Sources[0].Geography.Type

	var all atlas.MeasureSeries
	for _, s := range selected {
		all.Sources = append(all.Sources, s.Sources...)
	}
	published = all.Periods()
	wanted := periodChoice{asked: q.Periods, sources: all.Sources}
	if len(wanted.all()) == 0 {
		return nil, &atlas.ChoiceError{
			Subject: m.ID + " by " + p.Geography, Field: "period",
			Given: strings.Join(q.Periods, ","), Choices: published,
		}
	}
	for _, s := range selected {
		p.addSeries(m, s, wanted)
	}
	p.noteMembers(m, selected, members)
	return published, nil
}

// addSeries adds a series and its sources. As on the data route, a period that
// two sources have for the same country comes from the one with the newer codes.
func (p *Plan) addSeries(m atlas.Measure, s atlas.MeasureSeries, wanted periodChoice) {
	series := &Series{
		Index: len(p.Series), Measure: m.ID, Dimensions: s.Dimensions,
		Label: cmp.Or(s.Label, m.Label), Unit: cmp.Or(s.Unit, m.Unit), Categorical: m.ValueKind == "categorical",
	}
	id := datafile.Series{Measure: m.ID, Dimensions: s.Dimensions, DatasetID: s.DatasetID}
	var taken []*seriesSource
	newestFirst := func(a, b atlas.Source) int { return b.Geography.CodeYear - a.Geography.CodeYear }
	for _, source := range slices.SortedStableFunc(slices.Values(s.Sources), newestFirst) {
		src := &seriesSource{series: series, id: id, source: source}
		for _, period := range wanted.of(source) {
			if slices.ContainsFunc(taken, func(newer *seriesSource) bool { return newer.replaces(src, period) }) {
				src.yielded = append(src.yielded, period)
			} else {
				src.periods = append(src.periods, period)
			}
		}
		if len(src.periods) > 0 {
			taken = append(taken, src)
			series.Periods = appendNew(series.Periods, src.periods...)
		}
	}
	if taken == nil {
		p.notef("%s is left out, as it has no figures for %s.", series.spell(true), strings.Join(wanted.all(), ", "))
		return
	}
	slices.Sort(series.Periods)
	p.Series = append(p.Series, series)
	p.sources = append(p.sources, taken...)
	p.noteCountries(m, s.Sources, taken)
}

// nameSeries names each series by its members, and by their dimensions too if
// that is what tells two apart.
func (p *Plan) nameSeries() {
	uses := make(map[string]int)
	for _, s := range p.Series {
		uses[s.spell(false)]++
	}
	for _, s := range p.Series {
		s.name = s.spell(uses[s.spell(false)] > 1)
	}
}

func (s *Series) spell(withDimensions bool) string {
	words := []string{s.Measure}
	for _, dimension := range slices.Sorted(maps.Keys(s.Dimensions)) {
		word := s.Dimensions[dimension]
		if withDimensions {
			word = dimension + "=" + word
		}
		words = append(words, word)
	}
	return strings.Join(words, ":")
}

func dimensionsOf(m atlas.Measure) (ids []string) {
	for _, d := range m.Dimensions {
		ids = append(ids, d.ID)
	}
	return ids
}
