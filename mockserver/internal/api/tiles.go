package api

import (
	"net/http"

	"github.com/paulmach/orb/maptile"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
)

func (c *Call) maxZoom() int {
	if c.tierLimit > 0 {
		return 16
	}
	return 12
}

// TileAddress returns the tile that the path names. One that cannot exist is
// not found in the Atlas profile, and out of bounds in the Tiered one.
func (c *Call) TileAddress() (maptile.Tile, error) {
	z, zOK := WholeNumber(c.vars["z"])
	x, xOK := WholeNumber(c.vars["x"])
	y, yOK := WholeNumber(c.vars["y"])
	if !zOK || !xOK || !yOK {
		return maptile.Tile{}, NewProblem(http.StatusBadRequest, "Invalid Tile", "z, x and y must be whole numbers.")
	}
	if z <= c.maxZoom() && max(x, y) < 1<<z {
		return maptile.New(uint32(x), uint32(y), maptile.Zoom(z)), nil
	}
	const rule = "Tiles stop at zoom %d, and x and y must exist at their zoom."
	if c.tierLimit > 0 {
		return maptile.Tile{}, NewProblem(http.StatusBadRequest, "Invalid Tile", rule, c.maxZoom())
	}
	return maptile.Tile{}, notFound(rule, c.maxZoom())
}

func (c *Call) tile() (*Reply, error) {
	r, err := c.release()
	if err != nil {
		return nil, err
	}
	t, err := c.TileAddress()
	if err != nil {
		return nil, err
	}
	data := r.Tile(t)
	if data == nil {
		return &Reply{Status: http.StatusNoContent}, nil
	}
	return &Reply{Body: content.New(content.Tile, data)}, nil
}
