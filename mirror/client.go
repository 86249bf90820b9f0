package mirror

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"

	atlas "github.com/atlasgo/atlas-go"
)

// NewClient returns a client that answers from the mirror in dir, and sends
// nothing. It can list the measures, exports and lookups, and read the files
// that the mirror holds, verified as they are online. Any other call gives a
// [Failure] that names what the mirror lacks, and matches [ErrMissing].
func NewClient(ctx context.Context, dir string) (*atlas.Client, error) {
	m, err := ReadManifest(dir)
	if err != nil {
		return nil, err
	}
	t := &folderTransport{dir: dir, manifest: m, files: make(map[string]File)}
	c, err := t.client()
	if err != nil {
		return nil, err
	}
	exports, _, exportsErr := c.Exports(ctx)
	lookups, _, lookupsErr := c.Lookups(ctx)
	err = cmp.Or(exportsErr, lookupsErr)
	if failure, ok := errors.AsType[Failure](err); ok {
		return nil, failure
	} else if err != nil {
		return nil, err
	}
	held := make(map[content]File)
	for _, f := range m.Files {
		held[f.content()] = f
	}
	for _, f := range newIndex(m.Release, exports, lookups, nil).listed {
		same, ok := held[f.content()] // any export of a shared table will do
		if !ok {
			same = File{Path: f.Path}
		}
		t.files[f.href] = same
	}
	return c, nil
}

// A folderTransport answers requests from a mirror.
type folderTransport struct {
	dir      string
	manifest Manifest
	files    map[string]File // by link; one that is not held has only its Path
}

func (t *folderTransport) client() (*atlas.Client, error) {
	return atlas.NewClient(atlas.WithBaseURL("http://mirror.invalid/v1"), atlas.WithBaseTransport(t),
		atlas.WithCache(nil), atlas.WithRetries(0))
}

func (t *folderTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body != nil {
		req.Body.Close()
	}
	d, err := openFolder(t.dir)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	name, body, err := t.open(req.Context(), d, req.URL.RequestURI())
	if errors.Is(err, fs.ErrNotExist) {
		err = ErrMissing
	}
	if err != nil {
		return nil, Failure{name, err}
	}
	header := http.Header{"Atlas-Release": {t.manifest.Release}}
	if t.manifest.Synthetic {
		header.Set("Atlas-Mock-Data", "synthetic")
	}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: body, ContentLength: -1, Request: req}, nil
}

// open returns the name of what a link leads to, in the folder if it has one there, and its content.
func (t *folderTransport) open(ctx context.Context, dir folder, link string) (string, io.ReadCloser, error) {
	if f, listed := t.files[link]; listed {
		if f.ContentHash == "" {
			return f.Path, nil, ErrMissing
		}
		file, err := dir.Open(f.Path) // the client verifies it
		return f.Path, file, err
	}
	for _, name := range documentNames {
		if link != "/v1/"+strings.TrimSuffix(name, ".json") {
			continue
		}
		d := t.manifest.document(name)
		if d.Path == "" || d.Release != t.manifest.Release {
			return name, nil, fmt.Errorf("%w; sync it again", ErrMissing)
		}
		var text bytes.Buffer
		return name, io.NopCloser(&text), dir.read(ctx, d.file(), &text)
	}
	route, _, _ := strings.Cut(link, "?")
	return route, nil, ErrMissing
}
