package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

func rigPoints(n int) (points []atlas.Point) {
	for i := range n {
		points = append(points, atlas.Point{Lng: -1, Lat: 51 + float64(i)/100})
	}
	return points
}

func TestLocateGivesEachPointItsOwnOutcome(t *testing.T) {
	c, srv := clientAndMock(t)
	odd := []atlas.Point{{Lng: math.NaN()}, {Lng: 1e-7, Lat: 52.1}, {Lat: 91}, {Lng: 4, Lat: 56}}
	inputs := slices.Concat(odd, rigPoints(198), rigPoints(10))
	results := allRows(t, c.Locate(t.Context(), inputs, atlas.Scope{}))
	require.Len(t, results, len(inputs))
	assert.Len(t, srv.Requests(), 2)

	assert.ErrorContains(t, results[0].Err, "not on the globe")
	assert.ErrorContains(t, results[2].Err, "not on the globe")
	assert.Equal(t, "outside-coverage", results[3].Placements[0].Status)
	for _, i := range []int{1, 3, 4, 101, 102, 201, 211} {
		alone, _, err := c.Contains(t.Context(), inputs[i], atlas.Scope{})
		require.NoError(t, err)
		assert.Equal(t, atlas.PointResult{Input: inputs[i], Placements: alone}, results[i])
	}
}

func TestLocateFindsThePointThatFailsABatch(t *testing.T) {
	sent := 0
	c := stubClient(t, func(w http.ResponseWriter, r *http.Request) {
		sent++
		var body struct{ Points []string }
		require.NoError(t, json.NewDecoder(r.Body).Decode(&body))
		if slices.Contains(body.Points, "-1.0000000,51.3700000") {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		var entries []string
		for i, p := range body.Points {
			entries = append(entries, fmt.Sprintf(`{"index":%d,"results":[{"status":%q}]}`, i, p))
		}
		writePage(w, `{"points":[`+strings.Join(entries, ",")+`]}`, "")
	})
	results := allRows(t, c.Locate(t.Context(), rigPoints(100), rigScope))
	require.Len(t, results, 100)
	for i, r := range results {
		if i == 37 {
			assert.ErrorContains(t, r.Err, "400")
		} else {
			assert.Equal(t, []atlas.Placement{{Status: fmt.Sprintf("-1.0000000,%.7f", r.Input.Lat)}}, r.Placements)
		}
	}
	assert.LessOrEqual(t, sent, 16)
}

func TestLocateDoesNotBlameThePointsForABadScope(t *testing.T) {
	c, srv := clientAndMock(t)
	results, err := collect(c.Locate(t.Context(), rigPoints(100), atlas.Scope{Date: "yesterday"}))
	assert.ErrorContains(t, err, "date")
	assert.Empty(t, results)
	assert.Len(t, srv.Requests(), 2)
}
