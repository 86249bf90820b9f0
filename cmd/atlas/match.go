package main

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/text/unicode/norm"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/sheet"
)

func (a *app) matchCommand() *cobra.Command {
	var (
		file   sheetFlags
		q      atlas.ValidateQuery
		parent string
	)
	cmd := &cobra.Command{
		Use:   "match FILE",
		Short: "Add area codes to your own CSV of area names",
		Long: `Add area codes to your own CSV of area names, and print the result.

Every row and column is kept. The new column match_status says "matched", or
why not, and match_candidates lists the areas that share an ambiguous name.
The file may be as a spreadsheet saved it, or - for standard input. Only the
names are sent.`,
		Example: `  atlas match councils.csv --geography localAuthority > coded.csv
  atlas match wards.csv --geography ward --column Ward --parent Council`,
		Args: exactly("FILE"),
		RunE: a.online(func(ctx context.Context, c *atlas.Client, args []string) error {
			if q.BoundaryRelease != "" && q.Geography == "" {
				return usagef("--release needs a --geography")
			}
			return a.withSheet(args[0], sheet.AreaNames(q.Geography), file.read, func(s *sheet.Sheet) error {
				parentColumn := s.Width // which is empty
				if parent != "" {
					var err error
					parentColumn, err = s.Find(parent)
					if err != nil {
						return sheetError(args[0], "--parent", err)
					}
				}
				return a.match(ctx, c, s, parentColumn, q, file.style)
			})
		}),
	}
	flags := cmd.Flags()
	flags.StringVarP(&q.Geography, "geography", "g", "", "the `KIND` of area (default the one that fits the most rows)")
	flags.StringVar(&q.BoundaryRelease, "release", "", "the `ID` of its boundary release (default the latest)")
	flags.StringVar(&parent, "parent", "", "the `HEADING` or number of a column of larger areas, to tell shared names apart")
	file.register(cmd, "names")
	onlyOnce(cmd, "", "geography", "release", "parent")
	return cmd
}

// An areaName is what is looked up for a row.
type areaName struct{ name, parent string }

func (a *app) match(ctx context.Context, c *atlas.Client, s *sheet.Sheet, parentColumn int, q atlas.ValidateQuery, style sheet.Style) error {
	var v atlas.Validation
	n := annotator[areaName]{ // in one batch, so that all are read in one release
		key: func(row []string) (areaName, bool) {
			key := areaName{tidyName(sheet.Cell(row, s.Column)), tidyName(sheet.Cell(row, parentColumn))}
			return key, key.name != ""
		},
		lookUp: func(names []areaName) (results []annotation, err error) {
			q.Rows = mapped(names, func(n areaName) atlas.AreaRow { return atlas.AreaRow{Area: n.name, Parent: n.parent} })
			v, err = c.ValidateAreas(ctx, q)
			return mapped(v.Results, matched), explainAreas(ctx, c, err, q.BoundaryRelease, q.Geography)
		},
	}
	if err := n.resolve(ctx, s, a.Progress(c.Transport().Stats)); err != nil {
		return err
	}

	geography := cmp.Or(q.Geography, v.Geography, "area")
	headings := []string{geography + "_code", geography + "_name", "match_status", "match_candidates", "match_note"}
	found, err := writeAnnotated(ctx, sheet.NewWriter(a.Out, style), s, headings, func(row []string) (annotation, error) {
		if key, ok := n.key(row); ok {
			return n.annotation(key)
		}
		return matched(atlas.AreaResult{Status: "missing", Err: errors.New("no name")}), nil
	})
	if err != nil {
		return err
	}
	if v.Geography != "" {
		a.sayCodes(v.BoundaryReleaseID)
	}
	if len(v.TiedWith) > 0 {
		a.Say("these fit as well, and --geography with --release chooses one: %s", describeReleases(v.TiedWith...))
	}
	a.sayFound(s, "matched", found, "match_status")
	return nil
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

func matched(r atlas.AreaResult) annotation {
	status, note := r.Status, ""
	switch {
	case len(r.FoundIn) > 0:
		note = "found in " + describeReleases(r.FoundIn...)
	case r.Err != nil && !errors.Is(r.Err, atlas.ErrNotFound):
		note = strings.TrimPrefix(r.Err.Error(), "atlas: ")
	case r.Status == "valid":
		status, note = "matched", "code"
	case r.Match != "exact":
		note = r.Match
	}
	candidates := mapped(r.Candidates, func(area atlas.Area) string { return area.Code + " " + area.Name })
	return newAnnotation(r.Err == nil, r.Area.Code, r.Area.Name, status, strings.Join(candidates, " | "), note)
}

func describeReleases(ids ...atlas.BoundaryReleaseID) string {
	return strings.Join(mapped(ids, func(id atlas.BoundaryReleaseID) string { return id.Geography + " " + id.BoundaryRelease }), ", ")
}

// sayCodes names the boundary releases of the codes that were written, as a join needs the same on both sides.
func (a *app) sayCodes(ids ...atlas.BoundaryReleaseID) {
	if len(ids) > 0 {
		a.Say("the codes are those of %s", describeReleases(ids...))
	}
}
