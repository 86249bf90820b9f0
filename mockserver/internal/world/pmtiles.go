package world

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/maptile"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
)

// archiveZoom is the one zoom in an archive. A descriptor lists the archive's
// hash, so it must be quick to make, and map libraries enlarge the last zoom anyway.
const archiveZoom = 4

// pmHeader is the header of PMTiles version 3.
type pmHeader struct {
	Magic                        [7]byte
	Version                      uint8
	Root, Metadata, Leaves, Data struct{ Offset, Length uint64 }
	Addressed, Entries, Contents uint64
	Clustered, Compression       uint8
	TileCompression, TileType    uint8
	MinZoom, MaxZoom             uint8
	SouthWest, NorthEast         [2]int32
	CentreZoom                   uint8
	Centre                       [2]int32
}

// PMTiles returns an archive of the release's tiles.
func (r *Release) PMTiles() *content.Body {
	return r.lazy.pmTiles.get(content.PMTiles, func() []byte {
		extent, tiles := r.Extent(), map[uint64][]byte{}
		first, last := maptile.At(extent.LeftTop(), archiveZoom), maptile.At(extent.RightBottom(), archiveZoom)
		for x := first.X; x <= last.X; x++ {
			for y := first.Y; y <= last.Y; y++ {
				t := maptile.New(x, y, archiveZoom)
				if data := r.Tile(t); data != nil {
					tiles[tileID(t)] = data
				}
			}
		}
		return encodePMTiles(tiles, extent)
	})
}

// encodePMTiles writes an uncompressed archive with one directory.
func encodePMTiles(tiles map[uint64][]byte, extent orb.Bound) []byte {
	// A directory holds its entries column by column.
	var ids, runs, lengths, offsets, data []byte
	previous := uint64(0)
	for _, id := range slices.Sorted(maps.Keys(tiles)) {
		ids, runs = binary.AppendUvarint(ids, id-previous), append(runs, 1)
		lengths = binary.AppendUvarint(lengths, uint64(len(tiles[id])))
		offsets = binary.AppendUvarint(offsets, uint64(len(data))+1)
		data, previous = append(data, tiles[id]...), id
	}
	count := uint64(len(tiles))
	directory := slices.Concat(binary.AppendUvarint(nil, count), ids, runs, lengths, offsets)
	metadata := fmt.Appendf(nil,
		`{"attribution":%q,"vector_layers":[{"id":%q,"fields":{"code":"String","name":"String"}}]}`, Note, TileLayer)

	const uncompressed, vectorTiles = 1, 1
	fixed := func(p orb.Point) [2]int32 {
		return [2]int32{int32(math.Round(p.Lon() * 1e7)), int32(math.Round(p.Lat() * 1e7))}
	}
	h := pmHeader{
		Magic: [7]byte([]byte("PMTiles")), Version: 3, Addressed: count, Entries: count, Contents: count,
		Clustered: 1, Compression: uncompressed, TileCompression: uncompressed, TileType: vectorTiles,
		MinZoom: archiveZoom, MaxZoom: archiveZoom, CentreZoom: archiveZoom,
		SouthWest: fixed(extent.Min), NorthEast: fixed(extent.Max), Centre: fixed(extent.Center()),
	}
	h.Root.Offset = uint64(binary.Size(h))
	h.Root.Length = uint64(len(directory))
	h.Metadata.Offset = h.Root.Offset + h.Root.Length
	h.Metadata.Length = uint64(len(metadata))
	h.Data.Offset = h.Metadata.Offset + h.Metadata.Length
	h.Data.Length = uint64(len(data))
	h.Leaves.Offset = h.Data.Offset
	header, _ := binary.Append(nil, binary.LittleEndian, h) // it has a fixed size
	return slices.Concat(header, directory, metadata, data)
}

// tileID numbers the tiles zoom by zoom, along a Hilbert curve.
func tileID(t maptile.Tile) uint64 {
	size := uint64(1) << t.Z
	id, x, y := (size*size-1)/3, uint64(t.X), uint64(t.Y)
	for half := size / 2; half > 0; half /= 2 {
		right, below := x/half%2, y/half%2
		id += half * half * (3*right ^ below)
		if below == 0 {
			if right == 1 {
				x, y = size-1-x, size-1-y
			}
			x, y = y, x
		}
	}
	return id
}
