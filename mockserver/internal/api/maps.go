package api

import (
	"cmp"
	"slices"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

func mapHref(r *world.Release) string { return "/v1/map-resources/" + r.Ref() }

func featuresHref(r *world.Release, tier, format string) string {
	return mapHref(r) + "/features?tier=" + tier + "&format=" + format
}

func attributionHref(r *world.Release) string { return "/v1/attribution?boundaryRelease=" + r.Ref() }

func fileStem(r *world.Release) string { return r.Geography.ID + "-" + r.ID }

type mapHead struct {
	ID string `json:"id"`
	side
	Title string `json:"title"`
}

func mapHeadOf(r *world.Release) mapHead {
	return mapHead{ID: r.Ref(), side: sideOf(r), Title: r.Heading()}
}

type mapEntry struct {
	mapHead
	Href string `json:"href"`
}

func (c *Call) listMapResources() (*Reply, error) {
	var entries []mapEntry
	for _, r := range c.world.Releases() {
		entries = append(entries, mapEntry{mapHead: mapHeadOf(r), Href: mapHref(r)})
	}
	return c.ok(entries)
}

type mapDownload struct {
	Href        string `json:"href"`
	Format      string `json:"format"`
	Bytes       int64  `json:"bytes"`
	ContentHash string `json:"contentHash"`
}

// mapFile returns the file that a test has supplied for a tier, or else a synthetic one. The archive has no tier.
func (c *Call) mapFile(r *world.Release, tier string) *content.Body {
	switch supplied := c.world.MapFiles[world.MapFileKey{Release: r.Ref(), Tier: tier}]; {
	case supplied != nil:
		return supplied
	case tier == "":
		return r.PMTiles()
	}
	return r.GeoParquet()
}

func (c *Call) archive(r *world.Release) mapDownload {
	file := c.mapFile(r, "")
	return mapDownload{
		Href: mapHref(r) + ".pmtiles", Format: "pmtiles-3", Bytes: file.Size, ContentHash: file.Hash.String(),
	}
}

type outlineFile struct {
	mapDownload
	Tier        string  `json:"tier"`
	ToleranceM  float64 `json:"toleranceM"`
	RowCount    int     `json:"rowCount"`
	Coordinates int     `json:"coordinates"`
}

func (c *Call) outlineFiles(r *world.Release, coordinates int) []outlineFile {
	describe := func(file *content.Body, tier, parameter, format string) outlineFile {
		return outlineFile{
			mapDownload: mapDownload{
				Href: featuresHref(r, tier, parameter), Format: format, Bytes: file.Size,
				ContentHash: file.Hash.String(),
			},
			Tier: tier, ToleranceM: tolerances[tier], RowCount: len(r.Areas()), Coordinates: coordinates,
		}
	}
	var files []outlineFile
	for _, tier := range c.geoParquetTiers(r) {
		files = append(files, describe(c.mapFile(r, tier), tier, "geoparquet", "geoparquet-1.1"))
	}
	for _, tier := range geoJSONTiers {
		files = append(files, describe(r.GeoJSON(), tier, "geojson", "geojson"))
	}
	return files
}

// geoParquetTiers returns the tiers that a test has supplied files for, or all if it has supplied none.
func (c *Call) geoParquetTiers(r *world.Release) []string {
	supplied := slices.DeleteFunc(slices.Clone(DetailTiers), func(tier string) bool {
		return c.world.MapFiles[world.MapFileKey{Release: r.Ref(), Tier: tier}] == nil
	})
	if len(supplied) == 0 {
		return DetailTiers
	}
	return supplied
}

type zoomRange struct {
	MinZoom int `json:"minZoom"`
	MaxZoom int `json:"maxZoom"`
}

type mapTiles struct {
	mapDownload
	Artifact   string `json:"artifact"`
	TileFormat string `json:"tileFormat"`
	Layer      string `json:"layer"`
	zoomRange
	Zooms []zoomTier `json:"zooms"`
}

// A zoomTier says which detail some zooms are drawn in.
type zoomTier struct {
	zoomRange
	Tier       string  `json:"tier"`
	ToleranceM float64 `json:"toleranceM"`
}

type mapTier struct {
	Tier        string  `json:"tier"`
	ToleranceM  float64 `json:"toleranceM"`
	Coordinates int     `json:"coordinates"`
	RefinedArcs int     `json:"refinedArcs"`
}

type mapAttribution struct {
	Text      string        `json:"text"`
	Publisher string        `json:"publisher"`
	SourceURL string        `json:"sourceUrl"`
	Licence   world.Licence `json:"licence"`
	Href      string        `json:"href"`
}

type mapDetail struct {
	mapHead
	Topology       string         `json:"topology"`
	AreaCount      int            `json:"areaCount"`
	Bounds         [4]float64     `json:"bounds"`
	Tiles          mapTiles       `json:"tiles"`
	Tiers          []mapTier      `json:"tiers"`
	Features       []outlineFile  `json:"features"`
	GeometrySource geometrySource `json:"geometrySource"`
	Attribution    mapAttribution `json:"attribution"`
}

func (c *Call) getMapResource() (*Reply, error) {
	r, err := c.release()
	if err != nil {
		return nil, err
	}
	coordinates, zooms := 0, zoomRange{MaxZoom: c.maxZoom()}
	for _, a := range r.Areas() {
		coordinates += extentOf(a).Vertices
	}
	return c.ok(mapDetail{
		mapHead:   mapHeadOf(r),
		Topology:  "shared-arc",
		AreaCount: len(r.Areas()),
		Bounds:    world.Corners(r.Extent()),
		Tiles: mapTiles{
			mapDownload: c.archive(r), Artifact: fileStem(r) + ".pmtiles", TileFormat: "mvt-2.1",
			Layer:     world.TileLayer,
			zoomRange: zooms, Zooms: []zoomTier{{zoomRange: zooms, Tier: "full"}},
		},
		Tiers: each(DetailTiers, func(tier string) mapTier {
			return mapTier{Tier: tier, ToleranceM: tolerances[tier], Coordinates: coordinates}
		}),
		Features:       c.outlineFiles(r, coordinates),
		GeometrySource: wgs84,
		Attribution: mapAttribution{
			Text: world.Note, Publisher: world.SyntheticCredit.Publisher, SourceURL: world.SyntheticCredit.SourceURL,
			Licence: world.SyntheticCredit.Licence, Href: attributionHref(r),
		},
	})
}

type tileZooms struct {
	MinZoom int `json:"minzoom"`
	MaxZoom int `json:"maxzoom"`
}

type tileLayer struct {
	ID          string `json:"id"`
	Description string `json:"description"`
	tileZooms
	Fields map[string]string `json:"fields"`
}

type tileSet struct {
	TileJSON    string   `json:"tilejson"`
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Attribution string   `json:"attribution"`
	Scheme      string   `json:"scheme"`
	Format      string   `json:"format"`
	Tiles       []string `json:"tiles"`
	tileZooms
	Bounds       [4]float64  `json:"bounds"`
	Center       [3]float64  `json:"center"`
	VectorLayers []tileLayer `json:"vector_layers"`
	ContentHash  string      `json:"x-content-hash"`
}

func (c *Call) tileJSON() (*Reply, error) {
	r, err := c.release()
	if err != nil {
		return nil, err
	}
	box, z := r.Extent(), tileZooms{MinZoom: 0, MaxZoom: c.maxZoom()}
	return c.ok(tileSet{
		TileJSON:    "3.0.0",
		Name:        r.Ref(),
		Description: r.Heading(),
		Attribution: world.Note,
		Scheme:      "xyz",
		Format:      "pbf",
		Tiles:       []string{mapHref(r) + "/tiles/{z}/{x}/{y}.mvt"},
		tileZooms:   z,
		Bounds:      world.Corners(box),
		Center:      [3]float64{world.Round(box.Center().X(), 6), world.Round(box.Center().Y(), 6), 0},
		VectorLayers: []tileLayer{
			{world.TileLayer, r.Heading(), z, map[string]string{"code": "String", "name": "String"}},
		},
		ContentHash: c.archive(r).ContentHash,
	})
}

func (c *Call) mapArchive() (*Reply, error) {
	r, err := c.release()
	if err != nil {
		return nil, err
	}
	return &Reply{Body: c.mapFile(r, ""), Filename: fileStem(r) + ".pmtiles"}, nil
}

func (c *Call) mapFeatures() (*Reply, error) {
	tier, missing := c.required("tier")
	_, tierErr := c.detail()
	format, formatErr := c.choice("format", "geoparquet", "geojson")
	r, releaseErr := c.release()
	switch err := cmp.Or(missing, tierErr, formatErr, releaseErr); {
	case err != nil:
		return nil, err
	case format == "geoparquet" && slices.Contains(c.geoParquetTiers(r), tier):
		return &Reply{Body: c.mapFile(r, tier), Filename: fileStem(r) + "-" + tier + ".parquet"}, nil
	case format == "geojson" && slices.Contains(geoJSONTiers, tier):
		return &Reply{Body: r.GeoJSON(), Filename: fileStem(r) + "-" + tier + ".geojson"}, nil
	}
	return nil, notFound("There is no %s file at the tier %s. %s lists those that there are.", format, tier, mapHref(r))
}
