package sheet

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
)

const (
	// lookahead is how far beyond its first line a quoted cell may end, and how
	// much of a file decides its layout.
	lookahead   = 1 << 20
	longestLine = 32 << 20
)

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// A window is the next part of a file, in whole lines that end in line feeds.
type window struct {
	source  *bufio.Reader // nil once it has all been read
	text    string
	partial string // the line after those
	line    int    // the number of the first
}

func newWindow(source io.Reader) *window { return &window{source: bufio.NewReader(source), line: 1} }

func (w *window) advance(n int) {
	w.line += strings.Count(w.text[:n], "\n")
	w.text = w.text[n:]
}

// fill reads until the window has a line and the lookahead, or all that is left.
func (w *window) fill() error {
	for w.source != nil && len(w.text)-len(firstLine(w.text)) < lookahead {
		var chunk strings.Builder
		_, err := io.CopyN(&chunk, w.source, int64(max(lookahead, len(w.partial))))
		for err == nil && strings.HasSuffix(chunk.String(), "\r") && chunk.Len() < longestLine {
			_, err = io.CopyN(&chunk, w.source, 1) // so that no line end is split
		}
		text := w.text + w.partial + lineEnds.Replace(chunk.String())
		end := strings.LastIndexByte(text, '\n') + 1
		w.text, w.partial = text[:end], text[end:]
		lineAt := func(offset int) int { return w.line + strings.Count(text[:offset], "\n") }
		switch nul := strings.IndexByte(text, 0); {
		case errors.Is(err, encoding.ErrInvalidUTF8):
			return fmt.Errorf("line %d: %w", lineAt(end), ErrNotUTF8)
		case nul >= 0:
			return fmt.Errorf("line %d has a NUL byte, so %w, but perhaps utf-16le", lineAt(nul), ErrNotUTF8)
		case len(w.partial) > longestLine:
			return fmt.Errorf("line %d is longer than %d MiB", lineAt(end), longestLine>>20)
		case errors.Is(err, io.EOF):
			if w.partial != "" {
				w.text = text + "\n"
			}
			w.source, w.partial = nil, ""
		case err != nil:
			return err
		}
	}
	return nil
}

// firstLine includes the line feed.
func firstLine(text string) string { return text[:strings.IndexByte(text, '\n')+1] }
