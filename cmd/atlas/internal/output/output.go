// Package output writes a table of text and numbers as CSV, NDJSON, Parquet or
// GeoJSON. No writer sends anything before its first row.
package output

import (
	"bufio"
	"encoding/json"
	"io"
	"strconv"

	"github.com/atlasgo/atlas-go/cmd/atlas/internal/sheet"
	"github.com/atlasgo/atlas-go/internal/plain"
)

const bufferSize = 64 << 10

// A Column holds text, unless it is Numeric.
type Column struct {
	Name    string
	Numeric bool
	Whole   bool // its numbers are integers, such as years
}

// A Cell is text or a number. The zero value is null.
type Cell struct {
	text     string
	number   float64
	isNumber bool
}

// Text returns a cell of text, or for "" a null.
func Text(text string) Cell { return Cell{text: text} }

// Number returns a cell with a number.
func Number(n float64) Cell { return Cell{number: n, isNumber: true} }

// A Writer takes rows with a cell for each column. It does not keep the slice.
type Writer interface {
	Write(row []Cell) error
	Close() error
}

// New returns a writer of "ndjson", of "parquet", or else of CSV.
func New(format string, w io.Writer, columns []Column, style sheet.Style, attribution string) Writer {
	switch format {
	case "ndjson":
		return NewNDJSON(w, columns)
	case "parquet":
		return NewParquet(w, columns, attribution)
	}
	return NewCSV(w, columns, style)
}

type csvWriter struct {
	w     *sheet.Writer
	last  []Cell // most columns repeat, and need not be spelt again
	cells []string
}

// NewCSV returns a writer of CSV with a header.
func NewCSV(w io.Writer, columns []Column, style sheet.Style) Writer {
	c := &csvWriter{
		w:     sheet.NewWriter(w, style),
		last:  make([]Cell, len(columns)),
		cells: make([]string, len(columns)),
	}
	for i, column := range columns {
		c.cells[i] = plain.Text(column.Name)
	}
	_ = c.w.Write(c.cells) // Close reports it
	clear(c.cells)
	return c
}

func (c *csvWriter) Write(row []Cell) error {
	for i, cell := range row {
		if cell.isNumber {
			c.cells[i] = strconv.FormatFloat(cell.number, 'f', -1, 64)
		} else if cell != c.last[i] {
			c.cells[i] = plain.Text(cell.text)
		}
	}
	copy(c.last, row)
	return c.w.Write(c.cells)
}

func (c *csvWriter) Close() error { return c.w.Flush() }

type ndjsonWriter struct {
	w *bufio.Writer
	*objectEncoder
}

// NewNDJSON returns a writer of a JSON object for each row, with every column.
func NewNDJSON(w io.Writer, columns []Column) Writer {
	return ndjsonWriter{bufio.NewWriterSize(w, bufferSize), newObjectEncoder(columns)}
}

func (n ndjsonWriter) Write(row []Cell) error {
	_, err := n.w.Write(append(n.appendObject(n.w.AvailableBuffer(), row), '\n'))
	return err
}

func (n ndjsonWriter) Close() error { return n.w.Flush() }

// An objectEncoder makes a JSON object of a row, in the order of its columns.
type objectEncoder struct {
	names   [][]byte
	last    []string // each column's latest text, which often repeats
	encoded [][]byte // and its JSON
}

func newObjectEncoder(columns []Column) *objectEncoder {
	e := &objectEncoder{last: make([]string, len(columns)), encoded: make([][]byte, len(columns))}
	for _, column := range columns {
		e.names = append(e.names, quote(column.Name))
	}
	return e
}

func (e *objectEncoder) appendObject(b []byte, row []Cell) []byte {
	b = append(b, '{')
	for i, cell := range row {
		if i > 0 {
			b = append(b, ',')
		}
		b = append(append(b, e.names[i]...), ':')
		switch {
		case cell.isNumber:
			b = strconv.AppendFloat(b, cell.number, 'f', -1, 64)
		case cell.text == "":
			b = append(b, "null"...)
		default:
			if cell.text != e.last[i] {
				e.last[i] = cell.text
				e.encoded[i] = quote(cell.text)
			}
			b = append(b, e.encoded[i]...)
		}
	}
	return append(b, '}')
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // a string always can be
	return quoted
}
