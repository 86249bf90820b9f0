package world

import (
	"math"

	"github.com/paulmach/orb"
)

// cities are where figures peak, so that a choropleth looks like a country.
var cities = []orb.Point{
	{-0.1, 51.5}, {-1.9, 52.5}, {-2.2, 53.5}, {-1.5, 53.8}, {-1.6, 55}, {-4.2, 55.9}, {-3.2, 51.5}, {-5.9, 54.6},
}

// intensity is at least 0 and below 1: mostly nearness to a city, and partly noise.
// Here and wherever figures are made, conversions to float64 stop a compiler from
// fusing operations, which would make the figures differ between processors.
func intensity(salt string, a *Area) float64 {
	return float64(0.8*nearness(a)) + float64(0.2*noise(salt, a))
}

// nearness is 1 in a city, and falls towards 0 away from them.
func nearness(a *Area) float64 {
	centre, least := a.Bound.Center(), math.Inf(1)
	for _, city := range cities {
		dx, dy := centre.X()-city.X(), centre.Y()-city.Y()
		if d := 1 + float64(2*dx*dx) + float64(5*dy*dy); d < least {
			least = d
		}
	}
	return 1 / least
}

// noiseAt is like noise, but depends on where the area is, so that it survives a new code.
func noiseAt(salt uint64, a *Area) float64 {
	place := Scramble("", math.Float64bits(a.Bound.Min[0])^salt) + math.Float64bits(a.Bound.Max[1])
	return float64(Scramble("", place)>>11) / (1 << 53)
}

// noise is at least 0 and below 1, and always the same for a salt and an area.
func noise(salt string, a *Area) float64 {
	return float64(Scramble(salt, uint64(a.Number))>>11) / (1 << 53)
}

// Scramble is FNV-1a over text, starting from seed, with a final mix.
func Scramble(text string, seed uint64) uint64 {
	h := 14695981039346656037 ^ seed*0x9e3779b97f4a7c15
	for i := range len(text) {
		h = (h ^ uint64(text[i])) * 1099511628211
	}
	h = (h ^ h>>32) * 0xd6e8feb86659fd93
	return h ^ h>>32
}
