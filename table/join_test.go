//go:build !race

package table_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
	"github.com/atlasgo/atlas-go/table"
)

func TestJoinOnTheService(t *testing.T) {
	srv := service(t)
	newJoin := func(t *testing.T, q table.JoinQuery) (*atlas.Client, *table.Join) {
		t.Helper()
		srv.ResetLog()
		c := newClient(t, srv)
		join, err := table.NewJoin(t.Context(), c, q)
		require.NoError(t, err)
		return c, join
	}

	t.Run("postcodes have the figures that the server gives them", func(t *testing.T) {
		c, join := newJoin(t, table.JoinQuery{Measures: []string{"imd-rank", "population"}})
		assert.Equal(t, "imd-rank:lsoa:2025", join.Columns[0].Name)
		assert.Equal(t, "population:ward:2022", join.Columns[1].Name)
		assert.Equal(t, 3+2, srv.Spent())
		assert.Equal(t, []string{
			"population by ward lacks Northern Ireland and Scotland, which population@localAuthority has.",
		}, join.Notes)

		var postcodes []string
		for i := range 40 {
			postcodes = append(postcodes, fmt.Sprintf("M%d 1AE", i+1))
		}
		rows, err := join.Postcodes(t.Context(), postcodes, atlas.Scope{Geographies: []string{"lsoa", "ward"}})
		require.NoError(t, err)
		assert.Equal(t, 5+3*5, srv.Spent(), "the LSOAs are looked up once, and the wards for two years")
		recoded := 0
		for _, row := range rows {
			q := atlas.ValueQuery{
				Measure:   "population",
				Geography: "ward",
				Place:     "postcode/" + strings.ReplaceAll(row.Input, " ", ""),
				Period:    "2022",
			}
			want, _, err := c.Value(t.Context(), q)
			require.NoError(t, err)
			assert.Equal(t, want.Value, row.Figures[1].Value, row.Input)
			assert.Equal(t, row.Postcode.Country == "E92000001", row.Figures[0].AreaCode != "", row.Input)
			if row.Figures[1].AreaCode != row.Postcode.Placements[1].Matches[0].Code {
				recoded++
			}
		}
		assert.Positive(t, recoded)
	})

	t.Run("names have the figures of their own year", func(t *testing.T) {
		c, join := newJoin(t, table.JoinQuery{Measures: []string{"population"}, Geography: "localAuthority"})
		name := func(release, code string) string {
			area, _, err := newClient(t, srv).Area(t.Context(), atlas.AreaID{
				Geography: "localAuthority", BoundaryRelease: release, Code: code,
			})
			require.NoError(t, err)
			return area.Name
		}
		rows := []atlas.AreaRow{
			{Area: name("", "E08000038")},
			{Area: "E08000038"},
			{Area: "E08000016"},
			{Area: "Atlantis"},
		}
		matches, err := table.MatchAreas(t.Context(), c, atlas.ValidateQuery{Geography: "localAuthority", Rows: rows})
		require.NoError(t, err)
		srv.ResetLog()
		figures, err := join.Areas(t.Context(), matches)
		require.NoError(t, err)
		assert.Equal(t, 2, srv.Spent())
		for i, code := range []string{"E08000016", "E08000016", "E08000016", ""} {
			assert.Equal(t, code, figures[i][0].AreaCode, rows[i].Area)
		}
	})

	t.Run("a ward must lie in its parent", func(t *testing.T) {
		c := newClient(t, srv)
		ward := atlas.AreaID{Geography: "ward", Code: "E05000001"}
		area, _, err := c.Area(t.Context(), ward)
		require.NoError(t, err)
		rows := []atlas.AreaRow{{Area: area.Name, Parent: "E06000001"}, {Area: area.Name, Parent: "E06000002"}}
		matches, err := table.MatchAreas(t.Context(), c, atlas.ValidateQuery{Geography: "ward", Rows: rows})
		require.NoError(t, err)
		assert.Equal(t, ward.Code, matches.Rows[0].Area.Code)
		assert.Equal(t, "unmatched", matches.Rows[1].Status)
		require.ErrorIs(t, matches.Rows[1].Err, atlas.ErrNotFound)
		assert.Equal(t, ward.Code, matches.Rows[1].Candidates[0].Code)
	})

	t.Run("rows of a later release are refused", func(t *testing.T) {
		_, join := newJoin(t, table.JoinQuery{Measures: []string{"total-jobs"}})
		srv.Publish()
		_, err := join.Postcodes(t.Context(), []string{"M1 1AE"}, atlas.Scope{})
		assert.ErrorIs(t, err, atlas.ErrReleaseChanged)
	})
}

func TestARecodedWardTakesTheFigureOfItsOwnAuthority(t *testing.T) {
	if os.Getenv("ATLAS_LONG_TESTS") == "" {
		t.Skip("with fixtures the mock makes every file again; set ATLAS_LONG_TESTS=1")
	}
	f, err := mockserver.ParseFixtures([]byte(`{"version": 1, "areas": [
		{"geography": "localAuthority", "code": "E08999001", "name": "Testchester"},
		{"geography": "localAuthority", "code": "E08999002", "name": "Mockford"},
		{"geography": "ward", "release": "2024-12-uk-bgc", "code": "E05999001", "name": "Priory",
			"parents": {"localAuthority": "E08999002"}},
		{"geography": "ward", "release": "2024-12-uk-bgc", "code": "E05999002", "name": "Quay",
			"parents": {"localAuthority": "E08999001"}},
		{"geography": "ward", "release": "2024-12-uk-bgc", "code": "E05999003", "name": "Quay",
			"parents": {"localAuthority": "E08999002"}},
		{"geography": "ward", "release": "2026-05-uk-bgc", "code": "E05999011", "name": "Priory",
			"parents": {"localAuthority": "E08999001"}},
		{"geography": "ward", "release": "2026-05-uk-bgc", "code": "E05999012", "name": "Quay",
			"parents": {"localAuthority": "E08999001"}}],
	"observations": [{"measure": "trees", "unit": "count", "geography": "ward", "codeYear": 2024, "period": "2024",
		"values": {"E05999001": 1, "E05999002": 2, "E05999003": 3}}]}`))
	require.NoError(t, err)
	srv := service(t)
	require.NoError(t, srv.LoadFixtures(f))
	c := newClient(t, srv)
	join, err := table.NewJoin(t.Context(), c, table.JoinQuery{Measures: []string{"trees"}})
	require.NoError(t, err)
	rows := []atlas.AreaRow{{Area: "E05999011"}, {Area: "E05999012"}}
	matches, err := table.MatchAreas(t.Context(), c, atlas.ValidateQuery{Geography: "ward", Rows: rows})
	require.NoError(t, err)

	figures, err := join.Areas(t.Context(), matches)
	require.NoError(t, err)
	assert.Equal(t, [][]table.Figure{{{}}, {{AreaCode: "E05999002", Value: 2}}}, figures)
}
