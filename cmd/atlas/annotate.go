package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/console"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/sheet"
	"github.com/atlasgo/atlas-go/internal/plain"
	"github.com/atlasgo/atlas-go/table"
)

// An annotation is what is added to a row. Its lists are joined by tabs, so that equal ones can be shared.
type annotation struct {
	cells   string // the areas and the status
	note    string
	figures string // one for each column of --add, or "" for none
	found   bool
}

func joinCells(cells ...string) string { return strings.Join(mapped(cells, plain.Text), "\t") }

func (a annotation) withNote(note string) annotation {
	if note != "" && a.note != "" {
		a.note += "; "
	}
	a.note += plain.Text(note)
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
				distinct[result] = int32(len(n.annotations))
				n.annotations = append(n.annotations, result)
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
		n.positions[key] = 0
		batch = append(batch, key)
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

// An annotatedSheet is a user's file with the columns to add to it.
type annotatedSheet struct {
	*sheet.Sheet
	headings []string // of an annotation's cells and its note
	join     *table.Join
	annotate func(row []string) (annotation, error)

	// These are counted as it is written.
	found    int
	coverage []int // the rows that have a figure, for each of the join's columns
}

// write writes every row and column of the file, and then the new columns.
func (s *annotatedSheet) write(ctx context.Context, w *sheet.Writer) error {
	// The new columns go after the longest row, so that no cell is lost.
	extend := func(row, added []string) []string {
		return slices.Concat(row, make([]string, max(s.Width-len(row), 0)), added)
	}
	headings := slices.Concat(s.headings, mapped(s.join.Columns, func(c *table.Column) string { return c.Name }))
	for _, row := range append(slices.Clip(s.Above), extend(s.Header, uniqueHeadings(s.Header, headings))) {
		_ = w.Write(row) // Flush reports it
	}
	s.coverage = make([]int, len(s.join.Columns))
	added := make([]string, len(headings))
	for row, err := range s.Rows() {
		clear(added)
		if err == nil && !sheet.Blank(row) {
			err = s.fill(added, row)
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if err := w.Write(extend(row, added)); err != nil {
			return err
		}
	}
	return w.Flush()
}

// fill sets a row's new cells, and counts what it has.
func (s *annotatedSheet) fill(added, row []string) error {
	result, err := s.annotate(row)
	figures := added[len(s.headings):]
	copy(added, strings.Split(result.cells, "\t"))
	added[len(s.headings)-1] = result.note
	copy(figures, strings.Split(result.figures, "\t"))
	if result.found {
		s.found++
	}
	for i, figure := range figures {
		if figure != "" {
			s.coverage[i]++
		}
	}
	return err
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
func (a *app) sayFound(s *annotatedSheet, verb, statusHeading string) {
	rows := console.Count(s.Count, "row")
	summary := fmt.Sprintf("%s %s of %s by %s", verb, console.Number(s.found), rows, describeColumn(s.Sheet))
	switch {
	case s.Count == 0:
		a.Error(fmt.Errorf("%s; the file has nothing below its header", summary))
	case s.found == 0:
		a.Error(fmt.Errorf("%s; %s says why", summary, statusHeading))
	case s.found < s.Count:
		a.Say("%s; %s marks the rest", summary, statusHeading)
	default:
		a.Say("%s", summary)
	}
	a.sayCoverage(s)
}

// sayCodes names the boundary releases of the codes that were written, as a join needs the same on both sides.
func (a *app) sayCodes(ids ...atlas.BoundaryReleaseID) {
	if len(ids) > 0 {
		a.Say("the codes are those of %s", describeReleases(ids...))
	}
}

func describeReleases(ids ...atlas.BoundaryReleaseID) string {
	describe := func(id atlas.BoundaryReleaseID) string { return id.Geography + " " + id.BoundaryRelease }
	return strings.Join(mapped(ids, describe), ", ")
}

func describeColumn(s *sheet.Sheet) string {
	if s.Column < len(s.Header) {
		return fmt.Sprintf("column %d, %.100q", s.Column+1, s.Header[s.Column])
	}
	return fmt.Sprintf("column %d", s.Column+1)
}
