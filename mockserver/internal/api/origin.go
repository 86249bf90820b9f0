package api

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// synthetic reports whether all of a route's answers are made from synthetic data.
// A data folder holds figures and lookups, but no map or postcodes.
func (c *Call) synthetic() bool {
	section, _, _ := strings.Cut(c.route.pattern[1:], "/")
	fromFiles := []string{
		"", "atlas-release", "datasets", "measures", "themes", "modules", "attribution", "data", "exports", "lookups",
	}
	return c.world.Synthetic ||
		(!slices.Contains(fromFiles, section) && !strings.HasSuffix(c.route.pattern, "/similar"))
}

// useMap marks an answer that rests on the synthetic map, whatever its figures are.
func (c *Call) useMap() { c.header.Set("Atlas-Mock-Data", "synthetic") }

// useArea marks an answer that rests on an area's name, unless a lookup or a fixture gave it.
func (c *Call) useArea(a *world.Area) {
	if !a.Named {
		c.useMap()
	}
}

// useName is [Call.useArea] for a place that was found by its name.
func (c *Call) useName(found candidate) {
	for _, id := range found.BoundaryReleases {
		c.useArea(c.world.Release(found.Geography, id).Find(found.Code))
	}
}

// needJSONExports explains a data folder that has exports but can serve no measure.
func (c *Call) needJSONExports() error {
	if !c.world.FlatExportsOnly || len(c.world.Measures) > 0 {
		return nil
	}
	return NewProblem(http.StatusNotFound, "No JSON Exports", "%s", world.FlatExportsAdvice)
}

// worldProblem gives the world's errors a status, and returns any other as it is.
func worldProblem(err error) error {
	switch {
	case errors.Is(err, world.ErrTooLarge):
		return NewProblem(http.StatusNotImplemented, "Not Implemented",
			"The mock serves an export above 128 MiB only as a file.")
	case errors.Is(err, world.ErrChanged):
		return NewProblem(http.StatusServiceUnavailable, "Export Unavailable",
			"The file has changed. Request /v1/exports to index it again.")
	}
	return err
}
