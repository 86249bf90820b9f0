package table

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	atlas "github.com/atlasgo/atlas-go"
)

// A sum is the figure of one series and period for a target area.
type sum struct {
	value  float64
	areas  int // how many were added
	period string
	by     *conversion
}

// sums holds one for each series, by target.
type sums map[string][]sum

// convert adds up the rows of a group by target area, and then emits those.
func (r *reader) convert(ctx context.Context, group mergeGroup, emit func([]Row) error) error {
	all := make(sums)
	err := r.merge(ctx, group, func(rows []Row) error {
		for _, row := range rows {
			if err := r.apportion(row, all); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	var rows []Row
	for _, target := range slices.Sorted(maps.Keys(all)) {
		rows = rows[:0]
		for i, total := range all[target] {
			if total.areas > 0 && r.keeps(target) {
				rows = r.appendSum(rows, r.Series[i], target, total)
			}
		}
		if len(rows) > 0 {
			err = emit(rows)
		}
		if err := cmp.Or(err, context.Cause(ctx)); err != nil {
			return err
		}
	}
	return nil
}

// apportion adds a row's value to the sums of the areas that it maps to. As the
// service does, it refuses to lose a figure or to guess how an area is split.
func (r *reader) apportion(row Row, all sums) error {
	c := r.conversions[row.CodeYear]
	links := c.links[row.AreaCode]
	reason := c.reasons[row.AreaCode]
	if links == nil {
		reason = lacks(c.chain[0], row.AreaCode)
	}
	if reason != "" {
		return fmt.Errorf("%w: %s, so %s for %q cannot be converted",
			atlas.ErrInvalidInput, reason, row.Series.name, row.Period)
	}
	for _, l := range links {
		if l.target == "" {
			if r.places == nil {
				row.AreaName = ""
				row.Value = float64(row.Value * l.weight)
				r.omit(Omission{Row: row, Outside: true})
			}
			continue
		}
		if all[l.target] == nil {
			all[l.target] = make([]sum, len(r.Series))
		}
		total := &all[l.target][row.Series.Index]
		total.value += float64(row.Value * l.weight) // never fused, so every processor agrees
		total.areas++
		total.period = row.Period
		total.by = c
	}
	return nil
}

// appendSum appends a sum's row, unless it lacks some areas and is not wanted so.
func (r *reader) appendSum(rows []Row, series *Series, target string, total sum) []Row {
	c := total.by
	row := Row{
		Series:   series,
		AreaName: c.last().targets.names[target],
		Observation: atlas.Observation{
			AreaCode: target, CodeYear: yearOf(c.at.BoundaryRelease), Period: total.period,
			Value: total.value, Unit: series.Unit, Status: "derived",
		},
	}
	if total.areas < c.needs[target] || c.unsure[target] {
		row.Status = Partial
		if !r.query.KeepPartial {
			r.found(series, target)
			r.omit(Omission{Row: row, Found: total.areas, Known: c.needs[target]})
			return rows
		}
	}
	return append(rows, row)
}

func (p *Plan) omit(o Omission) {
	if p.query.OnOmit != nil {
		p.query.OnOmit(o)
	}
}
