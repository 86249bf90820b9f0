package table_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/diskcache"
	"github.com/atlasgo/atlas-go/mirror"
	"github.com/atlasgo/atlas-go/mockserver"
	"github.com/atlasgo/atlas-go/table"
)

type members = map[string][]string

func newClient(t *testing.T, srv *mockserver.Server, opts ...atlas.Option) *atlas.Client {
	t.Helper()
	patient := atlas.WithStallTimeout(0) // on a busy machine, asking again for the mock's first index would cost tokens
	usual := []atlas.Option{atlas.WithBaseURL(srv.URL), atlas.WithBaseTransport(srv.Transport()), patient}
	c, err := atlas.NewClient(append(usual, opts...)...)
	require.NoError(t, err)
	return c
}

func onDisk(t *testing.T, dir string) atlas.Option {
	t.Helper()
	cache, err := diskcache.Open(dir, 256<<20)
	require.NoError(t, err)
	return atlas.WithCache(cache)
}

func costingFiles(tokens int) atlas.Option {
	return atlas.WithCosts(func(r *http.Request) int { return tokens * strings.Count(r.URL.Path, "/exports/") })
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// editing is an option that edits the mock's answers to one path.
func editing(srv *mockserver.Server, path string, edit func(string) string) atlas.Option {
	return atlas.WithBaseTransport(roundTripper(func(req *http.Request) (*http.Response, error) {
		resp, err := srv.Transport().RoundTrip(req)
		if err != nil || req.URL.Path != path {
			return resp, err
		}
		defer resp.Body.Close()
		body, err := io.ReadAll(resp.Body)
		resp.Body, resp.ContentLength = io.NopCloser(strings.NewReader(edit(string(body)))), -1
		resp.Header.Del("Content-Length")
		return resp, err
	}))
}

func drain(ctx context.Context, plan *table.Plan) (rows []table.Row, err error) {
	for row, err := range plan.Rows(ctx) {
		if err != nil {
			return rows, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// read plans and reads a table, and checks that it cost what the plan said.
func read(t *testing.T, c *atlas.Client, q table.Query) (*table.Plan, []table.Row) {
	t.Helper()
	plan, err := table.NewPlan(t.Context(), c, q)
	require.NoError(t, err)
	before := c.Transport().Stats().Spent
	rows, err := drain(t.Context(), plan)
	require.NoError(t, err)
	assert.EqualValues(t, plan.Tokens(), c.Transport().Stats().Spent-before, "%+v", plan.Steps)
	return plan, rows
}

func lines(rows []table.Row) (lines []string) {
	for _, r := range rows {
		lines = append(lines, fmt.Sprint(r.Period, " ", r.AreaCode, " ", r.Series.Name(), " ", r.Value, r.Category))
	}
	return lines
}

// small returns a mock with a few figures for the areas A, B and C.
func small(t *testing.T) *mockserver.Server {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "exports"), 0o700))
	srv, err := mockserver.New(mockserver.WithDataDir(dir))
	require.NoError(t, err)
	period := func(name string, values ...float64) mockserver.Period {
		p := mockserver.Period{Period: name}
		for i, value := range values {
			p.Records = append(p.Records,
				mockserver.Record{AreaCode: string(rune('A' + i)), Value: value, Null: value < 0})
		}
		return p
	}
	source := func(year int, pet string, periods ...mockserver.Period) mockserver.Source {
		s := mockserver.Source{Geography: "zone", CodeYear: year, Periods: periods}
		if pet != "" {
			s.Members = map[string]string{"pet": pet}
		}
		return s
	}
	column := func(id string, values ...float64) mockserver.Measure {
		s := source(2021, "", period("2021", values...))
		s.Layout, s.Table, s.Dataset = mockserver.LayoutTable, "census", "census"
		return mockserver.Measure{ID: id, Sources: []mockserver.Source{s}}
	}
	winners := mockserver.Period{Period: "2024", Records: []mockserver.Record{{AreaCode: "B", Category: "teal"}}}
	require.NoError(t, srv.AddMeasure(
		mockserver.Measure{
			ID: "pets", Aliases: []string{"animals"},
			Dimensions: []mockserver.Dimension{{ID: "pet", Total: "all", Members: []string{"all", "cat", "dog"}}},
			Sources: []mockserver.Source{
				source(2021, "all", period("2020", 1, 2), period("2021", 13, 4, 5)),
				source(2021, "cat", period("2020", 1, 2), period("2021", 3, 4)),
				source(2021, "dog", period("2021", 10, -1, 5)),
			},
		},
		mockserver.Measure{ID: "jobs", Sources: []mockserver.Source{
			source(2011, "", period("2019", 7), period("2020", 8)), source(2021, "", period("2020", 9)),
		}},
		mockserver.Measure{ID: "winner", Sources: []mockserver.Source{source(2021, "", winners)}},
		column("homes", 100, -1, -1), column("cars", 0, -1, 30),
	))
	return srv
}

var smallTables = []struct {
	query table.Query
	want  string
}{
	{table.Query{Measures: []string{"pets", "animals"}}, "2021 A pets:all 13, 2021 B pets:all 4, 2021 C pets:all 5"},
	{
		table.Query{Measures: []string{"pets"}, Dimensions: members{"pet": {"*"}}, Periods: []string{"all"}},
		"2020 A pets:cat 1, 2020 B pets:cat 2, 2021 A pets:cat 3, " +
			"2021 A pets:dog 10, 2021 B pets:cat 4, 2021 C pets:dog 5",
	},
	{
		table.Query{Measures: []string{"pets"}, Dimensions: members{"pet": {"*", "all"}}, Periods: []string{"2020"}},
		"2020 A pets:all 1, 2020 A pets:cat 1, 2020 B pets:all 2, 2020 B pets:cat 2",
	},
	{table.Query{Measures: []string{"jobs"}, Periods: []string{"latest", "2019"}}, "2019 A jobs 7, 2020 A jobs 9"},
	{table.Query{Measures: []string{"jobs"}, CodeYear: 2011}, "2020 A jobs 8"},
	{
		table.Query{Measures: []string{"winner", "cars", "pets", "homes"}, Dimensions: members{"pet": {"dog"}}},
		"2021 A cars 0, 2021 A pets:dog 10, 2021 A homes 100, 2024 B winner 0teal, 2021 C cars 30, 2021 C pets:dog 5",
	},
}

func TestRowsAreTheSameFromFilesPagesAndAMirror(t *testing.T) {
	srv, dir := small(t), t.TempDir()
	_, err := mirror.Sync(t.Context(), newClient(t, srv), dir, mirror.Options{Only: []string{"exports/*"}})
	require.NoError(t, err)
	offline, err := mirror.NewClient(t.Context(), dir)
	require.NoError(t, err)

	for _, test := range smallTables {
		plan, rows := read(t, newClient(t, srv), test.query)
		assert.Equal(t, test.want, strings.Join(lines(rows), ", "))
		assert.NotEmpty(t, plan.Attribution)
		assert.Equal(t, atlas.JSON, plan.Steps[0].File.Format)

		plan, paged := read(t, newClient(t, srv, costingFiles(50)), test.query)
		assert.Equal(t, rows, paged)
		assert.Zero(t, plan.Steps[0].File)

		srv.ResetLog()
		test.query.FilesOnly = true
		_, mirrored := read(t, offline, test.query)
		assert.Equal(t, rows, mirrored)
		assert.Empty(t, srv.Requests())
	}
}

func TestASharedFileIsFetchedOnceAndThenKept(t *testing.T) {
	srv, dir, q := small(t), t.TempDir(), table.Query{Measures: []string{"homes", "cars"}}
	for _, tokens := range []int{4, 0} {
		srv.ResetLog()
		_, rows := read(t, newClient(t, srv, onDisk(t, dir)), q)
		assert.Len(t, rows, 3)
		assert.Equal(t, tokens, srv.Spent())
	}
}

func TestASeriesWithNoExportIsPaged(t *testing.T) {
	srv := small(t)
	c := newClient(t, srv, editing(srv, "/v1/exports",
		strings.NewReplacer(`"datasetId":"pets"`, `"datasetId":"other"`).Replace))
	q := smallTables[1].query
	_, rows := read(t, c, q)
	assert.Equal(t, smallTables[1].want, strings.Join(lines(rows), ", "))

	q.FilesOnly = true
	_, err := table.NewPlan(t.Context(), c, q)
	assert.ErrorIs(t, err, atlas.ErrNotFound)
}

func TestWrongQueriesListTheChoices(t *testing.T) {
	c := newClient(t, small(t))
	for want, q := range map[string]table.Query{
		`needs a measure`:                        {},
		`no measure "pest". Choose from: `:       {Measures: []string{"pest"}},
		`no geography "ward". Choose from: zone`: {Measures: []string{"pets"}, Geography: "ward"},
		`no dimension "age". Choose from: pet`: {
			Measures: []string{"jobs", "pets"}, Dimensions: members{"age": {"*"}},
		},
		`"pet=cow". Choose from: pet=all, pet=cat, pet=dog`: {
			Measures: []string{"pets"}, Dimensions: members{"pet": {"cat", "cow"}},
		},
		`no period "1999". Choose from: 2020, 2021`: {
			Measures: []string{"pets"}, Periods: []string{"2020", "1999"},
		},
		`cars by zone has no period "2020"`: {
			Measures: []string{"pets", "cars"}, Periods: []string{"2020"},
		},
		`winner do not add up`:       {Measures: []string{"winner"}, To: "ward"},
		`no target geography "ward"`: {Measures: []string{"jobs"}, To: "ward"},
	} {
		_, err := table.NewPlan(t.Context(), c, q)
		assert.ErrorIs(t, err, atlas.ErrInvalidInput, want)
		assert.ErrorContains(t, err, want)
	}
}

func TestRowsAreOfOneRelease(t *testing.T) {
	for _, fileCost := range []int{1, 50} {
		srv := small(t)
		c := newClient(t, srv, costingFiles(fileCost))
		q := table.Query{Measures: []string{"jobs"}}
		plan, err := table.NewPlan(t.Context(), c, q)
		require.NoError(t, err)
		revised := []mockserver.Period{{Period: "2020", Records: []mockserver.Record{{AreaCode: "A", Value: 99}}}}
		sources := []mockserver.Source{{Geography: "zone", Periods: revised}}
		require.NoError(t, srv.AddMeasure(mockserver.Measure{ID: "jobs", Sources: sources}))
		rows, err := drain(t.Context(), plan)
		assert.ErrorIs(t, err, atlas.ErrReleaseChanged)
		assert.Empty(t, rows)

		plan, err = table.NewPlan(t.Context(), c, q)
		require.NoError(t, err)
		rows, err = drain(t.Context(), plan)
		require.NoError(t, err)
		assert.Equal(t, []string{"2020 A jobs 99"}, lines(rows))
	}
}

func TestReadingStopsWhenTold(t *testing.T) {
	plan, err := table.NewPlan(t.Context(), newClient(t, small(t)), smallTables[1].query)
	require.NoError(t, err)
	for _, err := range plan.Rows(t.Context()) {
		require.NoError(t, err)
		break // the runtime panics if it goes on
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var errs []error
	for _, err := range plan.ByArea(ctx) {
		errs = append(errs, err)
		cancel()
	}
	assert.Equal(t, []error{nil, context.Canceled}, errs)
}

func TestRowHasAValueOrACategory(t *testing.T) {
	_, rows := read(t, newClient(t, small(t)), table.Query{Measures: []string{"cars", "winner"}})
	text, err := json.Marshal(rows[:2])
	require.NoError(t, err)
	assert.JSONEq(t, `[
		{"measure":"cars","areaCode":"A","areaName":"","codeYear":2021,"period":"2021",
		"value":0,"unit":"count","status":"observed"},
		{"measure":"winner","areaCode":"B","areaName":"","codeYear":2021,"period":"2024",
		"category":"teal","unit":"count","status":"observed"}]`, string(text))
}
