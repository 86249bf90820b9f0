package sheet

import (
	"bufio"
	"encoding/csv"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Style is how a table is written. The zero value is safe to open.
type Style struct {
	KeepFormulas bool
	BOM          bool
}

// Writer writes CSV in UTF-8, with commas and line feeds.
type Writer struct {
	csv   *csv.Writer
	style Style
	cells []string
}

// NewWriter returns a Writer, which buffers until it is flushed.
func NewWriter(w io.Writer, style Style) *Writer {
	buffer := bufio.NewWriterSize(w, 64<<10)
	if style.BOM {
		_, _ = buffer.WriteRune('\ufeff') // it fits
	}
	return &Writer{csv: csv.NewWriter(buffer), style: style}
}

// Write writes one row.
func (w *Writer) Write(row []string) error {
	w.cells = w.cells[:0]
	for _, cell := range row {
		if !w.style.KeepFormulas && isFormula(cell) {
			cell = "'" + cell
		}
		w.cells = append(w.cells, cell)
	}
	return w.csv.Write(w.cells)
}

// Flush writes what is buffered.
func (w *Writer) Flush() error {
	w.csv.Flush()
	return w.csv.Error()
}

// signedNumber also matches a lone dash, which stands for no number.
var signedNumber = regexp.MustCompile(
	`^(-|[-+][£$€]?[.,]?\d([.,'\p{Zs}]\d{3}|\d)*([.,]\d*)?([eE][-+]?\d+)?\p{Zs}?[%£$€]?)$`)

// isFormula reports whether a spreadsheet might run a cell, rather than show it.
func isFormula(cell string) bool {
	cell = strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	first, _ := utf8.DecodeRuneInString(cell)
	return strings.ContainsRune("=+-@＝＋－＠", first) && !signedNumber.MatchString(cell)
}
