package main

import (
	"bytes"
	"fmt"
	"time"

	"github.com/atlasgo/atlas-go/internal/sim"
)

const (
	left, top       = 44, 84
	width, height   = 144, 150 // of a panel
	gap             = 18
	span            = 260 * time.Second
	served, refused = "#1b6ca8", "#d1402f"
)

// draw gives each peer a panel with its running totals of answers and refusals.
func draw(c sim.Case, results []sim.Result) []byte {
	var b bytes.Buffer
	text := func(x, y int, style, format string, args ...any) {
		fmt.Fprintf(&b, "<text x=\"%d\" y=\"%d\" %s>%s</text>\n", x, y, style, fmt.Sprintf(format, args...))
	}
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="11" fill="#222">`+"\n",
		left+len(results)*(width+gap), top+height+66)
	b.WriteString(`<rect width="100%" height="100%" fill="#fff"/>` + "\n")
	text(left, 24, `font-size="15" font-weight="bold"`, "%d calls from 64 goroutines, against a bucket of %.0f that refills at %.0f a second",
		c.Calls, c.Policy.Capacity, c.Policy.Refill)
	text(left, 43, "", `Running totals of <tspan fill=%q font-weight="bold">calls served</tspan> and of `+
		`<tspan fill=%q font-weight="bold">requests refused</tspan>, in simulation`, served, refused)
	for _, n := range []int{0, c.Calls / 2, c.Calls} {
		text(left-6, top+height-height*n/c.Calls+4, `text-anchor="end" fill="#666"`, "%d", n)
	}

	for i, r := range results {
		x := left + i*(width+gap)
		text(x, top-10, `font-size="12" font-weight="bold"`, "%s", peers[i].name)
		fmt.Fprintf(&b, `<rect x="%d" y="%d" width="%d" height="%d" fill="#f4f5f7"/>`+"\n", x, top, width, height)
		for _, at := range []time.Duration{0, 120 * time.Second, 240 * time.Second} {
			text(x+int(width*at/span), top+height+15, `text-anchor="middle" fill="#666"`, "%.0f s", at.Seconds())
		}
		for _, colour := range []string{served, refused} {
			fmt.Fprintf(&b, `<polyline fill="none" stroke=%q stroke-width="2" points="%s"/>`+"\n", colour, totals(r.Events, colour == refused, x, c.Calls))
		}
		text(x, top+height+36, fmt.Sprintf("fill=%q", served), "%d served in %.0f s", c.Calls-r.Failures, r.Ratio*c.Floor().Seconds())
		text(x, top+height+52, fmt.Sprintf("fill=%q", refused), "%d refused, %d lost", r.Refusals, r.Failures)
	}
	b.WriteString("</svg>\n")
	return b.Bytes()
}

// totals returns a running total's points, until it leaves the panel.
func totals(events []sim.Event, refusals bool, x, most int) []byte {
	points := fmt.Appendf(nil, "%d,%d", x, top+height)
	n, drawn := 0, time.Duration(0)
	for i, e := range events {
		if e.Refused == refusals {
			n++
		}
		last := n == most || i == len(events)-1
		if last || e.At-drawn > 2*time.Second || events[i+1].At-e.At > 2*time.Second {
			points = fmt.Appendf(points, " %.1f,%.1f", float64(x)+width*e.At.Seconds()/span.Seconds(), top+height-height*float64(n)/float64(most))
			drawn = e.At
		}
		if last || e.At > span {
			break
		}
	}
	return points
}
