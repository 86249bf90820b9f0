package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/atlasgo/atlas-go/cmd/atlas/internal/console"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/output"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/sheet"
	"github.com/atlasgo/atlas-go/internal/credit"
	"github.com/atlasgo/atlas-go/mirror/figures"
)

func (a *app) flattenCommand() *cobra.Command {
	formats := []string{"parquet", "csv", "ndjson"}
	format := formats[0]
	var style sheet.Style
	cmd := &cobra.Command{
		Use:   "flatten DIR",
		Short: "Write every figure of a mirror as one table",
		Long: `Write every figure of a mirror as one labelled table, with area names and units.

Nothing is sent. The attribution goes to standard error, and into a Parquet file.`,
		Example:           "  atlas flatten ./atlas-data -o atlas.parquet",
		Args:              exactly("DIR"),
		ValidArgsFunction: completeFolder,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flags().Changed("format") {
				format = cmp.Or(a.output.format(formats), format)
			}
			if format == "parquet" && a.toTerminal() {
				return errors.New("the table is Parquet, which is not text; give -o FILE, or --format csv")
			}
			return nil
		},
		RunE: a.offline(func(ctx context.Context, args []string) error {
			return a.explainMirror(a.flatten(ctx, args[0], format, style))
		}),
	}
	choiceFlag(cmd, &format, "format", "how to write the table", formats...)
	onlyOnce(cmd, "", "format")
	styleFlags(cmd, &style)
	a.outputFlag(cmd)
	return cmd
}

func (a *app) flatten(ctx context.Context, dir, format string, style sheet.Style) error {
	listing, err := figures.Flatten(ctx, dir)
	if err != nil {
		return err
	}
	columns := columnsNamed([]string{
		"measure", "dimensions", "geography", "codeYear", "areaCode", "areaName", "period",
		"value", "category", "unit", "status", "lowerBound", "upperBound",
	})
	columns[3] = output.Column{Name: "codeYear", Numeric: true, Whole: true}
	credits := credit.Lines(listing.Attribution)
	w := output.New(format, a.Out, columns, style, strings.Join(credits, "\n"))
	rows, err := writeListing(ctx, a, listing, w, func(cells []output.Cell, f *figures.Figure) []output.Cell {
		value, lower, upper := numbersOf(f.Observation)
		cells = appendSeries(cells, f.Series)
		return append(cells, output.Text(f.AreaCode), output.Text(f.AreaName), output.Text(f.Period),
			value, output.Text(f.Category), output.Text(f.Unit), output.Text(f.Status), lower, upper)
	})
	if err == nil {
		a.sayWritten(console.Count(rows, "row"), credits)
	}
	return err
}

// appendSeries adds the cells measure, dimensions, geography and codeYear.
func appendSeries(cells []output.Cell, s *figures.Series) []output.Cell {
	return append(cells, output.Text(s.Measure), output.Text(s.Members()),
		output.Text(s.Geography.Type), output.Number(float64(s.Geography.CodeYear)))
}

// writeListing says what there is to know of a listing, and writes its rows with a progress bar.
func writeListing[T any](ctx context.Context, a *app, listing *figures.Listing[T], w output.Writer,
	appendCells func([]output.Cell, *T) []output.Cell,
) (rows int, err error) {
	if listing.Synthetic {
		a.Say(syntheticWarning)
	}
	for _, note := range listing.Notes {
		a.Error(errors.New(note)) // even with --quiet, as the rows would otherwise pass for whole
	}
	progress := a.Progress(nil)
	defer progress.Stop()
	progress.Plan(listing.Steps, "file", listing.Bytes)
	listing.OnStep = func(bytes int64) { progress.Done("", bytes, false) }

	var cells []output.Cell
	var row T
	for row, err = range listing.Rows(ctx) {
		if err != nil {
			return rows, err
		}
		cells = appendCells(cells[:0], &row)
		if err := w.Write(cells); err != nil {
			return rows, err
		}
		rows++
	}
	return rows, w.Close()
}

// explainMirror names the files that kept a mirror from being read, and chooses the exit code.
func (a *app) explainMirror(err error) error {
	const mostFiles = 20
	incomplete, ok := errors.AsType[*figures.IncompleteError](err)
	if !ok {
		if errors.Is(err, fs.ErrNotExist) {
			return usageError(err)
		}
		return err
	}
	for _, f := range incomplete.Files[:min(len(incomplete.Files), mostFiles)] {
		a.Error(f)
	}
	files := console.Count(len(incomplete.Files), "file")
	return exitError{
		error: fmt.Errorf("%s cannot be read because of %s", incomplete.Dir, files),
		code:  exitIncomplete,
		hints: []string{"'atlas sync " + incomplete.Dir + "' repairs it, and brings it up to date."},
	}
}
