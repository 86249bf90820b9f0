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

// grid cuts a box into n cells that are about square, from the south-west.
func grid(b orb.Bound, n int) (cells []orb.Bound) {
	const aspect = 0.6 // of a degree of longitude to one of latitude
	rows := int(math.Round(math.Sqrt(float64(n) * (b.Top() - b.Bottom()) / (b.Right() - b.Left()) / aspect)))
	rows = max(1, min(rows, n))
	for row := range rows {
		cells = append(cells, columns(strip(b, row, rows), share(n, rows, row))...)
	}
	return cells
}

func strip(b orb.Bound, i, n int) orb.Bound {
	b.Min[1], b.Max[1] = Between(b.Bottom(), b.Top(), i, n), Between(b.Bottom(), b.Top(), i+1, n)
	return b
}

// Between returns the point i nths of the way from one coordinate to another.
func Between(from, to float64, i, n int) float64 {
	return Round(from+(to-from)*float64(i)/float64(n), 6)
}

// Round rounds to a number of decimal places.
func Round(f float64, places int) float64 {
	scale := math.Pow10(places)
	return math.Round(f*scale) / scale
}

// MetresPerDegree is the length of a degree of latitude.
const MetresPerDegree = 111_195

// Metres returns the width and height of a box on the ground.
func Metres(b orb.Bound) (width, height float64) {
	width = (b.Right() - b.Left()) * MetresPerDegree * math.Cos(b.Center().Lat()*math.Pi/180)
	return width, (b.Top() - b.Bottom()) * MetresPerDegree
}

func squareMetres(b orb.Bound) float64 {
	width, height := Metres(b)
	return width * height
}
