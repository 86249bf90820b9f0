package atlas

import (
	"context"
	"errors"
	"io"
	"slices"
)

var errPagesCheaper = errors.New("pages cost no more tokens")

// openExport returns the export that holds the table, unless paging is as cheap.
func (t *tableReader) openExport(ctx context.Context) (Export, io.ReadCloser, error) {
	if len(t.q.Dimensions) > 0 || len(t.first.Dimensions) > 0 || t.q.Place != "" {
		return Export{}, nil, errNoExport
	}
	index := route("/exports")
	exports, resp, err := t.c.exports(ctx, index.withHeader("Cache-Control", "only-if-cached"))
	if err != nil {
		// Even the index is worth its token only if enough pages may be left.
		rows := t.first.Source.Coverage.RecordCount
		if rows > len(t.first.Records) && t.pagesCheaper(ctx, rows, t.c.cost(ctx, index)+t.c.cost(ctx, route("/exports/any"))) {
			return Export{}, nil, errPagesCheaper
		}
		if exports, resp, err = t.c.exports(ctx, index); err != nil {
			return Export{}, nil, err
		}
	}
	if resp.Release != t.pager.release {
		return Export{}, nil, ErrReleaseChanged
	}
	exports = slices.DeleteFunc(exports, func(e Export) bool { return !t.first.isIn(e) })
	if len(exports) != 1 {
		return Export{}, nil, errNoExport
	}

	export, file := exports[0], exports[0].Files[0]
	if kept, ok := t.c.openKept(file); ok {
		return export, kept, nil
	}
	rows, counted := export.RecordCountByPeriod[t.first.Period]
	if !counted {
		rows = export.RecordCount / len(export.Periods)
	}
	if t.pagesCheaper(ctx, rows, t.c.DownloadCost(ctx, file)) {
		return Export{}, nil, errPagesCheaper
	}
	content, err := t.c.openVerified(ctx, file)
	return export, content, err
}

// pagesCheaper reports whether the rest of a table of that many rows can be
// paged for the given tokens.
func (t *tableReader) pagesCheaper(ctx context.Context, rows, tokens int) bool {
	if t.q.Via == ViaExport {
		return false
	}
	size := max(len(t.first.Records), 1)
	pagesLeft := (rows - 1) / size
	return pagesLeft*t.c.cost(ctx, t.pager.request) <= tokens
}

func (p tablePage) isIn(e Export) bool {
	return e.MeasureID == p.Measure.ID && e.Geography == p.SourceGeography && slices.Contains(e.Periods, p.Period) &&
		(e.DatasetID == p.Source.DatasetID || e.DatasetID == "" || p.Source.DatasetID == "")
}
