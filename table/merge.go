package table

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/download"
)

// A source has rows in the order of their area codes, and a column for each of
// its series. It is an export or a run of pages.
type source interface {
	Next() (bool, error)
	AreaCode() string
	Record(column int) (download.Record, bool, error)
}

// An input is where a pass reads one slice.
type input struct {
	slice
	source int // in the pass's list of them
	column int
	names  map[string]string
}

// merge reads the slices of a pass side by side, and emits the rows of each area.
func (r *reader) merge(ctx context.Context, pass []slice, emit func([]Row) error) error {
	var sources []source
	inputs := make([]input, len(pass))
	for i, s := range pass {
		c, inFile := r.columns[s.part]
		var from source = c.export
		if !inFile {
			next, stop := iter.Pull2(r.pages(ctx, s))
			defer stop()
			from = &pagedSource{nextPage: next}
		} else if err := c.export.Seek(ctx, s.period); err != nil {
			return fmt.Errorf("reading %s: %w", s.series.name, err)
		}
		sources = appendNew(sources, from)
		inputs[i] = input{s, slices.Index(sources, from), c.index, r.loaded[s.source.Geography.CodeYear].names}
	}

	atArea := make([]bool, len(sources)) // whether each is at the current area
	for i := range atArea {
		atArea[i] = true
	}
	for rows := make([]Row, 0, len(inputs)); ctx.Err() == nil; {
		more, err := advance(sources, atArea)
		if err != nil || !more {
			return err
		}
		rows = rows[:0]
		for _, in := range inputs {
			if atArea[in.source] && err == nil {
				rows, err = in.appendRow(rows, sources[in.source])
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

// advance moves on the sources that were at the last area, and marks those that
// are at the next one. A source that has ended becomes nil.
func advance(sources []source, atArea []bool) (more bool, err error) {
	var area string
	for i, s := range sources {
		if atArea[i] {
			ok, err := s.Next()
			if err != nil {
				return false, err
			} else if !ok {
				sources[i] = nil
			}
		}
		if sources[i] != nil && (!more || s.AreaCode() < area) {
			area, more = s.AreaCode(), true
		}
	}
	for i, s := range sources {
		atArea[i] = s != nil && s.AreaCode() == area
	}
	return more, nil
}

func (in *input) appendRow(rows []Row, from source) ([]Row, error) {
	r, ok, err := from.Record(in.column)
	if !ok {
		return rows, err
	}
	return append(rows, Row{in.series, in.names[r.AreaCode], atlas.Observation{
		AreaCode: r.AreaCode, SourceAreaCode: r.SourceAreaCode, Period: in.period,
		Value: r.Value, Category: r.Category, Status: r.Status, Interval: (*atlas.Interval)(r.Interval),
	}}), nil
}

type page struct {
	download.Page
	more bool
}

func (r *reader) pages(ctx context.Context, s slice) iter.Seq2[page, error] {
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

type pagedSource struct {
	nextPage func() (page, error, bool)
	current  download.Record
	rest     []download.Record
}

func (s *pagedSource) Next() (bool, error) {
	for len(s.rest) == 0 {
		p, err, ok := s.nextPage()
		if err != nil || !ok {
			return false, err
		}
		s.rest = p.Records
	}
	s.current, s.rest = s.rest[0], s.rest[1:]
	return true, nil
}

func (s *pagedSource) AreaCode() string { return s.current.AreaCode }

func (s *pagedSource) Record(int) (download.Record, bool, error) { return s.current, true, nil }
