package world

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// serviceJSON describes the Atlas's catalogue: ids, units and counts, taken from
// its public source. The ranges of the figures and the sizes of members are invented.
//
//go:embed service.json
var serviceJSON []byte

type serviceTable struct {
	Datasets []struct{ ID, Publisher, Licence, Theme, Topic string }
	Measures []measureRow
}

type measureRow struct {
	ID, Unit, ValueKind string
	Aggregation         string
	Weight              string // the measure that weights a mean of this one
	Aliases             []string
	Intervals           bool
	Defaults            map[string]string
	Figures             figureRange
	Dimensions          []dimensionRow
	Groups              []seriesGroup
}

type dimensionRow struct {
	ID, Total string
	Members   string             // separated by spaces
	Parents   map[string]string  // where that is not the total
	Sizes     map[string]float64 // relative to its siblings, where that is not 1
}

// A seriesGroup is some series that have the same sources.
type seriesGroup struct {
	Dataset string   // if it is part of their keys
	Series  []string // each "id dimension=member…"
	Sources []sourceRow
}

type sourceRow struct {
	Dataset, Geography string
	CodeYear           int
	Periods            string // separated by spaces; "2011..2024" is every year
	Rows               int    // in each period
	Countries          string // their initials
	Table              string // the artifact, if it is shared
	Infix              string // otherwise that is {series}-{infix}-observations
}

// maxFlatRecords is the size above which an export of the service has no CSV or
// Parquet form, since the index needs the hash of each form that it lists.
const maxFlatRecords = 6000

// serviceMeasures reads the service's table, and credits its datasets in w.
func (w *World) serviceMeasures() (measures []*Measure) {
	var table serviceTable
	if err := json.Unmarshal(serviceJSON, &table); err != nil {
		panic(err) // it is embedded
	}
	for _, d := range table.Datasets {
		w.datasets[d.ID] = Dataset{
			ID: d.ID, Publisher: cmp.Or(d.Publisher, notRecorded), SourceURL: SyntheticCredit.SourceURL,
			Licence: Licence{Name: cmp.Or(d.Licence, notRecorded)}, Theme: d.Theme, Topic: d.Topic,
		}
	}
	figures := newServiceFigures(w, table.Measures)
	for _, row := range table.Measures {
		m := row.measure()
		for _, group := range row.Groups {
			for _, series := range group.Series {
				for _, source := range group.Sources {
					p := source.partition(m, series, group.Dataset)
					p.setTransient(figures.of(p, source.Rows), slices.Repeat([]int{source.Rows}, len(p.Periods)))
					m.Partitions = append(m.Partitions, p)
				}
			}
		}
		measures = append(measures, m)
	}
	return measures
}

func (row measureRow) measure() *Measure {
	m := Measure{
		ID: row.ID, Label: Sentence(row.ID), Unit: row.Unit, ValueKind: row.ValueKind, Aliases: row.Aliases,
		Defaults: row.Defaults, Aggregation: newAggregation(row.Aggregation, row.ID, row.Weight),
	}
	if row.Intervals {
		m.Uncertainty = &Uncertainty{Kind: "confidence-interval", Level: 0.95, Note: Note}
	}
	for _, d := range row.Dimensions {
		dimension := NewDimension(d.ID, d.Total, strings.Fields(d.Members)...)
		for i, member := range dimension.Members {
			dimension.Members[i].Parent = cmp.Or(d.Parents[member.Code], member.Parent)
		}
		m.Dimensions = append(m.Dimensions, dimension)
	}
	return NewMeasure(m)
}

func (s sourceRow) partition(m *Measure, series, keyDataset string) *Partition {
	fields := strings.Fields(series)
	p := &Partition{
		Measure: m, SeriesID: fields[0], Dataset: s.Dataset, Unit: m.Unit,
		Geography: SourceGeography{Type: s.Geography, CodeYear: s.CodeYear}, Categorical: m.ValueKind == "categorical",
		Layout: LayoutPeriods,
	}
	members := map[string]string{}
	for _, field := range fields[1:] {
		dimension, member, _ := strings.Cut(field, "=")
		members[dimension] = member
	}
	p.setSeries(members, keyDataset)
	p.nameInFiles = p.key
	for _, code := range WholeUK {
		if strings.Contains(s.Countries, code[len("GB-"):][:1]) {
			p.Countries = append(p.Countries, code)
		}
	}
	for field := range strings.FieldsSeq(s.Periods) {
		if first, last, ok := strings.Cut(field, ".."); ok {
			p.Periods = append(p.Periods, years(yearOf(first), yearOf(last))...)
		} else {
			p.Periods = append(p.Periods, field)
		}
	}
	switch {
	case s.Table != "":
		p.Layout = LayoutTable
		p.table = s.Table
		p.Artifact = s.Table
		p.ExportID = fmt.Sprintf("%s-%s-%d", p.SeriesID, s.Geography, s.CodeYear)
		return p
	case s.Infix != "":
		p.Artifact = p.SeriesID + "-" + s.Infix + "-observations"
	default:
		p.Artifact = p.SeriesID + "-observations"
	}
	p.ExportID = p.Artifact
	return p
}

var fourDigits = regexp.MustCompile(`[0-9]{4}`)

// yearOf returns the first year named in a period or a release id, or 0.
func yearOf(text string) int {
	year, _ := strconv.Atoi(fourDigits.FindString(text))
	return year
}
