package atlas

import "context"

// NeighbourQuery picks the area whose neighbours are wanted.
type NeighbourQuery struct {
	Area    AreaID
	Corners bool // include areas that meet it only at a point
}

// Neighbour is an area that touches another of its release.
type Neighbour struct {
	Area
	Touch            string  `json:"touch"`            // "edge" or "point"
	SharedBorder     float64 `json:"sharedBorderM"`    // in metres
	ShareOfPerimeter float64 `json:"shareOfPerimeter"` // of the area asked about
}

// AreaNeighbours returns the areas next to an area, for 5 tokens.
func (c *Client) AreaNeighbours(ctx context.Context, q NeighbourQuery) ([]Neighbour, *Response, error) {
	data, resp, err := fetch[struct {
		BoundaryReleaseID
		Neighbours []Neighbour
	}](ctx, c, q.Area.route("/neighbours").withIf(q.Corners, "touches", "any"))
	for i, n := range data.Neighbours {
		data.Neighbours[i].Area = data.area(n.Area)
	}
	return data.Neighbours, resp, err
}

// OverlapQuery picks two areas, of any geographies and releases.
type OverlapQuery struct {
	First, Second AreaID
}

// Overlap is the ground that two areas share.
type Overlap struct {
	First  Area `json:"first"`
	Second Area `json:"second"`
	// Relation is that of the first to the second: "disjoint", "boundary-only",
	// "overlaps", "within", "contains", "same-extent" or "indeterminate".
	Relation      string  `json:"relation"`
	Area          float64 `json:"areaM2"` // in square metres
	ShareOfFirst  float64 `json:"shareOfFirst"`
	ShareOfSecond float64 `json:"shareOfSecond"`
}

// AreaOverlap measures how two areas overlap, for 5 tokens.
func (c *Client) AreaOverlap(ctx context.Context, q OverlapQuery) (Overlap, *Response, error) {
	second := q.Second.Geography + "/" + orLatest(q.Second.BoundaryRelease) + "/" + q.Second.Code
	data, resp, err := fetch[struct {
		First, Second Area
		Relation      string
		Overlap       Overlap
	}](ctx, c, q.First.route("/overlap").with("place", second))
	o := data.Overlap
	o.First, o.Second, o.Relation = data.First, data.Second, data.Relation
	return o, resp, err
}
