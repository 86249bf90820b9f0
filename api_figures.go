package atlas

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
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

// Value returns a measure's figure for a place. It costs 1 token for a code, a
// reference or a postcode, and up to 4 for a name. A name that areas of several
// geographies share means the usual one, such as the local authority, so check
// the result's Place or give a Geography.
//
// A place with no figure gives [ErrNotCovered]. A query that matches several
// series, or several areas of one geography, gives [ErrAmbiguous].
func (c *Client) Value(ctx context.Context, q ValueQuery) (Value, *Response, error) {
	return single(c.ValueBreakdown(ctx, q))
}

// ValueBreakdown is [Client.Value] for several series in one request. A member
// in q.Dimensions may be "*", or a list such as "burglary,robbery".
func (c *Client) ValueBreakdown(ctx context.Context, q ValueQuery) ([]Breakdown[Value], *Response, error) {
	return inOneRelease(ctx, func(ctx context.Context) ([]Breakdown[Value], *Response, error) {
		answers, resp, err := fetchBreakdown[valueAnswer](ctx, c, q.request())
		if older, ok := q.sumOfOlderSource(err); ok {
			refusal := err
			answers, resp, err = fetchBreakdown[valueAnswer](ctx, c, older.request())
			if isRefusal(err) {
				err = refusal
			}
		}
		for _, a := range answers {
			if clearer, ok := a.Result.clarify(q); ok {
				answers, resp, err = fetchBreakdown[valueAnswer](ctx, c, clearer.request())
				break
			}
		}
		values, valueErr := mapBreakdown(answers, valueAnswer.value)
		return values, resp, cmp.Or(err, valueErr)
	})
}

// request names the place by its reference wherever the query picks a source.
// The server would otherwise search for the text, and take the request for a
// sum if any place of another geography matched it.
func (q ValueQuery) request() request {
	converts := q.Crosswalk != "" || q.Path != "" || q.From != BoundaryReleaseID{}
	place := placeQuery{
		sourceQuery: sourceQuery{
			measure: q.Measure, geography: q.Geography, codeYear: q.CodeYear, dataset: q.Dataset,
			periods: []string{q.Period},
		},
		text:       q.Place,
		lookUpName: converts || q.Geography != "" || q.CodeYear != 0 || q.Dataset != "",
		isTarget:   converts,
	}
	r := route("/data/{measure}/value", q.Measure).withSeries(q.Geography, q.CodeYear, q.Dimensions).
		with("datasetId", q.Dataset).with("period", orServerDefault(q.Period)).
		with("crosswalk", q.Crosswalk).with("path", q.Path).withReleases("from", q.From)
	return r.withLookup(func(ctx context.Context, c *Client, r request) (request, error) {
		id, err := c.identify(ctx, place)
		// Only a sum that is asked for as one says if it is partial.
		sumsCountry := id.geography == "country" && q.Geography == "" && !converts
		return r.with("place", id.reference()).withIf(sumsCountry, "geography", sumsAreOf), err
	})
}

// sumOfOlderSource returns a query for a sum that was refused, perhaps only
// because its period is not in the newest source. The server tries no other
// unless it is told the geography of the members.
func (q ValueQuery) sumOfOlderSource(err error) (older ValueQuery, ok bool) {
	var problem struct{ Candidates []Place }
	refusal, ok := errors.AsType[*Error](err)
	if !ok || q.Geography != "" || orServerDefault(q.Period) == "" || json.Unmarshal(refusal.Problem, &problem) != nil {
		return q, false
	}
	for _, place := range problem.Candidates {
		if place.Match != "prefix" && (place.Kind == "named-location" || place.Geography == "country") {
			q.Place = place.Reference
			q.Geography = sumsAreOf
			return q, true
		}
	}
	return q, false
}

// sumsAreOf is the geography that the server adds up for a country or a location.
const sumsAreOf = "localAuthority"

// valueAnswer is any of the route's three shapes: by place, by postcode, or a sum.
type valueAnswer struct {
	Answer, Record *Value
	Place          Place
	Area, Target   Area
	Location       Location
	Measure        struct{ Unit string }
	Aggregation    struct{ Coverage struct{ Status string } }
	Period         string
	OtherMatches   []struct {
		Place
		Served bool
	}
}

