package table

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/datafile"
)

// A cursor has rows in the order of their area codes, and a column for each of
// its series. It is an export or a run of pages.
type cursor interface {
	Next() (bool, error)
	AreaCode() string
	Record(column int) (datafile.Record, bool, error)
}

// An input is where a group reads one of its members.
type input struct {
	seriesPeriod
	cursor int // in the group's list of them
	column int
	names  map[string]string
}

// merge reads the members of a group side by side, and emits the rows of each area.
func (r *reader) merge(ctx context.Context, group mergeGroup, emit func([]Row) error) error {
	var cursors []cursor
	inputs := make([]input, len(group))
	for i, s := range group {
		c, inFile := r.columns[s.seriesSource]
		var from cursor = c.export
		if !inFile {
			next, stop := iter.Pull2(r.pages(ctx, s))
			defer stop()
			from = &pageCursor{nextPage: next}
		} else if err := c.export.Seek(ctx, s.period); err != nil {
			return fmt.Errorf("reading %s: %w", s.series.name, err)
		}
		cursors = appendNew(cursors, from)
		inputs[i] = input{
			seriesPeriod: s, cursor: slices.Index(cursors, from), column: c.index, names: r.loaded[s.codeYear()].names,
		}
	}

	atArea := make([]bool, len(cursors)) // whether each is at the current area
	for i := range atArea {
		atArea[i] = true
	}
	for rows := make([]Row, 0, len(inputs)); ctx.Err() == nil; {
		more, err := advance(cursors, atArea)
		if err != nil || !more {
			return err
		}
		rows = rows[:0]
		for _, in := range inputs {
			if atArea[in.cursor] && err == nil {
				rows, err = in.appendRow(rows, cursors[in.cursor])
			}
		}
		if err == nil && len(rows) > 0 {
			err = emit(rows)
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// advance moves on the cursors that were at the last area, and marks those that
// are at the next one. A cursor that has ended becomes nil.
func advance(cursors []cursor, atArea []bool) (more bool, err error) {
	var area string
	for i, s := range cursors {
		if atArea[i] {
			ok, err := s.Next()
			if err != nil {
				return false, err
			} else if !ok {
				cursors[i] = nil
			}
		}
		if cursors[i] != nil && (!more || s.AreaCode() < area) {
			area = s.AreaCode()
			more = true
		}
	}
	for i, s := range cursors {
		atArea[i] = s != nil && s.AreaCode() == area
	}
	return more, nil
}

func (in *input) appendRow(rows []Row, from cursor) ([]Row, error) {
	r, ok, err := from.Record(in.column)
	if !ok {
		return rows, err
	}
	return append(rows, Row{
		Series:   in.series,
		AreaName: in.names[r.AreaCode],
		Observation: atlas.Observation{
			AreaCode: r.AreaCode, SourceAreaCode: r.SourceAreaCode, CodeYear: in.codeYear(), Period: in.period,
			Value: r.Value, Category: r.Category, Unit: in.series.Unit, Status: r.Status,
			Interval: (*atlas.Interval)(r.Interval),
		},
	}), nil
}

type page struct {
	datafile.Page
	more bool
}

func (r *reader) pages(ctx context.Context, s seriesPeriod) iter.Seq2[page, error] {
	return func(yield func(page, error) bool) {
		for resp, err := range r.client.Pages(ctx, s.path(), s.query(s.period), atlas.ListOptions{}) {
			var p page
			if err == nil {
				p, err = r.decodePage(resp)
			}
			if !yield(p, err) || err != nil {
				return
			}
		}
	}
}

func (r *reader) decodePage(resp *atlas.Response) (page, error) {
	if resp.Release != r.Release {
		return page{}, fmt.Errorf("%w since the table was planned", atlas.ErrReleaseChanged)
	}
	p := page{more: resp.NextCursor != ""}
	if err := json.Unmarshal(resp.Data, &p.Page); err != nil {
		return page{}, fmt.Errorf("decoding a page: %w", err)
	}
	if p.Records == nil {
		return page{}, fmt.Errorf("an answer about %q is not a table", p.Measure.ID)
	}
	return p, nil
}

type pageCursor struct {
	nextPage func() (page, error, bool)
	current  datafile.Record
	rest     []datafile.Record
}

func (s *pageCursor) Next() (bool, error) {
	for len(s.rest) == 0 {
		p, err, ok := s.nextPage()
		if err != nil || !ok {
			return false, err
		}
		s.rest = p.Records
	}
	s.current = s.rest[0]
	s.rest = s.rest[1:]
	return true, nil
}

func (s *pageCursor) AreaCode() string { return s.current.AreaCode }

func (s *pageCursor) Record(int) (datafile.Record, bool, error) { return s.current, true, nil }
