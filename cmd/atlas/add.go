package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/atlasgo/atlas-go/cmd/atlas/internal/console"
	"github.com/atlasgo/atlas-go/internal/credit"
	"github.com/atlasgo/atlas-go/table"
)

// addFlags are --add and --dimension, which put figures on the user's rows.
type addFlags struct{ table.JoinQuery }

func (f *addFlags) register(cmd *cobra.Command, usage string) {
	f.Dimensions = members{}
	cmd.Flags().StringSliceVar(&f.Measures, "add", nil, usage)
	cmd.Flags().VarP(members(f.Dimensions), "dimension", "d",
		"for --add, members of a dimension, as `NAME=MEMBER,...` or NAME=*; may be repeated")
}

func (f *addFlags) validate(cmd *cobra.Command) error {
	if len(f.Measures) == 0 && (cmd.Flags().Changed("add") || len(f.Dimensions) > 0) {
		return errors.New("--add needs a MEASURE, and --dimension needs --add")
	}
	return nil
}

// figureCells returns figures as an annotation holds them.
func figureCells(figures []table.Figure) string {
	return joinCells(mapped(figures, func(f table.Figure) string {
		if f.AreaCode == "" || f.Category != "" {
			return f.Category
		}
		return strconv.FormatFloat(f.Value, 'f', -1, 64)
	})...)
}

// sayCoverage says how many rows each added column has a figure for, and whom to credit.
func (a *app) sayCoverage(s *annotatedSheet) {
	for _, note := range s.join.Notes {
		a.Say("%s", note)
	}
	for i, column := range s.join.Columns {
		covered := fmt.Sprintf("%s has a figure for %s of %s",
			column.Name, console.Number(s.coverage[i]), console.Count(s.Count, "row"))
		summary := strings.Join(append([]string{covered}, credit.Lines(column.Attribution)...), ". ")
		if s.coverage[i] == 0 {
			a.Error(errors.New(summary))
		} else {
			a.Say("%s", summary)
		}
	}
}
