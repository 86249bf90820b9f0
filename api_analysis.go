package atlas

import "context"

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
	}](ctx, c, c.withReleases(ctx, r, "to", q.To))
	size := data.ExpectedSize
	return AnalysisPlan{data.analysis(data.AnalysisGeography), data.Status, data.Reason, size.TargetAreaCount, size.CoveredAreaCount}, resp, err
}