// clarify returns a query that settles what the server's reading of a name left open.
func (a valueAnswer) clarify(q ValueQuery) (clearer ValueQuery, ok bool) {
	if a.Place.Geography == "country" { // the answer does not say if the sum is partial
		q.Place = a.Place.Reference
		return q, true
	}
	for _, other := range a.OtherMatches {
		if other.Served && other.Kind == "area" && other.Geography == a.Place.Geography {
			q.Geography = a.Place.Geography
			return q, true
		}
	}
	return q, false
}

func (a valueAnswer) value() (Value, error) {
	v := cmp.Or(a.Answer, a.Record)
	if v == nil {
		return Value{}, errors.New("atlas: the answer holds no figure")
	}
	for _, other := range a.OtherMatches {
		if a.Place.Match == "prefix" && other.Match != "prefix" {
			return Value{}, errorf(ErrNotCovered,
				"atlas: the measure has no figure for %s, but only for %q, whose name begins alike",
				plain.Text(other.Reference), a.Place.Name)
		}
	}
	v.Period = cmp.Or(v.Period, a.Period)
	v.Unit = cmp.Or(v.Unit, a.Measure.Unit)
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
	CodeYear   int // only the source with these codes; by default all
	Dimensions map[string]string
	Dataset    string // if several publish the measure

	// Either of these asks for an area of another release, whose code Place is.
	// Response.Data says how each figure was made, and which periods have none.
	To BoundaryReleaseID // by a conversion that [Client.Analyses] lists
	On BoundaryReleaseID // every period restated on one of the service's standard releases
}

// Series returns an area's observations through time, oldest first. It costs 1
// token for each source that has periods of its own. Where two have the same
// period, the figure is that of the newer codes. A query that matches several
// series gives [ErrAmbiguous], and an area with no figure [ErrNotCovered].
//
// With q.To, a sum that lacks some of its areas has the Status "partial".
// Finding those costs what it does for [Client.Convert].
func (c *Client) Series(ctx context.Context, q SeriesQuery) ([]Observation, *Response, error) {
	return single(c.SeriesBreakdown(ctx, q))
}

// SeriesBreakdown is [Client.Series] for several series at once. A member in
// q.Dimensions may be "*", or a list such as "burglary,robbery".
func (c *Client) SeriesBreakdown(ctx context.Context, q SeriesQuery) ([]Breakdown[[]Observation], *Response, error) {
	return inOneRelease(ctx, func(ctx context.Context) ([]Breakdown[[]Observation], *Response, error) {
		parts, resp, err := c.fetchSeries(ctx, q)
		if q.CodeYear == 0 && q.On == (BoundaryReleaseID{}) && (err == nil || hasNoSeries(err)) {
			var olderErr error
			parts, resp, olderErr = c.addOlderSeries(ctx, q, parts, resp)
			if olderErr != nil || resp != nil {
				err = olderErr
			}
		}
		if err != nil && !q.converts() {
			err = c.explainMissing(ctx, err, q.sources(), q.Place)
		}
		series, seriesErr := mapBreakdown(parts, seriesAnswer.observations)
		return series, resp, cmp.Or(err, seriesErr)
	})
}

func (q SeriesQuery) sources() sourceQuery {
	sources := sourceQuery{measure: q.Measure, geography: q.Geography, codeYear: q.CodeYear, dataset: q.Dataset}
	if q.converts() {
		return sources
	}
	return sources.at(q.Place)
}

func (q SeriesQuery) converts() bool {
	return q.To != BoundaryReleaseID{} || q.On != BoundaryReleaseID{}
}

func (q SeriesQuery) request() request {
	return route("/data/{measure}/series", q.Measure).withSeries(q.Geography, q.CodeYear, q.Dimensions).
		with("datasetId", q.Dataset).withReleases("to", q.To).withReleases("on", q.On).
		withArea("place", placeQuery{sourceQuery: q.sources(), text: q.Place, isTarget: q.converts()})
}

