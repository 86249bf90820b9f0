package e2e

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

func TestClientAreaAndItsOutline(t *testing.T) {
	c, srv := clientAndMock(t)
	area, _, err := c.Area(t.Context(), atlas.AreaID{Geography: "localAuthority", Code: "E06000008"})
	require.NoError(t, err)
	assert.Equal(t, atlas.AreaID{Geography: "localAuthority", BoundaryRelease: "2025-05-uk-bgc-v2", Code: "E06000008"}, area.ID())
	assert.Equal(t, area.Aliases[0]+", City of", area.Name)

	outline, _, err := c.AreaGeometry(t.Context(), area.ID(), atlas.DetailLow)
	require.NoError(t, err)
	var polygon struct {
		Type        string
		Coordinates [][][2]float64
	}
	require.NoError(t, json.Unmarshal(outline, &polygon))
	assert.Equal(t, "Polygon", polygon.Type)
	assert.Len(t, polygon.Coordinates[0], 5)
	assert.Equal(t, []string{"", "low"}, loggedParameter(srv, "tier"))

	assert.ErrorIs(t, errorOf(c.Area(t.Context(), atlas.AreaID{Geography: "ward", Code: area.Code})), atlas.ErrNotFound)
}

func TestClientRelatives(t *testing.T) {
	c, srv := clientAndMock(t)
	authority := atlas.AreaID{Geography: "localAuthority", BoundaryRelease: "2025-05-uk-bgc-v2", Code: "E06000001"}
	wards, _, err := c.AreaChildren(t.Context(), authority, "ward")
	require.NoError(t, err)
	require.Len(t, wards, 23)
	assert.Equal(t, []string{"E05000001", "contains"}, []string{wards[0].Code, wards[0].Relation})

	parents, _, err := c.AreaParents(t.Context(), wards[0].AreaID)
	require.NoError(t, err)
	assert.Equal(t, []atlas.Relative{{AreaID: authority, Labels: []string{"Alderbeck"}, Relation: "within", Crosswalk: "ward-2024-to-local-authority-2025"}}, parents)
	assert.Equal(t, []string{"ward", ""}, loggedParameter(srv, "childGeography"))
}

func TestClientSearchPlaces(t *testing.T) {
	c, _ := clientAndMock(t)
	places, _, err := c.SearchPlaces(t.Context(), "Alderbeck", 2)
	require.NoError(t, err)
	require.Len(t, places, 2)
	assert.Equal(t, atlas.Place{
		Reference: "localAuthority/E06000001", Kind: "area", Name: "Alderbeck", Geography: "localAuthority", Code: "E06000001",
		Match: "exact", BoundaryReleases: []string{"2025-05-uk-bgc-v2", "2023-05-uk-bgc-v2"},
	}, places[0])
}
