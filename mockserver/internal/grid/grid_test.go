package grid

import (
	"testing"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/planar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The grid positions are those of cs2cs from PROJ 9.1.1, given the same transformations.
func TestPositionsAgreeWithPROJ(t *testing.T) {
	for _, c := range []struct {
		grid         Grid
		degrees, pos orb.Point
	}{
		{British(), orb.Point{-0.141588, 51.501009}, orb.Point{529089.970, 179645.007}},
		{British(), orb.Point{-5.7, 50.06}, orb.Point{135282.588, 24324.590}},
		{British(), orb.Point{-1.15, 60.15}, orb.Point{447297.006, 1140915.175}},
		{British(), orb.Point{-7.5, 57.6}, orb.Point{71586.829, 869995.427}},
		{British(), orb.Point{1.75, 52.48}, orb.Point{654734.677, 293509.597}},
		{Irish(), orb.Point{-5.93, 54.6}, orb.Point{333825.942, 374388.197}},
		{Irish(), orb.Point{-10.3, 52.1}, orb.Point{42447.391, 96671.274}},
	} {
		assert.Less(t, planar.Distance(c.pos, c.grid.FromWGS84(c.degrees)), 0.002, c)
		assert.Less(t, planar.Distance(c.degrees, c.grid.ToWGS84(c.pos)), 3e-8, c)
	}
}

func TestTheCornersOfAGridConvertBack(t *testing.T) {
	for _, g := range []Grid{British(), Irish()} {
		for _, corner := range g.Bound.ToRing() {
			assert.Less(t, planar.Distance(corner, g.FromWGS84(g.ToWGS84(corner))), 0.001, corner)
		}
	}
}

func TestReferences(t *testing.T) {
	for text, centre := range map[string]orb.Point{
		"SV 0 0":         {5_000, 5_000},
		"TQ 29089 79645": {529_089.5, 179_645.5},
		"NN 166 712":     {216_650, 771_250},
		"HU 47 40":       {447_500, 1_140_500},
	} {
		parsed, ok := ParseSquare(text)
		require.True(t, ok, text)
		assert.Equal(t, centre, parsed.Centre(), text)
		found, ok := SquareAt(centre, parsed.Digits)
		assert.True(t, ok, text)
		assert.Equal(t, text, found.String())
	}
	untidy, _ := ParseSquare(" nn-166712 ")
	assert.Equal(t, "NN 166 712", untidy.String())
	for _, text := range []string{"", "TQ", "TQ 123", "TI 1 1", "AA 1 1", "ZZ 1 1", "TQ 123456 123456"} {
		_, ok := ParseSquare(text)
		assert.False(t, ok, text)
	}
	_, ok := SquareAt(orb.Point{-1, 5}, 3)
	assert.False(t, ok)
}
