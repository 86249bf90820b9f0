package world

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Figures are records to put in one period of a series. A record that is Null removes its area's.
type Figures struct {
	Series    SeriesKey       // with no members for the default series
	Geography SourceGeography // with no code year for each source that has the period
	Period    string
	Unit      string // of the measure, if it is to be added
	Records   []Record
}

// SetFigures edits the figures of w, which must not be published yet.
func (w *World) SetFigures(f Figures) error {
	if w.FindMeasure(f.Series.Measure) == nil {
		if err := w.addMeasureFor(f); err != nil {
			return err
		}
	}
	series, err := w.FindMeasure(f.Series.Measure).seriesFor(f)
	if err != nil {
		return err
	}
	sources := only(series, func(p *Partition) bool {
		return p.Geography.Type == f.Geography.Type && cmp.Or(f.Geography.CodeYear, p.Geography.CodeYear) == p.Geography.CodeYear
	})
	if len(sources) == 0 {
		geography, err := w.newSourceGeography(f.Geography)
		if err != nil {
			return err
		}
		sources = Series{w.Extend(series, geography)}
	}
	newest := slices.MaxFunc(sources, func(a, b *Partition) int { return cmp.Compare(a.Geography.CodeYear, b.Geography.CodeYear) })
	sources = only(sources, func(p *Partition) bool { return slices.Contains(p.Periods, f.Period) })
	if len(sources) == 0 {
		sources = Series{newest}
	}
	for _, source := range sources {
		partitions := w.Measures[source.Measure.ID].Partitions // each revision replaces them
		p := partitions[slices.IndexFunc(partitions, func(p *Partition) bool { return p.ExportID == source.ExportID })]
		if err := w.checkFigures(p, f.Records); err != nil {
			return err
		}
		if err := w.Revise(p, f.Period, f.merge); err != nil {
			return err
		}
	}
	return nil
}

// only returns the items that pass a test.
func only[S ~[]T, T any](items S, test func(T) bool) S {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !test(item) })
}

func (w *World) newSourceGeography(given SourceGeography) (SourceGeography, error) {
	g, err := w.findGeography(given.Type)
	if err != nil {
		return given, err
	}
	return SourceGeography{g.ID, cmp.Or(given.CodeYear, yearOf(g.Latest().ID))}, nil
}

func (w *World) addMeasureFor(f Figures) error {
	switch {
	case f.Unit == "":
		return errors.New("there is no such measure: to add it, give its unit")
	case len(f.Series.Members) > 0:
		return errors.New("a measure that a fixture adds cannot have dimensions")
	}
	geography, err := w.newSourceGeography(f.Geography)
	if err != nil {
		return err
	}
	m := NewMeasure(Measure{ID: f.Series.Measure, Unit: f.Unit})
	categorical := slices.ContainsFunc(f.Records, func(r Record) bool { return r.Category != "" })
	source := Source{Geography: geography.Type, CodeYear: geography.CodeYear, Dataset: f.Series.Dataset}
	m.AddPartition(source, categorical, func() [][]Record { return nil })
	AttachExports([]*Measure{m})
	return w.Add([]*Measure{m})
}

// seriesFor returns the one series that the figures mean.
func (m *Measure) seriesFor(f Figures) (Series, error) {
	all := m.Series()
	fits := only(all, func(s Series) bool {
		for dimension, member := range f.Series.Members {
			if s[0].Members[dimension] != member {
				return false
			}
		}
		return f.Series.Dataset == "" || slices.ContainsFunc(s, func(p *Partition) bool { return p.Dataset == f.Series.Dataset })
	})
	defaults := copyOf(m.Defaults)
	for _, d := range m.Dimensions {
		defaults[d.ID] = cmp.Or(f.Series.Members[d.ID], defaults[d.ID], d.Total)
	}
	for _, preferred := range []func(*Partition) bool{
		func(p *Partition) bool { return f.Series.Measure != m.ID && p.SeriesID == f.Series.Measure },
		func(p *Partition) bool { return maps.Equal(p.Members, m.Defaults) },
		func(p *Partition) bool {
			return !slices.ContainsFunc(SortedKeys(p.Members), func(id string) bool { return p.Members[id] != defaults[id] })
		},
		func(p *Partition) bool { return p.Geography.Type == f.Geography.Type },
	} {
		if some := only(fits, func(s Series) bool { return slices.ContainsFunc(s, preferred) }); len(some) > 0 {
			fits = some
		}
	}
	switch len(fits) {
	case 0:
		return nil, fmt.Errorf("no series has those dimensions and that dataset: it has %s", describeSeries(all))
	case 1:
		return fits[0], nil
	}
	return nil, fmt.Errorf("give dimensions or a dataset to choose one of %s", describeSeries(fits))
}

func describeSeries(all []Series) string {
	var names []string
	for _, s := range all {
		var pairs []string
		for _, dimension := range SortedKeys(s[0].Members) {
			pairs = append(pairs, dimension+"="+s[0].Members[dimension])
		}
		if s[0].SeriesDataset != "" || pairs == nil {
			pairs = append(pairs, "dataset "+s[0].Dataset)
		}
		names = append(names, strings.Join(pairs, " "))
	}
	return strings.Join(names, ", ")
}

// checkFigures refuses records of the wrong kind, and areas that neither the map nor the partition has.
func (w *World) checkFigures(p *Partition, records []Record) error {
	rows, err := p.Rows()
	if err != nil {
		return err
	}
	known := map[string]bool{}
	for _, period := range rows {
		for _, r := range period {
			known[r.AreaCode] = true
		}
	}
	for _, r := range records {
		switch {
		case !r.Null && p.Categorical && r.Category == "":
			return errors.New("the measure has categories, not values")
		case !p.Categorical && r.Category != "":
			return errors.New("the measure has values, not categories")
		case known[r.AreaCode]:
			continue
		}
		if _, err := w.findArea(AreaRef{p.Geography.Type, r.AreaCode}); err != nil {
			return err
		}
	}
	return nil
}

// merge returns a period's records with the figures among them, in code order.
func (f Figures) merge(records []Record) []Record {
	given := map[string]bool{}
	for _, r := range f.Records {
		given[r.AreaCode] = true
	}
	records = slices.DeleteFunc(records, func(r Record) bool { return given[r.AreaCode] })
	records = slices.DeleteFunc(append(records, f.Records...), isNull)
	slices.SortFunc(records, func(a, b Record) int { return cmp.Compare(a.AreaCode, b.AreaCode) })
	return records
}
