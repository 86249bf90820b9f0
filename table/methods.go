package table

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/datafile"
)

// pageRows is the most rows that the service puts in a page.
const pageRows = 500

// A readMethod is how a seriesSource is read.
type readMethod int

const (
	byPages     readMethod = iota
	byFile                 // the export is surely the source's
	byKey                  // the export is likely, and the series' key in its file will confirm it
	byFirstPage            // files have older ids, so a page must say which file and column it is
)

// chooseMethods finds each source's export, and reads a file's sources from it unless
// their pages cost fewer tokens.
func (p *Plan) chooseMethods(ctx context.Context, measures []atlas.Measure) error {
	matches := atlas.MatchExports(p.exports, measures)
	hasKeys := slices.ContainsFunc(p.exports, func(e atlas.Export) bool {
		return slices.ContainsFunc(e.Columns, datafile.IsKey)
	})
	pagesSave := make(map[string]int) // tokens, by content hash
	for _, src := range p.sources {
		p.findExport(src, matches, hasKeys)
		if src.method == byPages {
			continue
		}
		f := src.file()
		if _, counted := pagesSave[f.ContentHash]; !counted {
			pagesSave[f.ContentHash] = p.client.OpenCost(ctx, f)
		}
		pagesSave[f.ContentHash] += (src.pagesNeeded(src.method) - src.pagesNeeded(byPages)) * p.pageCost(ctx, src)
	}
	for _, src := range p.sources {
		if src.method == byPages && p.query.FilesOnly {
			return fmt.Errorf("%w: no export is known to hold %s by %s",
				atlas.ErrNotFound, src.series.name, src.source.Geography.Type)
		}
		if src.method != byPages && !p.query.FilesOnly && pagesSave[src.file().ContentHash] > 0 {
			src.method = byPages
		}
		if pages := src.pagesNeeded(src.method); pages > 0 {
			path := src.path() + "?" + src.query(src.periods[0]).Encode()
			p.Steps = append(p.Steps, Step{
				Path: path, Purpose: "pages of " + src.series.name, Tokens: pages * p.pageCost(ctx, src),
			})
		}
		if src.method != byPages {
			p.addFile(ctx, src.file(), "figures of "+src.series.Measure)
		}
	}
	return nil
}

// findExport sets a source's export and method, and adds its attribution.
func (p *Plan) findExport(src *seriesSource, matches map[string]atlas.ExportMatch, hasKeys bool) {
	unsure := byFirstPage
	if hasKeys || p.query.FilesOnly {
		unsure = byKey
	}
	for _, e := range p.exports {
		if e.DatasetID != src.source.DatasetID || e.Geography != src.source.Geography {
			continue
		}
		match := matches[e.ID]
		isMatch := match.Measure == src.id.Measure && match.Series != nil &&
			maps.Equal(match.Series.Dimensions, src.id.Dimensions)
		switch {
		case src.method == byFile:
		case src.id.Column(e.Columns) >= 0, isMatch && match.Certain:
			src.export = e
			src.method = byFile
		case isMatch:
			src.export = e
			src.method = unsure
		case src.method == byPages && !p.query.FilesOnly:
			src.export = e
			src.method = byFirstPage
		}
	}
	if src.method == byKey && !hasKeys {
		p.notef("These files name their series by older ids, and %s was taken to be %s by its words.",
			src.export.MeasureID, src.series.name)
	}
	p.Attribution = appendNew(p.Attribution, src.export.Attribution...)
}

func (p *Plan) pageCost(ctx context.Context, src *seriesSource) int {
	return p.client.DownloadCost(ctx, atlas.File{Href: src.path()})
}

// pagesNeeded counts the pages that reading the source by some method takes.
func (src *seriesSource) pagesNeeded(method readMethod) (pages int) {
	switch method {
	case byFirstPage:
		return 1
	case byPages:
		for _, period := range src.periods {
			rows, counted := src.export.RecordCountByPeriod[period]
			if !counted {
				rows = src.source.Coverage.RecordCount
			}
			pages += max(rows-1, 0)/pageRows + 1
		}
	}
	return pages
}

func (src *seriesSource) file() atlas.File { return src.export.Files[0] }

func (src *seriesSource) path() string { return "/v1/data/" + url.PathEscape(src.id.Measure) }

func (src *seriesSource) query(period string) url.Values {
	g := src.source.Geography
	query := url.Values{"geography": {g.Type}, "codeYear": {strconv.Itoa(g.CodeYear)}, "period": {period}}
	for dimension, member := range src.id.Dimensions {
		query.Set("dimensions["+dimension+"]", member)
	}
	return query
}
