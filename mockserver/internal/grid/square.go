package grid

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/paulmach/orb"
)

// A Square is a cell of the British grid, as a reference such as "SE 29 33" names it.
type Square struct {
	Digits      int // of each coordinate, from 1 for 10 km to 5 for 1 m
	east, north int // of its south-west corner, in metres
}

// MaxDigits is the number of digits in each half of a reference to the metre.
const MaxDigits = 5

// The letters fill a 5 by 5 block in rows from the north-west. The first of a
// reference picks a square of 500 km, and the second one of 100 km within it.
const (
	letters     = "ABCDEFGHJKLMNOPQRSTUVWXYZ"
	side        = 5
	lettered    = 100_000 // metres
	firstColumn = 10      // of 100 km squares west of the false origin
	lastRow     = 19      // and north of it
)

var reference = regexp.MustCompile(`^([A-HJ-Z])([A-HJ-Z])((?:[0-9]{2}){1,5})$`)

// ParseSquare reads a grid reference in any case, with or without spaces and hyphens.
func ParseSquare(text string) (Square, bool) {
	parts := reference.FindStringSubmatch(strings.ToUpper(strings.Join(strings.Fields(strings.ReplaceAll(text, "-",
		" ")), "")))
	if parts == nil {
		return Square{}, false
	}
	major := strings.Index(letters, parts[1])
	minor := strings.Index(letters, parts[2])
	s := Square{Digits: len(parts[3]) / 2}
	east, _ := strconv.Atoi(parts[3][:s.Digits]) // they are digits
	north, _ := strconv.Atoi(parts[3][s.Digits:])
	s.east = (major%side*side+minor%side-firstColumn)*lettered + east*s.Size()
	s.north = (lastRow-major/side*side-minor/side)*lettered + north*s.Size()
	return s, s.east >= 0 && British().Bound.Contains(s.Centre())
}

// SquareAt returns the square that holds a position, if the lettered grid reaches it.
func SquareAt(at orb.Point, digits int) (Square, bool) {
	s := Square{Digits: digits}
	s.east = int(at.X()) / s.Size() * s.Size()
	s.north = int(at.Y()) / s.Size() * s.Size()
	return s, at.X() >= 0 && at.X() < 7*lettered && at.Y() >= 0 && at.Y() < 13*lettered
}

// Size returns the length of a side in metres.
func (s Square) Size() int { return int(math.Pow10(MaxDigits - s.Digits)) }

// Centre returns the position that stands for the square.
func (s Square) Centre() orb.Point {
	half := float64(s.Size()) / 2
	return orb.Point{float64(s.east) + half, float64(s.north) + half}
}

// Radius returns the distance from the centre to a corner, in metres.
func (s Square) Radius() float64 { return float64(s.Size()) / math.Sqrt2 }

func (s Square) String() string {
	east, north := s.east+firstColumn*lettered, s.north+side*lettered // now both are positive
	column, row := east/lettered, lastRow+side-north/lettered
	return fmt.Sprintf("%c%c %0*d %0*d", letters[row/side*side+column/side], letters[row%side*side+column%side],
		s.Digits, east%lettered/s.Size(), s.Digits, north%lettered/s.Size())
}
