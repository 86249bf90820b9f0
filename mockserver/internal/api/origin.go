package api

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// synthetic reports whether the answer was made from synthetic data. A data
// folder holds figures and lookups, but no map or postcodes.
func (c *Call) synthetic() bool {
	if !c.world.FromFolder {
		return true
	}
	section, _, _ := strings.Cut(c.route.pattern[1:], "/")
	return !slices.Contains([]string{"", "atlas-release", "datasets", "measures", "data", "exports", "lookups"}, section)
}

// worldProblem gives the world's errors a status, and returns any other as it is.
func worldProblem(err error) error {
	switch {
	case errors.Is(err, world.ErrTooLarge):
		return NewProblem(http.StatusNotImplemented, "Not Implemented", "The mock serves an export above 128 MiB only as a file.")
	case errors.Is(err, world.ErrChanged):
		return NewProblem(http.StatusServiceUnavailable, "Export Unavailable", "The file has changed. Request /v1/exports to index it again.")
	}
	return err
}
