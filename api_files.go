package atlas

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/atlasgo/atlas-go/internal/datafile"
	"github.com/atlasgo/atlas-go/internal/similar"
)

// Export is one series on one geography and code year, with all its periods.
// Exports that are columns of one table share a file. MeasureID is the series'
// older id, which is often not that of its [Measure]: see [MatchExports].
type Export struct {
	ID                  string          `json:"id"`
	MeasureID           string          `json:"measureId"`
	DatasetID           string          `json:"datasetId"`
	Geography           SourceGeography `json:"sourceGeography"`
	Periods             []string        `json:"periods"`
	RecordCount         int             `json:"recordCount"`
	RecordCountByPeriod map[string]int  `json:"recordCountByPeriod"`
	Files               []File          `json:"files"`              // JSON first
	Attribution         []Attribution   `json:"attribution"`        // which a copy that is passed on must keep
	Artifact            string          `json:"artifact,omitempty"` // the server's name for the JSON file
	Columns             []string        `json:"columns,omitempty"`  // of a table: each a series' key or older id
}

// Attribution credits a dataset.
type Attribution struct {
	Dataset   string  `json:"dataset"`
	Publisher string  `json:"publisher"`
	SourceURL string  `json:"sourceUrl"`
	Licence   Licence `json:"licence"`
}

// File returns the export in a format, if it is offered in that one.
func (e Export) File(format Format) (File, error) { return pickFile(e.ID, e.Files, format) }

func pickFile(id string, files []File, format Format) (File, error) {
	var offered []Format
	for _, f := range files {
		if f.Format == format {
			return f, nil
		}
		offered = append(offered, f.Format)
	}
	return File{}, fmt.Errorf("%w: %q is not offered as %s, only as %q", ErrNotFound, id, format, offered)
}

// Exports lists every export.
func (c *Client) Exports(ctx context.Context) ([]Export, *Response, error) {
	return c.exports(ctx, route("/exports"))
}

func (c *Client) exports(ctx context.Context, r request) ([]Export, *Response, error) {
	type credit struct{ ID string }
	index, resp, err := fetch[struct {
		Datasets map[string]Attribution
		Exports  []struct {
			Export
			Href, ContentHash string
			Bytes             int64
			Formats           []File
			Schema            struct{ Measures []string }
			Provenance        struct{ Datasets []credit }
		}
	}](ctx, c, r)
	if err == nil && index.Exports == nil {
		err = errNoIndex("exports")
	}
	if err != nil {
		return nil, resp, err
	}
	exports := make([]Export, len(index.Exports))
	for i, listed := range index.Exports {
		e := listed.Export
		e.Columns = listed.Schema.Measures
		asJSON := File{Href: listed.Href, Format: JSON, Bytes: listed.Bytes, ContentHash: listed.ContentHash}
		e.Files = append([]File{asJSON}, listed.Formats...)
		for j := range e.Files {
			e.Files[j].Release = resp.Release
		}
		for _, dataset := range append(listed.Provenance.Datasets, credit{e.DatasetID}) {
			a, known := index.Datasets[dataset.ID]
			a.Dataset = cmp.Or(a.Dataset, dataset.ID)
			if known && !slices.Contains(e.Attribution, a) {
				e.Attribution = append(e.Attribution, a)
			}
		}
		exports[i] = e
	}
	return exports, resp, nil
}

// errNoIndex keeps some other JSON from passing for an index of nothing.
func errNoIndex(name string) error {
	return fmt.Errorf("atlas: the answer to /%s is not an index of %[1]s", name)
}

// ExportMatch says what an [Export] holds, in the catalogue's terms.
type ExportMatch struct {
	Measure string
	Series  *MeasureSeries // nil if only the measure is known
	// Certain is false if Series was picked among its dataset's others by the
	// words of the export's MeasureID.
	Certain bool
}

// MatchExports finds the measure and series of each export, which the index of
// exports does not state. The result is by export id, and leaves out an export
// that no measure accounts for.
func MatchExports(exports []Export, measures []Measure) map[string]ExportMatch {
	// An export and its source agree on these.
	type group struct {
		dataset   string
		geography SourceGeography
		artifact  string // if the source states it
	}
	candidates := make(map[group][]ExportMatch)
	for _, m := range measures {
		for _, series := range m.allSeries() {
			for _, s := range series.Sources {
				g := group{dataset: s.DatasetID, geography: s.Geography, artifact: s.Artifact}
				candidates[g] = append(candidates[g], ExportMatch{Measure: m.ID, Series: &series})
			}
		}
	}
	groups := make(map[group][]Export)
	for _, e := range exports {
		g := group{dataset: e.DatasetID, geography: e.Geography, artifact: e.Artifact}
		if candidates[g] == nil {
			g.artifact = ""
		}
		groups[g] = append(groups[g], e)
	}
	matches := make(map[string]ExportMatch)
	for g, exports := range groups {
		matchGroup(matches, exports, candidates[g])
	}
	return matches
}

