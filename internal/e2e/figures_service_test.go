//go:build !race

package e2e

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

const (
	manchester = "E08000003"
	york       = "E06000014"
	cambridge  = "E14001149" // the constituency
)

func TestValueNamesAPlaceInAnyWay(t *testing.T) {
	t.Parallel()
	const authority = "localAuthority"
	srv := serviceMock(t)
	for _, tc := range []struct {
		q      atlas.ValueQuery
		want   string
		tokens int
	}{
		{atlas.ValueQuery{Place: manchester, Geography: authority}, "localAuthority/E08000003", 1},
		{atlas.ValueQuery{Place: " e08000003", Geography: authority, CodeYear: 2023}, "localAuthority/E08000003", 1},
		{atlas.ValueQuery{Place: manchester}, "localAuthority/E08000003", 1},
		{atlas.ValueQuery{Place: "localAuthority/E08000003", Geography: authority}, "localAuthority/E08000003", 1},
		{atlas.ValueQuery{Place: "localAuthority/2023-05-uk-bgc-v2/E08000003"}, "localAuthority/E08000003", 1},
		{atlas.ValueQuery{Place: "Manchester"}, "localAuthority/E08000003", 1},
		{atlas.ValueQuery{Place: "Manchester", CodeYear: 2023}, "localAuthority/E08000003", 3},
		{atlas.ValueQuery{Place: "Sheffield", Geography: authority}, "localAuthority/E08000019", 3},
		{atlas.ValueQuery{Place: "Cambridge", Geography: "constituency"}, "constituency/" + cambridge, 2},
		{atlas.ValueQuery{Place: "Greater Manchester", Geography: authority}, "location/greater-manchester", 2},
		{atlas.ValueQuery{Place: "England", Geography: authority}, "country/E92000001", 2},
		{atlas.ValueQuery{Place: "E92000001"}, "country/E92000001", 1},
		{atlas.ValueQuery{Place: "E92000001", Geography: authority}, "country/E92000001", 1},
		{atlas.ValueQuery{
			Measure: "band-d-council-tax", Place: "Manchester", Geography: authority,
		}, "localAuthority/E08000003", 2},
		{atlas.ValueQuery{
			Measure: "valid-votes", Place: "Cambridge", Dataset: "general-election",
		}, "constituency/" + cambridge, 3},
		{atlas.ValueQuery{Measure: "unemployed-people", Place: "location/york", Period: "2010"}, "location/york", 2},
	} {
		tc.q.Measure = cmp.Or(tc.q.Measure, "population")
		before := srv.Spent()
		v, _, err := clientOf(t, srv).Value(t.Context(), tc.q)
		if assert.NoError(t, err, tc.q) {
			assert.Equal(t, tc.want, v.Place.Reference, tc.q)
			assert.Equal(t, tc.tokens, srv.Spent()-before, tc.q)
			assert.Positive(t, v.Value)
		}
	}
}

func TestEveryCallNamesAnAreaInAnyWay(t *testing.T) {
	t.Parallel()
	srv, ctx := serviceMock(t), t.Context()
	for _, place := range []string{manchester, "e08000003", "Manchester", "localAuthority/" + manchester} {
		for _, geography := range []string{"", "localAuthority"} {
			c, before := clientOf(t, srv), srv.Spent()
			series, _, err := c.Series(ctx, atlas.SeriesQuery{
				Measure: "population", Place: place, Geography: geography,
			})
			require.NoError(t, err)
			latest := series[len(series)-1]
			assert.Equal(t, manchester, latest.AreaCode)

			rows := allRows(t,
				c.Observations(ctx, atlas.ObservationQuery{Measure: "population", Place: place, Geography: geography}))
			assert.Equal(t, []atlas.Observation{latest}, rows)
			changes := allRows(t, c.Changes(ctx, atlas.ChangeQuery{
				Measure: "population", Place: place, Geography: geography,
			}))
			assert.Equal(t, latest, changes[0].End)
			comparison, _, err := c.Compare(ctx, atlas.CompareQuery{
				Measure: "population", Baseline: "localAuthority/" + york, Place: place, Geography: geography,
			})
			require.NoError(t, err)
			assert.Equal(t, latest, comparison.Place)
			assert.Equal(t, 4, srv.Spent()-before)
		}
	}
	mixed := atlas.CompareQuery{
		Measure:  "population",
		Baseline: "localAuthority/" + york,
		Place:    "constituency/" + cambridge,
	}
	assert.ErrorIs(t, errorOf(clientOf(t, srv).Compare(ctx, mixed)), atlas.ErrInvalidInput)
}

