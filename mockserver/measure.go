package mockserver

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// A Measure is a statistic to serve. Only ID and Sources are required.
type Measure struct {
	ID         string
	Label      string // the ID by default
	Unit       string // "count" by default
	ValueKind  string // "count" by default, or "categorical" if the records have categories
	Aliases    []string
	Dimensions []Dimension
	Sources    []Source
}

// A Dimension splits a measure into series, such as crimes by offence.
type Dimension struct {
	ID      string
	Members []string
	Total   string // the member meant when a query names none; optional
}

// A Source is one series of a measure on one geography. It becomes one export.
type Source struct {
	Geography string
	CodeYear  int               // 2021 by default
	Members   map[string]string // one member of each of the measure's dimensions
	Periods   []Period          // oldest first
	Layout    Layout

	// Dataset is the id of the publisher's dataset, and the measure's by default.
	Dataset string
	// ExportID is "{measure}-{members}-{geography}-{code year}" by default.
	ExportID string
	// Table names the file of a [LayoutTable] source. Sources that name the same
	// one in a call to [Server.AddMeasure] are its columns and share its hash.
	// They must have the same period and the same areas in the same order.
	Table string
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

// A Period is the records of one period, in the order in which they are served.
type Period struct {
	Period  string
	Records []Record
}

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

// AddMeasure serves the measures and their exports, in place of any with the same
// ids. Since the data has changed, it also publishes a new release.
func (s *Server) AddMeasure(measures ...Measure) error {
	added, err := compileMeasures(measures)
	if err != nil {
		return fmt.Errorf("mockserver: %w", err)
	}
	_, err = s.publish(func(next *world.World) error { return next.Add(added) })
	return err
}

const idRule = "letters, digits and . _ -, starting with a letter or digit"

var validID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

func finite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }

// compileMeasures checks a user's measures and takes a copy of them.
func compileMeasures(specs []Measure) ([]*world.Measure, error) {
	var measures []*world.Measure
	tables := map[string]Source{}
	for _, spec := range specs {
		if err := spec.validate(tables); err != nil {
			return nil, fmt.Errorf("measure %q: %w", spec.ID, err)
		}
		if slices.ContainsFunc(measures, func(m *world.Measure) bool { return m.ID == spec.ID }) {
			return nil, fmt.Errorf("measure %q is given twice", spec.ID)
		}
		measures = append(measures, spec.compile())
	}
	world.AttachExports(measures)
	return measures, nil
}

func (m Measure) compile() *world.Measure {
	spec := world.Measure{ID: m.ID, Label: m.Label, Unit: m.Unit, ValueKind: m.ValueKind, Aliases: m.Aliases}
	for _, d := range m.Dimensions {
		spec.Dimensions = append(spec.Dimensions, world.NewDimension(d.ID, d.Total, d.Members...))
	}
	compiled := world.NewMeasure(spec)
	for _, s := range m.Sources {
		source := world.Source{
			Geography: s.Geography, CodeYear: s.CodeYear, Members: s.Members, Layout: world.Layout(s.Layout),
			Dataset: s.Dataset, ExportID: s.ExportID, Table: s.Table,
		}
		records := make([][]world.Record, len(s.Periods))
		for i, period := range s.Periods {
			source.Periods = append(source.Periods, period.Period)
			for _, r := range period.Records {
				records[i] = append(records[i], r.compile())
			}
		}
		compiled.AddPartition(source, s.categorical(), func() [][]world.Record { return records })
	}
	return compiled
}

func (r Record) compile() world.Record {
	compiled := world.Record{
		AreaCode: r.AreaCode, SourceAreaCode: r.SourceAreaCode, Value: r.Value, Category: r.Category, Status: r.Status,
		Null: r.Null,
	}
	if r.Interval != nil {
		compiled.Interval = new(world.Interval(*r.Interval))
	}
	return compiled
}

