package atlas

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"
)

// Observation is the figure for one area and period. An area without a figure
// has no observation.
type Observation struct {
	AreaCode       string    `json:"areaCode"`
	SourceAreaCode string    `json:"sourceAreaCode,omitempty"` // the publisher's code, if it differs
	Period         string    `json:"period"`
	Value          float64   `json:"value"`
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
	Period     string
	Dimensions map[string]string // a member for each dimension
	Place      string            // only this area

	Via Via
	// OnVia, if set, is told which way is taken. With ViaCheapest that is
	// settled only when rows beyond the first page are wanted.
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
// it is yielded, and kept there if the cache is a [FileCache].
func (c *Client) Observations(ctx context.Context, q ObservationQuery) iter.Seq2[Observation, error] {
	r := route("/data/{measure}", q.Measure).withSeries(q.Geography, q.CodeYear, q.Dimensions).
		with("period", q.Period).with("place", q.Place)
	return sequence(func(yield func(Observation) bool) error {
		t := tableReader{c: c, q: q, pager: c.newPager(r, q.ListOptions, largestPage), yield: yield}
		return t.read(ctx)
	})
}

// A tableReader is one run through a table of observations.
type tableReader struct {
	c     *Client
	q     ObservationQuery
	pager *pager
	yield func(Observation) bool
	first tablePage
}

type tablePage struct {
	Measure         struct{ ID string }
	Source          Source
	Period          string
	SourceGeography SourceGeography
	Dimensions      map[string]json.RawMessage
	Records         []Observation
}

var errNoExport = errors.New("no export surely holds just these rows")

func (t *tableReader) read(ctx context.Context) (err error) {
	if !slices.Contains([]Via{ViaCheapest, ViaPages, ViaExport}, t.q.Via) {
		return fmt.Errorf("atlas: %q is not a way to read observations", t.q.Via)
	}
	if t.first, err = t.nextPage(ctx); err != nil {
		return err
	}
	switch {
	case t.q.Via == ViaExport:
		_, err := t.readExport(ctx, t.first.Records)
		return err
	case t.q.Via == ViaPages || t.pager.done:
		return t.readPages(ctx, t.first.Records)
	case !yieldAll(t.first.Records, t.yield):
		return nil
	}
	began, err := t.readExport(ctx, nil)
	if began || errors.Is(err, ErrRateLimited) || ctx.Err() != nil {
		return err
	}
	t.c.t.logger.LogAttrs(ctx, slog.LevelDebug, "paging", slog.String("measure", t.q.Measure), slog.String("because", err.Error()))
	return t.readPages(ctx, nil)
}

func (t *tableReader) nextPage(ctx context.Context) (page tablePage, err error) {
	resp, err := t.pager.next(ctx)
	if err != nil {
		return page, err
	}
	if err := json.Unmarshal(resp.Data, &page); err != nil || page.Records == nil {
		return page, fmt.Errorf("GET %s: %w", redact(resp.request.URL), errors.Join(errors.New("the answer is not a table"), err))
	}
	for i := range page.Records {
		page.Records[i].Period = page.Period
	}
	return page, nil
}

// readPages yields the rows that are due, and then the remaining pages.
func (t *tableReader) readPages(ctx context.Context, due []Observation) error {
	t.took(ViaPages)
	for yieldAll(due, t.yield) && !t.pager.done {
		page, err := t.nextPage(ctx)
		if err != nil {
			return err
		}
		due = page.Records
	}
	return nil
}

// readExport yields the rows that are due, and then the export's rows beyond
// the first page. It begins only if the export opens with that very page.
func (t *tableReader) readExport(ctx context.Context, due []Observation) (began bool, err error) {
	export, content, err := t.openExport(ctx)
	if err != nil {
		return false, fmt.Errorf("atlas: reading %q from its export: %w", t.q.Measure, err)
	}
	defer content.Close()
	unmatched := t.first.Records
	begin := func() bool {
		began = true
		t.took(ViaExport)
		return yieldAll(due, t.yield)
	}
	for row, err := range exportRows(content, export.MeasureID, t.first.Period) {
		switch {
		case err != nil:
			return began, fmt.Errorf("atlas: export %q: %w", export.ID, err)
		case ctx.Err() != nil:
			return began, context.Cause(ctx)
		case len(unmatched) == 0:
			if !began && !begin() || !t.yield(row) {
				return true, nil
			}
		case row.equal(unmatched[0]):
			unmatched = unmatched[1:]
		default:
			return false, fmt.Errorf("atlas: export %q differs from the data route: %w", export.ID, errNoExport)
		}
	}
	if !began && (len(unmatched) > 0 || !t.pager.done) {
		return false, fmt.Errorf("atlas: export %q is shorter than the data route: %w", export.ID, errNoExport)
	}
	if !began {
		begin()
	}
	return true, nil
}

func (t *tableReader) took(via Via) {
	if t.q.OnVia != nil {
		t.q.OnVia(via)
	}
}

func (o Observation) equal(other Observation) bool {
	if o.Interval != nil && other.Interval != nil && *o.Interval == *other.Interval {
		o.Interval = other.Interval
	}
	return o == other
}
