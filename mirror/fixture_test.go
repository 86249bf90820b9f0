package mirror_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mirror"
	"github.com/atlasgo/atlas-go/mockserver"
)

// A fixture is a mock that serves a folder, and a folder to mirror it in.
type fixture struct {
	*testing.T
	*mockserver.Server
	source, dir string
	// around, if set, stands between the client and the mock.
	around func(req *http.Request, send roundTripper) (*http.Response, error)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// newFixture serves two exports and a lookup.
func newFixture(t *testing.T, opts ...mockserver.Option) *fixture {
	base := t.TempDir()
	f := &fixture{T: t, source: filepath.Join(base, "source"), dir: filepath.Join(base, "mirror")}
	f.serve("exports/jobs.json", export("jobs", 1))
	f.serve("exports/people.json", export("people", 2))
	f.serve("lookups/wards.csv", lookup(3))
	var err error
	f.Server, err = mockserver.New(append(opts, mockserver.WithDataDir(f.source))...)
	require.NoError(t, err)
	return f
}

// export returns a JSON export, whose hash leaves out its own member.
func export(measure string, value int) string {
	rest := fmt.Sprintf(`"measureId":%q,"sourceGeography":{"type":"ward","boundaryYear":2023},"period":"2022",`+
		`"records":[{"areaCode":"E05000001","value":%d,"status":"observed"}]}`, measure, value)
	hash := sha256.Sum256([]byte(`{"schemaVersion":1,` + rest))
	return fmt.Sprintf(`{"schemaVersion":1,"contentHash":"sha256:%x",%s`+"\n", hash, rest)
}

func lookup(rows int) string { return "code,name\n" + strings.Repeat("E05000001,One\n", rows) }

// serve adds or replaces a file at the source, which makes a new release.
func (f *fixture) serve(name, content string) {
	// A new file in the old one's place is a change, however coarse the clock.
	f.write(filepath.Join(f.source, "next"), content)
	require.NoError(f, os.MkdirAll(filepath.Join(f.source, path.Dir(name)), 0o777))
	require.NoError(f, os.Rename(filepath.Join(f.source, "next"), filepath.Join(f.source, name)))
}

func (f *fixture) withdraw(name string) { require.NoError(f, os.Remove(filepath.Join(f.source, name))) }

func (f *fixture) path(name string) string { return filepath.Join(f.dir, name) }

func (f *fixture) write(name, content string) {
	require.NoError(f, os.MkdirAll(filepath.Dir(name), 0o777))
	require.NoError(f, os.WriteFile(name, []byte(content), 0o666))
}

func (f *fixture) client() *atlas.Client {
	send := roundTripper(f.Transport().RoundTrip)
	base := roundTripper(func(req *http.Request) (*http.Response, error) {
		if f.around != nil {
			return f.around(req, send)
		}
		return send(req)
	})
	c, err := atlas.NewClient(atlas.WithBaseURL(f.URL), atlas.WithBaseTransport(base))
	require.NoError(f, err)
	return c
}

// sync runs one with a new client, and leaves only its requests in the log.
func (f *fixture) sync(opts mirror.Options) (mirror.Report, error) {
	f.ResetLog()
	return mirror.Sync(f.Context(), f.client(), f.dir, opts)
}

func (f *fixture) mustSync(opts mirror.Options) mirror.Report {
	f.Helper()
	report, err := f.sync(opts)
	require.NoError(f, err)
	return report
}

// editIndex replaces text in the index of lookups, on its way to the client.
func (f *fixture) editIndex(oldNew ...string) {
	f.around = func(req *http.Request, send roundTripper) (*http.Response, error) {
		resp, err := send(req)
		if err == nil && req.URL.Path == "/v1/lookups" {
			defer resp.Body.Close()
			var body []byte
			body, err = io.ReadAll(resp.Body)
			body = []byte(strings.NewReplacer(oldNew...).Replace(string(body)))
			resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(body)), -1
		}
		return resp, err
	}
}

func isDownload(urlPath string) bool { return strings.Count(urlPath, "/") == 3 }

// fetched returns the ids that were asked for, sorted.
func (f *fixture) fetched() (ids []string) {
	for _, req := range f.Requests() {
		if isDownload(req.Path) {
			ids = append(ids, path.Base(req.Path))
		}
	}
	slices.Sort(ids)
	return ids
}

func (f *fixture) manifest() mirror.Manifest {
	f.Helper()
	m, err := mirror.ReadManifest(f.dir)
	require.NoError(f, err)
	return m
}

// tree returns the files in a folder, which a sync may be changing.
func (f *fixture) tree(dir string) map[string]string {
	files := map[string]string{}
	require.NoError(f, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() {
			var content []byte
			content, err = os.ReadFile(filepath.Join(dir, name))
			if err == nil {
				files[name] = string(content)
			}
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}))
	return files
}

// mirrored returns all that is in the mirror but its manifest, lock and documents.
func (f *fixture) mirrored() map[string]string {
	files := f.tree(f.dir)
	for _, name := range []string{"atlas-mirror.json", ".atlas-mirror.lock", "exports.json", "lookups.json", "measures.json"} {
		delete(files, name)
	}
	return files
}

func (f *fixture) names() []string { return slices.Sorted(maps.Keys(f.mirrored())) }

// requireMirrored checks that the mirror equals the source, and knows it.
func (f *fixture) requireMirrored() {
	f.Helper()
	require.Equal(f, f.tree(f.source), f.mirrored())
	m := f.manifest()
	require.True(f, m.Complete)
	require.Equal(f, f.Release(), m.Release)
	require.Equal(f, f.names(), paths(m.Files))
	for _, file := range m.Files {
		require.Equal(f, m.Release, file.Release, file.Path)
	}
	_, err := mirror.Verify(f.Context(), f.dir)
	require.NoError(f, err)
}

func paths(files []mirror.File) (paths []string) {
	for _, f := range files {
		paths = append(paths, f.Path)
	}
	return paths
}

func failed(failures []mirror.Failure) (paths []string) {
	for _, f := range failures {
		paths = append(paths, f.Path)
	}
	return paths
}

// notice makes the mock look at its folder now, as it does for each index.
func (f *fixture) notice() {
	f.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodHead, "/v1/lookups", nil))
}
