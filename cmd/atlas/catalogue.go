package main

import (
	"context"
	"fmt"

	atlas "github.com/atlasgo/atlas-go"
)

// A catalogue is everything that can be downloaded.
type catalogue struct {
	exports []atlas.Export
	lookups []atlas.Lookup
}

func readCatalogue(ctx context.Context, c *atlas.Client) (all catalogue, err error) {
	all.exports, _, err = c.Exports(ctx)
	if err == nil {
		all.lookups, _, err = c.Lookups(ctx)
	}
	return all, err
}

func (all catalogue) ids() (ids []string) {
	for _, e := range all.exports {
		ids = append(ids, e.ID)
	}
	for _, l := range all.lookups {
		ids = append(ids, l.ID)
	}
	return ids
}

// file returns an export or lookup in a format, or with "" in its default.
func (all catalogue) file(id string, format atlas.Format) (atlas.File, error) {
	pick := func(file func(atlas.Format) (atlas.File, error), usual atlas.Format) (atlas.File, error) {
		if format != "" {
			usual = format
		}
		f, err := file(usual)
		if err != nil {
			return f, usageError(err)
		}
		return f, nil
	}
	for _, e := range all.exports {
		if e.ID == id {
			return pick(e.File, atlas.JSON)
		}
	}
	for _, l := range all.lookups {
		if l.ID == id {
			return pick(l.File, atlas.CSV)
		}
	}
	return atlas.File{}, usageError(fmt.Errorf("there is no export or lookup %q", id),
		append(suggest(id, all.ids()), "'atlas list exports' and 'atlas list lookups' show them all.")...)
}

func catalogueIDs(ctx context.Context, c *atlas.Client) ([]string, error) {
	all, err := readCatalogue(ctx, c)
	return all.ids(), err
}

func measureIDs(ctx context.Context, c *atlas.Client) (ids []string, err error) {
	measures, _, err := c.Measures(ctx)
	for _, m := range measures {
		ids = append(ids, m.ID)
	}
	return ids, err
}
