// Package svgmap draws figures for areas of the UK as a shaded map.
package svgmap

import (
	"bufio"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/internal/plain"
)

// A Map is everything in a picture.
type Map struct {
	Title, Subtitle string
	Warning         string // shown in red below those
	Unit            string
	Notes           []string // in small print below
	Areas           []Area
}

// An Area is a shape, with a figure or without.
type Area struct {
	Name   string
	Shape  Shape
	Figure *Figure
}

// A Figure is a value, unless it has a category.
type Figure struct {
	Value    float64
	Category string
	Partial  bool
}

// The layout, in pixels.
const (
	width      = 860
	margin     = 24
	mapWidth   = 580
	mapHeight  = 720 // at most
	legendLeft = 2*margin + mapWidth
	legendRow  = 22
)

const (
	ink        = "#222222"
	faintInk   = "#555555"
	warningInk = "#a02000"
	hatching   = "url(#partial)"
)

// crowded is the number of areas above which white borders would hide the fills.
const crowded = 2000

// Write writes the map as SVG.
func (m Map) Write(w io.Writer) error {
	frame, ok := fit(m.Areas, mapWidth, mapHeight)
	if !ok {
		return errors.New("there are no outlines to draw")
	}
	classes := classify(m.Areas)
	heading := m.heading()
	legend := m.legend(classes)
	notes := m.smallPrint()
	top := margin + heightOf(heading) + margin
	bottom := top + max(frame.height, legendRow*len(legend)) + margin/2
	height := bottom + heightOf(notes) + margin

	out := bufio.NewWriter(w)
	fmt.Fprintf(out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d"`+
		` font-family="sans-serif" aria-label="%s">`+"\n", width, height, escape(m.Title))
	fmt.Fprintln(out, `<rect width="100%" height="100%" fill="#ffffff"/>`)
	writeLines(out, heading, margin)
	m.writeAreas(out, classes, frame, top)
	writeLegend(out, legend, top)
	writeLines(out, notes, bottom)
	fmt.Fprintln(out, "</svg>")
	return out.Flush()
}

func (m Map) writeAreas(out *bufio.Writer, classes []class, f frame, top int) {
	writeHatching(out, "partial", unitsPerPixel)
	fmt.Fprintf(out, `<g transform="translate(%d %d) scale(%g)" fill-rule="evenodd" stroke-linejoin="round"`+
		` stroke-width="%d">`+"\n", margin, top, 1.0/unitsPerPixel, unitsPerPixel/2)
	for _, c := range classes {
		border := "#ffffff"
		if len(m.Areas) > crowded {
			border = c.colour
		}
		fmt.Fprintf(out, `<g fill="%s" stroke="%s">`+"\n", c.colour, border)
		for _, a := range c.areas {
			path := f.path(a.Shape)
			hover := escape(a.Name + ": " + m.describe(a.Figure))
			fmt.Fprintf(out, `<path d="%s"><title>%s</title></path>`+"\n", path, hover)
			if a.isPartial() {
				fmt.Fprintf(out, `<path d="%s" fill="%s" pointer-events="none"/>`+"\n", path, hatching)
			}
		}
		fmt.Fprintln(out, "</g>")
	}
	fmt.Fprintln(out, "</g>")
}

func (a Area) isPartial() bool { return a.Figure != nil && a.Figure.Partial }

// writeHatching defines a pattern of light and dark stripes, which shows on any fill.
func writeHatching(out io.Writer, id string, pixel int) {
	fmt.Fprintf(out, `<defs><pattern id="%s" width="%d" height="%[2]d" patternUnits="userSpaceOnUse"`+
		` patternTransform="rotate(45)"><rect width="%[3]d" height="%[2]d" fill="#ffffff"/>`+
		`<rect x="%[3]d" width="%[3]d" height="%[2]d" fill="%[4]s"/></pattern></defs>`+"\n",
		id, 5*pixel, pixel, faintInk)
}

func (m Map) describe(f *Figure) string {
	switch {
	case f == nil:
		return "no figure"
	case f.Category != "":
		return f.Category
	}
	text := strings.TrimSpace(formatNumber(f.Value) + " " + m.Unit)
	if f.Partial {
		text += " (partial)"
	}
	return text
}

// A key is a line of the legend. One with no fill is a heading.
type key struct{ fill, text string }

func (m Map) legend(classes []class) (keys []key) {
	for _, text := range wrap(m.Unit, (width-legendLeft-margin)*2/15) {
		keys = append(keys, key{text: text})
	}
	for _, c := range classes {
		keys = append(keys, key{fill: c.colour, text: c.label})
	}
	if slices.ContainsFunc(m.Areas, Area.isPartial) {
		keys = append(keys, key{fill: "url(#partial-key)", text: "Partial sum"})
	}
	return keys
}

func writeLegend(out io.Writer, keys []key, top int) {
	writeHatching(out, "partial-key", 1)
	fmt.Fprintf(out, `<g id="legend" font-size="13" fill="%s">`+"\n", ink)
	for i, k := range keys {
		y := top + i*legendRow
		if k.fill == "" {
			fmt.Fprintf(out, `<text x="%d" y="%d" font-weight="bold">%s</text>`+"\n", legendLeft, y+13, escape(k.text))
			continue
		}
		fmt.Fprintf(out, `<rect x="%d" y="%d" width="16" height="16" fill="%s"/><text x="%d" y="%d">%s</text>`+"\n",
			legendLeft, y, k.fill, legendLeft+24, y+13, escape(k.text))
	}
	fmt.Fprintln(out, "</g>")
}

// A line is text that runs across the picture.
type line struct {
	text, colour string
	size         int
}

func (l line) height() int { return l.size * 3 / 2 }

func (m Map) heading() []line {
	return slices.Concat(lines(m.Title, ink, 20), lines(m.Subtitle, faintInk, 14), lines(m.Warning, warningInk, 14))
}

func (m Map) smallPrint() (all []line) {
	for _, note := range m.Notes {
		all = append(all, lines(note, faintInk, 11)...)
	}
	return all
}

// lines allows each letter 0.6 of its size, which few fonts exceed on average.
func lines(text, colour string, size int) (all []line) {
	for _, text := range wrap(text, (width-2*margin)*10/(size*6)) {
		all = append(all, line{text: text, colour: colour, size: size})
	}
	return all
}

func heightOf(all []line) (height int) {
	for _, l := range all {
		height += l.height()
	}
	return height
}

func writeLines(out io.Writer, all []line, y int) {
	for _, l := range all {
		fmt.Fprintf(out, `<text x="%d" y="%d" font-size="%d" fill="%s">%s</text>`+"\n",
			margin, y+l.size, l.size, l.colour, escape(l.text))
		y += l.height()
	}
}

// wrap breaks text between words, into lines of about so many letters.
func wrap(text string, letters int) (all []string) {
	for word := range strings.FieldsSeq(text) {
		if last := len(all) - 1; last >= 0 && len(all[last])+1+len(word) <= letters {
			all[last] += " " + word
		} else {
			all = append(all, word)
		}
	}
	return all
}

func escape(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(plain.Text(text))) // a Builder never fails
	return escaped.String()
}
