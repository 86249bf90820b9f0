package e2e

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

func TestClientDatasets(t *testing.T) {
	c, _ := clientAndMock(t)
	dataset, _, err := c.Dataset(t.Context(), "total-jobs")
	require.NoError(t, err)
	assert.Equal(t, atlas.Dataset{
		ID:               "total-jobs",
		Label:            "total-jobs",
		Publisher:        "atlas-go mock (synthetic data)",
		SourceURL:        "http://mock.invalid/",
		Theme:            "economy",
		Topic:            "labour-market",
		TemporalCoverage: "2023-2024",
		Licence:          atlas.Licence{Name: "CC0 1.0", URL: "https://creativecommons.org/publicdomain/zero/1.0/"},
	}, dataset)

	datasets, _, err := c.Datasets(t.Context())
	require.NoError(t, err)
	assert.Contains(t, datasets, dataset)
}

func TestClientMeasures(t *testing.T) {
	c, _ := clientAndMock(t)
	population, _, err := c.Measure(t.Context(), "population-estimate")
	require.NoError(t, err)
	assert.Equal(t, []string{"population", "Population", "count", "people"},
		[]string{population.ID, population.Label, population.ValueKind, population.Unit})
	require.Len(t, population.Sources, 3)
	wards := population.Sources[1]
	assert.Equal(t, atlas.SourceGeography{Type: "ward", CodeYear: 2023}, wards.Geography)
	assert.Equal(t, []string{"2022"}, wards.Periods)
	assert.Equal(t, 7608, wards.Coverage.RecordCount)

	all, _, err := c.Measures(t.Context())
	require.NoError(t, err)
	assert.Contains(t, all, population)

	found, _, err := c.FindMeasures(t.Context(), atlas.MeasureQuery{Text: "crimes"})
	require.NoError(t, err)
	require.Len(t, found, 1)
	offence := found[0].Dimensions[0]
	assert.Equal(t, []string{"offence", "all", "burglary"}, []string{
		offence.ID, offence.Total, offence.Members[1].Code,
	})
}

func TestSourceGeographyTakesEitherNameForItsYear(t *testing.T) {
	for _, text := range []string{`{"type":"ward","codeYear":2023}`, `{"type":"ward","boundaryYear":2023}`} {
		var g atlas.SourceGeography
		require.NoError(t, json.Unmarshal([]byte(text), &g))
		assert.Equal(t, atlas.SourceGeography{Type: "ward", CodeYear: 2023}, g)
	}
}
