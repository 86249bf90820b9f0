//go:build !race

package table_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
	"github.com/atlasgo/atlas-go/table"
)

func service(t *testing.T) *mockserver.Server {
	t.Helper()
	srv, err := mockserver.New(mockserver.WithCatalogue(mockserver.Service), mockserver.WithBucket(1_000_000, 10))
	require.NoError(t, err)
	return srv
}

func TestLargeTablesCostFiveTokensAndThenNone(t *testing.T) {
	for rows, q := range map[int]table.Query{
		19 * 35_672: {Measures: []string{"usual-residents"}, Geography: "lsoa", Dimensions: members{"ethnic-group": {"*"}}},
		28 * 8_048:  {Measures: []string{"house-price-median"}, Periods: []string{"all"}},
	} {
		srv, dir := service(t), t.TempDir()
		for _, tokens := range []int{5, 0} {
			srv.ResetLog()
			_, got := read(t, newClient(t, srv, onDisk(t, dir)), q)
			assert.Equal(t, rows, len(got))
			assert.Equal(t, tokens, srv.Spent())
		}
	}
}

// The files are found from the indexes alone, and each series is checked against
// the data route in its last row.
func TestEverySeriesOfTheServiceIsFoundWithoutAPage(t *testing.T) {
	srv := service(t)
	c := newClient(t, srv, onDisk(t, t.TempDir()))
	measures, _, err := c.Measures(t.Context())
	require.NoError(t, err)
	checked := 0
	for _, m := range measures {
		for geography, wanted := range membersByGeography(m) {
			plan, err := table.NewPlan(t.Context(), c, table.Query{
				Measures: []string{m.ID}, Geography: geography, Dimensions: wanted, Periods: []string{"all"}, FilesOnly: true,
			})
			require.NoError(t, err)
			lastRows, unnamed := make([]table.Row, len(plan.Series)), 0
			for row, err := range plan.Rows(t.Context()) {
				if err != nil {
					t.Fatal(err)
				}
				lastRows[row.Series.Index] = row
				if row.AreaName == "" {
					unnamed++
				}
			}
			assert.Zero(t, unnamed, "%s by %s", m.ID, geography)
			for _, row := range lastRows {
				q := atlas.ObservationQuery{Measure: m.ID, Geography: geography, Period: row.Period, Dimensions: row.Series.Dimensions, Place: geography + "/" + row.AreaCode}
				for want, err := range c.Observations(t.Context(), q) {
					require.NoError(t, err)
					assert.Equal(t, want, row.Observation, fmt.Sprint(q))
					checked++
				}
			}
		}
	}
	assert.Greater(t, checked, 228)
}

func membersByGeography(m atlas.Measure) map[string]members {
	all := make(map[string]members)
	for _, series := range m.Series {
		for _, source := range series.Sources {
			if all[source.Geography.Type] == nil {
				all[source.Geography.Type] = members{}
			}
			for dimension, member := range series.Dimensions {
				all[source.Geography.Type][dimension] = append(all[source.Geography.Type][dimension], member)
			}
		}
	}
	return all
}

func TestConversionAgreesWithTheServer(t *testing.T) {
	c := newClient(t, service(t))
	for _, q := range []table.Query{
		{Measures: []string{"usual-residents"}, Geography: "lsoa", To: "localAuthority"},
		{Measures: []string{"population"}, Geography: "ward", To: "constituency"},
	} {
		plan, rows := read(t, c, q)
		crosswalk := plan.Crosswalks[0]
		i, years := 0, map[string]int{"lsoa": 2021, "ward": 2023}
		for want, err := range c.Convert(t.Context(), atlas.ConvertQuery{
			Measure: q.Measures[0], Geography: q.Geography, CodeYear: years[q.Geography], Period: rows[0].Period, Crosswalk: crosswalk,
		}) {
			require.NoError(t, err)
			assert.Equal(t, want.AreaCode, rows[i].AreaCode)
			assert.InDelta(t, want.Value, rows[i].Value, 0.001) // the published weights are rounded
			i++
		}
		assert.Len(t, rows, i)
	}
}
