package e2e

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

// A fileServer serves one file, with ranges as net/http does them.
type fileServer struct {
	content  []byte
	noRanges bool
	// alter, if set, may change the answer to the nth request, counting from 0.
	alter func(n int, resp *http.Response)

	mu       sync.Mutex
	requests []http.Header
}

func (s *fileServer) RoundTrip(req *http.Request) (*http.Response, error) {
	s.mu.Lock()
	n := len(s.requests)
	s.requests = append(s.requests, req.Header.Clone())
	s.mu.Unlock()

	w := httptest.NewRecorder()
	w.Header().Set("Etag", s.etag())
	if s.noRanges {
		_, _ = w.Write(s.content)
	} else {
		http.ServeContent(w, req, "", time.Time{}, bytes.NewReader(s.content))
	}
	resp := w.Result()
	resp.Request = req
	if s.alter != nil {
		s.alter(n, resp)
	}
	return resp, nil
}

func (s *fileServer) etag() string { return `"` + hashOf(s.content) + `"` }

// sent returns a header of each request so far.
func (s *fileServer) sent(name string) (values []string) {
	for _, h := range s.requests {
		values = append(values, h.Get(name))
	}
	return values
}

func clientOver(t *testing.T, base http.RoundTripper, opts ...atlas.Option) *atlas.Client {
	t.Helper()
	c, err := atlas.NewClient(
		append([]atlas.Option{atlas.WithBaseURL("http://mock.invalid/v1"), atlas.WithBaseTransport(base)}, opts...)...)
	require.NoError(t, err)
	return c
}

func randomContent(size int, seed byte) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(content)
	return content
}

func hashOf(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }

func listedFile(content []byte, format atlas.Format) atlas.File {
	return atlas.File{Href: "/v1/exports/x", Format: format, Bytes: int64(len(content)), ContentHash: hashOf(content)}
}

// cutBody drops the connection after so many bytes, if the body has more.
func cutBody(resp *http.Response, after int) {
	body, _ := io.ReadAll(resp.Body)
	resp.Body = io.NopCloser(bytes.NewReader(body))
	if len(body) > after {
		resp.Body = io.NopCloser(io.MultiReader(bytes.NewReader(body[:after]), iotest.ErrReader(io.ErrUnexpectedEOF)))
	}
}

// cutFirstBody does that to the first answer only.
func cutFirstBody(after int) func(int, *http.Response) {
	return func(n int, resp *http.Response) {
		if n == 0 {
			cutBody(resp, after)
		}
	}
}

type readerFunc func([]byte) (int, error)

func (r readerFunc) Read(p []byte) (int, error) { return r(p) }

type writerFunc func([]byte) (int, error)

func (w writerFunc) Write(p []byte) (int, error) { return w(p) }

// filesIn returns everything in a folder, with "/" as a subfolder's content.
func filesIn(t *testing.T, dir string) map[string]string {
	t.Helper()
	tree := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		content := []byte("/")
		if err == nil && d.Type().IsRegular() {
			content, err = fs.ReadFile(os.DirFS(dir), name)
		}
		tree[name] = string(content)
		return err
	}))
	delete(tree, ".")
	return tree
}
