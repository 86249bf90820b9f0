package similar

import (
	"slices"
	"strings"
)

// Pair matches two lists of hyphenated names for the same things by the words
// that they share. For each of a it returns an index in b, or -1. Two names are
// paired only if each is more like the other than like any unpaired name.
func Pair(a, b []string) []int {
	scores := make([][]float64, len(a))
	pairs := make([]int, len(a))
	for i := range a {
		pairs[i] = -1
		for j := range b {
			scores[i] = append(scores[i], likeness(a[i], b[j]))
		}
	}
	for paired := true; paired; {
		paired = false
		for i := range a {
			for j := range b {
				if pairs[i] < 0 && !slices.Contains(pairs, j) && isBest(scores, pairs, i, j) {
					pairs[i] = j
					paired = true
				}
			}
		}
	}
	return pairs
}

// isBest reports whether a score beats those of its row and column that are
// still open.
func isBest(scores [][]float64, pairs []int, i, j int) bool {
	for other := range scores {
		if other != i && pairs[other] < 0 && scores[other][j] >= scores[i][j] {
			return false
		}
	}
	for other, score := range scores[i] {
		if other != j && score >= scores[i][j] && !slices.Contains(pairs, other) {
			return false
		}
	}
	return true
}

// likeness is the share of two names' words that both have.
func likeness(a, b string) float64 {
	wordsA := words(a)
	wordsB := words(b)
	shared := 0
	for _, word := range wordsA {
		if slices.Contains(wordsB, word) {
			shared++
		}
	}
	return float64(shared) / float64(len(wordsA)+len(wordsB)-shared)
}

// words returns a name's distinct words, without any plural s.
func words(name string) []string {
	words := strings.Split(name, "-")
	for i, word := range words {
		words[i] = strings.TrimSuffix(word, "s")
	}
	slices.Sort(words)
	return slices.Compact(words)
}
