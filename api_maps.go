package atlas

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/atlasgo/atlas-go/internal/onerelease"
)

// MapID names the tiles of a boundary release.
type MapID struct {
	Geography       string `json:"geography"`
	BoundaryRelease string `json:"boundaryRelease"` // "" means the latest
}

func (id MapID) route(suffix string, segments ...string) request {
	return route(
		"/map-resources/{geography}/{release}"+suffix,
		append([]string{id.Geography, orLatest(id.BoundaryRelease)}, segments...)...)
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
		f.Format = Format(format)
		f.Release = resp.Release
	}
	m := data.MapResource
	m.Layer = data.Tiles.Layer
	m.MinZoom = data.Tiles.MinZoom
	m.MaxZoom = data.Tiles.MaxZoom
	m.Archive = data.Tiles.File
	m.Outlines = data.Features
	m.Attribution = data.Attribution.Text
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
			t.Tiles[i] = c.t.baseURL.Scheme + "://" + c.t.baseURL.Host + c.rebase(template)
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
	return Tile{Z: z, X: x, Y: y, Data: resp.Body}, resp, nil
}

// JoinQuery picks the values to colour a map with.
type JoinQuery struct {
	Measure    string
	Period     string // by default the latest of the source
	Geography  string // of the measure's source; by default the map's
	CodeYear   int    // likewise; by default the last that is not after the map's year
	Dimensions map[string]string
}

// JoinTable holds a measure's values by tile feature.
type JoinTable struct {
	Period            string      `json:"period"`
	Layer             string      `json:"layer"`
	AreasWithoutValue int         `json:"areasWithoutValue"`
	Values            []JoinValue `json:"values"`
}

// JoinValue is a row of a [JoinTable].
type JoinValue struct {
	FeatureID int     `json:"id"`
	AreaCode  string  `json:"code"`
	Value     float64 `json:"value"`
	Status    string  `json:"status"`
}

// JoinTable returns a measure's values for the features of a map's tiles, for
// 1 token. The map's release must have every code of the source. The server
// does not pick a period, or among several sources: leaving that to the client
// costs up to 2 tokens more.
func (c *Client) JoinTable(ctx context.Context, id MapID, q JoinQuery) (JoinTable, *Response, error) {
	return inOneRelease(ctx, func(ctx context.Context) (JoinTable, *Response, error) { return c.joinTable(ctx, id, q) })
}

func (c *Client) joinTable(ctx context.Context, id MapID, q JoinQuery) (JoinTable, *Response, error) {
	send := func(q JoinQuery) (JoinTable, *Response, error) {
		r := id.route("/join/{measure}", q.Measure).withSeries(q.Geography, q.CodeYear, q.Dimensions).
			with("period", q.Period)
		table, resp, err := fetch[JoinTable](ctx, c, r)
		if err == nil && len(table.Values) == 0 { // the server leaves categories out
			return JoinTable{}, resp, errorf(ErrNotCovered, "atlas: %q has no numbers for this map; "+
				"a categorical measure must be read with Observations", q.Measure)
		}
		return table, resp, err
	}
	var refusal error
	// The server takes both or neither.
	if cmp.Or(q.Period, Latest) != Latest && (q.Geography == "") == (q.CodeYear == 0) {
		table, resp, err := send(q)
		if q.Geography != "" || !errors.Is(err, ErrAmbiguous) {
			return table, resp, err
		}
		refusal = err
	}
	m, _, err := c.Measure(ctx, q.Measure)
	if err == nil {
		q, err = q.settle(m, id)
	}
	if err != nil {
		return JoinTable{}, nil, cmp.Or(refusal, err)
	}
	return send(q)
}

