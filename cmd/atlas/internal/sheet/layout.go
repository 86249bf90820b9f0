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
	table
	start   int      // the row where the table begins
	header  []string // that row, if it is one
	columns []int    // that could be the one
}

// findLayout picks a separator that the sample speaks for. Of several, it takes
// the one that shows the column's heading best, and then the one with most votes.
func findLayout(samples []*sample, content Content, opts ReadOptions) (layout, error) {
	if !slices.ContainsFunc(samples[0].rows, func(row []string) bool { return !Blank(row) }) {
		return layout{}, errors.New("it is empty")
	}
	var layouts []layout
	for _, s := range samples {
		layouts = append(layouts, newLayout(s, content, opts))
	}
	headings := layouts[0].rows[layouts[0].start]
	layouts = slices.DeleteFunc(layouts, func(l layout) bool { return len(l.columns) == 0 })
	byFit := func(a, b layout) int {
		return cmp.Or(b.content.likeness(b.header)-a.content.likeness(a.header), b.votes-a.votes)
	}
	slices.SortStableFunc(layouts, byFit)
	switch {
	case len(layouts) == 0:
		return layout{}, noColumn(content, opts.Column, headings)
	case len(layouts) > 1 && byFit(layouts[0], layouts[1]) == 0 && !layouts[0].spaced:
		first, second := layouts[0].dialect.separator, layouts[1].dialect.separator
		return layout{}, fmt.Errorf("%w: %q or %q", ErrSeparator, first, second)
	case len(layouts[0].columns) > 1:
		return layout{}, ambiguous(content.noun, layouts[0].header, layouts[0].columns)
	}
	return layouts[0], nil
}

func noColumn(content Content, named string, headings []string) error {
	problem := "no column looks like " + content.noun
	if named != "" {
		problem = fmt.Sprintf("it has no column %q", named)
	} else if c := slices.IndexFunc(headings, content.loose); c >= 0 {
		problem = fmt.Sprintf("the column %.100q has no %s", headings[c], content.noun)
	}
	return &ColumnError{Problem: problem, Headings: headings}
}

func ambiguous(noun string, header []string, columns []int) error {
	e := &ColumnError{Problem: "more than one column could be the " + noun}
	for _, c := range columns {
		e.Headings = append(e.Headings, fmt.Sprintf("%s (%d)", cmp.Or(Cell(header, c), "no heading"), c+1))
	}
	return e
}

func newLayout(s *sample, content Content, opts ReadOptions) layout {
	width := len(slices.MaxFunc(s.rows, func(a, b []string) int { return len(a) - len(b) }))
	column, isNumbered := numbered(opts.Column, width)
	if opts.Column != "" && !isNumbered {
		content = content.named(opts.Column)
	}
	l := layout{table: newTable(s, content)}
	l.start = l.findHeader()
	if l.start >= 0 && !opts.NoHeader {
		l.header = s.rows[l.start]
	} else { // a divided row may be data with empty cells, so it is not taken for a title
		isRow := func(row []string) bool { return !l.isTitle(row) || len(row) > 1 && !Blank(row) }
		l.start = max(slices.IndexFunc(s.rows, isRow), 0)
	}
	for _, clue := range content.clues {
		if len(l.columns) == 0 {
			l.columns = l.follow(clue, width)
		}
	}
	isList := l.typical == nil && content.isValue == nil && opts.Column == ""
	if isNumbered || isList && len(l.columns) == 0 {
		l.columns = []int{column}
	}
	return l
}

// numbered reads a column's number. One that is beyond the table may be a heading, such as 2021.
func numbered(text string, width int) (column int, ok bool) {
	n, _ := strconv.Atoi(text)
	return max(n-1, 0), n >= 1 && n <= width
}

// body returns the rows below any header.
func (l layout) body() [][]string { return l.rows[l.start+count(l.header != nil):] }

// follow returns the columns that a clue picks. It leaves out any with a tenth of the best one's values.
func (l layout) follow(clue clue, width int) (columns []int) {
	values, most := make(map[int]int), 0
	for c := range width {
		if clue.heading != nil && (c >= len(l.header) || !clue.heading(l.header[c])) {
			continue
		}
		if clue.value != nil && (len(l.body()) > 0 || clue.heading == nil) {
			values[c] = l.countValues(c, clue.value)
			if values[c] <= 0 {
				continue
			}
		}
		columns = append(columns, c)
		most = max(most, values[c])
	}
	return slices.DeleteFunc(columns, func(c int) bool { return 10*values[c] < most })
}

// countValues counts those in a column. Where any text may be one, figures count against.
func (l layout) countValues(column int, isValue cellTest) (values int) {
	for _, row := range l.body() {
		switch cell := Cell(row, column); {
		case len(row) < 2 && l.typical != nil: // a note below the table
		case isValue(cell):
			values++
		case l.content.isValue == nil && hasDigit(cell):
			values--
		}
	}
	return values
}
