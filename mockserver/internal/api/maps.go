package api

import (
	"cmp"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

type mapHead struct {
	ID string `json:"id"`
	side
	Title string `json:"title"`
}

func mapHeadOf(r *world.Release) mapHead { return mapHead{r.Ref(), sideOf(r), r.Heading()} }

func (c *Call) listMapResources() (*Reply, error) {
	type entry struct {
		mapHead
		Href string `json:"href"`
	}
	var entries []entry
	for _, r := range c.world.Releases() {
		entries = append(entries, entry{mapHeadOf(r), mapHref(r)})
	}
	return c.ok(entries)
}

type mapDownload struct {
	Href        string `json:"href"`
	Format      string `json:"format"`
	Bytes       int64  `json:"bytes"`
	ContentHash string `json:"contentHash"`
}

// archive describes the PMTiles file, which is empty until a test supplies one.
func (c *Call) archive(r *world.Release) mapDownload {
	file := cmp.Or(c.world.MapFiles[world.MapFileKey{Release: r.Ref()}], content.New(content.PMTiles, nil))
	return mapDownload{mapHref(r) + ".pmtiles", "pmtiles-3", file.Size, file.Hash.String()}
}

type zoomRange struct {
	MinZoom int `json:"minZoom"`
	MaxZoom int `json:"maxZoom"`
}

func (c *Call) getMapResource() (*Reply, error) {
	r, err := c.release()
	if err != nil {
		return nil, err
	}
	type tiles struct {
		mapDownload
		TileFormat string `json:"tileFormat"`
		Layer      string `json:"layer"`
		zoomRange
	}
	type features struct {
		mapDownload
		Tier       string  `json:"tier"`
		ToleranceM float64 `json:"toleranceM"`
		RowCount   int     `json:"rowCount"`
	}
	type attribution struct {
		Text      string        `json:"text"`
		Publisher string        `json:"publisher"`
		SourceURL string        `json:"sourceUrl"`
		Licence   world.Licence `json:"licence"`
		Href      string        `json:"href"`
	}
	files := []features{}
	for _, tier := range DetailTiers {
		if f := c.world.MapFiles[world.MapFileKey{Release: r.Ref(), Tier: tier}]; f != nil {
			download := mapDownload{featuresHref(r, tier, "geoparquet"), "geoparquet-1.1", f.Size, f.Hash.String()}
			files = append(files, features{download, tier, tolerances[tier], len(r.Areas())})
		}
	}
	return c.ok(struct {
		mapHead
		Topology       string         `json:"topology"`
		AreaCount      int            `json:"areaCount"`
		Bounds         [4]float64     `json:"bounds"`
		Tiles          tiles          `json:"tiles"`
		Features       []features     `json:"features"`
		GeometrySource geometrySource `json:"geometrySource"`
		Attribution    attribution    `json:"attribution"`
	}{
		mapHeadOf(r), "shared-arc", len(r.Areas()), corners(r.Extent()),
		tiles{c.archive(r), "mvt-2.1", tileLayer, zoomRange{0, c.maxZoom()}}, files, wgs84,
		attribution{world.Note, world.SyntheticCredit.Publisher, world.SyntheticCredit.SourceURL, world.SyntheticCredit.Licence, "/v1/attribution?boundaryRelease=" + r.Ref()},
	})
}

func (c *Call) tileJSON() (*Reply, error) {
	r, err := c.release()
	if err != nil {
		return nil, err
	}
	type zooms struct {
		MinZoom int `json:"minzoom"`
		MaxZoom int `json:"maxzoom"`
	}
	type layer struct {
		ID          string `json:"id"`
		Description string `json:"description"`
		zooms
		Fields map[string]string `json:"fields"`
	}
	box, z := r.Extent(), zooms{0, c.maxZoom()}
	return c.ok(struct {
		TileJSON    string   `json:"tilejson"`
		Name        string   `json:"name"`
		Description string   `json:"description"`
		Attribution string   `json:"attribution"`
		Scheme      string   `json:"scheme"`
		Format      string   `json:"format"`
		Tiles       []string `json:"tiles"`
		zooms
		Bounds       [4]float64 `json:"bounds"`
		Center       [3]float64 `json:"center"`
		VectorLayers []layer    `json:"vector_layers"`
		ContentHash  string     `json:"x-content-hash"`
	}{
		"3.0.0", r.Ref(), r.Heading(), world.Note, "xyz", "pbf", []string{mapHref(r) + "/tiles/{z}/{x}/{y}.mvt"}, z,
		corners(box), [3]float64{world.Round(box.Center().X(), 6), world.Round(box.Center().Y(), 6), 0},
		[]layer{{tileLayer, r.Heading(), z, map[string]string{"code": "String", "name": "String"}}}, c.archive(r).ContentHash,
	})
}

func (c *Call) mapArchive() (*Reply, error) { return c.mapFile("", ".pmtiles") }

func (c *Call) mapFeatures() (*Reply, error) {
	_, missing := c.required("tier")
	tier, tierErr := c.detail()
	format, formatErr := c.choice("format", "geoparquet", "geojson")
	if err := cmp.Or(missing, tierErr, formatErr); err != nil {
		return nil, err
	}
	if format == "geojson" {
		return nil, notMocked("format=geojson")
	}
	return c.mapFile(tier.Tier, "-"+tier.Tier+".parquet")
}

func (c *Call) mapFile(tier, ending string) (*Reply, error) {
	r, err := c.release()
	if err != nil {
		return nil, err
	}
	file := c.world.MapFiles[world.MapFileKey{Release: r.Ref(), Tier: tier}]
	if file == nil {
		p := notMocked("this file")
		p.Detail += " Supply it with AddMapFile."
		return nil, p
	}
	return &Reply{Body: file, Filename: r.Geography.ID + "-" + r.ID + ending}, nil
}