// settle names the source and the period in full. The source is the newest that
// is not after the map, as later codes would not fit it.
func (q JoinQuery) settle(m Measure, id MapID) (JoinQuery, error) {
	q.Geography = cmp.Or(q.Geography, id.Geography)
	matching, err := m.Select(q.Geography, q.CodeYear, asLists(q.Dimensions))
	if err != nil {
		return q, err
	}
	sources := sourceQuery{periods: []string{q.Period}}.filter(matching[0].Sources)
	sources = keep(sources, func(s Source) bool { return len(s.Periods) > 0 })
	if len(sources) == 0 {
		return q, &ChoiceError{
			Subject: m.ID + " by " + q.Geography,
			Field:   "period",
			Given:   q.Period,
			Choices: matching[0].Periods(),
		}
	}
	source := sources[len(sources)-1]
	fits := func(s Source) bool { // a release's id begins with its year
		return strconv.Itoa(s.Geography.CodeYear) <= orLatest(id.BoundaryRelease)
	}
	if i := slices.IndexFunc(sources, fits); i >= 0 {
		source = sources[i]
	}
	q.CodeYear = source.Geography.CodeYear
	q.Period = cmp.Or(orServerDefault(q.Period), source.lastPeriod())
	return q, nil
}

// MapQuery picks what a map shows.
type MapQuery struct {
	Map      MapID
	Box      Box
	Zoom     int
	Join     JoinQuery // left out if it names no measure
	MaxTiles int       // the default is 64
}

// MapView is all that it takes to draw a map, from one release.
type MapView struct {
	Tiles []Tile // row by row from the north-west
	Join  JoinTable
}

// MapView fetches the tiles that cover a box, in parallel, with the values to
// colour them by. A box that needs more than q.MaxTiles gives [ErrTooLarge]
// before anything is sent.
func (c *Client) MapView(ctx context.Context, q MapQuery) (MapView, error) {
	tiles, err := cover(q.Box, q.Zoom, cmp.Or(q.MaxTiles, 64))
	if err != nil {
		return MapView{}, err
	}
	view, err := c.fetchView(ctx, q, tiles)
	if errors.Is(err, ErrReleaseChanged) { // the cache now knows which parts are out of date
		return c.fetchView(ctx, q, tiles)
	}
	return view, err
}

// fetchView gets all its parts from one release, as feature ids hold only within one.
func (c *Client) fetchView(ctx context.Context, q MapQuery, tiles []Tile) (MapView, error) {
	view := MapView{Tiles: make([]Tile, len(tiles))}
	group, ctx := errgroup.WithContext(onerelease.Pin(ctx))
	group.SetLimit(4 * c.t.maxInFlight)
	if q.Join.Measure != "" {
		group.Go(func() (err error) {
			view.Join, _, err = c.JoinTable(ctx, q.Map, q.Join)
			return err
		})
	}
	for i, t := range tiles {
		group.Go(func() (err error) {
			view.Tiles[i], _, err = c.Tile(ctx, q.Map, t.Z, t.X, t.Y)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return MapView{}, err
	}
	return view, nil
}

// cover returns the Web Mercator tiles that a box touches.
func cover(b Box, zoom, most int) ([]Tile, error) {
	const deepest = 24
	if err := b.validate(); err != nil {
		return nil, err
	}
	if zoom < 0 || zoom > deepest {
		return nil, invalidf("atlas: zoom %d is not from 0 to %d", zoom, deepest)
	}
	across := math.Exp2(float64(zoom))
	// span takes two fractions of the map's side. An edge that only meets a tile leaves it out.
	span := func(from, to float64) (first, last int) {
		clamp := func(n float64) int { return int(min(max(n, 0), across-1)) }
		first = clamp(math.Floor(from * across))
		return first, max(first, clamp(math.Ceil(to*across)-1))
	}
	down := func(lat float64) float64 { return 0.5 - math.Asinh(math.Tan(lat*math.Pi/180))/(2*math.Pi) }
	west, east := span(b[0]/360+0.5, b[2]/360+0.5)
	north, south := span(down(b[3]), down(b[1]))
	if n := int64(east-west+1) * int64(south-north+1); n > int64(most) {
		return nil, fmt.Errorf("atlas: the box is %w: it needs %d tiles at zoom %d, and the limit is %d", ErrTooLarge,
			n, zoom, most)
	}
	var tiles []Tile
	for y := north; y <= south; y++ {
		for x := west; x <= east; x++ {
			tiles = append(tiles, Tile{Z: zoom, X: x, Y: y})
		}
	}
	return tiles, nil
}
