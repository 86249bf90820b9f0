// Package sheet reads CSV as spreadsheets and public registers save it, and
// writes CSV that is safe for a spreadsheet to open.
package sheet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"net/http"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The faults that the user can get round.
var (
	ErrNotUTF8   = errors.New("it is not UTF-8 text")
	ErrQuote     = errors.New("a quoted cell is not closed properly; double any quote inside one")
	ErrSeparator = errors.New("more than one character could be the separator")
	ErrWorkbook  = errors.New("this is a workbook: save the sheet as CSV")
)

// Sheet is a file with one column of interest. Its rows stay in the file.
type Sheet struct {
	Above  [][]string // titles and notes above the header
	Header []string   // nil if there is none
	Column int        // that was looked for
	Width  int        // of the longest row
	Count  int        // of the rows that are not blank

	// HeaderIsGuess says that no heading was recognised, so the header may be the first row of data.
	HeaderIsGuess bool

	// DoubtfulLine is the first line, if any, where a quoted cell holds both a
	// line break and a separator, as it would if stray quotes enclosed rows.
	DoubtfulLine int

	file    io.ReaderAt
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
func Read(file io.ReaderAt, content Content, opts ReadOptions) (*Sheet, error) {
	separators, err := opts.separators()
	if err != nil {
		return nil, err
	}
	s := &Sheet{file: file}
	s.decoder, err = opts.decoder()
	if err != nil {
		return nil, err
	}
	if err := s.findTable(separators, content, opts); err != nil {
		return nil, err
	}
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

// findTable sets all that the start of the file decides.
func (s *Sheet) findTable(separators string, content Content, opts ReadOptions) error {
	if isWorkbook(s.file) {
		return ErrWorkbook
	}
	head := s.open()
	if err := head.fill(); err != nil {
		return err
	}
	if hint := separatorHint.FindStringSubmatch(head.text); hint != nil {
		head.advance(len(hint[0]))
		separators = hint[1]
	}
	l, err := findLayout(likelySamples(*head, separators, opts.NoQuotes), content, opts)
	if err != nil {
		return err
	}
	s.Above = l.rows[:l.start]
	s.Header = l.header
	s.Column = l.columns[0]
	s.Width = max(len(s.Header), s.Column+1)
	s.HeaderIsGuess = l.header != nil && l.content.likeness(l.header) == 0
	s.start = l.lines[len(l.rows)-len(l.body())]
	s.dialect = l.dialect
	s.dialect.width = len(l.rows[l.start])
	s.dialect.column = s.Column
	s.dialect.isValue = content.isValue
	return nil
}

// isWorkbook reports whether a file begins as .xlsx and .ods files do, or as .xls files do.
func isWorkbook(file io.ReaderAt) bool {
	start := make([]byte, 512)
	n, _ := file.ReadAt(start, 0) // the next read reports any error
	return http.DetectContentType(start[:n]) == "application/zip" || bytes.HasPrefix(start, []byte("\xd0\xcf\x11\xe0"))
}

// Find returns the column that has a number from 1, or a heading.
func (s *Sheet) Find(column string) (int, error) {
	if c, ok := numbered(column, s.Width); ok {
		return c, nil
	}
	for _, clue := range (Content{}).named(column).clues {
		switch columns := (layout{header: s.Header}).follow(clue, s.Width); {
		case len(columns) == 1:
			return columns[0], nil
		case len(columns) > 1:
			return 0, ambiguous(column, s.Header, columns)
		}
	}
	return 0, &ColumnError{Problem: fmt.Sprintf("it has no column %q", column), Headings: s.Header}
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
		w := s.open()
		var err error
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

func (s *Sheet) open() *window {
	return newWindow(transform.NewReader(io.NewSectionReader(s.file, 0, math.MaxInt64), s.decoder))
}

// separatorHint is a first line that Excel obeys and does not show.
var separatorHint = regexp.MustCompile(`^"?(?i:sep)=([^"\n])"?\n`)

func (o ReadOptions) separators() (string, error) {
	switch {
	case o.Separator == "":
		return string(noSeparator) + usualSeparators, nil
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
