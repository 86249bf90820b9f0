package atlas

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/atlasgo/atlas-go/internal/plain"
)

// ValueQuery asks for one figure.
type ValueQuery struct {
	Measure    string
	Place      string // a name, a code, a place reference or a postcode
	Period     string // by default the latest
	Geography  string // of the source
	CodeYear   int
	Dimensions map[string]string
	Dataset    string // if several publish the measure

	// To sum a source's areas into a Place of a larger geography, name the
	// release that they are in and the way from there.
	From      BoundaryReleaseID
	Crosswalk string // the id of a [Crosswalk],
	Path      string // or else of a [CrosswalkPath]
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
	Partial  bool      `json:"partial,omitempty"` // the server says that some of the place's areas had no figure to add
}

// Value returns a measure's figure for a place, for 1 token. Where a name is
// ambiguous the server picks one, so check the result's Place. With a
// Geography, a name that other geographies share costs 2 more. A query that
// matches several series gives [ErrAmbiguous].
func (c *Client) Value(ctx context.Context, q ValueQuery) (Value, *Response, error) {
	return single(c.ValueBreakdown(ctx, q))
}

// ValueBreakdown is [Client.Value] for several series in one request. A member
// in q.Dimensions may be "*", or a list such as "burglary,robbery".
func (c *Client) ValueBreakdown(ctx context.Context, q ValueQuery) ([]Breakdown[Value], *Response, error) {
	r := route("/data/{measure}/value", q.Measure).withSeries(q.Geography, q.CodeYear, q.Dimensions).
		with("datasetId", q.Dataset).with("place", q.Place).with("period", q.Period).
		with("crosswalk", q.Crosswalk).with("path", q.Path)
	r = r.withReleases("from", q.From)
	parts, resp, refusal := fetchBreakdown(ctx, c, r, valueAnswer.value)
	if !q.mayBeMisread(refusal) {
		return parts, resp, refusal
	}
	places, _, err := c.FindPlaces(ctx, PlaceQuery{Text: q.Place, Geography: q.Geography})
	switch {
	case err != nil || len(places) == 0:
		return nil, resp, refusal
	case len(places) > 1:
		var references []string
		for _, place := range places {
			references = append(references, place.Reference)
		}
		return nil, resp, errorf(ErrAmbiguous, "atlas: %q names several areas; ask for one of %q", q.Place, references)
	}
	return fetchBreakdown(ctx, c, r.with("place", places[0].Reference), valueAnswer.value)
}

// mayBeMisread reports whether a place reference may succeed where a name was
// refused. Given a geography, the server takes a name that also begins the name
// of some other kind of area as a request for a sum, and demands a crosswalk.
func (q ValueQuery) mayBeMisread(err error) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Title == "Invalid Query" && q.Geography != "" && q.Place != "" && q.Crosswalk+q.Path == "" &&
		!strings.HasPrefix(q.Place, q.Geography+"/") && !areaCode.MatchString(q.Place)
}

// valueAnswer is any of the route's three shapes: by place, by postcode, or a sum.
type valueAnswer struct {
	Answer, Record *Value
	Place          Place
	Area, Target   Area
	Location       Location
	Measure        struct{ Unit string }
	Aggregation    struct{ Coverage struct{ Status string } }
	Period         string
}

func (a valueAnswer) value() (Value, error) {
	v := cmp.Or(a.Answer, a.Record)
	if v == nil {
		return Value{}, errors.New("the answer holds no figure")
	}
	v.Period, v.Unit = cmp.Or(v.Period, a.Period), cmp.Or(v.Unit, a.Measure.Unit)
	v.Partial = a.Aggregation.Coverage.Status == "partial"
	switch {
	case a.Location.ID != "":
		v.Place = a.Location.place()
	case a.Target.Code != "":
		v.Place = a.Target.place()
	case a.Area.Code != "":
		a.Area.Geography = cmp.Or(a.Area.Geography, "country") // the only kind that may not say
		v.Place = a.Area.place()
	default:
		v.Place = a.Place
	}
	return *v, nil
}

// SeriesQuery picks one area of a measure.
type SeriesQuery struct {
	Measure    string
	Place      string // a code, a name or a place reference
	Geography  string
	CodeYear   int
	Dimensions map[string]string
	Dataset    string // if several publish the measure

	// Either of these asks for an area of another release, whose code Place is.
	// Response.Data says how each figure was made, and which periods have none.
	To BoundaryReleaseID // by a conversion that [Client.Analyses] lists
	On BoundaryReleaseID // every period restated on one of the service's standard releases
}

// Series returns an area's observations through time, oldest first, for 1
// token. A query that matches several series gives [ErrAmbiguous].
func (c *Client) Series(ctx context.Context, q SeriesQuery) ([]Observation, *Response, error) {
	return single(c.SeriesBreakdown(ctx, q))
}

// SeriesBreakdown is [Client.Series] for several series in one request. A
// member in q.Dimensions may be "*", or a list such as "burglary,robbery".
func (c *Client) SeriesBreakdown(ctx context.Context, q SeriesQuery) ([]Breakdown[[]Observation], *Response, error) {
	r := route("/data/{measure}/series", q.Measure).withSeries(q.Geography, q.CodeYear, q.Dimensions).
		with("datasetId", q.Dataset).with("place", q.Place)
	r = r.withReleases("to", q.To).withReleases("on", q.On)
	return fetchBreakdown(ctx, c, r, seriesAnswer.observations)
}

type seriesAnswer struct {
	figuresHead
	Series                   []Observation
	AreaCode, Status, Reason string
}

