package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/sheet"
)

// maxBody is the largest body that the service takes.
const maxBody = 8 << 20

// readBody reads a JSON or CSV file to POST, or with "-" standard input.
func (a *app) readBody(name string) (atlas.RawBody, error) {
	source, done, err := a.open(name)
	if err != nil {
		return atlas.RawBody{}, err
	}
	defer done()
	data, err := io.ReadAll(io.LimitReader(source, maxBody+1))
	if err != nil {
		return atlas.RawBody{}, usageError(err)
	}
	if len(data) > maxBody {
		return atlas.RawBody{}, usagef("%s is larger than the %d MiB that the service takes", name, maxBody>>20)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return atlas.RawBody{}, usagef("%s: %w", name, err)
	}
	notJSON := json.Unmarshal(data, new(json.RawMessage))
	switch {
	case notJSON == nil:
		return atlas.RawBody{ContentType: "application/json", Data: data}, nil
	case strings.EqualFold(filepath.Ext(name), ".json"), bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")):
		return atlas.RawBody{}, usagef("%s is not JSON: %w", name, notJSON)
	}
	data, err = plainCSV(data)
	if err != nil {
		return atlas.RawBody{}, usageError(fmt.Errorf("%s: %w", name, err))
	}
	return atlas.RawBody{ContentType: "text/csv", Data: data}, nil
}

// plainCSV rewrites a file as the service reads it: with commas, its headings
// in lower case, and no titles or blank rows.
func plainCSV(file []byte) ([]byte, error) {
	for _, column := range []string{"area", "code", "name", "value"} {
		s, err := sheet.Read(bytes.NewReader(file), sheet.AreaNames(""), sheet.ReadOptions{Column: column})
		if _, absent := errors.AsType[*sheet.ColumnError](err); absent {
			continue
		} else if err != nil {
			return nil, err
		}
		if s.DoubtfulLine > 0 {
			return nil, fmt.Errorf("line %d: a quoted cell runs over lines that could each be a row; "+
				"remove its line breaks or its quotes", s.DoubtfulLine)
		}
		var text bytes.Buffer
		w := sheet.NewWriter(&text, sheet.Style{KeepFormulas: true})
		_ = w.Write(mapped(mapped(s.Header, strings.TrimSpace), strings.ToLower))
		for row, err := range s.Rows() {
			if err != nil {
				return nil, err
			}
			if !sheet.Blank(row) {
				_ = w.Write(slices.Concat(row, make([]string, max(len(s.Header)-len(row), 0))))
			}
		}
		err = w.Flush()
		return text.Bytes(), err
	}
	return nil, errors.New("it is neither JSON, nor CSV with a column headed area, code, name or value")
}