// validate checks the measure, and its table sources against the first column of each table.
func (m Measure) validate(tables map[string]Source) error {
	if !validID.MatchString(m.ID) {
		return errors.New("the id must be " + idRule)
	}
	if len(m.Sources) == 0 {
		return errors.New("it has no sources")
	}
	columns := map[string]bool{}
	for i, s := range m.Sources {
		err := s.validate(m.Dimensions)
		if err == nil && s.Table != "" {
			first, shared := tables[s.Table]
			switch {
			case !shared:
				tables[s.Table] = s
			case columns[s.Table]:
				err = fmt.Errorf("the measure already has a column in table %q", s.Table)
			case !s.linesUpWith(first):
				err = fmt.Errorf("its geography, period or areas differ from the rest of table %q", s.Table)
			}
			columns[s.Table] = true
		}
		if err != nil {
			return fmt.Errorf("source %d: %w", i, err)
		}
	}
	return nil
}

func (s Source) validate(dimensions []Dimension) error {
	for _, id := range []string{s.Dataset, s.ExportID, s.Table} {
		if id != "" && !validID.MatchString(id) {
			return fmt.Errorf("%q must be %s", id, idRule)
		}
	}
	for _, d := range dimensions {
		if member := s.Members[d.ID]; !slices.Contains(d.Members, member) || !validID.MatchString(member) {
			return fmt.Errorf("%q is not a member of dimension %q, or is not %s", member, d.ID, idRule)
		}
	}
	switch layout := cmp.Or(s.Layout, LayoutPeriods); {
	case !validID.MatchString(s.Geography):
		return errors.New("the geography must be " + idRule)
	case len(s.Members) != len(dimensions):
		return errors.New("it names a dimension that the measure lacks")
	case layout != LayoutPeriods && layout != LayoutSinglePeriod && layout != LayoutTable:
		return fmt.Errorf("unknown layout %q", layout)
	case len(s.Periods) == 0:
		return errors.New("it has no periods")
	case layout != LayoutPeriods && len(s.Periods) > 1:
		return fmt.Errorf("the %s layout holds one period, not %d", layout, len(s.Periods))
	case layout != LayoutTable && s.Table != "":
		return errors.New("only the table layout can name a table")
	}
	categorical, seen := s.categorical(), map[string]bool{}
	for _, period := range s.Periods {
		if period.Period == "" || seen[period.Period] {
			return fmt.Errorf("period %q is empty or repeated", period.Period)
		}
		seen[period.Period] = true
		for _, r := range period.Records {
			if err := r.validate(categorical, s.Layout == LayoutTable); err != nil {
				return fmt.Errorf("period %q, area %q: %w", period.Period, r.AreaCode, err)
			}
		}
	}
	return nil
}

func (s Source) categorical() bool {
	return slices.ContainsFunc(s.Periods, func(p Period) bool {
		return slices.ContainsFunc(p.Records, func(r Record) bool { return r.Category != "" && !r.Null })
	})
}

func (s Source) linesUpWith(other Source) bool {
	a, b := s.Periods[0], other.Periods[0]
	return s.Geography == other.Geography && s.CodeYear == other.CodeYear && a.Period == b.Period &&
		slices.EqualFunc(a.Records, b.Records, func(x, y Record) bool { return x.AreaCode == y.AreaCode })
}

func (r Record) validate(categorical, inTable bool) error {
	switch {
	case r.AreaCode == "":
		return errors.New("the area code is empty")
	case r.Null:
		return nil
	case !finite(r.Value) || (r.Interval != nil && (!finite(r.Interval.Lower) || !finite(r.Interval.Upper))):
		return errors.New("a number is not finite")
	case categorical && (r.Category == "" || r.Interval != nil):
		return errors.New("categories cannot be mixed with numbers")
	case inTable && (categorical || r.Interval != nil || r.SourceAreaCode != "" ||
		cmp.Or(r.Status, world.Observed) != world.Observed):
		return errors.New("a table holds only bare, observed numbers")
	}
	return nil
}
