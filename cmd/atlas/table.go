package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/console"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/output"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/sheet"
	"github.com/atlasgo/atlas-go/internal/credit"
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

var tableFormats = []string{"csv", "ndjson", "parquet", "geojson", "svg"}

// format returns the one of some formats that the file's extension names, or "".
func (p outputPath) format(formats []string) string {
	extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(string(p)), "."))
	if slices.Contains(formats, extension) {
		return extension
	}
	return ""
}

func (job tableJob) hasOutlines() bool { return job.format == "geojson" || job.format == "svg" }

func (a *app) tableCommand() *cobra.Command {
	job := tableJob{Query: table.Query{Dimensions: members{}}, format: "csv", detail: atlas.DetailMedium}
	cmd := &cobra.Command{
		Use:   "table MEASURE...",
		Short: "Print several series or periods as one labelled table",
		Long: `Print several series or periods as one table, with area names and units.

The whole job is planned for the fewest tokens, and each file is fetched once.
NAME=* stands for a dimension's members without their totals, so that a sum
counts nothing twice. With --to, a sum that lacks any of its areas is left out,
and that is said. The attribution goes to standard error.`,
		Example: `  atlas table usual-residents -g lsoa -d 'ethnic-group=*' --dry-run
  atlas table population total-jobs -g localAuthority -p 2022,2023 --wide > wide.csv
  atlas table life-expectancy -g localAuthority -d sex=male,female -p all -o life.parquet
  atlas table population -g localAuthority --to country
  atlas table population-density --format svg > map.svg
  atlas table population -g localAuthority --format geojson > map.geojson
  atlas table -g constituency --format geojson > outlines.geojson`,
		ValidArgsFunction: a.completeFrom(measureIDs),
		PreRunE: func(cmd *cobra.Command, args []string) error {
			job.Measures = args
			job.FilesOnly = cmd.Flags().Changed("mirror")
			if implied := a.output.format(tableFormats); implied != "" && !cmd.Flags().Changed("format") {
				job.format = implied
			}
			return job.validate(cmd, a.toTerminal())
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			run := a.online(func(ctx context.Context, c *atlas.Client, _ []string) error {
				return a.table(ctx, c, job)
			})
			if job.FilesOnly {
				run = a.offline(func(ctx context.Context, _ []string) error { return a.tableFromMirror(ctx, job) })
			}
			return run(cmd, args)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&job.Geography, "geography", "g", "", "the `KIND` of area, such as ward")
	flags.StringSliceVarP(&job.Periods, "period", "p", nil,
		"`PERIODS`, latest or all; may be repeated (default latest)")
	flags.VarP(members(job.Dimensions), "dimension", "d",
		"members of a dimension, as `NAME=MEMBER,...` or NAME=*; may be repeated")
	flags.IntVar(&job.CodeYear, "code-year", 0,
		"the `YEAR` of the area codes (default the newest that has the period)")
	flags.StringArrayVar(&job.Places, "place", nil, "keep only this `AREA`, or the areas within it; may be repeated")
	flags.StringVar(&job.To, "to", "", "convert a measure that adds up to this `KIND` of area")
	flags.StringVar(&job.Crosswalk, "crosswalk", "", "the `ID` of the crosswalk that a conversion begins with")
	flags.BoolVar(&job.KeepPartial, "keep-partial", false, "keep sums that lack some areas, with the status partial")
	flags.BoolVar(&job.wide, "wide", false, "give each series a column of its own")
	choiceFlag(cmd, &job.format, "format", "how to write the table", tableFormats...)
	choiceFlag(cmd, (*string)(&job.detail), "detail", "of the outlines: within 100 m or 1 km", "medium", "low")
	flags.StringVar(&job.release, "release", "",
		"the `ID` of the outlines' boundary release (default the newest that fits)")
	flags.StringVar(&job.mirror, "mirror", "", "read the mirror in `DIR`, and send nothing")
	flags.BoolVarP(&job.dryRun, "dry-run", "n", false, "say what it would fetch and cost, and stop")
	a.outputFlag(cmd)
	styleFlags(cmd, &job.style)
	onlyOnce(cmd, "", "geography", "code-year", "to", "crosswalk", "release", "format", "mirror")
	cobra.CheckErr(cmd.MarkFlagDirname("mirror"))
	return cmd
}

func (job tableJob) validate(cmd *cobra.Command, toTerminal bool) error {
	given := cmd.Flags().Changed
	aboutFigures := slices.ContainsFunc([]string{"period", "dimension", "to", "code-year"}, given)
	switch {
	case len(job.Measures) == 0 && job.format != "geojson":
		return errors.New("table needs its MEASURE, or --format geojson for the outlines alone")
	case len(job.Measures) == 0 && (job.Geography == "" || aboutFigures):
		return errors.New("the outlines alone take a --geography, and no --period, --dimension, --code-year or --to")
	case job.FilesOnly && job.mirror == "":
		return errors.New("--mirror needs its DIR")
	case slices.Contains(job.Places, ""):
		return errors.New("--place needs its AREA")
	case job.KeepPartial && job.To == "" && job.Crosswalk == "":
		return errors.New("--keep-partial is for --to")
	case !job.hasOutlines() && (given("detail") || given("release")):
		return errors.New("--detail and --release are for --format geojson and svg")
	case job.format == "parquet" && toTerminal && !job.dryRun:
		return errors.New("--format parquet is not text; send it to a file or a pipe")
	}
	return nil
}

func (a *app) table(ctx context.Context, c *atlas.Client, job tableJob) error {
	if len(job.Measures) == 0 {
		return a.outlinesAlone(ctx, c, job)
	}
	var omitted omissions
	job.OnOmit = omitted.add
	job.OnAbsent = omitted.addAbsence
	plan, err := table.NewPlan(ctx, c, job.Query)
	if err == nil && job.check != nil {
		err = job.check(plan)
	}
	if err != nil {
		return suggestMeasures(ctx, c, err)
	}
	for _, note := range plan.Notes {
		a.Say("%s", note)
	}
	a.sayCodes(mapped(plan.BoundaryReleases, func(release string) atlas.BoundaryReleaseID {
		return atlas.BoundaryReleaseID{Geography: plan.Geography, BoundaryRelease: release}
	})...)
	if err := a.writeTable(ctx, c, plan, job); err != nil {
		return err
	}
	a.warnOfOmissions(omitted, plan.Geography)
	return nil
}

func (a *app) writeTable(ctx context.Context, c *atlas.Client, plan *table.Plan, job tableJob) error {
	switch {
	case job.dryRun && job.FilesOnly:
		steps := mapped(plan.Steps, func(s table.Step) []string { return []string{s.Purpose, s.Path} })
		return a.Table(append(steps, []string{"the mirror has all that is needed"}))
	case job.dryRun && job.hasOutlines():
		return a.showOutlineSteps(ctx, c, plan, job)
	case job.dryRun:
		return a.showSteps(c, plan.Steps)
	case job.format == "geojson":
		return a.joinOutlines(ctx, c, plan, job)
	case job.format == "svg":
		return a.drawMap(ctx, c, plan, job)
	}
	return a.writeRows(ctx, plan, job)
}

func (a *app) writeRows(ctx context.Context, plan *table.Plan, job tableJob) error {
	layout := longLayout(ctx, plan)
	if job.wide {
		layout = wideLayout(ctx, plan, job.KeepPartial)
	}
	credits := credit.Lines(plan.Attribution)
	hasPages := slices.ContainsFunc(plan.Steps, func(s table.Step) bool { return s.File.Href == "" })
	rows := 0
	err := a.writeWhole(hasPages, func(out io.Writer) error {
		w := output.New(job.format, out, layout.columns, job.style, strings.Join(credits, "\n"))
		for row, err := range layout.rows {
			if err == nil {
				err = w.Write(row)
			}
			if err != nil {
				return err
			}
			rows++
		}
		return w.Close()
	})
	if err == nil {
		a.sayWritten(console.Count(rows, "row"), credits)
	}
	return err
}

// writeWhole gives write the command's output. If it sends requests between its
// rows, they are held back, so that a new release can start the command again.
func (a *app) writeWhole(sendsRequests bool, write func(io.Writer) error) error {
	if sendsRequests && a.output == "" {
		return output.Withhold(a.Out, write)
	}
	return write(a.Out)
}

func (a *app) sayWritten(count string, credits []string) {
	a.Say("wrote %s", count)
	for _, credit := range credits {
		a.Say("%s", credit)
	}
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
