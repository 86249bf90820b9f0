package console

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/plain"
)

const (
	shortestBar, longestBar = 8, 40
	mostFileBars            = 8
	gap                     = "  "
)

// draw returns lines that fit the width: the whole job, those on the server, and each
// file that is on its way.
func (t tally) draw(server []string, width int) []string {
	lines := append(t.totals(width), server...)
	names := slices.Sorted(maps.Keys(t.active))
	for _, name := range names[:min(len(names), mostFileBars)] {
		lines = append(lines, t.active[name].draw(plain.Text(name), width))
	}
	for i, line := range lines {
		lines[i] = runewidth.Truncate(line, width, "…")
	}
	return lines
}

func (t tally) totals(width int) []string {
	if t.noun == "" {
		return []string{"working out what to fetch"}
	}
	parts := []string{Number(t.done) + "/" + Count(t.items, t.noun)}
	current, total := int64(t.done), int64(t.items)
	elapsed := time.Since(t.began).Seconds()
	if t.bytes > 0 {
		current, total = t.ended, t.bytes
		for _, f := range t.active {
			current += f.held
		}
		parts = append(parts, Bytes(current)+" of "+Bytes(total))
		if elapsed > 0 {
			parts = append(parts, Bytes(int64(float64(current)/elapsed))+"/s")
		}
	}
	// Bytes hold up large files and tokens small ones, so go by the slower.
	share := float64(current) / float64(total)
	if t.done > 0 && t.items > mostFileBars {
		share = min(share, float64(t.done)/float64(t.items))
	}
	if share > 0 && elapsed >= 1 {
		left := time.Duration(elapsed * (1 - share) / share * float64(time.Second))
		parts = append(parts, left.Round(time.Second).String()+" left")
	}

	// The bar's size must not follow the text's, or it would jitter.
	const textWidth = 60
	if room := width - textWidth; room >= shortestBar {
		return []string{bar(current, total, min(room, longestBar)) + " " + strings.Join(parts, gap)}
	}
	return append([]string{bar(current, total, min(width, longestBar))}, wrap(parts, width)...)
}

func status(stats atlas.Stats) []string {
	b := budgetOf(stats)
	parts := []string{"no budget stated"}
	if b.Limit > 0 {
		parts[0] = Number(max(b.Remaining, 0)) + "/" + Count(b.Limit, "token")
	}
	if why := waiting(b); why != "" {
		parts = append(parts, why)
	}
	if stats.Retried > 0 {
		parts = append(parts, Number(int(stats.Retried))+" retried")
	}
	return parts
}

func (f transfer) draw(name string, width int) string {
	figures := fmt.Sprintf(" %3d%%", 100*f.held/max(f.size, 1))
	if width >= 70 {
		figures = " " + bar(f.held, f.size, 16) + figures + fmt.Sprintf(" of %10s", Bytes(f.size))
	}
	room := max(min(width-len(gap)-len(figures), 64), 1)
	return gap + runewidth.FillRight(runewidth.Truncate(name, room, "…"), room) + figures
}

// bar draws a share as [===---], in that many columns.
func bar(current, total int64, width int) string {
	inside := max(width-2, 0)
	full := int(int64(inside) * min(current, total) / max(total, 1))
	return "[" + strings.Repeat("=", full) + strings.Repeat("-", inside-full) + "]"
}

// wrap joins parts into as few lines as fit.
func wrap(parts []string, width int) []string {
	lines := []string{parts[0]}
	for _, part := range parts[1:] {
		if last := &lines[len(lines)-1]; len(*last)+len(gap)+len(part) <= width {
			*last += gap + part
		} else {
			lines = append(lines, part)
		}
	}
	return lines
}
