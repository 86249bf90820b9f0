package main

import (
	"context"
	"iter"
	"slices"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/output"
	"github.com/atlasgo/atlas-go/table"
)

// A layout is a plan's figures as columns and rows.
type layout struct {
	columns []output.Column
	rows    iter.Seq2[[]output.Cell, error] // the slice is reused
}

// longLayout has a row for each figure.
func longLayout(ctx context.Context, plan *table.Plan) layout {
	fixed := []string{
		"geography", "areaCode", "areaName", "period",
		"value", "category", "unit", "status", "lowerBound", "upperBound",
	}
	dimensions := uniqueHeadings(append(fixed, "measure"), plan.Dimensions)
	columns := columnsNamed(slices.Concat([]string{"measure"}, dimensions, fixed))
	var cells []output.Cell
	return layout{columns: columns, rows: convert(plan.Rows(ctx), func(r table.Row) []output.Cell {
		cells = append(cells[:0], output.Text(r.Series.Measure))
		for _, dimension := range plan.Dimensions {
			cells = append(cells, output.Text(r.Series.Dimensions[dimension]))
		}
		value, lower, upper := numbersOf(r.Observation)
		cells = append(cells, output.Text(plan.Geography), output.Text(r.AreaCode), output.Text(r.AreaName),
			output.Text(r.Period), value, output.Text(r.Category), output.Text(r.Series.Unit),
			output.Text(r.Status), lower, upper)
		return cells
	})}
}

func columnsNamed(names []string) []output.Column {
	return mapped(names, func(name string) output.Column {
		return output.Column{Name: name, Numeric: name == "value" || name == "lowerBound" || name == "upperBound"}
	})
}

func numbersOf(o atlas.Observation) (value, lower, upper output.Cell) {
	if o.Category == "" {
		value = output.Number(o.Value)
	}
	if o.Interval != nil {
		lower = output.Number(o.Interval.Lower)
		upper = output.Number(o.Interval.Upper)
	}
	return value, lower, upper
}

// wideLayout has a row for each area and period, and a column for each series.
// If the series have one period each, and those differ, the columns name them.
func wideLayout(ctx context.Context, plan *table.Plan, withStatus bool) layout {
	mixed := hasMixedPeriods(plan)
	figures := figureColumns{withStatus: withStatus}
	for _, s := range plan.Series {
		name := s.Name()
		if mixed {
			name += ":" + s.Periods[0]
		}
		figures.add(s, name)
	}
	columns := slices.Concat(areaColumns(), []output.Column{{Name: "period"}}, figures.columns)
	first := len(columns) - len(figures.columns)
	cells := make([]output.Cell, len(columns))
	return layout{columns: columns, rows: convert(plan.ByArea(ctx), func(rows []table.Row) []output.Cell {
		clear(cells)
		copy(cells, areaCells(plan.Geography, rows[0].AreaCode, rows[0].AreaName))
		if !mixed {
			cells[first-1] = output.Text(rows[0].Period)
		}
		for _, r := range rows {
			figures.set(cells[first:], r.Series.Index, r)
		}
		return cells
	})}
}

// hasMixedPeriods reports whether the series have one period each, and those differ.
func hasMixedPeriods(plan *table.Plan) (differ bool) {
	for _, s := range plan.Series {
		if len(s.Periods) > 1 {
			return false
		}
		differ = differ || s.Periods[0] != plan.Series[0].Periods[0]
	}
	return differ
}

func areaColumns() []output.Column {
	return columnsNamed([]string{"geography", "areaCode", "areaName"})
}

func areaCells(geography, code, name string) []output.Cell {
	return []output.Cell{output.Text(geography), output.Text(code), output.Text(name)}
}

// figureColumns has a column for each of some figures and, if they may be
// partial, one beside it for the status.
type figureColumns struct {
	withStatus bool
	count      int // of figures
	columns    []output.Column
}

func (f *figureColumns) add(s *table.Series, name string) {
	f.count++
	f.columns = append(f.columns, output.Column{Name: name, Numeric: !s.Categorical})
	if f.withStatus {
		f.columns = append(f.columns, output.Column{Name: name + ":status"})
	}
}

// set fills the cells of the figure with an index.
func (f *figureColumns) set(cells []output.Cell, index int, r table.Row) {
	if f.withStatus {
		index *= 2
		cells[index+1] = output.Text(r.Status)
	}
	cells[index] = figure(r)
}

func figure(r table.Row) output.Cell {
	if r.Series.Categorical {
		return output.Text(r.Category)
	}
	return output.Number(r.Value)
}

// convert applies f to a sequence, up to its first error.
func convert[T, R any](items iter.Seq2[T, error], f func(T) R) iter.Seq2[R, error] {
	return func(yield func(R, error) bool) {
		for item, err := range items {
			var result R
			if err == nil {
				result = f(item)
			}
			if !yield(result, err) {
				return
			}
		}
	}
}
