package svgmap

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A class is the areas that share a colour.
type class struct {
	colour, label string
	areas         []Area
}

const noFigure = "#d4d4d4"

// shades are from the viridis scale, which darkens evenly for every kind of colour vision.
var shades = []string{"#fde725", "#5ec962", "#21918c", "#3b528b", "#440154"}

// hues are Okabe and Ito's for colour-blind readers, and then some of Paul Tol's.
var hues = []string{
	"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442",
	"#332288", "#882255", "#999933", "#117733", "#000000",
}

func classify(areas []Area) []class {
	var valued, without []Area
	byCategory := make(map[string][]Area)
	for _, a := range areas {
		switch {
		case a.Figure == nil:
			without = append(without, a)
		case a.Figure.Category != "":
			byCategory[a.Figure.Category] = append(byCategory[a.Figure.Category], a)
		default:
			valued = append(valued, a)
		}
	}
	classes := slices.Concat(quantiles(valued), categories(byCategory))
	if without != nil {
		classes = append(classes, class{colour: noFigure, label: "No figure", areas: without})
	}
	return classes
}

// quantiles gives each shade about as many areas, and equal values one shade.
// The highest come first.
func quantiles(areas []Area) (classes []class) {
	slices.SortStableFunc(areas, func(a, b Area) int { return cmp.Compare(a.Figure.Value, b.Figure.Value) })
	isSame := func(a, b Area) bool { return a.Figure.Value == b.Figure.Value }
	hasFewValues := len(slices.CompactFunc(slices.Clone(areas), isSame)) <= len(shades)
	for left := len(shades); len(areas) > 0; left-- {
		n := max(len(areas)/left, 1)
		if hasFewValues {
			n = 1
		}
		for n < len(areas) && isSame(areas[n-1], areas[n]) {
			n++
		}
		label := formatNumber(areas[0].Figure.Value)
		if !isSame(areas[0], areas[n-1]) {
			label += " to " + formatNumber(areas[n-1].Figure.Value)
		}
		classes = append(classes, class{label: label, areas: areas[:n]})
		areas = areas[n:]
	}
	for i := range classes {
		classes[i].colour = shades[i*(len(shades)-1)/max(len(classes)-1, 1)]
	}
	slices.Reverse(classes)
	return classes
}

// categories gives the commonest the clearest colours.
func categories(areas map[string][]Area) (classes []class) {
	commonestFirst := func(a, b string) int { return cmp.Or(len(areas[b])-len(areas[a]), cmp.Compare(a, b)) }
	for i, category := range slices.SortedFunc(maps.Keys(areas), commonestFirst) {
		colour := fmt.Sprintf("hsl(%d,55%%,65%%)", i*137%360) // about the golden angle, so neighbours differ
		if i < len(hues) {
			colour = hues[i]
		}
		classes = append(classes, class{colour: colour, label: category, areas: areas[category]})
	}
	return classes
}

// formatNumber groups thousands, and rounds a fraction to six significant digits.
func formatNumber(value float64) string {
	size := math.Abs(value)
	decimals := 0
	if size > 0 {
		decimals = max(5-int(math.Floor(math.Log10(size))), 0)
	}
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(size, 'f', decimals, 64), ".")
	for i := len(whole) - 3; i > 0; i -= 3 {
		whole = whole[:i] + "," + whole[i:]
	}
	if value < 0 {
		whole = "−" + whole
	}
	return strings.TrimRight(whole+"."+strings.TrimRight(fraction, "0"), ".")
}
