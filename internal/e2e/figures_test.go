package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

func TestClientSeriesAndValueAgreeWithTheTable(t *testing.T) {
	c, _ := clientAndMock(t)
	for _, q := range []atlas.ObservationQuery{
		{Measure: "life-expectancy", Period: "2022-23"},
		{Measure: "rural-urban-class"},
		{Measure: "recorded-crimes", Period: "year-ending-2025-03",
			Dimensions: map[string]string{"offence": "robbery"}},
	} {
		q.Place = "E06000050"
		want := allRows(t, c.Observations(t.Context(), q))[0]

		series, _, err := c.Series(t.Context(),
			atlas.SeriesQuery{Measure: q.Measure, Place: q.Place, Dimensions: q.Dimensions})
		require.NoError(t, err)
		assert.Equal(t, want, series[0])

		v, _, err := c.Value(t.Context(),
			atlas.ValueQuery{Measure: q.Measure, Place: q.Place, Period: q.Period, Dimensions: q.Dimensions})
		require.NoError(t, err)
		assert.Equal(t, want, atlas.Observation{
			CodeYear:       want.CodeYear,
			AreaCode:       v.Place.Code,
			SourceAreaCode: want.SourceAreaCode,
			Period:         v.Period,
			Value:          v.Value,
			Category:       v.Category,
			Unit:           v.Unit,
			Status:         v.Status,
			Interval:       v.Interval,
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
	kent := atlas.Place{
		Reference: "location/kent",
		Kind:      "named-location",
		Name:      "Kent",
		Geography: "named-location",
		Code:      "kent",
	}
	v, _, err := clientReturning(t,
		`{"measure":{"unit":"people"},"period":"2022","breakdown":null,"location":
		{"id":"kent","label":"Kent"},"record":{"value":7,"status":"derived"}}`).
		Value(t.Context(), q)
	require.NoError(t, err)
	assert.Equal(t, atlas.Value{Place: kent, Period: "2022", Value: 7, Unit: "people", Status: "derived"}, v)

	assert.ErrorContains(t, errorOf(clientReturning(t, "{}").Value(t.Context(), q)), "no figure")
}

func TestClientDoesNotTakeABreakdownForAFigure(t *testing.T) {
	c, _ := clientAndMock(t)
	_, resp, err := c.Series(t.Context(), atlas.SeriesQuery{Measure: "party-vote-share", Place: "E14000001"})
	require.ErrorContains(t, err, "several series match")
	assert.Contains(t, string(resp.Data), `"breakdown"`)
	assert.ErrorContains(t,
		errorOf(c.Value(t.Context(), atlas.ValueQuery{Measure: "party-vote-share", Place: "E14000001"})),
		"several series match")
}

func TestValueOfASumNamesItsPlace(t *testing.T) {
	for subject, want := range map[string]string{
		`"target":{"id":"region/2023/E12000002","geography":"region","code":"E12000002","name":"North West"}`: "region/E12000002",
		`"area":{"code":"W92000004","name":"Wales"}`:                                                          "country/W92000004",
		`"location":{"id":"york","label":"York","kind":"editorial-grouping"}`:                                 "location/york",
	} {
		v, _, err := clientReturning(t,
			`{"record":{"value":7},"breakdown":null,"aggregation":{"coverage":{"status":"partial"}},`+subject+`}`).
			Value(t.Context(), atlas.ValueQuery{Measure: "m"})
		require.NoError(t, err)
		assert.Equal(t, want, v.Place.Reference)
		assert.NotEmpty(t, v.Place.Name)
		assert.True(t, v.Partial)
	}
}

func TestValueOfANameThatSeveralAreasHave(t *testing.T) {
	const ward = `{"place":"ward/%s","kind":"area","geography":"ward","code":"%[1]s","match":%q,"boundaryReleases":[%q]}`
	current := fmt.Sprintf(ward, "E05000001", "exact", "2024-05")
	for candidates, want := range map[string]error{
		fmt.Sprintf(ward, "E05000002", "exact", "2019-05") + "," + current:  nil, // its old code
		fmt.Sprintf(ward, "E05000002", "prefix", "2024-05") + "," + current: nil,
		fmt.Sprintf(ward, "E05000002", "exact", "2024-05") + "," + current:  atlas.ErrAmbiguous,
		fmt.Sprintf(ward, "E05000002", "prefix", "2024-05"):                 atlas.ErrNotFound,
	} {
		c := stubClient(t, func(w http.ResponseWriter, r *http.Request) {
			switch query := r.URL.Query(); {
			case r.URL.Path == "/v1/places":
				writePage(w, `{"candidates":[`+candidates+`]}`, "")
			case r.URL.Path == "/v1/measures/m":
				writePage(w, `{"sources":[{"sourceGeography":{"type":"ward","codeYear":2019}},
					{"sourceGeography":{"type":"ward","codeYear":2024}}]}`, "")
			case query.Get("place") == "ward/E05000001":
				writePage(w, `{"answer":{"value":7}}`, "")
			case !query.Has("geography"): // the server's own pick
				writePage(w, `{"answer":{"value":1},"place":{"geography":"ward"},
					"otherMatches":[{"kind":"area","geography":"ward","served":true}]}`, "")
			default:
				writeProblem(w, http.StatusBadRequest, `"title":"Invalid Query"`)
			}
		})
		for _, geography := range []string{"ward", ""} {
			v, _, err := c.Value(t.Context(), atlas.ValueQuery{Measure: "m", Place: "Castle", Geography: geography})
			require.ErrorIs(t, err, want)
			assert.Equal(t, want == nil, v.Value == 7)
		}
	}
}

func TestValueIsNotThatOfAPlaceWhoseNameBeginsAlike(t *testing.T) {
	const answer = `{"answer":{"value":7},"place":{"name":"Newport Pagnell","match":"prefix"},"otherMatches":[%s]}`
	q := atlas.ValueQuery{Measure: "m", Place: "Newport"}
	c := clientReturning(t, fmt.Sprintf(answer, `{"place":"localAuthority/W06000022","match":"exact"}`))
	assert.ErrorIs(t, errorOf(c.Value(t.Context(), q)), atlas.ErrNotCovered)
	assert.NoError(t, errorOf(clientReturning(t, fmt.Sprintf(answer, "")).Value(t.Context(), q)),
		"no place is called so")
}

func TestABreakdownKeepsEachSeriesOwnProblem(t *testing.T) {
	c := clientReturning(t, `{"breakdown":[
		{"dimensions":{"party":{"member":"lab","label":"Labour"}},"datasetId":"general-election",
			"data":{"series":[{"period":"2024","areaCode":"a","value":0}]}},
		{"dimensions":{"party":{"member":"snp","label":"SNP"}},
			"problem":{"status":404,"title":"Not Found","detail":"None."}}]}`)
	q := atlas.SeriesQuery{Measure: "m"}
	parts, _, err := c.SeriesBreakdown(t.Context(), q)
	require.NoError(t, err)
	require.Len(t, parts, 2)
	assert.Equal(t, atlas.Breakdown[[]atlas.Observation]{
		Members: map[string]atlas.Member{"party": {Code: "lab", Label: "Labour"}}, Dataset: "general-election",
		Result: []atlas.Observation{{AreaCode: "a", Period: "2024"}},
	}, parts[0])
	assert.ErrorIs(t, parts[1].Err, atlas.ErrNotFound)
	assert.EqualError(t, parts[1].Err, "GET http://odd.invalid/v1/data/m/series: 404 Not Found: None")
	assert.ErrorIs(t, errorOf(c.Series(t.Context(), q)), atlas.ErrAmbiguous)
}

func TestASeriesOnAnotherRelease(t *testing.T) {
	q := atlas.SeriesQuery{Measure: "m"}
	series, _, err := clientReturning(t,
		`{"areaCode":"a","breakdown":null,"series":[{"period":"2011","value":3}]}`).Series(t.Context(), q)
	require.NoError(t, err)
	assert.Equal(t, []atlas.Observation{{AreaCode: "a", Period: "2011", Value: 3}}, series)

	err = errorOf(
		clientReturning(t, `{"status":"not-comparable","reason":"No reviewed conversion."}`).Series(t.Context(), q),
	)
	require.ErrorIs(t, err, atlas.ErrNotFound)
	assert.ErrorContains(t, err, "No reviewed conversion")
}

func TestAConvertedSeriesComesFromTheSourceThatWasReviewed(t *testing.T) {
	const sources = `"sources":[
		{"sourceGeography":{"type":"ward","codeYear":2024},"periods":["2024"]},
		{"sourceGeography":{"type":"ward","codeYear":2019},"periods":["2019"]}]`
	c := stubClient(t, func(w http.ResponseWriter, req *http.Request) {
		switch {
		case req.URL.Path == "/v1/measures/votes":
			writePage(w, `{`+sources+`}`, "")
		case req.URL.Path == "/v1/lookups":
			writePage(w, `{"lookups":[]}`, "")
		case req.URL.Path == "/v1/crosswalks/wards/records":
			writePage(w, `[{"source":{"code":"E05000001"},"targets":[{"code":"E06000001"}]}]`, "")
		case req.URL.Query().Get("codeYear") == "2019":
			writePage(w, `{"status":"available","areaCode":"E06000001","conversion":{"id":"wards"},
				"series":[{"period":"2019","value":7,"inputAreaCount":1}]}`, "")
		default:
			writePage(w, `{"status":"not-comparable","areaCode":"E06000001"}`, "")
		}
	})
	series, _, err := c.Series(t.Context(), atlas.SeriesQuery{
		Measure: "votes", Place: "E06000001",
		To: atlas.BoundaryReleaseID{Geography: "localAuthority", BoundaryRelease: "2023-05-uk-bgc-v2"},
	})
	require.NoError(t, err)
	assert.Equal(t, []atlas.Observation{{AreaCode: "E06000001", Period: "2019", Value: 7}}, series)
}
