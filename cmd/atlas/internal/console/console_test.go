package console

import (
	"context"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mattn/go-runewidth"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

func TestATerminalGetsNoControlCharacter(t *testing.T) {
	var screen strings.Builder
	w := sanitised(&screen)
	for _, b := range []byte("é\t\x1b[2J\u009b\u202e\x9b\r\n") { // a character may be split between writes
		_, err := w.Write([]byte{b})
		require.NoError(t, err)
	}
	assert.Equal(t, "é\t\ufffd[2J\ufffd\ufffd\ufffd\n", screen.String())
}

func TestMessagesAreSinglePlainLines(t *testing.T) {
	var stderr strings.Builder
	c := New(nil, io.Discard, &stderr)
	c.Say("a\x1b]0;%s", "b\nc")
	c.Quiet = true
	c.Say("unheard")
	c.Error(errors.New("atlas: d\a"), "e\r")
	assert.Equal(t, "a\ufffd]0;b c\natlas: d\ufffd\n  e \n", stderr.String())
}

func paused(d time.Duration) atlas.Stats {
	return atlas.Stats{Budgets: []atlas.Budget{{Limit: 600, Remaining: 3, Waiting: "pause", Until: time.Now().Add(d)}}}
}

func TestAFrameSaysItAllAtAnyWidth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		job := tally{
			noun: "file", items: 4, done: 1, bytes: 40 << 20, ended: 5 << 20, began: time.Now().Add(-10 * time.Second),
			active: map[string]transfer{"exports/\x1b" + strings.Repeat("人口", 30): {5 << 20, 10 << 20}},
		}
		for width := range 200 {
			lines := job.draw(wrap(status(paused(12*time.Second)), width+1), width+1)
			for _, line := range lines {
				require.LessOrEqual(t, runewidth.StringWidth(line), width+1)
				require.NotContains(t, line, "\x1b")
			}
			if width < 32 {
				continue
			}
			for _, fact := range []string{"1/4 files", "10.0 MiB of 40.0 MiB", "1.0 MiB/s", "30s left", "3/600 tokens", "waiting 12s as the server asked", "50%"} {
				require.Contains(t, strings.Join(lines, "\n"), fact, "at width %d", width+1)
			}
		}
	})
}

// screen returns what a terminal is left showing. It knows only how to go up
// some lines and erase from there.
func screen(output string) string {
	var shown string
	for _, part := range regexp.MustCompile(`(?s)(?:\x1b\[(\d+)A\x1b\[J)?([^\x1b]*)`).FindAllStringSubmatch(output, -1) {
		up, _ := strconv.Atoi(part[1])
		lines := strings.SplitAfter(shown, "\n")
		shown = strings.Join(lines[:max(len(lines)-1-up, 0)], "") + part[2]
	}
	return strings.ReplaceAll(shown, "\r", "")
}

func TestBarsLeaveOnlyTheMessages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var stderr strings.Builder
		c := New(nil, io.Discard, &stderr)
		c.errIsTerminal = true
		p := c.Progress(func() atlas.Stats { return paused(time.Minute) })
		p.Plan(2, "file", 200)
		p.Hold("a.csv", 10, 100)
		p.Hold("b.csv", 50, 100)
		time.Sleep(time.Second)
		c.Say("during")
		p.Done("a.csv", 100, true)
		time.Sleep(time.Second)
		c.Say("at the end")
		p.Stop()
		c.Say("after")
		assert.Contains(t, stderr.String(), "150 B of 200 B")
		assert.Equal(t, "during\nat the end\nafter\n", screen(stderr.String()))
	})
}

func TestWaitsAreReportedSparingly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var stderr strings.Builder
		ctx, cancel := context.WithTimeout(t.Context(), 45*time.Second)
		defer cancel()
		stats := paused(time.Minute)
		New(nil, io.Discard, &stderr).ReportWaits(ctx, func() atlas.Stats { return stats })
		assert.Equal(t, "waiting 59s as the server asked\nwaiting 29s as the server asked\n", stderr.String())
	})
}

func TestBar(t *testing.T) {
	assert.Equal(t, []string{"[----]", "[=---]", "[====]", "[====]", "[----]"},
		[]string{bar(0, 8, 6), bar(3, 8, 6), bar(8, 8, 6), bar(9, 8, 6), bar(0, 0, 6)})
}

func TestWords(t *testing.T) {
	assert.Equal(t, []string{"1 file", "1,002,003 files", "1023 B", "1.5 KiB", "5.0 GiB", "0.3s", "1m2s"}, []string{
		Count(
			1,
			"file",
		),
		Count(1002003, "file"),
		Bytes(1023),
		Bytes(1536),
		Bytes(5 << 30),
		Duration(310 * time.Millisecond),
		Duration(61700 * time.Millisecond),
	})
}
