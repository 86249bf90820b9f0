package atlas

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
)

// Crosswalk maps the areas of one boundary release onto those of another.
type Crosswalk struct {
	ID          string        `json:"id"`
	From        CrosswalkSide `json:"from"`
	To          CrosswalkSide `json:"to"`
	Method      string        `json:"method"`  // such as "official-lookup" or "area-overlap"
	Quality     string        `json:"quality"` // "publisher-supplied" or "derived"
	RecordCount int           `json:"recordCount"`
}

// CrosswalkSide is one end of a [Crosswalk].
type CrosswalkSide = BoundaryReleaseID

// CrosswalkRecord is where one area maps to.
type CrosswalkRecord struct {
	Source  CrosswalkArea   `json:"source"`
	Targets []CrosswalkArea `json:"targets"`
}

// CrosswalkArea is an area in a [CrosswalkRecord].
type CrosswalkArea struct {
	Code   string   `json:"code"`
	Labels []string `json:"labels"`
	Weight float64  `json:"weight,omitempty"` // a target's share of the source, if the crosswalk has weights
}

// CrosswalkRow is one pair of areas in a crosswalk's [Lookup].
type CrosswalkRow struct {
	SourceCode   string   `json:"sourceCode"`
	SourceLabels []string `json:"sourceLabels"`
	TargetCode   string   `json:"targetCode"`
	TargetLabels []string `json:"targetLabels"`
	Weight       float64  `json:"weight,omitempty"`
}

// Crosswalks lists every crosswalk.
func (c *Client) Crosswalks(ctx context.Context) ([]Crosswalk, *Response, error) {
	return fetch[[]Crosswalk](ctx, c, route("/crosswalks"))
}

// CrosswalkQuery picks a crosswalk, or some of its records.
type CrosswalkQuery struct {
	Crosswalk string
	Source    string // only this area's
	ListOptions
}

// CrosswalkDescription is a [Crosswalk] with its weighting, but no RecordCount.
type CrosswalkDescription struct {
	Crosswalk
	Weighting Weighting `json:"weighting"`
}

// Weighting says how a [Crosswalk] shares an area out between its targets.
type Weighting struct {
	Status string `json:"status"`          // "provided", "not-provided" or "not-applicable"
	Basis  string `json:"basis,omitempty"` // "area" or "population"
}

// DescribeCrosswalk describes q.Crosswalk, for 1 token.
func (c *Client) DescribeCrosswalk(ctx context.Context, q CrosswalkQuery) (CrosswalkDescription, *Response, error) {
	return fetch[CrosswalkDescription](ctx, c, route("/crosswalks/{crosswalk}", q.Crosswalk))
}

// CrosswalkRecords lists a crosswalk's records. For all of a large one,
// [LookupRows] with the id "crosswalk-" + ID is cheaper.
func (c *Client) CrosswalkRecords(ctx context.Context, q CrosswalkQuery) iter.Seq2[CrosswalkRecord, error] {
	r := route("/crosswalks/{crosswalk}/records", q.Crosswalk).with("source", q.Source)
	return Items[CrosswalkRecord](c.pages(ctx, r, q.ListOptions), "")
}

// Purpose is what a way between two releases is good for.
type Purpose string

// The purposes. Where a query has none, the server takes PurposeMembership.
const (
	PurposeIdentity   Purpose = "identity"   // the same area under another code
	PurposeMembership Purpose = "membership" // whole areas inside others
	PurposeApportion  Purpose = "apportion"  // areas shared out by weight
)

// CrosswalkPath is a way from one boundary release to another.
type CrosswalkPath struct {
	ID      string            `json:"id"`
	From    BoundaryReleaseID `json:"from"`
	To      BoundaryReleaseID `json:"to"`
	Purpose Purpose           `json:"purpose"`
	Quality string            `json:"quality"` // as for a [Crosswalk]
	Steps   []PathStep        `json:"steps"`
	// Trust is "verified", "derived", "partial" or "not-built".
	Trust string `json:"trust"`
	// Operations are those that the path permits, such as "weighted-allocation".
	Operations []string `json:"operations"`
}

// PathStep is one crosswalk of a [CrosswalkPath].
type PathStep struct {
	Crosswalk string `json:"crosswalkId"`
	Direction string `json:"direction"` // "forward" or "reverse"
	Method    string `json:"method"`
}