func matchGroup(matches map[string]ExportMatch, exports []Export, candidates []ExportMatch) {
	var olderIDs, names []string
	for _, e := range exports {
		olderIDs = append(olderIDs, e.MeasureID)
	}
	measures := make(map[string]bool)
	for _, c := range candidates {
		measures[c.Measure] = true
		names = append(names,
			strings.Join(slices.AppendSeq([]string{c.Measure}, maps.Values(c.Series.Dimensions)), "-"))
	}
	for i, j := range similar.Pair(olderIDs, names) {
		if j >= 0 {
			match := candidates[j]
			match.Certain = len(exports) == 1 && len(candidates) == 1 ||
				olderIDs[i] == match.Measure && len(match.Series.Dimensions) == 0
			matches[exports[i].ID] = match
		} else if len(measures) == 1 {
			matches[exports[i].ID] = ExportMatch{Measure: candidates[0].Measure}
		}
	}
}

// A seriesIndex leads from the catalogue's series to their exports.
type seriesIndex struct {
	c        *Client
	measures []Measure
	exports  []Export
	matches  map[string]ExportMatch
	response *Response // that listed the exports
}

// seriesIndex costs 2 tokens.
func (c *Client) seriesIndex(ctx context.Context) (seriesIndex, error) {
	measures, _, err := c.Measures(ctx)
	if err != nil {
		return seriesIndex{}, err
	}
	exports, resp, err := c.Exports(ctx)
	matches := MatchExports(exports, measures)
	return seriesIndex{c: c, measures: measures, exports: exports, matches: matches, response: resp}, err
}

// export returns the export of one source of a series. If only the words of its
// id lead to it, a page of the source is asked which file it came from.
func (x seriesIndex) export(ctx context.Context, measure string, series MeasureSeries, source Source) (Export, error) {
	isMatched := func(e Export) bool {
		match := x.matches[e.ID]
		return match.Measure == measure && match.Series != nil && maps.Equal(match.Series.Dimensions, series.Dimensions)
	}
	exports := keep(x.exports,
		func(e Export) bool { return e.DatasetID == source.DatasetID && e.Geography == source.Geography })
	if i := slices.IndexFunc(exports, isMatched); i >= 0 && x.matches[exports[i].ID].Certain {
		return exports[i], nil
	}
	r := route("/data/{measure}", measure).
		withSeries(source.Geography.Type, source.Geography.CodeYear, series.Dimensions)
	page, _, err := fetch[dataPage](ctx, x.c, r.withInt("limit", 1))
	if err != nil {
		return Export{}, err
	}
	exports = prefer(keep(exports, page.isIn), isMatched) // the columns of a table share their file
	if len(exports) != 1 {
		return Export{}, errorf(ErrNotFound, "atlas: no export is known to hold this series of %q", measure)
	}
	return exports[0], nil
}

// exportIDs returns the MeasureID of each measure's default series. An id that
// is no measure's stays as it is.
func (x seriesIndex) exportIDs(ctx context.Context, measures []string, geography string) ([]string, error) {
	ids := slices.Clone(measures)
	for i, id := range measures {
		m, err := FindMeasure(x.measures, id)
		if err != nil {
			continue
		}
		series, err := m.selectOne(geography, "", nil)
		if err != nil {
			return nil, err
		}
		e, err := x.export(ctx, m.ID, series, series.Sources[0])
		if err != nil {
			return nil, err
		}
		ids[i] = e.MeasureID
	}
	return ids, nil
}

// lastSharedPeriod returns the newest period that the exports of some
// MeasureIDs all have, or "".
func (x seriesIndex) lastSharedPeriod(ids []string, geography string) (last string) {
	having := make(map[string][]string) // the ids, by period
	for _, e := range x.exports {
		for _, period := range e.Periods {
			if e.Geography.Type == geography {
				having[period] = append(having[period], e.MeasureID)
			}
		}
	}
	for period, have := range having {
		if !slices.ContainsFunc(ids, func(id string) bool { return !slices.Contains(have, id) }) {
			last = max(last, period)
		}
	}
	return last
}

// Lookup is a reference table: the areas of a boundary release, a crosswalk,
// or the members of the named locations.
type Lookup struct {
	ID       string   `json:"id"`
	Kind     string   `json:"kind"` // "area-identities", "crosswalk" or "named-location-members"
	Title    string   `json:"title"`
	RowCount int      `json:"rowCount"`
	Columns  []Column `json:"columns"`
	Files    []File   `json:"files"`
}

// Column describes a column of a [Lookup].
type Column struct {
	Name        string `json:"name"`
	Type        string `json:"type"` // "string", "number" or "string[]"
	Required    bool   `json:"required"`
	Description string `json:"description"`
}

