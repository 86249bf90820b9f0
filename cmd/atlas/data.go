package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/output"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/sheet"
	"github.com/atlasgo/atlas-go/table"
)

const useTable = "'atlas table' reads several series, periods or places, and labels each row."

func (a *app) dataCommand() *cobra.Command {
	var (
		q          atlas.ObservationQuery
		dimensions = members{}
		format     string
		formats    = []string{"csv", "ndjson"}
		style      sheet.Style
	)
	cmd := &cobra.Command{
		Use:   "data MEASURE",
		Short: "Print one period of a measure as CSV or NDJSON",
		Long: `Print one period of a measure, with a row for each area.

It reads pages or the measure's export, whichever costs fewer tokens. The
geography and the period may be left out where there is only one; otherwise
the valid ones are listed. 'atlas table' reads several series or periods.`,
		Example: `  atlas data imd-rank --geography lsoa --period 2025 > imd.csv
  atlas data population --geography ward --period latest --format ndjson
  atlas data usual-residents -g lsoa -p latest --dimension ethnic-group=indian`,
		Args:              exactly("MEASURE"),
		ValidArgsFunction: a.completeFrom(measureIDs),
		RunE: a.online(func(ctx context.Context, c *atlas.Client, args []string) error {
			q.Measure = args[0]
			q.Dimensions = make(map[string]string)
			for name, list := range dimensions {
				if len(list) > 1 || list[0] == atlas.AllMembers {
					return usageError(fmt.Errorf("data takes one member of %s", name), useTable)
				}
				q.Dimensions[name] = list[0]
			}
			if q.Period == "all" || strings.Contains(q.Period, ",") {
				return usageError(errors.New("data takes one period"), useTable)
			}
			if a.verbose {
				q.OnVia = func(via atlas.Via) { a.Logger().Info("reading", "via", via) }
			}
			err := a.writeWhole(true, func(out io.Writer) error {
				if cmp.Or(format, a.output.format(formats)) == "ndjson" {
					return a.data(ctx, c, q, ndjsonObservations(out))
				}
				return a.data(ctx, c, q, csvObservations(out, style))
			})
			return suggestMeasures(ctx, c, err)
		}),
	}
	flags := cmd.Flags()
	flags.StringVarP(&q.Geography, "geography", "g", "", "the `KIND` of area, such as ward")
	flags.StringVarP(&q.Period, "period", "p", "", "the `PERIOD`, such as 2022, or latest")
	flags.IntVar(&q.CodeYear, "code-year", 0,
		"the `YEAR` of the area codes (default the newest that has the period)")
	flags.VarP(dimensions, "dimension", "d", "a member of a dimension, as `NAME=MEMBER`; once for each dimension")
	flags.StringVar(&q.Place, "place", "", "only the `AREA` with this code or name")
	choiceFlag(cmd, &format, "format", "how to write the rows (default csv)", formats...)
	a.outputFlag(cmd)
	choiceFlag(cmd, (*string)(&q.Via), "via", "how to read them (default the cheaper)", "pages", "export")
	styleFlags(cmd, &style)
	onlyOnce(cmd, useTable, "geography", "period", "code-year", "place")
	return cmd
}

func styleFlags(cmd *cobra.Command, style *sheet.Style) {
	cmd.Flags().BoolVar(&style.KeepFormulas, "keep-formulas", false,
		"do not put ' before text that a spreadsheet would run")
	cmd.Flags().BoolVar(&style.BOM, "bom", false, "begin CSV with a byte order mark, so that Excel reads it as UTF-8")
}

// data spends a token on the measure's description only if the query needs it.
func (a *app) data(ctx context.Context, c *atlas.Client, q atlas.ObservationQuery, w observationWriter) (err error) {
	if q.Geography == "" || q.Period == "" {
		q, err = c.Settle(ctx, q)
		if err != nil {
			return err
		}
	}
	var codeYears []string
	for o, err := range c.Observations(ctx, q) {
		if err != nil {
			return explainQuery(ctx, c, q, err)
		}
		if err := w.write(o); err != nil {
			return err
		}
		if year := strconv.Itoa(o.CodeYear); !slices.Contains(codeYears, year) {
			codeYears = append(codeYears, year)
		}
	}
	if codeYears == nil {
		a.Say("no figure is published for this query")
	} else {
		a.Say("the %s codes are those of %s", q.Geography, strings.Join(codeYears, " and "))
	}
	return w.close()
}

