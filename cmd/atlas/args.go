package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const defaultJobs = 8

var fileFormats = []string{"json", "csv", "parquet", "ndjson"}

// exactly accepts one argument, and names it if it is missing.
func exactly(name string) cobra.PositionalArgs {
	return cobra.MatchAll(atLeast(name), func(cmd *cobra.Command, args []string) error {
		if len(args) > 1 {
			return fmt.Errorf("%s takes one %s, and was given %d: %q", cmd.Name(), name, len(args), args)
		}
		return nil
	})
}

// atLeast accepts one argument or more.
func atLeast(name string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 || args[0] == "" {
			return fmt.Errorf("%s needs its %s", cmd.Name(), name)
		}
		return nil
	}
}

// A choice is a flag with a few values, in any letter case.
type choice struct {
	value  *string
	values []string
}

func choiceFlag(cmd *cobra.Command, value *string, name, usage string, values ...string) {
	cmd.Flags().Var(choice{value, values}, name, usage)
	offer(cmd, name, values...)
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return strings.Join(c.values, "|") }

func (c choice) Set(text string) error {
	*c.value = strings.ToLower(text)
	if !slices.Contains(c.values, *c.value) {
		return fmt.Errorf("choose from %s", strings.Join(c.values, ", "))
	}
	return nil
}

// A once is a flag that refuses a second value, which would hide the first.
type once struct {
	pflag.Value
	first *string
	hint  string
}

func onlyOnce(cmd *cobra.Command, hint string, flags ...string) {
	for _, name := range flags {
		flag := cmd.Flag(name)
		flag.Value = &once{Value: flag.Value, hint: hint}
	}
}

func (o *once) Set(text string) error {
	if o.first != nil && !strings.EqualFold(*o.first, text) {
		return fmt.Errorf("it takes one value, and has %q already\n%s", *o.first, o.hint)
	}
	o.first = &text
	return o.Value.Set(text)
}

// members is the flag --dimension NAME=MEMBER,..., which may be repeated.
type members map[string][]string

func (members) String() string { return "" }
func (members) Type() string   { return "members" }

func (m members) Set(text string) error {
	var name string
	for item := range strings.SplitSeq(text, ",") {
		item = strings.Trim(item, ` "`)
		if before, after, ok := strings.Cut(item, "="); ok {
			name, item = strings.TrimSpace(before), strings.TrimSpace(after)
		}
		if name == "" {
			return errors.New("it must look like NAME=MEMBER")
		}
		if item != "" && !slices.Contains(m[name], item) {
			m[name] = append(m[name], item)
		}
	}
	return nil
}
