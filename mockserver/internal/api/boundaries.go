package api

import (
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// A side names a release in JSON.
type side struct {
	Geography       string `json:"geography"`
	BoundaryRelease string `json:"boundaryRelease"`
}

func sideOf(r *world.Release) side { return side{Geography: r.Geography.ID, BoundaryRelease: r.ID} }

func (s side) ref() string { return s.Geography + "/" + s.BoundaryRelease }

func releaseHref(r *world.Release) string { return "/v1/boundary-releases/" + r.Ref() }

func idsOf(releases []*world.Release) []string {
	return each(releases, func(r *world.Release) string { return r.ID })
}

// findRelease looks up a release, which may be "latest" or "" for the newest.
func (c *Call) findRelease(geographyID, id string) (*world.Release, error) {
	if r := c.world.Release(geographyID, id); r != nil {
		return r, nil
	}
	return c.exactRelease(geographyID, id)
}

// exactRelease is findRelease for the parameters that do not take "latest".
func (c *Call) exactRelease(geographyID, id string) (*world.Release, error) {
	if r := c.world.ReleaseByRef(geographyID + "/" + id); r != nil {
		return r, nil
	}
	g := c.world.Geography(geographyID)
	if g == nil {
		p := notFound("There is no geography %q.", geographyID).WithCode("unsupported_geography")
		p.Absence = "unknown-geography"
		p.Links = map[string]string{"boundaries": "/v1/boundaries"}
		return nil, p
	}
	p := notFound("%s has no release %q.", g.ID, id).WithCode("unknown_release")
	p.Absence = "unknown-release"
	p.AvailableReleases = each(g.Releases, func(r *world.Release) link { return link{ID: r.ID, Href: releaseHref(r)} })
	return nil, p
}

// release returns the release that the path names, and says which was meant by "latest".
func (c *Call) release() (*world.Release, error) {
	r, err := c.findRelease(c.vars["geography"], c.vars["release"])
	if err != nil || c.vars["release"] != "latest" {
		return r, err
	}
	if rivals := r.Geography.Newest(); len(rivals) > 1 {
		return nil, ambiguousRelease(rivals)
	}
	c.header.Set("Content-Location", strings.Replace(c.r.URL.EscapedPath(), "/latest", "/"+r.ID, 1))
	return r, nil
}

type geographyEntry struct {
	ID            string `json:"id"`
	LatestRelease string `json:"latestRelease"`
	ReleaseCount  int    `json:"releaseCount"`
}

func (c *Call) listBoundaries() (*Reply, error) {
	var entries []geographyEntry
	for _, g := range c.world.Geographies {
		entries = append(entries, geographyEntry{ID: g.ID, LatestRelease: g.Latest().ID, ReleaseCount: len(g.Releases)})
	}
	return c.ok(entries)
}

type countryList struct {
	Countries []string `json:"countries"`
}

type releaseEntry struct {
	ID               string      `json:"id"`
	Geography        string      `json:"geography"`
	Title            string      `json:"title"`
	Description      string      `json:"description"`
	TemporalCoverage string      `json:"temporalCoverage"`
	Coverage         countryList `json:"coverage"`
	Source           struct {
		Publisher string        `json:"publisher"`
		URL       string        `json:"url"`
		Licence   world.Licence `json:"licence"`
	} `json:"source"`
	MetadataHash string `json:"metadataHash"`
}

func releaseEntryOf(r *world.Release) releaseEntry {
	e := releaseEntry{
		ID: r.ID, Geography: r.Geography.ID, Title: r.Heading(), Description: world.Note, TemporalCoverage: r.Date(),
		Coverage: countryList{r.Countries}, MetadataHash: content.HashOf([]byte(r.Ref())).String(),
	}
	e.Source.Publisher = world.SyntheticCredit.Publisher
	e.Source.URL = world.SyntheticCredit.SourceURL
	e.Source.Licence = world.SyntheticCredit.Licence
	return e
}

func (c *Call) listReleases() (*Reply, error) {
	var entries []releaseEntry
	for _, r := range c.world.Releases() {
		entries = append(entries, releaseEntryOf(r))
	}
	return c.ok(entries)
}

type releaseDownloads struct {
	Status      string            `json:"status"`
	MapResource string            `json:"mapResource"`
	PMTiles     string            `json:"pmtiles"`
	TileJSON    string            `json:"tileJson"`
	GeoJSON     map[string]string `json:"geojson"`
	GeoParquet  map[string]string `json:"geoparquet"`
}

type releaseDetail struct {
	releaseEntry
	Documents map[string]string `json:"documents"`
	Downloads releaseDownloads  `json:"downloads"`
}

func (c *Call) getRelease() (*Reply, error) {
	r, err := c.release()
	if err != nil {
		return nil, err
	}
	d := releaseDownloads{
		Status: "available", MapResource: mapHref(r), PMTiles: mapHref(r) + ".pmtiles",
		TileJSON: mapHref(r) + "/tiles.json", GeoJSON: map[string]string{}, GeoParquet: map[string]string{},
	}
	for _, tier := range c.geoParquetTiers(r) {
		d.GeoParquet[tier] = featuresHref(r, tier, "geoparquet")
	}
	for _, tier := range geoJSONTiers {
		d.GeoJSON[tier] = featuresHref(r, tier, "geojson")
	}
	return c.ok(releaseDetail{
		releaseEntry: releaseEntryOf(r),
		Documents: map[string]string{
			"validation": "/v1/documents/validation-report.json",
			"health":     "/v1/documents/geography-health.json",
		},
		Downloads: d,
	})
}