// explainQuery returns a failure or, if the query caused it, what would be valid.
func explainQuery(ctx context.Context, c *atlas.Client, q atlas.ObservationQuery, failure error) error {
	mistakes := []int{http.StatusBadRequest, http.StatusNotFound, http.StatusConflict, http.StatusUnprocessableEntity}
	problem, ok := errors.AsType[*atlas.Error](failure)
	if !ok && q.Place != "" && errors.Is(failure, atlas.ErrNotFound) { // the client found no such area
		return cmp.Or(checkPlace(ctx, c, q), usageError(failure))
	}
	if !ok || errors.Is(failure, atlas.ErrReleaseChanged) || !slices.Contains(mistakes, problem.Status) {
		return failure
	}
	if _, err := c.Settle(ctx, q); err != nil {
		return err
	}
	if problem.Status == http.StatusNotFound && q.Place == "" {
		return failure // all that was typed is valid
	}
	return cmp.Or(checkPlace(ctx, c, q), usageError(failure))
}

// suggestMeasures adds, to the error that a measure lacks a geography, the
// measures of its topic that have it, or else those of its theme.
func suggestMeasures(ctx context.Context, c *atlas.Client, failure error) error {
	choice, ok := errors.AsType[*atlas.ChoiceError](failure)
	if !ok || choice.Field != "geography" || choice.Given == "" {
		return failure
	}
	all, _, _ := c.Measures(ctx) // without them there is just no hint
	asked, err := atlas.FindMeasure(all, choice.Subject)
	if err != nil || asked.Theme == "" {
		return failure
	}
	var ofTopic, ofTheme []string
	hasGeography := func(s atlas.Source) bool { return s.Geography.Type == choice.Given }
	for _, m := range all {
		if m.Theme == asked.Theme && slices.ContainsFunc(m.Sources, hasGeography) {
			ofTheme = append(ofTheme, m.ID)
			if m.Topic == asked.Topic {
				ofTopic = append(ofTopic, m.ID)
			}
		}
	}
	related := cmp.Or(strings.Join(ofTopic, ", "), strings.Join(ofTheme, ", "))
	if related == "" {
		return failure
	}
	return withHints(explainChoice(choice), "Related measures that have "+choice.Given+": "+related)
}

// checkPlace returns an error if the query's place is unknown, or is not one of its areas but holds some.
func checkPlace(ctx context.Context, c *atlas.Client, q atlas.ObservationQuery) error {
	if q.Place == "" {
		return nil
	}
	find := func(place string) error {
		_, err := table.FindPlaces(ctx, c, q.Geography, q.CodeYear, []string{place})
		if choice, ok := errors.AsType[*atlas.ChoiceError](err); ok && choice.Field == "place" {
			return err
		}
		return nil
	}
	if find(q.Geography+"/"+strings.TrimPrefix(q.Place, q.Geography+"/")) == nil {
		return nil
	}
	return cmp.Or(find(q.Place), usageError(fmt.Errorf("%s has no --place %.100s", q.Geography, q.Place),
		"It is a larger place. 'atlas table' keeps the areas within one."))
}

// An observationWriter sends nothing before its first row, so a query that fails writes nothing.
type observationWriter struct {
	write func(atlas.Observation) error
	close func() error
}

func csvObservations(out io.Writer, style sheet.Style) observationWriter {
	names := []string{"areaCode", "period", "value", "category", "status", "lowerBound", "upperBound", "sourceAreaCode"}
	w := output.NewCSV(out, columnsNamed(names), style)
	return observationWriter{close: w.Close, write: func(o atlas.Observation) error {
		value, lower, upper := numbersOf(o)
		return w.Write([]output.Cell{
			output.Text(o.AreaCode), output.Text(o.Period), value, output.Text(o.Category),
			output.Text(o.Status), lower, upper, output.Text(o.SourceAreaCode),
		})
	}}
}

func ndjsonObservations(out io.Writer) observationWriter {
	w := bufio.NewWriter(out)
	lines := json.NewEncoder(w)
	lines.SetEscapeHTML(false)
	return observationWriter{close: w.Flush, write: func(o atlas.Observation) error {
		row := struct {
			atlas.Observation
			Value *float64 `json:"value,omitempty"` // a category has none, rather than 0
		}{Observation: o}
		if o.Category == "" {
			row.Value = &o.Value
		}
		return lines.Encode(row)
	}}
}