// File returns the lookup in a format, if it is offered in that one.
func (l Lookup) File(format Format) (File, error) { return pickFile(l.ID, l.Files, format) }

// Lookups lists every lookup.
func (c *Client) Lookups(ctx context.Context) ([]Lookup, *Response, error) {
	index, resp, err := fetch[struct {
		Lookups []struct {
			Lookup
			Formats map[Format]File
		}
	}](ctx, c, route("/lookups"))
	if err == nil && index.Lookups == nil {
		err = errNoIndex("lookups")
	}
	if err != nil {
		return nil, resp, err
	}
	lookups := make([]Lookup, len(index.Lookups))
	for i, listed := range index.Lookups {
		lookups[i] = listed.Lookup
		for _, format := range slices.Sorted(maps.Keys(listed.Formats)) {
			f := listed.Formats[format]
			f.Format = format
			f.Release = resp.Release
			lookups[i].Files = append(lookups[i].Files, f)
		}
	}
	return lookups, resp, nil
}

// LookupRows reads a lookup, once its file is verified, and decodes each row
// from JSON into a T: [Area] suits the area identities, [CrosswalkRow] a
// crosswalk, and a struct of your own any of them. A lookup that is only there
// as CSV gives the same rows.
func LookupRows[T any](ctx context.Context, c *Client, id string) iter.Seq2[T, error] {
	return sequence(func(yield func(T) bool) error {
		lookup, err := c.openLookup(ctx, id)
		if errors.Is(err, ErrReleaseChanged) { // the index was a cached one
			lookup, err = c.openLookup(ctx, id)
		}
		if err != nil {
			return err
		}
		defer lookup.content.Close()
		for text, err := range lookup.rows() {
			var row T
			if err == nil {
				err = cmp.Or(context.Cause(ctx), json.Unmarshal(text, &row))
			}
			if err != nil {
				return fmt.Errorf("atlas: lookup %q: %w", id, err)
			}
			if !yield(row) {
				break
			}
		}
		return nil
	})
}

// A lookupFile is a lookup with one of its files open.
type lookupFile struct {
	Lookup
	format  Format
	content io.ReadCloser
}

func (c *Client) openLookup(ctx context.Context, id string) (lookupFile, error) {
	lookups, _, err := c.Lookups(ctx)
	if err != nil {
		return lookupFile{}, err
	}
	i := slices.IndexFunc(lookups, func(l Lookup) bool { return l.ID == id })
	if i < 0 {
		return lookupFile{}, fmt.Errorf("atlas: lookup %q: %w", id, ErrNotFound)
	}
	l := lookupFile{Lookup: lookups[i]}
	for _, l.format = range []Format{NDJSON, CSV} {
		var f File
		f, err = l.File(l.format)
		if err == nil {
			l.content, err = c.OpenFile(ctx, f)
		}
		if errors.Is(err, ErrReleaseChanged) || !errors.Is(err, ErrNotFound) {
			break
		}
	}
	return l, err
}

// rows yields each row as a JSON object.
func (l lookupFile) rows() iter.Seq2[json.RawMessage, error] {
	if l.format == NDJSON {
		return datafile.NDJSONRows(l.content)
	}
	types := make(map[string]string)
	for _, column := range l.Columns {
		types[column.Name] = column.Type
	}
	return func(yield func(json.RawMessage, error) bool) {
		for row, err := range datafile.CSVRows(l.content) {
			var text []byte
			if err == nil {
				text, err = row.JSON(types)
			}
			if !yield(text, err) {
				return
			}
		}
	}
}

// SeriesFileQuery picks one series of a measure, or some of its sources.
type SeriesFileQuery struct {
	Measure    string
	Dimensions map[string]string
	Dataset    string // if several publish the measure
	Geography  string // by default all
	CodeYear   int    // likewise
	Format     Format // Parquet, the default, or CSV
}

// DownloadSeries streams one series to w, with all its geographies and periods.
// It returns [ErrCorrupt] if a file does not have the hash that the service
// gives, by when w may have had the bytes.
//
// A measure's default series costs 1 token. Any other is read from the exports,
// for 2 tokens and up to 2 for each source. As Parquet that is one export's own
// file, so a Geography and CodeYear must leave only one source.
func (c *Client) DownloadSeries(
	ctx context.Context, q SeriesFileQuery, w io.Writer, opts DownloadOptions,
) (*Response, error) {
	if len(q.Dimensions) == 0 && q.Dataset == "" && q.Geography == "" && q.CodeYear == 0 {
		return c.downloadDefaultSeries(ctx, q, w, opts)
	}
	ctx, found, err := begin(ctx, func(ctx context.Context) (seriesExports, error) { return c.seriesExports(ctx, q) })
	if err != nil {
		return nil, err
	}
	if q.Format == CSV {
		return found.index, found.writeCSV(ctx, c, &progressWriter{w: w, onProgress: opts.OnProgress})
	}
	f, err := found.exports[0].File(cmp.Or(q.Format, Parquet))
	if err != nil {
		return nil, err
	}
	return c.Download(ctx, f, w, opts)
}

