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

// A FigureEditor gathers figures for an unpublished world, so that each partition
// is revised once however many there are. After an error the world must be discarded.
type FigureEditor struct {
	w         *World
	before    *World               // in which to look for aliases, which a fixture's measures never have
	revisions map[string]*revision // by export id
}

// A revision holds the figures that have been given for one partition.
type revision struct {
	measure string
	periods map[string]bool              // those that it had, and those that are given
	known   map[string]bool              // the codes of the areas that had figures
	given   map[string]map[string]Record // by period, then by area code
}

// EditFigures applies edit to the world's figures.
func (w *World) EditFigures(edit func(*FigureEditor) error) error {
	e := &FigureEditor{w: w, before: w.Successor(), revisions: map[string]*revision{}}
	if err := edit(e); err != nil {
		return err
	}
	for _, id := range SortedKeys(e.revisions) {
		r, edits := e.revisions[id], Edits{}
		for period, given := range r.given {
			edits[period] = func(records []Record) []Record { return merge(records, given) }
		}
		partitions := w.Measures[r.measure].Partitions // each revision replaces them
		i := slices.IndexFunc(partitions, func(p *Partition) bool { return p.ExportID == id })
		if err := w.Revise(partitions[i], edits); err != nil {
			return err
		}
	}
	return nil
}

// Set puts figures in each source that they are for. They replace any given earlier for the same areas.
func (e *FigureEditor) Set(f Figures) error {
	sources, err := e.sourcesFor(f)
	if err != nil {
		return err
	}
	for _, p := range sources {
		r, err := e.revisionOf(p)
		if err != nil {
			return err
		}
		if r.given[f.Period] == nil {
			r.given[f.Period] = map[string]Record{}
			r.periods[f.Period] = true
		}
		for _, record := range f.Records {
			if err := e.w.checkFigure(p, record, r.known); err != nil {
				return err
			}
			r.given[f.Period][record.AreaCode] = record
		}
	}
	return nil
}

func (e *FigureEditor) revisionOf(p *Partition) (*revision, error) {
	if r := e.revisions[p.ExportID]; r != nil {
		return r, nil
	}
	rows, err := p.Rows()
	if err != nil {
		return nil, err
	}
	r := &revision{
		measure: p.Measure.ID,
		periods: map[string]bool{},
		known:   map[string]bool{},
		given:   map[string]map[string]Record{},
	}
	for i, records := range rows {
		r.periods[p.Periods[i]] = true
		for _, record := range records {
			r.known[record.AreaCode] = true
		}
	}
	e.revisions[p.ExportID] = r
	return r, nil
}

// sourcesFor returns the partitions that figures go in. It adds their measure or their geography if need be.
func (e *FigureEditor) sourcesFor(f Figures) (Series, error) {
	w, id := e.w, f.Series.Measure
	if w.Measures[id] == nil {
		if aliased := e.before.FindMeasure(id); aliased != nil {
			id = aliased.ID
		} else if err := w.addMeasureFor(f); err != nil {
			return nil, err
		}
	}
	series, err := w.Measures[id].seriesFor(f)
	if err != nil {
		return nil, err
	}
	sources := only(series, func(p *Partition) bool {
		year := p.Geography.CodeYear
		return p.Geography.Type == f.Geography.Type && cmp.Or(f.Geography.CodeYear, year) == year
	})
	if len(sources) == 0 {
		geography, err := w.newSourceGeography(f.Geography)
		if err != nil {
			return nil, err
		}
		return Series{w.Extend(series, geography)}, nil
	}
	withPeriod := only(sources, func(p *Partition) bool {
		if r := e.revisions[p.ExportID]; r != nil {
			return r.periods[f.Period]
		}
		return slices.Contains(p.Periods, f.Period)
	})
	if len(withPeriod) > 0 {
		return withPeriod, nil
	}
	newest := slices.MaxFunc(sources, func(a, b *Partition) int { return a.Geography.CodeYear - b.Geography.CodeYear })
	return Series{newest}, nil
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
		return f.Series.Dataset == "" || slices.ContainsFunc(s, func(p *Partition) bool {
			return p.Dataset == f.Series.Dataset
		})
	})
	defaults := copyOf(m.Defaults)
	for _, d := range m.Dimensions {
		defaults[d.ID] = cmp.Or(f.Series.Members[d.ID], defaults[d.ID], d.Total)
	}
	for _, preferred := range []func(*Partition) bool{
		func(p *Partition) bool { return f.Series.Measure != m.ID && p.SeriesID == f.Series.Measure },
		func(p *Partition) bool { return maps.Equal(p.Members, m.Defaults) },
		func(p *Partition) bool {
			return !slices.ContainsFunc(SortedKeys(p.Members), func(id string) bool {
				return p.Members[id] != defaults[id]
			})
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

// checkFigure refuses a record of the wrong kind, or of an area that is neither known to the partition nor on the map.
func (w *World) checkFigure(p *Partition, r Record, known map[string]bool) error {
	switch {
	case !r.Null && p.Categorical && r.Category == "":
		return errors.New("the measure has categories, not values")
	case !p.Categorical && r.Category != "":
		return errors.New("the measure has values, not categories")
	case known[r.AreaCode]:
		return nil
	}
	_, err := w.findArea(AreaRef{Geography: p.Geography.Type, Code: r.AreaCode})
	return err
}

// merge returns a period's records with the given ones among them, in code order.
func merge(records []Record, given map[string]Record) []Record {
	records = slices.DeleteFunc(records, func(r Record) bool { _, ok := given[r.AreaCode]; return ok })
	records = slices.DeleteFunc(slices.AppendSeq(records, maps.Values(given)), isNull)
	slices.SortFunc(records, func(a, b Record) int { return cmp.Compare(a.AreaCode, b.AreaCode) })
	return records
}
