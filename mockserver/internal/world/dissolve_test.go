package world

import (
	"math/rand/v2"
	"testing"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/planar"
	"github.com/stretchr/testify/require"
)

// Random cells of a small grid make holes, islands within holes, and parts that touch at a corner.
func TestDissolvingKeepsTheGround(t *testing.T) {
	const size = 7
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var cells []orb.Bound
		filled := map[orb.Point]bool{}
		for i := range size * size {
			corner := orb.Point{float64(i % size), float64(i / size)}
			cell := orb.Bound{Min: corner, Max: orb.Point{corner.X() + 1, corner.Y() + 1}}
			filled[cell.Center()] = random.IntN(10) < 7
			if filled[cell.Center()] {
				cells = append(cells, cell)
			}
		}
		outline := dissolve(cells)
		require.InDelta(t, len(cells), planar.Area(outline), 1e-9)
		for centre, want := range filled {
			require.Equal(t, want, planar.MultiPolygonContains(outline, centre), "%v in %v", centre, outline)
		}
	}
	twoSquares := []orb.Bound{{Max: orb.Point{1, 1}}, {Min: orb.Point{1, 0}, Max: orb.Point{2, 1}}}
	require.Len(t, dissolve(twoSquares)[0][0], 5)
}
