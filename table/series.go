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

	method readMethod
	export atlas.Export // the likeliest, unless the method is byPages
}

// selectSeries sets the plan's geography, series and sources, and returns the measures.
func (p *Plan) selectSeries(catalogue []atlas.Measure, q Query) (measures []atlas.Measure, err error) {
	var dimensions []string
	for _, id := range q.Measures {
		m, err := atlas.FindMeasure(catalogue, id)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(measures, func(other atlas.Measure) bool { return other.ID == m.ID }) {
			measures, dimensions = append(measures, m), appendNew(dimensions, dimensionsOf(m)...)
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
		periods, err := p.addMeasure(m, q)
		if err != nil {
			return nil, err
		}
		published = appendNew(published, periods...)
	}
	for _, period := range q.Periods {
		if period != atlas.Latest && period != AllPeriods && !slices.Contains(published, period) {
			return nil, &atlas.ChoiceError{Subject: subject + " by " + p.Geography, Field: "period", Given: period, Choices: published}
		}
	}
	p.Dimensions = slices.DeleteFunc(dimensions, func(id string) bool {
		return !slices.ContainsFunc(p.Series, func(s *Series) bool { return s.Dimensions[id] != "" })
	})
	p.nameSeries()
	return measures, nil
}

// addMeasure adds a measure's series, and returns all the periods that they have.
func (p *Plan) addMeasure(m atlas.Measure, q Query) (published []string, err error) {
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
	wanted := wantedPeriods(published, q.Periods)
	if len(wanted) == 0 {
		return nil, &atlas.ChoiceError{Subject: m.ID + " by " + p.Geography, Field: "period", Given: strings.Join(q.Periods, ","), Choices: published}
	}
	for _, s := range selected {
		p.addSeries(m, s, wanted)
	}
	p.noteMembers(m, selected, members)
	return published, nil
}

func wantedPeriods(published, asked []string) (wanted []string) {
	for i, period := range published {
		isLatest := i == len(published)-1 && (len(asked) == 0 || slices.Contains(asked, atlas.Latest))
		if isLatest || slices.Contains(asked, period) || slices.Contains(asked, AllPeriods) {
			wanted = append(wanted, period)
		}
	}
	return wanted
}

// addSeries adds a series and its sources. As on the data route, a period that
// two sources have comes from the one with the newer codes.
func (p *Plan) addSeries(m atlas.Measure, s atlas.MeasureSeries, wanted []string) {
	series := &Series{
		Index: len(p.Series), Measure: m.ID, Dimensions: s.Dimensions,
		Label: cmp.Or(s.Label, m.Label), Unit: cmp.Or(s.Unit, m.Unit), Categorical: m.ValueKind == "categorical",
	}
	newestFirst := func(a, b atlas.Source) int { return b.Geography.CodeYear - a.Geography.CodeYear }
	for _, source := range slices.SortedStableFunc(slices.Values(s.Sources), newestFirst) {
		periods := slices.DeleteFunc(slices.Clone(source.Periods), func(period string) bool {
			return !slices.Contains(wanted, period) || slices.Contains(series.Periods, period)
		})
		if len(periods) > 0 {
			id := datafile.Series{Measure: m.ID, Dimensions: s.Dimensions, DatasetID: s.DatasetID}
			p.sources = append(p.sources, &seriesSource{series: series, id: id, source: source, periods: periods})
			series.Periods = append(series.Periods, periods...)
		}
	}
	if series.Periods == nil {
		p.notef("%s is left out, as it has no figures for %s.", series.spell(true), strings.Join(wanted, ", "))
		return
	}
	slices.Sort(series.Periods)
	p.Series = append(p.Series, series)
}

// noteMembers says where the selected members are not simply those asked for.
func (p *Plan) noteMembers(m atlas.Measure, selected []atlas.MeasureSeries, members map[string][]string) {
	var alternatives []string
	for _, d := range m.Dimensions {
		if members[d.ID] != nil && slices.ContainsFunc(selected, func(s atlas.MeasureSeries) bool { return s.Dimensions[d.ID] == "" }) {
			alternatives = append(alternatives, d.ID)
		}
		var totals []string
		for _, member := range d.Members {
			isTotal := member.Code == d.Total || slices.ContainsFunc(d.Members, func(child atlas.Member) bool { return child.Parent == member.Code })
			if isTotal && !slices.ContainsFunc(selected, func(s atlas.MeasureSeries) bool { return s.Dimensions[d.ID] == member.Code }) {
				totals = append(totals, member.Code)
			}
		}
		if totals != nil && slices.Contains(members[d.ID], atlas.AllMembers) {
			p.notef("%s=* leaves out totals, so that a sum counts nothing twice. Name any that you want: %s.", d.ID, strings.Join(totals, ", "))
		}
	}
	if alternatives != nil {
		p.notef("%s is published by each of %s separately. Sum the rows of only one of them.", m.ID, strings.Join(alternatives, " and "))
	}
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
