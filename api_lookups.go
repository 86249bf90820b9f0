package atlas

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"

	"github.com/atlasgo/atlas-go/internal/download"
)

// Lookup is a reference table: the areas of a boundary release, a crosswalk,
// or the members of the named locations.
type Lookup struct {
	ID       string   `json:"id"`
	Kind     string   `json:"kind"` // "area-identities", "crosswalk" or "named-location-members"
	Title    string   `json:"title"`
	RowCount int      `json:"rowCount"`
	Columns  []Column `json:"columns"`
	Files    []File   `json:"files"`
}

// Column describes a column of a [Lookup].
type Column struct {
	Name        string `json:"name"`
	Type        string `json:"type"` // "string", "number" or "string[]"
	Required    bool   `json:"required"`
	Description string `json:"description"`
}

// File returns the lookup in a format, if it is offered in that one.
func (l Lookup) File(format Format) (File, error) { return pickFile(l.ID, l.Files, format) }

// Lookups lists every lookup.
func (c *Client) Lookups(ctx context.Context) ([]Lookup, *Response, error) {
	index, resp, err := fetch[struct {
		Lookups []struct {
			Lookup
			Formats map[Format]File
		}
	}](ctx, c, route("/lookups"))
	if err == nil && index.Lookups == nil {
		err = errNoIndex("lookups")
	}
	if err != nil {
		return nil, resp, err
	}
	lookups := make([]Lookup, len(index.Lookups))
	for i, listed := range index.Lookups {
		lookups[i] = listed.Lookup
		for _, format := range slices.Sorted(maps.Keys(listed.Formats)) {
			f := listed.Formats[format]
			f.Format, f.Release = format, resp.Release
			lookups[i].Files = append(lookups[i].Files, f)
		}
	}
	return lookups, resp, nil
}

// LookupRows reads a lookup, once its file is verified, and decodes each row
// from JSON into a T: [Area] suits the area identities, [CrosswalkRow] a
// crosswalk, and a struct of your own any of them. A lookup that is only there
// as CSV gives the same rows.
func LookupRows[T any](ctx context.Context, c *Client, id string) iter.Seq2[T, error] {
	return sequence(func(yield func(T) bool) error {
		lookup, err := c.openLookup(ctx, id)
		if errors.Is(err, ErrReleaseChanged) { // the index was a cached one
			lookup, err = c.openLookup(ctx, id)
		}
		if err != nil {
			return err
		}
		defer lookup.content.Close()
		for text, err := range lookup.rows() {
			var row T
			if err == nil {
				err = cmp.Or(context.Cause(ctx), json.Unmarshal(text, &row))
			}
			if err != nil {
				return fmt.Errorf("atlas: lookup %q: %w", id, err)
			}
			if !yield(row) {
				break
			}
		}
		return nil
	})
}

// A lookupFile is a lookup with one of its files open.
type lookupFile struct {
	Lookup
	format  Format
	content io.ReadCloser
}

func (c *Client) openLookup(ctx context.Context, id string) (lookupFile, error) {
	lookups, _, err := c.Lookups(ctx)
	if err != nil {
		return lookupFile{}, err
	}
	i := slices.IndexFunc(lookups, func(l Lookup) bool { return l.ID == id })
	if i < 0 {
		return lookupFile{}, fmt.Errorf("atlas: lookup %q: %w", id, ErrNotFound)
	}
	l := lookupFile{Lookup: lookups[i]}
	for _, l.format = range []Format{NDJSON, CSV} {
		var f File
		f, err = l.File(l.format)
		if err == nil {
			l.content, err = c.OpenFile(ctx, f)
		}
		if errors.Is(err, ErrReleaseChanged) || !errors.Is(err, ErrNotFound) {
			break
		}
	}
	return l, err
}

// rows yields each row as a JSON object.
func (l lookupFile) rows() iter.Seq2[json.RawMessage, error] {
	if l.format == NDJSON {
		return download.NDJSONRows(l.content)
	}
	types := make(map[string]string)
	for _, column := range l.Columns {
		types[column.Name] = column.Type
	}
	return func(yield func(json.RawMessage, error) bool) {
		for row, err := range download.CSVRows(l.content) {
			var text []byte
			if err == nil {
				text, err = row.JSON(types)
			}
			if !yield(text, err) {
				return
			}
		}
	}
}
