// Package content holds the bytes of answers and files, with their hashes.
package content

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
)

// The media types of answers.
const (
	Problem = "application/problem+json"
	JSON    = "application/json"
	CSV     = "text/csv; charset=utf-8"
	NDJSON  = "application/x-ndjson; charset=utf-8"
	Parquet = "application/vnd.apache.parquet"
	PMTiles = "application/vnd.pmtiles"
	Tile    = "application/vnd.mapbox-vector-tile"
)

// FormatTypes maps a value of the format parameter to its media type.
var FormatTypes = map[string]string{"json": JSON, "csv": CSV, "ndjson": NDJSON, "parquet": Parquet}

// A Digest is a SHA-256 hash.
type Digest [sha256.Size]byte

// HashOf returns the digest of data.
func HashOf(data []byte) Digest { return sha256.Sum256(data) }

// Hex returns the digest in hexadecimal.
func (d Digest) Hex() string { return hex.EncodeToString(d[:]) }

func (d Digest) String() string { return "sha256:" + d.Hex() }

// ETag returns the digest as the service's quoted entity tag, with a suffix such as "-gzip".
func (d Digest) ETag(suffix string) string {
	return `"sha256-` + base64.RawURLEncoding.EncodeToString(d[:]) + suffix + `"`
}

// Body is the body of an answer, held in memory or in a file. It is
// immutable, and may be shared between servers.
type Body struct {
	MediaType string
	Size      int64
	Hash      Digest

	data    []byte
	Gzipped func() []byte // compresses data on first use

	Path string      // of the file, in place of data
	Info os.FileInfo // of the file when it was hashed
}

// New returns a body held in memory.
func New(mediaType string, data []byte) *Body {
	return &Body{
		MediaType: mediaType,
		Size:      int64(len(data)),
		Hash:      HashOf(data),
		data:      data,
		Gzipped: sync.OnceValue(func() []byte {
			var buf bytes.Buffer
			_ = Compress(&buf, bytes.NewReader(data)) // memory does not fail
			return buf.Bytes()
		}),
	}
}

// Stale reports whether the content is a file that has changed since it was hashed.
func (c *Body) Stale() bool {
	if c.Path == "" {
		return false
	}
	now, err := os.Stat(c.Path)
	return err != nil || !Unchanged(c.Info, now)
}

// Open returns the content from an offset.
func (c *Body) Open(offset int64) (io.ReadCloser, error) {
	if c.Path == "" {
		return io.NopCloser(bytes.NewReader(c.data[offset:])), nil
	}
	f, err := os.Open(c.Path)
	if err != nil {
		return nil, err
	}
	if _, err := f.Seek(offset, io.SeekStart); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// IsText reports whether the content is of a kind that travels gzipped.
func (c *Body) IsText() bool {
	return strings.HasPrefix(c.MediaType, "text/") || strings.Contains(c.MediaType, "json")
}

// TakesRanges reports whether the service stores this kind of file uncompressed.
func (c *Body) TakesRanges() bool {
	return c.MediaType == Parquet || c.MediaType == PMTiles
}

var compressors = sync.Pool{New: func() any {
	zw, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	return zw
}}

// Compress copies src to dst as gzip.
func Compress(dst io.Writer, src io.Reader) error {
	zw := compressors.Get().(*gzip.Writer)
	defer compressors.Put(zw)
	zw.Reset(dst)
	if _, err := io.Copy(zw, src); err != nil {
		return err
	}
	return zw.Close()
}

// Marshal returns v as one line that, like the service's, leaves <, > and & alone.
func Marshal(v any) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return buf.Bytes(), err
}

// EncodeJSON is [Marshal] for a value with no computed number.
func EncodeJSON(v any) []byte {
	line, err := Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("mockserver: encoding %T: %v", v, err)) // every input was validated
	}
	return line
}

// CompactJSON is [EncodeJSON] without the final newline.
func CompactJSON(v any) []byte { return bytes.TrimSuffix(EncodeJSON(v), []byte("\n")) }
