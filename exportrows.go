package atlas

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
)

// exportRows streams one measure and period of a JSON export in any layout:
//
//	periods:        {periods: [{period, records: [Observation]}]}
//	single-period:  {period, records: [Observation]}
//	table:          {period, measures, records: [[areaCode, number | null, ...]]}
func exportRows(content io.Reader, measure, period string) iter.Seq2[Observation, error] {
	return sequence(func(yield func(Observation) bool) error {
		r := exportReader{json.NewDecoder(content), measure, period, yield}
		if err := r.object(); !errors.Is(err, errEnough) {
			return err
		}
		return nil
	})
}

var errEnough = errors.New("no more rows are wanted")

type exportReader struct {
	*json.Decoder
	measure, period string
	yield           func(Observation) bool
}

// object reads the file, or one element of its periods.
func (r exportReader) object() error {
	var period string
	var measures []string
	return r.each('{', func() error {
		name, err := r.Token()
		if err != nil {
			return err
		}
		switch name {
		case "period":
			return r.Decode(&period)
		case "measures":
			return r.Decode(&measures)
		case "periods":
			return r.each('[', r.object)
		case "records":
			return r.records(period, measures)
		}
		return r.skip()
	})
}

func (r exportReader) records(period string, measures []string) error {
	column := slices.Index(measures, r.measure) + 1
	switch {
	case period == "":
		return errors.New("its records come before their period")
	case period != r.period:
		return r.each('[', r.skip)
	case measures != nil && column == 0:
		return fmt.Errorf("it has no column for %q", r.measure)
	}
	err := r.each('[', func() error {
		row, ok, err := r.record(column)
		if row.Period = period; ok && !r.yield(row) {
			return errEnough
		}
		return err
	})
	if err != nil {
		return err
	}
	return errEnough
}

// record reads an observation, or one column of a table's row.
func (r exportReader) record(column int) (row Observation, ok bool, err error) {
	if column == 0 {
		err = r.Decode(&row)
		return row, err == nil, err
	}
	var cells []json.RawMessage
	if err := r.Decode(&cells); err != nil {
		return row, false, err
	}
	if column >= len(cells) {
		return row, false, errors.New("a row is too short")
	}
	row.Status = "observed"
	err = errors.Join(json.Unmarshal(cells[0], &row.AreaCode), json.Unmarshal(cells[column], &row.Value))
	return row, err == nil && string(cells[column]) != "null", err
}

// each calls read for each part of an object or array.
func (r exportReader) each(open json.Delim, read func() error) error {
	if token, err := r.Token(); err != nil {
		return err
	} else if token != open {
		return fmt.Errorf("expected %v at byte %d", open, r.InputOffset())
	}
	for r.More() {
		if err := read(); err != nil {
			return err
		}
	}
	_, err := r.Token()
	return err
}

func (r exportReader) skip() error { return r.Decode(new(json.RawMessage)) }
