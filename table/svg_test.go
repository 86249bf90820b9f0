//go:build !race

package table_test

import (
	"crypto/sha256"
	"fmt"
	"io"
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

func TestAFigureWhoseOutlineIsEmptyIsNotCountedAsDrawn(t *testing.T) {
	const outlines = `{"features":[{"properties":{"code":"W1"},"geometry":null},{"properties":{"code":"W2"},
		"geometry":{"type":"Polygon","coordinates":[[[-3,52],[-1,52],[-1,53],[-3,52]]]}}]}`
	c := handmadeWith(t, youngByWard, [4]int{}, handmadeLookups, map[string]string{
		"/v1/outlines": outlines,
		"/v1/map-resources/ward/2023-05-uk": fmt.Sprintf(`{"features":[{"tier":"medium","format":"geojson",
			"href":"/v1/outlines","bytes":%d,"contentHash":"sha256:%x"}]}`,
			len(outlines), sha256.Sum256([]byte(outlines))),
	})
	plan, err := table.NewPlan(t.Context(), c, youngPeople())
	require.NoError(t, err)
	report, err := plan.WriteSVG(t.Context(), io.Discard, table.MapOptions{})
	require.NoError(t, err)
	assert.Equal(t, 1, report.Areas)
	assert.Equal(t, []string{"W1", "W3", "W4"}, report.Undrawn)
}
