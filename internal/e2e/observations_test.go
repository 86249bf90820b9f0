package e2e

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/diskcache"
	"github.com/atlasgo/atlas-go/mockserver"
)

// addTable adds a measure "m" of one period, and returns its rows.
func addTable(t *testing.T, srv *mockserver.Server, rows int) (want []atlas.Observation) {
	t.Helper()
	period := mockserver.Period{Period: "2020"}
	for i := range rows {
		r := mockserver.Record{
			AreaCode: fmt.Sprintf("A%03d", i),
			Value:    float64(1000 + i),
			Interval: &mockserver.Interval{Upper: float64(5000 + i)},
		}
		period.Records = append(period.Records, r)
		want = append(want, observationOf(r, period.Period))
	}
	require.NoError(t, srv.AddMeasure(
		mockserver.Measure{
			ID: "m", Sources: []mockserver.Source{{Geography: "zone", Periods: []mockserver.Period{period}}},
		},
	))
	return want
}

func observationOf(r mockserver.Record, period string) atlas.Observation {
	return atlas.Observation{
		AreaCode: r.AreaCode, SourceAreaCode: r.SourceAreaCode, Period: period, Value: r.Value, Category: r.Category,
		CodeYear: 2021, Unit: "count", Status: cmp.Or(r.Status, "observed"), Interval: (*atlas.Interval)(r.Interval),
	}
}

// pagesOfTen reads the measure "m" in pages of ten.
var pagesOfTen = atlas.ObservationQuery{Measure: "m", ListOptions: atlas.ListOptions{PageSize: 10}}

type howRead struct {
	via    atlas.Via
	tokens int
}

// readTable reads a table, and says how.
func readTable(
	ctx context.Context, t testingT, c *atlas.Client, srv *mockserver.Server, q atlas.ObservationQuery,
) (rows []atlas.Observation, how howRead) {
	t.Helper()
	q.OnVia = func(via atlas.Via) { how.via += via }
	before := srv.Spent()
	rows = allRows(t, c.Observations(ctx, q))
	how.tokens = srv.Spent() - before
	return rows, how
}

func withDiskCache(t *testing.T, dir string) atlas.Option {
	t.Helper()
	cache, err := diskcache.Open(dir, 64<<20)
	require.NoError(t, err)
	return atlas.WithCache(cache)
}

// emptyMock returns a mock with no synthetic measures, whose index is quick to make.
func emptyMock(t *testing.T, opts ...mockserver.Option) *mockserver.Server {
	t.Helper()
	return newMock(t, append(opts, withNoData(t))...)
}

func withNoData(t *testing.T) mockserver.Option {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "exports"), 0o700))
	return mockserver.WithDataDir(dir)
}

func TestObservationsOfEveryLSOA(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		srv, dir := newMock(t), t.TempDir()
		q := atlas.ObservationQuery{Measure: "population", Geography: "lsoa", Period: "2022"}
		cold, how := readTable(t.Context(), t, clientOf(t, srv, withDiskCache(t, dir)), srv, q)
		assert.Len(t, cold, 35_672)
		assert.Equal(t, howRead{via: atlas.ViaExport, tokens: 3}, how)

		warm, how := readTable(t.Context(), t, clientOf(t, srv, withDiskCache(t, dir)), srv, q)
		assert.True(t, slices.Equal(cold, warm))
		assert.Equal(t, howRead{via: atlas.ViaExport, tokens: 0}, how)
	})
}

