package main

import (
	"context"
	"slices"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/onerelease"
)

// A catalogue is everything that can be downloaded.
type catalogue struct {
	exports []atlas.Export
	lookups []atlas.Lookup
}

func readCatalogue(ctx context.Context, c *atlas.Client) (all catalogue, err error) {
	ctx = onerelease.Pin(ctx)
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
	return atlas.File{}, &atlas.ChoiceError{Subject: "the catalogue", Field: "file", Given: id, Choices: all.ids()}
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

// geographiesOf lists the geographies that a measure is published on.
func geographiesOf(m atlas.Measure) []string {
	geographies := mapped(m.Sources, func(s atlas.Source) string { return s.Geography.Type })
	slices.Sort(geographies)
	return slices.Compact(geographies)
}
