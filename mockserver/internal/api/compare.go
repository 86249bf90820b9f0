package api

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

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
	baseline, other, err := c.comparedPlaces(s)
	if err != nil {
		return nil, err
	}
	if baseline.code == other.code {
		return nil, invalidQuery("baselinePlace and comparisonPlace must be different areas.")
	}
	geography := ""
	if baseline.geography == other.geography {
		geography = baseline.geography
	}
	t, err := c.selectTable(s, geography)
	if err != nil {
		return nil, err
	}
	a, b := findRecord(t.records, baseline.code), findRecord(t.records, other.code)
	if a == nil || b == nil {
		return nil, notFound("%s and %s do not both have a figure for %s.", baseline.code, other.code, t.period)
	}

	result := comparison{Baseline: a.Observation(), Comparison: b.Observation()}
	gap := &result.Difference
	gap.Direction = "comparison-minus-baseline"
	gap.Value = b.Value - a.Value
	gap.Unit = t.Unit
	gap.Interpretation = world.Note
	if share := relativeDifference(t.Measure, a.Value, b.Value); share != nil {
		result.RelativeDifference = &relativeGap{Value: *share, Basis: "(comparison - baseline) / baseline"}
	}
	return c.ok(areaComparison{dataHead: t.head(c, t.period), Comparison: result})
}

// comparedPlaces reads the two places, which are codes or names. A reference is
// taken for a code, and so has no figure. A name that means several areas is
// read in the geography of the other place.
func (c *Call) comparedPlaces(s world.Series) (baseline, other place, err error) {
	read := func(parameter, geography string) (place, error) {
		if text := c.query.Get(parameter); strings.Contains(text, "/") {
			return place{code: text}, nil
		}
		own := narrow(s, func(p *world.Partition) bool {
			return cmp.Or(geography, p.Geography.Type) == p.Geography.Type
		})
		return c.resolvePlace(own, parameter)
	}
	baseline, baselineErr := read("baselinePlace", "")
	other, otherErr := read("comparisonPlace", "")
	if isAmbiguous(baselineErr) && otherErr == nil {
		if found, err := read("baselinePlace", other.geography); err == nil {
			return found, other, nil
		}
	}
	if isAmbiguous(otherErr) && baselineErr == nil {
		if found, err := read("comparisonPlace", baseline.geography); err == nil {
			return baseline, found, nil
		}
	}
	return baseline, other, cmp.Or(baselineErr, otherErr)
}

func isAmbiguous(err error) bool {
	p, ok := errors.AsType[*Problem](err)
	return ok && p.Status == http.StatusConflict
}
