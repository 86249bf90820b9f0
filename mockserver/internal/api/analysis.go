package api

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

type analysisSource struct {
	DatasetID string `json:"datasetId"`
	partitionChoice
}

// analysisTerms describe an approved conversion.
type analysisTerms struct {
	Basis      string         `json:"basis"`
	Source     analysisSource `json:"source"`
	Conversion crosswalkRef   `json:"conversion"`
	Note       string         `json:"note"`
}

func termsOf(a world.Analysis) *analysisTerms {
	p := a.Source
	source := analysisSource{
		DatasetID: p.Dataset,
		partitionChoice: partitionChoice{
			Geography: p.Geography.Type, CodeYear: p.Geography.CodeYear, Periods: p.Periods,
		},
	}
	return &analysisTerms{
		Basis: world.Derived, Source: source, Conversion: crosswalkRefOf(a.Crosswalk), Note: world.Note,
	}
}

type analysisEntry struct {
	side
	MeasureID string `json:"measureId"`
	*analysisTerms
}

type analysisList struct {
	AnalysisGeographies []analysisEntry `json:"analysisGeographies"`
}

func (c *Call) listAnalyses() (*Reply, error) {
	analyses := c.world.Analyses()
	if id := c.query.Get("measure"); id != "" {
		s, err := c.oneSeries(id)
		if err != nil {
			return nil, err
		}
		analyses = narrow(analyses, func(a world.Analysis) bool { return slices.Contains(s, a.Source) })
	}
	entries := []analysisEntry{}
	for _, a := range analyses {
		id := a.Source.Measure.ID
		if c.query.Get("measure") == "" { // the service gives a public id only to a query that has one
			id = a.Source.SeriesID
		}
		entries = append(entries, analysisEntry{side: sideOf(a.Crosswalk.To), MeasureID: id, analysisTerms: termsOf(a)})
	}
	return c.ok(analysisList{AnalysisGeographies: entries})
}

// analysisFor returns the approved conversion of one of the query's sources onto a release.
func (c *Call) analysisFor(s world.Series, to side) (world.Analysis, bool) {
	sources := c.sourcesOf(s, "")
	for _, a := range c.world.Analyses() {
		if slices.Contains(sources, a.Source) && sideOf(a.Crosswalk.To) == to {
			return a, true
		}
	}
	return world.Analysis{}, false
}

const noAnalysis = "No conversion of that source onto that release is approved. " +
	"/v1/analysis-geographies lists those that are."

// analysisHead begins an answer about a conversion, which is a 200 even if there is none.
type analysisHead struct {
	Status            string `json:"status"`
	MeasureID         string `json:"measureId"`
	AnalysisGeography side   `json:"analysisGeography"`
	Period            string `json:"period,omitempty"`
	AreaCode          string `json:"areaCode,omitempty"`
	Reason            string `json:"reason,omitempty"`
}

type saferAlternative struct {
	Kind   string `json:"kind"`
	Href   string `json:"href"`
	Reason string `json:"reason"`
}

type expectedSize struct {
	TargetAreaCount   int `json:"targetAreaCount"`
	CoveredAreaCount  int `json:"coveredAreaCount"`
	OutputRecordCount int `json:"outputRecordCount"`
}

type analysisPlan struct {
	analysisHead
	*analysisTerms
	Aggregation       world.Aggregation  `json:"aggregation"`
	ExpectedSize      expectedSize       `json:"expectedSize"`
	SaferAlternatives []saferAlternative `json:"saferAlternatives"`
	Result            string             `json:"result"`
}