func TestACountrysSumSaysIfItIsPartial(t *testing.T) {
	t.Parallel()
	c := clientOf(t, serviceMock(t))
	for _, place := range []string{"England", "E92000001", "country/E92000001"} {
		for measure, partial := range map[string]bool{
			"households-in-temporary-accommodation": true, "population": false,
		} {
			v, _, err := c.Value(t.Context(), atlas.ValueQuery{Measure: measure, Place: place})
			require.NoError(t, err)
			assert.Equal(t, partial, v.Partial, "%s of %s", measure, place)
		}
	}
}

func TestWhatTheDataDoesNotCover(t *testing.T) {
	t.Parallel()
	c, ctx := clientOf(t, serviceMock(t)), t.Context()
	zones := allRows(t, c.Postcodes(ctx, []string{"M1 1AE"}, atlas.Scope{Geographies: []string{"dataZone"}}))[0]
	assert.Equal(t, "not-placed", zones.Status)
	assert.NotNil(t, zones.Postcode.Point)
	for i, err := range []error{
		zones.Err,
		errorOf(c.Value(ctx, atlas.ValueQuery{Measure: "band-d-council-tax", Place: "N09000003"})),
		errorOf(c.Value(ctx, atlas.ValueQuery{Measure: "imd-rank", Place: "M1 1AE", Geography: "ward"})),
		errorOf(c.Value(ctx, atlas.ValueQuery{Measure: "population", Place: "location/york", Period: "1066"})),
		errorOf(c.Postcode(ctx, "BT1 1AA", atlas.Scope{})),
	} {
		assert.ErrorIs(t, err, atlas.ErrNotCovered, i)
	}
}

func TestASeriesHasThePeriodsOfEverySource(t *testing.T) {
	t.Parallel()
	srv := serviceMock(t)
	q := atlas.SeriesQuery{Measure: "unemployment-rate", Place: "E06000001"}
	series, _, err := clientOf(t, srv).Series(t.Context(), q)
	require.NoError(t, err)
	assert.Len(t, series, 26)
	assert.Equal(t, 2, srv.Spent())

	q.CodeYear = 2021
	newest, _, err := clientOf(t, srv).Series(t.Context(), q)
	require.NoError(t, err)
	assert.Equal(t, series[24:], newest)
}

func TestABreakdownHasThePeriodsOfEverySource(t *testing.T) {
	t.Parallel()
	c := clientOf(t, serviceMock(t))
	wards := atlas.ObservationQuery{Measure: "turnout", Geography: "ward", Period: "2022", Via: atlas.ViaPages}
	for row, err := range c.Observations(t.Context(), wards) {
		require.NoError(t, err)
		q := atlas.SeriesQuery{Measure: "party-votes", Place: row.AreaCode, Dataset: "local-election"}
		q.Dimensions = map[string]string{"party": "*"}
		parts, _, err := c.SeriesBreakdown(t.Context(), q)
		require.NoError(t, err)
		require.Greater(t, len(parts), 1)
		for _, part := range parts {
			q.Dimensions = map[string]string{"party": part.Members["party"].Code}
			alone, _, err := c.Series(t.Context(), q)
			assert.Equal(t, alone, part.Result, q.Dimensions)
			assert.Equal(t, err == nil, part.Err == nil, q.Dimensions)
		}
		break
	}
}

