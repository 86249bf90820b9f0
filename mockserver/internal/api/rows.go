package api

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
)

const maxRows = 250_000

// A row is an area that the caller names, by code or name.
type row struct {
	area, parent string
	value        json.RawMessage // a number, string, boolean or null
}

// postedRows reads a body of JSON or CSV. Each row must have a value if withValues is set.
func (c *Call) postedRows(withValues bool) ([]row, error) {
	mediaType, _, _ := mime.ParseMediaType(c.r.Header.Get("Content-Type"))
	undeclared := mediaType == "" || mediaType == "application/x-www-form-urlencoded" // as curl sends a file
	read := csvRows
	switch {
	case mediaType == content.JSON || (undeclared && bytes.HasPrefix(bytes.TrimSpace(c.body), []byte("{"))):
		read = jsonRows
	case mediaType != "text/csv" && !undeclared:
		return nil, unsupportedBody("application/json or text/csv")
	}
	rows, err := read(c.body, withValues)
	switch {
	case err != nil:
		return nil, err
	case len(rows) == 0:
		return nil, InvalidBody("The body has no rows.")
	case len(rows) > maxRows:
		return nil, NewProblem(http.StatusRequestEntityTooLarge, "Content Too Large",
			"A body may have at most %d rows.", maxRows)
	}
	return rows, nil
}

// pairRows gives each value its parent. It fails unless all have one or none does.
func pairRows(values, parents []string) ([]row, error) {
	if len(parents) > 0 && len(parents) != len(values) {
		return nil, invalidQuery("Give a parent for every value, or for none.")
	}
	rows := make([]row, len(values))
	for i, value := range values {
		rows[i].area = value
	}
	for i, parent := range parents {
		rows[i].parent = parent
	}
	return rows, nil
}

func jsonRows(body []byte, withValues bool) (rows []row, err error) {
	var doc struct {
		Values, Parents []string
		Rows            []struct {
			Area, Code, Name *string
			Parent           string
			Value            json.RawMessage
		}
	}
	if json.Unmarshal(body, &doc) != nil {
		return nil, InvalidBody(`The body must be like {"rows": [{"area": "E05000001", "value": 1}]}.`)
	}
	if doc.Values != nil && !withValues {
		return pairRows(doc.Values, doc.Parents)
	}
	for i, r := range doc.Rows {
		area := cmp.Or(r.Area, r.Code, r.Name)
		switch {
		case area == nil:
			return nil, InvalidBody("rows[%d] has no area, code or name.", i)
		case withValues && (r.Value == nil || r.Value[0] == '{' || r.Value[0] == '['):
			return nil, InvalidBody("rows[%d].value must be a number, string, boolean or null.", i)
		}
		rows = append(rows, row{area: *area, parent: r.Parent, value: r.Value})
	}
	return rows, nil
}

func csvRows(body []byte, withValues bool) (rows []row, err error) {
	reader := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(body, []byte("\uFEFF"))))
	reader.FieldsPerRecord = -1
	reader.LazyQuotes = true
	header, _ := reader.Read() // an empty body has no columns
	column := func(names ...string) int {
		for _, name := range names {
			if i := slices.IndexFunc(header, func(cell string) bool {
				return strings.EqualFold(strings.TrimSpace(cell), name)
			}); i >= 0 {
				return i
			}
		}
		return -1
	}
	area, parent, value := column("area", "code", "name", "value"), column("parent"), column("value")
	switch {
	case area < 0 || (withValues && area == value):
		return nil, InvalidBody("The CSV has no column called area, code or name. Its header is %q.", header)
	case withValues && value < 0:
		return nil, InvalidBody("The CSV has no column called value. Its header is %q.", header)
	}
	for len(rows) <= maxRows {
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, InvalidBody("The body is not CSV: %v.", err)
		}
		cell := func(i int) string {
			if i < 0 || i >= len(record) {
				return ""
			}
			return record[i]
		}
		rows = append(rows, row{area: cell(area), parent: cell(parent), value: cellValue(cell(value))})
	}
	return rows, nil
}

// cellValue reads a cell as a decimal number if it is one, as null if it is blank, or else as text.
func cellValue(cell string) json.RawMessage {
	text := strings.TrimSpace(cell)
	if n, err := strconv.ParseFloat(text, 64); err == nil && strings.Trim(text, "0123456789.+-eE") == "" {
		return content.CompactJSON(n)
	}
	if text == "" {
		return json.RawMessage("null")
	}
	return content.CompactJSON(cell)
}