// PathQuery asks for the ways from a boundary release. The fields after To
// need it.
type PathQuery struct {
	From       BoundaryReleaseID
	To         BoundaryReleaseID // by default any, for any purpose
	Purpose    Purpose
	Operation  string            // puts the best path for it first
	Measure    string            // asks if the paths suit it; not with an Operation
	Dimensions map[string]string // a series of the Measure
	Dataset    string            // likewise
}

// CrosswalkPaths is the ways from a boundary release.
type CrosswalkPaths struct {
	Paths         []CrosswalkPath `json:"paths"`
	Status        string          `json:"status"`           // "available", or such as "partial" or "unsupported"
	Reason        string          `json:"reason,omitempty"` // why it is not available
	MeasureStatus string          `json:"measureStatus,omitempty"`
	MeasureReason string          `json:"measureReason,omitempty"`
}

// CrosswalkPaths finds the published ways between releases, for 1 token.
func (c *Client) CrosswalkPaths(ctx context.Context, q PathQuery) (CrosswalkPaths, *Response, error) {
	type rated struct {
		CrosswalkPath
		Trust      struct{ Level string }       `json:"trust"`
		Operations struct{ Permitted []string } `json:"operations"`
	}
	r := route("/relationships").with("purpose", string(q.Purpose)).with("operation", q.Operation).
		with("measure", q.Measure).withSeries("", 0, q.Dimensions).with("datasetId", q.Dataset)
	data, resp, err := fetch[struct {
		From, To            BoundaryReleaseID
		Status, Reason      string
		Paths, Alternatives []rated
		SelectedPath        *rated
		Capabilities        []struct{ Paths []rated }
		MeasureReadiness    struct{ Status, Reason string }
	}](ctx, c, r.withReleases("from", q.From).withReleases("to", q.To))
	if data.SelectedPath != nil {
		data.Paths = append(data.Paths, *data.SelectedPath)
	}
	data.Paths = append(data.Paths, data.Alternatives...)
	for _, capability := range data.Capabilities {
		data.Paths = append(data.Paths, capability.Paths...)
	}
	found := CrosswalkPaths{
		Status:        data.Status,
		Reason:        data.Reason,
		MeasureStatus: data.MeasureReadiness.Status,
		MeasureReason: data.MeasureReadiness.Reason,
	}
	for _, listed := range data.Paths {
		path := listed.CrosswalkPath
		path.From = cmp.Or(path.From, data.From)
		path.To = cmp.Or(path.To, data.To)
		path.Trust = listed.Trust.Level
		path.Operations = listed.Operations.Permitted
		found.Paths = append(found.Paths, path)
	}
	return found, resp, err
}

// TranslateQuery asks what an area is in another release.
type TranslateQuery struct {
	Area    AreaID
	To      BoundaryReleaseID
	Purpose Purpose
}

// Translation is where one way takes an area.
type Translation struct {
	CrosswalkRecord
	To        BoundaryReleaseID `json:"to"`
	Crosswalk string            `json:"crosswalk,omitempty"`
	Path      string            `json:"path,omitempty"` // in place of Crosswalk, if it takes several
}

// Translate maps an area onto another release by each published way, for 1
// token. If there is none, the server answers 422.
func (c *Client) Translate(ctx context.Context, q TranslateQuery) ([]Translation, *Response, error) {
	r := route("/translations").with("code", q.Area.Code).with("purpose", string(q.Purpose))
	r = r.withReleases("from", BoundaryReleaseID{Geography: q.Area.Geography, BoundaryRelease: q.Area.BoundaryRelease})
	data, resp, err := fetch[struct {
		Target  BoundaryReleaseID
		Matches []struct {
			CrosswalkRecord
			Crosswalk, Path struct{ ID string }
		}
	}](ctx, c, r.withReleases("to", q.To))
	var translations []Translation
	for _, match := range data.Matches {
		translations = append(translations, Translation{
			CrosswalkRecord: match.CrosswalkRecord,
			To:              data.Target,
			Crosswalk:       match.Crosswalk.ID,
			Path:            match.Path.ID,
		})
	}
	return translations, resp, err
}

// RelationshipCoverageQuery picks the links of a boundary release.
type RelationshipCoverageQuery struct {
	Geography       string
	BoundaryRelease string // by default the latest
	Relation        string // only links of this kind, such as "within"
	Limit           int    // of Uncovered: by default 25, and at most 100
}

