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

	"github.com/atlasgo/atlas-go/mockserver/internal/api"
	"github.com/atlasgo/atlas-go/mockserver/internal/content"
)

const minGzipSize = 1024

// send writes a reply. It returns an error only if nothing has been written.
func (c *call) send(r *api.Reply) error {
	h := c.w.Header()
	for name, values := range r.Header {
		h[name] = append(h[name], values...)
	}
	h.Set("Cache-Control", c.cacheControl(r))
	if r.Body == nil {
		c.writeHeader(cmp.Or(r.Status, http.StatusOK))
		return nil
	}

	file := r.Body
	negotiable := file.IsText() && file.Size >= minGzipSize
	negotiated := negotiable && acceptsGzip(c.r.Header)
	if negotiable {
		h.Add("Vary", "accept-encoding")
	}
	if file.TakesRanges() {
		h.Set("Accept-Ranges", "bytes")
	}
	if c.r.Method != http.MethodPost && r.Status == 0 {
		etag := file.Hash.ETag("")
		if negotiated {
			etag = file.Hash.ETag("-gzip")
		}
		h.Set("Etag", etag)
		if matchesETag(c.r.Header.Values("If-None-Match"), etag) {
			c.writeHeader(http.StatusNotModified)
			return nil
		}
	}

	status, offset, length := c.selectRange(file)
	if r.Status != 0 {
		status, offset, length = r.Status, 0, file.Size
	}
	if status == http.StatusRequestedRangeNotSatisfiable && r.Status == 0 {
		h.Set("Cache-Control", "no-store")
		h.Set("Content-Range", fmt.Sprintf("bytes */%d", file.Size))
		c.writeHeader(status)
		return nil
	}
	source, err := file.Open(offset)
	if err != nil {
		return api.NewProblem(http.StatusServiceUnavailable, "File Unavailable",
			"The file is listed but cannot be opened.")
	}
	defer source.Close()

	h.Set("Content-Type", file.MediaType)
	if r.Filename != "" {
		h.Set("Content-Disposition", attachment(r.Filename))
	}
	if status == http.StatusPartialContent {
		h.Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", offset, offset+length-1, file.Size))
	}
	body, write := c.fault.corrupt(io.LimitReader(source, length), length), copyAll
	streamed := false
	if negotiated || file.MediaType == content.Tile { // tiles are gzipped whatever was asked
		h.Set("Content-Encoding", "gzip")
		streamed = file.Gzipped == nil || c.fault.Body == Corrupt
		if streamed {
			write = content.Compress
		} else {
			body, length = bytes.NewReader(file.Gzipped()), int64(len(file.Gzipped()))
		}
	}
	c.damaged = c.fault.Body != 0 && c.r.Method != http.MethodHead && c.fault.After < length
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

func (c *call) cacheControl(r *api.Reply) string {
	switch {
	case c.r.Method == http.MethodPost || r.Caching == "no-store":
		return "no-store"
	case c.private:
		return "private, max-age=60"
	}
	return cmp.Or(r.Caching, "public, max-age=300, must-revalidate")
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
		tag = strings.TrimSpace(tag)
		if tag == "*" || strings.TrimPrefix(tag, "W/") == etag {
			return true
		}
	}
	return false
}

// selectRange applies a single byte range. Any other Range is ignored.
func (c *call) selectRange(file *content.Body) (status int, offset, length int64) {
	size := file.Size
	spec, asked := strings.CutPrefix(c.r.Header.Get("Range"), "bytes=")
	first, last, wellFormed := strings.Cut(spec, "-")
	condition := c.r.Header.Get("If-Range")
	if !asked || !wellFormed || !file.TakesRanges() || (condition != "" && condition != file.Hash.ETag("")) {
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

// fail answers with a problem document.
func (c *call) fail(p *api.Problem) {
	body := content.EncodeJSON(p)
	h := c.w.Header()
	for _, name := range []string{"Etag", "Content-Encoding", "Content-Disposition"} {
		h.Del(name)
	}
	h.Set("Content-Type", content.Problem)
	h.Set("Content-Length", strconv.Itoa(len(body)))
	h.Set("Cache-Control", "no-store")
	if p.Status == http.StatusUnauthorized {
		h.Set("Www-Authenticate", "Bearer")
	}
	c.code = p.Code
	c.writeHeader(p.Status)
	if c.r.Method != http.MethodHead {
		_, _ = c.w.Write(body) // the client has gone
	}
}
