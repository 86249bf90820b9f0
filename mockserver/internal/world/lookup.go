package world

import (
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
			c.Type, c.Required = "number", false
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
	l := &Lookup{newFileSet(), id, title, lookupColumns(names...), sync.OnceValue(func() int { return len(*rows()) })}
	l.offer("csv", newFileRecipe(func() *File { return wholeFile(content.CSV, lookupCSV(names, *rows())) }, true))
	l.offer("ndjson", newFileRecipe(func() *File { return wholeFile(content.NDJSON, NDJSONTable(names, *rows())) }, true))
	return l
}

// lookupCSV quotes only where it must, and ends lines in LF.
func lookupCSV(names []string, rows [][]any) []byte {
	return CSVTable(names, rows, func(cell string) bool { return strings.ContainsAny(cell, "\",\r\n") })
}

// CSVTable writes rows as CSV, quoting the cells that quote picks.
func CSVTable(names []string, rows [][]any, quote func(cell string) bool) []byte {
	data := []byte(strings.Join(names, ",") + "\n")
	for _, row := range rows {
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
		data = append(data, '\n')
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
	for _, row := range rows {
		separator := byte('{')
		for i, cell := range row {
			data = append(append(append(data, separator, '"'), names[i]...), '"', ':')
			data, separator = appendJSONCell(data, cell), ','
		}
		data = append(data, '}', '\n')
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
