package api

import (
	"cmp"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// conversionPath returns the query's crosswalk, as a path of one step, or its path.
func (c *Call) conversionPath() (*world.Path, error) {
	crosswalk, id := c.query.Get("crosswalk"), c.query.Get("path")
	if (crosswalk == "") == (id == "") {
		return nil, invalidQuery("Give one of crosswalk and path.")
	}
	c.useMap()
	if crosswalk != "" {
		x, err := c.findCrosswalk(crosswalk)
		if err != nil {
			return nil, err
		}
		return x.Path(), nil
	}
	if path := c.world.Path(id); path != nil {
		return path, nil
	}
	return nil, notFound("There is no path %q.", id)
}

// checkSource refuses a path that does not start at a table's geography.
func checkSource(path *world.Path, t periodTable) error {
	if t.selection == nil || path.From().Geography.ID == t.Geography.Type {
		return nil
	}
	return notConvertible("Operation Not Supported", "crosswalk-geography-mismatch",
		"The conversion starts at %s, not at %s.", path.From().Geography.ID, t.Geography.Type)
}

type conversionEntry struct {
	Crosswalk         *crosswalkRef    `json:"crosswalk,omitempty"`
	Path              *conversionRoute `json:"path,omitempty"`
	Method            string           `json:"method"`
	InputRecordCount  int              `json:"inputRecordCount"`
	OutputRecordCount int              `json:"outputRecordCount"`
	Note              string           `json:"note"`
}

type conversionRoute struct {
	ID      string           `json:"id"`
	Purpose string           `json:"purpose"`
	Origin  string           `json:"origin"`
	Quality string           `json:"quality"`
	Steps   []conversionStep `json:"steps"`
}

type conversionStep struct {
	Direction string       `json:"direction"`
	Crosswalk crosswalkRef `json:"crosswalk"`
}

type conversionPage struct {
	dataHead
	TargetGeography map[string]string `json:"targetGeography"`
	Aggregation     *struct{}         `json:"aggregation"`
	Conversion      conversionEntry   `json:"conversion"`
	Records         []world.Converted `json:"records"`
}

func (c *Call) convertMeasure() (*Reply, error) {
	s, err := c.oneSeries(c.vars["measure"])
	err = cmp.Or(err, c.refuse("release"), c.requireAll("period", "geography", "codeYear"))
	if err != nil {
		return nil, err
	}
	path, pathErr := c.conversionPath()
	t, tableErr := c.selectTable(s, "")
	if err := cmp.Or(pathErr, tableErr); err != nil {
		return nil, err
	}
	if t.Measure.Aggregation.Kind != world.Extensive {
		return nil, cannotCombine(t.Measure)
	}
	if err := checkSource(path, t); err != nil {
		return nil, err
	}
	result, err := path.Convert(t.records)
	if err != nil {
		return nil, err
	}
	page, next, err := paginate(c, result.Records, usualPage)
	if err != nil {
		return nil, err
	}

	how := conversionEntry{
		Method: result.Method, InputRecordCount: len(t.records), OutputRecordCount: len(result.Records),
		Note: world.Note,
	}
	if c.query.Get("crosswalk") != "" {
		how.Crosswalk = new(crosswalkRefOf(path.Steps[0].Crosswalk))
	} else {
		how.Path = &conversionRoute{
			ID: path.ID, Purpose: path.Purpose, Origin: path.Origin, Quality: path.Quality(),
		}
		for _, step := range path.Steps {
			how.Path.Steps = append(how.Path.Steps, conversionStep{
				Direction: step.Direction(), Crosswalk: crosswalkRefOf(step.Crosswalk),
			})
		}
	}
	head := t.head(c, t.period)
	head.Provenance.Transformation.Status = "applied"
	return c.okPage(conversionPage{
		dataHead:        head,
		TargetGeography: map[string]string{"type": path.To().Geography.ID, "boundaryRelease": path.To().ID},
		Aggregation:     nil,
		Conversion:      how,
		Records:         page,
	}, next)
}

// requireAll refuses a query that lacks any of some parameters.
func (c *Call) requireAll(names ...string) error {
	for _, name := range names {
		if _, err := c.required(name); err != nil {
			return err
		}
	}
	return nil
}
