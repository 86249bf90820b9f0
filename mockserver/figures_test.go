package mockserver_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/mockserver"
)

func (a *answer) number(path string) float64 {
	a.t.Helper()
	n, ok := a.at(path).(float64)
	require.True(a.t, ok, "%s is not a number in %s", path, a.body)
	return n
}

// table reads every page of records, and returns their values by area code.
func (m mock) table(target string) map[string]float64 {
	m.t.Helper()
	values := map[string]float64{}
	for _, r := range m.pages(target, "data.records") {
		values[text(walk(r, "areaCode"))] = walk(r, "value").(float64)
	}
	return values
}

// pages joins the lists at a path in every page. The target must have a query, if only an empty one.
func (m mock) pages(target, path string) (items []any) {
	m.t.Helper()
	for cursor := ""; cursor != "&cursor=<nil>"; {
		page := m.ok(target + "&limit=500" + cursor)
		items, cursor = append(items, page.list(path)...), "&cursor="+page.text("meta.nextCursor")
	}
	return items
}

// swept returns all the items if ATLAS_LONG_TESTS is set, and otherwise one in every few.
func swept[T any](items []T, every int) (chosen []T) {
	if os.Getenv("ATLAS_LONG_TESTS") != "" {
		return items
	}
	for run := range slices.Chunk(items, every) {
		chosen = append(chosen, run[len(run)-1])
	}
	return chosen
}

func total(values map[string]float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	return sum
}

func (m mock) checkOutcomes(outcomes map[string]string) {
	m.t.Helper()
	for target, want := range outcomes {
		a := m.get(target, "Accept-Encoding", "identity")
		assert.Equal(m.t, want, a.outcome(), "%s: %.300s", target, a.body)
	}
}

func (m mock) checkShapes(shapes map[string]map[string]string) {
	m.t.Helper()
	for target, fields := range shapes {
		a := m.ok(target)
		for path, want := range fields {
			assert.Equal(m.t, want, a.text("data."+path), "%s: %s", target, path)
		}
	}
}

const (
	jobs2024         = "data/total-jobs/convert?period=2024&geography=localAuthority&codeYear=2023"
	toConstituencies = "&crosswalk=local-authority-2025-to-constituency-2024"
	toAuthorities    = "localAuthority/2025-05-uk-bgc-v2"
)

