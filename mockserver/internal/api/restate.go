package api

import (
	"cmp"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// A restatedFigure is one period of a series on a release of the caller's choice.
type restatedFigure struct {
	Period   string          `json:"period"`
	Value    float64         `json:"value"`
	Status   string          `json:"status"`
	Interval *world.Interval `json:"confidenceInterval,omitempty"`
	Method   string          `json:"method"` // "native", "exact" or "weighted"
}

type seriesGap struct {
	Period  string                  `json:"period"`
	Sources []world.SourceGeography `json:"sources"`
}

// A restatement is one dataset's figures for an area.
type restatement struct {
	DatasetID string           `json:"datasetId"`
	Series    []restatedFigure `json:"series"`
	Gaps      []seriesGap      `json:"gaps"`
}

type seriesWarning struct {
	Code    string   `json:"code"`
	Message string   `json:"message"`
	Periods []string `json:"periods"`
}

type restatementSummary struct {
	Periods        int             `json:"periods"`
	First          *string         `json:"first"`
	Last           *string         `json:"last"`
	Native         int             `json:"native"`
	Exact          int             `json:"exact"`
	Weighted       int             `json:"weighted"`
	Gaps           int             `json:"gaps"`
	ConvertedShare float64         `json:"convertedShare"`
	Warnings       []seriesWarning `json:"warnings"`
}

type seriesOrigin struct {
	AtlasRelease link   `json:"atlasRelease"`
	Dataset      link   `json:"dataset"`
	Note         string `json:"note"`
}

type restatedSeries struct {
	assumptions
	Measure  dataMeasure `json:"measure"`
	AreaCode string      `json:"areaCode"`
	AreaName string      `json:"areaName"`
	On       side        `json:"on"`
	restatement
	Summary    restatementSummary `json:"summary"`
	Provenance seriesOrigin       `json:"provenance"`
}

// restatedSeries answers series?on=, from the dataset that gives the most figures.
func (c *Call) restatedSeries(s world.Series) (any, error) {
	on, err := c.sideParameter("on")
	if err != nil {
		return nil, err
	}
	r, m := c.world.ReleaseByRef(on.Geography+"/"+on.BoundaryRelease), s[0].Measure
	standard := []string{world.LocalAuthority, world.Ward, world.Constituency, world.LSOA}
	if r == nil || !slices.Contains(standard, on.Geography) || (r != r.Geography.Latest() && m.ID != "population") {
		return nil, unsupported("Series are restated only on the latest releases of %s.", strings.Join(standard, ", "))
	}
	if m.ValueKind == "categorical" {
		return nil, unsupported("A category cannot be restated.")
	}
	c.useMap()
	area := r.Find(c.placeCode())
	if area == nil {
		return nil, notFound("%s has no area %q.", r.Ref(), c.placeCode())
	}

	datasets := map[string]world.Series{}
	for _, p := range s {
		if cmp.Or(c.query.Get("datasetId"), p.Dataset) == p.Dataset {
			datasets[p.Dataset] = append(datasets[p.Dataset], p)
		}
	}
	var best restatement
	for _, sources := range world.SortedValues(datasets) {
		next, err := c.restate(sources, r, area.Code)
		if err != nil {
			return nil, err
		}
		if best.DatasetID == "" || len(next.Series) > len(best.Series) {
			best = next
		}
	}
	assumed := c.assume(s)
	if len(datasets) > 1 {
		assumed.Defaults["datasetId"] = best.DatasetID
	}
	return restatedSeries{
		assumptions: assumed,
		Measure:     describeSeries(s),
		AreaCode:    area.Code,
		AreaName:    area.Name,
		On:          on,
		restatement: best,
		Summary:     best.summary(),
		Provenance: seriesOrigin{
			AtlasRelease: link{ID: c.world.ReleaseID, Href: "/v1/atlas-release"},
			Dataset:      link{ID: best.DatasetID, Href: "/v1/datasets/" + best.DatasetID}, Note: world.Note,
		},
	}, nil
}

// restate takes each period from the source that needs the least conversion.
func (c *Call) restate(sources world.Series, on *world.Release, code string) (restatement, error) {
	methods := []string{"native", "exact", "weighted", ""}
	figures, published := map[string]restatedFigure{}, map[string][]world.SourceGeography{}
	for _, p := range sources {
		rows, err := p.Rows()
		if err != nil {
			return restatement{}, err
		}
		for i, period := range p.Periods {
			published[period] = append(published[period], p.Geography)
			figure := c.restateFigure(p, rows[i], on, code)
			figure.Period = period
			if slices.Index(methods, figure.Method) < slices.Index(methods, figures[period].Method) {
				figures[period] = figure
			}
		}
	}
	result := restatement{DatasetID: sources[0].Dataset, Series: world.SortedValues(figures), Gaps: []seriesGap{}}
	for _, period := range world.SortedKeys(published) {
		if figures[period].Method == "" {
			result.Gaps = append(result.Gaps, seriesGap{Period: period, Sources: published[period]})
		}
	}
	return result, nil
}

// restateFigure returns a figure with no method if the records cannot give one.
func (c *Call) restateFigure(
	p *world.Partition, records []world.Record, on *world.Release, code string,
) restatedFigure {
	home := c.world.Home(p)
	if r := findRecord(records, code); r != nil && p.Geography.Type == on.Geography.ID {
		figure := restatedFigure{Value: r.Value, Status: r.Observation().Status, Interval: r.Interval, Method: "native"}
		if on != home {
			figure.Status = world.Derived
			figure.Method = "exact" // carried over, as the area has not changed
		}
		return figure
	}
	if home == nil || p.Measure.Aggregation.Kind != world.Extensive {
		return restatedFigure{}
	}
	for _, path := range narrow(c.world.Paths(home), func(path *world.Path) bool { return path.To() == on }) {
		switch share, method, _ := convertOnto(path, records, code); { // a path that fails leaves a gap
		case share == nil:
		case method == "exact":
			return restatedFigure{Value: share.Value, Status: world.Derived, Method: "exact"}
		default:
			return restatedFigure{Value: share.Value, Status: world.Derived, Method: "weighted"}
		}
	}
	return restatedFigure{}
}

func (r restatement) summary() restatementSummary {
	periods := map[string][]string{} // by method
	for _, figure := range r.Series {
		periods[figure.Method] = append(periods[figure.Method], figure.Period)
	}
	for _, gap := range r.Gaps {
		periods["gaps"] = append(periods["gaps"], gap.Period)
	}
	s := restatementSummary{
		Periods: len(r.Series), Native: len(periods["native"]), Exact: len(periods["exact"]),
		Weighted: len(periods["weighted"]),
		Gaps:     len(r.Gaps), Warnings: []seriesWarning{},
	}
	if s.Periods > 0 {
		s.First = &r.Series[0].Period
		s.Last = &r.Series[s.Periods-1].Period
		s.ConvertedShare = float64(s.Exact+s.Weighted) / float64(s.Periods)
	}
	for _, w := range []seriesWarning{
		{"weighted", "These figures are estimates, shared out from areas that were split.", periods["weighted"]},
		{"gaps", "These periods are published, but give no figure on this release.", periods["gaps"]},
	} {
		if w.Periods != nil {
			s.Warnings = append(s.Warnings, w)
		}
	}
	return s
}
