package atlas

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/atlasgo/atlas-go/internal/datafile"
)

// The reasons not to read a table from an export.
var (
	errNoExport     = errors.New("no export matches this query")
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

	page     dataPage // the last one
	pageSize int
	paged    datafile.Prefix
	stopped  bool // the caller wants no more
}

type dataPage struct {
	datafile.Page
	Source          Source
	SourceGeography SourceGeography
	// Only a page in canonical units has this.
	ValueRepresentation struct{ Unit struct{ Code string } }

	areaNames map[string]string // by code, if the query asked for them
}

// observation completes one of the table's records.
func (p *dataPage) observation(r datafile.Record) Observation {
	return Observation{
		AreaCode:       r.AreaCode,
		SourceAreaCode: r.SourceAreaCode,
		CodeYear:       p.SourceGeography.CodeYear,
		AreaName:       p.areaNames[r.AreaCode],
		Period:         p.Period,
		Value:          r.Value,
		Category:       r.Category,
		Unit:           cmp.Or(p.ValueRepresentation.Unit.Code, p.Measure.Unit),
		Status:         r.Status,
		Interval:       (*Interval)(r.Interval),
	}
}

// areaNamesOf returns the names that a page gives its areas, by code.
func areaNamesOf(page *Response) (map[string]string, error) {
	records, err := decodeRows[struct {
		AreaCode string
		Area     struct{ Name string }
	}](*page, "records")
	names := make(map[string]string, len(records))
	for _, r := range records {
		names[r.AreaCode] = r.Area.Name
	}
	return names, err
}

// isIn reports whether an export's file holds the page.
func (p *dataPage) isIn(e Export) bool {
	return p.IsFrom(e.Artifact, e.Files[0].ContentHash, e.MeasureID) && e.Geography == p.SourceGeography &&
		slices.Contains(e.Periods, p.Period)
}

// read yields the table, whose first page the pager has.
func (t *tableReader) read(ctx context.Context) error {
	err := t.takePage(t.pager.page)
	for ; err == nil; err = t.nextPage(ctx) {
		switch {
		case t.q.Via == ViaExport:
			_, err := t.readExport(ctx, 0)
			return err
		case t.q.Via == ViaPages || t.pager.done:
			return t.readPages(ctx, t.page.Records)
		case !t.emit(t.page.Records...):
			return nil
		}
		began, err := t.readExport(ctx, t.paged.Rows)
		if began || errors.Is(err, ErrRateLimited) || ctx.Err() != nil {
			return err
		}
		if !errors.Is(err, errLooksShort) {
			t.c.t.logger.LogAttrs(ctx, slog.LevelDebug, "paging",
				slog.String("measure", t.q.Measure), slog.String("because", err.Error()))
			return t.readPages(ctx, nil)
		}
	}
	return err
}

func (t *tableReader) nextPage(ctx context.Context) error {
	if err := t.pager.next(ctx); err != nil {
		return err
	}
	return t.takePage(t.pager.page)
}

func (t *tableReader) takePage(resp *Response) (err error) {
	t.page = dataPage{}
	if err := resp.decode(&t.page); err != nil {
		return err
	}
	if t.page.Records == nil {
		return resp.fault(errors.New("the answer is not a table"))
	}
	t.pageSize = max(t.pageSize, len(t.page.Records), 1)
	t.paged.More = !t.pager.done
	t.paged.Add(t.page.Records...)
	if t.q.BoundaryRelease != "" {
		t.page.areaNames, err = areaNamesOf(resp)
	}
	return err
}

// emit yields records, and reports whether more are wanted.
func (t *tableReader) emit(records ...datafile.Record) bool {
	for _, r := range records {
		if !t.yield(t.page.observation(r)) {
			t.stopped = true
			return false
		}
	}
	return true
}

// readPages yields the records that are due, and then the remaining pages.
func (t *tableReader) readPages(ctx context.Context, due []datafile.Record) (err error) {
	t.took(ViaPages)
	for err == nil && t.emit(due...) && !t.pager.done {
		err = t.nextPage(ctx)
		due = t.page.Records
	}
	return err
}

// readExport yields the export's rows, apart from the first few. It begins only
// if the export has a column that opens with the very rows that were paged.
func (t *tableReader) readExport(ctx context.Context, skip int) (began bool, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("atlas: reading %q from its export: %w", t.q.Measure, err)
		}
	}()
	file, err := t.chooseFile(ctx)
	if err != nil {
		return false, err
	}
	content, err := t.c.OpenFile(ctx, file)
	if err != nil {
		return false, err
	}
	defer content.Close()
	export := datafile.NewExport(content)
	column, err := export.FindColumn(ctx, t.page.Series(), t.page.Period, t.paged)
	if err == nil {
		err = export.Seek(ctx, t.page.Period)
	}
	if err != nil {
		return false, err
	}
	t.took(ViaExport)
	for ctx.Err() == nil {
		if more, err := export.Next(); !more || err != nil {
			return true, err
		}
		r, ok, err := export.Record(column)
		if ok && skip > 0 {
			skip--
		} else if err != nil || ok && !t.emit(r) {
			return true, err
		}
	}
	return true, context.Cause(ctx)
}

// chooseFile returns the file that holds the table, unless paging is as cheap.
func (t *tableReader) chooseFile(ctx context.Context) (File, error) {
	export, err := t.findExport(ctx)
	if err != nil {
		return File{}, err
	}
	rows, counted := export.RecordCountByPeriod[t.page.Period]
	if !counted {
		rows = export.RecordCount / len(export.Periods)
	}
	if t.pagesCheaper(ctx, rows, t.c.OpenCost(ctx, export.Files[0])) {
		return File{}, errPagesCheaper
	}
	return export.Files[0], nil
}

// findExport looks the table up in the index, if that is cached or worth its token.
func (t *tableReader) findExport(ctx context.Context) (Export, error) {
	if t.q.Place != "" || t.q.BoundaryRelease != "" || t.q.CanonicalUnits {
		return Export{}, errNoExport
	}
	index := route("/exports")
	exports, _, err := t.c.exports(ctx, index.withHeader("Cache-Control", "only-if-cached"))
	if err != nil {
		// The source counts the rows of one period, which need not be ours.
		guess := t.page.Source.Coverage.RecordCount
		price := t.c.costOf(ctx, index) + t.c.costOf(ctx, route("/exports/any"))
		if t.pagesCheaper(ctx, guess, price) {
			return Export{}, errLooksShort
		}
		exports, _, err = t.c.exports(ctx, index)
		if err != nil {
			return Export{}, err
		}
	}
	i := slices.IndexFunc(exports, t.page.isIn) // every export of a table has the same file
	if i < 0 {
		return Export{}, errNoExport
	}
	return exports[i], nil
}

// pagesCheaper reports whether the rest of a table of that many rows can be
// paged for the given tokens. A count that the pages have outrun says nothing.
func (t *tableReader) pagesCheaper(ctx context.Context, rows, tokens int) bool {
	left := rows - t.paged.Rows
	pages := (left-1)/t.pageSize + 1
	return t.q.Via != ViaExport && left > 0 && pages*t.c.costOf(ctx, t.pager.request) <= tokens
}

func (t *tableReader) took(via Via) {
	if t.q.OnVia != nil {
		t.q.OnVia(via)
	}
}
