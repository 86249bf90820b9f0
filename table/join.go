package table

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/onerelease"
)

// JoinQuery picks the figures to put on a user's own rows.
type JoinQuery struct {
	// Measures are ids or aliases, each perhaps as "MEASURE@GEOGRAPHY". Each gives its latest period.
	Measures []string
	// Geography, if set, is that of every measure. By default each takes the smallest that it has.
	Geography string
	// Dimensions is as in [Query].
	Dimensions map[string][]string
}

// A Join puts figures on a user's own rows of postcodes or area names. Each
// measure is looked up on the codes of its own year, so a row does not lose its
// figure because its area has another code today. It is not for concurrent use.
type Join struct {
	Columns []*Column
	Notes   []string // what a reader should be told; safe to print

	client  *atlas.Client
	release string
	years   []*codeYear
}

// A Column is the figures of one series for one period.
type Column struct {
	Name        string // such as "imd-rank:lsoa:2025", with any members asked for after the measure
	Series      *Series
	Geography   string
	Period      string
	Attribution []atlas.Attribution // which a copy that is passed on must keep

	years      []*codeYear        // more than one if its countries have codes of different years
	values     map[string]float64 // by code; 0 for a category
	categories map[string]string
}

// A Figure is what a [Column] has for one row.
type Figure struct {
	AreaCode string // whose figure it is; "" if the row has none
	Value    float64
	Category string
}

// A codeYear is the areas that some columns' figures are for.
type codeYear struct {
	atlas.SourceGeography
	areas areas
}

func (c *Column) figure(code string) Figure {
	value, ok := c.values[code]
	if !ok {
		return Figure{}
	}
	return Figure{AreaCode: code, Value: value, Category: c.categories[code]}
}

// NewJoin reads the figures, for 3 tokens and usually 1 more for each measure.
// A wrong measure, geography or member is an [*atlas.ChoiceError], and is found
// before any figure is fetched.
func NewJoin(ctx context.Context, c *atlas.Client, q JoinQuery) (*Join, error) {
	var plans []*Plan
	ctx, err := onerelease.Begin(ctx, func(ctx context.Context) (err error) {
		plans, err = planJoin(ctx, c, q)
		return err
	})
	if err != nil {
		return nil, err
	}
	j := &Join{client: c}
	for _, p := range plans {
		if err := j.read(ctx, p); err != nil {
			return nil, err
		}
	}
	return j, nil
}

// planJoin returns a plan for each measure on each of its geographies.
func planJoin(ctx context.Context, c *atlas.Client, q JoinQuery) (plans []*Plan, err error) {
	if len(q.Measures) == 0 {
		return nil, nil
	}
	x, err := readIndexes(ctx, c)
	if err != nil {
		return nil, err
	}
	var dimensions, planned []string
	for _, text := range q.Measures {
		id, geography, _ := strings.Cut(strings.TrimSpace(text), "@")
		m, err := atlas.FindMeasure(x.measures, id)
		if err != nil {
			return nil, err
		}
		if q.Geography != "" && cmp.Or(geography, q.Geography) != q.Geography {
			return nil, wrongGeography(q.Geography, geography)
		}
		members := maps.Clone(q.Dimensions)
		maps.DeleteFunc(members, func(id string, _ []string) bool { return !slices.Contains(dimensionsOf(m), id) })
		dimensions = appendNew(dimensions, dimensionsOf(m)...)
		isDefault := geography == "" && q.Geography == ""
		geography = cmp.Or(geography, q.Geography, smallestGeography(m, members, x.lookups, nil))
		if slices.Contains(planned, m.ID+"@"+geography) {
			continue
		}
		planned = append(planned, m.ID+"@"+geography)
		p, err := NewPlan(ctx, c, Query{Measures: []string{m.ID}, Geography: geography, Dimensions: members})
		if err != nil {
			return nil, err
		}
		if isDefault {
			p.noteOtherGeographies(m, x.lookups)
		}
		plans = append(plans, p)
	}
	for _, id := range slices.Sorted(maps.Keys(q.Dimensions)) {
		if !slices.Contains(dimensions, id) {
			subject := strings.Join(q.Measures, " and ")
			return nil, &atlas.ChoiceError{Subject: subject, Field: "dimension", Given: id, Choices: dimensions}
		}
	}
	return plans, nil
}

