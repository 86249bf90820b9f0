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
	"github.com/atlasgo/atlas-go/internal/onerelease"
	"github.com/atlasgo/atlas-go/table"
)

// postcodesAtOnce bounds the answers that are held whole. It fills a whole number of requests.
const postcodesAtOnce = 1000

// A postcodesJob is what the command line asks of atlas postcodes.
type postcodesJob struct {
	file  sheetFlags
	add   addFlags
	scope atlas.Scope
}

func (a *app) postcodesCommand() *cobra.Command {
	var job postcodesJob
	cmd := &cobra.Command{
		Use:   "postcodes FILE",
		Short: "Add areas and figures to your own CSV of postcodes",
		Long: `Add area codes and names to your own CSV of postcodes, and print the result.

Every row and column is kept. The new column postcode_status says "placed", or
why not. --add puts figures on the rows too, each looked up on the codes of its
own year. The file may be as a spreadsheet saved it, or - for standard input.
Only the postcodes are sent, 100 to a request.`,
		Example: `  atlas postcodes customers.csv > placed.csv
  atlas postcodes customers.csv -g lsoa --add imd-decile,population@ward -o figures.csv
  atlas postcodes customers.csv --geography lsoa,ward --bom > for-excel.csv
  atlas postcodes old.csv --column 'Delivery address' --encoding windows-1252`,
		Args:    exactly("FILE"),
		PreRunE: func(cmd *cobra.Command, _ []string) error { return job.add.validate(cmd) },
		RunE: a.accepted(func(ctx context.Context, args []string) error {
			job.scope.Geographies = withoutRepeats(job.scope.Geographies)
			return a.withSheet(args[0], sheet.Postcodes(), job.file.read, func(s *sheet.Sheet) error {
				return a.withClient(ctx, func(ctx context.Context, c *atlas.Client) error {
					return a.postcodes(onerelease.Pin(ctx), c, s, job)
				})
			})
		}),
	}
	flags := cmd.Flags()
	flags.StringSliceVarP(&job.scope.Geographies, "geography", "g", []string{"localAuthority", "ward", "constituency"},
		"up to four `KINDS` of area to add")
	flags.StringVar(&job.scope.Date, "date", "", "use the boundaries of this `YYYY-MM` (default the latest)")
	job.add.register(cmd, "add the latest figures of these `MEASURES`, on their smallest areas or as MEASURE@KIND")
	job.file.register(cmd, "postcodes")
	a.outputFlag(cmd)
	onlyOnce(cmd, "", "date")
	return cmd
}

func (a *app) postcodes(ctx context.Context, c *atlas.Client, s *sheet.Sheet, job postcodesJob) error {
	join, err := table.NewJoin(ctx, c, job.add.JoinQuery)
	if choice, ok := errors.AsType[*atlas.ChoiceError](err); ok && choice.Field == "geography" {
		problem := fmt.Errorf("%s is not published by %.100s", choice.Subject, choice.Given) // --geography is not at fault
		return usageError(problem, hintsFor(suggestMeasures(ctx, c, usageError(err, choice.Hint())))...)
	}
	if err != nil {
		return err
	}
	geographies := job.scope.Geographies
	var releases []atlas.BoundaryReleaseID
	n := annotator[postcode.Code]{
		key: func(row []string) (postcode.Code, bool) {
			code, _, err := postcode.Read(sheet.Cell(row, s.Column))
			return code, err == nil
		},
		lookUp: func(codes []postcode.Code) ([]annotation, error) {
			rows, err := join.Postcodes(ctx, mapped(codes, postcode.Code.String), job.scope)
			releases = appendReleases(releases, rows)
			annotations := mapped(rows, func(row table.PostcodeRow) annotation { return placed(row, geographies) })
			return annotations, explainAreas(ctx, c, err, "", geographies...)
		},
		batchSize: postcodesAtOnce,
	}
	if err := n.resolve(ctx, s, a.Progress(c.Transport().Stats)); err != nil {
		return err
	}
	if s.Count > 0 && len(n.annotations) == 0 {
		return noValues("postcode", s)
	}

	out := &annotatedSheet{Sheet: s, join: join, annotate: func(row []string) (annotation, error) {
		code, repair, err := postcode.Read(sheet.Cell(row, s.Column))
		if err != nil {
			return placed(unreadable(err), geographies), nil
		}
		result, err := n.annotation(code)
		return result.withNote(repair), err
	}}
	for _, g := range geographies {
		out.headings = append(out.headings, g+"_code", g+"_name")
	}
	out.headings = append(out.headings, "postcode_status", "postcode_note")
	if err := out.write(ctx, sheet.NewWriter(a.Out, job.file.style)); err != nil {
		return err
	}
	a.sayCodes(releases...)
	a.sayFound(out, "placed", "postcode_status")
	return nil
}

// noValues is the error for a column that has nothing to look up.
func noValues(noun string, s *sheet.Sheet) error {
	problem := fmt.Errorf("no row has a %s in %s", noun, describeColumn(s))
	return usageError(problem, "Name another with --column.", separatorHint)
}

// appendReleases adds any boundary release that some postcodes were looked up in, and that a list lacks.
func appendReleases(releases []atlas.BoundaryReleaseID, rows []table.PostcodeRow) []atlas.BoundaryReleaseID {
	for _, row := range rows {
		for _, p := range row.Postcode.Placements {
			id := atlas.BoundaryReleaseID{Geography: p.Geography, BoundaryRelease: p.BoundaryRelease}
			if id.BoundaryRelease != "" && !slices.Contains(releases, id) {
				releases = append(releases, id)
			}
		}
	}
	return releases
}

// unreadable is the outcome for a cell that is not sent.
func unreadable(err error) table.PostcodeRow {
	result := atlas.PostcodeResult{Status: "invalid", Err: err}
	if errors.Is(err, postcode.ErrMissing) {
		result.Status = "missing"
	}
	return table.PostcodeRow{PostcodeResult: result}
}

func placed(r table.PostcodeRow, geographies []string) annotation {
	result := annotation{found: r.Err == nil, figures: figureCells(r.Figures)}
	if r.Err != nil {
		result = result.withNote(r.Err.Error())
	}
	if r.Postcode.Status == "terminated" {
		result = result.withNote(strings.TrimSpace("terminated " + r.Postcode.Terminated))
	}
	placements := make(map[string]atlas.Placement)
	for _, p := range r.Postcode.Placements {
		placements[p.Geography] = p
	}
	var cells []string
	for _, g := range geographies {
		matches := placements[g].Matches // more than one on a border
		if r.Err == nil && len(matches) == 0 {
			result = result.withNote(g + ": " + cmp.Or(placements[g].Status, "no answer"))
		}
		cells = append(cells,
			strings.Join(mapped(matches, func(m atlas.Match) string { return m.Code }), " | "),
			strings.Join(mapped(matches, func(m atlas.Match) string { return m.Name }), " | "))
	}
	if r.OnBorder {
		result = result.withNote("it lies on a border, so a figure is left out")
	}
	result.cells = joinCells(append(cells, r.Status)...)
	return result
}
