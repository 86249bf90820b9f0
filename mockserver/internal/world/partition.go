package world

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A Partition is one series on one geography and code year.
type Partition struct {
	Measure       *Measure
	Members       map[string]string
	SeriesDataset string // the dataset in the series' key, if there is one
	SeriesID      string // what the index of exports calls the series
	Unit          string

	Dataset     string
	Geography   SourceGeography
	Countries   []string // nil if they are not known
	Periods     []string
	Categorical bool

	Layout   Layout
	ExportID string
	Artifact string // its JSON file, which the columns of a table may share
	Export   *Export

	Counts func() []int               // of the records in each period
	Rows   func() ([][]Record, error) // by period, with no empty cells

	key         string            // of its series
	nameInFiles string            // the key, or else an id
	table       string            // the id of its table, if that is shared
	cells       func() [][]Record // the rows with their empty cells
	transient   bool              // its rows and files are made again, rather than kept
}

// A SourceGeography is the set of codes that a partition uses.
type SourceGeography struct {
	Type     string `json:"type"`
	CodeYear int    `json:"codeYear"`
}

// A Layout is the shape of a JSON export.
type Layout string

// The layouts.
const (
	LayoutPeriods      Layout = "periods"
	LayoutSinglePeriod Layout = "single-period"
	LayoutTable        Layout = "table" // one period of bare numbers, in a column for each series
)

// Observed is the status of a figure as it was published.
const Observed = "observed"

// A Record is one area's figure.
type Record struct {
	AreaCode       string
	SourceAreaCode string
	Value          float64
	Category       string // in place of Value, for every record of the source or none
	Status         string // "observed" by default
	Interval       *Interval
	Null           bool // an empty cell: null in a table, and absent everywhere else
}

// An Interval is a confidence interval.
type Interval struct {
	Lower float64 `json:"lower"`
	Upper float64 `json:"upper"`
}

// A Source describes a partition. Only Geography and Periods are required.
type Source struct {
	Geography                string
	CodeYear                 int
	Members                  map[string]string
	Periods                  []string
	Countries                []string
	Layout                   Layout
	Dataset, ExportID, Table string
}

// AddPartition adds a source whose records, by period, come from cells when first needed.
func (m *Measure) AddPartition(s Source, categorical bool, cells func() [][]Record) {
	p := &Partition{
		Measure: m, SeriesID: m.ID, nameInFiles: m.ID, Unit: m.Unit, Dataset: cmp.Or(s.Dataset, m.ID),
		Geography: SourceGeography{Type: s.Geography, CodeYear: cmp.Or(s.CodeYear, 2021)}, Countries: s.Countries,
		Periods:     s.Periods,
		Categorical: categorical, Layout: cmp.Or(s.Layout, LayoutPeriods), table: s.Table,
	}
	p.setSeries(copyOf(s.Members), "")
	name := []string{m.ID}
	for _, d := range m.Dimensions {
		name = append(name, p.Members[d.ID])
	}
	name = append(name, kebab(s.Geography), strconv.Itoa(p.Geography.CodeYear))
	p.ExportID = cmp.Or(s.ExportID, strings.Join(name, "-"))
	p.Artifact = p.ExportID
	p.setCells(cells)
	m.add(p)
}

func (m *Measure) add(p *Partition) {
	if p.Categorical {
		m.ValueKind = "categorical"
		m.Aggregation = newAggregation("categorical", m.ID, "")
	}
	m.Partitions = append(m.Partitions, p)
}

// Key returns the key of the partition's series.
func (p *Partition) Key() SeriesKey {
	return SeriesKey{Measure: p.Measure.ID, Members: p.Members, Dataset: p.SeriesDataset}
}

func (p *Partition) setSeries(members map[string]string, dataset string) {
	p.Members = members
	p.SeriesDataset = dataset
	p.key = p.Key().String()
}

// setCells gives the partition records that are made once, and kept.
func (p *Partition) setCells(cells func() [][]Record) {
	cells = sync.OnceValue(cells)
	rows := sync.OnceValue(func() (rows [][]Record) {
		for _, records := range cells() {
			if slices.ContainsFunc(records, isNull) {
				records = slices.DeleteFunc(slices.Clone(records), isNull)
			}
			rows = append(rows, records)
		}
		return rows
	})
	p.cells = cells
	p.Rows = func() ([][]Record, error) { return rows(), nil }
	p.Counts = func() (counts []int) {
		for _, records := range rows() {
			counts = append(counts, len(records))
		}
		return counts
	}
}

// setTransient gives the partition records, none empty, that are kept only while in use.
func (p *Partition) setTransient(cells func() [][]Record, counts []int) {
	rows := whileInUse(func() *[][]Record { return new(cells()) })
	p.transient = true
	p.cells = func() [][]Record { return *rows() }
	p.Rows = func() ([][]Record, error) { return *rows(), nil }
	p.Counts = func() []int { return counts }
}

func isNull(r Record) bool { return r.Null }

// RecordCount returns the number of records in all periods.
func (p *Partition) RecordCount() (total int) {
	for _, n := range p.Counts() {
		total += n
	}
	return total
}

// Home returns the release that a partition's codes come from: the oldest that
// covers its countries and is not from before its code year, or else the latest.
// It is nil if the map lacks the geography.
func (w *World) Home(p *Partition) *Release {
	g := w.Geography(p.Geography.Type)
	if g == nil {
		return nil
	}
	for _, r := range slices.Backward(g.Releases) {
		outside := func(country string) bool { return !slices.Contains(r.Countries, country) }
		if yearOf(r.ID) >= p.Geography.CodeYear && !slices.ContainsFunc(p.Countries, outside) {
			return r
		}
	}
	return g.Latest()
}
