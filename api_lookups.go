package atlas

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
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
// crosswalk, and a struct of your own any of them.
func LookupRows[T any](ctx context.Context, c *Client, id string) iter.Seq2[T, error] {
	return sequence(func(yield func(T) bool) error {
		content, err := c.openLookup(ctx, id)
		if errors.Is(err, ErrReleaseChanged) { // the index was a cached one
			content, err = c.openLookup(ctx, id)
		}
		if err != nil {
			return err
		}
		defer content.Close()
		for rows := json.NewDecoder(content); ctx.Err() == nil; {
			var row T
			if err := rows.Decode(&row); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return fmt.Errorf("atlas: lookup %q: %w", id, err)
			}
			if !yield(row) {
				return nil
			}
		}
		return context.Cause(ctx)
	})
}

func (c *Client) openLookup(ctx context.Context, id string) (io.ReadCloser, error) {
	lookups, _, err := c.Lookups(ctx)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(lookups, func(l Lookup) bool { return l.ID == id })
	if i < 0 {
		return nil, fmt.Errorf("atlas: lookup %q: %w", id, ErrNotFound)
	}
	f, err := lookups[i].File(NDJSON)
	if err != nil {
		return nil, err
	}
	return c.openVerified(ctx, f)
}
