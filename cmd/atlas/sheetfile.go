package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/atlasgo/atlas-go/cmd/atlas/internal/sheet"
)

// sheetFlags say how to read the user's own CSV, and how to write it back.
type sheetFlags struct {
	read  sheet.ReadOptions
	style sheet.Style
}

func (f *sheetFlags) register(cmd *cobra.Command, noun string) {
	flags := cmd.Flags()
	flags.StringVarP(&f.read.Column, "column", "c", "",
		"the `HEADING` or number of the column of "+noun+" (default found from the file)")
	flags.StringVar(&f.read.Encoding, "encoding", "",
		"the file's `ENCODING`, such as windows-1252 (default UTF-8, or as its byte order mark says)")
	flags.StringVar(&f.read.Separator, "separator", "",
		"the `CHARACTER` between cells, or tab (default found from the file)")
	flags.BoolVar(&f.read.NoQuotes, "no-quotes", false, "take every quote in the file as text")
	flags.BoolVar(&f.read.NoHeader, "no-header", false, "take the first row as data")
	styleFlags(cmd, &f.style)
	onlyOnce(cmd, "", "column")
}

const separatorHint = "--separator names the character between its cells."

// open opens a file, or with "-" standard input.
func (a *app) open(name string) (source io.Reader, done func(), err error) {
	if name == "-" {
		return a.In, func() {}, nil
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, nil, usageError(err)
	}
	return file, func() { file.Close() }, nil
}

// withSheet reads a file, and passes it to use. A pipe is copied to disk first.
func (a *app) withSheet(
	name string, content sheet.Content, opts sheet.ReadOptions, use func(*sheet.Sheet) error,
) error {
	source, done, err := a.open(name)
	if err != nil {
		return err
	}
	defer done()
	file, ok := source.(*os.File)
	if !ok || !isRereadable(file) {
		file, err = os.CreateTemp("", "atlas-*")
		if err != nil {
			return err
		}
		_ = os.Remove(file.Name()) // on Unix the open file lives on, and a kill leaves nothing
		defer os.Remove(file.Name())
		defer file.Close()
		if _, err := io.Copy(file, source); err != nil {
			return err
		}
	}
	s, err := sheet.Read(file, content, opts)
	if err != nil {
		return sheetError(name, "--column", err)
	}
	if s.DoubtfulLine > 0 {
		const warning = "%s: line %d: a quoted cell runs over several lines, and is read as part of one row"
		a.Error(fmt.Errorf(warning, name, s.DoubtfulLine), "If each line is a row, use --no-quotes.")
	}
	return use(s)
}

// isRereadable reports whether a file is at its start, and can be read again.
func isRereadable(file *os.File) bool {
	offset, err := file.Seek(0, io.SeekCurrent)
	info, statErr := file.Stat()
	return err == nil && statErr == nil && offset == 0 && info.Mode()&os.ModeCharDevice == 0
}

// sheetError names the flag that gets round a fault in a file.
func sheetError(name, columnFlag string, err error) error {
	var hints []string
	column, ok := errors.AsType[*sheet.ColumnError](err)
	switch {
	case ok && len(column.Headings) > 1:
		hints = []string{fmt.Sprintf("Name one with %s: %.300s", columnFlag, strings.Join(column.Headings, ", "))}
	case ok, errors.Is(err, sheet.ErrSeparator):
		hints = []string{separatorHint}
	case errors.Is(err, sheet.ErrNotUTF8):
		hints = []string{"Name its encoding, as in --encoding windows-1252, or save it as CSV UTF-8."}
	case errors.Is(err, sheet.ErrQuote):
		hints = []string{"If the file never quotes a cell, use --no-quotes."}
	}
	return usageError(fmt.Errorf("%s: %w", name, err), hints...)
}
