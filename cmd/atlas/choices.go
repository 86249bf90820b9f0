package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/similar"
)

// explainChoice puts a wrong or missing choice in the command line's terms.
func explainChoice(e *atlas.ChoiceError) error {
	flag := "--" + strings.ReplaceAll(e.Field, " ", "-")
	switch e.Field {
	case "measure":
		return usageError(fmt.Errorf("there is no measure %q", e.Given),
			append(suggest(e.Given, e.Choices), "'atlas list measures' shows them all.")...)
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
	if hint := e.Hint(); hint != "" {
		return usageError(problem, hint)
	}
	return usageError(problem)
}

// suggest returns a hint that names the ids nearest to a mistyped one, if any are near.
func suggest(typed string, ids []string) []string {
	if nearest := similar.Nearest(typed, ids); nearest != nil {
		return []string{"Did you mean " + strings.Join(nearest, " or ") + "?"}
	}
	return nil
}

// explainGeographies returns a failure or, if a wrong geography caused it, an
// error that lists the valid ones.
func explainGeographies(ctx context.Context, c *atlas.Client, failure error, given ...string) error {
	problem, ok := errors.AsType[*atlas.Error](failure)
	if !ok || problem.Code != "unsupported_geography" && !errors.Is(problem, atlas.ErrNotFound) {
		return failure
	}
	boundaries, _, err := c.Boundaries(ctx)
	valid := mapped(boundaries, func(b atlas.Boundary) string { return b.ID })
	for _, geography := range given {
		if err == nil && geography != "" && !slices.Contains(valid, geography) {
			return &atlas.ChoiceError{Subject: "the server", Field: "geography", Given: geography, Choices: valid}
		}
	}
	return failure
}