// RelationshipCoverage says how many of a release's areas the crosswalks link.
type RelationshipCoverage struct {
	BoundaryReleaseID
	Status           string         `json:"status"`
	AreaCount        int            `json:"areaCount"`
	RelatedAreaCount int            `json:"relatedAreaCount"`
	ByRelation       map[string]int `json:"byRelation"` // the links of each kind
	Crosswalks       []string       `json:"crosswalkIds"`
	Uncovered        []Area         `json:"uncoveredAreas"`
}

// RelationshipCoverage audits the links of a release, for 1 token.
func (c *Client) RelationshipCoverage(
	ctx context.Context, q RelationshipCoverageQuery,
) (RelationshipCoverage, *Response, error) {
	r := route("/relationships").with("geography", q.Geography).with("relation", q.Relation).withInt("limit", q.Limit)
	coverage, resp, err := fetch[RelationshipCoverage](ctx, c,
		r.withRelease("release", BoundaryReleaseID{Geography: q.Geography, BoundaryRelease: q.BoundaryRelease}))
	coverage.Uncovered = coverage.areas(coverage.Uncovered)
	return coverage, resp, err
}

// Analysis is a conversion of a measure that the service has reviewed. Pass its
// Crosswalk or Path to [Client.Convert], or its To to [Client.Series].
type Analysis struct {
	Measure    string            `json:"measure"`
	Dimensions map[string]string `json:"dimensions,omitempty"` // of the series
	Dataset    string            `json:"dataset"`
	From       SourceGeography   `json:"from"`
	Periods    []string          `json:"periods"`
	To         BoundaryReleaseID `json:"to"`
	Crosswalk  string            `json:"crosswalk,omitempty"`
	Path       string            `json:"path,omitempty"` // in place of Crosswalk, if it takes several
	Note       string            `json:"note"`
}

// analysisAnswer is what the list and a plan both say of an [Analysis].
type analysisAnswer struct {
	MeasureID, Note string
	Source          struct {
		DatasetID, Geography string
		CodeYear             int
		Periods              []string
	}
	Conversion conversionAnswer
}

// conversionAnswer is how the server names a crosswalk, or a path with its steps.
type conversionAnswer struct {
	ID, Method string
	Steps      []conversionStep
}

type conversionStep struct {
	Direction string
	Crosswalk struct{ ID string }
}

func (c conversionAnswer) steps() []conversionStep {
	if len(c.Steps) > 0 {
		return c.Steps
	}
	var only conversionStep
	only.Crosswalk.ID = c.ID
	return []conversionStep{only}
}

func (a analysisAnswer) analysis(dimensions map[string]string, to BoundaryReleaseID) Analysis {
	analysis := Analysis{
		Measure:    a.MeasureID,
		Dimensions: dimensions,
		Dataset:    a.Source.DatasetID,
		From:       SourceGeography{Type: a.Source.Geography, CodeYear: a.Source.CodeYear},
		Periods:    a.Source.Periods,
		To:         to,
		Note:       a.Note,
	}
	if a.Conversion.Method == "relationship-path" {
		analysis.Path = a.Conversion.ID
	} else {
		analysis.Crosswalk = a.Conversion.ID
	}
	return analysis
}

// AnalysisQuery narrows the list of analyses to one series of a measure.
type AnalysisQuery struct {
	Measure    string
	Dimensions map[string]string
	Dataset    string
}

// Analyses lists the reviewed conversions, for 1 token, or 3 with no Measure.
func (c *Client) Analyses(ctx context.Context, q AnalysisQuery) ([]Analysis, *Response, error) {
	r := route("/analysis-geographies").with("measure", q.Measure).withSeries("", 0, q.Dimensions).
		with("datasetId", q.Dataset)
	return inOneRelease(ctx, func(ctx context.Context) (analyses []Analysis, resp *Response, err error) {
		data, resp, err := fetch[struct {
			AnalysisGeographies []struct {
				analysisAnswer
				BoundaryReleaseID
			}
		}](ctx, c, r)
		for _, listed := range data.AnalysisGeographies {
			analyses = append(analyses, listed.analysis(q.Dimensions, listed.BoundaryReleaseID))
		}
		if q.Measure == "" && len(analyses) > 0 {
			if err := c.nameMeasures(ctx, analyses); err != nil {
				return nil, resp, err
			}
		}
		return analyses, resp, err
	})
}

