package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/console"
	"github.com/atlasgo/atlas-go/internal/onerelease"
)

func (a *app) listCommand() *cobra.Command {
	var asJSON bool
	kinds := []string{"exports", "lookups", "measures", "geographies"}
	cmd := &cobra.Command{
		Use:   "list exports|lookups|measures|geographies [WORD...]",
		Short: "List or search the exports, lookups, measures or geographies",
		Long:  "List the exports, lookups, measures or geographies. With words, list those that match them all.",
		Example: `  atlas list measures
  atlas list geographies
  atlas list exports usual-residents lsoa
  atlas list lookups --json | jq -r '.[].id'`,
		ValidArgs: kinds,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 || !slices.Contains(kinds, args[0]) {
				return fmt.Errorf("say what to list: %s", strings.Join(kinds, ", "))
			}
			return nil
		},
		RunE: a.online(func(ctx context.Context, c *atlas.Client, args []string) error {
			words := strings.Fields(strings.ToLower(strings.Join(args[1:], " ")))
			switch args[0] {
			case "exports":
				exports, err := listExports(ctx, c)
				return show(a, exportListing, exportListing.search(exports, words), err, asJSON)
			case "lookups":
				lookups, _, err := c.Lookups(ctx)
				return show(a, lookupListing, lookupListing.search(lookups, words), err, asJSON)
			case "geographies":
				geographies, _, err := c.Boundaries(ctx)
				return show(a, geographyListing, geographyListing.search(geographies, words), err, asJSON)
			}
			measures, _, err := c.FindMeasures(ctx, atlas.MeasureQuery{Text: strings.Join(words, " ")})
			return show(a, measureListing, measures, err, asJSON)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "write JSON, with every field")
	return cmd
}

// A listing is how one kind of thing is shown and searched.
type listing[T any] struct {
	header []string
	row    func(T) []string
	text   func(T) []string // to search; nil if the server does that
}

// A listedExport is an export with its public measure, which the index does not give.
type listedExport struct {
	atlas.Export
	Measure    string            `json:"measure,omitempty"`
	Dimensions map[string]string `json:"dimensions,omitempty"`
}

func listExports(ctx context.Context, c *atlas.Client) ([]listedExport, error) {
	ctx = onerelease.Pin(ctx)
	exports, _, err := c.Exports(ctx)
	if err != nil {
		return nil, err
	}
	measures, _, err := c.Measures(ctx)
	if err != nil && !errors.Is(err, atlas.ErrNotFound) { // a server may have only files
		return nil, err
	}
	matches := atlas.MatchExports(exports, measures)
	return mapped(exports, func(e atlas.Export) listedExport {
		match := matches[e.ID]
		listed := listedExport{Export: e, Measure: match.Measure}
		if match.Series != nil && match.Certain {
			listed.Dimensions = match.Series.Dimensions
		}
		return listed
	}), nil
}

var exportListing = listing[listedExport]{
	header: []string{"ID", "PERIODS", "ROWS", "SIZE", "FORMATS"},
	row: func(e listedExport) []string {
		return append([]string{e.ID, span(e.Periods), console.Number(e.RecordCount)}, describeFiles(e.Files)...)
	},
	text: func(e listedExport) []string {
		text := append([]string{e.ID, e.Measure, e.MeasureID, e.DatasetID, e.Geography.Type}, e.Periods...)
		for dimension, member := range e.Dimensions {
			text = append(text, dimension+"="+member)
		}
		return text
	},
}

var lookupListing = listing[atlas.Lookup]{
	header: []string{"ID", "ROWS", "SIZE", "FORMATS", "TITLE"},
	row: func(l atlas.Lookup) []string {
		return slices.Concat([]string{l.ID, console.Number(l.RowCount)}, describeFiles(l.Files), []string{l.Title})
	},
	text: func(l atlas.Lookup) []string { return []string{l.ID, l.Kind, l.Title} },
}

var measureListing = listing[atlas.Measure]{
	header: []string{"ID", "UNIT", "GEOGRAPHIES", "LABEL"},
	row: func(m atlas.Measure) []string {
		return []string{m.ID, m.Unit, strings.Join(geographiesOf(m), ","), m.Label}
	},
}

var geographyListing = listing[atlas.Boundary]{
	header: []string{"ID", "RELEASES", "LATEST"},
	row: func(b atlas.Boundary) []string {
		return []string{b.ID, console.Number(b.ReleaseCount), b.LatestRelease}
	},
	text: func(b atlas.Boundary) []string { return []string{b.ID} },
}

func (l listing[T]) search(items []T, words []string) []T {
	return slices.DeleteFunc(items, func(item T) bool {
		text := strings.ToLower(strings.Join(l.text(item), " "))
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	})
}

// show writes the items, unless fetching them gave an error.
func show[T any](a *app, l listing[T], items []T, err error, asJSON bool) error {
	switch {
	case err != nil:
		return err
	case asJSON:
		return a.JSON(nonNil(items))
	case len(items) == 0:
		a.Say("nothing matches")
		if a.server.isSample() {
			a.Say(sampleHint)
		}
		return nil
	}
	rows := [][]string{l.header}
	for _, item := range items {
		rows = append(rows, l.row(item))
	}
	return a.Table(rows)
}

// describeFiles returns the size of the first file, and the formats of all.
func describeFiles(files []atlas.File) []string {
	if len(files) == 0 {
		return []string{"", ""}
	}
	var formats []string
	for _, f := range files {
		formats = append(formats, string(f.Format))
	}
	return []string{console.Bytes(files[0].Bytes), strings.Join(formats, ",")}
}

func span(periods []string) string {
	if len(periods) > 1 {
		return periods[0] + ".." + periods[len(periods)-1]
	}
	return strings.Join(periods, "")
}