func TestDataRouteRefusals(t *testing.T) {
	t.Parallel()
	const compare = "data/total-jobs/compare?baselinePlace=E06000001"
	open(t, unlimited).checkOutcomes(map[string]string{
		"attribution":                          "400",
		"attribution?dataset=x":                "404",
		"attribution?measure=x":                "404",
		"attribution?boundaryRelease=ward":     "404",
		"attribution?measure=party-vote-share": "409 ambiguous_dimension",
		"attribution?measure=turnout&measure=party-vote-share&dimensions[party]=teal": "200",
		"attribution?measure=turnout&dimensions[party]=teal":                          "400 unknown_dimension",
		"attribution?crosswalk=x":                         "404",
		"measures?topic=x":                                "400 unknown_filter_value",
		"data/turnout?units=canonical&format=csv":         "422",
		"data/winning-party?units=canonical":              "422",
		"data/total-jobs?place=location/alderbeckshire":   "400",
		"data/turnout/change":                             "422",
		"data/winning-party/change":                       "422",
		"data/population-density/change?by=relative":      "400",
		"data/total-jobs/change?startPeriod=2024":         "400",
		"data/total-jobs/change?endPeriod=1900":           "400",
		"data/total-jobs/change?place=E06999999":          "404",
		"data/total-jobs/change?aggregate=sum":            "422",
		compare:                                           "400",
		compare + "&comparisonPlace=E06000001":            "400",
		compare + "&comparisonPlace=E06999999":            "404",
		jobs2024:                                          "400",
		jobs2024 + "&crosswalk=x":                         "404",
		jobs2024 + "&path=x":                              "404",
		jobs2024 + "&crosswalk=lsoa-2021-to-ward-2024":    "422 conversion_not_available",
		"data/total-jobs/convert?period=2024&crosswalk=x": "400",
		strings.Replace(jobs2024, "total-jobs", "house-price-median", 1) + toConstituencies: "422 aggregation_not_supported",
		"data/total-jobs/export?hash=00":                                                    "404",
		"data/total-jobs/export?format=csv&format=csv":                                      "400",
		"data/party-vote-share/export":                                                      "409 ambiguous_dimension",
		"data/total-jobs/series?place=E06000001&to=a/b&on=a/b":                              "400",
		"data/total-jobs/series?place=E06000001&on=localAuthority/2023-05-uk-bgc-v2":        "422",
		"data/total-jobs/series?place=E14000001&on=" + toAuthorities:                        "404",
		"data/total-jobs/value?place=ward/E92000001":                                        "422 place_not_served",
		"data/total-jobs/value?place=location/x":                                            "404",
		"data/house-price-median/value?place=E92000001":                                     "422 place_not_served",
		"data/house-price-median/value?place=E92000001&codeYear=2023":                       "422 aggregation_not_supported",
		"data/dwellings/value?place=location/" + thirdCounty + "&codeYear=2023":             "422 partial_coverage",
		"data/total-jobs/value?place=E14000001" + toConstituencies:                          "400",
		"data/total-jobs/value?place=E14000001&from=" + toAuthorities + toConstituencies:    "422 conversion_not_available",
		"data/total-jobs/value?place=Alderbeck&geography=localAuthority":                    "400", // it also begins the names of wards
		"areas/localAuthority/E06000001/similar?period=2024&measures=total-jobs,total-jobs": "400",
		"areas/localAuthority/E06000001/similar?period=2024&measures=turnout":               "400",
		"areas/localAuthority/E06999999/similar?period=2024&measures=total-jobs":            "404",
		"areas/localAuthority/E06000017/similar?period=2021&measures=households,dwellings":  "422",
		"areas/localAuthority/E06000001/similar?period=2021&measures=rural-urban-class":     "422",
		"analysis:plan?measure=population&period=2022&to=" + toAuthorities:                  "400",
		"map-resources/localAuthority/latest/join/population?period=2022":                   "400",
		"map-resources/localAuthority/latest/join/total-jobs?period=2024&codeYear=2023":     "400",
	})
}

// thirdCounty holds E06000017, which has no figure for dwellings.
const thirdCounty = "rowanthorpeshire"

func TestDataRouteShapes(t *testing.T) {
	t.Parallel()
	const plan = "analysis:plan?measure=population&geography=ward&codeYear=2023&to=" + toAuthorities
	open(t, unlimited).checkShapes(map[string]map[string]string{
		"themes":                    {"0.id": "economy", "0.datasetCount": "3", "3.topics.*.id": "[housing-stock prices-and-affordability]"},
		"modules":                   {"3.datasets.*.id": "[band-d-council-tax census-housing house-price-median]"},
		"datasets?topic=emissions":  {"*.id": "[ghg-emissions]"},
		"measures?module=politics":  {"*.id": "[party-vote-share turnout winning-party]"},
		"measures?q=crimes+robbery": {"0.matchedMembers.*.member": "[robbery]"},
		"attribution?measure=dwellings&dataset=census-housing&crosswalk=lsoa-2021-to-ward-2024": {
			"resources.*.kind": "[dataset boundaryRelease boundaryRelease crosswalk]", "licences.*.name": "[CC0 1.0]",
		},
		"data/population-estimate/series?place=E06000001":                               {"resolvedFrom.measure": "population", "measure.series.measure": "population"},
		"data/unemployment-rate/change?limit=1":                                         {"startPeriod": "2022-23", "records.0.intervalsOverlap": "true", "records.0.relativeChange": "<nil>"},
		"data/population/value?place=Alderbeckshire":                                    {"method": "aggregate", "answer.status": "derived", "place.kind": "named-location"},
		"data/dwellings/value?place=E92000001&codeYear=2023":                            {"area.name": "England", "aggregation.coverage.status": "partial", "answer": "<nil>"},
		"analysis-geographies?measure=population":                                       {"analysisGeographies.*.source.geography": "[lsoa ward]"},
		"data/total-jobs/value?postcode=M11AE":                                          {"area.id": oldAuthorities + "/E06000183"},
		"analysis-geographies?measure=turnout":                                          {"analysisGeographies": "[]"},
		plan + "&period=2022":                                                           {"status": "available", "expectedSize.outputRecordCount": "318"},
		plan + "&period=2011":                                                           {"status": "not-comparable"},
		"data/total-jobs/series?place=E05000001&to=ward/x":                              {"status": "not-comparable"},
		"data/population-density/series?place=E14000001&on=constituency/2024-07-uk-bgc": {"series": "[]", "gaps.*.period": "[2023 2024]"},
	})
}

