package mockserver

import (
	"cmp"
	"slices"
	"strings"
)

// A release is one edition of a geography's boundaries.
type release struct {
	*geography
	id string
}

// A side names a release in JSON.
type side struct {
	Geography       string `json:"geography"`
	BoundaryRelease string `json:"boundaryRelease"`
}

func (g *geography) latest() release { return release{g, g.releases[0]} }

func (r release) side() side  { return side{r.geography.id, r.id} }
func (r release) ref() string { return r.geography.id + "/" + r.id }

func (r release) heading() string { return "Synthetic " + r.title + ", " + r.id[:len("2006-01")] }

func allReleases() (all []release) {
	for _, g := range geographies {
		for _, id := range g.releases {
			all = append(all, release{g, id})
		}
	}
	return all
}

// findRelease looks up a release, which may be "latest" or "" for the newest.
func findRelease(geographyID, id string) (release, error) {
	g := findGeography(geographyID)
	switch {
	case g == nil:
		p := notFound("There is no geography %q.", geographyID).withCode("unsupported_geography")
		p.Absence, p.Links = "unknown-geography", map[string]string{"boundaries": "/v1/boundaries"}
		return release{}, p
	case cmp.Or(id, "latest") == "latest":
		return g.latest(), nil
	case slices.Contains(g.releases, id):
		return release{g, id}, nil
	}
	p := notFound("%s has no release %q.", g.id, id).withCode("unknown_release")
	p.Absence = "unknown-release"
	for _, id := range g.releases {
		p.AvailableReleases = append(p.AvailableReleases, link{id, "/v1/boundary-releases/" + g.id + "/" + id})
	}
	return release{}, p
}

// release returns the release that the path names, and says which was meant by "latest".
func (c *call) release() (release, error) {
	r, err := findRelease(c.vars["geography"], c.vars["release"])
	if err == nil && c.vars["release"] == "latest" {
		c.w.Header().Set("Content-Location", strings.Replace(c.r.URL.EscapedPath(), "/latest", "/"+r.id, 1))
	}
	return r, err
}

func (c *call) listBoundaries() (*reply, error) {
	type entry struct {
		ID            string `json:"id"`
		LatestRelease string `json:"latestRelease"`
		ReleaseCount  int    `json:"releaseCount"`
	}
	var entries []entry
	for _, g := range geographies {
		entries = append(entries, entry{g.id, g.releases[0], len(g.releases)})
	}
	return c.ok(entries)
}

type countryList struct {
	Countries []string `json:"countries"`
}

type releaseEntry struct {
	ID        string      `json:"id"`
	Geography string      `json:"geography"`
	Title     string      `json:"title"`
	Coverage  countryList `json:"coverage"`
	Source    struct {
		Publisher string  `json:"publisher"`
		URL       string  `json:"url"`
		Licence   licence `json:"licence"`
	} `json:"source"`
	MetadataHash string `json:"metadataHash"`
}

func (r release) entry() releaseEntry {
	e := releaseEntry{
		ID: r.id, Geography: r.geography.id, Title: r.heading(),
		Coverage: countryList{r.countries}, MetadataHash: hashOf([]byte(r.ref())).String(),
	}
	e.Source.Publisher, e.Source.URL, e.Source.Licence = synthetic.Publisher, synthetic.SourceURL, synthetic.Licence
	return e
}

func (c *call) listReleases() (*reply, error) {
	var entries []releaseEntry
	for _, r := range allReleases() {
		entries = append(entries, r.entry())
	}
	return c.ok(entries)
}

// detailTiers are the levels of geometry detail, and tolerances their sizes in metres.
var (
	detailTiers = []string{"full", "high", "medium", "low"}
	tolerances  = map[string]float64{"full": 0, "high": 10, "medium": 100, "low": 1000}
)

func (r release) mapHref() string { return "/v1/map-resources/" + r.ref() }

func (r release) featuresHref(tier, format string) string {
	return r.mapHref() + "/features?tier=" + tier + "&format=" + format
}

func (c *call) getRelease() (*reply, error) {
	r, err := c.release()
	if err != nil {
		return nil, err
	}
	type downloads struct {
		Status      string            `json:"status"`
		MapResource string            `json:"mapResource"`
		PMTiles     string            `json:"pmtiles"`
		TileJSON    string            `json:"tileJson"`
		GeoJSON     map[string]string `json:"geojson"`
		GeoParquet  map[string]string `json:"geoparquet"`
	}
	d := downloads{"available", r.mapHref(), r.mapHref() + ".pmtiles", r.mapHref() + "/tiles.json", map[string]string{}, map[string]string{}}
	for _, tier := range detailTiers {
		if c.catalogue.mapFiles[mapFileKey{r.ref(), tier}] != nil {
			d.GeoParquet[tier] = r.featuresHref(tier, "geoparquet")
		}
	}
	return c.ok(struct {
		releaseEntry
		Documents map[string]string `json:"documents"`
		Downloads downloads         `json:"downloads"`
	}{r.entry(), map[string]string{
		"validation": "/v1/documents/validation-report.json",
		"health":     "/v1/documents/geography-health.json",
	}, d})
}
