package api

import (
	"cmp"
	"net/http"

	"github.com/paulmach/orb"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

type geometrySource struct {
	SourceCRS string `json:"sourceCrs"`
}

var wgs84 = geometrySource{"EPSG:4326"}

type areaMetrics struct {
	BoundingBox      [4]float64         `json:"boundingBox"`
	Centroid         orb.Point          `json:"centroid"`
	LabelPoint       orb.Point          `json:"labelPoint"`
	LabelPointMethod string             `json:"labelPointMethod"`
	Area             map[string]float64 `json:"area"`
	Perimeter        map[string]float64 `json:"perimeter"`
	GeometryExtent   geometryExtent     `json:"geometryExtent"`
	GeometrySource   geometrySource     `json:"geometrySource"`
	GeometryHash     string             `json:"geometryHash"`
}

type geometryExtent struct {
	Parts    int `json:"parts"`
	Rings    int `json:"rings"`
	Vertices int `json:"vertices"`
}

func extentOf(a *world.Area) (e geometryExtent) {
	for _, polygon := range a.Polygons() {
		e.Parts++
		for _, ring := range polygon {
			e.Rings++
			e.Vertices += len(ring)
		}
	}
	return e
}

func metricsOf(a *world.Area) *areaMetrics {
	m2, around := a.Size()
	m := &areaMetrics{
		BoundingBox: world.Corners(a.Bound), Centroid: a.Centroid(), LabelPoint: a.Centroid(),
		LabelPointMethod: "centroid",
		Area: map[string]float64{
			"m2": world.Round(m2, 0), "hectares": world.Round(m2/1e4, 2), "km2": world.Round(m2/1e6, 4),
		},
		Perimeter:      map[string]float64{"m": world.Round(around, 0), "km": world.Round(around/1e3, 3)},
		GeometryExtent: extentOf(a), GeometrySource: wgs84,
		GeometryHash: content.HashOf(content.CompactJSON(world.GeometryOf(a.Polygons()))).String(),
	}
	if !a.Holds(m.Centroid) {
		m.LabelPoint = a.InnerPoint()
		m.LabelPointMethod = "interior-span"
	}
	return m
}

// simplified describes what a tier does to a shape, which in the mock is nothing.
type simplified struct {
	Vertices                 int `json:"vertices"`
	VerticesAtFullResolution int `json:"verticesAtFullResolution"`
	Parts                    int `json:"parts"`
	PartsAtFullResolution    int `json:"partsAtFullResolution"`
}

func simplifiedOf(a *world.Area) simplified {
	e := extentOf(a)
	return simplified{
		Vertices: e.Vertices, VerticesAtFullResolution: e.Vertices, Parts: e.Parts, PartsAtFullResolution: e.Parts,
	}
}

// DetailTiers are the levels of geometry detail, and tolerances their sizes in metres.
var (
	DetailTiers  = []string{"full", "high", "medium", "low"}
	geoJSONTiers = DetailTiers[2:] // the others are too large for whole releases
	tolerances   = map[string]float64{"full": 0, "high": 10, "medium": 100, "low": 1000}
)

type detail struct {
	Tier               string  `json:"tier"`
	ToleranceM         float64 `json:"toleranceM"`
	MinEffectiveAreaM2 float64 `json:"minEffectiveAreaM2"`
}

func (c *Call) detail() (detail, error) {
	tier, err := c.choice("tier", DetailTiers...)
	return detail{
		Tier: tier, ToleranceM: tolerances[tier], MinEffectiveAreaM2: tolerances[tier] * tolerances[tier],
	}, err
}

type generalisation struct {
	detail
	simplified
}

type areaProperties struct {
	areaEntry
	Generalisation generalisation `json:"generalisation"`
	GeometrySource geometrySource `json:"geometrySource"`
}

func (c *Call) areaGeometry(r *world.Release, a *world.Area) (any, error) {
	tier, err := c.detail()
	return world.NewFeature(areaID(r, a), areaProperties{
		areaEntry: areaEntryOf(r, a), Generalisation: generalisation{detail: tier, simplified: simplifiedOf(a)},
		GeometrySource: wgs84,
	}, a.Polygons()), err
}

type childProperties struct {
	areaEntry
	Membership     world.CrosswalkSummary `json:"membership"`
	Generalisation simplified             `json:"generalisation"`
	GeometrySource geometrySource         `json:"geometrySource"`
}

type childCollection struct {
	Members      int `json:"members"`
	WithGeometry int `json:"withGeometry"`
	Vertices     int `json:"vertices"`
	detail
}

type childFeatures struct {
	Type            string                                   `json:"type"`
	ID              string                                   `json:"id"`
	Parent          areaEntry                                `json:"parent"`
	Collection      childCollection                          `json:"collection"`
	WithoutGeometry emptyList                                `json:"withoutGeometry"`
	Features        []world.Feature[string, childProperties] `json:"features"`
}

func (c *Call) childGeometry(r *world.Release, a *world.Area) (any, error) {
	const mostFeatures = 1000
	tier, tierErr := c.detail()
	children, _, childrenErr := c.children(r, a, notFound)
	if err := cmp.Or(tierErr, childrenErr); err != nil {
		return nil, err
	}
	if releases := releasesOf(children); len(releases) > 1 {
		p := NewProblem(http.StatusConflict, "Ambiguous Children",
			"The children are of several kinds. Pick one with childGeography.")
		p.Choices = releases
		return nil, p
	}
	layer := children[0].Step.To()
	if len(children) > mostFeatures {
		p := NewProblem(http.StatusUnprocessableEntity, "Geometry Budget Exceeded",
			"One answer holds at most %d outlines.", mostFeatures)
		p.Links = map[string]string{"downloads": releaseHref(layer)}
		return nil, p
	}

	counts := childCollection{Members: len(children), WithGeometry: len(children), detail: tier}
	features := each(children, func(child world.Relationship) world.Feature[string, childProperties] {
		p := childProperties{
			areaEntry: areaEntryOf(layer, child.To), Membership: child.Step.Crosswalk.Summary(),
			Generalisation: simplifiedOf(child.To), GeometrySource: wgs84,
		}
		counts.Vertices += p.Generalisation.Vertices
		return world.NewFeature(p.ID, p, child.To.Polygons())
	})
	return childFeatures{
		Type:            "FeatureCollection",
		ID:              areaID(r, a) + "/children",
		Parent:          areaEntryOf(r, a),
		Collection:      counts,
		WithoutGeometry: emptyList{},
		Features:        features,
	}, nil
}
