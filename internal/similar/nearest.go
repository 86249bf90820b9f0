// Package similar compares names that are not quite the same.
package similar

import (
	"cmp"
	"slices"
	"strings"
)

// Nearest returns up to three names that are close to a mistyped one, the
// closest first. A name that holds what was typed is close.
func Nearest(typed string, names []string) (nearest []string) {
	const most, longest = 3, 200
	if len(typed) > longest {
		return nil
	}
	type match struct {
		name        string
		start, full int // edits to the name's beginning, and to all of it
	}
	var matches []match
	typed = strings.ToLower(typed)
	for _, name := range names {
		lower := strings.ToLower(name)
		edits := editsToPrefixes(typed, lower)
		m := match{name: name, start: slices.Min(edits), full: edits[len(edits)-1]}
		if m.start <= min((len(typed)+3)/4, 3) || strings.Contains(lower, typed) {
			matches = append(matches, m)
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Or(a.start-b.start, a.full-b.full) })
	for _, m := range matches[:min(len(matches), most)] {
		nearest = append(nearest, m.name)
	}
	return nearest
}

// editsToPrefixes returns the Levenshtein distance from a to each prefix of b.
func editsToPrefixes(a, b string) []int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row
}