func wrongGeography(ofRows, ofFigures string) error {
	return fmt.Errorf("%w: rows of %s cannot take figures by %.100q", atlas.ErrInvalidInput, ofRows, ofFigures)
}

// smallestGeography returns the one with the most areas in some countries, of
// those that have the members if any does.
func smallestGeography(m atlas.Measure, members map[string][]string, l lookups, in countries) (smallest string) {
	var best []int
	for _, source := range m.Sources {
		if !in.mayOverlap(source.Coverage.Countries) {
			continue
		}
		g := source.Geography
		rank := []int{0, max(l.release(g.Type, g.CodeYear).RowCount, source.Coverage.RecordCount)}
		if _, err := m.Select(g.Type, 0, members); err == nil {
			rank[0] = 1
		}
		if slices.Compare(rank, best) > 0 {
			smallest, best = g.Type, rank
		}
	}
	return smallest
}

// read adds a plan's columns and their figures.
func (j *Join) read(ctx context.Context, p *Plan) error {
	j.release = p.Release
	type key struct {
		series *Series
		period string
	}
	columns := make(map[key]*Column)
	for _, src := range p.sources {
		for _, period := range src.periods {
			column := columns[key{src.series, period}]
			if column == nil {
				column = newColumn(p, src.series, period)
				columns[key{src.series, period}] = column
				j.Columns = append(j.Columns, column)
			}
			column.years = appendNew(column.years, j.codeYear(src.source.Geography, p.areas[src.codeYear()]))
			column.Attribution = appendNew(column.Attribution, src.export.Attribution...)
		}
	}
	j.Notes = appendNew(j.Notes, p.Notes...)
	clear(p.areas) // the names cost a token, and most rows do not need them
	for row, err := range p.Rows(ctx) {
		if err != nil {
			return err
		}
		column := columns[key{row.Series, row.Period}]
		column.values[row.AreaCode] = row.Value
		if row.Category != "" {
			column.categories[row.AreaCode] = row.Category
		}
	}
	return nil
}

func newColumn(p *Plan, s *Series, period string) *Column {
	name := s.Name()
	if len(p.query.Dimensions) == 0 && len(p.Series) == 1 {
		name = s.Measure
		if len(s.Dimensions) > 0 {
			p.notef("%s is taken to be its default, %s.", name, s.spell(true))
		}
	}
	return &Column{
		Name:       name + ":" + p.Geography + ":" + period,
		Series:     s,
		Geography:  p.Geography,
		Period:     period,
		values:     make(map[string]float64),
		categories: make(map[string]string),
	}
}

// codeYear returns the join's one value for some areas, so that each row is looked up in them once.
func (j *Join) codeYear(g atlas.SourceGeography, a areas) *codeYear {
	for _, year := range j.years {
		if year.SourceGeography == g || year.Type == g.Type && a.release != "" && year.areas.release == a.release {
			return year
		}
	}
	j.years = append(j.years, &codeYear{SourceGeography: g, areas: a})
	return j.years[len(j.years)-1]
}

// pin holds a job to the release of the figures.
func (j *Join) pin(ctx context.Context) (context.Context, error) {
	ctx = onerelease.Pin(ctx)
	return ctx, onerelease.Check(ctx, j.client.BaseURL(), j.release, false)
}

// fill gives a row the figures of an area, in the columns of that year that have none yet.
func (j *Join) fill(figures []Figure, year *codeYear, code string) {
	for i, column := range j.Columns {
		if figures[i].AreaCode == "" && slices.Contains(column.years, year) {
			figures[i] = column.figure(code)
		}
	}
}
