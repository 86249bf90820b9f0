package atlas

import (
	"cmp"
	"context"
	"errors"
	"strings"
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
	r = c.withReleases(ctx, r, "from", q.From)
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
