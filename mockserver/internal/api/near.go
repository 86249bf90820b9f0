package api

import (
	"cmp"
	"slices"

	"github.com/paulmach/orb"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

type nearbyArea struct {
	Rank int `json:"rank"`
	areaName
	DistanceM float64 `json:"distanceM"`
}

// nearby returns the areas within some metres of a point, nearest first.
func nearby(r *world.Release, p orb.Point, within float64) (found []nearbyArea) {
	holding := r.At(p)
	for _, a := range r.Touching(world.Around(p, within)) {
		distance := 0.0
		if !a.Holds(p) {
			distance = a.DistanceToBorder(p)
		} else if !slices.Contains(holding, a) {
			continue // a fixture hides it
		}
		if distance <= within {
			found = append(found, nearbyArea{areaName: areaNameOf(r, a), DistanceM: distance})
		}
	}
	slices.SortStableFunc(found, func(a, b nearbyArea) int { return cmp.Compare(a.DistanceM, b.DistanceM) })
	for i := range found {
		found[i].Rank = i + 1
		found[i].DistanceM = world.Round(found[i].DistanceM, 1)
	}
	return found
}

type nearResult struct {
	lookupResult
	Matched   int          `json:"matched"`
	Truncated bool         `json:"truncated"`
	Nearest   []nearbyArea `json:"nearest"`
}

type nearestAreas struct {
	Point          point        `json:"point"`
	Date           string       `json:"date,omitempty"`
	Within         int          `json:"within"`
	Limit          int          `json:"limit"`
	Relation       string       `json:"relation"`
	DistanceMethod string       `json:"distanceMethod"`
	Results        []nearResult `json:"results"`
	Note           string       `json:"note"`
}

func (c *Call) near() (*Reply, error) {
	p, pointErr := c.queryPoint()
	limit, limitErr := c.count("limit", 1, 10)
	within, withinErr := c.count("within", 1000, 50_000)
	s, scopeErr := c.scope() // it has no default
	if err := cmp.Or(pointErr, limitErr, withinErr, scopeErr); err != nil {
		return nil, err
	}
	var results []nearResult
	for i, head := range s.releases(fullView) {
		var found []nearbyArea
		if r := s[i].release; r != nil {
			found, head.Status = nearby(r, p.position(), float64(within)), "none-within"
		}
		if found != nil {
			head.Status = "found"
		}
		results = append(results, nearResult{
			lookupResult: head, Matched: len(found), Truncated: len(found) > limit, Nearest: first(found, limit),
		})
	}
	return c.ok(nearestAreas{
		Point:          p,
		Date:           c.query.Get("date"),
		Within:         within,
		Limit:          limit,
		Relation:       "distance",
		DistanceMethod: measuring["rule"],
		Results:        results,
		Note:           world.Note,
	})
}
