package mockserver

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/paulmach/orb"
)

// The synthetic map is an outline of the UK drawn in horizontal bands. Each band
// is cut into local authorities, those of England and Wales into wards, and the
// wards into LSOAs. Constituencies cut the same bands differently. So every area
// is a rectangle, and areas nest exactly.

type country struct {
	code, gss                   string
	authorities, constituencies int
	prefixes                    [2]string // of the codes of those two
	south, step                 float64   // where its bands start, and their height
	bands                       [][2]float64
}

var countries = []*country{
	{"GB-ENG", "E92000001", 296, 543, [2]string{"E06", "E14"}, 50, 0.25, [][2]float64{
		{-5.7, -4.8}, {-5.2, -3.5}, {-4.7, -1}, {-4.5, 0.8}, {-4.2, 1.4}, {-2.9, 1.4}, {-2.8, 0.9}, {-2.8, 1.2},
		{-3, 1.6}, {-3, 1.7}, {-3, 1.75}, {-3, 1.3}, {-3, 0.35}, {-3, 0.2}, {-3.05, 0.1}, {-3, -0.1},
		{-3.1, -0.2}, {-3.5, -0.5}, {-3.6, -1.1}, {-3.3, -1.3}, {-2.8, -1.5}, {-2.4, -1.6}, {-2.2, -1.7},
	}},
	{"GB-NIR", "N92000002", 11, 18, [2]string{"N09", "N05"}, 54.1, 0.375, [][2]float64{{-7.9, -5.6}, {-7.8, -5.5}, {-7.3, -6}}},
	{"GB-SCT", "S92000003", 32, 57, [2]string{"S12", "S14"}, 54.75, 0.5, [][2]float64{
		{-5.1, -3.3}, {-4.9, -2.4}, {-5.7, -2.5}, {-6, -2.5}, {-5.9, -2.1}, {-5.8, -1.8}, {-5.5, -3.8}, {-5.1, -3.1},
	}},
	{"GB-WLS", "W92000004", 22, 32, [2]string{"W06", "W07"}, 51.4, 0.35, [][2]float64{
		{-4.3, -3}, {-5.2, -3}, {-4.3, -3}, {-4.1, -3}, {-4.6, -3}, {-4.5, -3},
	}},
}

func (c *country) hasWards() bool { return c.code == "GB-ENG" || c.code == "GB-WLS" }

type geography struct {
	id        string
	title     string
	releases  []string // newest first; they all hold the same areas
	countries []string
	areas     func() []*area // in code order
}

type area struct {
	geography *geography
	number    int // from 1, in code order; the id of its tile feature
	code      string
	name      string
	aliases   []string
	country   *country
	bound     orb.Bound
	parent    *area
}

var (
	wholeUK         = []string{"GB-ENG", "GB-NIR", "GB-SCT", "GB-WLS"}
	englandAndWales = []string{"GB-ENG", "GB-WLS"}

	constituencies = &geography{id: "constituency", title: "constituencies", releases: []string{"2024-07-uk-bgc"}, countries: wholeUK}
	authorities    = &geography{id: "localAuthority", title: "local authorities", releases: []string{"2025-05-uk-bgc-v2", "2023-05-uk-bgc-v2"}, countries: wholeUK}
	lsoas          = &geography{id: "lsoa", title: "LSOAs", releases: []string{"2021-12-ew-bgc-v5"}, countries: englandAndWales}
	wards          = &geography{id: "ward", title: "wards", releases: []string{"2024-12-uk-bgc"}, countries: englandAndWales}

	geographies = []*geography{constituencies, authorities, lsoas, wards}
)

func init() {
	authorities.areas = sync.OnceValue(makeAuthorities)
	constituencies.areas = sync.OnceValue(makeConstituencies)
	wards.areas = sync.OnceValue(makeWards)
	lsoas.areas = sync.OnceValue(makeLSOAs)
}

func findGeography(id string) *geography {
	if i := slices.IndexFunc(geographies, func(g *geography) bool { return g.id == id }); i >= 0 {
		return geographies[i]
	}
	return nil
}

func (g *geography) find(code string) *area {
	areas := g.areas()
	if i, ok := slices.BinarySearchFunc(areas, code, func(a *area, code string) int { return cmp.Compare(a.code, code) }); ok {
		return areas[i]
	}
	return nil
}

// below returns the geography that this one is cut into, or nil.
func (g *geography) below() *geography {
	return map[*geography]*geography{authorities: wards, wards: lsoas}[g]
}

// children returns the areas that a is cut into, which are adjacent in code order.
func (a *area) children() []*area {
	below := a.geography.below()
	if below == nil {
		return nil
	}
	areas := below.areas()
	byParent := func(child *area, number int) int { return cmp.Compare(child.parent.number, number) }
	start, _ := slices.BinarySearchFunc(areas, a.number, byParent)
	end, _ := slices.BinarySearchFunc(areas, a.number+1, byParent)
	return areas[start:end]
}

// touching returns the areas that meet a box, in code order.
func (g *geography) touching(box orb.Bound) []*area {
	var candidates []*area
	switch g {
	case wards, lsoas:
		above := map[*geography]*geography{wards: authorities, lsoas: wards}[g]
		for _, parent := range above.touching(box) {
			candidates = append(candidates, parent.children()...)
		}
	default:
		candidates = g.areas()
	}
	var found []*area
	for _, a := range candidates {
		if a.bound.Intersects(box) {
			found = append(found, a)
		}
	}
	return found
}

