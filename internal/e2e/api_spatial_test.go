package e2e

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

func TestClientContainsAgreesWithIntersects(t *testing.T) {
	c, srv := clientAndMock(t)
	p := atlas.Point{Lng: 1e-7, Lat: 52.1} // which %v would write with an exponent
	placements, _, err := c.Contains(t.Context(), p, atlas.Scope{Geographies: []string{"localAuthority"}, Date: "2024-01"})
	require.NoError(t, err)
	require.Len(t, placements, 1)
	found := placements[0]
	assert.Equal(t, []string{"localAuthority", "2023-05-uk-bgc-v2", "matched"}, []string{found.Geography, found.BoundaryRelease, found.Status})

	touching := allRows(t, c.Intersects(t.Context(), atlas.BoxQuery{
		Box: atlas.Box{p.Lng, p.Lat, p.Lng + 1e-6, p.Lat + 1e-6}, Geography: "localAuthority", BoundaryRelease: found.BoundaryRelease, Detail: atlas.DetailLow,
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
		assert.ErrorContains(t, errorOf(c.Contains(t.Context(), p, atlas.Scope{})), "not on the globe")
	}
	for _, box := range []atlas.Box{{1, 50, 0, 51}, {0, 51, 1, 50}, {0, 50, 1, 91}} {
		_, err := collect(c.Intersects(t.Context(), atlas.BoxQuery{Box: box, Geography: "ward"}))
		assert.Error(t, err, box)
	}
	assert.Empty(t, srv.Requests())
}
