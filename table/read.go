package table

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/datafile"
)

// parallelFiles is how many files are downloaded at once.
const parallelFiles = 4

// Rows reads the table, by period, then area code, then series. If each series
// has only one period, it is by area code even where those periods differ.
//
// Every file is verified before the first row. If the server has moved to a new
// release, it ends with [atlas.ErrReleaseChanged]: make a new plan.
func (p *Plan) Rows(ctx context.Context) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for rows, err := range p.ByArea(ctx) {
			if err != nil {
				yield(Row{}, err)
			}
			for _, row := range rows {
				if !yield(row, nil) {
					return
				}
			}
		}
	}
}

// ByArea is [Plan.Rows] with the rows that share an area yielded together, as
// one line of a table with a column for each series. The slice is reused.
func (p *Plan) ByArea(ctx context.Context) iter.Seq2[[]Row, error] {
	return func(yield func([]Row, error) bool) {
		r := &reader{
			Plan:    p,
			files:   make(map[string]file),
			columns: make(map[*seriesSource]column),
			loaded:  maps.Clone(p.areas),
		}
		defer r.close()
		if p.query.OnAbsent != nil && (p.places != nil || p.conversions != nil) {
			r.filled = make(map[cell]bool)
		}
		err := r.read(ctx, func(rows []Row) error {
			if !p.keeps(rows[0].AreaCode) {
				return nil
			}
			for _, row := range rows {
				r.found(row.Series, row.AreaCode)
			}
			if !yield(rows, nil) {
				return errStopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(nil, err)
		}
	}
}

var errStopped = errors.New("no more rows are wanted")

// A reader is one run of a plan.
type reader struct {
	*Plan
	files   map[string]file          // by content hash
	columns map[*seriesSource]column // a source that has none is paged
	loaded  map[int]areas
	filled  map[cell]bool // nil unless absences are to be reported
}

type file struct {
	io.Closer
	*datafile.Export
}

type column struct {
	export *datafile.Export
	index  int
}

func (r *reader) close() {
	for _, f := range r.files {
		f.Close()
	}
}

func (r *reader) read(ctx context.Context, emit func([]Row) error) error {
	if err := r.open(ctx); err != nil {
		return err
	}
	for _, group := range r.mergeGroups() {
		var err error
		if r.conversions != nil {
			err = r.convert(ctx, group, emit)
		} else {
			err = r.merge(ctx, group, emit)
		}
		if err != nil {
			return err
		}
		r.reportAbsences(group)
	}
	return nil
}

// A seriesPeriod is one period of a seriesSource.
type seriesPeriod struct {
	*seriesSource
	period string
}

// A mergeGroup is read side by side. It has no series twice for one area.
type mergeGroup []seriesPeriod

// mergeGroups divides the table into groups, in the order of its rows.
func (p *Plan) mergeGroups() (groups []mergeGroup) {
	together := !slices.ContainsFunc(p.Series, func(s *Series) bool { return len(s.Periods) > 1 })
	byPeriod := make(map[string][]seriesPeriod)
	for _, src := range p.sources {
		for _, period := range src.periods {
			key := period
			if together {
				key = ""
			}
			byPeriod[key] = append(byPeriod[key], seriesPeriod{seriesSource: src, period: period})
		}
	}
	for _, period := range slices.Sorted(maps.Keys(byPeriod)) {
		groups = append(groups, byPeriod[period])
	}
	return groups
}

// open fetches the plan's files, and finds each source's column in them.
func (r *reader) open(ctx context.Context) error {
	contents := make([]io.ReadSeekCloser, len(r.Steps))
	g, downloading := errgroup.WithContext(ctx)
	g.SetLimit(parallelFiles)
	for i, step := range r.Steps {
		if step.File.Format == atlas.JSON {
			g.Go(func() (err error) { contents[i], err = r.client.OpenFile(downloading, step.File); return err })
		}
	}
	g.Go(func() error { return loadAll(downloading, r.client, r.loaded) })
	err := g.Wait()
	for i, content := range contents {
		if content != nil {
			hash := r.Steps[i].File.ContentHash
			r.files[hash] = file{Closer: content, Export: datafile.NewExport(content)}
		}
	}
	for _, src := range r.sources {
		if err == nil && src.method != byPages {
			err = r.findColumn(ctx, src)
		}
	}
	return err
}

// export returns a file at the start of a period. It is open already unless the
// plan guessed wrongly.
func (r *reader) export(ctx context.Context, f atlas.File, period string) (*datafile.Export, error) {
	if _, open := r.files[f.ContentHash]; !open {
		content, err := r.client.OpenFile(ctx, f)
		if err != nil {
			return nil, err
		}
		r.files[f.ContentHash] = file{Closer: content, Export: datafile.NewExport(content)}
	}
	export := r.files[f.ContentHash].Export
	if err := export.Seek(ctx, period); err != nil {
		return nil, fmt.Errorf("reading %q: %w", f.Href, err)
	}
	return export, nil
}

func (r *reader) findColumn(ctx context.Context, src *seriesSource) error {
	if src.method == byFirstPage {
		return r.findColumnByPage(ctx, src)
	}
	export, err := r.export(ctx, src.file(), src.periods[0])
	if err != nil {
		return err
	}
	names := export.Columns()
	index := src.id.Column(names)
	if index < 0 && (src.method == byFile || r.query.FilesOnly) {
		index = slices.Index(names, src.export.MeasureID)
	}
	switch {
	case index >= 0:
		r.columns[src] = column{export: export, index: index}
		return nil
	case r.query.FilesOnly:
		return fmt.Errorf("%w: export %q does not hold %s", atlas.ErrNotFound, src.export.ID, src.series.name)
	}
	return r.findColumnByPage(ctx, src)
}

// findColumnByPage follows a first page to its file. It leaves the source to be
// paged unless a column there surely holds it.
func (r *reader) findColumnByPage(ctx context.Context, src *seriesSource) error {
	for page, err := range r.pages(ctx, seriesPeriod{seriesSource: src, period: src.periods[0]}) {
		if err != nil {
			return err
		}
		i := slices.IndexFunc(r.exports, func(e atlas.Export) bool {
			return e.Geography == src.source.Geography && page.IsFrom(e.Artifact, e.Files[0].ContentHash, e.MeasureID)
		})
		if i < 0 {
			break
		}
		export, err := r.export(ctx, r.exports[i].Files[0], page.Period)
		if err != nil {
			return err
		}
		first := datafile.Prefix{More: page.more}
		first.Add(page.Records...)
		index, err := export.FindColumn(ctx, src.id, page.Period, first)
		if err == nil {
			r.columns[src] = column{export: export, index: index}
		} else if !errors.Is(err, datafile.ErrNoColumn) {
			return err
		}
		break
	}
	return nil
}