func TestNationsWithSourcesOfTheirOwnAreAllRead(t *testing.T) {
	t.Parallel()
	c, ctx := clientOf(t, serviceMock(t)), t.Context()
	q, err := c.Settle(ctx,
		atlas.ObservationQuery{Measure: "usual-residents", Geography: "dataZone", Period: atlas.Latest})
	require.NoError(t, err)
	rows, counts := allRows(t, c.Observations(ctx, q)), make(map[string]int)
	for _, row := range rows {
		counts[row.AreaCode[:1]+row.Period]++
	}
	assert.Equal(t, map[string]int{"S2022": 7392, "N2021": 3780}, counts)

	zones := rows[len(rows)-2:]
	q.Place = zones[0].AreaCode
	assert.Equal(t, zones[:1], allRows(t, c.Observations(ctx, q)))
	comparison, _, err := c.Compare(ctx,
		atlas.CompareQuery{Measure: q.Measure, Baseline: q.Place, Place: zones[1].AreaCode})
	require.NoError(t, err)
	assert.Equal(t, zones, []atlas.Observation{comparison.Baseline, comparison.Place})

	_, err = collect(c.Rankings(ctx, atlas.RankingQuery{Measure: q.Measure, Geography: q.Geography}))
	require.ErrorIs(t, err, atlas.ErrAmbiguous)
	assert.ErrorContains(t, err, "2022 (GB-SCT), 2021 (GB-NIR)")
	assert.Len(t,
		allRows(t, c.Rankings(ctx, atlas.RankingQuery{Measure: q.Measure, Geography: q.Geography, Period: "2021"})),
		3780)
}

func TestAChangeIsOfTheSourceThatHasBothPeriods(t *testing.T) {
	t.Parallel()
	q := atlas.ChangeQuery{Measure: "unemployment-rate", Place: "E06000001", StartPeriod: "2010", EndPeriod: "2015"}
	change := allRows(t, clientOf(t, serviceMock(t)).Changes(t.Context(), q))[0]
	assert.Equal(t, []string{"2010", "2015"}, []string{change.Start.Period, change.End.Period})
}

const wardsToAuthorities = "ward-2023-05-uk-bgc-to-local-authority-2023-05-uk-bgc-v2-clean-containment"

// resultOf returns the value of a call that must succeed.
func resultOf[T any](value T, _ *atlas.Response, err error) any {
	if err != nil {
		return err
	}
	return value
}

func rowsOrError[T any](rows []T, err error) any { return resultOf(rows, nil, err) }

func TestLatestWorksWhereverAPeriodIsTaken(t *testing.T) {
	t.Parallel()
	const measure, geography = "population", "localAuthority"
	c, ctx := clientOf(t, serviceMock(t)), t.Context()
	analyses, _, err := c.Analyses(ctx, atlas.AnalysisQuery{Measure: "road-collisions"})
	require.NoError(t, err)
	a := analyses[0]
	for name, tc := range map[string]struct {
		latest string
		call   func(period string) any
	}{
		"Value": {"2024", func(p string) any {
			return resultOf(c.Value(ctx, atlas.ValueQuery{Measure: measure, Place: york, Period: p}))
		}},
		"Observations": {"2024", func(p string) any {
			return rowsOrError(collect(c.Observations(ctx, atlas.ObservationQuery{
				Measure: measure, Geography: geography, Period: p,
			})))
		}},
		"Rankings": {"2024", func(p string) any {
			return rowsOrError(collect(c.Rankings(ctx, atlas.RankingQuery{
				Measure: measure, Geography: geography, Period: p,
			})))
		}},
		"Changes": {"2024", func(p string) any {
			return rowsOrError(collect(c.Changes(ctx, atlas.ChangeQuery{
				Measure: measure, Geography: geography, EndPeriod: p,
			})))
		}},
		"Compare": {"2024", func(p string) any {
			return resultOf(c.Compare(ctx, atlas.CompareQuery{
				Measure: measure, Baseline: york, Place: manchester, Period: p,
			}))
		}},
		"SimilarAreas": {"2024", func(p string) any {
			q := atlas.SimilarQuery{
				Geography: geography, Code: york, Measures: []string{measure, "total-jobs"}, Period: p,
			}
			return resultOf(c.SimilarAreas(ctx, q))
		}},
		"Convert": {"2022", func(p string) any {
			q := atlas.ConvertQuery{
				Measure: measure, Geography: "ward", CodeYear: 2023, Period: p, Crosswalk: wardsToAuthorities,
			}
			return rowsOrError(collect(c.Convert(ctx, q)))
		}},
		"PlanAnalysis": {a.Periods[len(a.Periods)-1], func(p string) any {
			q := atlas.AnalysisPlanQuery{
				Measure: a.Measure, Geography: a.From.Type, CodeYear: a.From.CodeYear, Period: p, To: a.To,
			}
			return resultOf(c.PlanAnalysis(ctx, q))
		}},
		"JoinTable": {"2019", func(p string) any { // the later election is on other codes
			id := atlas.MapID{Geography: "constituency", BoundaryRelease: "2019-12-uk-bgc"}
			return resultOf(c.JoinTable(ctx, id, atlas.JoinQuery{Measure: "valid-votes", Period: p}))
		}},
	} {
		want := tc.call(tc.latest)
		err, _ := want.(error)
		require.NoError(t, err, name)
		assert.Equal(t, want, tc.call(atlas.Latest), name)
	}
}

