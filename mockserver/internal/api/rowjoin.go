package api

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

type joinedRow struct {
	ID int `json:"id"`
	joinedProperties

	area *world.Area
}

type joinedProperties struct {
	Code  string          `json:"code"`
	Name  string          `json:"name"`
	Value json.RawMessage `json:"value"`
}

// An unusedRow is a row that a join or a conversion cannot take.
type unusedRow struct {
	Index      int      `json:"index"`
	Area       string   `json:"area"`
	Reason     string   `json:"reason"`
	SameAreaAs *int     `json:"sameAreaAs,omitempty"`
	Validation *finding `json:"validation,omitempty"`
}

type rowJoin struct {
	BoundaryRelease struct {
		Geography string `json:"geography"`
		Release   string `json:"release"`
	} `json:"boundaryRelease"`
	Layer   string `json:"layer"`
	Method  string `json:"method"`
	Summary struct {
		Rows              int `json:"rows"`
		Joined            int `json:"joined"`
		Unjoined          int `json:"unjoined"`
		DuplicateAreas    int `json:"duplicateAreas"`
		AreasWithoutValue int `json:"areasWithoutValue"`
	} `json:"summary"`
	Note     string            `json:"note"`
	Links    map[string]string `json:"links"`
	Values   []joinedRow       `json:"values,omitzero"`
	Unjoined []unusedRow       `json:"unjoined"`
}

type joinedFeatures struct {
	Type         string                                 `json:"type"`
	Name         string                                 `json:"name"`
	Tier         string                                 `json:"tier"`
	Attribution  string                                 `json:"attribution"`
	AtlasRelease string                                 `json:"atlasRelease"`
	Join         rowJoin                                `json:"join"`
	Features     []world.Feature[int, joinedProperties] `json:"features"`
}

func (c *Call) joinRows() (*Reply, error) {
	format, formatErr := c.choice("format", "json", "geojson")
	tier, tierErr := c.choice("tier", "medium", "low", "high", "full")
	rows, rowsErr := c.postedRows(true)
	r, releaseErr := c.release()
	if err := cmp.Or(formatErr, tierErr, rowsErr, releaseErr); err != nil {
		return nil, err
	}
	join := joinOf(r, rows, c.newValidator(rows).against(r))
	if format == "json" {
		return c.ok(join)
	}
	if !slices.Contains(geoJSONTiers, tier) {
		p := NewProblem(http.StatusUnprocessableEntity, "Too Large To Join As GeoJSON",
			"GeoJSON is offered at the tiers medium and low.")
		p.Links = map[string]string{"tiles": join.Links["tiles"]}
		return nil, p
	}
	features := []world.Feature[int, joinedProperties]{}
	for _, v := range join.Values {
		features = append(features, world.NewFeature(v.ID, v.joinedProperties, v.area.Polygons()))
	}
	join.Values = nil
	data := content.EncodeJSON(joinedFeatures{
		Type:         "FeatureCollection",
		Name:         r.Ref(),
		Tier:         tier,
		Attribution:  world.Note,
		AtlasRelease: c.world.ReleaseID,
		Join:         join,
		Features:     features,
	})
	return &Reply{Body: content.New(world.GeoJSONType, data), Filename: fileStem(r) + "-joined.geojson"}, nil
}

// joinOf gives each area the value of the row that names it. If several do, none is used.
func joinOf(r *world.Release, rows []row, values []validated) rowJoin {
	join := rowJoin{
		Layer: world.TileLayer, Method: "code-or-name-match", Note: world.Note, Values: []joinedRow{},
		Unjoined: []unusedRow{},
		Links: map[string]string{
			"mapResource": mapHref(r), "tiles": mapHref(r) + "/tiles.json", "attribution": attributionHref(r),
		},
	}
	join.BoundaryRelease.Geography = r.Geography.ID
	join.BoundaryRelease.Release = r.ID
	positions, s := rowsByArea(values), &join.Summary
	for i, v := range values {
		switch same := positions[v.area]; {
		case same == nil:
			join.Unjoined = append(join.Unjoined, unusedRow{
				Index: i, Area: v.Value, Reason: v.Status, Validation: &v.finding,
			})
		case len(same) == 1:
			join.Values = append(join.Values, joinedRow{
				ID:               v.area.Number,
				joinedProperties: joinedProperties{Code: v.area.Code, Name: v.area.Name, Value: rows[i].value},
				area:             v.area,
			})
		case same[0] == i:
			join.Unjoined = append(join.Unjoined, unusedRow{
				Index: i, Area: v.Value, Reason: "duplicate-area",
			})
			s.DuplicateAreas++
		default:
			join.Unjoined = append(join.Unjoined, unusedRow{
				Index: i, Area: v.Value, Reason: "duplicate-area", SameAreaAs: &same[0],
			})
		}
	}
	slices.SortFunc(join.Values, func(a, b joinedRow) int { return a.ID - b.ID })
	s.Rows = len(rows)
	s.Joined = len(join.Values)
	s.Unjoined = len(join.Unjoined)
	s.AreasWithoutValue = len(r.Areas()) - len(join.Values)
	return join
}
