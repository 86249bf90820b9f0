//go:build !race

package table_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/table"
)

func drawMap(t *testing.T, q table.Query, opts table.MapOptions) (string, table.MapReport) {
	t.Helper()
	plan, err := table.NewPlan(t.Context(), serviceClient(t), q)
	require.NoError(t, err)
	var picture strings.Builder
	report, err := plan.WriteSVG(t.Context(), &picture, opts)
	require.NoError(t, err)
	return picture.String(), report
}

func TestAMapSaysWhatItLacks(t *testing.T) {
	picture, report := drawMap(t, labourByConstituency(), table.MapOptions{})
	assert.Equal(t, 650, report.Areas)
	assert.Equal(t, 274, strings.Count(picture, " votes</title>"))
	assert.Equal(t, 650-274, strings.Count(picture, ": no figure</title>"))
	for _, text := range []string{"no figure: 183.", "estimates", "Synthetic data", "Source: House", "Outlines: "} {
		assert.Contains(t, picture, text)
	}

	q := table.Query{Measures: []string{"population-density"}}
	picture, report = drawMap(t, q, table.MapOptions{BoundaryRelease: "2025-12-uk-bgc"})
	assert.Equal(t, []string{"E08000016", "E08000019"}, report.Undrawn)
	assert.Contains(t, picture, "no outline: 2.")
}

func TestAMapTakesOutlinesFromEachCountrysRelease(t *testing.T) {
	q := table.Query{Measures: []string{"usual-residents"}, Geography: "dataZone"}
	picture, report := drawMap(t, q, table.MapOptions{})
	assert.Equal(t, 7392+3780, report.Areas)
	assert.Empty(t, report.Undrawn)
	assert.NotContains(t, picture, "No figure")
}

func TestAMapOfPlacesShowsOnlyThem(t *testing.T) {
	q := table.Query{Measures: []string{"population-density"}, Places: []string{"Greater Manchester"}}
	_, report := drawMap(t, q, table.MapOptions{})
	assert.Equal(t, 10, report.Areas)
}
