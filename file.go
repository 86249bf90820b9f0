package atlas

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"strings"

	"github.com/atlasgo/atlas-go/internal/exporthash"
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

// storedRaw reports whether the server sends the format uncompressed, and so
// can send part of it.
func (f Format) storedRaw() bool { return f == Parquet || f == PMTiles || f == GeoParquet }

// File is something to download, with what an index promises of it.
type File struct {
	Href        string `json:"href"` // on the base URL's origin; it may be a signed link
	Format      Format `json:"format"`
	Bytes       int64  `json:"bytes"`
	ContentHash string `json:"contentHash"`       // sha256:<hex>
	Release     string `json:"release,omitempty"` // of the index, if known
}

// Verify reads content, and returns [ErrCorrupt] unless it has the file's size
// and hash.
func (f File) Verify(content io.Reader) error {
	v := f.verifier()
	n, err := io.Copy(v, io.LimitReader(content, f.Bytes+1))
	if err != nil {
		return err
	}
	return f.check(n, v)
}

func (f File) validate() error {
	digits, ok := strings.CutPrefix(f.ContentHash, "sha256:")
	if sum, err := hex.DecodeString(digits); !ok || err != nil || len(sum) != sha256.Size {
		return fmt.Errorf("%w: the listed hash is not sha256:<64 hex digits>", ErrCorrupt)
	}
	if f.Bytes < 0 || f.Href == "" {
		return fmt.Errorf("%w: the listing has no size or no link", ErrCorrupt)
	}
	return nil
}

func (f File) check(size int64, v verifier) error {
	switch {
	case size > f.Bytes:
		return fmt.Errorf("%w: it is longer than the listed %d bytes", ErrCorrupt, f.Bytes)
	case size < f.Bytes:
		return fmt.Errorf("%w: it has %d bytes, not the listed %d", ErrCorrupt, size, f.Bytes)
	case !v.Matches():
		return fmt.Errorf("%w: its hash is not the listed one", ErrCorrupt)
	}
	return nil
}

// A verifier is written a whole file, and then says if it has the listed hash.
type verifier interface {
	io.Writer
	Matches() bool
}

func (f File) verifier() verifier {
	if f.Format == JSON {
		return exporthash.New(f.ContentHash)
	}
	return wholeHash{sha256.New(), f.ContentHash}
}

type wholeHash struct {
	hash.Hash
	want string
}

func (h wholeHash) Matches() bool {
	return strings.EqualFold("sha256:"+hex.EncodeToString(h.Sum(nil)), h.want)
}