// seriesExports is a series with the export of each source that is wanted.
type seriesExports struct {
	id      datafile.Series
	unit    string
	exports []Export
	index   *Response
}

func (c *Client) seriesExports(ctx context.Context, q SeriesFileQuery) (seriesExports, error) {
	index, err := c.seriesIndex(ctx)
	if err != nil {
		return seriesExports{}, err
	}
	m, err := FindMeasure(index.measures, q.Measure)
	if err != nil {
		return seriesExports{}, errorf(ErrNotFound, "atlas: %v", err)
	}
	series, err := m.selectOne(q.Geography, q.Dataset, q.Dimensions)
	if err != nil {
		return seriesExports{}, err
	}
	sources := keep(series.Sources,
		func(s Source) bool { return s.Geography.CodeYear == cmp.Or(q.CodeYear, s.Geography.CodeYear) })
	choices := ofSources([]MeasureSeries{series},
		func(s Source) string { return fmt.Sprint(s.Geography.Type, " ", s.Geography.CodeYear) })
	switch {
	case len(sources) == 0:
		return seriesExports{}, &ChoiceError{
			Subject: m.ID,
			Field:   "code year",
			Given:   strconv.Itoa(q.CodeYear),
			Choices: choices,
		}
	case len(sources) > 1 && q.Format != CSV:
		return seriesExports{}, &ChoiceError{
			Subject:   m.ID + " as Parquet",
			Field:     "geography and code year",
			Choices:   choices,
			Ambiguous: true,
		}
	}
	found := seriesExports{
		id:    datafile.Series{Measure: m.ID, Dimensions: series.Dimensions, DatasetID: series.DatasetID},
		unit:  cmp.Or(series.Unit, m.Unit),
		index: index.response,
	}
	for _, source := range sources {
		e, err := index.export(ctx, m.ID, series, source)
		if err != nil {
			return seriesExports{}, err
		}
		found.exports = append(found.exports, e)
	}
	return found, nil
}

// writeCSV reads the JSON files, as not every export has another.
func (s seriesExports) writeCSV(ctx context.Context, c *Client, w io.Writer) error {
	rows := csv.NewWriter(w)
	rows.UseCRLF = true
	err := rows.Write(datafile.FlatHeader)
	for _, e := range s.exports {
		if err == nil {
			err = s.writeExport(ctx, c, rows, e)
		}
	}
	if err != nil {
		return err
	}
	rows.Flush()
	return rows.Error()
}

func (s seriesExports) writeExport(ctx context.Context, c *Client, rows *csv.Writer, e Export) error {
	content, err := c.OpenFile(ctx, e.Files[0])
	if err != nil {
		return err
	}
	defer content.Close()
	export := datafile.NewExport(content)
	source := datafile.FlatSource{
		Series: s.id, MeasureID: e.MeasureID, Unit: s.unit,
		Dataset: e.DatasetID, Geography: e.Geography.Type, CodeYear: e.Geography.CodeYear,
	}
	for _, period := range e.Periods {
		if err := export.WriteFlat(ctx, rows, source, period); err != nil {
			return fmt.Errorf("atlas: export %q: %w", e.ID, err)
		}
	}
	return nil
}

type progressWriter struct {
	w          io.Writer
	onProgress func(held int64) // or nil
	held       int64
}

func (p *progressWriter) Write(data []byte) (int, error) {
	n, err := p.w.Write(data)
	p.held += int64(n)
	if p.onProgress != nil {
		p.onProgress(p.held)
	}
	return n, err
}

// downloadDefaultSeries checks the file against the SHA-256 in its ETag.
func (c *Client) downloadDefaultSeries(
	ctx context.Context, q SeriesFileQuery, w io.Writer, opts DownloadOptions,
) (*Response, error) {
	link, err := c.resolve(route("/data/{measure}/export", q.Measure).with("format", string(q.Format)))
	if err != nil {
		return nil, err
	}
	hash := sha256.New()
	resp, err := c.DownloadLink(ctx, link.String(), io.MultiWriter(w, hash), opts)
	if err != nil {
		return nil, err
	}
	_, stated, ok := strings.Cut(resp.Header.Get("Etag"), `"sha256-`)
	if ok && !strings.HasPrefix(stated, base64.RawURLEncoding.EncodeToString(hash.Sum(nil))) {
		return nil, fmt.Errorf("GET %s: %w: its hash is not the one in its ETag", redact(link), ErrCorrupt)
	}
	return resp, nil
}
