package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/sheet"
	"github.com/atlasgo/atlas-go/internal/plain"
)

const useTable = "'atlas table' reads several series, periods or places, and labels each row."

func (a *app) dataCommand() *cobra.Command {
	var (
		q          atlas.ObservationQuery
		dimensions = members{}
		format     = "csv"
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
			q.Measure, q.Dimensions = args[0], make(map[string]string)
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
			return a.data(ctx, c, q, func(rows iter.Seq2[atlas.Observation, error]) error {
				if format == "ndjson" {
					return a.writeNDJSON(rows)
				}
				return a.writeCSV(rows, style)
			})
		}),
	}
	flags := cmd.Flags()
	flags.StringVarP(&q.Geography, "geography", "g", "", "the `KIND` of area, such as ward")
	flags.StringVarP(&q.Period, "period", "p", "", "the `PERIOD`, such as 2022, or latest")
	flags.IntVar(&q.CodeYear, "code-year", 0, "the `YEAR` of the area codes (default the newest that has the period)")
	flags.VarP(dimensions, "dimension", "d", "a member of a dimension, as `NAME=MEMBER`; once for each dimension")
	flags.StringVar(&q.Place, "place", "", "only the `AREA` with this code or name")
	choiceFlag(cmd, &format, "format", "how to write the rows", "csv", "ndjson")
	choiceFlag(cmd, (*string)(&q.Via), "via", "how to read them (default the cheaper)", "pages", "export")
	styleFlags(cmd, &style)
	onlyOnce(cmd, useTable, "geography", "period", "code-year", "place")
	return cmd
}

func styleFlags(cmd *cobra.Command, style *sheet.Style) {
	cmd.Flags().BoolVar(&style.KeepFormulas, "keep-formulas", false, "do not put ' before text that a spreadsheet would run")
	cmd.Flags().BoolVar(&style.BOM, "bom", false, "begin CSV with a byte order mark, so that Excel reads it as UTF-8")
}

// data spends a token on the measure's description only if the query needs it.
func (a *app) data(ctx context.Context, c *atlas.Client, q atlas.ObservationQuery, write func(iter.Seq2[atlas.Observation, error]) error) (err error) {
	if q.Geography == "" || q.Period == "" {
		q, err = c.Settle(ctx, q)
		if err != nil {
			return err
		}
	}
	err = write(c.Observations(ctx, q))
	problem, ok := errors.AsType[*atlas.Error](err)
	if !ok || errors.Is(err, atlas.ErrReleaseChanged) {
		return err
	}
	switch problem.Status {
	case http.StatusBadRequest, http.StatusNotFound, http.StatusConflict, http.StatusUnprocessableEntity:
		_, why := c.Settle(ctx, q)
		if why == nil && problem.Status == http.StatusNotFound && q.Place == "" {
			return err // all that was typed is valid
		}
		return cmp.Or(why, usageError(err))
	}
	return err
}

func (a *app) writeCSV(rows iter.Seq2[atlas.Observation, error], style sheet.Style) error {
	// The header waits in the buffer, so a query that fails writes nothing.
	w := sheet.NewWriter(a.Out, style)
	_ = w.Write([]string{"areaCode", "period", "value", "category", "status", "lowerBound", "upperBound", "sourceAreaCode"})
	number := func(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }
	for o, err := range rows {
		if err != nil {
			return err
		}
		var value, lower, upper string
		if o.Category == "" {
			value = number(o.Value)
		}
		if o.Interval != nil {
			lower, upper = number(o.Interval.Lower), number(o.Interval.Upper)
		}
		row := []string{o.AreaCode, o.Period, value, o.Category, o.Status, lower, upper, o.SourceAreaCode}
		for i, cell := range row {
			row[i] = plain.Text(cell)
		}
		if err := w.Write(row); err != nil {
			return err
		}
	}
	return w.Flush()
}

func (a *app) writeNDJSON(rows iter.Seq2[atlas.Observation, error]) error {
	w := bufio.NewWriter(a.Out)
	lines := json.NewEncoder(w)
	lines.SetEscapeHTML(false)
	for o, err := range rows {
		if err != nil {
			return err
		}
		row := struct {
			atlas.Observation
			Value *float64 `json:"value,omitempty"` // a category has none, rather than 0
		}{Observation: o}
		if o.Category == "" {
			row.Value = &o.Value
		}
		if err := lines.Encode(row); err != nil {
			return err
		}
	}
	return w.Flush()
}
