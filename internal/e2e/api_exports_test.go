package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

func TestClientExports(t *testing.T) {
	exports, _, err := clientReturning(t, `{
		"datasets": {"census": {"publisher": "P", "sourceUrl": "u", "licence": {"name": "L"}}, "areas": {"publisher": "Q"}},
		"exports": [{
			"id": "e", "measureId": "m", "datasetId": "census", "periods": ["2021"], "sourceGeography": {"type": "ward", "boundaryYear": 2023},
			"format": "json", "href": "/v1/exports/e", "bytes": 10, "contentHash": "sha256:aa", "recordCount": 5, "recordCountByPeriod": {"2021": 5},
			"provenance": {"datasets": [{"id": "census"}, {"id": "areas"}, {"id": "unlisted"}]},
			"formats": [{"format": "csv", "href": "/v1/exports/e?format=csv", "bytes": 20, "contentHash": "sha256:bb"}]
		}]}`).Exports(t.Context())
	require.NoError(t, err)
	csv := atlas.File{Href: "/v1/exports/e?format=csv", Format: atlas.CSV, Bytes: 20, ContentHash: "sha256:bb"}
	require.Equal(t, []atlas.Export{{
		ID: "e", MeasureID: "m", DatasetID: "census", Periods: []string{"2021"}, Geography: atlas.SourceGeography{Type: "ward", CodeYear: 2023},
		RecordCount: 5, RecordCountByPeriod: map[string]int{"2021": 5},
		Files: []atlas.File{{Href: "/v1/exports/e", Format: atlas.JSON, Bytes: 10, ContentHash: "sha256:aa"}, csv},
		Attribution: []atlas.Attribution{
			{Dataset: "census", Publisher: "P", SourceURL: "u", Licence: atlas.Licence{Name: "L"}}, {Dataset: "areas", Publisher: "Q"},
		},
	}}, exports)

	f, err := exports[0].File(atlas.CSV)
	require.NoError(t, err)
	assert.Equal(t, csv, f)
	_, err = exports[0].File(atlas.Parquet)
	assert.ErrorIs(t, err, atlas.ErrNotFound)
}

func TestClientExportsNameTheirRelease(t *testing.T) {
	srv := rigSmall(t)
	rigTable(t, srv, 1)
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
