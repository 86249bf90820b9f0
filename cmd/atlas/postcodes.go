package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/console"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/sheet"
	"github.com/atlasgo/atlas-go/internal/plain"
)

func (a *app) postcodesCommand() *cobra.Command {
	var (
		read  sheet.ReadOptions
		style sheet.Style
		scope atlas.Scope
	)
	cmd := &cobra.Command{
		Use:   "postcodes FILE",
		Short: "Add area codes and names to your own CSV of postcodes",
		Long: `Add area codes and names to your own CSV of postcodes, and print the result.

Every row and column is kept. The new column postcode_status says "placed", or
why not. The file may be as a spreadsheet saved it, or - for standard input.
Only the postcodes are sent, 100 to a request.`,
		Example: `  atlas postcodes customers.csv > placed.csv
  atlas postcodes customers.csv --geography lsoa,ward --bom > for-excel.csv
  atlas postcodes old.csv --column 'Delivery postcode' --encoding windows-1252`,
		Args: exactly("FILE"),
		RunE: a.online(func(ctx context.Context, c *atlas.Client, args []string) error {
			s, err := a.readSheet(args[0], read)
			if err != nil {
				return err
			}
			scope.Geographies = withoutRepeats(scope.Geographies)
			results, err := a.place(ctx, c, s, scope)
			if err != nil {
				return cmp.Or(checkGeographies(ctx, c, scope.Geographies, err), err)
			}
			if err := writePlaced(sheet.NewWriter(a.Out, style), s, results, scope.Geographies); err != nil {
				return err
			}
			a.Say("%s", summarisePlaced(s, results))
			return nil
		}),
	}
	flags := cmd.Flags()
	flags.StringVarP(&read.Column, "column", "c", "", "the `HEADING` or number of the column of postcodes (default found from the file)")
	flags.StringVar(&read.Encoding, "encoding", "", "the file's `ENCODING`, such as windows-1252 (default UTF-8, or as its byte order mark says)")
	flags.StringSliceVarP(&scope.Geographies, "geography", "g", []string{"localAuthority", "ward", "constituency"}, "up to four `KINDS` of area to add")
	flags.StringVar(&scope.Date, "date", "", "use the boundaries of this `YYYY-MM` (default the latest)")
	styleFlags(cmd, &style)
	return cmd
}

func (a *app) readSheet(name string, opts sheet.ReadOptions) (sheet.Sheet, error) {
	source := io.NopCloser(a.In)
	if name != "-" {
		var err error
		if source, err = os.Open(name); err != nil {
			return sheet.Sheet{}, usageError(err)
		}
	}
	defer source.Close()
	s, err := sheet.Read(source, opts)
	if err == nil {
		return s, nil
	}
	var hints []string
	if e, ok := errors.AsType[*sheet.ColumnError](err); ok && e.Headings != nil {
		hints = append(hints, fmt.Sprintf("Name one with --column: %.300s", strings.Join(e.Headings, ", ")))
	} else if errors.Is(err, sheet.ErrNotUTF8) {
		hints = append(hints, "Name its encoding, as in --encoding windows-1252, or save it as CSV UTF-8.")
	}
	return s, usageError(fmt.Errorf("%s: %w", name, err), hints...)
}

// place returns a result for each row. All are fetched before any is written,
// so that a failure cannot leave a file that only looks whole.
func (a *app) place(ctx context.Context, c *atlas.Client, s sheet.Sheet, scope atlas.Scope) ([]atlas.PostcodeResult, error) {
	postcodes := make([]string, len(s.Rows))
	for i, row := range s.Rows {
		if s.Column < len(row) {
			postcodes[i] = row[s.Column]
		}
	}
	progress := a.Progress(c.Transport().Stats)
	defer progress.Stop()
	progress.Plan(len(postcodes), "row", 0)
	results := make([]atlas.PostcodeResult, 0, len(postcodes))
	for result, err := range c.Postcodes(ctx, postcodes, scope) {
		if err != nil {
			return nil, err
		}
		if strings.TrimSpace(result.Input) == "" {
			result.Status, result.Err = "missing", errors.New("no postcode")
		}
		results = append(results, result)
		progress.Step()
	}
	return results, nil
}

func writePlaced(w *sheet.Writer, s sheet.Sheet, results []atlas.PostcodeResult, geographies []string) error {
	// The new columns go after the longest row, so that no cell is lost.
	width := max(len(s.Header), s.Column+1)
	for _, row := range s.Rows {
		width = max(width, len(row))
	}
	extend := func(row, added []string) []string { return slices.Concat(row, make([]string, width-len(row)), added) }

	headings := newHeadings(s.Header, geographies)
	for _, row := range append(slices.Clip(s.Above), extend(s.Header, headings)) {
		_ = w.Write(row) // Flush reports it
	}
	for i, row := range s.Rows {
		added := make([]string, len(headings))
		if !sheet.Blank(row) {
			added = newCells(results[i], geographies)
		}
		if err := w.Write(extend(row, added)); err != nil {
			return err
		}
	}
	return w.Flush()
}

// newHeadings names the added columns, apart from any that the file has.
func newHeadings(header, geographies []string) []string {
	var names []string
	for _, g := range geographies {
		names = append(names, g+"_code", g+"_name")
	}
	names = append(names, "postcode_status", "postcode_note")
	for i, name := range names {
		for n := 2; slices.Contains(header, names[i]); n++ {
			names[i] = fmt.Sprintf("%s_%d", name, n)
		}
	}
	return names
}

func newCells(r atlas.PostcodeResult, geographies []string) []string {
	var cells, notes []string
	if r.Err != nil {
		notes = append(notes, r.Err.Error())
	}
	if r.Postcode.Status == "terminated" {
		notes = append(notes, strings.TrimSpace("terminated "+r.Postcode.Terminated))
	}
	for _, g := range geographies {
		var placement atlas.Placement
		if i := slices.IndexFunc(r.Postcode.Placements, func(p atlas.Placement) bool { return p.Geography == g }); i >= 0 {
			placement = r.Postcode.Placements[i]
		}
		var codes, names []string // more than one on a border
		for _, m := range placement.Matches {
			codes, names = append(codes, m.Code), append(names, m.Name)
		}
		if r.Err == nil && codes == nil {
			notes = append(notes, g+": "+cmp.Or(placement.Status, "no answer"))
		}
		cells = append(cells, strings.Join(codes, " | "), strings.Join(names, " | "))
	}
	cells = append(cells, r.Status, strings.Join(notes, "; "))
	for i, cell := range cells {
		cells[i] = plain.Text(cell)
	}
	return cells
}

func summarisePlaced(s sheet.Sheet, results []atlas.PostcodeResult) string {
	var rows, placed int
	for i, row := range s.Rows {
		if !sheet.Blank(row) {
			rows++
		}
		if results[i].Err == nil {
			placed++
		}
	}
	summary := fmt.Sprintf("placed %s of %s by column %d", console.Number(placed), console.Count(rows, "row"), s.Column+1)
	if s.Column < len(s.Header) {
		summary += fmt.Sprintf(", %q", s.Header[s.Column])
	}
	if placed < rows {
		summary += "; postcode_status marks the rest"
	}
	return summary
}
