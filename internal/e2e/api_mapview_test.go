package e2e

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/maptile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

var rigView = atlas.MapQuery{Map: rigMap, Box: atlas.Box{-4, 51, 1, 54}, Zoom: 7, Join: atlas.JoinQuery{Measure: "total-jobs", Period: "2024"}}

func rigAddresses(view atlas.MapView) (addresses [][2]int) {
	for _, tile := range view.Tiles {
		addresses = append(addresses, [2]int{tile.X, tile.Y})
	}
	return addresses
}

func TestMapViewFetchesInParallel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const latency = 100 * time.Millisecond
		c, srv := clientAndMock(t)
		srv.Inject(mockserver.Fault{Latency: latency})
		start := time.Now()
		view, err := c.MapView(t.Context(), rigView)
		require.NoError(t, err)
		assert.LessOrEqual(t, time.Since(start), 3*latency)
		assert.Len(t, view.Join.Values, 361)

		var want [][2]int
		first, last := maptile.At(orb.Point{-4, 54}, 7), maptile.At(orb.Point{1, 51}, 7)
		for y := first.Y; y <= last.Y; y++ {
			for x := first.X; x <= last.X; x++ {
				want = append(want, [2]int{int(x), int(y)})
			}
		}
		assert.Equal(t, want, rigAddresses(view))
		assert.Equal(t, len(want)+1, srv.Spent())
		tile, _, err := c.Tile(t.Context(), rigMap, 7, want[1][0], want[1][1])
		require.NoError(t, err)
		assert.Equal(t, tile, view.Tiles[1])
	})
}

func TestMapViewAtTheEdges(t *testing.T) {
	c, _ := clientAndMock(t)
	for box, want := range map[atlas.Box][][2]int{
		{-180, -90, 180, 90}: {{0, 0}, {1, 0}, {0, 1}, {1, 1}},
		{-10, 0, 0, 10}:      {{0, 0}},
		{180, -90, 180, -90}: {{1, 1}},
		{0, 10, 0, 10}:       {{1, 0}},
	} {
		view, err := c.MapView(t.Context(), atlas.MapQuery{Map: rigMap, Box: box, Zoom: 1})
		require.NoError(t, err)
		assert.Equal(t, want, rigAddresses(view), box)
	}
}

func TestMapViewRefusesBeforeItSends(t *testing.T) {
	c, srv := clientAndMock(t)
	world := atlas.Box{-180, -90, 180, 90}
	for _, q := range []atlas.MapQuery{{Box: world, Zoom: 4}, {Box: world, Zoom: 24}, {Box: world, Zoom: 1, MaxTiles: 3}} {
		_, err := c.MapView(t.Context(), q)
		assert.ErrorIs(t, err, atlas.ErrTooLarge)
	}
	for _, q := range []atlas.MapQuery{{Zoom: -1}, {Zoom: 99}, {Box: atlas.Box{1, 0, 0, 0}}} {
		q.Map = rigMap
		_, err := c.MapView(t.Context(), q)
		assert.Error(t, err)
	}
	assert.Empty(t, srv.Requests())

	view, err := c.MapView(t.Context(), atlas.MapQuery{Map: rigMap, Box: world, Zoom: 3})
	require.NoError(t, err)
	assert.Len(t, view.Tiles, 64)
}

func TestMapViewFailsWithAnyPart(t *testing.T) {
	c, srv := clientAndMock(t)
	srv.Inject(mockserver.Fault{Route: "*.mvt", Skip: 2, Count: 1, Status: http.StatusForbidden})
	view, err := c.MapView(t.Context(), rigView)
	assert.ErrorIs(t, err, atlas.ErrForbidden)
	assert.Zero(t, view)
}

func TestMapViewIsOfOneRelease(t *testing.T) {
	c, srv := clientAndMock(t)
	q := rigView
	q.Box = atlas.Box{-1, 52, -1, 52}
	_, err := c.MapView(t.Context(), q)
	require.NoError(t, err)

	srv.Publish()
	srv.ResetLog()
	q.Join.Period = "2023"
	_, err = c.MapView(t.Context(), q)
	require.NoError(t, err)
	assert.Len(t, srv.Requests(), 2, "the cached tile is asked for again")

	split := stubClient(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Atlas-Release", r.URL.Path)
		writePage(w, "{}", "")
	})
	_, err = split.MapView(t.Context(), q)
	assert.ErrorIs(t, err, atlas.ErrReleaseChanged)
}