func TestAnalysesAndSimilarAreasUseTheCataloguesIDs(t *testing.T) {
	t.Parallel()
	c, ctx := clientOf(t, serviceMock(t)), t.Context()
	analyses, _, err := c.Analyses(ctx, atlas.AnalysisQuery{})
	require.NoError(t, err)
	assert.True(t, slices.ContainsFunc(analyses, func(a atlas.Analysis) bool { return a.Measure == "usual-residents" }))
	for _, a := range analyses {
		own, _, err := c.Analyses(ctx, atlas.AnalysisQuery{Measure: a.Measure, Dimensions: a.Dimensions})
		require.NoError(t, err)
		assert.Contains(t, own, a)
	}

	measures := []string{"people-in-employment", "ethnicity-indian"}
	similar, _, err := c.SimilarAreas(ctx,
		atlas.SimilarQuery{Geography: "localAuthority", Code: york, Measures: measures, Period: "2021"})
	require.NoError(t, err)
	assert.ElementsMatch(t, measures, slices.Collect(maps.Keys(similar[0].Values)))
	workers, _, err := c.Value(ctx, atlas.ValueQuery{Measure: measures[0], Place: similar[0].AreaCode})
	require.NoError(t, err)
	assert.Equal(t, workers.Value, similar[0].Values[measures[0]])
}

func TestAnySeriesCanBeDownloaded(t *testing.T) {
	t.Parallel()
	c, ctx := clientOf(t, serviceMock(t)), t.Context()
	q := atlas.SeriesFileQuery{
		Measure:    "party-votes",
		Dataset:    "general-election",
		Dimensions: map[string]string{"party": "lab"},
	}
	_, err := c.DownloadSeries(ctx, q, io.Discard, atlas.DownloadOptions{})
	require.ErrorIs(t, err, atlas.ErrAmbiguous, "two sources are two Parquet files")

	var file bytes.Buffer
	q.Format = atlas.CSV
	_, err = c.DownloadSeries(ctx, q, &file, atlas.DownloadOptions{})
	require.NoError(t, err)
	rows, err := csv.NewReader(&file).ReadAll()
	require.NoError(t, err)
	found := make(map[string]bool)
	for _, row := range rows[1:] {
		found[row[slices.Index(rows[0], "measureId")]+" "+row[slices.Index(rows[0], "boundaryYear")]] = true
	}
	assert.Equal(t, map[string]bool{"general-election-lab-votes 2019": true, "general-election-lab-votes 2024": true},
		found)

	var whole, joined bytes.Buffer // the default series, by its own route and from its exports
	crimes := atlas.SeriesFileQuery{Measure: "recorded-crimes", Format: atlas.CSV}
	_, err = c.DownloadSeries(ctx, crimes, &whole, atlas.DownloadOptions{})
	require.NoError(t, err)
	crimes.Dimensions = map[string]string{"offence": "total"}
	_, err = c.DownloadSeries(ctx, crimes, &joined, atlas.DownloadOptions{})
	require.NoError(t, err)
	assert.True(t, strings.ReplaceAll(whole.String(), `"`, "") == joined.String())

	q.Format = ""
	q.CodeYear = 2024
	_, err = c.DownloadSeries(ctx, q, &file, atlas.DownloadOptions{})
	require.NoError(t, err)
	assert.Equal(t, "PAR1", file.String()[:4])
}

