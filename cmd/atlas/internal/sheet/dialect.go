package sheet

import (
	"fmt"
	"slices"
	"strings"
)

// A dialect is how a file's lines divide into cells. Package csv will not do:
// many registers never quote a cell, yet have quotes in their text, and it
// would refuse those rows or join them.
type dialect struct {
	separator string
	noQuotes  bool

	// What a row looks like, once that is known.
	width   int
	column  int
	isValue cellTest // in that column; may be nil
}

// A record is a row, and where it began.
type record struct {
	cells    []string
	line     int
	doubtful bool // see Sheet.DoubtfulLine
}

// next takes a row from a window that is not empty.
func (d dialect) next(w *window) (record, error) {
	r, line := record{line: w.line}, firstLine(w.text)
	if d.noQuotes || !strings.Contains(line, `"`) {
		w.advance(len(line))
		r.cells = d.split(line)
		return r, nil
	}
	cells, size, stray := d.parse(w.text)
	if (size > len(line) || len(cells) < d.width) && d.areRows(w.text[:size]) {
		cells, size = d.split(line), len(line)
	}
	if stray && d.width > 0 && len(cells) != d.width && d.separatorIsPunctuation() {
		return r, fmt.Errorf("line %d: %w", r.line, ErrQuote)
	}
	w.advance(size)
	r.cells = cells
	r.doubtful = size > len(line) && slices.ContainsFunc(cells, func(cell string) bool {
		return strings.Contains(cell, "\n") && (strings.Contains(cell, d.separator) || d.width == 1)
	})
	return r, nil
}

// split divides a line at every separator.
func (d dialect) split(line string) []string {
	if line == "\n" {
		return nil
	}
	return strings.Split(line[:len(line)-1], d.separator)
}

// parse reads a row with quoted cells, and returns its size. A quote that opens
// a cell and is not closed at the end of one is stray, and is taken as text.
func (d dialect) parse(text string) (cells []string, size int, stray bool) {
	cells = make([]string, 0, d.width)
	for rest := text; ; rest = rest[len(d.separator):] {
		inside, opened := strings.CutPrefix(d.trim(rest), `"`)
		cell, after, closed := "", "", false
		if opened {
			cell, after, closed = d.cutQuoted(inside)
		}
		if !closed {
			end := strings.IndexAny(rest, d.separator+"\n")
			cell, after, stray = rest[:end], rest[end:], stray || opened
		}
		cells, rest = append(cells, cell), after
		if rest[0] == '\n' {
			return cells, len(text) - len(rest) + 1, stray
		}
	}
}

// cutQuoted returns a cell up to its closing quote, and the text after that.
func (d dialect) cutQuoted(text string) (cell, after string, closed bool) {
	for end := 0; ; end += 2 {
		i := strings.IndexByte(text[end:], '"')
		if i < 0 {
			return "", "", false
		}
		end += i
		if text[end+1] != '"' {
			after = d.trim(text[end+1:])
			closed = after[0] == '\n' || strings.HasPrefix(after, d.separator)
			return strings.ReplaceAll(text[:end], `""`, `"`), after, closed
		}
	}
}

// trim drops the spaces that some files have around a quoted cell.
func (d dialect) trim(text string) string {
	if d.separator == " " {
		return text
	}
	return strings.TrimLeft(text, " ")
}

// areRows reports whether text that reads as one row is rather a row to each
// line, with quotes that only happen to pair up.
func (d dialect) areRows(text string) bool {
	values, allFit := 0, d.width > 1
	for line := range strings.Lines(text) {
		cells := d.split(line)
		fits := len(cells) == d.width
		allFit = allFit && (fits || cells == nil)
		if fits && d.column < d.width && d.isValue != nil && d.isValue(cells[d.column]) {
			values++
		}
	}
	return allFit && (values > 1 || !d.separatorIsPunctuation())
}

// separatorIsPunctuation reports whether text is likely to have the separator
// in it, and so to need quoting.
func (d dialect) separatorIsPunctuation() bool { return strings.ContainsAny(d.separator, ",; ") }
