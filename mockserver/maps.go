package mockserver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/paulmach/orb"
)

// A MapFile is a download of a map resource. The mock does not look inside it.
type MapFile struct {
	Geography string
	Release   string // the latest by default
	Tier      string // "full", "high", "medium" or "low" for GeoParquet; "" for the PMTiles archive
	Data      []byte
}

type mapFileKey struct{ release, tier string }

// AddMapFile serves a PMTiles or GeoParquet file, with ranges, and lists its size
// and hash in the map resource's descriptor. It publishes a new release.
func (s *Server) AddMapFile(f MapFile) error {
	_, err := s.publish(func(next *catalogue) error {
		r, err := findRelease(f.Geography, f.Release)
		if err != nil {
			return err
		}
		mediaType := pmtilesType
		if f.Tier != "" {
			if mediaType = parquetType; !slices.Contains(detailTiers, f.Tier) {
				return fmt.Errorf("unknown tier %q: want one of %s", f.Tier, strings.Join(detailTiers, ", "))
			}
		}
		next.mapFiles[mapFileKey{r.ref(), f.Tier}] = newContent(mediaType, slices.Clone(f.Data))
		return nil
	})
	return err
}

type mapHead struct {
	ID string `json:"id"`
	side
	Title string `json:"title"`
}

func (r release) mapHead() mapHead { return mapHead{r.ref(), r.side(), r.heading()} }

// extent returns the box around all of a geography.
func (g *geography) extent() orb.Bound {
	box := authorities.areas()[0].bound
	for _, a := range authorities.areas() {
		if slices.Contains(g.countries, a.country.code) {
			box = box.Union(a.bound)
		}
	}
	return box
}

func (c *call) listMapResources() (*reply, error) {
	type entry struct {
		mapHead
		Href string `json:"href"`
	}
	var entries []entry
	for _, r := range allReleases() {
		entries = append(entries, entry{r.mapHead(), r.mapHref()})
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
func (c *call) archive(r release) mapDownload {
	file := cmp.Or(c.catalogue.mapFiles[mapFileKey{release: r.ref()}], newContent(pmtilesType, nil))
	return mapDownload{r.mapHref() + ".pmtiles", "pmtiles-3", file.size, file.hash.String()}
}

type zoomRange struct {
	MinZoom int `json:"minZoom"`
	MaxZoom int `json:"maxZoom"`
}

func (c *call) getMapResource() (*reply, error) {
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
		Text      string  `json:"text"`
		Publisher string  `json:"publisher"`
		SourceURL string  `json:"sourceUrl"`
		Licence   licence `json:"licence"`
		Href      string  `json:"href"`
	}
	files := []features{}
	for _, tier := range detailTiers {
		if f := c.catalogue.mapFiles[mapFileKey{r.ref(), tier}]; f != nil {
			download := mapDownload{r.featuresHref(tier, "geoparquet"), "geoparquet-1.1", f.size, f.hash.String()}
			files = append(files, features{download, tier, tolerances[tier], len(r.areas())})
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
		r.mapHead(), "shared-arc", len(r.areas()), corners(r.extent()),
		tiles{c.archive(r), "mvt-2.1", tileLayer, zoomRange{0, c.maxZoom()}}, files, wgs84,
		attribution{mockNote, synthetic.Publisher, synthetic.SourceURL, synthetic.Licence, "/v1/attribution?boundaryRelease=" + r.ref()},
	})
}

func (c *call) tileJSON() (*reply, error) {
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
	box, z := r.extent(), zooms{0, c.maxZoom()}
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
		"3.0.0", r.ref(), r.heading(), mockNote, "xyz", "pbf", []string{r.mapHref() + "/tiles/{z}/{x}/{y}.mvt"}, z,
		corners(box), [3]float64{round(box.Center().X(), 6), round(box.Center().Y(), 6), 0},
		[]layer{{tileLayer, r.heading(), z, map[string]string{"code": "String", "name": "String"}}}, c.archive(r).ContentHash,
	})
}

func (c *call) mapArchive() (*reply, error) { return c.mapFile("", ".pmtiles") }

func (c *call) mapFeatures() (*reply, error) {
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

func (c *call) mapFile(tier, ending string) (*reply, error) {
	r, err := c.release()
	if err != nil {
		return nil, err
	}
	file := c.catalogue.mapFiles[mapFileKey{r.ref(), tier}]
	if file == nil {
		p := notMocked("this file")
		p.Detail += " Supply it with AddMapFile."
		return nil, p
	}
	return &reply{content: file, filename: r.geography.id + "-" + r.id + ending}, nil
}

type joinValue struct {
	ID     int32   `json:"id" parquet:"id"`
	Code   string  `json:"code" parquet:"code"`
	Value  float64 `json:"value" parquet:"value"`
	Status string  `json:"status" parquet:"status"`
}

type joinTable struct {
	assumptions
	Measure           map[string]string `json:"measure"`
	Period            string            `json:"period"`
	SourceGeography   sourceGeography   `json:"sourceGeography"`
	Join              map[string]string `json:"join"`
	Layer             string            `json:"layer"`
	AreasWithoutValue int               `json:"areasWithoutValue"`
	Values            []joinValue       `json:"values,omitzero"`
	Provenance        map[string]string `json:"provenance"`
}

func (c *call) mapJoin() (*reply, error) {
	r, releaseErr := c.release()
	s, seriesErr := c.oneSeries()
	_, missing := c.required("period")
	format, formatErr := c.choice("format", "json", "parquet")
	if err := cmp.Or(releaseErr, seriesErr, missing, formatErr); err != nil {
		return nil, err
	}
	sel, err := c.selectPartition(s, r.geography.id)
	if err != nil {
		return nil, err
	}
	period, records, err := sel.period(c)
	if err != nil {
		return nil, err
	}
	values := []joinValue{}
	for _, record := range records {
		a := r.find(record.AreaCode)
		if a == nil {
			return nil, incompatible(r, record.AreaCode)
		}
		if !sel.categorical {
			values = append(values, joinValue{int32(a.number), a.code, record.Value, cmp.Or(record.Status, observed)})
		}
	}
	compatibility := "code-set-compatible"
	if len(records) == len(r.areas()) {
		compatibility = "exact-code-set"
	}
	table := joinTable{
		assumptions: sel.assumed, Period: period, SourceGeography: sel.geography, Layer: tileLayer,
		AreasWithoutValue: len(r.areas()) - len(values),
		Measure:           map[string]string{"id": sel.measure.id, "label": sel.measure.label},
		Join:              map[string]string{"boundaryRelease": r.id, "method": "code-match", "compatibility": compatibility, "note": mockNote},
		Provenance:        map[string]string{"artifact": sel.exportID, "contentHash": sel.export.files["json"]().contentHash, "measure": sel.measure.href()},
	}
	if format == "parquet" {
		data := encodeParquet(values, parquet.KeyValueMetadata("uk-data-atlas", string(compactJSON(table))))
		return &reply{content: newContent(parquetType, data)}, nil
	}
	table.Values = values
	return c.ok(table)
}
