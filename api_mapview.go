package atlas

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"
)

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

func (c *Client) fetchView(ctx context.Context, q MapQuery, tiles []Tile) (MapView, error) {
	view, answers := MapView{Tiles: make([]Tile, len(tiles))}, make([]*Response, len(tiles)+1)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4 * c.t.maxInFlight)
	if q.Join.Measure != "" {
		group.Go(func() (err error) {
			view.Join, answers[len(tiles)], err = c.JoinTable(ctx, q.Map, q.Join)
			return err
		})
	}
	for i, t := range tiles {
		group.Go(func() (err error) {
			view.Tiles[i], answers[i], err = c.Tile(ctx, q.Map, t.Z, t.X, t.Y)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return MapView{}, err
	}
	// Feature ids hold only within a release. Tiles from another host name none.
	answers = slices.DeleteFunc(answers, func(r *Response) bool { return r == nil || r.Release == "" })
	if slices.ContainsFunc(answers, func(r *Response) bool { return r.Release != answers[0].Release }) {
		return MapView{}, fmt.Errorf("atlas: %w during the map view", ErrReleaseChanged)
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
		return nil, fmt.Errorf("atlas: the box is %w: it needs %d tiles at zoom %d, and the limit is %d", ErrTooLarge, n, zoom, most)
	}
	var tiles []Tile
	for y := north; y <= south; y++ {
		for x := west; x <= east; x++ {
			tiles = append(tiles, Tile{Z: zoom, X: x, Y: y})
		}
	}
	return tiles, nil
}
