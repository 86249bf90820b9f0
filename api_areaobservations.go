package atlas

import (
	"cmp"
	"context"
	"iter"
)

// AreaObservationQuery is an [ObservationQuery] with the options that only the
// data route has.
type AreaObservationQuery struct {
	Measure    string
	Geography  string
	CodeYear   int
	Period     string
	Dimensions map[string]string
	Place      string // only this area

	BoundaryRelease string // names the areas from this release, which must have all their codes
	CanonicalUnits  bool   // scales figures published in thousands, millions and the like
	ListOptions
}

// AreaObservation is an observation with its unit, and its area's name.
type AreaObservation struct {
	Observation
	AreaName string `json:"areaName,omitempty"` // if the query has a BoundaryRelease
	Unit     string `json:"unit"`
}

// FindObservations is [Client.Observations] with area names or canonical units.
// No export has those, so it always costs 1 token for 500 areas.
func (c *Client) FindObservations(ctx context.Context, q AreaObservationQuery) iter.Seq2[AreaObservation, error] {
	r := route("/data/{measure}", q.Measure).withSeries(q.Geography, q.CodeYear, q.Dimensions).
		with("period", q.Period).with("place", q.Place).withIf(q.CanonicalUnits, "units", "canonical").
		with("release", q.BoundaryRelease).withIf(q.BoundaryRelease != "", "include", "area")
	type head struct {
		Period              string
		Measure             struct{ Unit string }
		ValueRepresentation struct{ Unit struct{ Code string } }
	}
	type record struct {
		Observation
		Area Area
	}
	return records(c.pages(ctx, r, q.ListOptions), func(page head, row record) AreaObservation {
		row.Period = page.Period
		return AreaObservation{row.Observation, row.Area.Name, cmp.Or(page.ValueRepresentation.Unit.Code, page.Measure.Unit)}
	})
}
