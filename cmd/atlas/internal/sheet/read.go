// Package sheet reads CSV as spreadsheets save it, and writes CSV that is safe
// for them to open.
package sheet

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrNotUTF8 means that the file's encoding must be named.
var ErrNotUTF8 = errors.New("it is not UTF-8 text")

// Sheet is a file with a column of postcodes.
type Sheet struct {
	Above  [][]string // titles and notes above the header
	Header []string   // nil if there is none
	Rows   [][]string // a blank line is a row with no cells
	Column int        // that has the postcodes
}

// ReadOptions say what cannot be told from a file.
type ReadOptions struct {
	Column   string // a heading, or a number from 1
	Encoding string // a WHATWG label; a byte order mark overrides it
}

// Read reads a file, and finds its separator, its header and its postcodes.
func Read(r io.Reader, opts ReadOptions) (Sheet, error) {
	text, err := decode(r, opts.Encoding)
	if err != nil {
		return Sheet{}, err
	}
	separators := ",;\t|"
	if hint := separatorHint.FindStringSubmatch(text); hint != nil {
		text, separators = text[len(hint[0]):], hint[1]
	}
	if !strings.Contains(text, "\n") || endsInCR.MatchString(text) { // Excel's "CSV (Macintosh)"
		text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	}
	l, err := findLayout(text, separators, opts.Column)
	if err != nil {
		return Sheet{}, err
	}
	rows, err := split(text, l.separator, math.MaxInt)
	if err != nil {
		return Sheet{}, err
	}
	s := Sheet{Above: rows[:l.start], Rows: rows[l.start:], Column: l.columns[0]}
	if l.headed {
		s.Header, s.Rows = s.Rows[0], s.Rows[1:]
	}
	return s, nil
}

// separatorHint is a first line that Excel obeys and does not show.
var separatorHint = regexp.MustCompile(`^"?(?i:sep)=([^"\r\n])"?(\r\n|\r|\n)`)

// endsInCR matches if the first row ends in a bare CR. Cells may still hold LFs.
var endsInCR = regexp.MustCompile(`^(?:"[^"]*"|[^"\r\n])*\r+[^\r\n]`)

func decode(r io.Reader, label string) (string, error) {
	decoder := transform.Transformer(transform.Nop)
	if label != "" {
		e, err := htmlindex.Get(label)
		if err != nil {
			return "", fmt.Errorf("the encoding %q is unknown; try windows-1252, macintosh or utf-16le", label)
		}
		if e != unicode.UTF8 { // whose decoder would hide bad bytes
			decoder = e.NewDecoder()
		}
	}
	text, err := io.ReadAll(transform.NewReader(r, transform.Chain(unicode.BOMOverride(decoder), encoding.UTF8Validator)))
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		err = fmt.Errorf("line %d: %w", strings.Count(string(text), "\n")+1, ErrNotUTF8)
	} else if slices.Contains(text, 0) {
		err = fmt.Errorf("%w, but perhaps utf-16le", ErrNotUTF8)
	}
	return string(text), err
}

// split returns the first rows of text, blank lines included. With an error it
// returns the rows before the fault.
func split(text string, separator rune, most int) (rows [][]string, err error) {
	buffer := bufio.NewReader(nil)
	reader := func(text string) *csv.Reader {
		buffer.Reset(strings.NewReader(text))
		r := csv.NewReader(buffer)
		r.Comma = separator
		return r
	}
	for rest := text; rest != "" && len(rows) < most; {
		line, after, _ := strings.Cut(rest, "\n")
		if line == "" || line == "\r" {
			rows, rest = append(rows, nil), after
			continue
		}
		r := reader(rest)
		row, err := r.Read()
		if errors.Is(err, csv.ErrBareQuote) {
			// It follows a space, or is only a character, as in 5" nails. Such
			// leniency must not run on, and swallow the rows below.
			r = reader(rest)
			r.LazyQuotes, r.TrimLeadingSpace = true, separator != '\t' && strings.Contains(line, string(separator)+` "`)
			if row, err = r.Read(); int(r.InputOffset()) > len(line)+1 {
				err = csv.ErrQuote
			}
		}
		if err != nil {
			return rows, fmt.Errorf("line %d: a quoted cell is not closed properly; double any quote inside one",
				strings.Count(text[:len(text)-len(rest)], "\n")+1)
		}
		rows, rest = append(rows, row), rest[r.InputOffset():]
	}
	return rows, nil
}
