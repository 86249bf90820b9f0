package mockserver

import (
	"strings"
	"sync"
)

// A lookup is a reference table as whole files.
type lookup struct {
	id, title string
	columns   []column
	rowCount  func() int
	files     map[string]func() *file // by format; each is made on first use
}

type column struct {
	Name        string `json:"name"`
	Type        string `json:"type"`
	Required    bool   `json:"required"`
	Description string `json:"description,omitempty"`
}

func textColumn(name string) column { return column{Name: name, Type: "string", Required: true} }

// lookupColumns gives the service's columns their types. Any other is text.
func lookupColumns(names ...string) []column {
	columns := make([]column, len(names))
	for i, name := range names {
		c := textColumn(name)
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

func (l *lookup) kind() string {
	switch {
	case strings.HasPrefix(l.id, "crosswalk-"):
		return "crosswalk"
	case strings.HasPrefix(l.id, "named-location"):
		return "named-location-members"
	}
	return "area-identities"
}

// newLookup makes a lookup from rows whose cells are string, []string, float64 or nil.
func newLookup(id, title string, names []string, makeRows func() [][]any) *lookup {
	rows := sync.OnceValue(makeRows)
	return &lookup{
		id:       id,
		title:    title,
		columns:  lookupColumns(names...),
		rowCount: func() int { return len(rows()) },
		files: map[string]func() *file{
			"csv":    sync.OnceValue(func() *file { return wholeFile(csvType, lookupCSV(names, rows())) }),
			"ndjson": sync.OnceValue(func() *file { return wholeFile(ndjsonType, ndjson(names, rows())) }),
		},
	}
}

// lookupCSV quotes only where it must, and ends lines in LF.
func lookupCSV(names []string, rows [][]any) []byte {
	return csvTable(names, rows, func(cell string) bool { return strings.ContainsAny(cell, "\",\r\n") })
}

func csvTable(names []string, rows [][]any, quote func(cell string) bool) []byte {
	data := []byte(strings.Join(names, ",") + "\n")
	for _, row := range rows {
		for i, cell := range row {
			if i > 0 {
				data = append(data, ',')
			}
			if text := cellText(cell); quote(text) {
				data = appendQuoted(data, text)
			} else {
				data = append(data, text...)
			}
		}
		data = append(data, '\n')
	}
	return data
}

func cellText(cell any) string {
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

// ndjson writes each row as an object, with its keys in the order of the columns.
func ndjson(names []string, rows [][]any) []byte {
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
	return append(data, compactJSON(cell)...)
}
