package atlas

import (
	"context"
	"strings"
)

// CompareQuery picks two areas in one period of a measure.
type CompareQuery struct {
	Measure    string
	Baseline   string // a code, a name or a place reference
	Place      string // likewise
	Geography  string
	CodeYear   int
	Period     string // by default the latest
	Dimensions map[string]string
}

// Comparison is how one area's figure differs from a baseline's.
type Comparison struct {
	Baseline Observation `json:"baseline"`
	Place    Observation `json:"place"`
	Absolute float64     `json:"absoluteDifference"`           // Place less Baseline
	Relative *float64    `json:"relativeDifference,omitempty"` // as a fraction of Baseline; nil if that is 0, or a ratio
	Unit     string      `json:"unit"`                         // of Absolute
}

// Compare returns the difference between two areas, for 1 token.
func (c *Client) Compare(ctx context.Context, q CompareQuery) (Comparison, *Response, error) {
	data, resp, err := fetch[struct {
		Period     string
		Comparison struct {
			Baseline, Comparison Observation
			Difference           struct {
				Value float64
				Unit  string
			}
			RelativeDifference struct{ Value *float64 }
		}
	}](ctx, c, route("/data/{measure}/compare", q.Measure).withSeries(q.Geography, q.CodeYear, q.Dimensions).
		with("baselinePlace", q.Baseline).with("comparisonPlace", q.Place).with("period", q.Period))
	d := data.Comparison
	d.Baseline.Period, d.Comparison.Period = data.Period, data.Period
	return Comparison{d.Baseline, d.Comparison, d.Difference.Value, d.RelativeDifference.Value, d.Difference.Unit}, resp, err
}

// SimilarQuery picks an area, and the figures that others should resemble.
type SimilarQuery struct {
	Geography string
	Code      string
	Measures  []string // up to 10, all published for the Period on the codes of one year
	Period    string
	Limit     int  // by default 10, and at most 100
	ByRank    bool // compare ranks, which outliers sway less, and not z-scores
}

// SimilarArea is an area whose figures are close to another's.
type SimilarArea struct {
	AreaCode string             `json:"areaCode"`
	Rank     int                `json:"rank"`
	Distance float64            `json:"distance"` // Euclidean, over the scaled figures
	Values   map[string]float64 `json:"values"`   // by measure
}

// SimilarAreas returns the areas most like one, the closest first, for 1 token.
func (c *Client) SimilarAreas(ctx context.Context, q SimilarQuery) ([]SimilarArea, *Response, error) {
	data, resp, err := fetch[struct{ Areas []SimilarArea }](ctx, c, route("/areas/{geography}/{code}/similar", q.Geography, q.Code).
		with("measures", strings.Join(q.Measures, ",")).with("period", q.Period).
		withInt("limit", q.Limit).withIf(q.ByRank, "method", "rank-euclidean"))
	return data.Areas, resp, err
}
