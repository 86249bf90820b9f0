package e2e

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/encoding/mvt"
	"github.com/paulmach/orb/maptile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

var authoritiesMap = atlas.MapID{Geography: "localAuthority", BoundaryRelease: "2025-05-uk-bgc-v2"}

func TestClientDescribesAMap(t *testing.T) {
	c, srv := clientAndMock(t)
	ids, _, err := c.MapResources(t.Context())
	require.NoError(t, err)
	assert.Contains(t, ids, authoritiesMap)

	m, _, err := c.MapResource(t.Context(), atlas.MapID{Geography: "localAuthority"})
	require.NoError(t, err)
	assert.Equal(t, authoritiesMap, m.MapID)
	assert.Equal(t, []int{361, 0, 12}, []int{m.AreaCount, m.MinZoom, m.MaxZoom})
	assert.Equal(t, atlas.Box{-7.9, 50, 1.75, 58.75}, m.Bounds)
	assert.Contains(t, m.Attribution, "synthetic")

	tj, _, err := c.TileJSON(t.Context(), authoritiesMap)
	require.NoError(t, err)
	assert.Equal(t, []string{
		srv.URL + "/map-resources/localAuthority/2025-05-uk-bgc-v2/tiles/{z}/{x}/{y}.mvt",
	}, tj.Tiles)
	assert.Equal(t, []atlas.VectorLayer{{ID: m.Layer, Fields: map[string]string{"code": "String", "name": "String"}}},
		tj.VectorLayers)
	assert.Equal(t, m.Bounds, tj.Bounds)
	assert.Equal(t, m.MaxZoom, tj.MaxZoom)
}

func TestClientVerifiesMapFiles(t *testing.T) {
	c, srv := clientAndMock(t)
	content := map[atlas.Format][]byte{
		atlas.PMTiles:    bytes.Repeat([]byte("PMTiles 3 "), 500),
		atlas.GeoParquet: bytes.Repeat([]byte("PAR1"), 500),
	}
	require.NoError(t, srv.AddMapFile(mockserver.MapFile{Geography: "localAuthority", Data: content[atlas.PMTiles]}))
	require.NoError(t,
		srv.AddMapFile(mockserver.MapFile{Geography: "localAuthority", Tier: "low", Data: content[atlas.GeoParquet]}))
	m, _, err := c.MapResource(t.Context(), authoritiesMap)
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
	table, _, err := c.JoinTable(t.Context(), authoritiesMap, atlas.JoinQuery{Measure: "dwellings", Period: "2021"})
	require.NoError(t, err)
	assert.Equal(t, []int{340, 21}, []int{len(table.Values), table.AreasWithoutValue})
	rows := allRows(t, c.Observations(t.Context(), atlas.ObservationQuery{Measure: "dwellings"}))
	assert.Equal(t,
		atlas.JoinValue{FeatureID: 18, AreaCode: rows[16].AreaCode, Value: rows[16].Value, Status: "observed"},
		table.Values[16])

	for _, source := range []atlas.CacheStatus{atlas.CacheMiss, atlas.CacheHit} {
		tile, resp, err := c.Tile(t.Context(), authoritiesMap, 0, 0, 0)
		require.NoError(t, err)
		assert.Equal(t, source, resp.Cache)
		layers, err := mvt.Unmarshal(tile.Data)
		require.NoError(t, err)
		assert.Equal(t, table.Layer, layers[0].Name)
		feature := layers[0].Features[0]
		assert.EqualValues(t, table.Values[0].FeatureID, feature.ID)
		assert.Equal(t, table.Values[0].AreaCode, feature.Properties["code"])

		empty, resp, err := c.Tile(t.Context(), authoritiesMap, 5, 1, 2)
		require.NoError(t, err)
		assert.Equal(t, source, resp.Cache)
		assert.Equal(t, atlas.Tile{Z: 5, X: 1, Y: 2, Data: []byte{}}, empty)
	}
	assert.ErrorIs(t, errorOf(c.Tile(t.Context(), authoritiesMap, 13, 0, 0)), atlas.ErrNotFound)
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
	tile, _, err := c.Tile(t.Context(), authoritiesMap, 0, 0, 0)
	require.NoError(t, err)
	assert.Empty(t, tile.Data)
}

func mapFile(href, content string) atlas.File {
	return atlas.File{
		Href:        href,
		Format:      atlas.GeoParquet,
		Bytes:       int64(len(content)),
		ContentHash: fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content))),
	}
}

func TestAMapFileOnAnotherOriginIsFetchedWithoutCredentials(t *testing.T) {
	var hosts []string
	c := stubClient(t, func(w http.ResponseWriter, r *http.Request) {
		hosts = append(hosts, r.URL.Host)
		assert.NotContains(t, fmt.Sprint(r.Header), "secret-key")
		fmt.Fprint(w, "tiles")
	}, atlas.WithAPIKey("secret-key"))
	_, err := c.Download(t.Context(), mapFile("https://cdn.invalid/ward.pmtiles", "tiles"), io.Discard,
		atlas.DownloadOptions{})
	require.NoError(t, err)
	assert.Equal(t, []string{"cdn.invalid"}, hosts)
}

