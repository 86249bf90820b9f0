package api

import (
	"slices"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// An offer is something that can be asked for, and where.
type offer struct {
	availability
	Href string `json:"href"`
}

func offered(href string) offer { return offer{availability: availabilityOf(1, 1), Href: href} }

type relationshipCounts struct {
	offer
	Count      int            `json:"count"`
	ByRelation map[string]int `json:"byRelation"`
	Parents    countedLink    `json:"parents"`
	Children   countedLink    `json:"children"`
	Crosswalks []crosswalkRef `json:"crosswalks"`
}

type countedLink struct {
	Count int    `json:"count"`
	Href  string `json:"href"`
}

func (c *Call) countRelationships(r *world.Release, a *world.Area) relationshipCounts {
	all, href := c.world.Relationships(r, a, world.AllRelations), areaHref(r, a)
	byRelation, crosswalks := map[string]int{}, map[string]*world.Crosswalk{}
	for _, rel := range all {
		byRelation[rel.Relation]++
		crosswalks[rel.Step.Crosswalk.ID] = rel.Step.Crosswalk
	}
	return relationshipCounts{
		offer: offer{availability: availabilityOf(len(all), 1), Href: href + "/relationships"}, Count: len(all),
		ByRelation: byRelation,
		Parents:    countedLink{Count: byRelation[world.Within], Href: href + "/parents"},
		Children:   countedLink{Count: byRelation[world.Contains], Href: href + "/children"},
		Crosswalks: each(world.SortedValues(crosswalks), crosswalkRefOf),
	}
}

// A dossier is what is known about an area's shape and links.
type dossier struct {
	Validity struct {
		Releases []presence `json:"releases"`
	} `json:"validity"`
	Extent struct {
		offer
		BoundingBox [4]float64 `json:"boundingBox"`
		CRS         string     `json:"crs"`
	} `json:"extent"`
	Boundary     releaseEntry `json:"boundary"`
	Availability struct {
		Geometry      offer              `json:"geometry"`
		Relationships relationshipCounts `json:"relationships"`
	} `json:"availability"`
	Trust struct {
		Level string `json:"level"`
	} `json:"trust"`
	Links map[string]string `json:"links"`
}

func (c *Call) dossierOf(r *world.Release, a *world.Area) *dossier {
	href, counts := areaHref(r, a), c.countRelationships(r, a)
	d := &dossier{
		Boundary: releaseEntryOf(r), Links: map[string]string{"self": href, "boundaryRelease": releaseHref(r)},
	}
	d.Validity.Releases = presencesOf(a.Code, r.Geography.Holding(a.Code))
	slices.Reverse(d.Validity.Releases)
	d.Extent.offer = offered(href + "?include=metrics")
	d.Extent.BoundingBox = world.Corners(a.Bound)
	d.Extent.CRS = "OGC:CRS84"
	d.Availability.Geometry = offered(href + "/geometry")
	d.Availability.Relationships = counts
	switch {
	case counts.Count == 0:
		d.Trust.Level = "partial"
	case slices.ContainsFunc(counts.Crosswalks, func(x crosswalkRef) bool { return x.Quality == world.Derived }):
		d.Trust.Level = world.Derived
	default:
		d.Trust.Level = "verified"
	}
	for _, route := range []string{
		"geometry", "relationships", "parents", "children", "history", "neighbours", "overlap",
	} {
		d.Links[route] = href + "/" + route
	}
	for _, include := range []string{"metrics", "capabilities", "citation"} {
		d.Links[include] = href + "?include=" + include
	}
	return d
}
