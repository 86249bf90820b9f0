package sheet

import (
	"regexp"
	"slices"
	"strings"
)

// A table is a sample that is searched for some content.
type table struct {
	*sample
	content Content
	typical []string // a row of its data
}

func newTable(s *sample, content Content) table {
	t := table{sample: s, content: content}
	isText := func(row []string) bool { return filled(row) < 2 || t.isProse(row) }
	rows := slices.DeleteFunc(slices.Clone(s.rows), isText)
	if len(rows) > 0 {
		t.typical = rows[len(rows)*3/4] // well below any facts above the header
	}
	return t
}

func (t table) isProse(row []string) bool { return !t.spaced && isProse(row) }

// isTitle reports whether a row is blank, or is one piece of text above or below a wider table.
func (t table) isTitle(row []string) bool {
	return Blank(row) || t.typical != nil && (Blank(row[1:]) || t.isProse(row))
}

var year = regexp.MustCompile(`^\s*(19|20)\d\d([-/]\d\d)?\s*$`)

// isData reports whether a row has a value, or has figures where a header has words or years.
func (t table) isData(row []string) bool {
	isValue := t.content.isValue
	if isValue != nil && (len(row) > 1 || t.typical == nil) && slices.ContainsFunc(row, isValue) {
		return true
	}
	lead := 0
	for c, below := range t.typical {
		switch cell := Cell(row, c); {
		case strings.TrimSpace(cell) == "":
			lead += count(isValue != nil && isValue(below))
		case !hasDigit(below), year.MatchString(cell):
		case hasDigit(cell):
			lead++
		default:
			lead -= count(isValue == nil || !isValue(below))
		}
	}
	return lead > 0 && !t.isTitle(row)
}

// firstData returns the first row that looks like data. If none does, it is the
// one after a header or, in a plain list, the first of all.
func (t table) firstData() int {
	if r := slices.IndexFunc(t.rows, t.isData); r >= 0 {
		return r
	}
	return slices.IndexFunc(t.rows, func(row []string) bool { return !t.isTitle(row) }) + count(t.typical != nil)
}

// findHeader returns the header's row, or -1. It is above the data, or else it
// names the column and is no lower than the first of the fullest rows.
func (t table) findHeader() int {
	data, fullest := t.firstData(), 0
	for r, row := range t.rows {
		if filled(row) > filled(t.rows[fullest]) {
			fullest = r
		}
	}
	header, best := -1, []int(nil)
	for r, row := range t.rows[:max(data, fullest+1)] {
		likeness, inTable := t.content.likeness(row), !t.isTitle(row)
		rank := []int{ // the weightiest first
			count(likeness > 0 && inTable || likeness == 2 && filled(row) > 1),
			count(inTable),
			count(r < data),
			min(filled(row), filled(t.typical)),
			likeness,
		}
		if (likeness > 0 || inTable && r < data) && slices.Compare(rank, best) > 0 {
			header, best = r, rank
		}
	}
	return header
}
