package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/postcode"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/sheet"
)

func (a *app) postcodesCommand() *cobra.Command {
	var (
		file  sheetFlags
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
  atlas postcodes old.csv --column 'Delivery address' --encoding windows-1252`,
		Args: exactly("FILE"),
		RunE: a.online(func(ctx context.Context, c *atlas.Client, args []string) error {
			scope.Geographies = withoutRepeats(scope.Geographies)
			return a.withSheet(args[0], sheet.Postcodes(), file.read, func(s *sheet.Sheet) error {
				return a.postcodes(ctx, c, s, scope, file.style)
			})
		}),
	}
	flags := cmd.Flags()
	flags.StringSliceVarP(&scope.Geographies, "geography", "g", []string{"localAuthority", "ward", "constituency"}, "up to four `KINDS` of area to add")
	flags.StringVar(&scope.Date, "date", "", "use the boundaries of this `YYYY-MM` (default the latest)")
	file.register(cmd, "postcodes")
	onlyOnce(cmd, "", "date")
	return cmd
}

func (a *app) postcodes(ctx context.Context, c *atlas.Client, s *sheet.Sheet, scope atlas.Scope, style sheet.Style) error {
	n := annotator[postcode.Code]{
		key: func(row []string) (postcode.Code, bool) {
			code, _, err := postcode.Read(sheet.Cell(row, s.Column))
			return code, err == nil
		},
		lookUp: func(codes []postcode.Code) (results []annotation, err error) {
			for result, err := range c.Postcodes(ctx, mapped(codes, postcode.Code.String), scope) {
				if err != nil {
					return nil, explainAreas(ctx, c, err, "", scope.Geographies...)
				}
				results = append(results, placed(result, scope.Geographies))
			}
			return results, nil
		},
		batchSize: 1000, // a whole number of requests
	}
	if err := n.resolve(ctx, s, a.Progress(c.Transport().Stats)); err != nil {
		return err
	}
	if s.Count > 0 && len(n.annotations) == 0 {
		return usageError(fmt.Errorf("no row has a postcode in %s", describeColumn(s)), "Name another with --column.", separatorHint)
	}

	var headings []string
	for _, g := range scope.Geographies {
		headings = append(headings, g+"_code", g+"_name")
	}
	headings = append(headings, "postcode_status", "postcode_note")
	found, err := writeAnnotated(ctx, sheet.NewWriter(a.Out, style), s, headings, func(row []string) (annotation, error) {
		code, repair, err := postcode.Read(sheet.Cell(row, s.Column))
		switch {
		case errors.Is(err, postcode.ErrMissing):
			return placed(atlas.PostcodeResult{Status: "missing", Err: err}, scope.Geographies), nil
		case err != nil:
			return placed(atlas.PostcodeResult{Status: "invalid", Err: err}, scope.Geographies), nil
		}
		result, err := n.annotation(code)
		return result.withNote(repair), err
	})
	if err == nil {
		a.sayFound(s, "placed", found, "postcode_status")
	}
	return err
}

func placed(r atlas.PostcodeResult, geographies []string) annotation {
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
	return newAnnotation(r.Err == nil, append(cells, r.Status, strings.Join(notes, "; "))...)
}
