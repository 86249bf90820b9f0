package e2e

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/paulmach/orb/encoding/mvt"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

var rigMap = atlas.MapID{Geography: "localAuthority", BoundaryRelease: "2025-05-uk-bgc-v2"}

func TestClientDescribesAMap(t *testing.T) {
	c, srv := clientAndMock(t)
	ids, _, err := c.MapResources(t.Context())
	require.NoError(t, err)
	assert.Contains(t, ids, rigMap)

	m, _, err := c.MapResource(t.Context(), atlas.MapID{Geography: "localAuthority"})
	require.NoError(t, err)
	assert.Equal(t, rigMap, m.MapID)
	assert.Equal(t, []int{361, 0, 12}, []int{m.AreaCount, m.MinZoom, m.MaxZoom})
	assert.Equal(t, atlas.Box{-7.9, 50, 1.75, 58.75}, m.Bounds)
	assert.Contains(t, m.Attribution, "synthetic")

	tj, _, err := c.TileJSON(t.Context(), rigMap)
	require.NoError(t, err)
	assert.Equal(t, []string{srv.URL + "/map-resources/localAuthority/2025-05-uk-bgc-v2/tiles/{z}/{x}/{y}.mvt"}, tj.Tiles)
	assert.Equal(t, []atlas.VectorLayer{{ID: m.Layer, Fields: map[string]string{"code": "String", "name": "String"}}}, tj.VectorLayers)
	assert.Equal(t, m.Bounds, tj.Bounds)
	assert.Equal(t, m.MaxZoom, tj.MaxZoom)
}

func TestClientVerifiesMapFiles(t *testing.T) {
	c, srv := clientAndMock(t)
	content := map[atlas.Format][]byte{atlas.PMTiles: bytes.Repeat([]byte("PMTiles 3 "), 500), atlas.GeoParquet: bytes.Repeat([]byte("PAR1"), 500)}
	require.NoError(t, srv.AddMapFile(mockserver.MapFile{Geography: "localAuthority", Data: content[atlas.PMTiles]}))
	require.NoError(t, srv.AddMapFile(mockserver.MapFile{Geography: "localAuthority", Tier: "low", Data: content[atlas.GeoParquet]}))
	m, _, err := c.MapResource(t.Context(), rigMap)
	require.NoError(t, err)
	_, err = m.OutlineFile(atlas.GeoParquet, atlas.DetailHigh)
	require.ErrorIs(t, err, atlas.ErrNotFound)
	outlines, err := m.OutlineFile(atlas.GeoParquet, atlas.DetailLow)
	require.NoError(t, err)

	for _, f := range []atlas.File{m.Archive, outlines} {
		name := filepath.Join(t.TempDir(), "map")
		srv.Inject(mockserver.Fault{Body: mockserver.Corrupt, Count: 1})
		_, err := c.DownloadFile(t.Context(), f, name, atlas.DownloadOptions{})
		require.ErrorIs(t, err, atlas.ErrCorrupt)
		require.NoFileExists(t, name)

		_, err = c.DownloadFile(t.Context(), f, name, atlas.DownloadOptions{})
		require.NoError(t, err)
		saved, err := os.ReadFile(name)
		require.NoError(t, err)
		assert.Equal(t, content[f.Format], saved)
	}
}

func TestClientTilesMatchTheJoinTable(t *testing.T) {
	c, _ := clientAndMock(t)
	table, _, err := c.JoinTable(t.Context(), rigMap, atlas.JoinQuery{Measure: "dwellings", Period: "2021"})
	require.NoError(t, err)
	assert.Equal(t, []int{340, 21}, []int{len(table.Values), table.AreasWithoutValue})
	rows := allRows(t, c.Observations(t.Context(), atlas.ObservationQuery{Measure: "dwellings"}))
	assert.Equal(t, atlas.JoinValue{FeatureID: 18, AreaCode: rows[16].AreaCode, Value: rows[16].Value, Status: "observed"}, table.Values[16])

	for _, source := range []atlas.CacheStatus{atlas.CacheMiss, atlas.CacheHit} {
		tile, resp, err := c.Tile(t.Context(), rigMap, 0, 0, 0)
		require.NoError(t, err)
		assert.Equal(t, source, resp.Cache)
		layers, err := mvt.Unmarshal(tile.Data)
		require.NoError(t, err)
		assert.Equal(t, table.Layer, layers[0].Name)
		feature := layers[0].Features[0]
		assert.EqualValues(t, table.Values[0].FeatureID, feature.ID)
		assert.Equal(t, table.Values[0].AreaCode, feature.Properties["code"])

		empty, resp, err := c.Tile(t.Context(), rigMap, 5, 1, 2)
		require.NoError(t, err)
		assert.Equal(t, source, resp.Cache)
		assert.Equal(t, atlas.Tile{Z: 5, X: 1, Y: 2, Data: []byte{}}, empty)
	}
	assert.ErrorIs(t, errorOf(c.Tile(t.Context(), rigMap, 13, 0, 0)), atlas.ErrNotFound)
}

func TestClientFollowsATileToAnotherHost(t *testing.T) {
	c := stubClient(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Host == "odd.invalid" {
			http.Redirect(w, r, "http://tiles.invalid/t", http.StatusTemporaryRedirect)
			return
		}
		assert.Empty(t, r.Header.Get("X-Api-Key"))
		w.Header().Set("Content-Encoding", "gzip") // of nothing
		w.WriteHeader(http.StatusNoContent)
	}, atlas.WithAPIKey("secret-key"))
	tile, _, err := c.Tile(t.Context(), rigMap, 0, 0, 0)
	require.NoError(t, err)
	assert.Empty(t, tile.Data)
}
