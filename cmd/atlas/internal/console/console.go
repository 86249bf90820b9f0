// Package console writes the command's output: data on standard output, messages
// and progress on standard error, and never a control character to a terminal.
package console

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"unicode"

	"golang.org/x/term"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/atlasgo/atlas-go/internal/plain"
)

// ErrClosed means that whoever read the data has stopped, as head does.
var ErrClosed = errors.New("standard output is closed")

// Console is a command's streams.
type Console struct {
	In    io.Reader
	Out   io.Writer // for data, which a file or pipe gets byte for byte
	Quiet bool      // only errors are shown

	OutIsTerminal bool
	errIsTerminal bool
	stderr        io.Writer

	mu      sync.Mutex
	overlay *overlay // while bars are showing
}

// New returns a console on the given streams.
func New(stdin io.Reader, stdout, stderr io.Writer) *Console {
	c := &Console{In: stdin, Out: pipe{stdout}, stderr: stderr, OutIsTerminal: isTerminal(stdout)}
	c.errIsTerminal = isTerminal(stderr) && os.Getenv("TERM") != "dumb"
	if c.OutIsTerminal {
		c.Out = sanitised(c.Out)
	}
	return c
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// sanitised returns a writer that keeps lines and tabs, and replaces whatever
// else a terminal would act on.
func sanitised(w io.Writer) io.Writer {
	return transform.NewWriter(w, transform.Chain(
		runes.Remove(runes.Predicate(func(r rune) bool { return r == '\r' })),
		runes.Map(func(r rune) rune {
			if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
				return unicode.ReplacementChar
			}
			return r
		}),
	))
}

// A pipe tells its own closing apart from that of a connection.
type pipe struct{ io.Writer }

func (p pipe) Write(data []byte) (int, error) {
	const windowsNoData = syscall.Errno(232)
	n, err := p.Writer.Write(data)
	if errors.Is(err, syscall.EPIPE) || runtime.GOOS == "windows" && errors.Is(err, windowsNoData) {
		err = ErrClosed
	}
	return n, err
}

// Say writes one line of message, unless the console is quiet.
func (c *Console) Say(format string, args ...any) {
	if !c.Quiet {
		c.line(fmt.Sprintf(format, args...))
	}
}

// Error writes an error's line, and then any hints.
func (c *Console) Error(err error, hints ...string) {
	c.line("atlas: " + strings.TrimPrefix(err.Error(), "atlas: "))
	for _, hint := range hints {
		c.line("  " + hint)
	}
}

// Logger returns a logger that writes messages at every level.
func (c *Console) Logger() *slog.Logger { return c.logger(slog.LevelDebug) }

// Warner returns a logger that writes only warnings.
func (c *Console) Warner() *slog.Logger { return c.logger(slog.LevelWarn) }

func (c *Console) logger(least slog.Level) *slog.Logger {
	return slog.New(slog.NewTextHandler(logLines{c}, &slog.HandlerOptions{Level: least}))
}

type logLines struct{ c *Console }

func (l logLines) Write(record []byte) (int, error) {
	l.c.line(strings.TrimSuffix(string(record), "\n"))
	return len(record), nil
}

func (c *Console) line(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	text = plain.Text(text) + "\n"
	if c.overlay != nil {
		c.overlay.paint(text)
	} else {
		fmt.Fprint(c.stderr, text)
	}
}
