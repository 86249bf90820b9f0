package console

import (
	"cmp"
	"fmt"
	"time"

	"github.com/vbauerster/cupwriter"
)

// An overlay is the lines that are redrawn in place, below the messages.
type overlay struct {
	screen *cupwriter.Writer
	draw   func(width int) []string
}

// show keeps what draw returns on the terminal, until hide is called.
func (c *Console) show(draw func(width int) []string) (hide func()) {
	o := &overlay{cupwriter.New(c.stderr, true), draw}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.overlay = o

	const interval = 125 * time.Millisecond
	var timer *time.Timer
	timer = time.AfterFunc(interval, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.overlay == o {
			o.paint("")
			timer.Reset(interval)
		}
	})
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		timer.Stop()
		c.overlay, o.draw = nil, func(int) []string { return nil }
		o.paint("")
	}
}

// paint replaces the last frame with a message, if there is one, and a new frame.
func (o *overlay) paint(message string) {
	var width, height int
	if o.screen.IsTerminal() {
		width, height, _ = o.screen.GetTermSize()
	}
	// Some terminals wrap a full line, and none can go back up past the top.
	lines := o.draw(max(cmp.Or(width, 80)-1, 1))
	lines = lines[:min(len(lines), cmp.Or(height, 24)-1)]

	fmt.Fprint(o.screen, "\r", message) // an echoed ^C moves the cursor
	for _, line := range lines {
		fmt.Fprintln(o.screen, line)
	}
	_ = o.screen.Flush(len(lines)) // progress is not worth failing for
}
