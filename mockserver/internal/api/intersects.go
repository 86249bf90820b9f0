package api

import (
	"cmp"
	"strings"

	"github.com/paulmach/orb"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// BBox returns the query's box, which must lie on the globe and have its corners in order.
func (c *Call) BBox() (orb.Bound, error) {
	text, err := c.required("bbox")
	if err != nil {
		return orb.Bound{}, err
	}
	n, ok := decimals(strings.Split(text, ",")...)
	if !ok || len(n) != 4 || !onGlobe(n[0], n[1]) || !onGlobe(n[2], n[3]) || n[0] >= n[2] || n[1] >= n[3] {
		return orb.Bound{}, invalidQuery("bbox must be west,south,east,north in plain decimal degrees, " +
			"with west below east and south below north.")
	}
	return orb.Bound{Min: orb.Point{n[0], n[1]}, Max: orb.Point{n[2], n[3]}}, nil
}

type boxMatch struct {
	areaName
	Relation       string          `json:"relation"`
	BoundingBox    [4]float64      `json:"boundingBox"`
	GeometrySource geometrySource  `json:"geometrySource"`
	Generalisation *simplified     `json:"generalisation,omitempty"`
	Geometry       *world.Geometry `json:"geometry,omitempty"`
}

type intersectionPage struct {
	BBox [4]float64 `json:"bbox"`
	side
	ReleaseSelection string `json:"releaseSelection,omitempty"`
	Matched          int    `json:"matched"`
	Returned         int    `json:"returned"`
	Limit            int    `json:"limit"`
	Truncated        bool   `json:"truncated"`
	RelationRule     string `json:"relationRule"`
	Geometry         string `json:"geometry,omitempty"`
	*detail
	Matches []boxMatch `json:"matches"`
}

func (c *Call) intersects() (*Reply, error) {
	box, boxErr := c.BBox()
	geography, geographyErr := c.required("geography")
	r, releaseErr := c.findRelease(geography, strings.TrimPrefix(c.query.Get("release"), geography+"/"))
	tier, tierErr := c.detail()
	size := pageSize{fallback: 200, most: 1000}
	limit, limitErr := c.limit(size)
	if err := cmp.Or(boxErr, geographyErr, releaseErr, tierErr, limitErr); err != nil {
		return nil, err
	}
	all := r.Touching(box)
	page, next, err := paginate(c, all, size)
	if err != nil {
		return nil, err
	}

	data := intersectionPage{
		BBox:         world.Corners(box),
		side:         sideOf(r),
		Matched:      len(all),
		Returned:     len(page),
		Limit:        limit,
		Truncated:    next != "",
		RelationRule: "An area is within the box if none of it lies outside.",
		Matches:      make([]boxMatch, len(page)),
	}
	if cmp.Or(c.query.Get("release"), "latest") == "latest" {
		data.ReleaseSelection = latestPolicy
	}
	if c.query.Has("tier") {
		data.detail = &tier
	} else {
		data.Geometry = "Give a tier to get outlines."
	}
	for i, a := range page {
		m := boxMatch{
			areaName: areaNameOf(r, a), Relation: "overlaps", BoundingBox: world.Corners(a.Bound),
			GeometrySource: wgs84,
		}
		if box.Contains(a.Bound.Min) && box.Contains(a.Bound.Max) {
			m.Relation = "within"
		}
		if data.detail != nil {
			m.Generalisation = new(simplifiedOf(a))
			m.Geometry = world.GeometryOf(a.Polygons())
		}
		data.Matches[i] = m
	}
	reply, err := c.okPage(data, next)
	reply.Header = c.nextLink(next)
	return reply, err
}
