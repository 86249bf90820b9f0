package world

import (
	"math"
	"strings"

	"github.com/paulmach/orb"
)

// The synthetic map is an outline of the UK drawn in horizontal bands. Each band
// is cut into local authorities, those of England and Wales into wards, and the
// wards into LSOAs. Constituencies cut the same bands differently. So every area
// is a rectangle, and areas nest exactly.

// A Country is one of the four, and the bands that draw it.
type Country struct {
	Code, GSS, Name             string
	authorities, constituencies int
	prefixes                    [2]string // of the codes of those two
	south, step                 float64   // where its bands start, and their height
	bands                       [][2]float64
}

func countries() []*Country {
	return []*Country{
		{"GB-ENG", "E92000001", "England", 296, 543, [2]string{"E06", "E14"}, 50, 0.25, [][2]float64{
			{-5.7, -4.8}, {-5.2, -3.5}, {-4.7, -1}, {-4.5, 0.8}, {-4.2, 1.4}, {-2.9, 1.4}, {-2.8, 0.9}, {-2.8, 1.2},
			{-3, 1.6}, {-3, 1.7}, {-3, 1.75}, {-3, 1.3}, {-3, 0.35}, {-3, 0.2}, {-3.05, 0.1}, {-3, -0.1},
			{-3.1, -0.2}, {-3.5, -0.5}, {-3.6, -1.1}, {-3.3, -1.3}, {-2.8, -1.5}, {-2.4, -1.6}, {-2.2, -1.7},
		}},
		{
			"GB-NIR", "N92000002", "Northern Ireland", 11, 18, [2]string{"N09", "N05"}, 54.1, 0.375,
			[][2]float64{{-7.9, -5.6}, {-7.8, -5.5}, {-7.3, -6}},
		},
		{"GB-SCT", "S92000003", "Scotland", 32, 57, [2]string{"S12", "S14"}, 54.75, 0.5, [][2]float64{
			{-5.1, -3.3}, {-4.9, -2.4}, {-5.7, -2.5}, {-6, -2.5}, {-5.9, -2.1}, {-5.8, -1.8}, {-5.5, -3.8},
			{-5.1, -3.1},
		}},
		{"GB-WLS", "W92000004", "Wales", 22, 32, [2]string{"W06", "W07"}, 51.4, 0.35, [][2]float64{
			{-4.3, -3}, {-5.2, -3}, {-4.3, -3}, {-4.1, -3}, {-4.6, -3}, {-4.5, -3},
		}},
	}
}

// CountryByGSS returns the country with a code such as E92000001, or nil.
func CountryByGSS(code string) *Country {
	for _, c := range countries() {
		if c.GSS == code {
			return c
		}
	}
	return nil
}

func (c *Country) hasWards() bool { return c.Code == "GB-ENG" || c.Code == "GB-WLS" }

// cut divides a country into n rectangles, giving wider bands more of them.
func (c *Country) cut(n int) []orb.Bound {
	var total, sofar float64
	for _, band := range c.bands {
		total += band[1] - band[0]
	}
	var cells []orb.Bound
	for i, band := range c.bands {
		sofar += band[1] - band[0]
		south, north := c.south+float64(c.step*float64(i)), c.south+float64(c.step*float64(i+1))
		bound := orb.Bound{Min: orb.Point{band[0], Round(south, 6)}, Max: orb.Point{band[1], Round(north, 6)}}
		cells = append(cells, columns(bound, int(math.Round(float64(n)*sofar/total))-len(cells))...)
	}
	return cells
}

// Which countries a release or a source covers.
var (
	WholeUK         = []string{"GB-ENG", "GB-NIR", "GB-SCT", "GB-WLS"}
	englandAndWales = []string{"GB-ENG", "GB-WLS"}
)

var (
	nameStarts = strings.Fields("Alder Bram Cold Dun Elder Fern Gorse Hazel Ivel Kestrel " +
		"Lark Marl Nettle Otter Pipit Quill Rowan Sedge Teasel")
	nameEnds = strings.Fields("beck bourne bridge bury combe dale fell ford gate haven " +
		"holme hurst mere minster mouth stead thorpe wick wold")
	wardNames = strings.Fields("Central North South East West Abbey Bridge Castle Common Docks " +
		"Fields Grange Green Heath Hill Market Mill Park Priory Riverside Station Vale Woods Quay")
)

// townName returns one of 361 made-up names.
func townName(i int) string {
	n := len(nameStarts)
	return nameStarts[i%n] + nameEnds[(i/n+i)%n]
}

const cityTitle = ", City of"

// authorityName names a local authority. Some names need quoting in CSV, and have aliases.
func authorityName(i int) (name string, aliases []string) {
	if i%40 == 7 {
		return townName(i) + cityTitle, []string{townName(i), "Dinas " + townName(i) + " â'r Fro"}
	}
	return townName(i), nil
}
