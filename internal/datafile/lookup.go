package datafile

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"
)

// A Row is one row of a lookup's CSV form. It lasts until the next one.
type Row struct{ header, cells []string }

// Text returns a cell, or "" if there is no such column.
func (r Row) Text(column string) string {
	if i := slices.Index(r.header, column); i >= 0 {
		return r.cells[i]
	}
	return ""
}

// List returns a cell that holds a list.
func (r Row) List(column string) []string {
	if cell := r.Text(column); cell != "" {
		return strings.Split(cell, " | ")
	}
	return []string{}
}

// JSON returns the row as the lookup's NDJSON form has it, given the type of
// each column.
func (r Row) JSON(types map[string]string) ([]byte, error) {
	members := make(map[string]any, len(r.header))
	for i, column := range r.header {
		switch cell := r.cells[i]; {
		case types[column] == "string[]":
			members[column] = r.List(column)
		case cell == "":
			members[column] = nil
		case types[column] == "number":
			members[column] = json.Number(cell)
		default:
			members[column] = cell
		}
	}
	return json.Marshal(members)
}

// CSVRows reads a lookup's CSV form. It ends at its first error.
func CSVRows(content io.Reader) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		r := csv.NewReader(content)
		header, err := r.Read()
		r.ReuseRecord = true
		for err == nil {
			var cells []string
			cells, err = r.Read()
			if err == nil && !yield(Row{header: header, cells: cells}, nil) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(Row{}, err)
		}
	}
}

// NDJSONRows reads a lookup's NDJSON form. A row lasts until the next one.
func NDJSONRows(content io.Reader) iter.Seq2[json.RawMessage, error] {
	return func(yield func(json.RawMessage, error) bool) {
		lines := bufio.NewScanner(content)
		lines.Buffer(nil, largestValue)
		for lines.Scan() {
			if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 && !yield(line, nil) {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield(nil, err)
		}
	}
}
