package api

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// A selection is the partition that a query picks, and what was assumed in picking it.
type selection struct {
	*world.Partition
	series  world.Series
	all     [][]world.Record // by period
	assumed assumptions
}

// assumptions stand at the top of any answer about one series.
type assumptions struct {
	Defaults     map[string]any          `json:"defaults,omitempty"` // strings and numbers
	Dimensions   map[string]chosenMember `json:"dimensions"`
	ResolvedFrom *resolvedFrom           `json:"resolvedFrom,omitempty"`
}

// resolvedFrom says what an alias was taken to mean.
type resolvedFrom struct {
	ID         string            `json:"id"`
	Measure    string            `json:"measure"`
	Dimensions map[string]string `json:"dimensions"`
	DatasetID  string            `json:"datasetId,omitempty"`
}

// assume describes the series that the query was taken to mean.
func (c *Call) assume(s world.Series) assumptions {
	a := assumptions{Defaults: map[string]any{}, Dimensions: c.chosenMembers(s)}
	for id, chosen := range a.Dimensions {
		if chosen.Defaulted {
			a.Defaults[id] = chosen.Member
		}
	}
	if id, p := c.vars["measure"], s[0]; id != "" && id != p.Measure.ID {
		a.ResolvedFrom = &resolvedFrom{ID: id, Measure: p.Measure.ID, Dimensions: p.Members, DatasetID: p.SeriesDataset}
	}
	return a
}

// sourcesOf returns the partitions of a series that fit the query's geography,
// code year and dataset. The hint is the geography to use if the query names none.
func (c *Call) sourcesOf(s world.Series, hint string) world.Series {
	geography := cmp.Or(c.query.Get("geography"), hint)
	year := c.query.Get("codeYear")
	dataset := c.query.Get("datasetId")
	return narrow(s, func(p *world.Partition) bool {
		return cmp.Or(geography, p.Geography.Type) == p.Geography.Type && cmp.Or(dataset, p.Dataset) == p.Dataset &&
			(year == "" || year == strconv.Itoa(p.Geography.CodeYear))
	})
}

// hasPeriod reports whether p has the query's period.
func (c *Call) hasPeriod(p *world.Partition) bool {
	return slices.Contains(p.Periods, c.query.Get("period"))
}

func byCodeYear(a, b *world.Partition) int {
	return cmp.Compare(a.Geography.CodeYear, b.Geography.CodeYear)
}

// selectPartition picks the newest of [Call.sourcesOf] that has the query's period.
func (c *Call) selectPartition(s world.Series, hint string) (*selection, error) {
	fits := prefer(c.sourcesOf(s, hint), c.hasPeriod)
	if len(fits) == 0 {
		return nil, noSuchSource(s)
	}
	if slices.ContainsFunc(fits, func(p *world.Partition) bool { return p.Geography.Type != fits[0].Geography.Type }) {
		return nil, invalidQuery("geography is required, since %s has %s.", s[0].Measure.ID, sourceQueries(s...))
	}
	p := slices.MaxFunc(fits, byCodeYear)
	if slices.ContainsFunc(fits, func(other *world.Partition) bool {
		return other != p && other.Geography == p.Geography
	}) {
		return nil, invalidQuery("%s has several sources on %s. Download one of their exports instead.", p.Measure.ID,
			sourceQueries(p))
	}
	return c.selectionOf(s, p)
}

func noSuchSource(s world.Series) *Problem {
	return invalidQuery("%s has no such source. It has %s.", s[0].Measure.ID, sourceQueries(s...))
}

func (c *Call) selectionOf(s world.Series, p *world.Partition) (*selection, error) {
	rows, err := p.Rows()
	if err != nil {
		return nil, err
	}
	sel := &selection{Partition: p, series: s, all: rows, assumed: c.assume(s)}
	if c.query.Get("codeYear") == "" {
		sel.assumed.Defaults["codeYear"] = p.Geography.CodeYear
	}
	return sel, nil
}

// A periodTable is one period of a selection.
type periodTable struct {
	*selection
	period  string
	records []world.Record
}

// selectTable picks a partition as [Call.selectPartition] does, and then a period.
func (c *Call) selectTable(s world.Series, hint string) (periodTable, error) {
	sel, err := c.selectPartition(s, hint)
	if err != nil {
		return periodTable{}, err
	}
	return sel.table(c.query.Get("period"))
}

func sourceQueries(s ...*world.Partition) string {
	var names []string
	for _, p := range s {
		names = append(names, fmt.Sprintf("geography=%s&codeYear=%d", p.Geography.Type, p.Geography.CodeYear))
	}
	return strings.Join(names, ", ")
}

// table returns a period of the selection, or the latest for "".
func (s *selection) table(period string) (periodTable, error) {
	if period == "" && len(s.Periods) > 0 {
		period = s.Periods[len(s.Periods)-1]
		s.assumed.Defaults["period"] = period
	}
	i := slices.Index(s.Periods, period)
	if i < 0 {
		return periodTable{}, invalidQuery("This source has no period %q. It has %s.", period,
			strings.Join(s.Periods, ", "))
	}
	return periodTable{selection: s, period: period, records: s.all[i]}, nil
}
