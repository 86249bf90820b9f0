package table

import (
	"context"
	"fmt"
	"maps"
	"slices"

	atlas "github.com/atlasgo/atlas-go"
)

func chooseCrosswalk(l lookups, from string, year int, q Query) (crosswalk, error) {
	var ids []string
	for _, x := range l.crosswalksFrom(from, year) {
		if q.To != "" && x.to != q.To {
			continue
		}
		if q.Crosswalk == "" || q.Crosswalk == x.id {
			return x, nil
		}
		ids = append(ids, x.id)
	}
	if q.To != "" && ids == nil {
		return crosswalk{}, &atlas.ChoiceError{Subject: from, Field: "target geography", Given: q.To, Choices: l.reachable(from)}
	}
	return crosswalk{}, &atlas.ChoiceError{Subject: from, Field: "crosswalk", Given: q.Crosswalk, Choices: ids}
}

// A sum is the figure of one series for a target area.
type sum struct {
	value float64
	found bool
}

// convert adds up the rows of a group by target area, and then emits those. As
// the service does, it refuses to drop an area or to guess how one is split.
func (r *reader) convert(ctx context.Context, group mergeGroup, emit func([]Row) error) error {
	crosswalks := make([]areas, len(r.Series))
	for _, s := range group {
		crosswalks[s.series.Index] = r.loaded[s.source.Geography.CodeYear]
	}
	sums := make(map[string][]sum) // by target, and then series
	err := r.merge(ctx, group, func(rows []Row) error {
		for _, row := range rows {
			if err := crosswalks[row.Series.Index].apportion(row, sums, len(r.Series)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	var rows []Row
	for _, target := range slices.Sorted(maps.Keys(sums)) {
		rows = rows[:0]
		for _, s := range group {
			if total := sums[target][s.series.Index]; total.found {
				figure := atlas.Observation{AreaCode: target, Period: s.period, Value: total.value, Status: "derived"}
				rows = append(rows, Row{s.series, crosswalks[s.series.Index].names[target], figure})
			}
		}
		if err := emit(rows); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// apportion adds a row's value to the sums of the areas that it maps to.
func (x *areas) apportion(row Row, sums map[string][]sum, series int) error {
	links := x.links[row.AreaCode]
	if links == nil {
		return fmt.Errorf("%w: the crosswalk %q lacks the area %q, so %s for %q cannot be converted",
			atlas.ErrInvalidInput, x.crosswalk, row.AreaCode, row.Series.name, row.Period)
	}
	for _, l := range links {
		if len(links) == 1 {
			l.weight = 1
		} else if !l.weighted {
			return fmt.Errorf("%w: the crosswalk %q splits the area %q and gives no weights", atlas.ErrInvalidInput, x.crosswalk, row.AreaCode)
		}
		if sums[l.target] == nil {
			sums[l.target] = make([]sum, series)
		}
		total := &sums[l.target][row.Series.Index]
		total.value += float64(row.Value * l.weight) // never fused, so every processor agrees
		total.found = true
	}
	return nil
}
