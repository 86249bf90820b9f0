package api

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// measuring says how the mock measures shapes.
var measuring = map[string]string{
	"rule": "Shapes are measured on a plane that touches the earth near them.", "limits": world.Note,
}

type neighbour struct {
	areaName
	Touch            string  `json:"touch"`
	SharedBorderM    float64 `json:"sharedBorderM"`
	ShareOfPerimeter float64 `json:"shareOfPerimeter"`
	SharedEdges      int     `json:"sharedEdges"`
	SharedVertices   int     `json:"sharedVertices"`
}

type borderSummary struct {
	PerimeterM       float64 `json:"perimeterM"`
	SharedBorderM    float64 `json:"sharedBorderM"`
	UnsharedBorderM  float64 `json:"unsharedBorderM"`
	PointOnlyTouches int     `json:"pointOnlyTouches"`
}

type neighbourList struct {
	areaEntry
	Touches    string            `json:"touches"`
	Method     map[string]string `json:"method"`
	Border     borderSummary     `json:"border"`
	Neighbours []neighbour       `json:"neighbours"`
}

func (c *Call) areaNeighbours(r *world.Release, a *world.Area) (any, error) {
	touches, err := c.choice("touches", "edge", "any")
	perimeter := a.BorderMetres()
	neighbours, shared, points := []neighbour{}, 0.0, 0
	for _, n := range r.Neighbours(a) {
		touch := "edge"
		if n.Edges == 0 {
			touch = "point"
			points++
		}
		if n.Edges > 0 || touches == "any" {
			neighbours = append(neighbours, neighbour{
				areaName: areaNameOf(r, n.Area), Touch: touch, SharedBorderM: world.Round(n.Metres, 1),
				ShareOfPerimeter: world.Round(n.Metres/perimeter, 6), SharedEdges: n.Edges, SharedVertices: n.Edges + 1,
			})
		}
		shared += n.Metres
	}
	slices.SortStableFunc(neighbours, func(a, b neighbour) int { return cmp.Compare(b.SharedBorderM, a.SharedBorderM) })
	return neighbourList{
		areaEntry: areaEntryOf(r, a),
		Touches:   touches,
		Method:    measuring,
		Border: borderSummary{
			PerimeterM: world.Round(perimeter, 1), SharedBorderM: world.Round(shared, 1),
			UnsharedBorderM: world.Round(max(0, perimeter-shared), 1), PointOnlyTouches: points,
		},
		Neighbours: neighbours,
	}, err
}

type measuredArea struct {
	areaEntry
	AreaM2           float64        `json:"areaM2"`
	Geometry         geometrySource `json:"geometry"`
	ReleaseSelection string         `json:"releaseSelection,omitempty"`
}

func measuredAreaOf(r *world.Release, a *world.Area) measuredArea {
	surface, _ := a.Size()
	return measuredArea{areaEntry: areaEntryOf(r, a), AreaM2: math.Round(surface), Geometry: wgs84}
}

type pairOverlap struct {
	First    measuredArea `json:"first"`
	Second   measuredArea `json:"second"`
	Relation string       `json:"relation"`
	Overlap  struct {
		AreaM2            float64  `json:"areaM2"`
		ShareOfFirst      float64  `json:"shareOfFirst"`
		ShareOfSecond     float64  `json:"shareOfSecond"`
		PieceCount        int      `json:"pieceCount"`
		WidestPieceWidthM *float64 `json:"widestPieceWidthM"`
	} `json:"overlap"`
	PublishedRelationships []publishedRelationship `json:"publishedRelationships"`
	Method                 map[string]string       `json:"method"`
}

type publishedRelationship struct {
	Relation  string        `json:"relation"`
	Crosswalk crosswalkRef  `json:"crosswalk"`
	Overlap   *sharedGround `json:"overlap,omitempty"`
}

func (c *Call) areaOverlap(r *world.Release, a *world.Area) (any, error) {
	id := strings.Split(c.query.Get("place"), "/")
	if len(id) != 3 || slices.Contains(id, "") {
		return nil, invalidQuery("place must be {geography}/{release}/{code}.")
	}
	otherRelease, err := c.findRelease(id[0], id[1])
	if err != nil {
		return nil, err
	}
	other, err := findArea(otherRelease, id[2])
	if err != nil {
		return nil, err
	}
	data := pairOverlap{
		First: measuredAreaOf(r, a), Second: measuredAreaOf(otherRelease, other), Relation: "disjoint",
		PublishedRelationships: []publishedRelationship{}, Method: measuring,
	}
	if id[1] == "latest" {
		data.Second.ReleaseSelection = latestPolicy
	}
	o := world.OverlapOf(a, other)
	if _, touches := a.Touch(other); touches || o.SquareMetres > 0 {
		data.Relation = relationByShares(o.Shares)
	}
	if shared := &data.Overlap; o.SquareMetres > 0 {
		width, height := world.Metres(o.Box)
		shared.AreaM2 = math.Round(o.SquareMetres)
		shared.ShareOfFirst = world.Round(o.Shares[0], 6)
		shared.ShareOfSecond = world.Round(o.Shares[1], 6)
		shared.PieceCount = 1
		shared.WidestPieceWidthM = new(world.Round(o.SquareMetres/(width+height), 1))
	}
	for _, rel := range c.world.Relationships(r, a, world.AllRelations) {
		if rel.Step.To() == otherRelease && rel.To == other {
			published := publishedRelationship{
				Relation: rel.Relation, Crosswalk: crosswalkRefOf(rel.Step.Crosswalk),
				Overlap: relationshipOf(rel).Overlap,
			}
			data.PublishedRelationships = append(data.PublishedRelationships, published)
		}
	}
	return data, nil
}

// wholeShare is how much of an area must be covered for all of it to count as covered.
const wholeShare = 0.99

func relationByShares(shares [2]float64) string {
	switch within, contains := shares[0] >= wholeShare, shares[1] >= wholeShare; {
	case within && contains:
		return "same-extent"
	case within:
		return world.Within
	case contains:
		return world.Contains
	case shares[0] > 0:
		return world.Overlaps
	}
	return "boundary-only"
}