// For any area and series, the typed calls have what the raw pages of every source have.
func TestSeriesAndValueHaveWhatEverySourceHas(t *testing.T) {
	t.Parallel()
	srv, random := serviceMock(t), rand.New(rand.NewPCG(1, 1))
	c := clientOf(t, srv)
	measures, _, err := c.Measures(t.Context())
	require.NoError(t, err)
	type target struct {
		measure string
		series  atlas.MeasureSeries // with the sources of one geography
	}
	var one, several []target
	for _, m := range measures {
		for _, series := range m.Series {
			byGeography := make(map[string][]atlas.Source)
			for _, s := range series.Sources {
				byGeography[s.Geography.Type] = append(byGeography[s.Geography.Type], s)
			}
			for _, geography := range slices.Sorted(maps.Keys(byGeography)) {
				series.Sources = byGeography[geography]
				switch first := series.Sources[0]; {
				case len(series.Sources) > 1:
					several = append(several, target{measure: m.ID, series: series})
				// Larger ones are no different, only slower.
				case first.Coverage.RecordCount*len(first.Periods) < 10_000:
					one = append(one, target{measure: m.ID, series: series})
				}
			}
		}
	}
	random.Shuffle(len(one), func(i, j int) { one[i], one[j] = one[j], one[i] })
	random.Shuffle(len(several), func(i, j int) { several[i], several[j] = several[j], several[i] })
	if !isLongRun() {
		one = one[:4]
		several = several[:4]
	}
	for _, target := range append(one, several...) {
		figures := rawFigures(t, srv, target.measure, target.series)
		codes := slices.Sorted(maps.Keys(figures))
		for range 4 {
			code := codes[random.IntN(len(codes))]
			checkArea(t, c, target.measure, target.series, figures[code], random)
		}
	}
}

// rawFigures reads every page of some sources. The result is by area and
// period, with the figure of the newer codes where two have one.
func rawFigures(
	t *testing.T, srv *mockserver.Server, measure string, series atlas.MeasureSeries,
) map[string]map[string]atlas.Observation {
	figures := make(map[string]map[string]atlas.Observation)
	byYear := func(a, b atlas.Source) int { return a.Geography.CodeYear - b.Geography.CodeYear }
	for _, s := range slices.SortedFunc(slices.Values(series.Sources), byYear) {
		for _, period := range s.Periods {
			rows, _ := readRawPages(t, srv, atlas.ObservationQuery{
				Measure: measure, Dimensions: series.Dimensions,
				Geography: s.Geography.Type, CodeYear: s.Geography.CodeYear, Period: period,
			})
			for _, row := range rows {
				if figures[row.AreaCode] == nil {
					figures[row.AreaCode] = make(map[string]atlas.Observation)
				}
				figures[row.AreaCode][period] = row
			}
		}
	}
	return figures
}

