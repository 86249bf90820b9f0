package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/text/unicode/norm"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/sheet"
	"github.com/atlasgo/atlas-go/internal/onerelease"
	"github.com/atlasgo/atlas-go/table"
)

// A matchJob is what the command line asks of atlas match.
type matchJob struct {
	atlas.ValidateQuery
	file         sheetFlags
	add          addFlags
	parent       string
	parentColumn int
}

func (a *app) matchCommand() *cobra.Command {
	var job matchJob
	cmd := &cobra.Command{
		Use:   "match FILE",
		Short: "Add codes and figures to your own CSV of area names",
		Long: `Add area codes to your own CSV of area names, and print the result.

Every row and column is kept. The new column match_status says "matched", or
why not, and match_candidates lists the areas that a name could mean. --add
puts figures on the rows too, each looked up on the codes of its own year.
The file may be as a spreadsheet saved it, or - for standard input. Only the
names are sent.`,
		Example: `  atlas match councils.csv --geography localAuthority > coded.csv
  atlas match councils.csv -g localAuthority --add population,life-expectancy -d sex=female -o figures.csv
  atlas match wards.csv --geography ward --column Ward --parent Council`,
		Args: exactly("FILE"),
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if job.Geography == "" && (job.BoundaryRelease != "" || len(job.add.Measures) > 0) {
				return errors.New("--release and --add need a --geography")
			}
			job.add.Geography = job.Geography
			return job.add.validate(cmd)
		},
		RunE: a.accepted(func(ctx context.Context, args []string) error {
			names := sheet.AreaNames(job.Geography)
			return a.withSheet(args[0], names, job.file.read, func(s *sheet.Sheet) (err error) {
				job.parentColumn = s.Width // which is empty
				if job.parent != "" {
					job.parentColumn, err = s.Find(job.parent)
				}
				if err != nil {
					return sheetError(args[0], "--parent", err)
				}
				if job.parentColumn == s.Column {
					return usagef("--parent is the column of names itself, %s", describeColumn(s))
				}
				return a.withClient(ctx, func(ctx context.Context, c *atlas.Client) error {
					return a.match(onerelease.Pin(ctx), c, s, job)
				})
			})
		}),
	}
	flags := cmd.Flags()
	flags.StringVarP(&job.Geography, "geography", "g", "", "the `KIND` of area (default the one that fits best)")
	flags.StringVar(&job.BoundaryRelease, "release", "", "the `ID` of its boundary release (default the latest)")
	flags.StringVar(&job.parent, "parent", "", "the `HEADING` or number of a column of areas that the names lie in")
	job.add.register(cmd, "add the latest figures of these `MEASURES`")
	job.file.register(cmd, "names")
	a.outputFlag(cmd)
	onlyOnce(cmd, "", "geography", "release", "parent")
	return cmd
}

func (a *app) match(ctx context.Context, c *atlas.Client, s *sheet.Sheet, job matchJob) error {
	join, err := table.NewJoin(ctx, c, job.add.JoinQuery)
	if err != nil {
		return suggestMeasures(ctx, c, err)
	}
	var matches table.Matches
	n := annotator[atlas.AreaRow]{ // in one batch, so that all are read in one boundary release
		key: job.keyIn(s),
		lookUp: func(rows []atlas.AreaRow) ([]annotation, error) {
			matches, err = job.matchRows(ctx, c, s, rows)
			if err != nil {
				return nil, err
			}
			figures, err := join.Areas(ctx, matches)
			annotations := make([]annotation, len(figures))
			for i := range annotations {
				annotations[i] = matched(matches.Rows[i], figures[i])
			}
			return annotations, err
		},
	}
	if err := n.resolve(ctx, s, a.Progress(c.Transport().Stats)); err != nil {
		return err
	}
	if s.Count > 0 && len(n.annotations) == 0 {
		return noValues("name", s)
	}

	geography := cmp.Or(job.Geography, matches.Geography, "area")
	out := &annotatedSheet{
		Sheet:    s,
		headings: []string{geography + "_code", geography + "_name", "match_status", "match_candidates", "match_note"},
		join:     join,
		annotate: func(row []string) (annotation, error) {
			if key, ok := n.key(row); ok {
				return n.annotation(key)
			}
			return annotation{cells: joinCells("", "", "missing"), note: "no name"}, nil
		},
	}
	if err := out.write(ctx, sheet.NewWriter(a.Out, job.file.style)); err != nil {
		return err
	}
	if matches.Geography != "" {
		a.sayCodes(matches.BoundaryReleaseID)
	}
	if len(matches.TiedWith) > 0 {
		a.Say("these fit as well, and -g with --release chooses one: %s", describeReleases(matches.TiedWith...))
	}
	a.sayFound(out, "matched", "match_status")
	return nil
}

