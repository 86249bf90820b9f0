package world

import (
	"math"

	"github.com/paulmach/orb"
)

// share returns the size of part i when total is dealt as evenly as can be.
func share(total, parts, i int) int { return total*(i+1)/parts - total*i/parts }

func columns(b orb.Bound, n int) []orb.Bound {
	cells := make([]orb.Bound, n)
	for i := range cells {
		cells[i] = b
		cells[i].Min[0], cells[i].Max[0] = Between(b.Left(), b.Right(), i, n), Between(b.Left(), b.Right(), i+1, n)
	}
	return cells
}

func strip(b orb.Bound, i, n int) orb.Bound {
	b.Min[1], b.Max[1] = Between(b.Bottom(), b.Top(), i, n), Between(b.Bottom(), b.Top(), i+1, n)
	return b
}

func Between(from, to float64, i, n int) float64 {
	return Round(from+(to-from)*float64(i)/float64(n), 6)
}

func Round(f float64, places int) float64 {
	scale := math.Pow10(places)
	return math.Round(f*scale) / scale
}

const MetresPerDegree = 111_195

// Metres returns the width and height of a box on the ground.
func Metres(b orb.Bound) (width, height float64) {
	return (b.Right() - b.Left()) * MetresPerDegree * math.Cos(b.Center().Lat()*math.Pi/180), (b.Top() - b.Bottom()) * MetresPerDegree
}

func squareMetres(b orb.Bound) float64 {
	width, height := Metres(b)
	return width * height
}
