package main

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/atlasgo/atlas-go/cmd/atlas/internal/console"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/output"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/sheet"
	"github.com/atlasgo/atlas-go/internal/credit"
	"github.com/atlasgo/atlas-go/mirror/figures"
)

func (a *app) diffCommand() *cobra.Command {
	var style sheet.Style
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "List the figures that differ between two mirrors",
		Long: `List the figures that were added, removed or changed between two mirrors, as CSV.

It reads only the files whose hashes differ, and sends nothing. A count for each
measure goes to standard error. It exits 0 whether or not any figure differs.`,
		Example: `  atlas sync ./yesterday
  atlas sync ./atlas-data    # a day later
  atlas diff ./yesterday ./atlas-data -o changes.csv`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 || slices.Contains(args, "") {
				return errors.New("diff needs two mirrors, OLD and NEW")
			}
			return nil
		},
		ValidArgsFunction: completeFolder,
		RunE: a.offline(func(ctx context.Context, args []string) error {
			return a.explainMirror(a.diff(ctx, args[0], args[1], style))
		}),
	}
	styleFlags(cmd, &style)
	a.outputFlag(cmd)
	return cmd
}

func (a *app) diff(ctx context.Context, oldDir, newDir string, style sheet.Style) error {
	listing, err := figures.Diff(ctx, oldDir, newDir)
	if err != nil {
		return err
	}
	w := output.NewCSV(a.Out, columnsNamed([]string{
		"change", "measure", "dimensions", "geography", "codeYear", "areaCode", "areaName", "period", "old", "new",
	}), style)
	counts := changeCounts{}
	rows, err := writeListing(ctx, a, listing, w, func(cells []output.Cell, c *figures.Change) []output.Cell {
		counts.add(c)
		cells = appendSeries(append(cells, output.Text(string(c.Kind))), c.Series)
		return append(cells, output.Text(c.AreaCode), output.Text(c.AreaName), output.Text(c.Period),
			valueCell(c.Old, c.Kind != figures.Added), valueCell(c.New, c.Kind != figures.Removed))
	})
	switch {
	case err != nil:
		return err
	case rows == 0 && len(listing.Notes) > 0:
		a.Say("no figure differs among those compared")
		return nil
	case rows == 0:
		a.Say("no figure differs")
		return nil
	}
	for _, measure := range slices.Sorted(maps.Keys(counts)) {
		a.Say("%s: %s", measure, counts.describe(measure))
	}
	a.sayWritten(console.Count(rows, "change"), credit.Lines(listing.Attribution))
	return nil
}

func valueCell(v figures.Value, present bool) output.Cell {
	if !present || v.Category != "" {
		return output.Text(v.Category)
	}
	return output.Number(v.Number)
}

// changeCounts are by measure.
type changeCounts map[string]map[figures.ChangeKind]int

func (counts changeCounts) add(c *figures.Change) {
	if counts[c.Series.Measure] == nil {
		counts[c.Series.Measure] = make(map[figures.ChangeKind]int)
	}
	counts[c.Series.Measure][c.Kind]++
}

func (counts changeCounts) describe(measure string) string {
	var parts []string
	for _, kind := range []figures.ChangeKind{figures.Changed, figures.Added, figures.Removed} {
		if n := counts[measure][kind]; n > 0 {
			parts = append(parts, console.Number(n)+" "+string(kind))
		}
	}
	return strings.Join(parts, ", ")
}