func TestCanonicalUnitsScaleFiguresAndIntervals(t *testing.T) {
	t.Parallel()
	m := open(t)
	source, canonical := m.ok("data/unemployment-rate?limit=1"), m.ok("data/unemployment-rate?limit=1&units=canonical")
	for _, field := range []string{"data.records.0.value", "data.records.0.confidenceInterval.upper"} {
		assert.InEpsilon(t, source.number(field)/100, canonical.number(field), 1e-12)
	}
	assert.Equal(t, "proportion", canonical.text("data.valueRepresentation.unit.code"))
	assert.Equal(t, source.body, m.ok("data/unemployment-rate?limit=1").body, "the world's own figures are untouched")
}

func TestChangeSetsAsideAreasThatItCannotPair(t *testing.T) {
	t.Parallel()
	m := open(t)
	require.NoError(t, m.AddMeasure(mockserver.Measure{ID: "m", Sources: []mockserver.Source{{Geography: "ward", Periods: []mockserver.Period{
		{Period: "2001-2003", Records: []mockserver.Record{{AreaCode: "a", Value: 1}, {AreaCode: "b"}, {AreaCode: "c", Value: 2}}},
		{Period: "2002-2004"},
		{Period: "2004-2006", Records: []mockserver.Record{{AreaCode: "b", Value: 5}, {AreaCode: "c", Value: 3}, {AreaCode: "d"}}},
	}}}}))
	m.checkShapes(map[string]map[string]string{"data/m/change?by=relative": {
		"startPeriod": "2001-2003", "records.*.relativeChange": "[0.5]",
		"coverage.onlyAtStart": "[a]", "coverage.onlyAtEnd": "[d]", "coverage.withoutRelativeChange": "1",
	}})
	assert.Equal(t, "422", m.get("data/m/change?startPeriod=2002-2004").outcome())
}

func TestAnAreaIsTheSumOfItsPartsOnEveryRoute(t *testing.T) {
	t.Parallel()
	m := open(t, unlimited)
	const code, source = "E06000002", "geography=ward&codeYear=2023"
	sum := 0.0
	for _, ward := range m.ok("areas/" + toAuthorities + "/" + code + "/children?childGeography=ward").list("data.relationships.*.counterpart.code") {
		sum += m.ok("data/population?" + source + "&place=" + text(ward)).number("data.records.0.value")
	}
	assert.Positive(t, sum)
	const upward = "&crosswalk=ward-2024-to-local-authority-2025&from=" + sampleWards
	assert.Equal(t, sum, m.ok("data/population/value?place="+code+upward).number("data.record.value"))
	assert.Equal(t, sum, m.ok("data/population/series?to="+toAuthorities+"&place="+code).number("data.series.0.value"))
	plan := m.ok("analysis:plan?measure=population&period=2022&to=" + toAuthorities + "&" + source)
	assert.Equal(t, sum, m.ok(plan.text("data.result")).number("data.records.1.value"))

	shared := m.ok(jobs2024 + toConstituencies).at("data.records.99")
	restated := m.ok("data/total-jobs/series?on=constituency/2024-07-uk-bgc&place=" + text(walk(shared, "areaCode")))
	assert.Equal(t, "weighted", restated.text("data.series.1.method"))
	assert.InEpsilon(t, walk(shared, "value"), restated.number("data.series.1.value"), 1e-9)
}

