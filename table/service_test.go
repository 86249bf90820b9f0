//go:build !race

package table_test

import (
	"fmt"
	"log"
	"os"
	"strings"
	"sync"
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

var shared struct {
	sync.Once
	client   *atlas.Client
	cacheDir string
}

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "atlas-table-test-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	shared.cacheDir = dir
	m.Run()
}

// serviceClient is shared by the tests that change nothing, so that they share its cache.
func serviceClient(t *testing.T) *atlas.Client {
	t.Helper()
	shared.Do(func() { shared.client = newClient(t, service(t), onDisk(t, shared.cacheDir)) })
	return shared.client
}

// share returns every nth item, or with ATLAS_LONG_TESTS all of them.
func share[T any](items []T, n int) (some []T) {
	for i, item := range items {
		if i%n == n/2 || os.Getenv("ATLAS_LONG_TESTS") != "" {
			some = append(some, item)
		}
	}
	return some
}

func serviceMeasures(t *testing.T) []atlas.Measure {
	t.Helper()
	measures, _, err := serviceClient(t).Measures(t.Context())
	require.NoError(t, err)
	return measures
}

func TestLargeTablesCostFiveTokensAndThenNone(t *testing.T) {
	type job struct {
		query table.Query
		rows  int
	}
	for _, job := range share([]job{
		{table.Query{Measures: []string{"house-price-median"}, Periods: []string{"all"}}, 28 * 8_048},
		{table.Query{
			Measures: []string{"usual-residents"}, Geography: "lsoa", Dimensions: members{"ethnic-group": {"*"}},
		}, 19 * 35_672},
	}, 2) {
		srv := service(t)
		dir := t.TempDir()
		for _, tokens := range []int{5, 0} {
			srv.ResetLog()
			plan, err := table.NewPlan(t.Context(), newClient(t, srv, onDisk(t, dir)), job.query)
			require.NoError(t, err)
			assert.Equal(t, max(tokens-3, 0), plan.Tokens())
			count := 0
			for rows, err := range plan.ByArea(t.Context()) {
				require.NoError(t, err)
				count += len(rows)
			}
			assert.Equal(t, job.rows, count)
			assert.Equal(t, tokens, srv.Spent())
		}
	}
}

// The files are found from the indexes alone, and each series is checked against
// the data route in its last row.
func TestEverySeriesOfTheServiceIsFoundWithoutAPage(t *testing.T) {
	c := serviceClient(t)
	for _, m := range share(serviceMeasures(t), 12) {
		for geography, wanted := range membersByGeography(m) {
			plan, err := table.NewPlan(t.Context(), c, table.Query{
				Measures: []string{m.ID}, Geography: geography, Dimensions: wanted,
				Periods: []string{"all"}, FilesOnly: true,
			})
			require.NoError(t, err)
			lastRows := make([]table.Row, len(plan.Series))
			unnamed := 0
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
				q := atlas.ObservationQuery{
					Measure: m.ID, Geography: geography, Period: row.Period,
					Dimensions: row.Series.Dimensions, Place: geography + "/" + row.AreaCode,
				}
				var want []atlas.Observation
				for o, err := range c.Observations(t.Context(), q) {
					require.NoError(t, err)
					want = append(want, o)
				}
				assert.Equal(t, want, []atlas.Observation{row.Observation}, fmt.Sprint(q))
			}
		}
	}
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

func TestLatestIsEachCountrysOwn(t *testing.T) {
	plan, rows := read(t, serviceClient(t), table.Query{Measures: []string{"usual-residents"}, Geography: "dataZone"})
	counts := make(map[string]int)
	for _, row := range rows {
		counts[fmt.Sprint(row.AreaCode[:1], " ", row.Period, " ", row.CodeYear)]++
	}
	assert.Equal(t, map[string]int{"N 2021 2021": 3780, "S 2022 2022": 7392}, counts)
	assert.Equal(t, []string{"2022-sc-bfc", "2021-ni"}, plan.BoundaryReleases)
	assert.Empty(t, plan.Notes)

	plan, rows = read(t, serviceClient(t), table.Query{Measures: []string{"turnout"}, Geography: "ward"})
	assert.Len(t, rows, 513, "an older election that included England is not the latest")
	assert.Contains(t, plan.Notes[0], "Wales is not in the table")
}

func TestPlacesOfTheService(t *testing.T) {
	find := func(geography string, year int, place string) []string {
		codes, err := table.FindPlaces(t.Context(), serviceClient(t), geography, year, []string{place})
		require.NoError(t, err)
		return codes
	}
	assert.Len(t, find("constituency", 2024, "location/scotland"), 57)
	assert.Len(t, find("constituency", 2024, "country/Northern Ireland"), 18)
	for year, sheffield := range map[int]string{2023: "E08000019", 2025: "E08000039"} {
		codes := find("localAuthority", year, "location/england")
		assert.Len(t, codes, 296)
		assert.Contains(t, codes, sheffield)
	}
}

func notesOf(t *testing.T, q table.Query) string {
	t.Helper()
	plan, err := table.NewPlan(t.Context(), serviceClient(t), q)
	require.NoError(t, err)
	return strings.Join(plan.Notes, "\n")
}

func TestANoteSaysWhatThePlacesLack(t *testing.T) {
	q := table.Query{Measures: []string{"band-d-council-tax"}, Places: []string{"York", "N09000003"}}
	assert.Contains(t, notesOf(t, q), "band-d-council-tax has no figures for Northern Ireland")
	q.Places = q.Places[:1]
	assert.Empty(t, notesOf(t, q))

	// This council was abolished in 2020, but the older source has it until 2021.
	q = table.Query{Measures: []string{"unemployment-rate"}, Periods: []string{"all"}, Places: []string{"E07000004"}}
	assert.Contains(t, notesOf(t, q), "2020, 2021 on newer codes, which lack E07000004. The code year 2019 has")
	q.Places = []string{"York"}
	assert.NotContains(t, notesOf(t, q), "which lack")
}

func TestWithNoOneToTellANoteSaysWhatAConversionLeavesOut(t *testing.T) {
	q := converting("population", "localAuthority", "region")
	notes := notesOf(t, q)
	assert.Contains(t, notes, "is left out")
	assert.Contains(t, notes, "65 of the localAuthority areas lie in no region")
	q.OnOmit = func(table.Omission) {}
	assert.NotContains(t, notesOf(t, q), "left out")
}
