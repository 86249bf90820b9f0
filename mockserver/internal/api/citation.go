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
		if !slices.ContainsFunc(c.world.Steps(r), func(s world.Step) bool { return s.Crosswalk == x && s.Targets(a) != nil }) {
			return nil, notApplicable(id, a)
		}
		crosswalks = append(crosswalks, x)
	}
	measures, datasets := []citedMeasure{}, []string{}
	for _, id := range c.list("measure") {
		cited, err := c.citeMeasure(id, a)
		if err != nil {
			return nil, err
		}
		measures = append(measures, cited)
		datasets = append(datasets, each(cited.Sources, func(s citedSource) string { return s.Dataset.ID })...)
	}
	return &citation{
		c.credits(datasets, []*world.Release{r}, crosswalks), releaseEntryOf(r), offered(areaHref(r, a) + "/geometry"),
		measures, each(crosswalks, crosswalkHeadOf),
	}, nil
}

// citeMeasure lists the sources of a measure that have a figure for an area.
func (c *Call) citeMeasure(id string, a *world.Area) (cited citedMeasure, err error) {
	series, err := c.oneSeries(id)
	if err != nil {
		return cited, err
	}
	for _, p := range c.sourcesOf(series, "") {
		periods, err := periodsWith(p, a)
		if err != nil {
			return cited, err
		}
		if periods == nil {
			continue
		}
		cited.link, cited.Label = link{p.Measure.ID, "/v1/measures/" + p.Measure.ID}, p.Measure.Label
		cited.Sources = append(cited.Sources, citedSource{
			link{p.Dataset, "/v1/datasets/" + p.Dataset}, p.Geography,
			each(periods, func(period string) citedPeriod { return citedPeriod{period, p.Artifact} }),
		})
	}
	if cited.Sources == nil {
		return cited, notApplicable(id, a)
	}
	return cited, nil
}
