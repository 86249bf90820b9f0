package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/atlasgo/atlas-go/cmd/atlas/internal/console"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/sheet"
	"github.com/atlasgo/atlas-go/internal/plain"
)

// sheetFlags say how to read the user's own CSV, and how to write it back.
type sheetFlags struct {
	read  sheet.ReadOptions
	style sheet.Style
}

func (f *sheetFlags) register(cmd *cobra.Command, noun string) {
	flags := cmd.Flags()
	flags.StringVarP(&f.read.Column, "column", "c", "", "the `HEADING` or number of the column of "+noun+" (default found from the file)")
	flags.StringVar(&f.read.Encoding, "encoding", "", "the file's `ENCODING`, such as windows-1252 (default UTF-8, or as its byte order mark says)")
	flags.StringVar(&f.read.Separator, "separator", "", "the `CHARACTER` between cells, or tab (default found from the file)")
	flags.BoolVar(&f.read.NoQuotes, "no-quotes", false, "take every quote in the file as text")
	flags.BoolVar(&f.read.NoHeader, "no-header", false, "take the first row as data")
	styleFlags(cmd, &f.style)
	onlyOnce(cmd, "", "column")
}

const separatorHint = "--separator names the character between its cells."

// open opens a file, or with "-" standard input.
func (a *app) open(name string) (source io.Reader, done func(), err error) {
	if name == "-" {
		return a.In, func() {}, nil
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, nil, usageError(err)
	}
	return file, func() { file.Close() }, nil
}

// withSheet reads a file, and passes it to use. A pipe is copied to disk first.
func (a *app) withSheet(name string, content sheet.Content, opts sheet.ReadOptions, use func(*sheet.Sheet) error) error {
	source, done, err := a.open(name)
	if err != nil {
		return err
	}
	defer done()
	file, ok := source.(*os.File)
	if !ok || !isRereadable(file) {
		file, err = os.CreateTemp("", "atlas-*")
		if err != nil {
			return err
		}
		_ = os.Remove(file.Name()) // where that works now, even a kill leaves nothing
		defer os.Remove(file.Name())
		defer file.Close()
		if _, err := io.Copy(file, source); err != nil {
			return err
		}
	}
	s, err := sheet.Read(file, content, opts)
	if err != nil {
		return sheetError(name, "--column", err)
	}
	if s.DoubtfulLine > 0 {
		a.Error(fmt.Errorf("%s: line %d: a quoted cell runs over several lines, and is read as part of one row", name, s.DoubtfulLine),
			"If each line is a row, use --no-quotes.")
	}
	return use(s)
}

// isRereadable reports whether a file is at its start, and can return there.
func isRereadable(file *os.File) bool {
	offset, err := file.Seek(0, io.SeekCurrent)
	info, statErr := file.Stat()
	return err == nil && statErr == nil && offset == 0 && info.Mode()&os.ModeCharDevice == 0
}

// sheetError names the flag that gets round a fault in a file.
func sheetError(name, columnFlag string, err error) error {
	var hints []string
	column, ok := errors.AsType[*sheet.ColumnError](err)
	switch {
	case ok && len(column.Headings) > 1:
		hints = []string{fmt.Sprintf("Name one with %s: %.300s", columnFlag, strings.Join(column.Headings, ", "))}
	case ok, errors.Is(err, sheet.ErrSeparator):
		hints = []string{separatorHint}
	case errors.Is(err, sheet.ErrNotUTF8):
		hints = []string{"Name its encoding, as in --encoding windows-1252, or save it as CSV UTF-8."}
	case errors.Is(err, sheet.ErrQuote):
		hints = []string{"If the file never quotes a cell, use --no-quotes."}
	}
	return usageError(fmt.Errorf("%s: %w", name, err), hints...)
}

// An annotation is what is added to a row.
type annotation struct {
	cells string // plain text, joined by tabs; the last is the note
	found bool
}

func newAnnotation(found bool, cells ...string) annotation {
	return annotation{strings.Join(mapped(cells, plain.Text), "\t"), found}
}

func (a annotation) withNote(note string) annotation {
	if note != "" && !strings.HasSuffix(a.cells, "\t") {
		a.cells += "; "
	}
	a.cells += note
	return a
}

