package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/plain"
	"github.com/atlasgo/atlas-go/table"
)

// completionTimeout is how long a shell is kept waiting for the server.
const completionTimeout = 3 * time.Second

// offer has the shell complete a flag with these values.
func offer(cmd *cobra.Command, flag string, values ...string) {
	complete := cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, complete))
}

func completeFolder(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}

// completeFrom has the shell complete ids from the server, or the cache. In a
// list with commas, it completes the last.
func (a *app) completeFrom(list func(context.Context, *atlas.Client) ([]string, error)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		a.Quiet = true // a message would land in the middle of the user's line
		c, err := a.connect()
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		ids, _ := list(ctx, c) // there is nowhere to show an error
		earlier := typed[:strings.LastIndex(typed, ",")+1]
		var words []string
		for _, id := range withoutRepeats(ids) {
			if strings.HasPrefix(earlier+id, typed) && id == plain.Text(id) {
				words = append(words, earlier+id)
			}
		}
		return words, cobra.ShellCompDirectiveNoFileComp
	}
}

// A partialLine is a command line that is being completed.
type partialLine struct {
	cmd   *cobra.Command
	args  []string
	typed string // of the flag's value
}

// A lister returns the values that a flag could have on a line.
type lister func(partialLine, context.Context, *atlas.Client) ([]string, error)

// completeCatalogueFlags has the shell complete whichever of a command's flags take ids from the catalogue.
func (a *app) completeCatalogueFlags(cmd *cobra.Command) {
	for flag, list := range map[string]lister{
		"geography": partialLine.geographies,
		"period":    partialLine.periods,
		"dimension": partialLine.members,
		"add":       partialLine.additions,
		"to":        partialLine.allGeographies,
	} {
		if cmd.Flags().Lookup(flag) == nil {
			continue
		}
		complete := func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			line := partialLine{cmd: cmd, args: args, typed: typed}
			ids := func(ctx context.Context, c *atlas.Client) ([]string, error) { return list(line, ctx, c) }
			return a.completeFrom(ids)(cmd, args, typed)
		}
		cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, complete))
	}
}

// addsColumns reports whether the command's argument is a file, and its measures are in --add.
func (l partialLine) addsColumns() bool { return l.cmd.Flags().Lookup("add") != nil }

// measures returns those that the line names.
func (l partialLine) measures(ctx context.Context, c *atlas.Client) (named []atlas.Measure, err error) {
	ids := l.args
	if l.addsColumns() {
		ids, _ = l.cmd.Flags().GetStringSlice("add")
	}
	all, _, err := c.Measures(ctx)
	for _, id := range ids {
		id, _, _ = strings.Cut(id, "@")
		if m, err := atlas.FindMeasure(all, id); err == nil {
			named = append(named, m)
		}
	}
	return named, err
}

func (partialLine) allGeographies(ctx context.Context, c *atlas.Client) ([]string, error) {
	all, _, err := c.Boundaries(ctx)
	return mapped(all, func(b atlas.Boundary) string { return b.ID }), err
}

// geographies are those that all the line's measures have.
func (l partialLine) geographies(ctx context.Context, c *atlas.Client) ([]string, error) {
	measures, err := l.measures(ctx, c)
	if err != nil || len(measures) == 0 || l.addsColumns() {
		return l.allGeographies(ctx, c)
	}
	shared := geographiesOf(measures[0])
	for _, m := range measures[1:] {
		shared = slices.DeleteFunc(shared, func(g string) bool { return !slices.Contains(geographiesOf(m), g) })
	}
	return shared, nil
}

// periods are those of the line's measures, on its geography if it has one.
func (l partialLine) periods(ctx context.Context, c *atlas.Client) ([]string, error) {
	periods := []string{atlas.Latest}
	if l.cmd.Flag("period").Value.Type() == "stringSlice" {
		periods = append(periods, table.AllPeriods)
	}
	geography := l.cmd.Flag("geography").Value.String()
	measures, err := l.measures(ctx, c)
	for _, m := range measures {
		for _, s := range m.Sources {
			if geography == "" || geography == s.Geography.Type {
				periods = append(periods, s.Periods...)
			}
		}
	}
	return periods, err
}

// members are each NAME=MEMBER of the line's measures or, after a comma, more members of the last NAME.
func (l partialLine) members(ctx context.Context, c *atlas.Client) (words []string, err error) {
	earlier := l.typed[:strings.LastIndex(l.typed, ",")+1]
	name, _, _ := strings.Cut(earlier, "=")
	measures, err := l.measures(ctx, c)
	for _, m := range measures {
		for _, d := range m.Dimensions {
			for _, member := range d.Members {
				switch name {
				case "":
					words = append(words, d.ID+"="+member.Code)
				case d.ID:
					words = append(words, member.Code)
				}
			}
		}
	}
	return words, err
}

// additions are the measures or, once an @ is typed, each MEASURE@GEOGRAPHY.
func (l partialLine) additions(ctx context.Context, c *atlas.Client) (words []string, err error) {
	if !strings.Contains(l.typed[strings.LastIndex(l.typed, ",")+1:], "@") {
		return measureIDs(ctx, c)
	}
	measures, _, err := c.Measures(ctx)
	for _, m := range measures {
		for _, geography := range geographiesOf(m) {
			words = append(words, m.ID+"@"+geography)
		}
	}
	return words, err
}
