package world

import (
	"maps"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go"
	"github.com/paulmach/orb"
	"github.com/paulmach/orb/encoding/wkb"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
)

// lazy holds what a release makes from its areas on first use.
type lazy struct {
	namesOnce sync.Once
	names     names

	geoJSON, geoParquet, pmTiles lazyFile
}

type lazyFile struct {
	once sync.Once
	body *content.Body
}

func (f *lazyFile) get(mediaType string, encode func() []byte) *content.Body {
	f.once.Do(func() { f.body = content.New(mediaType, encode()) })
	return f.body
}

// GeoJSONType is the media type of a GeoJSON file.
const GeoJSONType = "application/geo+json"

// A Geometry is a shape as GeoJSON writes it.
type Geometry struct {
	Type        string       `json:"type"`
	Coordinates orb.Geometry `json:"coordinates"`
}

// GeometryOf returns a polygon, or a multipolygon if there are several parts.
func GeometryOf(parts orb.MultiPolygon) *Geometry {
	if len(parts) == 1 {
		return &Geometry{Type: "Polygon", Coordinates: parts[0]}
	}
	return &Geometry{Type: "MultiPolygon", Coordinates: parts}
}

// A Feature is a GeoJSON feature. Its id is a number in files, and text in answers.
type Feature[ID int | string, Properties any] struct {
	Type       string     `json:"type"`
	ID         ID         `json:"id"`
	Properties Properties `json:"properties"`
	Geometry   *Geometry  `json:"geometry"`
}

// NewFeature returns a feature with a shape.
func NewFeature[ID int | string, Properties any](
	id ID, properties Properties, parts orb.MultiPolygon,
) Feature[ID, Properties] {
	return Feature[ID, Properties]{"Feature", id, properties, GeometryOf(parts)}
}

// GeoJSON returns all of the release's outlines as a feature collection.
func (r *Release) GeoJSON() *content.Body {
	type properties struct {
		Code string `json:"code"`
		Name string `json:"name"`
	}
	return r.lazy.geoJSON.get(GeoJSONType, func() []byte {
		features := make([]Feature[int, properties], len(r.Areas()))
		for i, a := range r.Areas() {
			features[i] = NewFeature(a.Number, properties{a.Code, a.Name}, a.Polygons())
		}
		return content.EncodeJSON(struct {
			Type        string                     `json:"type"`
			Name        string                     `json:"name"`
			Attribution string                     `json:"attribution"`
			Features    []Feature[int, properties] `json:"features"`
		}{"FeatureCollection", r.Ref(), Note, features})
	})
}

// GeoParquet returns all of the release's outlines as GeoParquet 1.1.
func (r *Release) GeoParquet() *content.Body {
	type box struct {
		XMin float64 `parquet:"xmin"`
		YMin float64 `parquet:"ymin"`
		XMax float64 `parquet:"xmax"`
		YMax float64 `parquet:"ymax"`
	}
	type row struct {
		ID       int32  `parquet:"id"`
		Code     string `parquet:"code"`
		Name     string `parquet:"name"`
		Geometry []byte `parquet:"geometry"`
		BBox     box    `parquet:"bbox"`
	}
	return r.lazy.geoParquet.get(content.Parquet, func() []byte {
		rows, types := make([]row, len(r.Areas())), map[string]bool{}
		for i, a := range r.Areas() {
			outline, b := a.Outline(), a.Bound
			rows[i] = row{
				int32(a.Number), a.Code, a.Name, wkb.MustMarshal(outline),
				box{b.Left(), b.Bottom(), b.Right(), b.Top()},
			}
			types[outline.GeoJSONType()] = true
		}
		return EncodeParquet(rows,
			parquet.KeyValueMetadata("geo", geoMetadata(slices.Sorted(maps.Keys(types)), r.Extent())))
	})
}

func geoMetadata(types []string, extent orb.Bound) string {
	type column struct {
		Encoding string                          `json:"encoding"`
		Types    []string                        `json:"geometry_types"`
		BBox     [4]float64                      `json:"bbox"`
		Covering map[string]map[string][2]string `json:"covering"`
	}
	covering := map[string][2]string{}
	for _, name := range []string{"xmin", "ymin", "xmax", "ymax"} {
		covering[name] = [2]string{"bbox", name}
	}
	geometry := column{
		"WKB", append([]string{}, types...), Corners(extent), map[string]map[string][2]string{"bbox": covering},
	}
	return string(content.CompactJSON(struct {
		Version string            `json:"version"`
		Primary string            `json:"primary_column"`
		Columns map[string]column `json:"columns"`
	}{"1.1.0", "geometry", map[string]column{"geometry": geometry}}))
}

// Corners returns a box as west, south, east and north.
func Corners(b orb.Bound) [4]float64 { return [4]float64{b.Left(), b.Bottom(), b.Right(), b.Top()} }
