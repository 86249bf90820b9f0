package api

import (
	"cmp"
	"errors"
	"slices"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

type breakdownEntry struct {
	Dimensions map[string]chosenMember `json:"dimensions"`
	DatasetID  string                  `json:"datasetId,omitempty"`
	Data       any                     `json:"data,omitempty"`
	Problem    *Problem                `json:"problem,omitempty"`
}

type seriesBreakdown struct {
	Measure   heading          `json:"measure"`
	Note      string           `json:"note"`
	Breakdown []breakdownEntry `json:"breakdown"`
}

// eachSeries answers for the one series that the filters match, or with a
// breakdown if they match several.
func (c *Call) eachSeries(answer func(world.Series) (any, error)) (*Reply, error) {
	matching, err := c.matchingSeries(c.vars["measure"])
	err = cmp.Or(err, c.refuse("release"))
	if err != nil {
		return nil, err
	}
	var breakdown []breakdownEntry
	for _, s := range matching {
		data, err := answer(s)
		p, isProblem := errors.AsType[*Problem](err)
		if err != nil && (!isProblem || len(matching) == 1) {
			return nil, err
		}
		breakdown = append(breakdown, breakdownEntry{
			Dimensions: c.chosenMembers(s), DatasetID: s[0].SeriesDataset, Data: data, Problem: p,
		})
	}
	if len(breakdown) == 1 {
		return c.ok(breakdown[0].Data)
	}
	if !slices.ContainsFunc(breakdown, func(e breakdownEntry) bool { return e.Problem == nil }) {
		first := *breakdown[0].Problem
		first.Breakdown = breakdown
		return nil, &first
	}
	m := matching[0][0].Measure
	return c.ok(seriesBreakdown{
		Measure:   heading{ID: m.ID, Label: m.Label, Description: m.Description},
		Note:      world.Note,
		Breakdown: breakdown,
	})
}

func (c *Call) timeSeries() (*Reply, error) {
	if _, err := c.required("place"); err != nil {
		return nil, err
	}
	switch {
	case c.query.Has("to") && c.query.Has("on"):
		return nil, invalidQuery("to and on cannot be combined.")
	case c.query.Has("to"):
		return c.eachSeries(c.convertedSeries)
	case c.query.Has("on"):
		return c.eachSeries(c.restatedSeries)
	}
	return c.eachSeries(c.publishedSeries)
}

type publishedSeries struct {
	dataHead
	AreaCode string        `json:"areaCode"`
	Series   []datedFigure `json:"series"`
}

func (c *Call) publishedSeries(s world.Series) (any, error) {
	place, err := c.resolvePlace(s, "place")
	if err != nil {
		return nil, err
	}
	noFigures := notFound("%s has no figures for %q.", s[0].Measure.ID, place.code)
	if place.geography == "" {
		return nil, noFigures
	}
	sel, err := c.selectPartition(s, place.geography)
	if err != nil {
		return nil, err
	}
	var figures []datedFigure
	for i, records := range sel.all {
		if r := findRecord(records, place.code); r != nil {
			figures = append(figures, datedFigure{Period: sel.Periods[i], Observation: r.Observation()})
		}
	}
	if figures == nil {
		return nil, noFigures
	}
	return publishedSeries{dataHead: sel.head(c, ""), AreaCode: place.code, Series: figures}, nil
}
