package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// A ColumnError means that the column must be named.
type ColumnError struct {
	Problem  string
	Headings []string // to choose from
}

func (e *ColumnError) Error() string { return e.Problem }

// A layout is one way to read a file.
type layout struct {
	*sample
	start   int   // the row where the table begins
	headed  bool  // that row is a header
	columns []int // that could be the one

	// How well it fits, the most important first.
	evidence evidence
	found    int // values in the best of the columns
	headings int // that have text
	exact    int // 1 if the heading leaves little doubt
	overflow int // rows with more cells than its first
}

// evidence is what points to a column, from the weakest to the strongest.
type evidence int

const (
	headingAlone evidence = iota // which may be a title, or a row split wrongly
	values
	heading
)

func compareFit(a, b layout) int {
	return cmp.Or(int(a.evidence-b.evidence), a.found-b.found, a.headings-b.headings, a.exact-b.exact, b.overflow-a.overflow)
}

func (l layout) above() [][]string { return l.rows[:l.start] }

func (l layout) header() []string {
	if !l.headed {
		return nil
	}
	return l.rows[l.start]
}

func (l layout) firstLine() int {
	if l.headed {
		return l.lines[l.start+1]
	}
	return l.lines[l.start]
}

func (l layout) usualWidth() int { return len(l.rows[l.start]) }

// findLayout tries every separator and every row that could be the header. Of
// layouts that fit equally, it takes the first.
func findLayout(head window, separators string, content Content, opts ReadOptions) (layout, error) {
	// A column of addresses is taken only if it is named, or there is no other.
	tests := []func(string) bool{content.is, content.has}
	if opts.Column != "" || content.is == nil {
		tests = tests[1:]
	}
	var found []layout
	var samples []*sample
	for _, isValue := range tests {
		if found != nil {
			break
		}
		for _, separator := range separators {
			s := newSample(head, dialect{separator: string(separator), noQuotes: opts.NoQuotes}, isValue)
			samples = append(samples, s)
			found = slices.Concat(found, s.byHeading(content, opts), s.byValues(opts))
		}
	}
	if found == nil {
		return withoutClues(samples, content, opts)
	}

	best := slices.MaxFunc(found, compareFit)
	if len(best.columns) == 1 {
		return best, nil
	}
	var choices []string
	for _, c := range best.columns {
		if c < len(best.header()) {
			choices = append(choices, fmt.Sprintf("%s (%d)", best.header()[c], c+1))
		} else {
			choices = append(choices, strconv.Itoa(c+1))
		}
	}
	return layout{}, &ColumnError{"more than one column could be the " + content.Noun, choices}
}

// withoutClues takes a plain list as its one column, and refuses anything else.
func withoutClues(samples []*sample, content Content, opts ReadOptions) (layout, error) {
	width := func(s *sample) int { return filled(s.widest()) }
	byWidth := func(a, b *sample) int { return width(a) - width(b) }
	widest, narrowest := slices.MaxFunc(samples, byWidth), slices.MinFunc(samples, byWidth)
	switch {
	case width(widest) == 0:
		return layout{}, errors.New("it is empty")
	case opts.Column != "":
		return layout{}, &ColumnError{fmt.Sprintf("it has no column %q", opts.Column), widest.widest()}
	case content.is == nil && !slices.ContainsFunc(samples, (*sample).isTable):
		return narrowest.layout(narrowest.widestRow(len(narrowest.rows)), false, []int{0}), nil
	}
	return layout{}, &ColumnError{"no column looks like " + content.Noun, widest.widest()}
}

// byHeading returns a layout for each row that names the column.
func (s *sample) byHeading(content Content, opts ReadOptions) (layouts []layout) {
	if opts.NoHeader {
		return nil
	}
	wanted := squash(opts.Column)
	for r, row := range s.rows {
		if s.isValue == nil && r >= s.first { // where only a value can look like a heading
			break
		}
		var named, exact []int
		for c, cell := range row {
			name := squash(cell)
			if opts.Column == "" && content.heading.MatchString(name) || wanted != "" && name == wanted {
				named = append(named, c)
				if opts.Column != "" || content.exact.MatchString(name) {
					exact = append(exact, c)
				}
			}
		}
		if named == nil || s.isTitle(r) && s.widestRow(s.first) > r && s.isTable() {
			continue
		}
		l := s.layout(r, true, named)
		if l.found == 0 && exact != nil {
			l.columns = exact
		}
		l.exact = min(len(exact), 1)
		if l.found > 0 || exact != nil && l.headings > 1 {
			l.evidence = heading
		}
		layouts = append(layouts, l)
	}
	return layouts
}

// byValues returns the layout, if any, that the values or the column's number
// suggest. The header is then the fullest row above the first value, unless
// that is like the rows below it.
func (s *sample) byValues(opts ReadOptions) []layout {
	var columns []int
	number, _ := strconv.Atoi(opts.Column)
	for c, rows := range s.values {
		if c == number-1 || opts.Column == "" && len(rows) > 0 {
			columns = append(columns, c)
		}
	}
	top := s.widestRow(s.first)
	if columns == nil || top < 0 && s.first == len(s.rows) {
		return nil
	}
	var l layout
	if top >= 0 && !s.isTitle(top) && !opts.NoHeader && !s.isData(top, columns[0]) {
		l = s.layout(top, true, columns)
	} else {
		start := 0
		for start < s.first && (Blank(s.rows[start]) || s.isTitle(start) && len(s.rows[start]) == 1) {
			start++
		}
		l = s.layout(start, false, columns)
	}
	l.evidence = values
	return []layout{l}
}

// layout describes the table that starts at a row. Of the columns, it keeps
// those that have about as many values as the best.
func (s *sample) layout(start int, headed bool, columns []int) layout {
	l := layout{sample: s, start: start, headed: headed, headings: filled(s.rows[start])}
	count := func(c int) int {
		above, _ := slices.BinarySearch(s.values[c], start)
		return len(s.values[c]) - above
	}
	for _, c := range columns {
		l.found = max(l.found, count(c))
	}
	l.columns = slices.DeleteFunc(slices.Clone(columns), func(c int) bool { return 10*count(c) < l.found })
	for _, row := range s.rows[start:] {
		if len(row) > l.usualWidth() {
			l.overflow++
		}
	}
	return l
}
