//go:build !race

package table_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
	"github.com/atlasgo/atlas-go/table"
)

type rawRecord struct {
	AreaCode, Category string
	Value              float64
}

func (r rawRecord) figure() string { return fmt.Sprint(r.Value, r.Category) }

// rawPage reads one page of a source without the SDK.
func rawPage(t *testing.T, srv *mockserver.Server, q table.Query, period, place string) []rawRecord {
	t.Helper()
	query := url.Values{
		"geography": {q.Geography}, "codeYear": {strconv.Itoa(q.CodeYear)}, "period": {period}, "limit": {"500"},
	}
	for dimension, member := range q.Dimensions {
		query["dimensions["+dimension+"]"] = member
	}
	if place != "" {
		query.Set("place", q.Geography+"/"+place)
	}
	link := srv.URL + "/data/" + q.Measures[0] + "?" + query.Encode()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, link, nil)
	require.NoError(t, err)
	resp, err := srv.Transport().RoundTrip(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	var page struct{ Data struct{ Records []rawRecord } }
	require.NoError(t, json.NewDecoder(resp.Body).Decode(&page))
	return page.Data.Records
}

// A subject is one series on one geography, with a query for each source, the oldest codes first.
type subject struct {
	series  atlas.MeasureSeries
	sources []atlas.Source
	queries []table.Query
}

// subjects picks a series for each geography of each measure. Those with several sources come first.
func subjects(t *testing.T, random *rand.Rand) (several, single []subject) {
	t.Helper()
	for _, m := range serviceMeasures(t) {
		for _, geography := range slices.Sorted(maps.Keys(membersByGeography(m))) {
			var candidates []subject
			for _, series := range m.Series {
				s := subject{series: series}
				for _, source := range slices.SortedFunc(slices.Values(series.Sources), func(a, b atlas.Source) int {
					return a.Geography.CodeYear - b.Geography.CodeYear
				}) {
					if source.Geography.Type == geography {
						s.sources = append(s.sources, source)
						s.queries = append(s.queries, querySource(m, series, source))
					}
				}
				if s.sources != nil {
					candidates = append(candidates, s)
				}
			}
			if s := candidates[random.IntN(len(candidates))]; len(s.sources) > 1 {
				several = append(several, s)
			} else {
				single = append(single, s)
			}
		}
	}
	return several, single
}

func TestSeriesValueAndTableAgreeAndHaveEveryPeriod(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	srv := service(t)
	several, single := subjects(t, random)
	for _, s := range slices.Concat(share(several, 5), share(single, 25)) {
		for _, q := range share(s.queries, len(s.queries)) {
			records := rawPage(t, srv, q, q.Periods[0], "")
			require.NotEmpty(t, records, q)
			checkArea(t, srv, s, records[random.IntN(len(records))].AreaCode)
		}
	}
}

func checkArea(t *testing.T, srv *mockserver.Server, s subject, code string) {
	t.Helper()
	c := serviceClient(t)
	q := s.queries[0]
	job := fmt.Sprint(q.Measures, q.Dimensions, " ", q.Geography, "/", code)

	// Newer codes replace older. A table takes each period whole from one source,
	// as it would otherwise count an abolished area beside its successor.
	want := make(map[string]string)
	wantInTable := make(map[string]string)
	for i, source := range s.sources {
		for _, period := range source.Periods {
			delete(wantInTable, period)
			for _, r := range rawPage(t, srv, s.queries[i], period, code) {
				want[period] = r.figure()
				wantInTable[period] = r.figure()
			}
		}
	}
	require.NotEmpty(t, want, job)

	series, _, err := c.Series(t.Context(), atlas.SeriesQuery{
		Measure: q.Measures[0], Geography: q.Geography, Place: code, Dimensions: s.series.Dimensions,
	})
	require.NoError(t, err, job)
	got := make(map[string]string)
	for _, o := range series {
		got[o.Period] = fmt.Sprint(o.Value, o.Category)
	}
	assert.Equal(t, want, got, "Series of %s", job)
	assert.Len(t, series, len(want), job)

	for period, figure := range want {
		v, _, err := c.Value(t.Context(), atlas.ValueQuery{
			Measure: q.Measures[0], Geography: q.Geography, Place: code,
			Dimensions: s.series.Dimensions, Period: period,
		})
		if assert.NoError(t, err, "Value of %s in %s", job, period) {
			assert.Equal(t, figure, fmt.Sprint(v.Value, v.Category), "Value of %s in %s", job, period)
		}
	}

	q.CodeYear = 0
	q.Periods = []string{table.AllPeriods}
	q.Places = []string{q.Geography + "/" + code}
	_, rows := read(t, c, q)
	clear(got)
	for _, row := range rows {
		got[row.Period] = fmt.Sprint(row.Value, row.Category)
	}
	assert.Equal(t, wantInTable, got, "the table of %s", job)
}
