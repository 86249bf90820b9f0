package atlas

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/internal/plain"
)

// Observation is the figure for one area and period. An area without a figure
// has no observation.
type Observation struct {
	AreaCode       string    `json:"areaCode"`
	SourceAreaCode string    `json:"sourceAreaCode,omitempty"` // the publisher's code, if it differs
	CodeYear       int       `json:"codeYear,omitempty"`       // of AreaCode; 0 if the figure was converted
	AreaName       string    `json:"areaName,omitempty"`       // if an [ObservationQuery] has a BoundaryRelease
	Period         string    `json:"period"`
	Value          float64   `json:"value"`              // 0 and meaningless if Category is set
	Category       string    `json:"category,omitempty"` // in place of Value, for a categorical measure
	Unit           string    `json:"unit,omitempty"`     // of Value
	Status         string    `json:"status"`             // "observed", "derived", or "partial" for a sum with gaps
	Interval       *Interval `json:"confidenceInterval,omitempty"`
}

// Interval is a confidence interval.
type Interval struct {
	Lower float64 `json:"lower"`
	Upper float64 `json:"upper"`
}

// figuresHead is what an answer says once of all its observations.
type figuresHead struct {
	Period  string
	Source  Source // the one that was read
	Measure struct {
		Unit    string
		Sources []Source // of the series
	}
}

// complete fills in what the answer left out of one of its observations.
func (h figuresHead) complete(o Observation) Observation {
	o.Period = cmp.Or(o.Period, h.Period)
	o.CodeYear = cmp.Or(o.CodeYear, h.Source.Geography.CodeYear)
	o.Unit = h.Measure.Unit
	return o
}

// Via is a way to read observations.
type Via string

// The ways. The rows and their order are the same with each.
const (
	ViaCheapest Via = ""       // whichever costs fewer tokens
	ViaPages    Via = "pages"  // the data route
	ViaExport   Via = "export" // the verified file, or an error if none matches the query
)

// ObservationQuery picks one period of a measure. The server fills in what is
// left out where it can.
type ObservationQuery struct {
	Measure    string
	Geography  string
	CodeYear   int
	Period     string            // or [Latest]
	Dimensions map[string]string // the members of one of the measure's series
	Place      string            // only this area: a code, a name or a place reference

	// No export has names or scaled figures, so either of these costs 1 token for 500 areas.
	BoundaryRelease string // names the areas from this release, which must have all their codes
	CanonicalUnits  bool   // scales figures published in thousands, millions and the like

	Via Via
	// OnVia, if set, is told which way is taken, once for each source. With
	// ViaCheapest that can be after the first rows, and so never if the loop
	// breaks among them.
	OnVia func(Via)
	ListOptions
}

// Observations reads a table for the fewest tokens. It starts with a page, and
// takes the rest from the measure's export if that is cheaper than more pages
// and is known to hold the same rows. An export is verified on disk before any
// of it is yielded, and kept there if the cache is a [FileCache]. For several
// series or periods at once, see package table.
//
// Where the nations have sources of their own, it reads one after another, and
// [Latest] is the newest period of each. A Place with no figure gives no rows,
// and one that is not an area of the table's geography gives [ErrNotFound].
func (c *Client) Observations(ctx context.Context, q ObservationQuery) iter.Seq2[Observation, error] {
	return sequence(func(yield func(Observation) bool) error {
		if !slices.Contains([]Via{ViaCheapest, ViaPages, ViaExport}, q.Via) {
			return fmt.Errorf("%w: %q is not a way to read observations", ErrInvalidInput, q.Via)
		}
		var head figuresHead
		ctx, p, err := begin(ctx, func(ctx context.Context) (*pager, error) {
			return c.startPaging(ctx, q.request(), q.ListOptions, &head)
		})
		if err != nil {
			return err
		}
		t := &tableReader{c: c, q: q, pager: p, yield: yield}
		err = t.read(ctx)
		for _, source := range q.otherSources(head) {
			if err != nil || t.stopped || q.Place != "" && t.paged.Rows > 0 {
				break
			}
			t = &tableReader{c: c, q: q, yield: yield}
			t.q.Geography = source.Geography.Type
			t.q.CodeYear = source.Geography.CodeYear
			if t.pager, err = c.startPaging(ctx, t.q.request(), q.ListOptions, nil); err == nil {
				err = t.read(ctx)
			}
		}
		if err == nil && q.Place != "" && t.paged.Rows == 0 {
			return c.checkArea(ctx, head.Source.Geography.Type, q.Place)
		}
		return err
	})
}

// checkArea is for an empty table, which the server also gives for a misspelt code.
func (c *Client) checkArea(ctx context.Context, geography, place string) error {
	switch exists, err := c.exists(ctx, geography, place); {
	case exists, isUnanswerable(err): // a server need not list a geography's areas
		return nil
	case err != nil:
		return err
	}
	return errorf(ErrNotFound, "atlas: there is no %s %.100q", plain.Text(geography), hidePostcodes(place, ""))
}

