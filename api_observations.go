package atlas

import (
	"context"
	"iter"
)

// Observation is the figure for one area and period. An area without a figure
// has no observation.
type Observation struct {
	AreaCode       string    `json:"areaCode"`
	SourceAreaCode string    `json:"sourceAreaCode,omitempty"` // the publisher's code, if it differs
	Period         string    `json:"period"`
	Value          float64   `json:"value"`              // 0 and meaningless if Category is set
	Category       string    `json:"category,omitempty"` // in place of Value, for a categorical measure
	Status         string    `json:"status"`             // "observed" or "derived"
	Interval       *Interval `json:"confidenceInterval,omitempty"`
}

// Interval is a confidence interval.
type Interval struct {
	Lower float64 `json:"lower"`
	Upper float64 `json:"upper"`
}

// Via is a way to read observations.
type Via string

// The ways. The rows and their order are the same with each.
const (
	ViaCheapest Via = ""       // whichever costs fewer tokens
	ViaPages    Via = "pages"  // the data route
	ViaExport   Via = "export" // the verified file, or an error if none surely holds the rows
)

// ObservationQuery picks one period of a measure. The server fills in what is
// left out where it can.
type ObservationQuery struct {
	Measure    string
	Geography  string
	CodeYear   int
	Period     string            // or [Latest]
	Dimensions map[string]string // the members of one of the measure's series
	Place      string            // only this area

	Via Via
	// OnVia, if set, is told once which way is taken. With ViaCheapest that can
	// be after the first rows, and so never if the loop breaks among them.
	OnVia func(Via)
	ListOptions
}

// withSeries adds the parameters that pick one series of a measure.
func (r request) withSeries(geography string, codeYear int, dimensions map[string]string) request {
	for dimension, member := range dimensions {
		r = r.with("dimensions["+dimension+"]", member)
	}
	return r.with("geography", geography).withInt("codeYear", codeYear)
}

// Observations reads a table for the fewest tokens. It starts with a page, and
// takes the rest from the measure's export if that is cheaper than more pages
// and surely holds the same rows. An export is verified on disk before any of
// it is yielded, and kept there if the cache is a [FileCache]. For several
// series or periods at once, or for area names, see package table.
func (c *Client) Observations(ctx context.Context, q ObservationQuery) iter.Seq2[Observation, error] {
	if q.Period == Latest {
		q.Period = "" // which is the server's default
	}
	r := route("/data/{measure}", q.Measure).withSeries(q.Geography, q.CodeYear, q.Dimensions).
		with("period", q.Period).with("place", q.Place)
	return sequence(func(yield func(Observation) bool) error {
		t := &tableReader{c: c, q: q, pager: c.newPager(r, q.ListOptions), yield: yield}
		return t.read(ctx)
	})
}
