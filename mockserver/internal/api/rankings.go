package api

import (
	"cmp"
	"slices"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

type rankingPage struct {
	dataHead
	Ranking map[string]string   `json:"ranking"`
	Records []rankedObservation `json:"records"`
}

func (c *Call) rankings() (*Reply, error) {
	order, orderErr := c.choice("order", "desc", "asc")
	s, seriesErr := c.oneSeries(c.vars["measure"])
	if err := cmp.Or(seriesErr, orderErr, c.refuse("release")); err != nil {
		return nil, err
	}
	sel, err := c.selectTable(s, "")
	if err != nil {
		return nil, err
	}
	period, records := sel.period, sel.records
	if sel.Categorical {
		return nil, unsupported("A categorical measure cannot be ranked.")
	}
	page, next, err := paginate(c, rank(records, order == "desc"), usualPage)
	if err != nil {
		return nil, err
	}
	return c.okPage(rankingPage{
		dataHead: sel.head(c, period),
		Ranking:  map[string]string{"order": order, "method": "competition", "note": world.Note},
		Records:  page,
	}, next)
}

type rankedObservation struct {
	world.Observation
	Rank     int `json:"rank"`
	TieCount int `json:"tieCount"`
}

// rank orders records by value, then code. Equal values share a rank and leave a gap: 1, 1, 3.
func rank(records []world.Record, descending bool) []rankedObservation {
	sign := 1
	if descending {
		sign = -1
	}
	order := make([]*world.Record, len(records))
	for i := range records {
		order[i] = &records[i]
	}
	slices.SortFunc(order, func(a, b *world.Record) int {
		return cmp.Or(sign*cmp.Compare(a.Value, b.Value), cmp.Compare(a.AreaCode, b.AreaCode))
	})
	ranked := make([]rankedObservation, len(order))
	for start, end := 0, 0; start < len(order); start = end {
		for end < len(order) && order[end].Value == order[start].Value {
			end++
		}
		for i := start; i < end; i++ {
			ranked[i] = rankedObservation{Observation: order[i].Observation(), Rank: start + 1, TieCount: end - start}
		}
	}
	return ranked
}