// keyIn returns the function that gives what is looked up for a row.
func (job matchJob) keyIn(s *sheet.Sheet) func(row []string) (atlas.AreaRow, bool) {
	return func(row []string) (atlas.AreaRow, bool) {
		name := tidyName(sheet.Cell(row, s.Column))
		return atlas.AreaRow{Area: name, Parent: tidyName(sheet.Cell(row, job.parentColumn))}, name != ""
	}
}

// matchRows also looks up a header that was only a guess. If it names an area, it may be a row.
func (job matchJob) matchRows(
	ctx context.Context, c *atlas.Client, s *sheet.Sheet, rows []atlas.AreaRow,
) (table.Matches, error) {
	job.Rows = rows
	header, hasName := job.keyIn(s)(s.Header)
	if s.HeaderIsGuess && hasName {
		job.Rows = append(slices.Clip(rows), atlas.AreaRow{Area: header.Area})
	}
	matches, err := table.MatchAreas(ctx, c, job.ValidateQuery)
	if err != nil {
		return matches, explainAreas(ctx, c, err, job.BoundaryRelease, job.Geography)
	}
	for _, m := range matches.Rows[len(rows):] {
		if m.Err == nil || len(m.Candidates) > 0 {
			return matches, usageError(fmt.Errorf("the first row could be a header, or the area %.100q", header.Area),
				"Use --no-header if it is an area, or name the column by its heading with --column.")
		}
	}
	matches.Rows = matches.Rows[:len(rows)]
	return matches, nil
}

// tidyName returns a new string, without the spacing and invisible characters
// that come with copying and pasting.
func tidyName(cell string) string {
	visible := strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) && !unicode.IsSpace(r) {
			return -1
		}
		return r
	}, norm.NFC.String(cell))
	return strings.Clone(strings.Join(strings.Fields(visible), " "))
}

func matched(m table.AreaMatch, figures []table.Figure) annotation {
	result := annotation{found: m.Err == nil, figures: figureCells(figures)}
	if m.ReadAs != "" {
		result = result.withNote("read as " + m.ReadAs)
	}
	status := m.Status
	switch {
	case len(m.FoundIn) > 0:
		result = result.withNote("found in " + describeReleases(m.FoundIn...))
	case errors.Is(m.Err, atlas.ErrAmbiguous):
		result = result.withNote(fmt.Sprintf("%d areas have this name", len(m.Candidates)))
	case errors.Is(m.Err, atlas.ErrInvalidInput):
		result = result.withNote(strings.TrimPrefix(m.Err.Error(), "atlas: "))
	case m.Status == "valid":
		status = "matched"
		result = result.withNote("code")
	case m.Match != "exact":
		result = result.withNote(m.Match)
	}
	result = result.withNote(m.ParentNote)
	for _, code := range withoutRepeats(mapped(figures, func(f table.Figure) string { return f.AreaCode })) {
		if code != "" && code != m.Area.Code {
			result = result.withNote("figures of " + code)
		}
	}
	candidates := mapped(m.Candidates, func(area atlas.Area) string { return area.Code + " " + area.Name })
	result.cells = joinCells(m.Area.Code, m.Area.Name, status, strings.Join(candidates, " | "))
	return result
}
