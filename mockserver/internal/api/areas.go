package api

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/paulmach/orb"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

type areaEntry struct {
	areaName
	side
}

func areaEntryOf(r *world.Release, a *world.Area) areaEntry {
	return areaEntry{areaNameOf(r, a), sideOf(r)}
}

func (c *Call) listAreas() (*Reply, error) {
	releases := c.world.Releases()
	geography, id := c.query.Get("geography"), c.query.Get("release")
	switch {
	case geography == "" && id != "":
		return nil, invalidQuery("release needs geography.")
	case geography != "":
		r, err := c.findRelease(geography, strings.TrimPrefix(id, geography+"/"))
		if err != nil {
			return nil, err
		}
		releases = []*world.Release{r}
		if id == "" {
			releases = r.Geography.Releases
		}
	}

	// Page through positions, so that only one page of entries is ever made.
	total := 0
	for _, r := range releases {
		total += len(r.Areas())
	}
	start, end, next, err := c.window(total, usualPage)
	if err != nil {
		return nil, err
	}
	page := []areaEntry{}
	for _, r := range releases {
		areas := r.Areas()
		for i := max(start, 0); i < min(end, len(areas)); i++ {
			page = append(page, areaEntryOf(r, areas[i]))
		}
		start, end = start-len(areas), end-len(areas)
	}
	return c.okPage(page, next)
}

// area returns the area that the path names.
func (c *Call) area() (*world.Release, *world.Area, error) {
	r, err := c.release()
	if err != nil {
		return r, nil, err
	}
	a := r.Find(c.vars["code"])
	if a == nil {
		p := notFound("%s has no area %q.", r.Ref(), c.vars["code"]).WithCode("area_not_in_release")
		p.Absence, p.PresentIn = "unknown", []link{}
		return r, nil, p
	}
	return r, a, nil
}

type geometrySource struct {
	SourceCRS string `json:"sourceCrs"`
}

var wgs84 = geometrySource{"EPSG:4326"}

func corners(b orb.Bound) [4]float64 { return [4]float64{b.Left(), b.Bottom(), b.Right(), b.Top()} }

type areaMetrics struct {
	BoundingBox      [4]float64         `json:"boundingBox"`
	Centroid         orb.Point          `json:"centroid"`
	LabelPoint       orb.Point          `json:"labelPoint"`
	LabelPointMethod string             `json:"labelPointMethod"`
	Area             map[string]float64 `json:"area"`
	Perimeter        map[string]float64 `json:"perimeter"`
	GeometryExtent   map[string]int     `json:"geometryExtent"`
	GeometrySource   geometrySource     `json:"geometrySource"`
	GeometryHash     string             `json:"geometryHash"`
}

func metricsOf(a *world.Area) *areaMetrics {
	width, height := world.Metres(a.Bound)
	m2, around, centre := width*height, 2*(width+height), orb.Point{world.Round(a.Bound.Center().X(), 6), world.Round(a.Bound.Center().Y(), 6)}
	return &areaMetrics{
		corners(a.Bound), centre, centre, "centroid",
		map[string]float64{"m2": world.Round(m2, 0), "hectares": world.Round(m2/1e4, 2), "km2": world.Round(m2/1e6, 4)},
		map[string]float64{"m": world.Round(around, 0), "km": world.Round(around/1e3, 3)},
		map[string]int{"parts": 1, "rings": 1, "vertices": 5},
		wgs84, content.HashOf(content.CompactJSON(outlineOf(a))).String(),
	}
}

func (c *Call) getArea() (*Reply, error) {
	r, a, err := c.area()
	if err != nil {
		return nil, err
	}
	var metrics *areaMetrics
	for _, include := range c.list("include") {
		switch include {
		case "metrics":
			metrics = metricsOf(a)
		case "dossier", "capabilities", "citation":
			return nil, notMocked("include=" + include)
		default:
			return nil, NewProblem(http.StatusBadRequest, "Invalid Include", "include cannot be %q.", include)
		}
	}
	return c.ok(struct {
		areaEntry
		Metrics *areaMetrics `json:"metrics,omitempty"`
	}{areaEntryOf(r, a), metrics})
}

