package api

import (
	"net/http"
	"slices"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// A citation credits an area, and the measures and crosswalks that the query names.
type citation struct {
	attribution
	Boundary   releaseEntry    `json:"boundary"`
	Geometry   offer           `json:"geometry"`
	Measures   []citedMeasure  `json:"measures"`
	Crosswalks []crosswalkHead `json:"crosswalks"`
}

type citedMeasure struct {
	link
	Label   string        `json:"label"`
	Sources []citedSource `json:"sources"`
}

type citedSource struct {
	Dataset         link                  `json:"dataset"`
	SourceGeography world.SourceGeography `json:"sourceGeography"`
	Periods         []citedPeriod         `json:"periods"`
}

type citedPeriod struct {
	Period   string `json:"period"`
	Artifact string `json:"artifact"`
}

func notApplicable(id string, a *world.Area) *Problem {
	return NewProblem(http.StatusUnprocessableEntity, "Not Applicable To Area", "%s has nothing for %s.", id, a.Code)
}

func (c *Call) citationOf(r *world.Release, a *world.Area) (*citation, error) {
	var crosswalks []*world.Crosswalk
	for _, id := range c.list("crosswalk") {
		x, err := c.findCrosswalk(id)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(c.world.Steps(r), func(s world.Step) bool {
			return s.Crosswalk == x && s.Targets(a) != nil
		}) {
			return nil, notApplicable(id, a)
		}
		crosswalks = append(crosswalks, x)
	}
	series, err := c.namedSeries()
	if err != nil {
		return nil, err
	}
	measures, datasets := []citedMeasure{}, []string{}
	for _, s := range series {
		cited, err := c.citeSeries(s, a)
		if err != nil {
			return nil, err
		}
		measures = append(measures, cited)
		datasets = append(datasets, each(cited.Sources, func(s citedSource) string { return s.Dataset.ID })...)
	}
	return &citation{
		attribution: c.credits(datasets, []*world.Release{r}, crosswalks), Boundary: releaseEntryOf(r),
		Geometry: offered(areaHref(r, a) + "/geometry"),
		Measures: measures, Crosswalks: each(crosswalks, crosswalkHeadOf),
	}, nil
}

// citeSeries lists the sources of a series that have a figure for an area.
func (c *Call) citeSeries(s world.Series, a *world.Area) (citedMeasure, error) {
	m := s[0].Measure
	cited := citedMeasure{link: link{ID: m.ID, Href: "/v1/measures/" + m.ID}, Label: m.Label}
	for _, p := range prefer(s, func(p *world.Partition) bool { return p.Dataset == c.query.Get("datasetId") }) {
		periods, err := periodsWith(p, a)
		if err != nil {
			return cited, err
		}
		if periods == nil {
			continue
		}
		cited.Sources = append(cited.Sources, citedSource{
			Dataset: link{ID: p.Dataset, Href: "/v1/datasets/" + p.Dataset}, SourceGeography: p.Geography,
			Periods: each(periods, func(period string) citedPeriod {
				return citedPeriod{Period: period, Artifact: p.Artifact}
			}),
		})
	}
	if cited.Sources == nil {
		return cited, notApplicable(m.ID, a)
	}
	return cited, nil
}
