package table

import (
	"context"
	"fmt"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/ctxio"
	"github.com/atlasgo/atlas-go/internal/datafile"
)

// areas are those of a boundary release, or the targets of a crosswalk.
type areas struct {
	file    atlas.File // that lists them, if any does
	release string

	// These are nil until the file is loaded.
	names   map[string]string   // by code
	aliases map[string][]string // by code
}

// The CSV form is the smaller, and the one that a mirror has by default.
func (r release) areas() areas {
	f, _ := r.File(atlas.CSV)
	return areas{file: f, release: r.id}
}

func (a *areas) isPending() bool { return a.file.Href != "" && a.names == nil }

func (a *areas) load(ctx context.Context, c *atlas.Client) error {
	if !a.isPending() {
		return nil
	}
	a.names = make(map[string]string)
	return eachRow(ctx, c, a.file, func(row datafile.Row) {
		a.add(row.Text("code"), append([]string{row.Text("name")}, row.List("aliases")...))
	})
}

// add takes an area's name, and then its aliases.
func (a *areas) add(code string, names []string) {
	if a.names == nil {
		a.names = make(map[string]string)
	}
	if a.aliases == nil {
		a.aliases = make(map[string][]string)
	}
	a.names[code] = ""
	if len(names) > 0 {
		a.names[code] = names[0]
	}
	if len(names) > 1 {
		a.aliases[code] = names[1:]
	}
}

// loadAll loads each file once, however many years share it.
func loadAll(ctx context.Context, c *atlas.Client, byYear map[int]areas) error {
	for _, a := range byYear {
		if !a.isPending() {
			continue
		}
		if err := a.load(ctx, c); err != nil {
			return err
		}
		for year := range byYear {
			if byYear[year].file == a.file {
				byYear[year] = a
			}
		}
	}
	return nil
}

func eachRow(ctx context.Context, c *atlas.Client, f atlas.File, use func(datafile.Row)) error {
	content, err := c.OpenFile(ctx, f)
	if err != nil {
		return err
	}
	defer content.Close()
	for row, err := range datafile.CSVRows(ctxio.Reader(ctx, content)) {
		if err != nil {
			return fmt.Errorf("reading %q: %w", f.Href, err)
		}
		use(row)
	}
	return nil
}