// hasNoSeries reports whether the server found nothing for the area in one
// source, for one series or for every series of a breakdown.
func hasNoSeries(err error) bool {
	var problem struct{ Breakdown []json.RawMessage }
	refusal, ok := errors.AsType[*Error](err)
	return ok &&
		(errors.Is(err, ErrNotFound) || json.Unmarshal(refusal.Problem, &problem) == nil && problem.Breakdown != nil)
}

type seriesParts = []Breakdown[seriesAnswer]

// fetchSeries reads one source, and marks the partial sums of a conversion.
func (c *Client) fetchSeries(ctx context.Context, q SeriesQuery) (seriesParts, *Response, error) {
	parts, resp, err := fetchBreakdown[seriesAnswer](ctx, c, q.request())
	if err != nil || q.To == (BoundaryReleaseID{}) {
		return parts, resp, err
	}
	checker := newSumChecker(c)
	for _, part := range parts {
		a := part.Result
		figures := ObservationQuery{
			Measure:    q.Measure,
			Geography:  a.Source.Geography.Type,
			CodeYear:   a.Source.Geography.CodeYear,
			Dimensions: make(map[string]string),
		}
		for dimension, member := range part.Members {
			figures.Dimensions[dimension] = member.Code
		}
		for i, sum := range a.Series {
			figures.Period = sum.Period
			isPartial, err := checker.check(ctx, figures, a.Conversion.steps())
			if err != nil {
				return nil, nil, err
			}
			if isPartial(a.AreaCode, sum.InputAreaCount) {
				a.Series[i].Status = "partial"
			}
		}
	}
	return parts, resp, nil
}

// addOlderSeries adds the periods of the sources that the server passed over.
// The response is the first that had any figures, or nil.
func (c *Client) addOlderSeries(
	ctx context.Context, q SeriesQuery, parts seriesParts, first *Response,
) (seriesParts, *Response, error) {
	sources, err := c.sourcesOfParts(ctx, q.Measure, parts)
	if err != nil {
		return nil, nil, err
	}
	passedOver := q.sources().passedOver(sources)
	for _, part := range parts { // on older codes, a name may mean other areas too
		q.Place = cmp.Or(part.Result.AreaCode, q.Place)
	}
	asked := make(map[SourceGeography]bool)
	for _, source := range passedOver {
		if asked[source.Geography] || !mayAddTo(parts, source) {
			continue
		}
		asked[source.Geography] = true
		q.Geography = source.Geography.Type
		q.CodeYear = source.Geography.CodeYear
		older, resp, err := c.fetchSeries(ctx, q)
		if err != nil && !hasNoSeries(err) {
			return nil, nil, err
		}
		for _, part := range older {
			parts = mergeSeries(parts, part)
		}
		first = cmp.Or(first, resp)
	}
	return parts, first, nil
}

// sourcesOfParts returns the sources of a breakdown's series. An answer lists
// its own, but a refusal does not.
func (c *Client) sourcesOfParts(ctx context.Context, measure string, parts seriesParts) (sources []Source, err error) {
	refused := len(parts) == 0
	for _, part := range parts {
		sources = append(sources, part.Result.Measure.Sources...)
		refused = refused || part.Err != nil || part.Result.Status == notComparable
	}
	if !refused {
		return sources, nil
	}
	m, _, err := c.Measure(ctx, measure)
	if errors.Is(err, ErrNotFound) { // which is why it was refused
		return nil, nil
	}
	return m.Sources, err
}

// mayAddTo reports whether a source may have a period that some series lacks.
func mayAddTo(parts seriesParts, source Source) bool {
	lacking := len(parts) == 0
	for _, part := range parts {
		if read := part.Result.Source.Geography.Type; read != "" && read != source.Geography.Type {
			return false // the area is of another geography
		}
		lacking = lacking || slices.ContainsFunc(source.Periods, part.Result.lacks)
	}
	return lacking
}