// checkArea compares the calls for one area with its figures by period.
func checkArea(
	t *testing.T, c *atlas.Client, measure string, series atlas.MeasureSeries, figures map[string]atlas.Observation,
	random *rand.Rand,
) {
	var want []atlas.Observation
	for _, period := range slices.Sorted(maps.Keys(figures)) {
		want = append(want, figures[period])
	}
	geography, code := series.Sources[0].Geography.Type, want[0].AreaCode
	q := atlas.SeriesQuery{Measure: measure, Dimensions: series.Dimensions, Dataset: series.DatasetID, Place: code}
	switch random.IntN(3) {
	case 0:
		q.Geography = geography
	case 1:
		q.Place = geography + "/" + code
	}
	name := fmt.Sprintf("%+v", q)
	got, _, err := c.Series(t.Context(), q)
	require.NoError(t, err, name)
	require.Equal(t, want, got, name)

	some := want[random.IntN(len(want))]
	for period, want := range map[string]atlas.Observation{some.Period: some, atlas.Latest: want[len(want)-1]} {
		v, _, err := c.Value(t.Context(), atlas.ValueQuery{
			Measure:    measure,
			Dimensions: q.Dimensions,
			Dataset:    q.Dataset,
			Place:      q.Place,
			Geography:  q.Geography,
			Period:     period,
		})
		require.NoError(t, err, name)
		assert.Equal(t, []any{want.Period, want.Value, want.Category}, []any{v.Period, v.Value, v.Category}, name)
	}
	assert.Equal(t, []atlas.Observation{some}, allRows(t, c.Observations(t.Context(), atlas.ObservationQuery{
		Measure: measure, Dimensions: q.Dimensions, Place: code, Geography: geography, Period: some.Period,
	})), name)
}

// With any figures removed, a converted sum differs from the whole one only if it is marked.
func TestAPartialSumIsMarked(t *testing.T) {
	t.Parallel()
	srv := serviceMock(t)
	ctx := t.Context()
	random := rand.New(rand.NewPCG(1, 1))
	direct := atlas.ConvertQuery{
		Measure:   "population",
		Geography: "ward",
		CodeYear:  2023,
		Period:    "2022",
		Crosswalk: wardsToAuthorities,
	}
	paths, _, err := clientOf(t, srv).CrosswalkPaths(ctx, atlas.PathQuery{
		From: atlas.BoundaryReleaseID{Geography: "ward", BoundaryRelease: "2023-05-uk-bgc"},
		To:   atlas.BoundaryReleaseID{Geography: "localAuthority", BoundaryRelease: "2024-12-uk-bgc"},
	})
	require.NoError(t, err)
	i := slices.IndexFunc(paths.Paths, func(p atlas.CrosswalkPath) bool { return len(p.Steps) > 1 })
	require.GreaterOrEqual(t, i, 0)
	chained := direct
	chained.Crosswalk = ""
	chained.Path = paths.Paths[i].ID

	queries := []atlas.ConvertQuery{direct, chained}
	var before [][]atlas.ConvertedValue
	for _, q := range queries {
		before = append(before, allRows(t, clientOf(t, srv).Convert(ctx, q)))
	}
	gaps := mockserver.ObservationFixture{Measure: "population", Geography: "ward", Period: "2022"}
	wards, _ := readRawPages(t, srv,
		atlas.ObservationQuery{Measure: "population", Geography: "ward", CodeYear: 2023, Period: "2022"})
	for _, i := range random.Perm(len(wards))[:100] {
		gaps.Missing = append(gaps.Missing, wards[i].AreaCode)
	}
	require.NoError(t, srv.LoadFixtures(mockserver.Fixtures{Observations: []mockserver.ObservationFixture{gaps}}))

	withoutLookups := rewritingAnswers(srv, "/v1/lookups", strings.NewReplacer(`"crosswalk-`, `"other-`).Replace)
	for i, q := range queries {
		marked := 0
		after := allRows(t, clientOf(t, srv).Convert(ctx, q))
		assert.Equal(t, after, allRows(t, clientOf(t, srv, withoutLookups).Convert(ctx, q)))
		for j, v := range after {
			whole := before[i][j]
			require.Equal(t, whole.AreaCode, v.AreaCode)
			assert.Equal(t, whole.Partial || v.Value != whole.Value, v.Partial, v.AreaCode)
			if v.Partial {
				marked++
			}
		}
		assert.InDelta(t, 80, marked, 30, "100 wards lie in about so many authorities")
	}
}