func (q ObservationQuery) sources() sourceQuery {
	return sourceQuery{measure: q.Measure, geography: q.Geography, codeYear: q.CodeYear, periods: []string{q.Period}}
}

func (q ObservationQuery) request() request {
	r := route("/data/{measure}", q.Measure).withSeries(q.Geography, q.CodeYear, q.Dimensions).
		with("period", orServerDefault(q.Period)).withIf(q.CanonicalUnits, "units", "canonical").
		withArea("place", placeQuery{sourceQuery: q.sources(), text: q.Place})
	if q.BoundaryRelease == "" {
		return r
	}
	return r.with("include", "area").
		withRelease("release", BoundaryReleaseID{Geography: q.Geography, BoundaryRelease: q.BoundaryRelease})
}

// otherSources returns the sources that may have rows which the first one lacks.
func (q ObservationQuery) otherSources(first figuresHead) []Source {
	q.Geography = first.Source.Geography.Type
	sources := q.sources().filter(first.Measure.Sources)
	switch {
	case q.BoundaryRelease != "": // it fits only one
		return nil
	case q.Place != "":
		return keep(sources, func(s Source) bool { return s.Geography != first.Source.Geography })
	}
	return elsewhere(first.Source, sources)
}

// checkWhole refuses to pass an order of one nation's areas for one of them all.
func (h figuresHead) checkWhole(q sourceQuery) error {
	others := elsewhere(h.Source, q.filter(h.Measure.Sources))
	if len(others) == 0 {
		return nil
	}
	choice := &ChoiceError{Subject: q.measure + " by " + h.Source.Geography.Type, Field: "code year", Ambiguous: true}
	for _, s := range append([]Source{h.Source}, others...) {
		choice.Choices = append(choice.Choices,
			fmt.Sprintf("%d (%s)", s.Geography.CodeYear, strings.Join(s.Coverage.Countries, " ")))
	}
	return choice
}

// RankingQuery picks one period of a measure, as [ObservationQuery] does.
type RankingQuery struct {
	Measure    string
	Geography  string
	CodeYear   int
	Period     string // by default the latest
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

// Rankings lists areas by their value. It costs 1 token for 500 areas. Where
// the nations have sources of their own, a CodeYear or Period must pick one.
func (c *Client) Rankings(ctx context.Context, q RankingQuery) iter.Seq2[Ranking, error] {
	r := route("/data/{measure}/rankings", q.Measure).withSeries(q.Geography, q.CodeYear, q.Dimensions).
		with("period", orServerDefault(q.Period)).withIf(q.Ascending, "order", "asc")
	sources := sourceQuery{measure: q.Measure, codeYear: q.CodeYear, periods: []string{q.Period}}
	return sequence(func(yield func(Ranking) bool) error {
		var head figuresHead
		ctx, p, err := begin(ctx, func(ctx context.Context) (*pager, error) {
			return c.startPaging(ctx, r, q.ListOptions, &head)
		})
		if err := cmp.Or(err, head.checkWhole(sources)); err != nil {
			return err
		}
		return yieldRecords(ctx, p, func(row Ranking) bool {
			row.Observation = head.complete(row.Observation)
			return yield(row)
		})
	})
}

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
// changed. Both are of one source, so there is no change to a period that is
// alone on its area codes. It costs 1 token for 500 areas.
func (c *Client) Changes(ctx context.Context, q ChangeQuery) iter.Seq2[Change, error] {
	sources := sourceQuery{
		measure:   q.Measure,
		geography: q.Geography,
		codeYear:  q.CodeYear,
		periods:   []string{q.StartPeriod, q.EndPeriod},
		upToDate:  orServerDefault(q.EndPeriod) == "",
	}.at(q.Place)
	return sequence(func(yield func(Change) bool) error {
		if q.StartPeriod == Latest {
			return invalidf("atlas: a change cannot start at the latest period")
		}
		var head figuresHead
		ctx, p, err := begin(ctx, func(ctx context.Context) (*pager, error) {
			return askEachSource(ctx, c, sources, func(source SourceGeography) (*pager, error) {
				r := route("/data/{measure}/change", q.Measure).withSeries(source.Type, source.CodeYear, q.Dimensions).
					with("startPeriod", q.StartPeriod).with("endPeriod", orServerDefault(q.EndPeriod)).
					withIf(q.Relative, "by", "relative").withIf(q.Ascending, "order", "asc").
					withArea("place", placeQuery{sourceQuery: sources, text: q.Place})
				return c.startPaging(ctx, r, q.ListOptions, &head)
			})
		})
		if err == nil && q.Place == "" {
			err = head.checkWhole(sources)
		}
		if err != nil {
			return c.explainMissing(ctx, err, sources, q.Place)
		}
		return yieldRecords(ctx, p, func(row Change) bool {
			row.Start = head.complete(row.Start)
			row.End = head.complete(row.End)
			return yield(row)
		})
	})
}
