package mockserver_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/paulmach/orb/encoding/mvt"
	"github.com/paulmach/orb/encoding/wkb"
	"github.com/paulmach/orb/geojson"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/mockserver"
)

const authorityMap = "map-resources/localAuthority/latest"

func TestEveryMapFileIsAsDescribed(t *testing.T) {
	m := open(t)
	descriptor := m.ok(authorityMap)
	files := append(descriptor.list("data.features"), descriptor.at("data.tiles"))
	require.Len(t, files, 7)
	for _, f := range files {
		body := m.ok(text(walk(f, "href"))).body
		assert.Equal(t, []any{walk(f, "contentHash"), walk(f, "bytes")}, []any{sha(body), float64(len(body))}, walk(f, "href"))
	}

	require.NoError(t, m.AddMapFile(mockserver.MapFile{Geography: "localAuthority", Tier: "low", Data: []byte("mine")}))
	assert.Equal(t, "[low medium low]", m.ok(authorityMap).text("data.features.*.tier"))
	assert.Equal(t, "404", m.get(authorityMap+"/features?tier=full").outcome())
}

func TestOutlineFilesAgreeWithTheAreas(t *testing.T) {
	type row struct {
		ID       int32  `parquet:"id"`
		Code     string `parquet:"code"`
		Geometry []byte `parquet:"geometry"`
	}
	m := open(t)
	collection, err := geojson.UnmarshalFeatureCollection(m.ok(authorityMap + "/features?tier=low&format=geojson").body)
	require.NoError(t, err)
	data := m.ok(authorityMap + "/features?tier=full").body
	rows, err := parquet.Read[row](bytes.NewReader(data), int64(len(data)))
	require.NoError(t, err)
	require.Len(t, rows, 361)
	for i, f := range collection.Features {
		shape, err := wkb.Unmarshal(rows[i].Geometry)
		require.NoError(t, err)
		require.Equal(t, []any{f.ID, f.Properties["code"], f.Geometry}, []any{float64(rows[i].ID), rows[i].Code, shape})
	}

	var one struct{ Data geojson.Feature }
	require.NoError(t, json.Unmarshal(m.ok("areas/localAuthority/latest/"+rows[300].Code+"/geometry").body, &one))
	assert.Equal(t, one.Data.Geometry, collection.Features[300].Geometry)
	assert.Contains(t, string(data), `"primary_column":"geometry"`)
}

func TestTheArchiveHoldsTheTiles(t *testing.T) {
	m := open(t)
	archive := m.ok(authorityMap + ".pmtiles").body
	require.Equal(t, "PMTiles\x03", string(archive[:8]))
	section := func(at int) []byte {
		return archive[binary.LittleEndian.Uint64(archive[at:]):][:binary.LittleEndian.Uint64(archive[at+8:])]
	}
	directory := bytes.NewReader(section(8))
	var numbers []uint64 // the count, and then the ids, runs, lengths and offsets
	for directory.Len() > 0 {
		n, err := binary.ReadUvarint(directory)
		require.NoError(t, err)
		numbers = append(numbers, n)
	}
	count := numbers[0]
	require.EqualValues(t, 1+4*count, len(numbers))
	require.EqualValues(t, 122, numbers[1], "the id that the reference library gives 4/7/4")

	stored, err := mvt.Unmarshal(section(56)[:numbers[1+2*count]])
	require.NoError(t, err)
	served, err := mvt.UnmarshalGzipped(m.ok(authorityMap + "/tiles/4/7/4.mvt").body)
	require.NoError(t, err)
	assert.Equal(t, served, stored)
}
