package table

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/download"
)

// pageRows is the most rows that the service puts in a page.
const pageRows = 500

// A way is how a part is read.
type way int

const (
	byPages     way = iota
	byFile          // the export is surely the part's
	byKey           // the export is likely, and the series' key in its file will confirm it
	byFirstPage     // files have older ids, so a page must say which file and column it is
)

// chooseWays finds each part's export, and reads a file's parts from it unless
// their pages cost fewer tokens.
func (p *Plan) chooseWays(ctx context.Context, measures []atlas.Measure) error {
	matches := atlas.MatchExports(p.exports, measures)
	hasKeys := slices.ContainsFunc(p.exports, func(e atlas.Export) bool { return slices.ContainsFunc(e.Columns, download.IsKey) })
	pagesSave := make(map[string]int) // tokens, by content hash
	for _, part := range p.parts {
		p.findExport(part, matches, hasKeys)
		if part.way == byPages {
			continue
		}
		f := part.file()
		if _, counted := pagesSave[f.ContentHash]; !counted {
			pagesSave[f.ContentHash] = p.client.OpenCost(ctx, f)
		}
		pagesSave[f.ContentHash] += (part.pagesNeeded(part.way) - part.pagesNeeded(byPages)) * p.pageCost(ctx, part)
	}
	for _, part := range p.parts {
		if part.way == byPages && p.filesOnly {
			return fmt.Errorf("%w: no export is known to hold %s by %s", atlas.ErrNotFound, part.series.name, part.source.Geography.Type)
		}
		if part.way != byPages && !p.filesOnly && pagesSave[part.file().ContentHash] > 0 {
			part.way = byPages
		}
		if pages := part.pagesNeeded(part.way); pages > 0 {
			path := part.path() + "?" + part.query(part.periods[0]).Encode()
			p.Steps = append(p.Steps, Step{Path: path, Purpose: "pages of " + part.series.name, Tokens: pages * p.pageCost(ctx, part)})
		}
		if part.way != byPages {
			p.addFile(ctx, part.file(), "figures of "+part.series.Measure)
		}
	}
	return nil
}

// findExport sets a part's export and way, and adds its attribution.
func (p *Plan) findExport(part *part, matches map[string]atlas.ExportMatch, hasKeys bool) {
	unsure := byFirstPage
	if hasKeys || p.filesOnly {
		unsure = byKey
	}
	for _, e := range p.exports {
		if e.DatasetID != part.source.DatasetID || e.Geography != part.source.Geography {
			continue
		}
		match := matches[e.ID]
		isMatch := match.Measure == part.id.Measure && match.Series != nil && maps.Equal(match.Series.Dimensions, part.id.Dimensions)
		switch {
		case part.way == byFile:
		case part.id.Column(e.Columns) >= 0, isMatch && match.Certain:
			part.export, part.way = e, byFile
		case isMatch:
			part.export, part.way = e, unsure
		case part.way == byPages && !p.filesOnly:
			part.export, part.way = e, byFirstPage
		}
	}
	if part.way == byKey && !hasKeys {
		p.notef("These files name their series by older ids, and %s was taken to be %s by its words.", part.export.MeasureID, part.series.name)
	}
	p.Attribution = appendNew(p.Attribution, part.export.Attribution...)
}

func (p *Plan) pageCost(ctx context.Context, part *part) int {
	return p.client.DownloadCost(ctx, atlas.File{Href: part.path()})
}

// pagesNeeded counts the pages that reading the part in some way takes.
func (part *part) pagesNeeded(w way) (pages int) {
	switch w {
	case byFirstPage:
		return 1
	case byPages:
		for _, period := range part.periods {
			rows, counted := part.export.RecordCountByPeriod[period]
			if !counted {
				rows = part.source.Coverage.RecordCount
			}
			pages += max(rows-1, 0)/pageRows + 1
		}
	}
	return pages
}

func (part *part) file() atlas.File { return part.export.Files[0] }

func (part *part) path() string { return "/v1/data/" + url.PathEscape(part.id.Measure) }

func (part *part) query(period string) url.Values {
	g := part.source.Geography
	query := url.Values{"geography": {g.Type}, "codeYear": {strconv.Itoa(g.CodeYear)}, "period": {period}}
	for dimension, member := range part.id.Dimensions {
		query.Set("dimensions["+dimension+"]", member)
	}
	return query
}
