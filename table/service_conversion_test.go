//go:build !race

package table_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mirror"
	"github.com/atlasgo/atlas-go/mockserver"
	"github.com/atlasgo/atlas-go/table"
)

func labourByConstituency() table.Query {
	return table.Query{
		Measures: []string{"party-votes"}, Geography: "ward", Dimensions: members{"party": {"lab"}},
		Periods: []string{"2023"}, To: "constituency",
	}
}

func converting(measure, from, to string) table.Query {
	return table.Query{Measures: []string{measure}, Geography: from, To: to}
}

func TestConversionAgreesWithTheServer(t *testing.T) {
	c := serviceClient(t)
	for year, q := range map[int]table.Query{
		2021: converting("usual-residents", "msoa", "localAuthority"),
		2023: converting("population", "ward", "constituency"),
	} {
		q.KeepPartial = true
		plan, rows := read(t, c, q)
		i := 0
		for want, err := range c.Convert(t.Context(), atlas.ConvertQuery{
			Measure: q.Measures[0], Geography: q.Geography, CodeYear: year, Period: rows[0].Period,
			Crosswalk: plan.Crosswalks[0],
		}) {
			require.NoError(t, err)
			require.Equal(t, want.AreaCode, rows[i].AreaCode)
			assert.InDelta(t, want.Value, rows[i].Value, 0.001) // the published weights are rounded
			i++
		}
		assert.Len(t, rows, i)
	}
}

func TestTheServicesChainsAreFoundOnlineAndInAMirror(t *testing.T) {
	const overlap = "constituency-2024-07-uk-bgc-to-local-authority-2025-05-uk-bgc-v2-population-overlap"
	const oneRelease = "ward-to-local-authority-2025-05-uk-bgc-v2-clean-containment"
	const recoding = "local-authority-2024-12-uk-bgc-to-2025-05-uk-bgc-v2-official-lookup"
	srv := service(t)
	dir := t.TempDir()
	_, err := mirror.Sync(t.Context(), newClient(t, srv), dir, mirror.Options{Only: []string{
		"population-local*", "population-constituency*", "*valid-votes*", "*effective-votes*2025*",
		"areas-localAuthority-2023*",
		"areas-constituency-2024*", "crosswalk-local-authority-202[45]*", "crosswalk-constituency-2024*",
		"crosswalk-ward-2025-05*", "crosswalk-ward-to-*",
	}})
	require.NoError(t, err)
	offline, err := mirror.NewClient(t.Context(), dir)
	require.NoError(t, err)

	for _, test := range []struct {
		query  table.Query
		chain  []string
		tokens int
	}{
		{converting("population", "localAuthority", "country"), []string{
			recoding, "local-authority-2025-12-uk-bgc-to-country-2025-12-uk-bgc-official-lookup",
		}, 8},
		{converting("valid-votes", "constituency", "localAuthority"), []string{
			overlap, overlap + "-northern-ireland", overlap + "-scotland",
		}, 8},
		{converting("population", "constituency", "localAuthority"), []string{overlap}, 7},
		{converting("effective-votes", "ward", "constituency"), []string{
			"ward-2025-05-uk-bgc-v2-to-constituency-2024-07-uk-bgc-best-fit",
		}, 7},
		{table.Query{Measures: []string{"effective-votes"}, Crosswalk: oneRelease}, []string{oneRelease}, 6},
	} {
		srv.ResetLog()
		plan, rows := read(t, newClient(t, srv), test.query)
		assert.Equal(t, test.chain, plan.Crosswalks)
		assert.Equal(t, test.tokens, srv.Spent(), test.chain)
		assert.NotEmpty(t, rows)

		test.query.FilesOnly = true
		plan, mirrored := read(t, offline, test.query)
		assert.Equal(t, test.chain, plan.Crosswalks)
		assert.Equal(t, rows, mirrored)
	}
}

func TestPartialSumsAreLeftOutOrMarked(t *testing.T) {
	q := labourByConstituency()
	var omitted []table.Row
	q.OnOmit = func(o table.Omission) {
		assert.Less(t, o.Found, o.Known)
		omitted = append(omitted, o.Row)
	}
	_, whole := read(t, serviceClient(t), q)
	assert.Len(t, whole, 274)
	assert.Len(t, omitted, 183)

	q.KeepPartial = true
	_, all := read(t, serviceClient(t), q)
	isPartial := func(r table.Row) bool { return r.Status == table.Partial }
	assert.Equal(t, whole, slices.DeleteFunc(slices.Clone(all), isPartial))
	assert.Equal(t, omitted, slices.DeleteFunc(all, func(r table.Row) bool { return !isPartial(r) }))
}