// nameMeasures replaces the ids of exports, which the whole list has and no
// other route takes, with measures and their members.
func (c *Client) nameMeasures(ctx context.Context, analyses []Analysis) error {
	index, err := c.seriesIndex(ctx)
	for i, a := range analyses {
		for _, e := range index.exports {
			match, matched := index.matches[e.ID]
			if !matched || e.MeasureID != a.Measure || e.DatasetID != a.Dataset {
				continue
			}
			analyses[i].Measure = match.Measure
			if match.Series != nil && len(match.Series.Dimensions) > 0 {
				analyses[i].Dimensions = match.Series.Dimensions
			}
		}
	}
	return err
}

// AnalysisPlanQuery picks one period of a measure, and the areas to move it
// onto. The server picks none of these but the Dimensions and Dataset.
type AnalysisPlanQuery struct {
	Measure    string
	Geography  string // of the source
	CodeYear   int
	Period     string // or [Latest], for 1 token more
	Dimensions map[string]string
	Dataset    string
	To         BoundaryReleaseID
}

// AnalysisPlan says whether a conversion has been reviewed, and what it gives.
type AnalysisPlan struct {
	Analysis
	Status           string `json:"status"`           // "available" or "not-comparable"
	Reason           string `json:"reason,omitempty"` // why it is not comparable
	TargetAreaCount  int    `json:"targetAreaCount,omitempty"`
	CoveredAreaCount int    `json:"coveredAreaCount,omitempty"` // the target areas that would get a figure
}

// PlanAnalysis checks a conversion without reading any figure, for 1 token.
func (c *Client) PlanAnalysis(ctx context.Context, q AnalysisPlanQuery) (AnalysisPlan, *Response, error) {
	source := sourceQuery{measure: q.Measure, geography: q.Geography, codeYear: q.CodeYear, dataset: q.Dataset}
	r := route("/analysis:plan").with("measure", q.Measure).withSeries(q.Geography, q.CodeYear, q.Dimensions).
		withPeriod(q.Period, source, q.Dimensions).with("datasetId", q.Dataset).withReleases("to", q.To)
	data, resp, err := fetch[struct {
		analysisAnswer
		AnalysisGeography BoundaryReleaseID
		Status, Reason    string
		ExpectedSize      struct{ TargetAreaCount, CoveredAreaCount int }
	}](ctx, c, r)
	return AnalysisPlan{
		Analysis:         data.analysis(q.Dimensions, data.AnalysisGeography),
		Status:           data.Status,
		Reason:           data.Reason,
		TargetAreaCount:  data.ExpectedSize.TargetAreaCount,
		CoveredAreaCount: data.ExpectedSize.CoveredAreaCount,
	}, resp, err
}

// ConvertQuery picks one period of a measure that adds up, and the way to other
// areas. The server picks none of these but the Dimensions.
type ConvertQuery struct {
	Measure    string
	Geography  string // of the source
	CodeYear   int
	Period     string // or [Latest], for 1 token more
	Dimensions map[string]string
	Crosswalk  string // the id of a [Crosswalk],
	Path       string // or else of a [CrosswalkPath]
	ListOptions
}

// ConvertedValue is a measure's figure on an area that it is not published for.
type ConvertedValue struct {
	BoundaryReleaseID         // of the area
	AreaCode          string  `json:"areaCode"`
	Period            string  `json:"period"`
	Value             float64 `json:"value"`
	InputAreaCount    int     `json:"inputAreaCount"`    // the source areas that went into it
	Partial           bool    `json:"partial,omitempty"` // some of its source areas had no figure
	Method            string  `json:"method"`            // "exact", "area-weighted" or "population-weighted"
}