func (a seriesAnswer) observations() ([]Observation, error) {
	if a.Status == "not-comparable" {
		return nil, errorf(ErrNotFound, "the series is not comparable: %s", plain.Text(a.Reason))
	}
	for i, o := range a.Series {
		o.AreaCode = cmp.Or(o.AreaCode, a.AreaCode) // a restated series names its area only once
		a.Series[i] = a.complete(o)
	}
	return a.Series, nil
}

// Breakdown is the result for one of the series that a query matches.
type Breakdown[T any] struct {
	Members map[string]Member // by dimension
	Dataset string            // if that is what tells two series apart
	Result  T
	Err     error // if this series has nothing for the place
}

// seriesName is how an answer says which series it is of.
type seriesName struct {
	Dimensions map[string]struct{ Member, Label string }
	DatasetID  string
}

func (n seriesName) members() map[string]Member {
	members := make(map[string]Member, len(n.Dimensions))
	for dimension, m := range n.Dimensions {
		members[dimension] = Member{Code: m.Member, Label: m.Label}
	}
	return members
}

// fetchBreakdown calls a route that answers with an A for one series, and with
// a list of them for several.
func fetchBreakdown[A, T any](ctx context.Context, c *Client, r request, result func(A) (T, error)) ([]Breakdown[T], *Response, error) {
	data, resp, err := fetch[struct {
		seriesName
		Breakdown []struct {
			seriesName
			Data    A
			Problem *json.RawMessage
		}
	}](ctx, c, r)
	if err != nil {
		return nil, resp, err
	}
	if len(data.Breakdown) == 0 {
		var answer A
		if err := resp.decode(&answer); err != nil {
			return nil, resp, err
		}
		only, err := result(answer)
		if err != nil {
			return nil, resp, resp.fault(err)
		}
		return []Breakdown[T]{{Members: data.members(), Dataset: data.DatasetID, Result: only}}, resp, nil
	}
	parts := make([]Breakdown[T], len(data.Breakdown))
	for i, entry := range data.Breakdown {
		part := &parts[i]
		part.Members, part.Dataset = entry.members(), entry.DatasetID
		if entry.Problem != nil {
			part.Err = resp.problem(*entry.Problem)
		} else {
			part.Result, part.Err = result(entry.Data)
		}
	}
	return parts, resp, nil
}

// single is for a call that promises one series.
func single[T any](parts []Breakdown[T], resp *Response, err error) (T, *Response, error) {
	var none T
	switch {
	case err != nil:
		return none, resp, err
	case len(parts) > 1:
		return none, resp, errorf(ErrAmbiguous, "atlas: several series match; name one member of each dimension, or ask for the breakdown")
	}
	return parts[0].Result, resp, parts[0].Err
}

// problem is the error for a problem document inside a successful answer.
func (r *Response) problem(document json.RawMessage) *Error {
	e := &Error{Method: r.request.Method, URL: redact(r.request.URL), RequestID: r.RequestID, Release: r.Release}
	e.readProblem(document, r.request.URL)
	return e
}

// CompareQuery picks two areas in one period of a measure.
type CompareQuery struct {
	Measure    string
	Baseline   string // a code, a name or a place reference
	Place      string // likewise
	Geography  string
	CodeYear   int
	Period     string // by default the latest
	Dimensions map[string]string
}

// Comparison is how one area's figure differs from a baseline's.
type Comparison struct {
	Baseline Observation `json:"baseline"`
	Place    Observation `json:"place"`
	Absolute float64     `json:"absoluteDifference"`           // Place less Baseline
	Relative *float64    `json:"relativeDifference,omitempty"` // as a fraction of Baseline; nil if that is 0, or a ratio
	Unit     string      `json:"unit"`                         // of Absolute
}

// Compare returns the difference between two areas, for 1 token.
func (c *Client) Compare(ctx context.Context, q CompareQuery) (Comparison, *Response, error) {
	data, resp, err := fetch[struct {
		figuresHead
		Comparison struct {
			Baseline, Comparison Observation
			Difference           struct {
				Value float64
				Unit  string
			}
			RelativeDifference struct{ Value *float64 }
		}
	}](ctx, c, route("/data/{measure}/compare", q.Measure).withSeries(q.Geography, q.CodeYear, q.Dimensions).
		with("baselinePlace", q.Baseline).with("comparisonPlace", q.Place).with("period", q.Period))
	d := data.Comparison
	return Comparison{data.complete(d.Baseline), data.complete(d.Comparison), d.Difference.Value, d.RelativeDifference.Value, d.Difference.Unit}, resp, err
}

// SimilarQuery picks an area, and the figures that others should resemble.
type SimilarQuery struct {
	Geography string
	Code      string
	Measures  []string // up to 10, all published for the Period on the codes of one year
	Period    string
	Limit     int  // by default 10, and at most 100
	ByRank    bool // compare ranks, which outliers sway less, and not z-scores
}

// SimilarArea is an area whose figures are close to another's.
type SimilarArea struct {
	AreaCode string             `json:"areaCode"`
	Rank     int                `json:"rank"`
	Distance float64            `json:"distance"` // Euclidean, over the scaled figures
	Values   map[string]float64 `json:"values"`   // by measure
}

// SimilarAreas returns the areas most like one, the closest first, for 1 token.
func (c *Client) SimilarAreas(ctx context.Context, q SimilarQuery) ([]SimilarArea, *Response, error) {
	data, resp, err := fetch[struct{ Areas []SimilarArea }](ctx, c, route("/areas/{geography}/{code}/similar", q.Geography, q.Code).
		with("measures", strings.Join(q.Measures, ",")).with("period", q.Period).
		withInt("limit", q.Limit).withIf(q.ByRank, "method", "rank-euclidean"))
	return data.Areas, resp, err
}