func TestALocationMissesOnlyRealGaps(t *testing.T) {
	t.Parallel()
	q := atlas.LocationAreaQuery{Location: "sheffield", BoundaryRelease: "2026-05-uk-bgc"}
	members, _, err := clientOf(t, serviceMock(t)).LocationMembers(t.Context(), q)
	require.NoError(t, err)
	assert.Len(t, members.Areas, 1)
	assert.Empty(t, members.Missing, "its old code is no gap")

	const unresolved = `"unresolved":[{"code":"gap"},{"code":"old"}]`
	for answer, want := range map[string][]string{
		`{"members":[{"code":"new"}],"coverage":{"unexplained":[{"code":"gap"}],` + unresolved + `}}`: {"gap"},
		`{"members":[],"coverage":{"unexplained":[],` + unresolved + `}}`:                             {"gap", "old"},
	} {
		members, _, err := clientReturning(t, answer).LocationMembers(t.Context(), q)
		require.NoError(t, err)
		assert.Equal(t, want, members.Missing)
	}
}

func TestValidationFitsAllTheRows(t *testing.T) {
	t.Parallel()
	c := clientOf(t, serviceMock(t))
	rows := []atlas.AreaRow{{Area: cambridge}, {Area: "E14001262"}}
	for i := range 11 {
		rows = append(rows, atlas.AreaRow{Area: fmt.Sprint("Atlantis", strings.Repeat(" ", 99_000), i)})
	}
	for ward, err := range c.Areas(t.Context(), atlas.AreaQuery{Geography: "ward", BoundaryRelease: atlas.Latest}) {
		require.NoError(t, err)
		if rows = append(rows, atlas.AreaRow{Area: ward.Code}); len(rows) == 513 {
			break
		}
	}
	v, err := c.ValidateAreas(t.Context(), atlas.ValidateQuery{Rows: rows})
	require.NoError(t, err)
	assert.Equal(t, "ward", v.Geography)
	assert.Equal(t, []string{"other-geography", "unmatched", "valid"},
		[]string{v.Results[0].Status, v.Results[2].Status, v.Results[512].Status})
}

func TestASeriesThatSharesItsFileIsDownloadedAlone(t *testing.T) {
	t.Parallel()
	srv := serviceMock(t)
	members := map[string]string{"ethnic-group": "indian"}
	var file bytes.Buffer
	q := atlas.SeriesFileQuery{Measure: "usual-residents", Dimensions: members, Geography: "msoa", Format: atlas.CSV}
	_, err := clientOf(t, srv).DownloadSeries(t.Context(), q, &file, atlas.DownloadOptions{})
	require.NoError(t, err)
	rows, err := csv.NewReader(&file).ReadAll()
	require.NoError(t, err)
	want, _ := readRawPages(t, srv, atlas.ObservationQuery{
		Measure: q.Measure, Dimensions: members, Geography: q.Geography, CodeYear: 2021, Period: "2021",
	})
	require.Len(t, rows, len(want)+1)
	last := want[len(want)-1]
	assert.Subset(t, rows[len(want)], []string{"ethnicity-indian", last.AreaCode, fmt.Sprint(last.Value)})
}

func TestTheLatestChangeIsNeverAnOlderOne(t *testing.T) {
	t.Parallel()
	srv := serviceMock(t)
	// The election of 2024 is alone on its codes, so no change ends there.
	for _, q := range []atlas.ChangeQuery{
		{Measure: "valid-votes"},
		{Measure: "valid-votes", StartPeriod: "2015", EndPeriod: atlas.Latest},
		{Measure: "turnout", Geography: "ward"},
	} {
		before := srv.Spent()
		_, err := collect(clientOf(t, srv).Changes(t.Context(), q))
		assert.Error(t, err, q)
		assert.Equal(t, 2, srv.Spent()-before, q)
	}
	for end, q := range map[string]atlas.ChangeQuery{
		"2019": {Measure: "valid-votes", EndPeriod: "2019"},
		"2021": {Measure: "unemployment-rate", StartPeriod: "2010"}, // the older codes have the latest period too
	} {
		assert.Equal(t, end, allRows(t, clientOf(t, srv).Changes(t.Context(), q))[0].End.Period)
	}
}

