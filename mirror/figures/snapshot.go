package figures

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/datafile"
	"github.com/atlasgo/atlas-go/mirror"
)

const manifestPath = "atlas-mirror.json"

var (
	errUnfinished = errors.New("the last sync did not finish")
	errOutdated   = errors.New("it is of an earlier release than the rest")
	errNotJSON    = errors.New("figures are read from JSON, and the mirror has this export only in another format")
)

// A snapshot is a mirror as its manifest and indexes describe it.
type snapshot struct {
	dir      string
	manifest mirror.Manifest
	exports  []atlas.Export
	measures []atlas.Measure
	lookups  []atlas.Lookup
	matches  map[string]atlas.ExportMatch

	byHash map[string][]mirror.File
	files  []*file        // by geography, and then path
	lacks  []atlas.Export // listed, but not selected by any sync
	notes  []string

	names areaNames // the last that were read
}

// A file is a JSON export, or the one table that several exports share.
type file struct {
	mirror.File
	exports []atlas.Export
	columns []*Series // once it is verified
}

func (f *file) geography() atlas.SourceGeography { return f.exports[0].Geography }
func (f *file) periods() []string                { return f.exports[0].Periods }

func compareGeographies(a, b atlas.SourceGeography) int {
	return cmp.Or(strings.Compare(a.Type, b.Type), a.CodeYear-b.CodeYear)
}

func openSnapshot(ctx context.Context, dir string) (*snapshot, error) {
	manifest, err := mirror.ReadManifest(dir)
	m := &snapshot{dir: dir, manifest: manifest, byHash: make(map[string][]mirror.File)}
	if errors.Is(err, atlas.ErrCorrupt) {
		return nil, m.incomplete(mirror.Failure{Path: manifestPath, Err: err})
	} else if err != nil {
		return nil, err
	}
	err = m.readIndexes(ctx)
	if failure, ok := errors.AsType[mirror.Failure](err); ok && ctx.Err() == nil {
		return nil, m.incomplete(failure)
	} else if err != nil {
		return nil, err
	}
	m.matches = atlas.MatchExports(m.exports, m.measures)
	if err := m.incomplete(append(m.inspect(), m.findFiles()...)...); err != nil {
		return nil, err
	}
	return m, nil
}

func (m *snapshot) readIndexes(ctx context.Context) error {
	c, err := mirror.NewClient(ctx, m.dir)
	if err != nil {
		return err
	}
	if m.measures, _, err = c.Measures(ctx); err != nil {
		return err
	}
	if m.lookups, _, err = c.Lookups(ctx); err != nil {
		return err
	}
	m.exports, _, err = c.Exports(ctx)
	return err
}

// inspect returns what is wrong with the mirror that shows without reading a file.
func (m *snapshot) inspect() (failures []mirror.Failure) {
	if !m.manifest.Complete {
		failures = append(failures, mirror.Failure{Path: manifestPath, Err: errUnfinished})
	}
	for _, f := range m.manifest.Files {
		info, err := os.Lstat(filepath.Join(m.dir, f.Path))
		if errors.Is(err, fs.ErrNotExist) {
			err = fs.ErrNotExist // without the path again
		} else if err == nil && info.Size() != f.Bytes {
			err = fmt.Errorf("%w: it has %d bytes, not %d", atlas.ErrCorrupt, info.Size(), f.Bytes)
		}
		if err != nil {
			failures = append(failures, mirror.Failure{Path: f.Path, Err: err})
		}
	}
	return failures
}

// findFiles finds the file of each export, and returns those that cannot be used.
func (m *snapshot) findFiles() (failures []mirror.Failure) {
	byID := make(map[string]mirror.File) // in any format
	for _, f := range m.manifest.Files {
		m.byHash[f.ContentHash] = append(m.byHash[f.ContentHash], f)
		if f.Kind == mirror.Export && byID[f.ID].Format != atlas.JSON {
			byID[f.ID] = f
		}
	}
	files := make(map[string]*file)
	for _, e := range m.exports {
		hash := e.Files[0].ContentHash
		failure := mirror.Failure{Path: "exports/" + e.ID + ".json"}
		switch other, known := byID[e.ID]; {
		case len(e.Periods) == 0: // it has no figures
		case files[hash] != nil:
			files[hash].exports = append(files[hash].exports, e)
		case m.byHash[hash] != nil:
			files[hash] = &file{File: m.byHash[hash][0], exports: []atlas.Export{e}}
			m.files = append(m.files, files[hash])
		case other.Format == atlas.JSON:
			failure.Err = errOutdated
		case known:
			failure.Err = errNotJSON
		case !m.manifest.Complete:
			failure.Err = fs.ErrNotExist
		default:
			m.lacks = append(m.lacks, e)
		}
		if failure.Err != nil {
			failures = append(failures, failure)
		}
	}
	slices.SortFunc(m.files, func(a, b *file) int {
		return cmp.Or(compareGeographies(a.geography(), b.geography()), strings.Compare(a.Path, b.Path))
	})
	return failures
}

// verify checks some files, with their copies and the lookups that name their
// areas, and labels their columns.
func (m *snapshot) verify(ctx context.Context, files []*file) error {
	needed := m.namesFiles(files)
	byPath := make(map[string]*file)
	for _, f := range files {
		byPath[f.Path] = f
		needed = append(needed, m.byHash[f.ContentHash]...)
	}
	failures := make([]mirror.Failure, len(needed))
	var g errgroup.Group
	g.SetLimit(runtime.GOMAXPROCS(0))
	for i, f := range needed {
		g.Go(func() error {
			failures[i] = mirror.Failure{Path: f.Path, Err: m.check(ctx, f, byPath[f.Path])}
			return context.Cause(ctx)
		})
	}
	if err := g.Wait(); err != nil {
		return err
	}
	m.noteGuesses(files)
	return m.incomplete(slices.DeleteFunc(failures, func(f mirror.Failure) bool { return f.Err == nil })...)
}

// check verifies one file. If it is that of an export, it labels its columns.
func (m *snapshot) check(ctx context.Context, f mirror.File, export *file) error {
	content, err := mirror.OpenFile(ctx, m.dir, f)
	if err != nil {
		return err
	}
	defer content.Close()
	if export == nil {
		return nil
	}
	rows := datafile.NewExport(content)
	if err := rows.Seek(ctx, export.periods()[0]); err != nil {
		return err
	}
	for _, name := range rows.Columns() {
		export.columns = append(export.columns, m.label(export, name))
	}
	return nil
}

// open verifies a file again, as a sync may have replaced it.
func (m *snapshot) open(ctx context.Context, f mirror.File) (io.ReadSeekCloser, error) {
	content, err := mirror.OpenFile(ctx, m.dir, f)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), m.incomplete(mirror.Failure{Path: f.Path, Err: err}))
	}
	return content, nil
}

// incomplete returns the error for some failures, if there are any.
func (m *snapshot) incomplete(failures ...mirror.Failure) error {
	if len(failures) == 0 {
		return nil
	}
	return &IncompleteError{Dir: m.dir, Files: failures}
}

// note adds a sentence about some things, if there are any, and names a few.
func (m *snapshot) note(sentence string, things []string) {
	const few = 3
	if len(things) == 0 {
		return
	}
	list := strings.Join(things[:min(len(things), few)], ", ")
	if len(things) > few {
		list += fmt.Sprintf(" and %d more", len(things)-few)
	}
	m.notes = append(m.notes, fmt.Sprintf("%s %s: %s.", m.dir, sentence, list))
}