// extensiveSources returns a query for each geography and code year of each measure that adds up.
func extensiveSources(t *testing.T) (queries []table.Query) {
	t.Helper()
	for _, m := range serviceMeasures(t) {
		seen := make(map[atlas.SourceGeography]bool)
		for _, series := range m.Series {
			for _, s := range series.Sources {
				if m.Aggregation.Kind == "extensive" && !seen[s.Geography] {
					seen[s.Geography] = true
					queries = append(queries, querySource(m, series, s))
				}
			}
		}
	}
	return queries
}

func querySource(m atlas.Measure, series atlas.MeasureSeries, s atlas.Source) table.Query {
	q := table.Query{
		Measures: []string{m.ID}, Geography: s.Geography.Type, CodeYear: s.Geography.CodeYear,
		Periods: s.Periods[len(s.Periods)-1:], Dimensions: members{},
	}
	for dimension, member := range series.Dimensions {
		q.Dimensions[dimension] = []string{member}
	}
	return q
}

func total(rows []table.Row) (sum float64) {
	for _, row := range rows {
		sum += row.Value
	}
	return sum
}

func TestEveryConversionKeepsTheTotal(t *testing.T) {
	c := serviceClient(t)
	for _, q := range share(extensiveSources(t), 30) {
		_, source := read(t, c, q)
		q.To = "nowhere"
		_, err := table.NewPlan(t.Context(), c, q)
		var reachable *atlas.ChoiceError
		require.ErrorAs(t, err, &reachable)

		for _, q.To = range reachable.Choices {
			job := fmt.Sprint(q.Measures, q.Geography, q.CodeYear, q.To)
			var outside []table.Row
			q.KeepPartial = true
			q.OnOmit = func(o table.Omission) { outside = append(outside, o.Row) }
			plan, err := table.NewPlan(t.Context(), c, q)
			require.NoError(t, err, job)
			rows, err := drain(t.Context(), plan)
			if q.Geography == "localAuthority" && q.CodeYear == 2019 { // nothing links the councils that merged in 2020
				assert.ErrorContains(t, err, "lacks the area", job)
				continue
			}
			require.NoError(t, err, job)
			assert.InEpsilon(t, total(source), total(rows)+total(outside), 1e-6, job)
			for _, row := range outside {
				require.True(t, q.To == "region" && !strings.HasPrefix(row.AreaCode, "E"), "%s: %s", job, row.AreaCode)
			}
		}
	}
}

func TestWithFiguresRemovedASumIsUnchangedOrMarked(t *testing.T) {
	jobs := []table.Query{
		converting("population", "localAuthority", "region"),
		converting("valid-votes", "constituency", "localAuthority"),
		converting("valid-votes", "constituency", "countyAndUnitaryAuthority"),
		converting("population", "ward", "constituency"),
		converting("population", "ward", "country"),
	}
	seeds := make([]uint64, 4*len(jobs))
	for i := range seeds {
		seeds[i] = uint64(i)
	}
	for _, seed := range share(seeds, 11) {
		random := rand.New(rand.NewPCG(seed, 0))
		q := jobs[seed%uint64(len(jobs))]
		q.KeepPartial = true
		_, before := read(t, serviceClient(t), q)
		_, source := read(t, serviceClient(t), converting(q.Measures[0], q.Geography, ""))
		removal := mockserver.ObservationFixture{
			Measure: q.Measures[0], Geography: q.Geography, Period: source[0].Period,
		}
		for _, i := range random.Perm(len(source))[:1<<random.IntN(8)] {
			removal.Missing = append(removal.Missing, source[i].AreaCode)
		}
		srv := service(t)
		fixtures := mockserver.Fixtures{Observations: []mockserver.ObservationFixture{removal}}
		require.NoError(t, srv.LoadFixtures(fixtures))

		whole := make(map[string]table.Row)
		for _, row := range before {
			whole[row.AreaCode] = row
		}
		_, after := read(t, newClient(t, srv), q)
		for _, row := range after {
			was := whole[row.AreaCode]
			require.Equal(t, row.Value != was.Value || was.Status == table.Partial, row.Status == table.Partial,
				"seed %d: %+v", seed, row)
		}
	}
}