func TestASourceIsAskedOnceHoweverManySeriesItHas(t *testing.T) {
	t.Parallel()
	srv := serviceMock(t)
	_, _, err := clientOf(t, srv).Compare(t.Context(), atlas.CompareQuery{
		Measure: "party-vote-share", Dimensions: map[string]string{"party": "lab"},
		Baseline: cambridge, Place: "E14999999", Geography: "constituency",
	})
	require.ErrorIs(t, err, atlas.ErrNotFound)
	years := slices.DeleteFunc(loggedParameter(srv, "codeYear"), func(year string) bool { return year == "" })
	assert.Equal(t, []string{"2019"}, years)
}

func TestAnAreaWithNoFigureIsToldFromOneThatDoesNotExist(t *testing.T) {
	t.Parallel()
	const measure, belfast, nowhere = "unemployment-rate", "N09000003", "E06999999"
	c, ctx := clientOf(t, serviceMock(t)), t.Context()
	for name, call := range map[string]func(measure, place string) error{
		"Series": func(measure, place string) error {
			return errorOf(c.Series(ctx, atlas.SeriesQuery{Measure: measure, Place: place}))
		},
		"Changes": func(measure, place string) error {
			return lastError(collect(c.Changes(ctx, atlas.ChangeQuery{Measure: measure, Place: place})))
		},
		"Compare": func(measure, place string) error {
			return errorOf(c.Compare(ctx, atlas.CompareQuery{Measure: measure, Baseline: york, Place: place}))
		},
	} {
		assert.ErrorIs(t, call(measure, belfast), atlas.ErrNotCovered, name)
		assert.ErrorIs(t, call(measure, "localAuthority/"+belfast), atlas.ErrNotCovered, name)
		for _, err := range []error{call(measure, nowhere), call("no-such-measure", belfast)} {
			assert.ErrorIs(t, err, atlas.ErrNotFound, name)
			assert.NotErrorIs(t, err, atlas.ErrNotCovered, name)
		}
	}

	assert.Empty(t, allRows(t, c.Observations(ctx, atlas.ObservationQuery{Measure: measure, Place: belfast})))
	for _, q := range []atlas.ObservationQuery{
		{Measure: measure, Place: nowhere},
		{Measure: "population", Geography: "ward", Place: manchester},
	} {
		assert.ErrorIs(t, lastError(collect(c.Observations(ctx, q))), atlas.ErrNotFound, q)
	}
}

func TestOlderSourcesAreAskedForTheAreaThatANameMeant(t *testing.T) {
	t.Parallel()
	srv := serviceMock(t)
	_, _, err := clientOf(t, srv).Series(t.Context(), atlas.SeriesQuery{Measure: "unemployment-rate", Place: "York"})
	require.NoError(t, err)
	assert.Equal(t, []string{"York", york}, loggedParameter(srv, "place"))
}

func TestAConvertedSeriesMarksItsPartialSums(t *testing.T) {
	t.Parallel()
	srv, ctx := serviceMock(t), t.Context()
	statuses := func(place string) (all []string) {
		parts, _, err := clientOf(t, srv).SeriesBreakdown(ctx, atlas.SeriesQuery{
			Measure: "usual-residents", Geography: "lsoa", Place: place,
			Dimensions: map[string]string{"residence-type": "total,household"},
			To:         atlas.BoundaryReleaseID{Geography: "localAuthority", BoundaryRelease: "2023-05-uk-bgc-v2"},
		})
		require.NoError(t, err)
		for _, part := range parts {
			all = append(all, part.Members["residence-type"].Code+" "+part.Result[0].Status)
		}
		return all
	}
	require.NoError(t, srv.LoadFixtures(mockserver.Fixtures{Observations: []mockserver.ObservationFixture{{
		Measure: "usual-residents", Dimensions: map[string]string{"residence-type": "household"},
		Geography: "lsoa", Period: "2021", Missing: []string{"E01000001"},
	}}}))
	assert.ElementsMatch(t, []string{"total derived", "household partial"}, statuses("E06000001"))
	assert.Equal(t, 3, srv.Spent(), "the crosswalk is read once")
	assert.ElementsMatch(t, []string{"total derived", "household derived"}, statuses(york))
}
