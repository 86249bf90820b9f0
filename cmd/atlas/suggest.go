package main

import (
	"cmp"
	"slices"
	"strings"
)

// suggest returns a hint that names the ids closest to a mistyped one, if any
// are close. An id that only goes on from what was typed is close.
func suggest(typed string, ids []string) []string {
	const most = 3
	type match struct {
		id          string
		start, full int // edits to the id's beginning, and to all of it
	}
	var matches []match
	for _, id := range ids {
		edits := editsToPrefixes(strings.ToLower(typed), strings.ToLower(id))
		m := match{id, slices.Min(edits), edits[len(edits)-1]}
		if m.start <= min((len(typed)+3)/4, 3) || strings.Contains(id, typed) {
			matches = append(matches, m)
		}
	}
	if len(matches) == 0 {
		return nil
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Or(a.start-b.start, a.full-b.full) })
	var closest []string
	for _, m := range matches[:min(len(matches), most)] {
		closest = append(closest, m.id)
	}
	return []string{"Did you mean " + strings.Join(closest, " or ") + "?"}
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
