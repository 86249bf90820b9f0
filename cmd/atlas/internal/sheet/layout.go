package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// sampleRows is how much of a file decides its layout.
const sampleRows = 1000

var (
	postcodeShape   = regexp.MustCompile(`^[a-z]{1,2}\d[a-z\d]?\d[a-z]{2}$`)
	postcodeHeading = regexp.MustCompile(`post(al)?codes?|^(pcds?|pcd?[278]|pcode|pc|zip|zipcode)$`)
)

// A ColumnError means that the column of postcodes must be named.
type ColumnError struct {
	Problem  string
	Headings []string // to choose from
}

func (e *ColumnError) Error() string { return e.Problem }

// A layout is one way to read a file.
type layout struct {
	separator rune
	start     int   // the row where the table begins
	headed    bool  // that row is a header
	columns   []int // that could be the one
	headings  []string

	// How well it fits, the weightiest first.
	evidence  evidence
	postcodes int
	width     int // the cells that have text in its first row
	exact     int // 1 if the heading says "postcode" and no more
}

// evidence is what points to a column, from the weakest to the strongest.
type evidence int

const (
	headingAlone evidence = iota // which may be a title, or a row split wrongly
	content
	heading
)

func compareFit(a, b layout) int {
	return cmp.Or(int(a.evidence-b.evidence), a.postcodes-b.postcodes, a.width-b.width, a.exact-b.exact)
}

// findLayout tries every separator and every row that could be the header. Of
// layouts that fit equally, it takes the first.
func findLayout(text, separators, column string) (layout, error) {
	var found []layout
	var broken error // by the separator that is the likeliest so far
	var widest []string
	for _, separator := range separators {
		rows, err := split(text, separator, sampleRows)
		s := newSample(rows, separator)
		found = slices.Concat(found, s.byHeading(column), s.byContent(column))
		if row := s.widestRow(len(rows)); row >= 0 && filled(rows[row]) > filled(widest) {
			widest, broken = rows[row], err
		} else if widest == nil {
			broken = err
		}
	}
	switch {
	case len(found) > 0:
	case broken != nil:
		return layout{}, broken
	case widest == nil:
		return layout{}, errors.New("it is empty")
	case column != "":
		return layout{}, &ColumnError{fmt.Sprintf("it has no column %q", column), widest}
	default:
		return layout{}, &ColumnError{"no column looks like postcodes", widest}
	}

	best := slices.MaxFunc(found, compareFit)
	if len(best.columns) == 1 {
		return best, nil
	}
	var choices []string
	for _, c := range best.columns {
		if best.headed && c < len(best.headings) {
			choices = append(choices, fmt.Sprintf("%s (%d)", best.headings[c], c+1))
		} else {
			choices = append(choices, strconv.Itoa(c+1))
		}
	}
	return layout{}, &ColumnError{"more than one column could be the postcodes", choices}
}

// A sample is the first rows of a file, as one separator divides them.
type sample struct {
	separator rune
	rows      [][]string
	postcodes [][]int // for each column, the rows where it has one
	first     int     // the first row that has one, or else len(rows)
}

func newSample(rows [][]string, separator rune) sample {
	s := sample{separator: separator, rows: rows, first: len(rows)}
	for r, row := range rows {
		for c, cell := range row {
			if c == len(s.postcodes) {
				s.postcodes = append(s.postcodes, nil)
			}
			if postcodeShape.MatchString(strings.ToLower(strings.Join(strings.Fields(cell), ""))) {
				s.postcodes[c], s.first = append(s.postcodes[c], r), min(s.first, r)
			}
		}
	}
	return s
}

// byHeading returns a layout for each row that names the column.
func (s sample) byHeading(column string) (layouts []layout) {
	wanted := squash(column)
	for r, row := range s.rows {
		var named, exact []int
		for c, cell := range row {
			name := squash(cell)
			if column == "" && postcodeHeading.MatchString(name) || wanted != "" && name == wanted {
				named = append(named, c)
				if column != "" || postcodeHeading.FindString(name) == name {
					exact = append(exact, c)
				}
			}
		}
		if named == nil || s.isTitle(r) && s.widestRow(s.first) > r {
			continue
		}
		l := s.layout(r, true, named)
		if l.postcodes == 0 && exact != nil {
			l.columns = exact
		}
		if l.exact = min(len(exact), 1); l.postcodes > 0 || exact != nil && l.width > 1 {
			l.evidence = heading
		}
		layouts = append(layouts, l)
	}
	return layouts
}

// byContent returns the layout, if any, that the postcodes themselves suggest.
// The header is then the fullest row above the first of them.
func (s sample) byContent(column string) []layout {
	var columns []int
	number, _ := strconv.Atoi(column)
	for c, rows := range s.postcodes {
		if c == number-1 || column == "" && len(rows) > 0 {
			columns = append(columns, c)
		}
	}
	if columns == nil {
		return nil
	}
	l := s.layout(s.first, false, columns)
	if header := s.widestRow(s.first); header >= 0 && !s.isTitle(header) {
		l = s.layout(header, true, columns)
	}
	l.evidence = content
	return []layout{l}
}

// isTitle reports whether a row is one cell of text over a wider table.
func (s sample) isTitle(r int) bool {
	return filled(s.rows[r]) == 1 && filled(s.rows[r][:1]) == 1 && s.first < len(s.rows) && filled(s.rows[s.first]) > 1
}

// layout describes the table that starts at a row. Of the columns, it keeps
// those that have about as many postcodes as the best.
func (s sample) layout(start int, headed bool, columns []int) layout {
	l := layout{separator: s.separator, start: start, headed: headed}
	if headed {
		l.headings, l.width = s.rows[start], filled(s.rows[start])
	}
	count := func(c int) int {
		above, _ := slices.BinarySearch(s.postcodes[c], start)
		return len(s.postcodes[c]) - above
	}
	for _, c := range columns {
		l.postcodes = max(l.postcodes, count(c))
	}
	l.columns = slices.DeleteFunc(slices.Clone(columns), func(c int) bool { return 10*count(c) < l.postcodes })
	return l
}

// widestRow returns the first of the fullest rows above a row, or -1.
func (s sample) widestRow(end int) int {
	widest, most := -1, 0
	for r, row := range s.rows[:end] {
		if n := filled(row); n > most {
			widest, most = r, n
		}
	}
	return widest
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