func TestOutlineFilesHaveLongerToBegin(t *testing.T) {
	for href, patient := range map[string]bool{
		"/v1/map-resources/lsoa/2021/features?tier=low": true, "/v1/exports/x": false,
	} {
		synctest.Test(t, func(t *testing.T) {
			c, err := atlas.NewClient(atlas.WithBaseURL("http://odd.invalid/v1"), atlas.WithRetries(0),
				atlas.WithBaseTransport(roundTripFunc(func(r *http.Request) (*http.Response, error) {
					select {
					case <-time.After(100 * time.Second): // behind three others
						return &http.Response{
							StatusCode: http.StatusOK,
							Header:     http.Header{},
							Body:       io.NopCloser(strings.NewReader("PAR1")),
						}, nil
					case <-r.Context().Done():
						return nil, r.Context().Err()
					}
				})))
			require.NoError(t, err)
			_, err = c.Download(t.Context(), mapFile(href, "PAR1"), io.Discard, atlas.DownloadOptions{})
			assert.Equal(t, patient, err == nil, "%s: %v", href, err)
		})
	}
}

var jobsView = atlas.MapQuery{
	Map:  authoritiesMap,
	Box:  atlas.Box{-4, 51, 1, 54},
	Zoom: 7,
	Join: atlas.JoinQuery{Measure: "total-jobs", Period: "2024"},
}

func tileAddresses(view atlas.MapView) (addresses [][2]int) {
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
		view, err := c.MapView(t.Context(), jobsView)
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
		assert.Equal(t, want, tileAddresses(view))
		assert.Equal(t, len(want)+1, srv.Spent())
		tile, _, err := c.Tile(t.Context(), authoritiesMap, 7, want[1][0], want[1][1])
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
		view, err := c.MapView(t.Context(), atlas.MapQuery{Map: authoritiesMap, Box: box, Zoom: 1})
		require.NoError(t, err)
		assert.Equal(t, want, tileAddresses(view), box)
	}
}

func TestMapViewRefusesBeforeItSends(t *testing.T) {
	c, srv := clientAndMock(t)
	world := atlas.Box{-180, -90, 180, 90}
	for _, q := range []atlas.MapQuery{
		{Box: world, Zoom: 4}, {Box: world, Zoom: 24}, {Box: world, Zoom: 1, MaxTiles: 3},
	} {
		_, err := c.MapView(t.Context(), q)
		assert.ErrorIs(t, err, atlas.ErrTooLarge)
	}
	for _, q := range []atlas.MapQuery{{Zoom: -1}, {Zoom: 99}, {Box: atlas.Box{1, 0, 0, 0}}} {
		q.Map = authoritiesMap
		_, err := c.MapView(t.Context(), q)
		assert.Error(t, err)
	}
	assert.Empty(t, srv.Requests())

	view, err := c.MapView(t.Context(), atlas.MapQuery{Map: authoritiesMap, Box: world, Zoom: 3})
	require.NoError(t, err)
	assert.Len(t, view.Tiles, 64)
}

func TestMapViewFailsWithAnyPart(t *testing.T) {
	c, srv := clientAndMock(t)
	srv.Inject(mockserver.Fault{Route: "*.mvt", Skip: 2, Count: 1, Status: http.StatusForbidden})
	view, err := c.MapView(t.Context(), jobsView)
	assert.ErrorIs(t, err, atlas.ErrForbidden)
	assert.Zero(t, view)
}

func TestMapViewIsOfOneRelease(t *testing.T) {
	c, srv := clientAndMock(t)
	q := jobsView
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
		writePage(w, `{"values":[{}]}`, "")
	})
	_, err = split.MapView(t.Context(), q)
	assert.ErrorIs(t, err, atlas.ErrReleaseChanged)
}

func TestTileTemplatesAreBelowTheBaseURL(t *testing.T) {
	c := clientOver(t, roundTripFunc(func(*http.Request) (*http.Response, error) {
		w := httptest.NewRecorder()
		writePage(w, `{"tiles":["/v1/map-resources/ward/2024/tiles/{z}/{x}/{y}.mvt","https://cdn.invalid/v1/{z}"]}`, "")
		return w.Result(), nil
	}), atlas.WithBaseURL("http://gateway.invalid/atlas/v1"))
	tiles, _, err := c.TileJSON(t.Context(), authoritiesMap)
	require.NoError(t, err)
	assert.Equal(t, []string{
		"http://gateway.invalid/atlas/v1/map-resources/ward/2024/tiles/{z}/{x}/{y}.mvt", "https://cdn.invalid/v1/{z}",
	}, tiles.Tiles)
}

func TestAJoinOfCategoriesIsNoEmptyTable(t *testing.T) {
	q := atlas.JoinQuery{Measure: "winning-party", Period: "2024"}
	err := errorOf(clientReturning(t, `{"values":[]}`).JoinTable(t.Context(), authoritiesMap, q))
	assert.ErrorIs(t, err, atlas.ErrNotCovered)
}
