package datafile

import (
	"context"
	"encoding/csv"
	"slices"
	"strconv"
)

// FlatHeader names the columns of an export's CSV form.
var FlatHeader = []string{
	"measureId", "unit", "datasetId", "geography", "boundaryYear", "period",
	"areaCode", "sourceAreaCode", "value", "category", "status", "lowerBound", "upperBound",
}

// FlatSource is what every row of one export has in the CSV form.
type FlatSource struct {
	Series    Series
	MeasureID string // the series' older id
	Unit      string
	Dataset   string
	Geography string
	CodeYear  int
}

// WriteFlat writes a series' rows of one period in the CSV form.
func (e *Export) WriteFlat(ctx context.Context, w *csv.Writer, s FlatSource, period string) error {
	if err := e.Seek(ctx, period); err != nil {
		return err
	}
	column := 0
	if e.isTable {
		if column = max(s.Series.Column(e.names), slices.Index(e.names, s.MeasureID)); column < 0 {
			return ErrNoColumn
		}
	}
	for {
		if more, err := e.Next(); !more || err != nil {
			return err
		}
		r, ok, err := e.Record(column)
		if ok {
			err = w.Write(s.row(period, r))
		}
		if err != nil {
			return err
		}
	}
}

func (s FlatSource) row(period string, r Record) []string {
	number := func(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }
	var value, lower, upper string
	if r.Category == "" {
		value = number(r.Value)
	}
	if r.Interval != nil {
		lower = number(r.Interval.Lower)
		upper = number(r.Interval.Upper)
	}
	return []string{
		s.MeasureID, s.Unit, s.Dataset, s.Geography, strconv.Itoa(s.CodeYear), period,
		r.AreaCode, r.SourceAreaCode, value, r.Category, r.Status, lower, upper,
	}
}
