package mockserver

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/paulmach/orb"
)

type areaEntry struct {
	areaName
	side
}

func (r release) area(a *area) areaEntry { return areaEntry{r.name(a), r.side()} }

func (c *call) listAreas() (*reply, error) {
	releases := allReleases()
	geography, id := c.query.Get("geography"), c.query.Get("release")
	switch {
	case geography == "" && id != "":
		return nil, invalidQuery("release needs geography.")
	case geography != "":
		r, err := findRelease(geography, strings.TrimPrefix(id, geography+"/"))
		if err != nil {
			return nil, err
		}
		if releases = []release{r}; id == "" {
			for _, older := range r.releases[1:] {
				releases = append(releases, release{r.geography, older})
			}
		}
	}

	// Page through positions, so that only one page of entries is ever made.
	total := 0
	for _, r := range releases {
		total += len(r.areas())
	}
	start, end, next, err := c.window(total, usualPage)
	if err != nil {
		return nil, err
	}
	page := []areaEntry{}
	for _, r := range releases {
		areas := r.areas()
		for i := max(start, 0); i < min(end, len(areas)); i++ {
			page = append(page, r.area(areas[i]))
		}
		start, end = start-len(areas), end-len(areas)
	}
	return c.okPage(page, next)
}

// area returns the area that the path names.
func (c *call) area() (release, *area, error) {
	r, err := c.release()
	if err != nil {
		return r, nil, err
	}
	a := r.find(c.vars["code"])
	if a == nil {
		p := notFound("%s has no area %q.", r.ref(), c.vars["code"]).withCode("area_not_in_release")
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

func (a *area) metrics() *areaMetrics {
	width, height := metres(a.bound)
	m2, around, centre := width*height, 2*(width+height), orb.Point{round(a.bound.Center().X(), 6), round(a.bound.Center().Y(), 6)}
	return &areaMetrics{
		corners(a.bound), centre, centre, "centroid",
		map[string]float64{"m2": round(m2, 0), "hectares": round(m2/1e4, 2), "km2": round(m2/1e6, 4)},
		map[string]float64{"m": round(around, 0), "km": round(around/1e3, 3)},
		map[string]int{"parts": 1, "rings": 1, "vertices": 5},
		wgs84, hashOf(compactJSON(a.outline())).String(),
	}
}

func (c *call) getArea() (*reply, error) {
	r, a, err := c.area()
	if err != nil {
		return nil, err
	}
	var metrics *areaMetrics
	for _, include := range c.list("include") {
		switch include {
		case "metrics":
			metrics = a.metrics()
		case "dossier", "capabilities", "citation":
			return nil, notMocked("include=" + include)
		default:
			return nil, newProblem(http.StatusBadRequest, "Invalid Include", "include cannot be %q.", include)
		}
	}
	return c.ok(struct {
		areaEntry
		Metrics *areaMetrics `json:"metrics,omitempty"`
	}{r.area(a), metrics})
}

type polygon struct {
	Type        string      `json:"type"`
	Coordinates orb.Polygon `json:"coordinates"`
}

func (a *area) outline() *polygon { return &polygon{"Polygon", a.bound.ToPolygon()} }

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

func (c *call) detail() (detail, error) {
	tier, err := c.choice("tier", detailTiers...)
	return detail{tier, tolerances[tier], tolerances[tier] * tolerances[tier]}, err
}

func (c *call) areaGeometry() (*reply, error) {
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
	}{"Feature", r.name(a).ID, properties{r.area(a), generalisation{tier, rectangle}, wgs84}, a.outline()})
}

type relationship struct {
	Relation    string `json:"relation"`
	Counterpart struct {
		ID string `json:"id"`
		side
		Code   string   `json:"code"`
		Labels []string `json:"labels"`
	} `json:"counterpart"`
	Crosswalk crosswalkSummary `json:"crosswalk"`
}

// relate describes a link to other, through the crosswalk that starts at child's geography.
func relate(relation string, other, child *area) relationship {
	rel, r := relationship{Relation: relation}, other.geography.latest()
	rel.Counterpart.ID, rel.Counterpart.side = r.name(other).ID, r.side()
	rel.Counterpart.Code, rel.Counterpart.Labels = other.code, []string{other.name}
	for _, x := range crosswalks {
		if x.from.geography == child.geography {
			rel.Crosswalk = x.summary()
		}
	}
	return rel
}

// relatives answers with the links that find returns for the path's area and the query's depth.
func (c *call) relatives(find func(a *area, depth int) []relationship) (*reply, error) {
	r, a, areaErr := c.area()
	depth, depthErr := c.count("depth", 1, 20)
	if err := cmp.Or(areaErr, depthErr); err != nil {
		return nil, err
	}
	return c.ok(struct {
		areaEntry
		Relationships []relationship `json:"relationships"`
	}{r.area(a), append([]relationship{}, find(a, depth)...)})
}

func (c *call) areaParents() (*reply, error) {
	return c.relatives(func(a *area, depth int) (links []relationship) {
		for ; a.parent != nil && len(links) < depth; a = a.parent {
			links = append(links, relate("within", a.parent, a))
		}
		return links
	})
}

func (c *call) areaChildren() (*reply, error) {
	only := c.query.Get("childGeography")
	return c.relatives(func(a *area, depth int) (links []relationship) {
		for level := a.children(); depth > 0 && len(level) > 0; depth-- {
			var below []*area
			for _, child := range level {
				if only == "" || only == child.geography.id {
					links = append(links, relate("contains", child, child))
				}
				if depth > 1 {
					below = append(below, child.children()...)
				}
			}
			level = below
		}
		return links
	})
}

// bbox returns the query's box, which must lie on the globe and have its corners in order.
func (c *call) bbox() (orb.Bound, error) {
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

func (c *call) intersects() (*reply, error) {
	box, boxErr := c.bbox()
	geography, geographyErr := c.required("geography")
	r, releaseErr := findRelease(geography, strings.TrimPrefix(c.query.Get("release"), geography+"/"))
	tier, tierErr := c.detail()
	size := pageSize{200, 1000}
	limit, limitErr := c.limit(size)
	if err := cmp.Or(boxErr, geographyErr, releaseErr, tierErr, limitErr); err != nil {
		return nil, err
	}
	all := r.touching(box)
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
		BBox: corners(box), side: r.side(), Matched: len(all), Returned: len(page), Limit: limit, Truncated: next != "",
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
		m := match{areaName: r.name(a), Relation: "overlaps", BoundingBox: corners(a.bound), GeometrySource: wgs84}
		if box.Contains(a.bound.Min) && box.Contains(a.bound.Max) {
			m.Relation = "within"
		}
		if data.detail != nil {
			m.Generalisation, m.Geometry = &rectangle, a.outline()
		}
		data.Matches[i] = m
	}
	return c.okPage(data, next)
}
