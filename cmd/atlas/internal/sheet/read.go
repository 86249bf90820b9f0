// Package sheet reads CSV as spreadsheets and public registers save it, and
// writes CSV that is safe for a spreadsheet to open.
package sheet

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The faults that an option may get round.
var (
	ErrNotUTF8 = errors.New("it is not UTF-8 text")
	ErrQuote   = errors.New("a quoted cell is not closed properly; double any quote inside one")
)

// Sheet is a file with one column of interest. Its rows stay in the file.
type Sheet struct {
	Above  [][]string // titles and notes above the header
	Header []string   // nil if there is none
	Column int        // that was looked for
	Width  int        // of the longest row
	Count  int        // of the rows that are not blank

	// DoubtfulLine is the first line, if any, where a quoted cell holds both a
	// line break and a separator, as it would if stray quotes enclosed rows.
	DoubtfulLine int

	file    io.ReadSeeker
	decoder transform.Transformer
	dialect dialect
	start   int // the line of the first row
}

// ReadOptions say what cannot be told from a file.
type ReadOptions struct {
	Column    string // a heading, or a number from 1
	Encoding  string // a WHATWG label; a byte order mark overrides it
	Separator string // one character, or "tab"
	NoQuotes  bool   // a quote is a character like any other
	NoHeader  bool
}

// Read finds a file's separator, its header and its column of some content,
// and checks that every row can be read.
func Read(file io.ReadSeeker, content Content, opts ReadOptions) (*Sheet, error) {
	separators, err := opts.separators()
	if err != nil {
		return nil, err
	}
	s := &Sheet{file: file}
	s.decoder, err = opts.decoder()
	if err != nil {
		return nil, err
	}
	head, err := s.open()
	if err == nil {
		err = head.fill()
	}
	if err != nil {
		return nil, err
	}
	if hint := separatorHint.FindStringSubmatch(head.text); hint != nil {
		head.advance(len(hint[0]))
		separators = hint[1]
	}
	l, err := findLayout(*head, separators, content, opts)
	if err != nil {
		return nil, err
	}
	s.Above, s.Header, s.Column, s.start = l.above(), l.header(), l.columns[0], l.firstLine()
	s.Width = max(len(s.Header), s.Column+1)
	s.dialect = l.dialect
	s.dialect.width, s.dialect.column, s.dialect.isValue = l.usualWidth(), s.Column, content.is
	for r, err := range s.records() {
		if err != nil {
			return nil, err
		}
		s.Width = max(s.Width, len(r.cells))
		if !Blank(r.cells) {
			s.Count++
		}
		if r.doubtful && s.DoubtfulLine == 0 {
			s.DoubtfulLine = r.line
		}
	}
	return s, nil
}

// Find returns the column that has a heading, or a number from 1.
func (s *Sheet) Find(column string) (int, error) {
	if c := slices.IndexFunc(s.Header, func(h string) bool { return squash(h) == squash(column) }); c >= 0 {
		return c, nil
	}
	if n, _ := strconv.Atoi(column); n >= 1 && n <= s.Width {
		return n - 1, nil
	}
	return 0, &ColumnError{fmt.Sprintf("it has no column %q", column), s.Header}
}

// Rows reads the rows below the header. A blank line is a row with no cells. A
// cell that is kept should be cloned, as it is part of a large buffer.
func (s *Sheet) Rows() iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		for r, err := range s.records() {
			if !yield(r.cells, err) {
				return
			}
		}
	}
}

func (s *Sheet) records() iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		w, err := s.open()
		for err == nil {
			err = w.fill()
			if err != nil || w.text == "" {
				break
			}
			if w.line < s.start {
				w.advance(len(firstLine(w.text)))
				continue
			}
			var r record
			r, err = s.dialect.next(w)
			if err == nil && !yield(r, nil) {
				return
			}
		}
		if err != nil {
			yield(record{}, err)
		}
	}
}

func (s *Sheet) open() (*window, error) {
	if _, err := s.file.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	return newWindow(transform.NewReader(s.file, s.decoder)), nil
}

// separatorHint is a first line that Excel obeys and does not show.
var separatorHint = regexp.MustCompile(`^"?(?i:sep)=([^"\n])"?\n`)

func (o ReadOptions) separators() (string, error) {
	switch {
	case o.Separator == "":
		return ",;\t|¬", nil
	case o.Separator == "tab" || o.Separator == `\t`:
		return "\t", nil
	case utf8.RuneCountInString(o.Separator) > 1 || o.Separator == `"` || o.Separator == "\n":
		return "", fmt.Errorf("%q cannot be the separator; give one character, or tab", o.Separator)
	}
	return o.Separator, nil
}

func (o ReadOptions) decoder() (transform.Transformer, error) {
	decoder := transform.Transformer(transform.Nop)
	if o.Encoding != "" {
		e, err := htmlindex.Get(o.Encoding)
		if err != nil {
			return nil, fmt.Errorf("the encoding %q is unknown; try windows-1252, macintosh or utf-16le", o.Encoding)
		}
		if e != unicode.UTF8 { // whose decoder would hide bad bytes
			decoder = e.NewDecoder()
		}
	}
	return transform.Chain(unicode.BOMOverride(decoder), encoding.UTF8Validator), nil
}