func (c *Call) planAnalysis() (*Reply, error) {
	to, err := c.sideParameter("to")
	err = cmp.Or(c.requireAll("measure", "period", "geography", "codeYear"), err)
	if err != nil {
		return nil, err
	}
	s, err := c.oneSeries(c.query.Get("measure"))
	if err != nil {
		return nil, err
	}
	period := c.query.Get("period")
	head := analysisHead{
		Status: "not-comparable", MeasureID: s[0].Measure.ID, AnalysisGeography: to, Period: period,
		Reason: noAnalysis,
	}
	a, approved := c.analysisFor(s, to)
	if !approved {
		return c.ok(head)
	}
	if !c.hasPeriod(a.Source) {
		head.Reason = "The source has only the periods " + strings.Join(a.Source.Periods, ", ") + "."
		return c.ok(head)
	}
	rows, err := a.Source.Rows()
	if err != nil {
		return nil, err
	}
	result, err := a.Crosswalk.Path().Convert(rows[slices.Index(a.Source.Periods, period)])
	if err != nil {
		return nil, err
	}
	head.Status = "available"
	head.Reason = ""
	return c.ok(analysisPlan{
		analysisHead:  head,
		analysisTerms: termsOf(a),
		Aggregation:   a.Source.Measure.Aggregation,
		ExpectedSize: expectedSize{
			TargetAreaCount: len(a.Crosswalk.To.Areas()), CoveredAreaCount: len(result.Records),
			OutputRecordCount: len(result.Records),
		},
		SaferAlternatives: []saferAlternative{
			{
				"source-exact", dataLink(a.Source, "", url.Values{"period": {period}}),
				"The published figures need no conversion.",
			},
		},
		Result: dataLink(a.Source, "/convert", url.Values{
			"period": {period}, "crosswalk": {a.Crosswalk.ID},
		}),
	})
}

// placeCode returns the code in the query's place, which may be a reference.
func (c *Call) placeCode() string {
	text := strings.TrimSpace(c.query.Get("place"))
	return text[strings.LastIndex(text, "/")+1:]
}

type convertedFigure struct {
	Period string `json:"period"`
	world.Converted
	Basis string `json:"basis"`
}

type convertedSeries struct {
	dataHead
	Status            string            `json:"status"`
	Basis             string            `json:"basis"`
	AreaCode          string            `json:"areaCode"`
	AnalysisGeography side              `json:"analysisGeography"`
	Conversion        crosswalkRef      `json:"conversion"`
	Series            []convertedFigure `json:"series"`
}

// convertedSeries answers series?to=, through an approved conversion.
func (c *Call) convertedSeries(s world.Series) (any, error) {
	to, err := c.sideParameter("to")
	if err != nil {
		return nil, err
	}
	c.useMap()
	code := c.placeCode()
	a, approved := c.analysisFor(s, to)
	if !approved {
		return analysisHead{
			Status: "not-comparable", MeasureID: s[0].Measure.ID, AnalysisGeography: to, AreaCode: code,
			Reason: noAnalysis,
		}, nil
	}
	sel, err := c.selectionOf(s, a.Source)
	if err != nil {
		return nil, err
	}
	var figures []convertedFigure
	for i, records := range sel.all {
		share, _, err := convertOnto(a.Crosswalk.Path(), records, code)
		if err != nil {
			return nil, conversionProblem(err) // a breakdown needs it as a problem
		}
		if share != nil {
			figures = append(figures, convertedFigure{Period: sel.Periods[i], Converted: *share, Basis: world.Derived})
		}
	}
	if figures == nil {
		return nil, notFound("No figure of %s converts onto %q.", s[0].Measure.ID, code)
	}
	head := sel.head(c, "")
	head.Provenance.Transformation.Status = "applied"
	return convertedSeries{
		dataHead:          head,
		Status:            "available",
		Basis:             world.Derived,
		AreaCode:          code,
		AnalysisGeography: to,
		Conversion:        crosswalkRefOf(a.Crosswalk),
		Series:            figures,
	}, nil
}

// convertOnto returns what one area receives from a conversion, or nil, and the method.
func convertOnto(path *world.Path, records []world.Record, code string) (*world.Converted, string, error) {
	result, err := path.Convert(records)
	if i := slices.IndexFunc(result.Records, func(r world.Converted) bool { return r.AreaCode == code }); i >= 0 {
		return &result.Records[i], result.Method, nil
	}
	return nil, "", err
}