func TestASourceOfCategoriesIsNeverTakenForNumbers(t *testing.T) {
	t.Parallel()
	m := open(t)
	source := func(geography, category string) mockserver.Source {
		records := []mockserver.Record{{AreaCode: "a", Category: category}, {AreaCode: "b", Category: category}}
		return mockserver.Source{Geography: geography, Periods: []mockserver.Period{{Period: "2020", Records: records}}}
	}
	require.NoError(t, m.AddMeasure(mockserver.Measure{ID: "m", Sources: []mockserver.Source{source("ward", ""), source("lsoa", "Rural")}}))
	m.checkOutcomes(map[string]string{
		"data/m?geography=lsoa&units=canonical":                           "422",
		"data/m/compare?geography=lsoa&baselinePlace=a&comparisonPlace=b": "422",
		"data/m/series?place=E05000001&on=ward/2024-12-uk-bgc":            "422",
	})
}

func TestSimilarAreasAreNearestFirst(t *testing.T) {
	t.Parallel()
	m := open(t)
	measure := func(id string, values ...float64) mockserver.Measure {
		period := mockserver.Period{Period: "2020"}
		for i, v := range values {
			period.Records = append(period.Records, mockserver.Record{AreaCode: "abcde"[i : i+1], Value: v})
		}
		return mockserver.Measure{ID: id, Sources: []mockserver.Source{{Geography: "ward", Periods: []mockserver.Period{period}}}}
	}
	require.NoError(t, m.AddMeasure(measure("x", 0, 0, 2, 2, 6), measure("y", 0, 200, 200, 0)))
	m.checkShapes(map[string]map[string]string{
		"areas/ward/a/similar?measures=x,y&period=2020": {
			"areas.*.areaCode": "[d b c]", "areas.1.distance": "2", // x is scaled over e too, which is then dropped
			"droppedAreaCount": "1", "measures.*.mean": "[2 100]", "measures.1.standardDeviation": "100",
		},
		"areas/ward/e/similar?measures=x&period=2020&method=rank-euclidean&limit=2": {
			"areas.*.areaCode": "[c d]", "areas.*.distance": "[1.5 1.5]", "areas.*.rank": "[1 2]",
		},
	})
}

func TestAWholeSeriesIsItsExportsEndToEnd(t *testing.T) {
	t.Parallel()
	m := open(t)
	source := func(geography string) mockserver.Source {
		return mockserver.Source{Geography: geography, Periods: []mockserver.Period{{Period: "2020", Records: []mockserver.Record{{AreaCode: "a", Value: 1}}}}}
	}
	require.NoError(t, m.AddMeasure(mockserver.Measure{ID: "m", Sources: []mockserver.Source{source("ward"), source("lsoa")}}))
	_, second, _ := strings.Cut(string(m.ok("exports/m-lsoa-2021?format=csv").body), "\r\n")
	want := string(m.ok("exports/m-ward-2021?format=csv").body) + second
	pinned := m.ok("data/m/export?format=csv&hash=" + strings.TrimPrefix(sha([]byte(want)), "sha256:"))
	assert.Equal(t, want, string(pinned.body))
	assert.Equal(t, "public, max-age=31536000, immutable", pinned.Header.Get("Cache-Control"))
	assert.Equal(t, "PAR1", string(m.ok("data/m/export").body[:4]))
}
