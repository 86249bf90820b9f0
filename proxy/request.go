package proxy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/callopt"
	"github.com/atlasgo/atlas-go/internal/routes"
)

const maxUpload = 8 << 20 // the service's limit

var (
	// forwardedHeaders are those that the API or the cache reads. Any other would only
	// keep callers from sharing an answer, or pass on a cookie meant for localhost.
	forwardedHeaders = []string{
		"Accept", "Authorization", "Cache-Control", "Content-Type", "Pragma", "Via", "X-Api-Key", "X-Request-Id",
	}
	// conditionHeaders are forwarded only with a POST. The proxy tests the others
	// itself, since the API's 304 costs a token and leaves nothing in the cache.
	conditionHeaders = []string{"If-Match", "If-Modified-Since", "If-None-Match", "If-Unmodified-Since"}
	rangeHeaders     = []string{"If-Range", "Range"}
)

// outgoing returns the request to send to the API. For HEAD or a range that is
// a GET of the whole answer, which the cache can keep.
func (p *proxy) outgoing(in *http.Request, claim *claim) (*http.Request, error) {
	if !isRead(in) && in.Method != http.MethodPost {
		return nil, newProblem(http.StatusMethodNotAllowed, "The API is read-only.")
	}
	path, ok := below(in.URL.EscapedPath(), prefix)
	if !ok || slices.Contains(strings.FieldsFunc(in.URL.Path, isSeparator), "..") {
		return nil, newProblem(http.StatusNotFound, "The API is below "+prefix+".")
	}
	opts := routes.CallOptions(in.Context(), path, in.URL.Query())
	priority, ok := priorityOf(in.Header.Get(priorityHeader), opts.Download)
	if !ok {
		return nil, newProblem(http.StatusBadRequest, priorityHeader+` must be "background" or "foreground".`)
	}
	opts.Download = false // the cache keeps the small files, and lets the others stream
	opts.SharedCache = true
	opts.Memory = claim
	opts.SendBy = claim.until

	method, body := http.MethodGet, []byte(nil)
	if !isRead(in) {
		var err error
		if body, err = readUpload(in, claim); err != nil {
			return nil, err
		}
		method = in.Method
	}
	ctx := atlas.ContextWithPriority(callopt.With(claim.ctx, opts), priority)
	out, err := http.NewRequestWithContext(ctx, method, p.base.String()+path, bytes.NewReader(body))
	if err != nil {
		return nil, newProblem(http.StatusBadRequest, "The path is not valid.")
	}
	out.URL.RawQuery = in.URL.RawQuery
	out.Header = outgoingHeader(in)
	return out, nil
}

func isRead(r *http.Request) bool { return r.Method == http.MethodGet || r.Method == http.MethodHead }

func outgoingHeader(in *http.Request) http.Header {
	h := http.Header{"User-Agent": {"atlas-go"}}
	copyFields(h, in.Header, forwardedHeaders)
	if !isRead(in) {
		copyFields(h, in.Header, conditionHeaders)
	}
	removeListed(h, in.Header["Connection"])
	addVia(h, in.ProtoMajor, in.ProtoMinor)
	if h.Get("Accept") == "*/*" { // which some clients send by default, and some do not
		h.Del("Accept")
	}
	if in.URL.Query().Has("sig") { // its answer may repeat the signature
		h.Set("Cache-Control", "no-store")
	}
	return h
}

func copyFields(to, from http.Header, names []string) {
	for _, name := range names {
		if values := from[name]; values != nil {
			to[name] = values
		}
	}
}

// removeListed removes the fields that a Connection header keeps to one hop.
func removeListed(h http.Header, connection []string) {
	for name := range strings.SplitSeq(strings.Join(connection, ","), ",") {
		h.Del(strings.TrimSpace(name))
	}
}

// addVia names the proxy, and the version of HTTP in which it got the message.
func addVia(h http.Header, major, minor int) {
	via := fmt.Sprintf("%d atlas", major)
	if major < 2 {
		via = fmt.Sprintf("1.%d atlas", minor)
	}
	h["Via"] = append(slices.Clip(h["Via"]), via)
}

// below returns what follows root in a path or URL that is root or lies under it.
func below(path, root string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(path, root)
	return rest, ok && (rest == "" || rest[0] == '/')
}

// isSeparator includes the backslash, which some URL parsers take for a slash.
func isSeparator(r rune) bool { return r == '/' || r == '\\' }

func priorityOf(header string, download bool) (p atlas.Priority, ok bool) {
	if strings.EqualFold(header, "background") || header == "" && download {
		return atlas.Background, true
	}
	return atlas.Foreground, header == "" || strings.EqualFold(header, "foreground")
}

// readUpload holds a POST's body in memory, so that it can be sent again. It
// reads nothing for which it has no room.
func readUpload(in *http.Request, claim *claim) ([]byte, error) {
	tooLarge := newProblem(http.StatusRequestEntityTooLarge, "A body may be at most 8 MiB.")
	if in.ContentLength > maxUpload {
		return nil, tooLarge
	}
	sizes := []int{int(in.ContentLength) + 1} // one over, to see the end
	if in.ContentLength < 0 {
		sizes = []int{tinyBody, smallBody, maxUpload + 1}
	}
	var body []byte
	for _, size := range sizes {
		if !claim.growUpload(size) {
			return nil, errNoRoom
		}
		body = append(make([]byte, 0, size), body...)
		for len(body) < size {
			n, err := in.Body.Read(body[len(body):size])
			body = body[:len(body)+n]
			switch {
			case errors.Is(err, io.EOF) && len(body) <= maxUpload:
				return body, nil
			case errors.Is(err, os.ErrDeadlineExceeded):
				return nil, newProblem(http.StatusRequestTimeout, "The body stopped coming.")
			case err != nil && !errors.Is(err, io.EOF):
				return nil, newProblem(http.StatusBadRequest, "The body broke off.")
			}
		}
	}
	return nil, tooLarge
}
