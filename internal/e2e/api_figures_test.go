package e2e

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

func TestClientSeriesAndValueAgreeWithTheTable(t *testing.T) {
	c, _ := clientAndMock(t)
	for _, q := range []atlas.ObservationQuery{
		{Measure: "life-expectancy", Period: "2022-23"},
		{Measure: "rural-urban-class"},
		{Measure: "recorded-crimes", Period: "year-ending-2025-03", Dimensions: map[string]string{"offence": "robbery"}},
	} {
		q.Place = "E06000050"
		want := allRows(t, c.Observations(t.Context(), q))[0]

		series, _, err := c.Series(t.Context(), atlas.SeriesQuery{Measure: q.Measure, Place: q.Place, Dimensions: q.Dimensions})
		require.NoError(t, err)
		assert.Equal(t, want, series[0])

		v, _, err := c.Value(t.Context(), atlas.ValueQuery{Measure: q.Measure, Place: q.Place, Period: q.Period, Dimensions: q.Dimensions})
		require.NoError(t, err)
		assert.Equal(t, want, atlas.Observation{
			AreaCode: v.Place.Code, SourceAreaCode: want.SourceAreaCode, Period: v.Period, Value: v.Value, Category: v.Category, Status: v.Status, Interval: v.Interval,
		})
		assert.NotEmpty(t, v.Unit)
	}
}

func TestClientValueAtAPostcode(t *testing.T) {
	c, _ := clientAndMock(t)
	q := atlas.ValueQuery{Measure: "total-jobs", Place: "LS1 1AA"}
	byPostcode, _, err := c.Value(t.Context(), q)
	require.NoError(t, err)
	q.Place = byPostcode.Place.Reference
	byArea, _, err := c.Value(t.Context(), q)
	require.NoError(t, err)
	assert.Equal(t, byArea.Value, byPostcode.Value)
	assert.Equal(t, byArea.Place.Name, byPostcode.Place.Name)
}

func TestClientValueOfAnAggregate(t *testing.T) {
	q := atlas.ValueQuery{Measure: "m", Place: "Kent"}
	kent := atlas.Place{Reference: "location/kent", Kind: "named-location", Name: "Kent", Geography: "named-location", Code: "kent"}
	v, _, err := clientReturning(t, `{"measure":{"unit":"people"},"period":"2022","breakdown":null,"location":{"id":"kent","label":"Kent"},"record":{"value":7,"status":"derived"}}`).Value(t.Context(), q)
	require.NoError(t, err)
	assert.Equal(t, atlas.Value{Place: kent, Period: "2022", Value: 7, Unit: "people", Status: "derived"}, v)

	assert.ErrorContains(t, errorOf(clientReturning(t, "{}").Value(t.Context(), q)), "no figure")
}

func TestClientDoesNotTakeABreakdownForAFigure(t *testing.T) {
	c, _ := clientAndMock(t)
	_, resp, err := c.Series(t.Context(), atlas.SeriesQuery{Measure: "party-vote-share", Place: "E14000001"})
	require.ErrorContains(t, err, "several series match")
	assert.Contains(t, string(resp.Data), `"breakdown"`)
	assert.ErrorContains(t, errorOf(c.Value(t.Context(), atlas.ValueQuery{Measure: "party-vote-share", Place: "E14000001"})), "several series match")
}

func TestClientRankings(t *testing.T) {
	c, srv := clientAndMock(t)
	records := []mockserver.Record{{AreaCode: "a", Value: 1}, {AreaCode: "b", Value: 5}, {AreaCode: "c", Value: 5}}
	require.NoError(t, srv.AddMeasure(mockserver.Measure{ID: "m", Sources: []mockserver.Source{
		{Geography: "zone", Periods: []mockserver.Period{{Period: "2020", Records: records}}},
	}}))
	ranked := func(i, rank, ties int) atlas.Ranking {
		return atlas.Ranking{Observation: rigObservation(records[i], "2020"), Rank: rank, TieCount: ties}
	}
	pages := 0
	q := atlas.RankingQuery{Measure: "m", ListOptions: atlas.ListOptions{PageSize: 2, OnPage: func(*atlas.Response) { pages++ }}}
	assert.Equal(t, []atlas.Ranking{ranked(1, 1, 2), ranked(2, 1, 2), ranked(0, 3, 1)}, allRows(t, c.Rankings(t.Context(), q)))
	assert.Equal(t, 2, pages)

	q.Ascending = true
	assert.True(t, slices.IsSortedFunc(allRows(t, c.Rankings(t.Context(), q)), func(a, b atlas.Ranking) int { return cmp.Compare(a.Value, b.Value) }))

	_, err := collect(c.Rankings(t.Context(), atlas.RankingQuery{Measure: "nothing"}))
	assert.ErrorIs(t, err, atlas.ErrNotFound)
}
