package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

func TestClientContainsAgreesWithIntersects(t *testing.T) {
	c, srv := clientAndMock(t)
	p := atlas.Point{Lng: 1e-7, Lat: 52.1} // which %v would write with an exponent
	placements, _, err := c.FindContaining(t.Context(), atlas.ContainsQuery{
		Position: atlas.Position{Point: p},
		Scope:    atlas.Scope{Geographies: []string{"localAuthority"}, Date: "2024-01"},
	})
	require.NoError(t, err)
	require.Len(t, placements, 1)
	found := placements[0]
	assert.Equal(t, []string{"localAuthority", "2023-05-uk-bgc-v2", "matched"},
		[]string{found.Geography, found.BoundaryRelease, found.Status})

	touching := allRows(t, c.Intersects(t.Context(), atlas.BoxQuery{
		Box: atlas.Box{
			p.Lng,
			p.Lat,
			p.Lng + 1e-6,
			p.Lat + 1e-6,
		},
		Geography:       "localAuthority",
		BoundaryRelease: found.BoundaryRelease,
		Detail:          atlas.DetailLow,
	}))
	require.Len(t, touching, 1)
	area := touching[0]
	assert.Equal(t, []atlas.Match{{Code: area.Code, Name: area.Name}}, found.Matches)
	assert.Equal(t, "overlaps", area.Relation)
	assert.True(t, area.Box[0] < p.Lng && p.Lng < area.Box[2] && area.Box[1] < p.Lat && p.Lat < area.Box[3], area.Box)
	assert.Contains(t, string(area.Geometry), "Polygon")
	assert.Equal(t, []string{"", "1000"}, loggedParameter(srv, "limit"))
	assert.Equal(t, []string{"", found.BoundaryRelease}, loggedParameter(srv, "release"))
}

func TestClientSendsNoImpossiblePlace(t *testing.T) {
	c, srv := clientAndMock(t)
	for _, p := range []atlas.Point{{Lng: 181}, {Lat: -91}, {Lng: math.NaN()}, {Lat: math.Inf(1)}} {
		assert.ErrorContains(t,
			errorOf(c.FindContaining(t.Context(), atlas.ContainsQuery{Position: atlas.Position{Point: p}})),
			"not on the globe")
	}
	for _, box := range []atlas.Box{{1, 50, 0, 51}, {0, 51, 1, 50}, {0, 50, 1, 91}} {
		_, err := collect(c.Intersects(t.Context(), atlas.BoxQuery{Box: box, Geography: "ward"}))
		assert.Error(t, err, box)
	}
	assert.Empty(t, srv.Requests())
}

func TestABoxIsSentWithWidthAndHeight(t *testing.T) {
	for _, box := range []atlas.Box{
		{-1.5, 53, -1.5, 53}, {1, 52, 1.00000004, 53}, {180, 90, 180, 90},
		{-180, -90, -180, -90}, {0, 0, 0, 0}, {-2, 51, -1, 52},
	} {
		var sent atlas.Box
		c := stubClient(t, func(w http.ResponseWriter, r *http.Request) {
			for i, text := range strings.Split(r.URL.Query().Get("bbox"), ",") {
				sent[i], _ = strconv.ParseFloat(text, 64)
			}
			writePage(w, `{"matches":[]}`, "")
		})
		allRows(t, c.Intersects(t.Context(), atlas.BoxQuery{Box: box, Geography: "ward"}))
		assert.True(t,
			-180 <= sent[0] && sent[0] < sent[2] && sent[2] <= 180 && -90 <= sent[1] && sent[1] < sent[3] && sent[3] <= 90,
			sent)
		assert.InDeltaSlice(t, box[:], sent[:], 3e-7)
	}
}

func somePoints(n int) (points []atlas.Point) {
	for i := range n {
		points = append(points, atlas.Point{Lng: -1, Lat: 51 + float64(i)/100})
	}
	return points
}

func TestLocateGivesEachPointItsOwnOutcome(t *testing.T) {
	c, srv := clientAndMock(t)
	odd := []atlas.Point{{Lng: math.NaN()}, {Lng: 1e-7, Lat: 52.1}, {Lat: 91}, {Lng: 4, Lat: 56}}
	inputs := slices.Concat(odd, somePoints(198), somePoints(10))
	results := allRows(t, c.Locate(t.Context(), inputs, atlas.Scope{}))
	require.Len(t, results, len(inputs))
	assert.Len(t, srv.Requests(), 2)

	assert.ErrorContains(t, results[0].Err, "not on the globe")
	assert.ErrorContains(t, results[2].Err, "not on the globe")
	assert.Equal(t, "outside-coverage", results[3].Placements[0].Status)
	for _, i := range []int{1, 3, 4, 101, 102, 201, 211} {
		alone, _, err := c.FindContaining(t.Context(), atlas.ContainsQuery{Position: atlas.Position{Point: inputs[i]}})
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
	results := allRows(t, c.Locate(t.Context(), somePoints(100), authoritiesOnly))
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
	results, err := collect(c.Locate(t.Context(), somePoints(100), atlas.Scope{Date: "yesterday"}))
	assert.ErrorContains(t, err, "date")
	assert.Empty(t, results)
	assert.Len(t, srv.Requests(), 2)
}