// mergeSeries adds one series of an older source to a breakdown.
func mergeSeries(parts seriesParts, older Breakdown[seriesAnswer]) seriesParts {
	dataset := cmp.Or(older.Dataset, older.Result.Source.DatasetID)
	i := slices.IndexFunc(parts, func(p Breakdown[seriesAnswer]) bool {
		return maps.Equal(p.Members, older.Members) && cmp.Or(p.Dataset, dataset) == dataset
	})
	switch {
	case i < 0:
		return append(parts, older)
	case len(older.Result.Series) == 0:
	case len(parts[i].Result.Series) == 0:
		parts[i].Result = older.Result
		parts[i].Err = nil
	default:
		have := &parts[i].Result
		for _, figure := range older.Result.Series {
			if have.lacks(figure.Period) {
				figure.Observation = older.Result.complete(figure.Observation)
				have.Series = append(have.Series, figure)
			}
		}
		slices.SortFunc(have.Series, func(a, b seriesFigure) int { return cmp.Compare(a.Period, b.Period) })
	}
	return parts
}

type seriesAnswer struct {
	figuresHead
	Series                   []seriesFigure
	AreaCode, Status, Reason string
	Conversion               conversionAnswer
}

// notComparable is the status of a series that no reviewed conversion gives.
const notComparable = "not-comparable"

type seriesFigure struct {
	Observation
	InputAreaCount int // of a converted sum
}

func (a seriesAnswer) lacks(period string) bool {
	return !slices.ContainsFunc(a.Series, func(f seriesFigure) bool { return f.Period == period })
}

func (a seriesAnswer) observations() ([]Observation, error) {
	if a.Status == notComparable {
		return nil, errorf(ErrNotFound, "atlas: the series is not comparable: %s", plain.Text(a.Reason))
	}
	series := make([]Observation, len(a.Series))
	for i, figure := range a.Series {
		o := a.complete(figure.Observation)
		o.AreaCode = cmp.Or(o.AreaCode, a.AreaCode) // a restated series names its area only once
		if a.Status != "" {                         // it was converted from the source's areas
			o.CodeYear = 0
		}
		series[i] = o
	}
	return series, nil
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
func fetchBreakdown[A any](ctx context.Context, c *Client, r request) ([]Breakdown[A], *Response, error) {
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
		only := Breakdown[A]{Members: data.members(), Dataset: data.DatasetID}
		if err := resp.decode(&only.Result); err != nil {
			return nil, resp, err
		}
		return []Breakdown[A]{only}, resp, nil
	}
	parts := make([]Breakdown[A], len(data.Breakdown))
	for i, entry := range data.Breakdown {
		parts[i] = Breakdown[A]{Members: entry.members(), Dataset: entry.DatasetID, Result: entry.Data}
		if entry.Problem != nil {
			parts[i].Err = resp.problem(*entry.Problem)
		}
	}
	return parts, resp, nil
}

// mapBreakdown turns the server's answers into results. The error of a lone
// series is that of the call.
func mapBreakdown[A, T any](answers []Breakdown[A], result func(A) (T, error)) (parts []Breakdown[T], err error) {
	for _, a := range answers {
		part := Breakdown[T]{Members: a.Members, Dataset: a.Dataset, Err: a.Err}
		if a.Err == nil {
			part.Result, part.Err = result(a.Result)
		}
		parts = append(parts, part)
	}
	if len(parts) == 1 && parts[0].Err != nil {
		return nil, parts[0].Err
	}
	return parts, nil
}

