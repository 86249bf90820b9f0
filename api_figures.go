package atlas

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"iter"
)

// errBreakdown is for filters that match several series.
var errBreakdown = errors.New("atlas: several series match; name one member of each dimension, or read the breakdown in Response.Data")

// SeriesQuery picks one area of a measure.
type SeriesQuery struct {
	Measure    string
	Place      string // a code, a name or a place reference
	Geography  string
	CodeYear   int
	Dimensions map[string]string
}

// Series returns an area's observations through time, oldest first.
func (c *Client) Series(ctx context.Context, q SeriesQuery) ([]Observation, *Response, error) {
	data, resp, err := fetch[struct {
		Series    []Observation
		Breakdown json.RawMessage
	}](ctx, c, route("/data/{measure}/series", q.Measure).withSeries(q.Geography, q.CodeYear, q.Dimensions).with("place", q.Place))
	if data.Breakdown != nil {
		err = errBreakdown
	}
	return data.Series, resp, err
}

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

// Rankings lists areas by their value.
func (c *Client) Rankings(ctx context.Context, q RankingQuery) iter.Seq2[Ranking, error] {
	r := route("/data/{measure}/rankings", q.Measure).withSeries(q.Geography, q.CodeYear, q.Dimensions).with("period", q.Period)
	if q.Ascending {
		r = r.with("order", "asc")
	}
	return records(c.pages(ctx, r, q.ListOptions, largestPage), func(row *Ranking, page struct{ Period string }) {
		row.Period = page.Period
	})
}

// records yields the records of pages, each completed from its page's head.
func records[T, Head any](pages iter.Seq2[*Response, error], complete func(*T, Head)) iter.Seq2[T, error] {
	return sequence(func(yield func(T) bool) error {
		for page, err := range pages {
			if err != nil {
				return err
			}
			var head Head
			rows, err := decodeRows[T](*page, "records")
			if err := cmp.Or(err, page.decode(&head)); err != nil {
				return err
			}
			for i := range rows {
				complete(&rows[i], head)
			}
			if !yieldAll(rows, yield) {
				break
			}
		}
		return nil
	})
}

// ValueQuery asks for one figure.
type ValueQuery struct {
	Measure    string
	Place      string // a name, a code, a place reference or a postcode
	Period     string // by default the latest
	Geography  string
	CodeYear   int
	Dimensions map[string]string
}

// Value is one figure for one place.
type Value struct {
	Place    Place     `json:"place"` // as the server understood it
	Period   string    `json:"period"`
	Value    float64   `json:"value"`
	Category string    `json:"category,omitempty"` // in place of Value, for a categorical measure
	Unit     string    `json:"unit"`
	Status   string    `json:"status"` // "observed", or "derived" if it is a sum or mean
	Interval *Interval `json:"confidenceInterval,omitempty"`
}

// Value returns a measure's figure for a place. Where a name is ambiguous the
// server picks one, so check the result's Place.
func (c *Client) Value(ctx context.Context, q ValueQuery) (Value, *Response, error) {
	data, resp, err := fetch[struct {
		Answer, Record        *Value // Record is that of an aggregate
		Place, Area, Location Place
		Measure               struct{ Unit string }
		Period                string
		Breakdown             json.RawMessage
	}](ctx, c, route("/data/{measure}/value", q.Measure).withSeries(q.Geography, q.CodeYear, q.Dimensions).
		with("place", q.Place).with("period", q.Period))
	v := cmp.Or(data.Answer, data.Record)
	switch {
	case err != nil:
		return Value{}, resp, err
	case data.Breakdown != nil:
		return Value{}, resp, errBreakdown
	case v == nil:
		return Value{}, resp, resp.fault(errors.New("the answer holds no figure"))
	}
	v.Period, v.Unit = cmp.Or(v.Period, data.Period), cmp.Or(v.Unit, data.Measure.Unit)
	for _, place := range []Place{data.Location, data.Area, data.Place} {
		if place.Name != "" || place.Code != "" {
			v.Place = place
		}
	}
	if p := &v.Place; p.Reference == "" && p.Geography != "" && p.Code != "" { // the area around a postcode
		p.Reference, p.Kind = p.Geography+"/"+p.Code, "area"
	}
	return *v, resp, nil
}