// Convert lists a measure's figures moved onto other areas, with their total
// kept. [Client.CrosswalkPaths] finds the ways between two releases. It costs 1
// token for 500 areas. The server does not say which sums are partial, so
// finding those costs 2 more for a Crosswalk, and up to 4 more and 1 for each
// step for a Path. A crosswalk with no [Lookup] is read in pages instead.
func (c *Client) Convert(ctx context.Context, q ConvertQuery) iter.Seq2[ConvertedValue, error] {
	source := sourceQuery{measure: q.Measure, geography: q.Geography, codeYear: q.CodeYear}
	r := route("/data/{measure}/convert", q.Measure).withSeries(q.Geography, q.CodeYear, q.Dimensions).
		withPeriod(q.Period, source, q.Dimensions).with("crosswalk", q.Crosswalk).with("path", q.Path)
	return sequence(func(yield func(ConvertedValue) bool) error {
		var head convertHead
		var isPartial sumTest
		ctx, p, err := begin(ctx, func(ctx context.Context) (*pager, error) {
			p, err := c.startPaging(ctx, r, q.ListOptions, &head)
			if err != nil {
				return nil, err
			}
			figures := ObservationQuery{
				Measure:    q.Measure,
				Geography:  q.Geography,
				CodeYear:   q.CodeYear,
				Period:     head.Period,
				Dimensions: q.Dimensions,
			}
			conversion := conversionAnswer{ID: q.Crosswalk, Steps: head.Conversion.Path.Steps}
			isPartial, err = newSumChecker(c).check(ctx, figures, conversion.steps())
			return p, err
		})
		if err != nil {
			return err
		}
		return yieldRecords(ctx, p, func(v ConvertedValue) bool {
			v.Geography = head.TargetGeography.Type
			v.BoundaryRelease = head.TargetGeography.BoundaryRelease
			v.Period = head.Period
			v.Method = head.Conversion.Method
			v.Partial = isPartial(v.AreaCode, v.InputAreaCount)
			return yield(v)
		})
	})
}

// convertHead is what a page of a conversion says once.
type convertHead struct {
	Period          string
	TargetGeography struct{ Type, BoundaryRelease string }
	Conversion      struct {
		Method string
		Path   struct{ Steps []conversionStep }
	}
}

// A sumTest reports whether the sum of so many areas for a target lacks others.
type sumTest func(target string, inputAreaCount int) (partial bool)

// A sumChecker finds the partial sums of conversions. It reads each crosswalk once.
type sumChecker struct {
	c       *Client
	sources map[conversionStep]map[string][]string // by target
}

func newSumChecker(c *Client) sumChecker {
	return sumChecker{c: c, sources: make(map[conversionStep]map[string][]string)}
}

// check returns the test for some figures that were moved through some steps.
func (s sumChecker) check(ctx context.Context, figures ObservationQuery, steps []conversionStep) (sumTest, error) {
	for _, step := range steps {
		if s.sources[step] != nil {
			continue
		}
		sources, err := s.c.sourcesByTarget(ctx, step.Crosswalk.ID, step.Direction == "reverse")
		if err != nil {
			return nil, err
		}
		s.sources[step] = sources
	}
	if len(steps) == 1 {
		sources := s.sources[steps[0]]
		return func(target string, inputs int) bool { return inputs < len(sources[target]) }, nil
	}

	// The count is only of the last step, so the gaps are followed from the first.
	whole := make(map[string]bool)
	for o, err := range s.c.Observations(ctx, figures) {
		if err != nil {
			return nil, err
		}
		whole[o.AreaCode] = true
	}
	for _, step := range steps {
		next := make(map[string]bool)
		for target, codes := range s.sources[step] {
			next[target] = !slices.ContainsFunc(codes, func(code string) bool { return !whole[code] })
		}
		whole = next
	}
	return func(target string, _ int) bool { return !whole[target] }, nil
}

// sourcesByTarget returns the codes that a crosswalk maps to each area.
func (c *Client) sourcesByTarget(ctx context.Context, crosswalk string, reverse bool) (map[string][]string, error) {
	sources := make(map[string][]string)
	link := func(source, target string) {
		if reverse {
			source, target = target, source
		}
		sources[target] = append(sources[target], source)
	}
	for row, err := range LookupRows[CrosswalkRow](ctx, c, "crosswalk-"+crosswalk) {
		if errors.Is(err, ErrNotFound) { // not every crosswalk has a lookup
			break
		}
		if err != nil {
			return nil, err
		}
		link(row.SourceCode, row.TargetCode)
	}
	if len(sources) > 0 {
		return sources, nil
	}
	for record, err := range c.CrosswalkRecords(ctx, CrosswalkQuery{Crosswalk: crosswalk}) {
		if err != nil {
			return nil, err
		}
		for _, target := range record.Targets {
			link(record.Source.Code, target.Code)
		}
	}
	return sources, nil
}
