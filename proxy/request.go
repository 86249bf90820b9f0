package proxy

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/callopt"
)

// forwardedHeaders are those that the API reads. Any other would only keep
// callers from sharing an answer, or pass on a cookie meant for localhost.
var forwardedHeaders = []string{
	"Accept", "Authorization", "Cache-Control", "Content-Type", "If-Range", "Range", "X-Api-Key", "X-Request-Id",
}

// outgoing returns the request to send to the API, or why there is none.
func (p *proxy) outgoing(w http.ResponseWriter, in *http.Request) (*http.Request, *problem) {
	if !slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodPost}, in.Method) {
		w.Header().Set("Allow", allowedMethods)
		return nil, newProblem(http.StatusMethodNotAllowed, "The API is read-only.")
	}
	path, ok := below(in.URL.EscapedPath(), prefix)
	if !ok || slices.Contains(strings.FieldsFunc(in.URL.Path, isSeparator), "..") {
		return nil, newProblem(http.StatusNotFound, "The API is below "+prefix+".")
	}
	opts := callopt.ForRoute(in.Context(), path, in.URL.Query())
	opts.SendBy = time.Now().Add(p.maxWait)
	priority, ok := priorityOf(in.Header.Get(priorityHeader), opts.Download)
	if !ok {
		return nil, newProblem(http.StatusBadRequest, priorityHeader+` must be "background" or "foreground".`)
	}
	opts.Download = false // the cache keeps the small files, and lets the others stream
	body, refusal := readBody(w, in)
	if refusal != nil {
		return nil, refusal
	}

	ctx := atlas.ContextWithPriority(callopt.With(in.Context(), opts), priority)
	out, err := http.NewRequestWithContext(ctx, in.Method, p.base.String()+path, bytes.NewReader(body))
	if err != nil {
		return nil, newProblem(http.StatusBadRequest, "The path is not valid.")
	}
	out.URL.RawQuery = in.URL.RawQuery
	out.Header.Set("User-Agent", "atlas-go")
	for _, name := range forwardedHeaders {
		if values := in.Header[name]; values != nil {
			out.Header[name] = values
		}
	}
	if out.Header.Get("Accept") == "*/*" { // which some clients send by default, and some do not
		out.Header.Del("Accept")
	}
	if in.URL.Query().Has("sig") { // its answer may repeat the signature
		out.Header.Set("Cache-Control", "no-store")
	}
	return out, nil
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

// readBody holds a POST's body in memory, so that it can be sent again.
func readBody(w http.ResponseWriter, in *http.Request) ([]byte, *problem) {
	if in.Method != http.MethodPost {
		return nil, nil
	}
	tooLarge := newProblem(http.StatusRequestEntityTooLarge, "A body may be at most 8 MiB.")
	if in.ContentLength > maxBodySize {
		return nil, tooLarge
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, in.Body, maxBodySize))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, tooLarge
	}
	if err != nil {
		return nil, newProblem(http.StatusBadRequest, "The body broke off.")
	}
	return body, nil
}