// An annotator adds columns to a sheet by looking up a key of each row. All are
// looked up before any row is written, so that a failure cannot leave a file
// that only looks whole. Its memory grows only with the distinct keys.
type annotator[K comparable] struct {
	key       func(row []string) (key K, ok bool)
	lookUp    func(keys []K) ([]annotation, error)
	batchSize int // 0 for all at once

	positions   map[K]int32 // in annotations
	annotations []annotation
}

// resolve looks up every key of the sheet.
func (n *annotator[K]) resolve(ctx context.Context, s *sheet.Sheet, progress *console.Progress) error {
	defer progress.Stop()
	progress.Plan(s.Count, "row", 0)
	n.positions = make(map[K]int32)
	distinct := make(map[annotation]int32) // as neighbouring postcodes share their areas
	var batch []K
	flush := func() error {
		results, err := n.lookUp(batch)
		for i, result := range results {
			if _, ok := distinct[result]; !ok {
				distinct[result], n.annotations = int32(len(n.annotations)), append(n.annotations, result)
			}
			n.positions[batch[i]] = distinct[result]
		}
		batch = batch[:0]
		return err
	}
	for row, err := range s.Rows() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if sheet.Blank(row) {
			continue
		}
		progress.Step()
		key, ok := n.key(row)
		if _, seen := n.positions[key]; seen || !ok {
			continue
		}
		n.positions[key], batch = 0, append(batch, key)
		if len(batch) == n.batchSize {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	if len(batch) == 0 {
		return nil
	}
	return flush()
}

// annotation returns what resolve found for a key.
func (n *annotator[K]) annotation(key K) (annotation, error) {
	i, ok := n.positions[key]
	if !ok {
		return annotation{}, errors.New("the file changed while it was being read")
	}
	return n.annotations[i], nil
}

// writeAnnotated writes every row and column of a sheet, and then the new
// columns. It returns the number of rows that were found.
func writeAnnotated(ctx context.Context, w *sheet.Writer, s *sheet.Sheet, headings []string, annotate func(row []string) (annotation, error)) (found int, err error) {
	// The new columns go after the longest row, so that no cell is lost.
	extend := func(row, added []string) []string {
		return slices.Concat(row, make([]string, max(s.Width-len(row), 0)), added)
	}
	for _, row := range append(slices.Clip(s.Above), extend(s.Header, uniqueHeadings(s.Header, headings))) {
		_ = w.Write(row) // Flush reports it
	}
	blank := make([]string, len(headings))
	for row, err := range s.Rows() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return 0, err
		}
		added := blank
		if !sheet.Blank(row) {
			result, err := annotate(row)
			if err != nil {
				return 0, err
			}
			added = strings.Split(result.cells, "\t")
			if result.found {
				found++
			}
		}
		if err := w.Write(extend(row, added)); err != nil {
			return 0, err
		}
	}
	return found, w.Flush()
}

// uniqueHeadings numbers any new heading that the file has already.
func uniqueHeadings(header, headings []string) []string {
	return mapped(headings, func(heading string) string {
		name := heading
		for n := 2; slices.Contains(header, name); n++ {
			name = fmt.Sprintf("%s_%d", heading, n)
		}
		return name
	})
}

// sayFound ends a run. That no row was found is shown even with --quiet.
func (a *app) sayFound(s *sheet.Sheet, verb string, found int, statusHeading string) {
	summary := fmt.Sprintf("%s %s of %s by %s", verb, console.Number(found), console.Count(s.Count, "row"), describeColumn(s))
	switch {
	case found == s.Count:
		a.Say("%s", summary)
	case found > 0:
		a.Say("%s; %s marks the rest", summary, statusHeading)
	default:
		a.Error(fmt.Errorf("%s; %s says why", summary, statusHeading))
	}
}

func describeColumn(s *sheet.Sheet) string {
	if s.Column < len(s.Header) {
		return fmt.Sprintf("column %d, %.100q", s.Column+1, s.Header[s.Column])
	}
	return fmt.Sprintf("column %d", s.Column+1)
}
