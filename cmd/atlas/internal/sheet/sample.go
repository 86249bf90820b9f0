package sheet

import (
	"regexp"
	"strings"
	"unicode"
)

// sampleRows is how many rows decide a file's layout.
const sampleRows = 1000

// A sample is the first rows of a file, as one separator divides them.
type sample struct {
	dialect dialect
	isValue func(string) bool // nil if any text may be one
	rows    [][]string
	lines   []int   // where each row begins, and then the next
	values  [][]int // for each column, the rows where it has one
	first   int     // the first row that is surely data, or else len(rows)
}

func newSample(head window, d dialect, isValue func(string) bool) *sample {
	s := &sample{dialect: d, isValue: isValue, lines: []int{head.line}}
	for head.text != "" && len(s.rows) < sampleRows {
		r, _ := d.next(&head) // which accepts any row until the width is known
		s.rows, s.lines = append(s.rows, r.cells), append(s.lines, head.line)
	}
	s.first = len(s.rows)
	for r, row := range s.rows {
		for c, cell := range row {
			if c == len(s.values) {
				s.values = append(s.values, nil)
			}
			if isValue != nil && isValue(cell) {
				s.values[c], s.first = append(s.values[c], r), min(s.first, r)
			}
		}
	}
	if isValue == nil {
		s.first = s.widestRow(len(s.rows)) + 1
	}
	return s
}

// widestRow returns the first of the fullest rows above a row, or -1.
func (s *sample) widestRow(end int) int {
	widest, most := -1, 0
	for r, row := range s.rows[:end] {
		if n := filled(row); n > most {
			widest, most = r, n
		}
	}
	return widest
}

func (s *sample) widest() []string {
	if r := s.widestRow(len(s.rows)); r >= 0 {
		return s.rows[r]
	}
	return nil
}

// isTable reports whether the separator divides the last rows, below any titles.
func (s *sample) isTable() bool {
	lead := 0 // of the rows with several cells over those with one
	for _, row := range s.rows[max(s.widestRow(len(s.rows))-1, 0):] {
		if len(row) > 1 {
			lead++
		} else if !Blank(row) {
			lead--
		}
	}
	return lead > 0
}

// isTitle reports whether a row is one cell of text over a wider table.
func (s *sample) isTitle(r int) bool {
	return filled(s.rows[r]) == 1 && filled(s.rows[r][:1]) == 1 && s.first < len(s.rows) && filled(s.rows[s.first]) > 1
}

var year = regexp.MustCompile(`^\s*(19|20)\d\d([-/]\d\d)?\s*$`)

// isData reports whether a row is more like the data than like a header, which
// names the column, and has words or years where the data has figures.
func (s *sample) isData(r, column int) bool {
	if s.first == len(s.rows) {
		return false
	}
	likeness := 0
	for c, below := range s.rows[s.first] {
		cell := Cell(s.rows[r], c)
		switch blank := strings.TrimSpace(cell) == ""; {
		case c == column && blank:
			likeness++
		case c == column, blank, !hasDigit(below), year.MatchString(cell):
		case hasDigit(cell):
			likeness++
		default:
			likeness--
		}
	}
	return likeness > 0
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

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
		if strings.TrimSpace(cell) != "" {
			n++
		}
	}
	return n
}

// squash drops a heading's letter case, spacing and punctuation.
func squash(heading string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}
