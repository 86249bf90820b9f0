package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/console"
	"github.com/atlasgo/atlas-go/internal/similar"
)

// explainChoice puts a wrong or missing choice in the command line's terms.
func explainChoice(e *atlas.ChoiceError) error {
	flag := "--" + strings.ReplaceAll(e.Field, " ", "-")
	switch e.Field {
	case "measure":
		return usageError(fmt.Errorf("there is no measure %q", e.Given),
			append(suggest(e.Given, e.Choices), "'atlas list measures' shows them all.")...)
	case "file":
		return usageError(fmt.Errorf("there is no export or lookup %q", e.Given),
			append(suggest(e.Given, e.Choices), "'atlas list exports' and 'atlas list lookups' show them all.")...)
	case "target geography":
		flag = "--to"
	}
	var problem error
	switch {
	case e.Given == "":
		problem = fmt.Errorf("%s needs a %s", e.Subject, flag)
	case e.Ambiguous:
		problem = fmt.Errorf("%s has more than one %s %.100s", e.Subject, flag, e.Given)
	default:
		problem = fmt.Errorf("%s has no %s %.100s", e.Subject, flag, e.Given)
	}
	hint := e.Hint()
	switch {
	case len(e.Choices) == 0 && flag == "--to":
		hint = "No crosswalk leads from its areas to any other geography."
	case len(e.Choices) == 0:
		hint = "It has none."
	case hint == "": // they are many, and none is near
		examples := strings.Join(e.Choices[:min(len(e.Choices), 3)], ", ")
		hint = fmt.Sprintf("Choose from %s, such as %s", console.Number(len(e.Choices)), examples)
	}
	return usageError(problem, hint)
}

// suggest returns a hint that names the ids nearest to a mistyped one, if any are near.
func suggest(typed string, ids []string) []string {
	if nearest := similar.Nearest(typed, ids); nearest != nil {
		return []string{"Did you mean " + strings.Join(nearest, " or ") + "?"}
	}
	return nil
}

// explainAreas returns a failure or, if the geographies or their boundary
// release caused it, an error that lists the valid ones.
func explainAreas(ctx context.Context, c *atlas.Client, failure error, release string, geographies ...string) error {
	problem, ok := errors.AsType[*atlas.Error](failure)
	codes := []string{"unsupported_geography", "ambiguous_release"}
	if !ok || !slices.Contains(codes, problem.Code) && !errors.Is(problem, atlas.ErrNotFound) {
		return failure
	}
	all, _, err := c.BoundaryReleases(ctx)
	if err != nil {
		return failure
	}
	releases := make(map[string][]string)
	for _, r := range all {
		releases[r.Geography] = append(releases[r.Geography], r.ID)
	}
	for _, g := range geographies {
		switch {
		case g == "":
		case releases[g] == nil:
			known := slices.Sorted(maps.Keys(releases))
			return &atlas.ChoiceError{Subject: "the server", Field: "geography", Given: g, Choices: known}
		case release != "" && !slices.Contains(releases[g], release), errors.Is(problem, atlas.ErrAmbiguous):
			return &atlas.ChoiceError{Subject: g, Field: "release", Given: release, Choices: releases[g]}
		}
	}
	return failure
}
