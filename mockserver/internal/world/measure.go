package world

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A Measure is a statistic.
type Measure struct {
	ID, Label, Unit, ValueKind string
	Aliases                    []string
	Dimensions                 []Dimension
	Partitions                 []*Partition
}

// A Partition is one series on one geography and code year.
type Partition struct {
	Measure     *Measure
	Dataset     string
	Members     map[string]string
	Geography   SourceGeography
	Periods     []string
	Countries   []string // nil if they are not known
	Categorical bool
	Layout      Layout
	table       string
	ExportID    string
	Export      *Export

	Counts func() []int               // of the records in each period
	Rows   func() ([][]Record, error) // by period, with no empty cells
	cells  func() [][]Record          // with them; nil for a file on disk
}

type SourceGeography struct {
	Type     string `json:"type"`
	CodeYear int    `json:"codeYear"`
}

const Observed = "observed"

// NewMeasure copies spec, and fills in its defaults.
func NewMeasure(spec Measure) *Measure {
	m := &Measure{
		ID:        spec.ID,
		Label:     cmp.Or(spec.Label, spec.ID),
		Unit:      cmp.Or(spec.Unit, "count"),
		ValueKind: cmp.Or(spec.ValueKind, "count"),
		Aliases:   slices.Clone(spec.Aliases),
	}
	for _, d := range spec.Dimensions {
		d.Members = slices.Clone(d.Members)
		m.Dimensions = append(m.Dimensions, d)
	}
	return m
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
		Measure:     m,
		Dataset:     cmp.Or(s.Dataset, m.ID),
		Members:     copyOf(s.Members),
		Geography:   SourceGeography{s.Geography, cmp.Or(s.CodeYear, 2021)},
		Periods:     s.Periods,
		Countries:   s.Countries,
		Categorical: categorical,
		Layout:      cmp.Or(s.Layout, LayoutPeriods),
		cells:       sync.OnceValue(cells),
	}
	name := []string{m.ID}
	for _, d := range m.Dimensions {
		name = append(name, p.Members[d.ID])
	}
	name = append(name, kebab(s.Geography), strconv.Itoa(p.Geography.CodeYear))
	p.ExportID = cmp.Or(s.ExportID, strings.Join(name, "-"))
	p.table = s.Table

	rows := sync.OnceValue(func() (rows [][]Record) {
		for _, records := range p.cells() {
			if slices.ContainsFunc(records, isNull) {
				records = slices.DeleteFunc(slices.Clone(records), isNull)
			}
			rows = append(rows, records)
		}
		return rows
	})
	p.Rows = func() ([][]Record, error) { return rows(), nil }
	p.Counts = func() (counts []int) {
		for _, records := range rows() {
			counts = append(counts, len(records))
		}
		return counts
	}
	if categorical {
		m.ValueKind = "categorical"
	}
	m.Partitions = append(m.Partitions, p)
}

func isNull(r Record) bool { return r.Null }

func (p *Partition) RecordCount() (total int) {
	for _, n := range p.Counts() {
		total += n
	}
	return total
}

// kebab turns localAuthority into local-authority.
func kebab(camel string) string {
	var b strings.Builder
	for i, r := range camel {
		if i > 0 && 'A' <= r && r <= 'Z' {
			b.WriteByte('-')
		}
		b.WriteRune(r)
	}
	return strings.ToLower(b.String())
}

// A Dimension splits a measure into series, such as crimes by offence.
type Dimension struct {
	ID      string
	Members []string
	Total   string // the member meant when a query names none; optional
}

// A Layout is the shape of a JSON export.
type Layout string

const (
	// LayoutPeriods holds any number of periods. It is the default.
	LayoutPeriods Layout = "periods"
	// LayoutSinglePeriod holds one period.
	LayoutSinglePeriod Layout = "single-period"
	// LayoutTable holds one period of bare numbers, in a column for each measure.
	LayoutTable Layout = "table"
)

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

// A Series is the partitions of a measure that have the same members.
type Series []*Partition

func (m *Measure) Series() (all []Series) {
	for _, p := range m.Partitions {
		i := slices.IndexFunc(all, func(s Series) bool { return maps.Equal(s[0].Members, p.Members) })
		if i < 0 {
			i, all = len(all), append(all, nil)
		}
		all[i] = append(all[i], p)
	}
	return all
}