// single is for a call that promises one series.
func single[T any](parts []Breakdown[T], resp *Response, err error) (T, *Response, error) {
	var none T
	switch {
	case err != nil:
		return none, resp, err
	case len(parts) > 1:
		return none, resp, errorf(ErrAmbiguous,
			"atlas: several series match; name one member of each dimension, or ask for the breakdown")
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
	Relative *float64    `json:"relativeDifference,omitempty"` // a fraction of Baseline; nil if that is 0 or a ratio
	Unit     string      `json:"unit"`                         // of Absolute
}

// Compare returns the difference between two areas of one source, for 1 token.
func (c *Client) Compare(ctx context.Context, q CompareQuery) (Comparison, *Response, error) {
	sources := sourceQuery{
		measure: q.Measure, geography: q.Geography, codeYear: q.CodeYear, periods: []string{q.Period},
	}.at(q.Baseline).at(q.Place)
	return inOneRelease(ctx, func(ctx context.Context) (Comparison, *Response, error) {
		var answer compareAnswer
		resp, err := askEachSource(ctx, c, sources, func(source SourceGeography) (*Response, error) {
			r := route("/data/{measure}/compare", q.Measure).withSeries(source.Type, source.CodeYear, q.Dimensions).
				with("period", orServerDefault(q.Period)).
				withArea("baselinePlace", placeQuery{sourceQuery: sources, text: q.Baseline}).
				withArea("comparisonPlace", placeQuery{sourceQuery: sources, text: q.Place})
			return c.call(ctx, r, &answer)
		})
		return answer.comparison(), resp, c.explainMissing(ctx, err, sources, q.Baseline, q.Place)
	})
}

type compareAnswer struct {
	figuresHead
	Comparison struct {
		Baseline, Comparison Observation
		Difference           struct {
			Value float64
			Unit  string
		}
		RelativeDifference struct{ Value *float64 }
	}
}

func (a compareAnswer) comparison() Comparison {
	return Comparison{
		Baseline: a.complete(a.Comparison.Baseline),
		Place:    a.complete(a.Comparison.Comparison),
		Absolute: a.Comparison.Difference.Value,
		Relative: a.Comparison.RelativeDifference.Value,
		Unit:     a.Comparison.Difference.Unit,
	}
}

// SimilarQuery picks an area, and the figures that others should resemble.
type SimilarQuery struct {
	Geography string
	Code      string
	Measures  []string // up to 10, all published for the Period on the codes of one year
	Period    string   // or [Latest], which is the newest that they all have
	Limit     int      // by default 10, and at most 100
	ByRank    bool     // compare ranks, which outliers sway less, and not z-scores
}

// SimilarArea is an area whose figures are close to another's.
type SimilarArea struct {
	AreaCode string             `json:"areaCode"`
	Rank     int                `json:"rank"`
	Distance float64            `json:"distance"` // Euclidean, over the scaled figures
	Values   map[string]float64 `json:"values"`   // by measure
}

// SimilarAreas returns the areas most like one, the closest first. A measure
// stands for its default series, and an [Export]'s MeasureID for any other.
//
// It costs 1 token. The route knows only the ids of exports, so a measure with
// another id costs up to 4 more, as does [Latest].
func (c *Client) SimilarAreas(ctx context.Context, q SimilarQuery) ([]SimilarArea, *Response, error) {
	return inOneRelease(ctx, func(ctx context.Context) ([]SimilarArea, *Response, error) {
		var refusal error
		if q.Period != Latest {
			areas, resp, err := c.similarAreas(ctx, q, q.Measures)
			if !errors.Is(err, ErrNotFound) {
				return areas, resp, err
			}
			refusal = err
		}
		index, err := c.seriesIndex(ctx)
		if err != nil {
			return nil, nil, err
		}
		ids, err := index.exportIDs(ctx, q.Measures, q.Geography)
		if err != nil || refusal != nil && slices.Equal(ids, q.Measures) {
			return nil, nil, cmp.Or(err, refusal)
		}
		q := q
		if q.Period == Latest {
			q.Period = cmp.Or(index.lastSharedPeriod(ids, q.Geography), Latest)
		}
		return c.similarAreas(ctx, q, ids)
	})
}

// similarAreas asks by the route's own ids for q.Measures.
func (c *Client) similarAreas(ctx context.Context, q SimilarQuery, ids []string) ([]SimilarArea, *Response, error) {
	r := route("/areas/{geography}/{code}/similar", q.Geography, q.Code).
		with("measures", strings.Join(ids, ",")).with("period", q.Period).
		withInt("limit", q.Limit).withIf(q.ByRank, "method", "rank-euclidean")
	data, resp, err := fetch[struct{ Areas []SimilarArea }](ctx, c, r)
	for i, area := range data.Areas {
		data.Areas[i].Values = make(map[string]float64, len(ids))
		for j, id := range ids {
			if value, ok := area.Values[id]; ok {
				data.Areas[i].Values[q.Measures[j]] = value
			}
		}
	}
	return data.Areas, resp, err
}
