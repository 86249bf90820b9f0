// Package credit words the attribution that a copy of some figures must keep.
package credit

import (
	"cmp"
	"slices"
	"strings"

	atlas "github.com/atlasgo/atlas-go"
)

// Lines returns a line for each distinct source.
func Lines(credits []atlas.Attribution) (lines []string) {
	for _, c := range credits {
		parts := []string{cmp.Or(c.Publisher, c.Dataset), c.SourceURL, c.Licence.Name}
		line := "Source: " + strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}
