package mirror_test

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mirror"
)

// linkedCopy does what cp -al does.
func (f *fixture) linkedCopy() string {
	dir := f.TempDir()
	for name := range f.tree(f.dir) {
		require.NoError(f, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		require.NoError(f, os.Link(f.path(name), filepath.Join(dir, name)))
	}
	return dir
}

func TestASyncNeverAltersACopyMadeOfHardLinks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		opts := mirror.Options{Prune: true, Formats: []atlas.Format{atlas.JSON, atlas.Parquet}}
		f.mustSync(opts)
		copies := make(map[string]map[string]string)
		night := func() error {
			dir := f.linkedCopy()
			copies[dir] = f.tree(dir)
			_, err := f.sync(opts)
			return err
		}

		f.serve("exports/jobs.json", export("jobs", 9))
		f.serve("lookups/wards.csv", lookup(4))
		f.withdraw("exports/people.json")
		require.NoError(t, night())

		// A download breaks off, and leaves a part for the next night.
		f.serve("exports/jobs.parquet", "PAR1"+lookup(1000))
		f.around = func(req *http.Request, send roundTripper) (*http.Response, error) {
			resp, err := send(req)
			if err == nil && req.URL.Query().Get("format") == "parquet" {
				held := int64(5000)
				if req.Header.Get("Range") != "" {
					held = 0
				}
				defer resp.Body.Close()
				start, _ := io.ReadAll(io.LimitReader(resp.Body, held))
				resp.Body = io.NopCloser(io.MultiReader(bytes.NewReader(start), iotest.ErrReader(io.ErrUnexpectedEOF)))
			}
			return resp, err
		}
		require.Error(t, night())
		require.Contains(t, f.names(), "exports/.jobs.parquet.part/resume.json")
		f.around = nil
		f.serve("exports/jobs.parquet", "PAR1"+lookup(2000))
		require.NoError(t, night())
		f.requireMirrored()

		for dir, want := range copies {
			assert.Equal(t, want, f.tree(dir))
		}
	})
}
