package atlas

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

// MapID names the tiles of a boundary release.
type MapID struct {
	Geography       string `json:"geography"`
	BoundaryRelease string `json:"boundaryRelease"` // "" means the latest
}

func (id MapID) route(suffix string, segments ...string) request {
	return route("/map-resources/{geography}/{release}"+suffix, append([]string{id.Geography, orLatest(id.BoundaryRelease)}, segments...)...)
}

// MapResource describes the tiles and outline files of a boundary release.
type MapResource struct {
	MapID
	Title       string     `json:"title"`
	AreaCount   int        `json:"areaCount"`
	Bounds      Box        `json:"bounds"`
	Layer       string     `json:"layer"`
	MinZoom     int        `json:"minZoom"`
	MaxZoom     int        `json:"maxZoom"`
	Archive     File       `json:"archive"` // every tile, as PMTiles
	Outlines    []Outlines `json:"outlines"`
	Attribution string     `json:"attribution"`
}

// Outlines is a file with every area's outline.
type Outlines struct {
	File
	Detail Detail `json:"tier"`
}

// OutlineFile returns the outlines in a format and detail, if they are offered so.
func (m MapResource) OutlineFile(format Format, detail Detail) (File, error) {
	for _, o := range m.Outlines {
		if o.Format == format && o.Detail == detail {
			return o.File, nil
		}
	}
	return File{}, fmt.Errorf("%w: the outlines are not offered as %s in %s detail", ErrNotFound, format, detail)
}

// MapResources lists the boundary releases that have tiles.
func (c *Client) MapResources(ctx context.Context) ([]MapID, *Response, error) {
	return fetch[[]MapID](ctx, c, route("/map-resources"))
}

// MapResource describes the tiles and files of one boundary release.
func (c *Client) MapResource(ctx context.Context, id MapID) (MapResource, *Response, error) {
	data, resp, err := fetch[struct {
		MapResource
		Tiles struct {
			File
			Layer            string
			MinZoom, MaxZoom int
		}
		Features    []Outlines
		Attribution struct{ Text string } `json:"attribution"`
	}](ctx, c, id.route(""))
	if err != nil {
		return MapResource{}, resp, err
	}
	tidy := func(f *File) { // the descriptor gives a format its version, as in pmtiles-3
		format, _, _ := strings.Cut(string(f.Format), "-")
		f.Format, f.Release = Format(format), resp.Release
	}
	m := data.MapResource
	m.Layer, m.MinZoom, m.MaxZoom = data.Tiles.Layer, data.Tiles.MinZoom, data.Tiles.MaxZoom
	m.Archive, m.Outlines, m.Attribution = data.Tiles.File, data.Features, data.Attribution.Text
	tidy(&m.Archive)
	for i := range m.Outlines {
		tidy(&m.Outlines[i].File)
	}
	return m, resp, nil
}

// TileJSON describes tiles to a map library. Response.Data holds the whole
// document, out of its envelope and as the server wrote it.
type TileJSON struct {
	Version      string        `json:"tilejson"`
	Name         string        `json:"name"`
	Attribution  string        `json:"attribution"`
	Tiles        []string      `json:"tiles"` // absolute URL templates
	MinZoom      int           `json:"minzoom"`
	MaxZoom      int           `json:"maxzoom"`
	Bounds       Box           `json:"bounds"`
	Center       [3]float64    `json:"center"` // longitude, latitude, zoom
	VectorLayers []VectorLayer `json:"vector_layers"`
}

// VectorLayer is a layer of a [TileJSON].
type VectorLayer struct {
	ID     string            `json:"id"`
	Fields map[string]string `json:"fields"`
}

// TileJSON returns the TileJSON of a boundary release.
func (c *Client) TileJSON(ctx context.Context, id MapID) (TileJSON, *Response, error) {
	t, resp, err := fetch[TileJSON](ctx, c, id.route("/tiles.json"))
	for i, template := range t.Tiles {
		if strings.HasPrefix(template, "/") {
			t.Tiles[i] = c.t.baseURL.Scheme + "://" + c.t.baseURL.Host + template
		}
	}
	return t, resp, err
}

// Tile is a Mapbox Vector Tile.
type Tile struct {
	Z, X, Y int
	Data    []byte // not compressed; empty if nothing lies in the tile
}

// Tile returns one tile.
func (c *Client) Tile(ctx context.Context, id MapID, z, x, y int) (Tile, *Response, error) {
	resp, err := c.call(ctx, id.route("/tiles/{z}/{x}/{y}.mvt", strconv.Itoa(z), strconv.Itoa(x), strconv.Itoa(y)), nil)
	if err != nil {
		return Tile{}, nil, err
	}
	return Tile{z, x, y, resp.Body}, resp, nil
}
