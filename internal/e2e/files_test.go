package e2e

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/diskcache"
	"github.com/atlasgo/atlas-go/mockserver"
)

func TestClientExports(t *testing.T) {
	exports, _, err := clientReturning(t, `{
		"datasets": {"census": {"publisher": "P", "sourceUrl": "u", "licence": {"name": "L"}}, "areas": {"publisher": "Q"}},
		"exports": [{
			"id": "e", "measureId": "m", "datasetId": "census", "periods": ["2021"],
		"sourceGeography": {"type": "ward", "boundaryYear": 2023},
			"format": "json", "href": "/v1/exports/e", "bytes": 10, "contentHash": "sha256:aa",
		"recordCount": 5, "recordCountByPeriod": {"2021": 5},
			"provenance": {"datasets": [{"id": "census"}, {"id": "areas"}, {"id": "unlisted"}]},
			"formats": [{"format": "csv", "href": "/v1/exports/e?format=csv", "bytes": 20, "contentHash": "sha256:bb"}]
		}]}`).Exports(t.Context())
	require.NoError(t, err)
	csv := atlas.File{Href: "/v1/exports/e?format=csv", Format: atlas.CSV, Bytes: 20, ContentHash: "sha256:bb"}
	require.Equal(t, []atlas.Export{
		{
			ID:                  "e",
			MeasureID:           "m",
			DatasetID:           "census",
			Periods:             []string{"2021"},
			Geography:           atlas.SourceGeography{Type: "ward", CodeYear: 2023},
			RecordCount:         5,
			RecordCountByPeriod: map[string]int{"2021": 5},
			Files: []atlas.File{
				{Href: "/v1/exports/e", Format: atlas.JSON, Bytes: 10, ContentHash: "sha256:aa"},
				csv,
			},
			Attribution: []atlas.Attribution{
				{
					Dataset:   "census",
					Publisher: "P",
					SourceURL: "u",
					Licence:   atlas.Licence{Name: "L"},
				},
				{Dataset: "areas", Publisher: "Q"},
			},
		},
	}, exports)

	f, err := exports[0].File(atlas.CSV)
	require.NoError(t, err)
	assert.Equal(t, csv, f)
	_, err = exports[0].File(atlas.Parquet)
	assert.ErrorIs(t, err, atlas.ErrNotFound)
}

func TestClientExportsNameTheirRelease(t *testing.T) {
	srv := emptyMock(t)
	addTable(t, srv, 1)
	exports, _, err := clientOf(t, srv).Exports(t.Context())
	require.NoError(t, err)
	require.Len(t, exports[0].Files, 3)
	for _, f := range exports[0].Files {
		assert.Equal(t, srv.Release(), f.Release)
	}
}

func TestClientTellsAnEmptyIndexFromOtherJSON(t *testing.T) {
	c := clientReturning(t, `{"status":"ok"}`)
	assert.ErrorContains(t, errorOf(c.Exports(t.Context())), "not an index of exports")
	assert.ErrorContains(t, errorOf(c.Lookups(t.Context())), "not an index of lookups")

	c = clientReturning(t, `{"exports":[],"lookups":[]}`)
	assert.NoError(t, errorOf(c.Exports(t.Context())))
	assert.NoError(t, errorOf(c.Lookups(t.Context())))
}

func TestASeriesFileIsCheckedAgainstItsETag(t *testing.T) {
	sum := sha256.Sum256([]byte("a,b\n"))
	tag := `"sha256-` + base64.RawURLEncoding.EncodeToString(sum[:])
	for _, tc := range []struct {
		etag, body string
		want       error
	}{
		{tag + `"`, "a,b\n", nil},
		{"W/" + tag + `-gzip"`, "a,b\n", nil},
		{tag + `"`, "a,c\n", atlas.ErrCorrupt},
		{`"other"`, "a,c\n", nil},
	} {
		var got bytes.Buffer
		_, err := stubClient(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Etag", tc.etag)
			fmt.Fprint(w, tc.body)
		}).DownloadSeries(t.Context(), atlas.SeriesFileQuery{Measure: "m", Format: atlas.CSV}, &got,
			atlas.DownloadOptions{})
		require.ErrorIs(t, err, tc.want)
		assert.Equal(t, tc.body, got.String())
	}
}

const authoritiesLookup = "areas-localAuthority-2025-05-uk-bgc-v2"

