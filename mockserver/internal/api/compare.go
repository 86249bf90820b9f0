package api

import (
	"cmp"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

type comparison struct {
	Baseline   world.Observation `json:"baseline"`
	Comparison world.Observation `json:"comparison"`
	Difference struct {
		Direction      string  `json:"direction"`
		Value          float64 `json:"value"`
		Unit           string  `json:"unit"`
		Interpretation string  `json:"interpretation"`
	} `json:"difference"`
	RelativeDifference *relativeGap `json:"relativeDifference"`
}

type relativeGap struct {
	Value float64 `json:"value"`
	Basis string  `json:"basis"`
}

type areaComparison struct {
	dataHead
	Comparison comparison `json:"comparison"`
}

func (c *Call) compareAreas() (*Reply, error) {
	s, seriesErr := c.oneSeries(c.vars["measure"])
	if err := cmp.Or(seriesErr, c.refuse("release"), c.requireAll("baselinePlace", "comparisonPlace")); err != nil {
		return nil, err
	}
	if s[0].Measure.ValueKind == "categorical" {
		return nil, unsupported("Categories have no difference.")
	}
	baseline, baselineErr := c.resolvePlace(s, "baselinePlace")
	other, otherErr := c.resolvePlace(s, "comparisonPlace")
	if err := cmp.Or(baselineErr, otherErr); err != nil {
		return nil, err
	}
	if baseline.code == other.code {
		return nil, invalidQuery("baselinePlace and comparisonPlace must be different areas.")
	}
	t, err := c.selectTable(s, cmp.Or(baseline.geography, other.geography))
	if err != nil {
		return nil, err
	}
	a, b := findRecord(t.records, baseline.code), findRecord(t.records, other.code)
	if a == nil || b == nil {
		return nil, notFound("%s and %s do not both have a figure for %s.", baseline.code, other.code, t.period)
	}

	result := comparison{Baseline: a.Observation(), Comparison: b.Observation()}
	gap := &result.Difference
	gap.Direction, gap.Value, gap.Unit, gap.Interpretation = "comparison-minus-baseline", b.Value-a.Value, t.Unit, world.Note
	if share := relativeDifference(t.Measure, a.Value, b.Value); share != nil {
		result.RelativeDifference = &relativeGap{*share, "(comparison - baseline) / baseline"}
	}
	return c.ok(areaComparison{dataHead: t.head(c, t.period), Comparison: result})
}
