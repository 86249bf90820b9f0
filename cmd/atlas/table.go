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
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/console"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/output"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/sheet"
	"github.com/atlasgo/atlas-go/table"
)

// A tableJob is what the command line asks of atlas table.
type tableJob struct {
	table.Query
	format, mirror string
	wide, dryRun   bool
	style          sheet.Style

	detail  atlas.Detail // of the outlines
	release string

	check func(*table.Plan) error // if set, before the plan is used
}

func (a *app) tableCommand() *cobra.Command {
	job := tableJob{Query: table.Query{Dimensions: members{}}, format: "csv", detail: atlas.DetailMedium}
	cmd := &cobra.Command{
		Use:   "table MEASURE...",
		Short: "Print several series or periods as one labelled table",
		Long: `Print several series or periods as one table, with area names and units.

The whole job is planned for the fewest tokens, and each file is fetched once.
NAME=* stands for a dimension's members without their totals, so that a sum
counts nothing twice. The attribution goes to standard error.`,
		Example: `  atlas table usual-residents -g lsoa -d 'ethnic-group=*' --dry-run
  atlas table population total-jobs -g localAuthority -p 2022,2023 --wide > wide.csv
  atlas table life-expectancy -g localAuthority -d sex=male,female -p all --format parquet > life.parquet
  atlas table population -g ward --to constituency > constituencies.csv
  atlas table population -g localAuthority --format geojson > map.geojson
  atlas table -g constituency --format geojson > outlines.geojson`,
		ValidArgsFunction: a.completeFrom(measureIDs),
		PreRunE: func(cmd *cobra.Command, args []string) error {
			job.Measures, job.FilesOnly = args, cmd.Flags().Changed("mirror")
			return job.validate(cmd, a.OutIsTerminal)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if job.FilesOnly {
				return a.offline(func(ctx context.Context, _ []string) error { return a.tableFromMirror(ctx, job) })(cmd, args)
			}
			return a.online(func(ctx context.Context, c *atlas.Client, _ []string) error { return a.table(ctx, c, job) })(cmd, args)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&job.Geography, "geography", "g", "", "the `KIND` of area, such as ward")
	flags.StringSliceVarP(&job.Periods, "period", "p", nil, "`PERIODS`, latest or all; may be repeated (default latest)")
	flags.VarP(members(job.Dimensions), "dimension", "d", "members of a dimension, as `NAME=MEMBER,...` or NAME=*; may be repeated")
	flags.IntVar(&job.CodeYear, "code-year", 0, "the `YEAR` of the area codes (default the newest that has the period)")
	flags.StringArrayVar(&job.Places, "place", nil, "keep only this `AREA`, or the areas within it; may be repeated")
	flags.StringVar(&job.To, "to", "", "convert a measure that adds up to this `KIND` of area")
	flags.StringVar(&job.Crosswalk, "crosswalk", "", "the `ID` of the crosswalk for --to, if several would do")
	flags.BoolVar(&job.wide, "wide", false, "give each series a column of its own")
	choiceFlag(cmd, &job.format, "format", "how to write the table", "csv", "ndjson", "parquet", "geojson")
	choiceFlag(cmd, (*string)(&job.detail), "detail", "of the outlines: within 100 m or 1 km", "medium", "low")
	flags.StringVar(&job.release, "release", "", "the `ID` of the outlines' boundary release (default the newest that fits)")
	flags.StringVar(&job.mirror, "mirror", "", "read the mirror in `DIR`, and send nothing")
	flags.BoolVarP(&job.dryRun, "dry-run", "n", false, "say what it would fetch and cost, and stop")
	styleFlags(cmd, &job.style)
	onlyOnce(cmd, "", "geography", "code-year", "to", "crosswalk", "release", "format", "mirror")
	cobra.CheckErr(cmd.MarkFlagDirname("mirror"))
	return cmd
}

func (job tableJob) validate(cmd *cobra.Command, toTerminal bool) error {
	given, geojson := cmd.Flags().Changed, job.format == "geojson"
	switch {
	case len(job.Measures) == 0 && !geojson:
		return errors.New("table needs its MEASURE, or --format geojson for the outlines alone")
	case len(job.Measures) == 0 && (job.Geography == "" || slices.ContainsFunc([]string{"period", "dimension", "to", "code-year"}, given)):
		return errors.New("the outlines alone take a --geography, and no --period, --dimension, --code-year or --to")
	case job.FilesOnly && job.mirror == "":
		return errors.New("--mirror needs its DIR")
	case slices.Contains(job.Places, ""):
		return errors.New("--place needs its AREA")
	case !geojson && (given("detail") || given("release")):
		return errors.New("--detail and --release are for --format geojson")
	case job.format == "parquet" && toTerminal && !job.dryRun:
		return errors.New("--format parquet is not text; send it to a file or a pipe")
	}
	return nil
}

// table starts again if the release changes before any row, as it seems to
// when the plan was made from cached indexes.
func (a *app) table(ctx context.Context, c *atlas.Client, job tableJob) error {
	rows, err := a.tryTable(ctx, c, job)
	if rows == 0 && errors.Is(err, atlas.ErrReleaseChanged) {
		_, err = a.tryTable(atlas.ContextWithRefresh(ctx), c, job)
	}
	return blameInput(err)
}

func (a *app) tryTable(ctx context.Context, c *atlas.Client, job tableJob) (rows int, err error) {
	if len(job.Measures) == 0 {
		return 0, a.outlinesAlone(ctx, c, job)
	}
	plan, err := table.NewPlan(ctx, c, job.Query)
	if err == nil && job.check != nil {
		err = job.check(plan)
	}
	if err != nil {
		return 0, err
	}
	for _, note := range plan.Notes {
		a.Say("%s", note)
	}
	switch {
	case job.format == "geojson":
		return 0, a.joinOutlines(ctx, c, plan, job)
	case job.dryRun && job.FilesOnly:
		return 0, a.Table(append(mapped(plan.Steps, func(s table.Step) []string { return []string{s.Purpose, s.Path} }), []string{"the mirror has all that is needed"}))
	case job.dryRun:
		return 0, a.showSteps(c, plan.Steps)
	}
	return a.writeRows(ctx, plan, job)
}

func (a *app) writeRows(ctx context.Context, plan *table.Plan, job tableJob) (rows int, err error) {
	layout, credits := longLayout(ctx, plan), describeCredits(plan.Attribution)
	if job.wide {
		layout = wideLayout(ctx, plan)
	}
	w := output.New(job.format, a.Out, layout.columns, job.style, strings.Join(credits, "\n"))
	for row, err := range layout.rows {
		if err == nil {
			err = w.Write(row)
		}
		if err != nil {
			return rows, err
		}
		rows++
	}
	if err := w.Close(); err != nil {
		return rows, err
	}
	a.sayWritten(console.Count(rows, "row"), credits)
	return rows, nil
}

func (a *app) sayWritten(count string, credits []string) {
	a.Say("wrote %s", count)
	for _, credit := range credits {
		a.Say("%s", credit)
	}
}

func describeCredits(credits []atlas.Attribution) []string {
	return withoutRepeats(mapped(credits, func(c atlas.Attribution) string {
		parts := []string{cmp.Or(c.Publisher, c.Dataset), c.SourceURL, c.Licence.Name}
		return "Source: " + strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
	}))
}

// showSteps is the answer to --dry-run.
func (a *app) showSteps(c *atlas.Client, steps []table.Step) error {
	var rows [][]string
	tokens := 0
	for _, step := range steps {
		tokens += step.Tokens
		rows = append(rows, []string{step.Purpose, step.Path, console.Count(step.Tokens, "token")})
	}
	return a.Table(append(rows, []string{fmt.Sprintf("would spend %s, besides the %d that planning took",
		console.Count(tokens, "token"), c.Transport().Stats().Spent)}))
}
