package mirror_test

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mirror"
	"github.com/atlasgo/atlas-go/mockserver"
)

func (f *fixture) routes() (routes []string) {
	for _, req := range f.Requests() {
		routes = append(routes, strings.TrimPrefix(req.Path, "/v1/"))
	}
	return routes
}

func TestDocumentsAreKeptAsSent(t *testing.T) {
	f := newFixture(t)
	for range 2 {
		f.Publish()
		f.mustSync(mirror.Options{})
		for _, route := range []string{"exports", "lookups", "measures"} {
			resp, err := f.client().Get(t.Context(), route, nil, nil)
			require.NoError(t, err)
			assert.Equal(t, string(resp.Body), f.tree(f.dir)[route+".json"])
		}
	}
	f.mustSync(mirror.Options{})
	assert.Equal(t, []string{"lookups"}, f.routes())
}

func TestADamagedDocumentIsFoundAndFetchedAgain(t *testing.T) {
	f := newFixture(t)
	f.mustSync(mirror.Options{})
	sound := f.tree(f.dir)
	for _, name := range []string{"exports.json", "measures.json"} {
		f.write(f.path(name), strings.ReplaceAll(sound[name], "jobs", "jabs"))
	}
	report, err := mirror.Verify(t.Context(), f.dir)
	require.ErrorIs(t, err, atlas.ErrCorrupt)
	assert.Equal(t, []string{"exports.json", "measures.json"}, failed(report.Failed))

	f.mustSync(mirror.Options{Prune: true})
	assert.Equal(t, []string{"lookups", "exports", "measures"}, f.routes())
	f.requireMirrored()
}

func TestASyncSucceedsWithoutTheMeasures(t *testing.T) {
	f := newFixture(t)
	f.Inject(mockserver.Fault{Route: "/measures", Status: http.StatusNotFound, Count: 1})
	assert.ErrorIs(t, f.mustSync(mirror.Options{}).MeasuresErr, atlas.ErrNotFound)
	f.requireMirrored()
	assert.NoFileExists(t, f.path("measures.json"))

	assert.NoError(t, f.mustSync(mirror.Options{}).MeasuresErr)
	assert.Equal(t, []string{"lookups", "measures"}, f.routes())
}

func TestAMirrorWithNoDocumentsGainsThem(t *testing.T) {
	f := newFixture(t)
	f.mustSync(mirror.Options{})
	m := f.manifest()
	for _, d := range m.Documents {
		require.NoError(t, os.Remove(f.path(d.Path)))
	}
	m.Documents = nil
	text, err := json.Marshal(m)
	require.NoError(t, err)
	f.write(f.path("atlas-mirror.json"), string(text))
	f.requireMirrored()
	_, err = mirror.NewClient(t.Context(), f.dir)
	require.EqualError(t, err, "exports.json: not found in the mirror; sync it again")

	assert.Equal(t, mirror.Report{Release: f.Release(), Unchanged: 3}, f.mustSync(mirror.Options{}))
	assert.Len(t, f.manifest().Documents, 3)
}

func TestAClientReadsAMirrorOffline(t *testing.T) {
	f := newFixture(t)
	f.serve("lookups/same.csv", lookup(3))
	f.mustSync(mirror.Options{Exclude: []string{"people", "same"}})
	online, _, err := f.client().Measures(t.Context())
	require.NoError(t, err)
	f.ResetLog()

	c, err := mirror.NewClient(t.Context(), f.dir)
	require.NoError(t, err)
	measures, _, err := c.Measures(t.Context())
	require.NoError(t, err)
	assert.Equal(t, online, measures)
	exports, _, err := c.Exports(t.Context())
	require.NoError(t, err)
	lookups, _, err := c.Lookups(t.Context())
	require.NoError(t, err)

	var text strings.Builder
	_, err = c.Download(t.Context(), lookups[0].Files[0], &text, atlas.DownloadOptions{})
	require.NoError(t, err, "wards.csv has the same content")
	assert.Equal(t, lookup(3), text.String())

	_, err = c.Download(t.Context(), exports[1].Files[0], io.Discard, atlas.DownloadOptions{})
	require.ErrorIs(t, err, mirror.ErrMissing)
	assert.ErrorContains(t, err, "exports/people.json")
	_, _, err = c.Datasets(t.Context())
	assert.ErrorIs(t, err, mirror.ErrMissing)

	f.write(f.path("exports/jobs.json"), export("jobs", 7))
	_, err = c.Download(t.Context(), exports[0].Files[0], io.Discard, atlas.DownloadOptions{})
	assert.ErrorIs(t, err, atlas.ErrCorrupt)
	assert.Empty(t, f.Requests())
}