type polygon struct {
	Type        string      `json:"type"`
	Coordinates orb.Polygon `json:"coordinates"`
}

func outlineOf(a *world.Area) *polygon { return &polygon{"Polygon", a.Bound.ToPolygon()} }

// simplified describes what a tier does to a rectangle, which is nothing.
type simplified struct {
	Vertices                 int `json:"vertices"`
	VerticesAtFullResolution int `json:"verticesAtFullResolution"`
	Parts                    int `json:"parts"`
	PartsAtFullResolution    int `json:"partsAtFullResolution"`
}

var rectangle = simplified{5, 5, 1, 1}

type detail struct {
	Tier               string  `json:"tier"`
	ToleranceM         float64 `json:"toleranceM"`
	MinEffectiveAreaM2 float64 `json:"minEffectiveAreaM2"`
}

func (c *Call) detail() (detail, error) {
	tier, err := c.choice("tier", DetailTiers...)
	return detail{tier, tolerances[tier], tolerances[tier] * tolerances[tier]}, err
}

func (c *Call) areaGeometry() (*Reply, error) {
	r, a, areaErr := c.area()
	tier, tierErr := c.detail()
	if err := cmp.Or(areaErr, tierErr); err != nil {
		return nil, err
	}
	type generalisation struct {
		detail
		simplified
	}
	type properties struct {
		areaEntry
		Generalisation generalisation `json:"generalisation"`
		GeometrySource geometrySource `json:"geometrySource"`
	}
	return c.ok(struct {
		Type       string     `json:"type"`
		ID         string     `json:"id"`
		Properties properties `json:"properties"`
		Geometry   *polygon   `json:"geometry"`
	}{"Feature", areaNameOf(r, a).ID, properties{areaEntryOf(r, a), generalisation{tier, rectangle}, wgs84}, outlineOf(a)})
}

type relationship struct {
	Relation    string `json:"relation"`
	Counterpart struct {
		ID string `json:"id"`
		side
		Code   string   `json:"code"`
		Labels []string `json:"labels"`
	} `json:"counterpart"`
	Crosswalk world.CrosswalkSummary `json:"crosswalk"`
}

// relate describes a link to other, through the crosswalk that starts at child's geography.
func (c *Call) relate(relation string, other, child *world.Area) relationship {
	rel, r := relationship{Relation: relation}, c.world.Release(other.Geography, "")
	rel.Counterpart.ID, rel.Counterpart.side = areaNameOf(r, other).ID, sideOf(r)
	rel.Counterpart.Code, rel.Counterpart.Labels = other.Code, []string{other.Name}
	for _, x := range c.world.Crosswalks {
		if x.From.Geography.ID == child.Geography {
			rel.Crosswalk = x.Summary()
		}
	}
	return rel
}

// relatives answers with the links that find returns for the path's area and the query's depth.
func (c *Call) relatives(find func(a *world.Area, depth int) []relationship) (*Reply, error) {
	r, a, areaErr := c.area()
	depth, depthErr := c.count("depth", 1, 20)
	if err := cmp.Or(areaErr, depthErr); err != nil {
		return nil, err
	}
	return c.ok(struct {
		areaEntry
		Relationships []relationship `json:"relationships"`
	}{areaEntryOf(r, a), append([]relationship{}, find(a, depth)...)})
}

func (c *Call) areaParents() (*Reply, error) {
	return c.relatives(func(a *world.Area, depth int) (links []relationship) {
		for r := c.world.Release(a.Geography, ""); r.Parent(a) != nil && len(links) < depth; r, a = r.Above, r.Parent(a) {
			links = append(links, c.relate("within", r.Parent(a), a))
		}
		return links
	})
}

