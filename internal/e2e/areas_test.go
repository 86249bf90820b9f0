package e2e

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

func TestClientAreaAndItsOutline(t *testing.T) {
	c, srv := clientAndMock(t)
	area, _, err := c.Area(t.Context(), atlas.AreaID{Geography: "localAuthority", Code: "E06000008"})
	require.NoError(t, err)
	assert.Equal(t,
		atlas.AreaID{Geography: "localAuthority", BoundaryRelease: "2025-05-uk-bgc-v2", Code: "E06000008"}, area.ID())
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
	assert.Equal(t, []atlas.Relative{
		{
			AreaID:    authority,
			Labels:    []string{"Alderbeck"},
			Relation:  "within",
			Crosswalk: "ward-2024-to-local-authority-2025",
		},
	}, parents)
	assert.Equal(t, []string{"ward", ""}, loggedParameter(srv, "childGeography"))
}

func TestOnlyAnAreaWithNoChildrenHasAnEmptyList(t *testing.T) {
	id := atlas.AreaID{Geography: "ward", Code: "E05000932"}
	for _, tc := range []struct {
		status             int
		members, geography string
		wantErr            string
	}{
		{400, `"choices":[]`, "", ""},
		{400, `"choices":["lsoa/2021-12-ew-bgc-v5"]`, "ward", ""},
		{400, `"choices":["lsoa/2021-12-ew-bgc-v5"]`, "wards", `no geography "wards". Choose from: lsoa, ward`},
		{400, `"choices":[]`, "ward/1066", "No such release"},
		{400, `"choices":["lsoa/2011-12-ew-bgc-v3"]`, "lsoa", `has children in ["lsoa/2011-12-ew-bgc-v3"]`},
		{400, `"title":"Unknown Tier"`, "", "Unknown Tier"},
		{404, `"title":"Not Found"`, "", "404 Not Found"}, // as for a wrong base URL
		{404, `"title":"Not Found","choices":["lsoa/2011-12-ew-bgc-v3"]`, "", "has children in"},
		{404, `"title":"Not Found","code":"area_not_in_release"`, "", "area_not_in_release"},
		{409, `"title":"Ambiguous Children","choices":["lsoa/a","ward/b"]`, "", `["lsoa/a" "ward/b"]`},
	} {
		c := stubClient(t, func(w http.ResponseWriter, r *http.Request) {
			switch path := r.URL.Path; {
			case path == "/v1/boundaries":
				writePage(w, `[{"id":"lsoa"},{"id":"ward"}]`, "")
			case strings.HasPrefix(path, "/v1/boundary-releases/"):
				writeProblem(w, http.StatusNotFound, `"detail":"No such release."`)
			case strings.HasSuffix(path, "/geometry") && tc.status == http.StatusBadRequest:
				writeProblem(w, http.StatusNotFound, `"title":"Not Found"`)
			default:
				writeProblem(w, tc.status, tc.members)
			}
		})
		children, resp, err := c.AreaChildren(t.Context(), id, tc.geography)
		outlines, _, outlineErr := c.AreaChildGeometries(t.Context(),
			atlas.ChildGeometryQuery{Area: id, Geography: tc.geography})
		assert.Empty(t, children)
		assert.Empty(t, outlines)
		if tc.wantErr != "" {
			assert.ErrorContains(t, err, tc.wantErr)
			assert.ErrorContains(t, outlineErr, tc.wantErr)
			continue
		}
		require.NoError(t, err, tc.members)
		require.NoError(t, outlineErr, tc.members)
		assert.Equal(t, tc.status, resp.Status)
	}
}

func TestAWrongBaseURLIsNoAreaWithoutChildren(t *testing.T) {
	srv := newMock(t)
	c := clientOf(t, srv, atlas.WithBaseURL(srv.URL+"/wrong"))
	id := atlas.AreaID{Geography: "localAuthority", Code: "E06000050"}
	assert.ErrorIs(t, errorOf(c.AreaChildren(t.Context(), id, "")), atlas.ErrNotFound)
	assert.ErrorIs(t, errorOf(c.AreaDescendants(t.Context(), atlas.LineageQuery{Area: id})), atlas.ErrNotFound)
	assert.ErrorIs(t, errorOf(c.AreaChildGeometries(t.Context(), atlas.ChildGeometryQuery{Area: id})),
		atlas.ErrNotFound)
}

func TestFieldsThatTheMockLeavesOut(t *testing.T) {
	analyses, _, err := clientReturning(t,
		`{"analysisGeographies":[{"conversion":{"id":"p","method":"relationship-path"}}]}`).Analyses(t.Context(),
		atlas.AnalysisQuery{Measure: "m"})
	require.NoError(t, err)
	assert.Equal(t, []atlas.Analysis{{Path: "p"}}, analyses)

	area, _, err := clientReturning(t, `{"postcodes":{"live":3,"terminated":2,"largeUser":1}}`).
		DescribeArea(t.Context(), atlas.AreaDescriptionQuery{Area: atlas.AreaID{Geography: "ward", Code: "a"}})
	require.NoError(t, err)
	assert.Equal(t, &atlas.PostcodeCounts{Live: 3, Terminated: 2}, area.Postcodes)

	diff, _, err := clientReturning(t, `{"summary":{"changedExtentCount":4},"continuity":{"status":"available",
		"changedExtent":[{"code":"a","relation":"changed","widestDifferenceM":80,"fromShare":0.9,"toShare":1}]}}`).
		CompareBoundaryReleases(t.Context(), atlas.BoundaryComparisonQuery{To: "2024"})
	require.NoError(t, err)
	assert.Equal(t, atlas.BoundaryComparison{
		ExtentsCompared: true, ChangedCount: 4,
		Changed: []atlas.ExtentChange{
			{Code: "a", Relation: "changed", WidestDifference: 80, ShareOfFrom: 0.9, ShareOfTo: 1},
		},
	}, diff)
}

func TestClientBoundaries(t *testing.T) {
	c, _ := clientAndMock(t)
	boundaries, _, err := c.Boundaries(t.Context())
	require.NoError(t, err)
	assert.Contains(t, boundaries,
		atlas.Boundary{ID: "localAuthority", LatestRelease: "2025-05-uk-bgc-v2", ReleaseCount: 2})

	releases, _, err := c.BoundaryReleases(t.Context())
	require.NoError(t, err)
	for asked, want := range map[string]string{"": "2025-05-uk-bgc-v2", "2023-05-uk-bgc-v2": "2023-05-uk-bgc-v2"} {
		release, _, err := c.BoundaryRelease(t.Context(), "localAuthority", asked)
		require.NoError(t, err)
		assert.Equal(t, []string{"localAuthority", want, "CC0 1.0"},
			[]string{release.Geography, release.ID, release.Source.Licence.Name})
		assert.Len(t, release.Coverage.Countries, 4)
		assert.Contains(t, releases, release)
	}
}
