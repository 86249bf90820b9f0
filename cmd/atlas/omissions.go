package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/cmd/atlas/internal/console"
	"github.com/atlasgo/atlas-go/table"
)

// omissions counts the figures that a conversion leaves out, and those that are absent.
type omissions struct{ partial, outside, absent examples }

// examples counts some things, and keeps the first few.
type examples struct {
	count int
	first []string
}

func (e *examples) add(text string) {
	e.count++
	if len(e.first) < 3 && !slices.Contains(e.first, text) {
		e.first = append(e.first, text)
	}
}

func (e examples) String() string { return strings.Join(e.first, ", ") }

func (o *omissions) add(omitted table.Omission) {
	area := cmp.Or(omitted.Row.AreaName, omitted.Row.AreaCode)
	switch {
	case omitted.Outside:
		o.outside.add(area)
	case omitted.Found < omitted.Known:
		o.partial.add(fmt.Sprintf("%s (%d of %d)", area, omitted.Found, omitted.Known))
	default:
		o.partial.add(area)
	}
}

func (o *omissions) addAbsence(absent table.Absence) {
	o.absent.add(cmp.Or(absent.AreaName, absent.AreaCode) + " in " + absent.Period)
}

// warnOfOmissions speaks even with --quiet, as the table would otherwise pass for whole.
func (a *app) warnOfOmissions(o omissions, geography string) {
	if o.partial.count > 0 {
		a.Error(fmt.Errorf("left out %s for want of some areas' figures, such as %s",
			console.Count(o.partial.count, "sum"), o.partial), "--keep-partial gives them, with the status partial.")
	}
	if o.outside.count > 0 {
		a.Error(fmt.Errorf("left out %s of areas that the crosswalks put in no %s, such as %s",
			console.Count(o.outside.count, "figure"), geography, o.outside))
	}
	if o.absent.count > 0 {
		a.Error(fmt.Errorf("no figure is published for %s, such as %s", console.Count(o.absent.count, "row"), o.absent))
	}
}