func TestClientLookups(t *testing.T) {
	c, srv := clientAndMock(t)
	lookups, _, err := c.Lookups(t.Context())
	require.NoError(t, err)
	l := lookups[0]
	assert.Equal(t, []string{"areas-constituency-2024-07-uk-bgc", "area-identities", "aliases", "string[]"},
		[]string{l.ID, l.Kind, l.Columns[4].Name, l.Columns[4].Type})
	assert.Equal(t, 650, l.RowCount)
	f, err := l.File(atlas.CSV)
	require.NoError(t, err)
	assert.Equal(t, []string{"/v1/lookups/" + l.ID + "?format=csv", srv.Release()}, []string{f.Href, f.Release})
}

func TestLookupRowsAreThoseOfTheListing(t *testing.T) {
	c, srv := clientAndMock(t, withDiskCache(t, t.TempDir()))
	want := allRows(t,
		c.Areas(t.Context(), atlas.AreaQuery{Geography: "localAuthority", BoundaryRelease: "2025-05-uk-bgc-v2"}))
	require.Len(t, want, 361)
	for _, tokens := range []int{2, 0} {
		srv.ResetLog()
		rows := allRows(t, atlas.LookupRows[atlas.Area](t.Context(), c, authoritiesLookup))
		assert.Equal(t, fmt.Sprintf("%q", want), fmt.Sprintf("%q", rows)) // no aliases may be nil or empty
		assert.Equal(t, tokens, srv.Spent())
	}
	for area, err := range atlas.LookupRows[atlas.Area](t.Context(), c, authoritiesLookup) {
		require.NoError(t, err)
		assert.Equal(t, want[0].ID(), area.ID())
		break
	}
}

func TestLookupRowsFail(t *testing.T) {
	c, srv := clientAndMock(t)
	_, err := collect(atlas.LookupRows[atlas.Area](t.Context(), c, "nothing"))
	assert.ErrorIs(t, err, atlas.ErrNotFound)
	_, err = collect(atlas.LookupRows[int](t.Context(), c, authoritiesLookup))
	assert.ErrorContains(t, err, "cannot unmarshal")

	srv.Inject(mockserver.Fault{Route: "/lookups/*", Body: mockserver.Corrupt})
	rows, err := collect(atlas.LookupRows[atlas.Area](t.Context(), c, authoritiesLookup))
	assert.ErrorIs(t, err, atlas.ErrCorrupt)
	assert.Empty(t, rows)
}

func TestLookupRowsOfALookupThatIsOnlyCSV(t *testing.T) {
	c, srv := clientAndMock(t)
	onlyCSV := clientOf(t, srv,
		rewritingAnswers(srv, "/v1/lookups", strings.NewReplacer(`"ndjson":{`, `"other":{`).Replace))
	for _, id := range []string{authoritiesLookup, "crosswalk-constituency-2024-to-local-authority-2025"} {
		want := allRows(t, atlas.LookupRows[map[string]any](t.Context(), c, id))
		assert.Equal(t, want, allRows(t, atlas.LookupRows[map[string]any](t.Context(), onlyCSV, id)))
		assert.Equal(t, "csv", loggedParameter(srv, "format")[len(srv.Requests())-1])
	}
}

func TestReadersOfOneFileShareItsDownload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk, err := diskcache.Open(t.TempDir(), 1<<28)
		require.NoError(t, err)
		c, srv := clientAndMock(t, atlas.WithCache(disk))
		srv.Inject(mockserver.Fault{Latency: 50 * time.Millisecond})
		var readers sync.WaitGroup
		for range 10 {
			readers.Go(func() {
				assert.NotEmpty(t, allRows(t, atlas.LookupRows[struct{}](t.Context(), c, "named-location-members")))
			})
		}
		readers.Wait()
		assert.Equal(t, 2, srv.Spent())
	})
}

func TestLookupRowsOutlivesACachedIndex(t *testing.T) {
	code := "old"
	c := stubClient(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Atlas-Release", code)
		w.Header().Set("Cache-Control", "max-age=300")
		row := fmt.Sprintf("{%q:%q}\n", "code", code)
		if r.URL.Path != "/v1/lookups" {
			_, _ = io.WriteString(w, row)
			return
		}
		writePage(w,
			fmt.Sprintf(`{"lookups":[{"id":"x","formats":{"ndjson":{"href":"/v1/x","bytes":%d,"contentHash":%q}}}]}`,
				len(row), hashOf([]byte(row))),
			"")
	})
	require.NoError(t, errorOf(c.Lookups(t.Context())))
	code = "new"
	assert.Equal(t, []atlas.Area{{Code: "new"}}, allRows(t, atlas.LookupRows[atlas.Area](t.Context(), c, "x")))
}