func TestObservationsTakeTheCheaperWay(t *testing.T) {
	for _, test := range []struct {
		rows       int
		knowsIndex bool
		via        atlas.Via
		want       howRead
	}{
		{rows: 0, want: howRead{via: atlas.ViaPages, tokens: 1}},
		{rows: 10, want: howRead{via: atlas.ViaPages, tokens: 1}},
		{rows: 11, want: howRead{via: atlas.ViaPages, tokens: 2}},
		{rows: 30, want: howRead{via: atlas.ViaPages, tokens: 3}},
		{rows: 31, want: howRead{via: atlas.ViaExport, tokens: 3}},
		{rows: 20, knowsIndex: true, want: howRead{via: atlas.ViaPages, tokens: 2}},
		{rows: 21, knowsIndex: true, want: howRead{via: atlas.ViaExport, tokens: 2}},
		{rows: 100, via: atlas.ViaPages, want: howRead{via: atlas.ViaPages, tokens: 10}},
		{rows: 10, via: atlas.ViaExport, want: howRead{via: atlas.ViaExport, tokens: 3}},
	} {
		synctest.Test(t, func(t *testing.T) {
			srv, q := emptyMock(t), pagesOfTen
			c, want := clientOf(t, srv), addTable(t, srv, test.rows)
			q.Via = test.via
			if test.knowsIndex {
				require.NoError(t, errorOf(c.Exports(t.Context())))
			}
			rows, how := readTable(t.Context(), t, c, srv, q)
			assert.Equal(t, want, rows)
			assert.Equal(t, test.want, how, "%+v", test)
		})
	}
}

// A source counts the rows of just one of its periods.
func TestObservationsRecoverFromAWrongCount(t *testing.T) {
	count := regexp.MustCompile(`"recordCount":\d+`)
	for _, test := range []struct {
		said, rows int
		want       howRead
	}{
		{15, 100, howRead{via: atlas.ViaExport, tokens: 4}},
		{0, 100, howRead{via: atlas.ViaExport, tokens: 3}},
		{15, 20, howRead{via: atlas.ViaPages, tokens: 2}},
		{100, 15, howRead{via: atlas.ViaPages, tokens: 3}},
	} {
		srv := emptyMock(t)
		want := addTable(t, srv, test.rows)
		c := clientOf(t, srv, rewritingAnswers(srv, "/v1/data", func(page string) string {
			return count.ReplaceAllString(page, fmt.Sprint(`"recordCount":`, test.said))
		}))
		rows, how := readTable(t.Context(), t, c, srv, pagesOfTen)
		assert.Equal(t, want, rows)
		assert.Equal(t, test.want, how, "%+v", test)
	}
}

func TestObservationsWeighATiersCosts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := emptyMock(t, mockserver.WithProfile(mockserver.Tiered))
		read := func(c *atlas.Client, rows int) howRead {
			want := addTable(t, srv, rows)
			got, how := readTable(atlas.ContextWithRefresh(t.Context()), t, c, srv,
				atlas.ObservationQuery{Measure: "m"})
			assert.Equal(t, want, got)
			return how
		}
		// A page is 50 rows for 5 tokens, and a download is 50. A refused size is 1.
		learner := clientOf(t, srv)
		assert.Equal(t, howRead{via: atlas.ViaExport, tokens: 1 + 5 + 1 + 50}, read(learner, 700))
		assert.Equal(t, howRead{via: atlas.ViaPages, tokens: 8 * 5}, read(learner, 400))
		assert.Equal(t, howRead{via: atlas.ViaExport, tokens: 5 + 1 + 50}, read(learner, 700))

		told := clientOf(t, srv, atlas.WithCosts(func(r *http.Request) int {
			if strings.HasPrefix(r.URL.Path, "/v1/exports/") {
				return 50
			}
			return 0
		}))
		assert.Equal(t, howRead{via: atlas.ViaPages, tokens: 1 + 8*5}, read(told, 400))
	})
}

func TestObservationsKeepAnExportByItsHash(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv, dir := emptyMock(t), t.TempDir()
		want := addTable(t, srv, 100)
		read := func(opts ...atlas.Option) int {
			rows, how := readTable(t.Context(), t, clientOf(t, srv, append(opts, withDiskCache(t, dir))...), srv,
				pagesOfTen)
			assert.Equal(t, want, rows)
			return how.tokens
		}
		assert.Equal(t, 3, read())
		time.Sleep(time.Hour)
		assert.Equal(t, 2, read(), "the page and the index are revalidated")
		time.Sleep(time.Hour)
		assert.Equal(t, 1, read(atlas.WithReleaseRenewal()))
		time.Sleep(time.Hour)
		srv.Publish()
		assert.Equal(t, 2, read(), "a new release has the same file")
		time.Sleep(time.Hour)
		want = addTable(t, srv, 101)
		assert.Equal(t, 3, read(), "and this one has another")
	})
}

