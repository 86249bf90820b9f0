package atlas

import (
	"cmp"
	"context"
	"iter"
)

// RankingQuery picks one period of a measure, as [ObservationQuery] does.
type RankingQuery struct {
	Measure    string
	Geography  string
	CodeYear   int
	Period     string
	Dimensions map[string]string
	Ascending  bool // by default the largest is first
	ListOptions
}

// Ranking is an area's place in an order. Equal values share a rank and leave
// a gap after it: 1, 1, 3.
type Ranking struct {
	Observation
	Rank     int `json:"rank"`
	TieCount int `json:"tieCount"`
}

// Rankings lists areas by their value. It costs 1 token for 500 areas.
func (c *Client) Rankings(ctx context.Context, q RankingQuery) iter.Seq2[Ranking, error] {
	r := route("/data/{measure}/rankings", q.Measure).withSeries(q.Geography, q.CodeYear, q.Dimensions).
		with("period", q.Period).withIf(q.Ascending, "order", "asc")
	return records(c.pages(ctx, r, q.ListOptions), func(page struct{ Period string }, row Ranking) Ranking {
		row.Period = page.Period
		return row
	})
}

// records yields the records of pages, each completed from its page's head.
func records[Head, Record, T any](pages iter.Seq2[*Response, error], complete func(Head, Record) T) iter.Seq2[T, error] {
	return sequence(func(yield func(T) bool) error {
		for page, err := range pages {
			if err != nil {
				return err
			}
			var head Head
			rows, err := decodeRows[Record](*page, "records")
			if err := cmp.Or(err, page.decode(&head)); err != nil {
				return err
			}
			for _, row := range rows {
				if !yield(complete(head, row)) {
					return nil
				}
			}
		}
		return nil
	})
}

// withIf sets a parameter that departs from the server's default.
func (r request) withIf(wanted bool, name, value string) request {
	if !wanted {
		return r
	}
	return r.with(name, value)
}
