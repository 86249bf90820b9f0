package figures

import (
	"context"
	"io"
	"slices"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/datafile"
	"github.com/atlasgo/atlas-go/mirror"
)

// A selection is some columns of a file. The zero value has no figures.
type selection struct {
	*file
	indexes []int
}

// A reader gives the figures of a selection.
type reader struct {
	selection
	content io.Closer
	rows    *datafile.Export
	names   map[string]string
}

func (m *snapshot) newReader(ctx context.Context, s selection) (*reader, error) {
	if s.file == nil {
		return &reader{content: io.NopCloser(nil)}, nil
	}
	names, err := m.areaNames(ctx, s.geography())
	if err != nil {
		return nil, err
	}
	content, err := m.open(ctx, s.File)
	if err != nil {
		return nil, err
	}
	return &reader{selection: s, content: content, rows: datafile.NewExport(content), names: names}, nil
}

func (r *reader) close() { r.content.Close() }

func (r *reader) periods() []string {
	if r.file == nil {
		return nil
	}
	return r.file.periods()
}

// each gives use the figures of a period, if the file has it, with the place of
// each one's column in the selection.
func (r *reader) each(ctx context.Context, period string, use func(place int, f Figure) error) error {
	if !slices.Contains(r.periods(), period) {
		return nil
	}
	if err := r.rows.Seek(ctx, period); err != nil {
		return r.failure(err)
	}
	for {
		if more, err := r.rows.Next(); err != nil || !more {
			return r.failure(err)
		}
		name := r.names[r.rows.AreaCode()]
		for place, column := range r.indexes {
			record, ok, err := r.rows.Record(column)
			if err != nil {
				return r.failure(err)
			} else if !ok {
				continue
			}
			err = use(place, Figure{Series: r.columns[column], Observation: atlas.Observation{
				AreaCode: record.AreaCode, SourceAreaCode: record.SourceAreaCode, AreaName: name, Period: period,
				Value: record.Value, Category: record.Category, Unit: r.columns[column].Unit,
				Status: record.Status, Interval: (*atlas.Interval)(record.Interval),
			}})
			if err != nil {
				return err
			}
		}
	}
}

// failure names the file in an error, if there is one.
func (r *reader) failure(err error) error {
	if err == nil {
		return nil
	}
	return mirror.Failure{Path: r.Path, Err: err}
}