func TestObservationsPreferAKeptExportToOneMorePage(t *testing.T) {
	srv, q := emptyMock(t), pagesOfTen
	addTable(t, srv, 15)
	c := clientOf(t, srv, withDiskCache(t, t.TempDir()))
	q.Via = atlas.ViaExport
	readTable(t.Context(), t, c, srv, q)
	_, how := readTable(t.Context(), t, c, srv, pagesOfTen)
	assert.Equal(t, howRead{via: atlas.ViaExport, tokens: 0}, how)
}

func TestObservationsDoNotPageAroundTheRateLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv, q := emptyMock(t), pagesOfTen
		addTable(t, srv, 50)
		srv.Inject(mockserver.Fault{Route: "/exports/*", Status: http.StatusTooManyRequests, RetryAfter: time.Hour})
		q.OnVia = func(via atlas.Via) { t.Error("it went on via", via) }
		_, err := collect(clientOf(t, srv).Observations(t.Context(), q))
		assert.ErrorIs(t, err, atlas.ErrRateLimited)
	})
}

func TestObservationsFindTheExportOfASeries(t *testing.T) {
	c, srv := clientAndMock(t)
	q := atlas.ObservationQuery{
		Measure:     "recorded-crimes",
		Period:      atlas.Latest,
		ListOptions: atlas.ListOptions{PageSize: 100},
	}
	all, how := readTable(t.Context(), t, c, srv, q)
	assert.Equal(t, howRead{via: atlas.ViaExport, tokens: 3}, how, "the server chose a member")
	assert.Equal(t, "year-ending-2026-03", all[0].Period)

	q.Dimensions = map[string]string{"offence": "burglary"}
	burglary, how := readTable(t.Context(), t, c, srv, q)
	assert.Equal(t, howRead{via: atlas.ViaExport, tokens: 2}, how)
	require.Len(t, burglary, 361)
	assert.Less(t, burglary[300].Value, all[300].Value)

	q.Place = burglary[300].AreaCode
	assert.Equal(t, burglary[300:301], allRows(t, c.Observations(t.Context(), q)))
	q.Via = atlas.ViaExport
	_, err := collect(c.Observations(t.Context(), q))
	assert.ErrorContains(t, err, "no export matches")
}

func TestObservationsPageWhenTheExportWillNotDo(t *testing.T) {
	replacing := func(path, old, with string) func(*mockserver.Server) atlas.Option {
		return func(srv *mockserver.Server) atlas.Option {
			return rewritingAnswers(srv, path, func(body string) string { return strings.ReplaceAll(body, old, with) })
		}
	}
	failing := func(f mockserver.Fault) func(*mockserver.Server) atlas.Option {
		return func(srv *mockserver.Server) atlas.Option {
			srv.Inject(f)
			return atlas.WithRetries(0)
		}
	}
	for name, test := range map[string]struct {
		spoil func(*mockserver.Server) atlas.Option
		err   string
	}{
		"damaged": {replacing("/v1/exports/", `"value":1049`, `"value":1094`), "verification failed"},
		"no index": {
			failing(mockserver.Fault{Route: "/exports", Status: http.StatusServiceUnavailable}), "503",
		},
		"gone":             {failing(mockserver.Fault{Route: "/exports/*", Status: http.StatusNotFound}), "404"},
		"another artifact": {replacing("/v1/data", `"artifact":"`, `"artifact":"x`), "no export matches"},
		"another hash":     {replacing("/v1/data", `"contentHash":"`, `"contentHash":"x`), "no export matches"},
		"another year":     {replacing("/v1/exports", `"codeYear":2021`, `"codeYear":2011`), "no export matches"},
		"another value":    {replacing("/v1/data", `"value":1003`, `"value":1`), "differs"},
		"another interval": {replacing("/v1/data", `"upper":5009`, `"upper":1`), "differs"},
	} {
		t.Run(name, func(t *testing.T) {
			srv, q := emptyMock(t), pagesOfTen
			addTable(t, srv, 50)
			c := clientOf(t, srv, test.spoil(srv))
			rows, how := readTable(t.Context(), t, c, srv, q)
			assert.Equal(t, atlas.ViaPages, how.via)
			q.Via = atlas.ViaPages
			assert.Equal(t, allRows(t, c.Observations(t.Context(), q)), rows)

			q.Via = atlas.ViaExport
			rows, err := collect(c.Observations(t.Context(), q))
			assert.ErrorContains(t, err, test.err)
			assert.Empty(t, rows)
		})
	}
}

