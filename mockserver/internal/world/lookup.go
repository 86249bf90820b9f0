package world

import (
	"slices"
	"strings"
	"sync"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
)

// A Lookup is a reference table as whole files.
type Lookup struct {
	fileSet
	ID, Title string
	Columns   []Column
	RowCount  func() int
}

// A Column describes a field of a lookup or an export.
type Column struct {
	Name        string `json:"name"`
	Type        string `json:"type"`
	Required    bool   `json:"required"`
	Description string `json:"description,omitempty"`
}

// TextColumn returns a column of required text.
func TextColumn(name string) Column { return Column{Name: name, Type: "string", Required: true} }

// lookupColumns gives the service's columns their types. Any other is text.
func lookupColumns(names ...string) []Column {
	columns := make([]Column, len(names))
	for i, name := range names {
		c := TextColumn(name)
		switch name {
		case "aliases", "sourceLabels", "targetLabels":
			c.Type = "string[]"
		case "weight", "sourceShare", "targetShare", "overlapAreaM2", "population":
			c.Type = "number"
			c.Required = false
		case "definitionRevision":
			c.Type = "number"
		case "validFrom", "validTo":
			c.Required = false
		}
		c.Description = "The row's " + strings.ReplaceAll(kebab(name), "-", " ") + "."
		columns[i] = c
	}
	return columns
}

// Kind returns what the lookup lists, as its id shows.
func (l *Lookup) Kind() string {
	switch {
	case strings.HasPrefix(l.ID, "crosswalk-"):
		return "crosswalk"
	case strings.HasPrefix(l.ID, "named-location"):
		return "named-location-members"
	}
	return "area-identities"
}

// newLookup makes a lookup from rows whose cells are string, []string, float64 or nil.
// The rows and files are kept only while in use.
func newLookup(id, title string, names []string, makeRows func() [][]any) *Lookup {
	rows := whileInUse(func() *[][]any { return new(makeRows()) })
	l := &Lookup{
		fileSet: newFileSet(), ID: id, Title: title, Columns: lookupColumns(names...),
		RowCount: sync.OnceValue(func() int { return len(*rows()) }),
	}
	for format, encode := range map[string]func([]string, [][]any) []byte{"csv": lookupCSV, "ndjson": NDJSONTable} {
		build := func() *File { return wholeFile(content.FormatTypes[format], encode(names, *rows())) }
		// Listing a file does not keep it.
		l.offer(format, fileRecipe{file: whileInUse(build), listing: listingOf(build)})
	}
	return l
}

// lookupCSV quotes only where it must, and ends lines in LF.
func lookupCSV(names []string, rows [][]any) []byte {
	return CSVTable(names, rows, func(cell string) bool { return strings.ContainsAny(cell, "\",\r\n") })
}

// CSVTable writes rows as CSV, quoting the cells that quote picks.
func CSVTable(names []string, rows [][]any, quote func(cell string) bool) []byte {
	data := []byte(strings.Join(names, ",") + "\n")
	for n, row := range rows {
		start := len(data)
		for i, cell := range row {
			if i > 0 {
				data = append(data, ',')
			}
			if text := CellText(cell); quote(text) {
				data = appendQuoted(data, text)
			} else {
				data = append(data, text...)
			}
		}
		data = makeRoom(append(data, '\n'), start, len(rows)-1-n)
	}
	return data
}

// makeRoom grows a full buffer for all the rows to come, judging by the one that
// began at start. Left to append, a large table is copied many times over.
func makeRoom(data []byte, start, rowsToCome int) []byte {
	const longestUsualRow = 1 << 10
	if row := len(data) - start; cap(data)-len(data) < 2*row {
		return slices.Grow(data, min(row, longestUsualRow)*rowsToCome*9/8)
	}
	return data
}

// CellText returns a cell as CSV holds it.
func CellText(cell any) string {
	switch cell := cell.(type) {
	case string:
		return cell
	case []string:
		return strings.Join(cell, " | ")
	case float64:
		return numberCell(&cell)
	}
	return ""
}

// NDJSONTable writes each row as an object, with its keys in the order of the columns.
func NDJSONTable(names []string, rows [][]any) []byte {
	var data []byte
	for n, row := range rows {
		start, separator := len(data), byte('{')
		for i, cell := range row {
			data = append(append(append(data, separator, '"'), names[i]...), '"', ':')
			data, separator = appendJSONCell(data, cell), ','
		}
		data = makeRoom(append(data, '}', '\n'), start, len(rows)-1-n)
	}
	return data
}

// appendJSONCell spares the commonest cells an encoder, which is slow under the race detector.
func appendJSONCell(data []byte, cell any) []byte {
	needsEscape := func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }
	switch cell := cell.(type) {
	case nil:
		return append(data, "null"...)
	case string:
		if !strings.ContainsFunc(cell, needsEscape) {
			return append(append(append(data, '"'), cell...), '"')
		}
	case []string:
		data = append(data, '[')
		for i, item := range cell {
			if i > 0 {
				data = append(data, ',')
			}
			data = appendJSONCell(data, item)
		}
		return append(data, ']')
	}
	return append(data, content.CompactJSON(cell)...)
}