func (c *Call) childrenOf(a *world.Area) (children []*world.Area) {
	for _, g := range c.world.Geographies {
		if r := g.Latest(); r.Above != nil && r.Above.Geography.ID == a.Geography {
			children = append(children, r.Within(a.Code)...)
		}
	}
	return children
}

func (c *Call) areaChildren() (*Reply, error) {
	only := c.query.Get("childGeography")
	return c.relatives(func(a *world.Area, depth int) (links []relationship) {
		for level := c.childrenOf(a); depth > 0 && len(level) > 0; depth-- {
			var below []*world.Area
			for _, child := range level {
				if only == "" || only == child.Geography {
					links = append(links, c.relate("contains", child, child))
				}
				if depth > 1 {
					below = append(below, c.childrenOf(child)...)
				}
			}
			level = below
		}
		return links
	})
}

// BBox returns the query's box, which must lie on the globe and have its corners in order.
func (c *Call) BBox() (orb.Bound, error) {
	text, err := c.required("bbox")
	if err != nil {
		return orb.Bound{}, err
	}
	n, ok := decimals(text)
	if !ok || len(n) != 4 || !onGlobe(n[0], n[1]) || !onGlobe(n[2], n[3]) || n[0] >= n[2] || n[1] >= n[3] {
		return orb.Bound{}, invalidQuery("bbox must be west,south,east,north in plain decimal degrees, with west below east and south below north.")
	}
	return orb.Bound{Min: orb.Point{n[0], n[1]}, Max: orb.Point{n[2], n[3]}}, nil
}

func (c *Call) intersects() (*Reply, error) {
	box, boxErr := c.BBox()
	geography, geographyErr := c.required("geography")
	r, releaseErr := c.findRelease(geography, strings.TrimPrefix(c.query.Get("release"), geography+"/"))
	tier, tierErr := c.detail()
	size := pageSize{200, 1000}
	limit, limitErr := c.limit(size)
	if err := cmp.Or(boxErr, geographyErr, releaseErr, tierErr, limitErr); err != nil {
		return nil, err
	}
	all := r.Touching(box)
	page, next, err := paginate(c, all, size)
	if err != nil {
		return nil, err
	}

	type match struct {
		areaName
		Relation       string         `json:"relation"`
		BoundingBox    [4]float64     `json:"boundingBox"`
		GeometrySource geometrySource `json:"geometrySource"`
		Generalisation *simplified    `json:"generalisation,omitempty"`
		Geometry       *polygon       `json:"geometry,omitempty"`
	}
	data := struct {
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
		Matches []match `json:"matches"`
	}{
		BBox: corners(box), side: sideOf(r), Matched: len(all), Returned: len(page), Limit: limit, Truncated: next != "",
		RelationRule: "An area is within the box if none of it lies outside.", Matches: make([]match, len(page)),
	}
	if cmp.Or(c.query.Get("release"), "latest") == "latest" {
		data.ReleaseSelection = "latest-published"
	}
	if c.query.Has("tier") {
		data.detail = &tier
	} else {
		data.Geometry = "Give a tier to get outlines."
	}
	for i, a := range page {
		m := match{areaName: areaNameOf(r, a), Relation: "overlaps", BoundingBox: corners(a.Bound), GeometrySource: wgs84}
		if box.Contains(a.Bound.Min) && box.Contains(a.Bound.Max) {
			m.Relation = "within"
		}
		if data.detail != nil {
			m.Generalisation, m.Geometry = &rectangle, outlineOf(a)
		}
		data.Matches[i] = m
	}
	return c.okPage(data, next)
}

type areaName struct {
	ID      string   `json:"id"`
	Code    string   `json:"code"`
	Name    string   `json:"name"`
	Aliases []string `json:"aliases,omitempty"`
}

func areaNameOf(r *world.Release, a *world.Area) areaName {
	return areaName{r.Ref() + "/" + a.Code, a.Code, a.Name, a.Aliases}
}