func TestObservationsRefuseAnExportWithMoreRowsThanThePages(t *testing.T) {
	srv, q := emptyMock(t), pagesOfTen
	addTable(t, srv, 50)
	c := clientOf(t, srv, rewritingAnswers(srv, "/v1/data",
		func(page string) string { return strings.Replace(page, "nextCursor", "ignored", 1) }))
	q.Via = atlas.ViaExport
	_, err := collect(c.Observations(t.Context(), q))
	assert.ErrorContains(t, err, "differs")
}

func TestObservationsNeverMixReleases(t *testing.T) {
	srv, q := emptyMock(t), pagesOfTen
	want := addTable(t, srv, 50)
	q.OnPage = func(*atlas.Response) { addTable(t, srv, 60) }
	rows, err := collect(clientOf(t, srv).Observations(t.Context(), q))
	assert.ErrorIs(t, err, atlas.ErrReleaseChanged)
	assert.Equal(t, want[:10], rows)
}

func TestObservationsStopWhenTold(t *testing.T) {
	srv := emptyMock(t)
	addTable(t, srv, 50)
	temps := t.TempDir()
	t.Setenv("TMPDIR", temps)
	for stopAt, requests := range map[int]int{1: 1, 10: 1, 11: 3, 50: 3} {
		srv.ResetLog()
		seen := 0
		for _, err := range clientOf(t, srv).Observations(t.Context(), pagesOfTen) {
			require.NoError(t, err)
			seen++
			if seen == stopAt {
				break
			}
		}
		assert.Len(t, srv.Requests(), requests, stopAt)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	q := pagesOfTen
	q.OnVia = func(atlas.Via) { cancel() }
	rows, err := collect(clientOf(t, srv).Observations(ctx, q))
	assert.ErrorIs(t, err, context.Canceled)
	assert.Less(t, len(rows), 50)

	left, err := os.ReadDir(temps)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestObservationsRefuseNonsense(t *testing.T) {
	c := clientReturning(t, "{}")
	_, err := collect(c.Observations(t.Context(), pagesOfTen))
	assert.ErrorContains(t, err, "not a table")
	_, err = collect(c.Observations(t.Context(), atlas.ObservationQuery{Measure: "m", Via: "post"}))
	assert.ErrorContains(t, err, `"post" is not a way`)
}

func TestObservationsAreTheSameEitherWay(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "50"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue { // the command line wins
			require.NoError(t, f.Value.Set(value))
			t.Cleanup(func() { require.NoError(t, f.Value.Set(f.DefValue)) })
		}
	}
	noData := withNoData(t)
	rapid.Check(t, func(t *rapid.T) {
		srv := newMock(t, noData)
		measures := drawMeasures(t)
		require.NoError(t, srv.AddMeasure(measures...))

		m := rapid.SampledFrom(measures).Draw(t, "measure")
		period := rapid.SampledFrom(m.Sources[0].Periods).Draw(t, "period")
		var want []atlas.Observation
		for _, r := range period.Records {
			if !r.Null {
				want = append(want, observationOf(r, period.Period))
			}
		}
		q := atlas.ObservationQuery{Measure: m.ID, Period: period.Period}
		q.PageSize = rapid.IntRange(2, 6).Draw(t, "page size")
		tokens := map[atlas.Via]int{}
		for _, q.Via = range []atlas.Via{atlas.ViaPages, atlas.ViaExport, atlas.ViaCheapest} {
			rows, how := readTable(t.Context(), t, clientOf(t, srv), srv, q)
			require.Equal(t, want, rows, q.Via)
			require.Equal(t, cmp.Or(q.Via, how.via), how.via)
			tokens[q.Via] = how.tokens
		}
		if len(m.Sources[0].Periods) == 1 { // so the source's count is exact
			require.Equal(t, min(tokens[atlas.ViaPages], tokens[atlas.ViaExport]), tokens[atlas.ViaCheapest])
		}
	})
}

// drawMeasures makes up one export: a measure, or the columns of a table.
func drawMeasures(t *rapid.T) (measures []mockserver.Measure) {
	source := mockserver.Source{Geography: "zone"}
	source.Layout = rapid.SampledFrom(
		[]mockserver.Layout{mockserver.LayoutPeriods, mockserver.LayoutSinglePeriod, mockserver.LayoutTable},
	).Draw(t, "layout")
	columns, periods, categorical := 1, 1, false
	switch source.Layout {
	case mockserver.LayoutTable:
		columns = rapid.IntRange(1, 3).Draw(t, "columns")
		source.Table = "table"
	case mockserver.LayoutPeriods:
		periods = rapid.IntRange(1, 3).Draw(t, "periods")
		fallthrough
	default:
		categorical = rapid.Bool().Draw(t, "categorical")
	}
	number := rapid.OneOf(rapid.Float64Range(-1e22, 1e22), rapid.SampledFrom([]float64{0, 1e-7, 0.1}))
	record := rapid.Custom(func(t *rapid.T) (r mockserver.Record) {
		r.Null = rapid.IntRange(0, 4).Draw(t, "null") == 4
		if categorical {
			r.Category = rapid.StringMatching(`[a<&"\\é ,]{1,5}`).Draw(t, "category")
			return r
		}
		r.Value = number.Draw(t, "value")
		if source.Table == "" && rapid.Bool().Draw(t, "annotated") {
			r.Status = "derived"
			r.SourceAreaCode = "old"
			r.Interval = &mockserver.Interval{Lower: number.Draw(t, "lower"), Upper: number.Draw(t, "upper")}
		}
		return r
	})
	areas := rapid.Permutation(strings.Split("abcdefghijklmnopqrst", "")).Draw(t,
		"order")[rapid.IntRange(0, 20).Draw(t, "areas left out"):]
	for column := range columns {
		source.Periods = nil
		for period := range periods {
			records := rapid.SliceOfN(record, len(areas), len(areas)).Draw(t, "records")
			for i, code := range areas {
				records[i].AreaCode = code
			}
			source.Periods = append(source.Periods, mockserver.Period{
				Period: fmt.Sprint("202", period), Records: records,
			})
		}
		measures = append(measures, mockserver.Measure{
			ID: fmt.Sprint("m", column), Sources: []mockserver.Source{source},
		})
	}
	return measures
}

func TestClientRankings(t *testing.T) {
	c, srv := clientAndMock(t)
	records := []mockserver.Record{{AreaCode: "a", Value: 1}, {AreaCode: "b", Value: 5}, {AreaCode: "c", Value: 5}}
	require.NoError(t, srv.AddMeasure(mockserver.Measure{ID: "m", Sources: []mockserver.Source{
		{Geography: "zone", Periods: []mockserver.Period{{Period: "2020", Records: records}}},
	}}))
	ranked := func(i, rank, ties int) atlas.Ranking {
		return atlas.Ranking{Observation: observationOf(records[i], "2020"), Rank: rank, TieCount: ties}
	}
	pages := 0
	q := atlas.RankingQuery{
		Measure:     "m",
		ListOptions: atlas.ListOptions{PageSize: 2, OnPage: func(*atlas.Response) { pages++ }},
	}
	assert.Equal(t, []atlas.Ranking{ranked(1, 1, 2), ranked(2, 1, 2), ranked(0, 3, 1)},
		allRows(t, c.Rankings(t.Context(), q)))
	assert.Equal(t, 2, pages)

	q.Ascending = true
	assert.True(t, slices.IsSortedFunc(allRows(t, c.Rankings(t.Context(), q)),
		func(a, b atlas.Ranking) int { return cmp.Compare(a.Value, b.Value) }))

	_, err := collect(c.Rankings(t.Context(), atlas.RankingQuery{Measure: "nothing"}))
	assert.ErrorIs(t, err, atlas.ErrNotFound)
}
