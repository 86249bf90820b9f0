package sheet

import (
	"slices"
	"strings"
)

const (
	// sampleRows is how many rows decide a file's layout.
	sampleRows = 1000
	// usualSeparators are tried unless one is named.
	usualSeparators = ",;\t|¬"
	// noSeparator reads a plain list, as no text has it.
	noSeparator = '\x00'
	// proseDiscount is how many lines that read like "Rounded; see the notes" count as one like "a;b".
	proseDiscount = 4
)

// A sample is the first rows of a file, as one separator divides them.
type sample struct {
	dialect dialect
	rows    [][]string
	lines   []int // where each row begins, and then the next
	votes   int   // the lines that speak for the separator
	spaced  bool  // it is usually followed by a space
}

func newSample(head window, separator rune, noQuotes bool) *sample {
	s := &sample{dialect: dialect{separator: string(separator), noQuotes: noQuotes}, lines: []int{head.line}}
	plain, prose := 0, 0
	for head.text != "" && len(s.rows) < sampleRows {
		r, _ := s.dialect.next(&head) // which accepts any row until the width is known
		s.rows = append(s.rows, r.cells)
		s.lines = append(s.lines, head.line)
		isItem := separator == noSeparator && !Blank(r.cells) && !strings.ContainsAny(r.cells[0], usualSeparators)
		switch {
		case isItem, isProse(r.cells):
			prose += head.line - r.line
		case len(r.cells) > 1:
			plain += head.line - r.line
		}
	}
	s.votes = max(proseDiscount*plain, prose)
	s.spaced = prose > plain
	return s
}

// likelySamples divides a file by each separator, and keeps those that have at
// least half the votes of the best, which comes first.
func likelySamples(head window, separators string, noQuotes bool) (samples []*sample) {
	for _, separator := range separators {
		samples = append(samples, newSample(head, separator, noQuotes))
	}
	slices.SortStableFunc(samples, func(a, b *sample) int { return b.votes - a.votes })
	best := samples[0]
	return slices.DeleteFunc(samples, func(s *sample) bool { return s != best && 2*s.votes < max(best.votes, 1) })
}

// isProse reports whether a row was divided only before spaces, as a sentence is at its commas.
func isProse(row []string) bool {
	isWord := func(cell string) bool { return !strings.HasPrefix(cell, " ") }
	return filled(row) > 1 && !slices.ContainsFunc(row[1:], isWord)
}

// Cell returns a row's cell, or "" if the row is too short.
func Cell(row []string, column int) string {
	if column >= len(row) {
		return ""
	}
	return row[column]
}

// Blank reports whether a row has no text.
func Blank(row []string) bool { return filled(row) == 0 }

func filled(row []string) (n int) {
	for _, cell := range row {
		n += count(strings.TrimSpace(cell) != "")
	}
	return n
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
