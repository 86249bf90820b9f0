// Package datafile reads the rows of exports, lookups and pages of observations.
package datafile

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/atlasgo/atlas-go/internal/ctxio"
)

// Record is the figure for one area, as pages and exports have it.
type Record struct {
	AreaCode       string
	SourceAreaCode string
	Value          float64
	Category       string
	Status         string
	Interval       *Interval `json:"confidenceInterval"`
}

// Interval is a confidence interval.
type Interval struct{ Lower, Upper float64 }

// ErrNoPeriod means that an export does not have the period that was sought.
var ErrNoPeriod = errors.New("it does not have the period")

// An Export reads the rows of a JSON export in constant memory. The layouts are:
//
//	periods:        {measureId, periods: [{period, records: [Record]}]}
//	single-period:  {measureId, period, records: [Record]}
//	table:          {measures, period, records: [[areaCode, number | null, ...]]}
//
// A table has a column for each of its measures, and the others have one.
type Export struct {
	content io.ReadSeeker
	tokens  *tokens // nil at the start of the file
	depth   int
	period  string // of the last rows that were entered
	inRows  bool
	begun   bool // some of them have been read

	names   []string // of the columns
	isTable bool
	record  Record   // the current row, or its area and status in a table
	cells   [][]byte // of the current row of a table
}

// NewExport reads content, which must have been verified.
func NewExport(content io.ReadSeeker) *Export { return &Export{content: content} }

// Seek moves to just before the first row of a period. Taking periods in the
// file's order reads it only once. The context must last while rows are read.
func (e *Export) Seek(ctx context.Context, period string) error {
	if period == e.period && e.inRows && !e.begun {
		return nil
	}
	if e.tokens != nil && period != e.period {
		if err := e.scanTo(period); !errors.Is(err, ErrNoPeriod) {
			return err
		}
	}
	if _, err := e.content.Seek(0, io.SeekStart); err != nil {
		return err
	}
	*e = Export{content: e.content, tokens: newTokens(ctxio.Reader(ctx, e.content)), depth: 1, names: []string{""}}
	if err := e.expect('{'); err != nil {
		return err
	}
	return e.scanTo(period)
}

func (e *Export) scanTo(wanted string) error {
	var period string
	for e.depth > 0 {
		token, err := e.tokens.next(e.inRows)
		if err != nil {
			return err
		}
		switch {
		case isClosing(token):
			e.depth--
			e.inRows = false
			period = ""
		case e.inRows: // of another period
		case token[0] == '{':
			e.depth++
		default:
			err = e.member(string(token), &period)
		}
		if err != nil {
			return err
		}
		if e.inRows && period == wanted {
			e.period = period
			e.begun = false
			return nil
		}
	}
	return fmt.Errorf("%w %q", ErrNoPeriod, wanted)
}

// member reads the value of a member, or enters it if it holds periods or rows.
func (e *Export) member(name string, period *string) error {
	if name == `"records"` && *period == "" {
		return errors.New("its records come before their period")
	}
	if name == `"records"` || name == `"periods"` {
		e.depth++
		e.inRows = name == `"records"`
		return e.expect('[')
	}
	value, err := e.tokens.next(true)
	switch {
	case err != nil:
		return err
	case name == `"period"`:
		return decodeString(value, period)
	case name == `"measureId"` && !e.isTable:
		return decodeString(value, &e.names[0])
	case name == `"measures"` && !isNull(value):
		e.isTable = true
		return json.Unmarshal(value, &e.names)
	}
	return nil
}

func (e *Export) expect(bracket byte) error {
	token, err := e.tokens.next(false)
	if err == nil && token[0] != bracket {
		return fmt.Errorf("expected %c, not %.20q", bracket, token)
	}
	return err
}

// Next moves to the period's next row, and reports whether there is one.
func (e *Export) Next() (bool, error) {
	if !e.inRows {
		return false, nil
	}
	e.begun = true
	row, err := e.tokens.next(true)
	switch {
	case err != nil:
		return false, err
	case isClosing(row):
		e.depth--
		e.inRows = false
		return false, nil
	case row[0] == '[' && e.isTable:
		return true, e.splitCells(row[1:])
	case row[0] == '{' && !e.isTable:
		return true, e.decodeRecord(row[1:])
	}
	return false, fmt.Errorf("%.40q is not a row of its layout", row)
}

func (e *Export) splitCells(row []byte) error {
	e.cells = e.cells[:0]
	for cell, rest := cut(row, true); !isClosing(cell); cell, rest = cut(rest, true) {
		e.cells = append(e.cells, cell)
	}
	if len(e.cells) <= len(e.names) {
		return errors.New("a row is too short")
	}
	e.record.Status = "observed"
	return decodeString(e.cells[0], &e.record.AreaCode)
}

func (e *Export) decodeRecord(members []byte) (err error) {
	r := &e.record
	lastStatus := e.record.Status
	*r = Record{}
	for name, rest := cut(members, true); !isClosing(name) && err == nil; name, rest = cut(rest, true) {
		var value []byte
		value, rest = cut(rest, true)
		switch string(name) {
		case `"areaCode"`:
			err = decodeString(value, &r.AreaCode)
		case `"sourceAreaCode"`:
			err = decodeString(value, &r.SourceAreaCode)
		case `"value"`:
			r.Value, err = decodeNumber(value)
		case `"category"`:
			err = decodeString(value, &r.Category)
		case `"status"`:
			r.Status = lastStatus
			err = decodeString(value, &r.Status)
		case `"confidenceInterval"`:
			err = json.Unmarshal(value, &r.Interval)
		}
	}
	return err
}

// AreaCode returns the area of the current row.
func (e *Export) AreaCode() string { return e.record.AreaCode }

// Record returns a column of the current row, unless the area has no figure there.
func (e *Export) Record(column int) (r Record, ok bool, err error) {
	r = e.record
	if !e.isTable {
		return r, true, nil
	}
	cell := e.cells[column+1]
	if isNull(cell) {
		return r, false, nil
	}
	r.Value, err = decodeNumber(cell)
	return r, err == nil, err
}
