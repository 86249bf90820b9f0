package mockserver

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"
)

const minGzipSize = 1024

// A reply is a successful answer, before validators and encodings are applied.
type reply struct {
	status   int      // 200 if zero
	content  *content // nil for no body
	filename string   // makes it a download
	caching  string   // replaces the usual Cache-Control
	header   http.Header
}

type envelope struct {
	APIVersion   string `json:"apiVersion"`
	AtlasRelease string `json:"atlasRelease"`
	Data         any    `json:"data"`
	Meta         struct {
		NextCursor *string `json:"nextCursor"`
	} `json:"meta"`
}

// ok answers with data in the envelope.
func (c *call) ok(data any) (*reply, error) { return c.okPage(data, "") }

// okPage answers with a page in the envelope; next is "" on the last.
func (c *call) okPage(data any, next string) (*reply, error) {
	e := envelope{APIVersion: "v1", AtlasRelease: c.catalogue.release, Data: data}
	e.Meta.NextCursor = orNull(next)
	return &reply{content: newContent(jsonType, encodeJSON(e))}, nil
}

func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

// send writes a reply. It returns an error only if nothing has been written.
func (c *call) send(r *reply) error {
	h := c.w.Header()
	for name, values := range r.header {
		h[name] = append(h[name], values...)
	}
	h.Set("Cache-Control", c.cacheControl(r))
	if r.content == nil {
		c.writeHeader(r.status)
		return nil
	}

	content := r.content
	negotiable := content.isText() && content.size >= minGzipSize
	negotiated := negotiable && acceptsGzip(c.r.Header)
	if negotiable {
		h.Add("Vary", "accept-encoding")
	}
	if content.takesRanges() {
		h.Set("Accept-Ranges", "bytes")
	}
	if c.r.Method != http.MethodPost {
		etag := content.hash.etag("")
		if negotiated {
			etag = content.hash.etag("-gzip")
		}
		h.Set("Etag", etag)
		if matchesETag(c.r.Header.Values("If-None-Match"), etag) {
			c.writeHeader(http.StatusNotModified)
			return nil
		}
	}

	status, offset, length := c.selectRange(content)
	if status == http.StatusRequestedRangeNotSatisfiable {
		h.Set("Cache-Control", "no-store")
		h.Set("Content-Range", fmt.Sprintf("bytes */%d", content.size))
		c.writeHeader(status)
		return nil
	}
	source, err := content.open(offset)
	if err != nil {
		return newProblem(http.StatusServiceUnavailable, "File Unavailable", "The file is listed but cannot be opened.")
	}
	defer source.Close()

	h.Set("Content-Type", content.mediaType)
	if r.filename != "" {
		h.Set("Content-Disposition", attachment(r.filename))
	}
	if status == http.StatusPartialContent {
		h.Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", offset, offset+length-1, content.size))
	}
	body, write := c.fault.corrupt(io.LimitReader(source, length), length), copyAll
	streamed := false
	if negotiated || content.mediaType == tileType { // tiles are gzipped whatever was asked
		h.Set("Content-Encoding", "gzip")
		if streamed = content.gzipped == nil || c.fault.Body == Corrupt; streamed {
			write = compress
		} else {
			body, length = bytes.NewReader(content.gzipped()), int64(len(content.gzipped()))
		}
	}
	if streamed {
		length = -1
	} else {
		h.Set("Content-Length", strconv.FormatInt(length, 10))
	}
	c.writeHeader(status)
	if c.r.Method != http.MethodHead {
		c.writeBody(length, func(w io.Writer) error { return write(w, body) })
	}
	return nil
}

func copyAll(dst io.Writer, src io.Reader) error {
	_, err := io.Copy(dst, src)
	return err
}

func (c *call) cacheControl(r *reply) string {
	switch {
	case c.r.Method == http.MethodPost || r.caching == "no-store":
		return "no-store"
	case c.private:
		return "private, max-age=60"
	}
	return cmp.Or(r.caching, "public, max-age=300, must-revalidate")
}

// attachment quotes a plain name as the service does, and encodes any other.
func attachment(filename string) string {
	if validID.MatchString(filename) {
		return `attachment; filename="` + filename + `"`
	}
	return mime.FormatMediaType("attachment", map[string]string{"filename": filename})
}

func acceptsGzip(h http.Header) bool {
	accepted := false
	for item := range strings.SplitSeq(strings.ToLower(strings.Join(h.Values("Accept-Encoding"), ",")), ",") {
		coding, params, _ := strings.Cut(item, ";")
		quality, err := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(params), "q="), 64)
		switch wanted := err != nil || quality > 0; strings.TrimSpace(coding) {
		case "gzip":
			return wanted
		case "*":
			accepted = wanted
		}
	}
	return accepted
}

// matchesETag compares an If-None-Match list weakly.
func matchesETag(lists []string, etag string) bool {
	for tag := range strings.SplitSeq(strings.Join(lists, ","), ",") {
		if tag = strings.TrimSpace(tag); tag == "*" || strings.TrimPrefix(tag, "W/") == etag {
			return true
		}
	}
	return false
}

// selectRange applies a single byte range. Any other Range is ignored.
func (c *call) selectRange(content *content) (status int, offset, length int64) {
	size := content.size
	spec, asked := strings.CutPrefix(c.r.Header.Get("Range"), "bytes=")
	first, last, wellFormed := strings.Cut(spec, "-")
	condition := c.r.Header.Get("If-Range")
	if !asked || !wellFormed || !content.takesRanges() || (condition != "" && condition != content.hash.etag("")) {
		return http.StatusOK, 0, size
	}
	from, fromErr := strconv.ParseUint(first, 10, 62)
	to, toErr := strconv.ParseUint(last, 10, 62)
	end := size
	switch {
	case first == "" && toErr == nil:
		offset = max(0, size-int64(to))
	case fromErr == nil && last == "":
		offset = int64(from)
	case fromErr == nil && toErr == nil && from <= to:
		offset, end = int64(from), min(size, int64(to)+1)
	default:
		return http.StatusOK, 0, size
	}
	if offset >= size {
		return http.StatusRequestedRangeNotSatisfiable, 0, 0
	}
	return http.StatusPartialContent, offset, end - offset
}
