package atlas

import (
	"context"
	"iter"
)

// Crosswalk maps the areas of one boundary release onto those of another.
type Crosswalk struct {
	ID          string        `json:"id"`
	From        CrosswalkSide `json:"from"`
	To          CrosswalkSide `json:"to"`
	Method      string        `json:"method"`  // such as "official-lookup" or "area-overlap"
	Quality     string        `json:"quality"` // "publisher-supplied" or "derived"
	RecordCount int           `json:"recordCount"`
}

// CrosswalkSide is one end of a [Crosswalk].
type CrosswalkSide = BoundaryReleaseID

// CrosswalkRecord is where one area maps to.
type CrosswalkRecord struct {
	Source  CrosswalkArea   `json:"source"`
	Targets []CrosswalkArea `json:"targets"`
}

// CrosswalkArea is an area in a [CrosswalkRecord].
type CrosswalkArea struct {
	Code   string   `json:"code"`
	Labels []string `json:"labels"`
	Weight float64  `json:"weight,omitempty"` // a target's share of the source, if the crosswalk has weights
}

// CrosswalkRow is one pair of areas in a crosswalk's [Lookup].
type CrosswalkRow struct {
	SourceCode   string   `json:"sourceCode"`
	SourceLabels []string `json:"sourceLabels"`
	TargetCode   string   `json:"targetCode"`
	TargetLabels []string `json:"targetLabels"`
	Weight       float64  `json:"weight,omitempty"`
}

// Crosswalks lists every crosswalk.
func (c *Client) Crosswalks(ctx context.Context) ([]Crosswalk, *Response, error) {
	return fetch[[]Crosswalk](ctx, c, route("/crosswalks"))
}

// CrosswalkQuery picks a crosswalk, or some of its records.
type CrosswalkQuery struct {
	Crosswalk string
	Source    string // only this area's
	ListOptions
}

// CrosswalkDescription is a [Crosswalk] with its weighting, but no RecordCount.
type CrosswalkDescription struct {
	Crosswalk
	Weighting Weighting `json:"weighting"`
}

// Weighting says how a [Crosswalk] shares an area out between its targets.
type Weighting struct {
	Status string `json:"status"`          // "provided", "not-provided" or "not-applicable"
	Basis  string `json:"basis,omitempty"` // "area" or "population"
}

// DescribeCrosswalk describes q.Crosswalk, for 1 token.
func (c *Client) DescribeCrosswalk(ctx context.Context, q CrosswalkQuery) (CrosswalkDescription, *Response, error) {
	return fetch[CrosswalkDescription](ctx, c, route("/crosswalks/{crosswalk}", q.Crosswalk))
}

// CrosswalkRecords lists a crosswalk's records. For all of a large one,
// [LookupRows] with the id "crosswalk-" + ID is cheaper.
func (c *Client) CrosswalkRecords(ctx context.Context, q CrosswalkQuery) iter.Seq2[CrosswalkRecord, error] {
	r := route("/crosswalks/{crosswalk}/records", q.Crosswalk).with("source", q.Source)
	return Items[CrosswalkRecord](c.pages(ctx, r, q.ListOptions), "")
}
