package atlas

import (
	"fmt"
	"io"

	"github.com/atlasgo/atlas-go/internal/download"
)

// Format is the form of a file.
type Format string

// The formats.
const (
	JSON       Format = "json"    // exports
	CSV        Format = "csv"     // exports and lookups
	Parquet    Format = "parquet" // exports
	NDJSON     Format = "ndjson"  // lookups
	PMTiles    Format = "pmtiles" // map resources
	GeoParquet Format = "geoparquet"
	GeoJSON    Format = "geojson"
)

// File is something to download, with what an index promises of it.
type File struct {
	Href        string `json:"href"` // on the base URL's origin, unless it is a map's; it may be a signed link
	Format      Format `json:"format"`
	Bytes       int64  `json:"bytes"`
	ContentHash string `json:"contentHash"`       // sha256:<hex>
	Release     string `json:"release,omitempty"` // of the index, if known
}

// Verify reads content, and returns [ErrCorrupt] unless it has the file's size
// and hash.
func (f File) Verify(content io.Reader) error { return f.listing().Verify(content) }

func (f File) listing() download.File {
	raw := f.Format == Parquet || f.Format == PMTiles || f.Format == GeoParquet
	return download.File{Bytes: f.Bytes, Hash: f.ContentHash, Export: f.Format == JSON, Raw: raw}
}

func (f File) validate() error {
	if f.Href == "" {
		return fmt.Errorf("%w: the listing has no link", ErrCorrupt)
	}
	return f.listing().Validate()
}

// request lets a map's files come from a CDN, which gets no credentials.
func (f File) request() request {
	isMap := f.Format == PMTiles || f.Format == GeoParquet || f.Format == GeoJSON
	return request{path: f.Href, bulk: true, anywhere: isMap}
}
