package api

import (
	"cmp"
	"math"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

const maxSimilarMeasures = 10

type similarMeasure struct {
	ID                string                `json:"id"`
	Period            string                `json:"period"`
	SourceGeography   world.SourceGeography `json:"sourceGeography"`
	Mean              float64               `json:"mean"`
	StandardDeviation float64               `json:"standardDeviation"`

	records []world.Record
}

type similarArea struct {
	AreaCode string             `json:"areaCode"`
	Distance float64            `json:"distance"`
	Rank     int                `json:"rank"`
	Values   map[string]float64 `json:"values"`
}

type similarAreas struct {
	Target           map[string]string `json:"target"`
	Method           string            `json:"method"`
	DroppedAreaCount int               `json:"droppedAreaCount"`
	Measures         []*similarMeasure `json:"measures"`
	Areas            []similarArea     `json:"areas"`
}

func (c *Call) similarAreas() (*Reply, error) {
	method, methodErr := c.choice("method", "zscore-euclidean", "rank-euclidean")
	limit, limitErr := c.count("limit", 10, 100)
	measures, measuresErr := c.similarMeasures()
	if err := cmp.Or(methodErr, limitErr, measuresErr); err != nil {
		return nil, err
	}
	target, values := c.vars["code"], map[string]map[string]float64{} // by area, then measure
	for _, m := range measures {
		for _, r := range m.records {
			if values[r.AreaCode] == nil {
				values[r.AreaCode] = map[string]float64{}
			}
			values[r.AreaCode][m.ID] = r.Value
		}
	}
	switch len(values[target]) {
	case 0:
		return nil, notFound("%s has no figure for any of the measures.", target)
	case len(measures):
	default:
		return nil, unsupported("%s lacks a figure for some of the measures.", target)
	}

	squares := map[string]float64{}
	for _, m := range measures {
		scores := m.score(method)
		for code, score := range scores {
			if gap := score - scores[target]; len(values[code]) == len(measures) {
				squares[code] += float64(gap * gap)
			}
		}
	}
	var distances []world.Record
	for code, square := range squares {
		if code != target {
			distances = append(distances, world.Record{AreaCode: code, Value: math.Sqrt(square)})
		}
	}
	areas := []similarArea{}
	for i, near := range rank(distances, false)[:min(limit, len(distances))] {
		areas = append(areas, similarArea{
			AreaCode: near.AreaCode, Distance: *near.Value, Rank: i + 1, Values: values[near.AreaCode],
		})
	}
	return c.ok(similarAreas{
		Target:           map[string]string{"geography": c.vars["geography"], "code": target},
		Method:           method,
		DroppedAreaCount: len(values) - len(squares),
		Measures:         measures,
		Areas:            areas,
	})
}

// score fills in the measure's mean and spread, and returns each area's place on a common scale.
// Areas that lack another measure count too.
func (m *similarMeasure) score(method string) map[string]float64 {
	n, variance := float64(len(m.records)), 0.0
	for _, r := range m.records {
		m.Mean += r.Value / n
	}
	for _, r := range m.records {
		variance += (r.Value - m.Mean) * (r.Value - m.Mean) / n
	}
	m.StandardDeviation = math.Sqrt(variance)

	scores := map[string]float64{}
	for _, r := range rank(m.records, false) {
		scores[r.AreaCode] = (*r.Value - m.Mean) / cmp.Or(m.StandardDeviation, 1)
		if method == "rank-euclidean" {
			scores[r.AreaCode] = float64(r.Rank) + float64(r.TieCount-1)/2 // the mean of tied ranks
		}
	}
	return scores
}

// similarMeasures reads the query's measures on the path's geography.
func (c *Call) similarMeasures() (measures []*similarMeasure, err error) {
	if err := c.requireAll("measures", "period"); err != nil {
		return nil, err
	}
	ids := c.list("measures")
	if len(ids) != strings.Count(c.query.Get("measures"), ",")+1 || len(ids) > maxSimilarMeasures {
		return nil, invalidQuery("measures must be from 1 to %d different ids.", maxSimilarMeasures)
	}
	for _, id := range ids {
		s, err := c.seriesCalled(id)
		if err != nil {
			return nil, err
		}
		t, err := c.selectTable(s, c.vars["geography"])
		switch {
		case err != nil:
			return nil, err
		case t.Categorical:
			return nil, unsupported("%s is categorical.", id)
		case measures != nil && t.Geography != measures[0].SourceGeography:
			return nil, unsupported("%s and %s are on different code years.", ids[0], id)
		}
		measures = append(measures, &similarMeasure{
			ID: id, Period: t.period, SourceGeography: t.Geography, records: t.records,
		})
	}
	return measures, nil
}

// seriesCalled finds a series by its id in the index of exports. As on the
// service, this route knows neither public ids nor aliases.
func (c *Call) seriesCalled(id string) (world.Series, error) {
	for _, m := range world.SortedValues(c.world.Measures) {
		switch found := narrow(m.Series(), func(s world.Series) bool { return s[0].SeriesID == id }); {
		case len(found) == 1:
			return found[0], nil
		case len(found) > 1: // they have only the measure's id
			return c.oneSeries(m.ID)
		}
	}
	return nil, notFound("No series has the id %q. /v1/exports gives it as measureId.", id)
}
