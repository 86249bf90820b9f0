package mockserver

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

const (
	jsonType    = "application/json"
	csvType     = "text/csv; charset=utf-8"
	ndjsonType  = "application/x-ndjson; charset=utf-8"
	parquetType = "application/vnd.apache.parquet"
	pmtilesType = "application/vnd.pmtiles"
	tileType    = "application/vnd.mapbox-vector-tile"
)

// formatTypes maps a value of the format parameter to its media type.
var formatTypes = map[string]string{"json": jsonType, "csv": csvType, "ndjson": ndjsonType, "parquet": parquetType}

type digest [sha256.Size]byte

func hashOf(data []byte) digest { return sha256.Sum256(data) }

func (d digest) hex() string    { return hex.EncodeToString(d[:]) }
func (d digest) String() string { return "sha256:" + d.hex() }

func (d digest) etag(suffix string) string {
	return `"sha256-` + base64.RawURLEncoding.EncodeToString(d[:]) + suffix + `"`
}

// content is the body of an answer, held in memory or in a file. It is
// immutable, and may be shared between servers.
type content struct {
	mediaType string
	size      int64
	hash      digest

	data    []byte
	gzipped func() []byte // compresses data on first use

	path string      // of the file, in place of data
	info os.FileInfo // of the file when it was hashed
}

func newContent(mediaType string, data []byte) *content {
	return &content{
		mediaType: mediaType,
		size:      int64(len(data)),
		hash:      hashOf(data),
		data:      data,
		gzipped: sync.OnceValue(func() []byte {
			var buf bytes.Buffer
			_ = compress(&buf, bytes.NewReader(data)) // memory does not fail
			return buf.Bytes()
		}),
	}
}

// stale reports whether the content is a file that has changed since it was hashed.
func (c *content) stale() bool {
	if c.path == "" {
		return false
	}
	now, err := os.Stat(c.path)
	return err != nil || !unchanged(c.info, now)
}

// open returns the content from an offset.
func (c *content) open(offset int64) (io.ReadCloser, error) {
	if c.path == "" {
		return io.NopCloser(bytes.NewReader(c.data[offset:])), nil
	}
	f, err := os.Open(c.path)
	if err != nil {
		return nil, err
	}
	if _, err := f.Seek(offset, io.SeekStart); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// isText reports whether the content is of a kind that travels gzipped.
func (c *content) isText() bool {
	return strings.HasPrefix(c.mediaType, "text/") || strings.Contains(c.mediaType, "json")
}

// takesRanges reports whether the service stores this kind of file uncompressed.
func (c *content) takesRanges() bool {
	return c.mediaType == parquetType || c.mediaType == pmtilesType
}

var compressors = sync.Pool{New: func() any {
	zw, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	return zw
}}

func compress(dst io.Writer, src io.Reader) error {
	zw := compressors.Get().(*gzip.Writer)
	defer compressors.Put(zw)
	zw.Reset(dst)
	if _, err := io.Copy(zw, src); err != nil {
		return err
	}
	return zw.Close()
}

// encodeJSON returns v as one line that, like the service's, leaves <, > and & alone.
func encodeJSON(v any) []byte {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		panic(fmt.Sprintf("mockserver: encoding %T: %v", v, err)) // every input was validated
	}
	return buf.Bytes()
}

// compactJSON is encodeJSON without the final newline.
func compactJSON(v any) []byte { return bytes.TrimSuffix(encodeJSON(v), []byte("\n")) }