// areaList numbers and codes the areas of one geography as they are made.
type areaList struct {
	geography *geography
	areas     []*area
	serial    int
}

func (l *areaList) add(prefix, name string, c *country, bound orb.Bound, parent *area) *area {
	if n := len(l.areas); n > 0 && l.areas[n-1].country != c {
		l.serial = 0
	}
	l.serial++
	a := &area{
		geography: l.geography, number: len(l.areas) + 1, code: fmt.Sprintf("%s%06d", prefix, l.serial),
		name: name, country: c, bound: bound, parent: parent,
	}
	l.areas = append(l.areas, a)
	return a
}

var (
	nameStarts = strings.Fields("Alder Bram Cold Dun Elder Fern Gorse Hazel Ivel Kestrel Lark Marl Nettle Otter Pipit Quill Rowan Sedge Teasel")
	nameEnds   = strings.Fields("beck bourne bridge bury combe dale fell ford gate haven holme hurst mere minster mouth stead thorpe wick wold")
	wardNames  = strings.Fields("Central North South East West Abbey Bridge Castle Common Docks Fields Grange Green Heath Hill Market Mill Park Priory Riverside Station Vale Woods Quay")
)

// townName returns one of 361 made-up names.
func townName(i int) string {
	n := len(nameStarts)
	return nameStarts[i%n] + nameEnds[(i/n+i)%n]
}

func makeAuthorities() []*area {
	list := areaList{geography: authorities}
	for _, c := range countries {
		for _, bound := range c.cut(c.authorities) {
			i := len(list.areas)
			a := list.add(c.prefixes[0], townName(i), c, bound, nil)
			if i%40 == 7 { // some names need quoting in CSV, and have aliases
				a.name, a.aliases = townName(i)+", City of", []string{townName(i), "Dinas " + townName(i) + " â'r Fro"}
			}
		}
	}
	return list.areas
}

func makeConstituencies() []*area {
	list := areaList{geography: constituencies}
	for _, c := range countries {
		for _, bound := range c.cut(c.constituencies) {
			i := len(list.areas)
			list.add(c.prefixes[1], townName(i/2)+[]string{" Borough", " County"}[i%2], c, bound, nil)
		}
	}
	return list.areas
}

func makeWards() []*area {
	const total, parents, rows = 7608, 318, 4
	list, i := areaList{geography: wards}, 0
	for _, parent := range authorities.areas() {
		if !parent.country.hasWards() {
			continue
		}
		n, first := share(total, parents, i), len(list.areas)
		for row := range rows {
			for _, bound := range columns(strip(parent.bound, row, rows), share(n, rows, row)) {
				name := townName(parent.number-1) + " " + wardNames[len(list.areas)-first]
				if len(list.areas) == first && i%10 == 9 { // some names are ambiguous
					name = townName(parent.number - 1)
				}
				list.add(parent.code[:1]+"05", name, parent.country, bound, parent)
			}
		}
		i++
	}
	return list.areas
}

func makeLSOAs() []*area {
	const total = 35672
	list, parents := areaList{geography: lsoas}, wards.areas()
	for i, parent := range parents {
		n := share(total, len(parents), i)
		for row := range n {
			list.add(parent.code[:1]+"01", parent.name+" "+"ABCDE"[row:row+1], parent.country, strip(parent.bound, row, n), parent)
		}
	}
	return list.areas
}

// cut divides a country into n rectangles, giving wider bands more of them.
func (c *country) cut(n int) []orb.Bound {
	var total, sofar float64
	for _, band := range c.bands {
		total += band[1] - band[0]
	}
	var cells []orb.Bound
	for i, band := range c.bands {
		sofar += band[1] - band[0]
		south, north := c.south+float64(c.step*float64(i)), c.south+float64(c.step*float64(i+1))
		bound := orb.Bound{Min: orb.Point{band[0], round(south, 6)}, Max: orb.Point{band[1], round(north, 6)}}
		cells = append(cells, columns(bound, int(math.Round(float64(n)*sofar/total))-len(cells))...)
	}
	return cells
}

// share returns the size of part i when total is dealt as evenly as can be.
func share(total, parts, i int) int { return total*(i+1)/parts - total*i/parts }

func columns(b orb.Bound, n int) []orb.Bound {
	cells := make([]orb.Bound, n)
	for i := range cells {
		cells[i] = b
		cells[i].Min[0], cells[i].Max[0] = between(b.Left(), b.Right(), i, n), between(b.Left(), b.Right(), i+1, n)
	}
	return cells
}

func strip(b orb.Bound, i, n int) orb.Bound {
	b.Min[1], b.Max[1] = between(b.Bottom(), b.Top(), i, n), between(b.Bottom(), b.Top(), i+1, n)
	return b
}

func between(from, to float64, i, n int) float64 {
	return round(from+(to-from)*float64(i)/float64(n), 6)
}

func round(f float64, places int) float64 {
	scale := math.Pow10(places)
	return math.Round(f*scale) / scale
}

const metresPerDegree = 111_195

// metres returns the width and height of a box on the ground.
func metres(b orb.Bound) (width, height float64) {
	return (b.Right() - b.Left()) * metresPerDegree * math.Cos(b.Center().Lat()*math.Pi/180), (b.Top() - b.Bottom()) * metresPerDegree
}

func squareMetres(b orb.Bound) float64 {
	width, height := metres(b)
	return width * height
}
