package atlas

import (
	"context"
	"iter"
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
	found := CrosswalkPaths{nil, data.Status, data.Reason, data.MeasureReadiness.Status, data.MeasureReadiness.Reason}
	for _, listed := range data.Paths {
		path := listed.CrosswalkPath
		path.Trust, path.Operations = listed.Trust.Level, listed.Operations.Permitted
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
	r = r.withReleases("from", BoundaryReleaseID{q.Area.Geography, q.Area.BoundaryRelease})
	data, resp, err := fetch[struct {
		Target  BoundaryReleaseID
		Matches []struct {
			CrosswalkRecord
			Crosswalk, Path struct{ ID string }
		}
	}](ctx, c, r.withReleases("to", q.To))
	var translations []Translation
	for _, match := range data.Matches {
		translations = append(translations, Translation{match.CrosswalkRecord, data.Target, match.Crosswalk.ID, match.Path.ID})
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
func (c *Client) RelationshipCoverage(ctx context.Context, q RelationshipCoverageQuery) (RelationshipCoverage, *Response, error) {
	r := route("/relationships").with("geography", q.Geography).with("relation", q.Relation).withInt("limit", q.Limit)
	coverage, resp, err := fetch[RelationshipCoverage](ctx, c, r.withRelease("release", BoundaryReleaseID{q.Geography, q.BoundaryRelease}))
	coverage.Uncovered = coverage.areas(coverage.Uncovered)
	return coverage, resp, err
}

// Analysis is a conversion of a measure that the service has reviewed. Pass its
// Crosswalk or Path to [Client.Convert], or its To to [Client.Series].
type Analysis struct {
	Measure   string            `json:"measure"`
	Dataset   string            `json:"dataset"`
	From      SourceGeography   `json:"from"`
	Periods   []string          `json:"periods"`
	To        BoundaryReleaseID `json:"to"`
	Crosswalk string            `json:"crosswalk,omitempty"`
	Path      string            `json:"path,omitempty"` // in place of Crosswalk, if it takes several
	Note      string            `json:"note"`
}

// analysisAnswer is what the list and a plan both say of an [Analysis].
type analysisAnswer struct {
	MeasureID, Note string
	Source          struct {
		DatasetID, Geography string
		CodeYear             int
		Periods              []string
	}
	Conversion struct{ ID, Method string }
}

func (a analysisAnswer) analysis(to BoundaryReleaseID) Analysis {
	s := a.Source
	analysis := Analysis{Measure: a.MeasureID, Dataset: s.DatasetID, From: SourceGeography{s.Geography, s.CodeYear}, Periods: s.Periods, To: to, Note: a.Note}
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

// Analyses lists the reviewed conversions, for 1 token.
func (c *Client) Analyses(ctx context.Context, q AnalysisQuery) ([]Analysis, *Response, error) {
	data, resp, err := fetch[struct {
		AnalysisGeographies []struct {
			analysisAnswer
			BoundaryReleaseID
		}
	}](ctx, c, route("/analysis-geographies").with("measure", q.Measure).withSeries("", 0, q.Dimensions).with("datasetId", q.Dataset))
	var analyses []Analysis
	for _, listed := range data.AnalysisGeographies {
		analyses = append(analyses, listed.analysis(listed.BoundaryReleaseID))
	}
	return analyses, resp, err
}

// AnalysisPlanQuery picks one period of a measure, and the areas to move it
// onto. The server picks none of these but the Dimensions and Dataset.
type AnalysisPlanQuery struct {
	Measure    string
	Geography  string // of the source
	CodeYear   int
	Period     string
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
	r := route("/analysis:plan").with("measure", q.Measure).withSeries(q.Geography, q.CodeYear, q.Dimensions).
		with("period", q.Period).with("datasetId", q.Dataset)
	data, resp, err := fetch[struct {
		analysisAnswer
		AnalysisGeography BoundaryReleaseID
		Status, Reason    string
		ExpectedSize      struct{ TargetAreaCount, CoveredAreaCount int }
	}](ctx, c, r.withReleases("to", q.To))
	size := data.ExpectedSize
	return AnalysisPlan{data.analysis(data.AnalysisGeography), data.Status, data.Reason, size.TargetAreaCount, size.CoveredAreaCount}, resp, err
}

// ConvertQuery picks one period of a measure that adds up, and the way to other
// areas. The server picks none of these but the Dimensions.
type ConvertQuery struct {
	Measure    string
	Geography  string // of the source
	CodeYear   int
	Period     string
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
	InputAreaCount    int     `json:"inputAreaCount"` // the source areas that went into it
	Method            string  `json:"method"`         // "exact", or an estimate: "area-weighted" or "population-weighted"
}

// Convert lists a measure's figures moved onto other areas, with their total
// kept. [Client.CrosswalkPaths] finds the ways between two releases. It costs 1
// token for 500 areas.
func (c *Client) Convert(ctx context.Context, q ConvertQuery) iter.Seq2[ConvertedValue, error] {
	r := route("/data/{measure}/convert", q.Measure).withSeries(q.Geography, q.CodeYear, q.Dimensions).
		with("period", q.Period).with("crosswalk", q.Crosswalk).with("path", q.Path)
	type head struct {
		Period          string
		TargetGeography struct{ Type, BoundaryRelease string }
		Conversion      struct{ Method string }
	}
	return records(c.pages(ctx, r, q.ListOptions), func(page head, v ConvertedValue) ConvertedValue {
		v.Geography, v.BoundaryRelease = page.TargetGeography.Type, page.TargetGeography.BoundaryRelease
		v.Period, v.Method = page.Period, page.Conversion.Method
		return v
	})
}
