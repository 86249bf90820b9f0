package world

import (
	"math/rand/v2"
	"testing"

	"github.com/paulmach/orb"
	"github.com/stretchr/testify/require"
)

// What random triangles share with a square frame is checked against a count of points.
func TestOverlapsOfPolygons(t *testing.T) {
	const side = 60
	random := rand.New(rand.NewPCG(1, 2))
	for range 30 {
		corner := func() orb.Point { return orb.Point{random.Float64(), 50 + random.Float64()} }
		start := corner()
		triangle := orb.MultiPolygon{{{start, corner(), corner(), start}}}
		unit := orb.Bound{Min: orb.Point{0, 50}, Max: orb.Point{1, 51}}
		frame := orb.MultiPolygon{{unit.Pad(-0.1).ToRing(), unit.Pad(-0.3).ToRing()}}
		a, b := &Area{Bound: frame.Bound(), shape: frame}, &Area{Bound: triangle.Bound(), shape: triangle}
		both := 0.0
		for i := range side * side {
			if p := (orb.Point{
				(float64(i%side) + random.Float64()) / side, 50 + (float64(i/side)+random.Float64())/side,
			}); a.Holds(p) && b.Holds(p) {
				both++
			}
		}
		require.InDelta(t, both/side/side, OverlapOf(a, b).Shares[0]*a.squareDegrees(), 0.005, triangle)
	}
}
