package atlas

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"log/slog"
	"slices"
)

// The reasons not to read a table from an export.
var (
	errNoExport     = errors.New("no export surely holds just these rows")
	errPagesCheaper = errors.New("pages cost no more tokens")
	errLooksShort   = errors.New("the table seems too short to pay for the index") // so far
)

// A tableReader is one run through a table of observations. It reads pages
// until the export proves to be the cheaper way to the rest.
type tableReader struct {
	c     *Client
	q     ObservationQuery
	pager *pager
	yield func(Observation) bool

	table    tableHead
	pageSize int
	paged    fingerprint
}

// tableHead is what a page says of its table.
type tableHead struct {
	Measure         struct{ ID string }
	Source          Source
	Period          string
	SourceGeography SourceGeography
	Dimensions      map[string]json.RawMessage
}

func (h tableHead) isIn(e Export) bool {
	return e.MeasureID == h.Measure.ID && e.Geography == h.SourceGeography && slices.Contains(e.Periods, h.Period) &&
		(e.DatasetID == h.Source.DatasetID || e.DatasetID == "" || h.Source.DatasetID == "")
}

func (t *tableReader) read(ctx context.Context) error {
	if !slices.Contains([]Via{ViaCheapest, ViaPages, ViaExport}, t.q.Via) {
		return fmt.Errorf("atlas: %q is not a way to read observations", t.q.Via)
	}
	for {
		rows, err := t.nextPage(ctx)
		switch {
		case err != nil:
			return err
		case t.q.Via == ViaExport:
			_, err := t.readExport(ctx, rows)
			return err
		case t.q.Via == ViaPages || t.pager.done:
			return t.readPages(ctx, rows)
		case !yieldAll(rows, t.yield):
			return nil
		}
		began, err := t.readExport(ctx, nil)
		if began || errors.Is(err, ErrRateLimited) || ctx.Err() != nil {
			return err
		}
		if !errors.Is(err, errLooksShort) {
			t.c.t.logger.LogAttrs(ctx, slog.LevelDebug, "paging", slog.String("measure", t.q.Measure), slog.String("because", err.Error()))
			return t.readPages(ctx, nil)
		}
	}
}

func (t *tableReader) nextPage(ctx context.Context) ([]Observation, error) {
	resp, err := t.pager.next(ctx)
	if err != nil {
		return nil, err
	}
	var page struct {
		tableHead
		Records []Observation
	}
	if err := resp.decode(&page); err != nil {
		return nil, err
	}
	if page.Records == nil {
		return nil, resp.fault(errors.New("the answer is not a table"))
	}
	t.table, t.pageSize = page.tableHead, max(t.pageSize, len(page.Records), 1)
	for i := range page.Records {
		page.Records[i].Period = page.Period
		t.paged.add(page.Records[i])
	}
	return page.Records, nil
}

// readPages yields the rows that are due, and then the remaining pages.
func (t *tableReader) readPages(ctx context.Context, due []Observation) (err error) {
	t.took(ViaPages)
	for err == nil && yieldAll(due, t.yield) && !t.pager.done {
		due, err = t.nextPage(ctx)
	}
	return err
}

// readExport yields the rows that are due, and then the export's rows beyond
// those that were paged. It begins only if the export opens with those very rows.
func (t *tableReader) readExport(ctx context.Context, due []Observation) (began bool, err error) {
	export, content, err := t.openExport(ctx)
	if err != nil {
		return false, fmt.Errorf("atlas: reading %q from its export: %w", t.q.Measure, err)
	}
	defer content.Close()
	var opening fingerprint
	// begin is told whether the export goes on, as the pages must agree on that too.
	begin := func(more bool) (wanted bool, err error) {
		if began = opening == t.paged && more != t.pager.done; !began {
			return false, fmt.Errorf("atlas: export %q differs from the data route: %w", export.ID, errNoExport)
		}
		t.took(ViaExport)
		return yieldAll(due, t.yield), nil
	}
	for row, err := range exportRows(content, export.MeasureID, t.table.Period) {
		switch {
		case err != nil:
			return began, fmt.Errorf("atlas: export %q: %w", export.ID, err)
		case ctx.Err() != nil:
			return began, context.Cause(ctx)
		case opening.rows < t.paged.rows:
			opening.add(row)
			continue
		case !began:
			if wanted, err := begin(true); !wanted {
				return began, err
			}
		}
		if !t.yield(row) {
			break
		}
	}
	if !began {
		_, err = begin(false)
	}
	return began, err
}

// openExport returns the export that holds the table, unless paging is as cheap.
func (t *tableReader) openExport(ctx context.Context) (Export, io.ReadCloser, error) {
	export, err := t.findExport(ctx)
	if err != nil {
		return Export{}, nil, err
	}
	file := export.Files[0]
	if kept, ok := t.c.openKept(file); ok {
		return export, kept, nil
	}
	rows, counted := export.RecordCountByPeriod[t.table.Period]
	if !counted {
		rows = export.RecordCount / len(export.Periods)
	}
	if t.pagesCheaper(ctx, rows, t.c.DownloadCost(ctx, file)) {
		return Export{}, nil, errPagesCheaper
	}
	content, err := t.c.openVerified(ctx, file)
	return export, content, err
}

// findExport looks the table up in the index, if that is cached or worth its token.
func (t *tableReader) findExport(ctx context.Context) (Export, error) {
	if len(t.q.Dimensions) > 0 || len(t.table.Dimensions) > 0 || t.q.Place != "" {
		return Export{}, errNoExport
	}
	index := route("/exports")
	exports, resp, err := t.c.exports(ctx, index.withHeader("Cache-Control", "only-if-cached"))
	if err != nil {
		// The source counts the rows of one period, which need not be ours.
		guess, price := t.table.Source.Coverage.RecordCount, t.c.cost(ctx, index)+t.c.cost(ctx, route("/exports/any"))
		if t.pagesCheaper(ctx, guess, price) {
			return Export{}, errLooksShort
		}
		if exports, resp, err = t.c.exports(ctx, index); err != nil {
			return Export{}, err
		}
	}
	if resp.Release != t.pager.release {
		return Export{}, ErrReleaseChanged
	}
	if exports = slices.DeleteFunc(exports, func(e Export) bool { return !t.table.isIn(e) }); len(exports) != 1 {
		return Export{}, errNoExport
	}
	return exports[0], nil
}

// pagesCheaper reports whether the rest of a table of that many rows can be
// paged for the given tokens. A count that the pages have outrun says nothing.
func (t *tableReader) pagesCheaper(ctx context.Context, rows, tokens int) bool {
	left := rows - t.paged.rows
	pages := (left-1)/t.pageSize + 1
	return t.q.Via != ViaExport && left > 0 && pages*t.c.cost(ctx, t.pager.request) <= tokens
}

func (t *tableReader) took(via Via) {
	if t.q.OnVia != nil {
		t.q.OnVia(via)
	}
}

// A fingerprint stands for a run of rows, so that they need not be kept.
type fingerprint struct {
	rows int
	hash uint64
}

var fingerprintSeed = maphash.MakeSeed()

func (f *fingerprint) add(row Observation) {
	next := struct {
		before   uint64
		row      Observation
		interval Interval
	}{before: f.hash, row: row}
	if row.Interval != nil {
		next.row.Interval, next.interval = nil, *row.Interval
	}
	f.rows, f.hash = f.rows+1, maphash.Comparable(fingerprintSeed, next)
}
