package atlas

import (
	"context"
	"iter"
)

// ChangeQuery picks two periods of a measure.
type ChangeQuery struct {
	Measure     string
	Geography   string
	CodeYear    int
	Dimensions  map[string]string
	StartPeriod string // by default the last before EndPeriod that does not overlap it
	EndPeriod   string // by default the latest
	Place       string // only this area, with its rank among all
	Relative    bool   // rank by relative change, leaving out areas that start at 0
	Ascending   bool   // by default the largest rise is first
	ListOptions
}

// Change is how an area's figure moved. It is ranked as a [Ranking] is.
type Change struct {
	AreaCode         string      `json:"areaCode"`
	Start            Observation `json:"start"`
	End              Observation `json:"end"`
	Absolute         float64     `json:"absoluteChange"`             // End less Start
	Relative         *float64    `json:"relativeChange,omitempty"`   // as a fraction of Start; nil if that is 0
	IntervalsOverlap *bool       `json:"intervalsOverlap,omitempty"` // nil if the figures have none
	Rank             int         `json:"rank"`
	TieCount         int         `json:"tieCount"`
}

// Changes lists the areas that have a figure in both periods, by how it
// changed. It costs 1 token for 500 areas.
func (c *Client) Changes(ctx context.Context, q ChangeQuery) iter.Seq2[Change, error] {
	r := route("/data/{measure}/change", q.Measure).withSeries(q.Geography, q.CodeYear, q.Dimensions).
		with("startPeriod", q.StartPeriod).with("endPeriod", q.EndPeriod).with("place", q.Place).
		withIf(q.Relative, "by", "relative").withIf(q.Ascending, "order", "asc")
	return Items[Change](c.pages(ctx, r, q.ListOptions), "records")
}
