//go:build !race

package mockserver_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/mockserver"
)

// These are answers of the service that a client would not expect, as read from its source.

func TestAValueIsASumIfThePlaceCouldBeOfAnotherGeography(t *testing.T) {
	t.Parallel()
	const (
		population = "data/population/value?place="
		councilTax = "data/band-d-council-tax/value?geography=localAuthority&place="
		votes      = "data/valid-votes/value?datasetId=general-election&place="
	)
	m := open(t, unlimited, serviceCatalogue)
	m.checkOutcomes(map[string]string{
		population + "E08000003&geography=localAuthority":                "400", // it is also an upper-tier authority
		population + "localAuthority/E08000003&geography=localAuthority": "200",
		population + "E07000008&geography=localAuthority":                "200",
		population + "Cambridge&geography=constituency":                  "422 conversion_not_available",
		population + "constituency/E14001149&geography=constituency":     "200",
		population + "England&geography=localAuthority":                  "400", // both a country and a location
		population + "E92000001&geography=localAuthority":                "200",
		councilTax + "Manchester":                                        "422 aggregation_not_supported",
		councilTax + "localAuthority/E08000003":                          "200",
		votes + "Cambridge":                                              "400",
		votes + "constituency/E14001149":                                 "200",
	})
	m.checkShapes(map[string]map[string]string{
		population + "E08000003": {"place.geography": "localAuthority", "otherMatches.*.served": "[false]"},
		population + "York": { // the location has the same ground
			"method": "source-exact", "place.matchedLabel": "York", "question.placeDefaulted": "false",
		},
		population + "Cambridge": {"place.code": "E07000008", "question.placeDefaulted": "true"},
	})
}

func TestOnlyTheLinkSaysThatACountrysSumIsPartial(t *testing.T) {
	t.Parallel()
	m := open(t, unlimited, serviceCatalogue)
	sum := m.ok("data/households-in-temporary-accommodation/value?place=England")
	assert.Equal(t, "aggregate country/E92000001", sum.text("data.method")+" "+sum.text("data.place.place"))
	assert.Nil(t, sum.at("data.aggregation"))
	detail := m.ok(sum.text("data.via"))
	assert.Equal(t, "partial", detail.at("data.aggregation.coverage.status"))
	assert.Equal(t, sum.at("data.answer.value"), detail.at("data.record.value"))
}

func TestOnlyAListOfPartsGivesATotal(t *testing.T) {
	t.Parallel()
	const (
		london = "data/enterprises/value?from=localAuthority/2025-12-uk-bgc&place=E12000007"
		wards  = "data/population/value?geography=ward&from=ward/2023-12-uk-bgc&place=E14001149&crosswalk="
	)
	m := open(t, unlimited, serviceCatalogue)
	m.checkOutcomes(map[string]string{
		"data/enterprises/value?place=E12000007&crosswalk=" + toRegions:       "400",
		wards + "ward-2023-12-uk-bgc-to-constituency-2024-07-uk-bgc-best-fit": "422 conversion_not_available",
	})
	assert.Equal(t, "published-membership-lookup",
		m.ok(london+"&crosswalk="+toRegions).at("data.aggregation.membership"))
}

func TestSomeRoutesKnowOnlyCodesOrSeriesIDs(t *testing.T) {
	t.Parallel()
	const (
		references = "data/population/compare?baselinePlace=localAuthority/E08000003&comparisonPlace=localAuthority/E06000014"
		similar    = "areas/localAuthority/E08000003/similar?period=2021&measures="
	)
	m := open(t, unlimited, serviceCatalogue)
	m.checkOutcomes(map[string]string{
		references:                               "400",
		references + "&geography=localAuthority": "404",
		"data/population/compare?baselinePlace=E08000003&comparisonPlace=E06000014": "200",
		"data/population/compare?baselinePlace=Cambridge&comparisonPlace=York":      "200",
		"data/population/compare?baselinePlace=York&comparisonPlace=Cambridge":      "200",
		"data/recorded-crimes/export?dimensions[offence]=burglary":                  "400 unknown_query_parameter",
		"data/turnout/export?datasetId=general-election":                            "400 unknown_query_parameter",
		similar + "usual-residents":                                                 "404",
		similar + "ethnicity-indian":                                                "200",
	})
	const ids = "data.analysisGeographies.*.measureId"
	assert.Contains(t, m.ok("analysis-geographies").list(ids), "usual-residents-total")
	assert.Equal(t, "[usual-residents]", m.ok("analysis-geographies?measure=usual-residents").text(ids))
}

func TestALocationListsItsOldCodesWithoutGaps(t *testing.T) {
	t.Parallel()
	open(t, unlimited, serviceCatalogue).checkShapes(map[string]map[string]string{
		"places?q=Sheffield": {"candidates.0.memberCodes": "[E08000019 E08000039]"},
		"locations/sheffield/members?release=2026-05-uk-bgc": {
			"members.*.code": "[E08000039]", "unresolvedMemberCodes": "[E08000019]",
			"coverage.complete": "false", "coverage.coversLocation": "true", "coverage.unexplained": "[]",
		},
		"boundary-releases:compare?geography=localAuthority&from=2025-12-uk-bgc&to=2026-05-uk-bgc": {
			"publishedRelationships": "[]",
			"continuity.crosswalks":  "[local-authority-2025-12-uk-bgc-to-2026-05-uk-bgc-extent-continuity]",
		},
	})
}

func TestServiceCrosswalksCoverWhatTheRealOnesDo(t *testing.T) {
	t.Parallel()
	const seats = "constituency-2024-07-uk-bgc-to-local-authority-2024-05-uk-bgc-"
	m := open(t, unlimited, serviceCatalogue)
	all := m.ok("crosswalks").list("data")
	for id, want := range map[string]string{
		seats + "area-overlap":                        "area-overlap 650",
		seats + "population-overlap":                  "population-overlap 575",
		seats + "population-overlap-scotland":         "population-overlap 57",
		seats + "population-overlap-northern-ireland": "population-overlap 18",
		toRegions: "official-lookup 296",
		"local-authority-2025-12-uk-bgc-to-country-2025-12-uk-bgc-official-lookup": "official-lookup 361",
		"ward-to-local-authority-2025-05-uk-bgc-v2-clean-containment":              "clean-containment 8405",
		"lsoa-2021-12-ew-bgc-v5-to-msoa-2021-12-ew-bgc-v3-official-lookup":         "clean-containment 35672",
		"local-authority-2019-12-uk-bgc-to-2020-12-uk-bgc-extent-continuity":       "extent-continuity 378",
	} {
		x := findBy(all, "id", id)
		assert.Equal(t, want, text(walk(x, "method"))+" "+text(walk(x, "recordCount")), id)
	}

	const wards = "crosswalks/ward-2025-05-uk-bgc-v2-to-constituency-2024-07-uk-bgc-"
	split := func(method string) (n int) {
		for _, targets := range m.ok(wards + method + "/records?limit=500").list("data.*.targets") {
			assert.Nil(t, walk(targets, "0.weight"))
			n += len(targets.([]any)) - 1
		}
		return n
	}
	assert.Positive(t, split("official-lookup"))
	assert.Zero(t, split("best-fit"))
	assert.Len(t, m.pages("areas?geography=countyAndUnitaryAuthority", "data"), 218)
}

func TestPlacesAreNamedAsTheServiceNamesThem(t *testing.T) {
	t.Parallel()
	m := open(t, unlimited, serviceCatalogue)
	m.checkOutcomes(map[string]string{
		"data/population/series?place=localAuthority/E08000003&geography=ward": "400",
		"data/population/series?place=postcode/M11AE":                          "400",
		"areas?geography=ward&release=ward/2026-05-uk-bgc":                     "404 unknown_release",
		"places?q=York&geography=localAuthority&limit=0":                       "200",
	})
	m.checkShapes(map[string]map[string]string{
		"places?q=E08000003":      {"candidates.*.geography": "[countyAndUnitaryAuthority localAuthority]"},
		"places?q=London&limit=2": {"candidates.*.place": "[region/E12000007 location/london]"},
		"places?q=Al":             {"candidates": "[]"},
		"places?q=postcode/ZT11AA": {
			"candidates.*.code": "[ZT1 1AA]", "candidates.0.terminated": "2020-06", "postcodeHint": "<nil>",
		},
		"places?q=E08000003&release=2026-05-uk-bgc&country=GB-SCT": {
			"candidates.*.code": "[E08000003]", "candidates.0.matches": "[code-exact]", "query.geography": "<nil>",
		},
		"places?q=York&geography=localAuthority&release=latest": {"candidates": "[]"},
		"places?q=York&release=localAuthority/2026-05-uk-bgc":   {"candidates": "[]"},
		"places?q=York&geography=localAuthorities":              {"candidates": "[]"},
		"measures?q=pop":          {"*.id": "[]"},
		"measures?q=house+prices": {"0.id": "house-price-median"},
		"measures?q=population":   {"0.id": "population", "1.id": "population-density"},
	})
	for _, text := range []string{"M1", "m1+1", "BT11AA"} {
		assert.NotEmpty(t, m.ok("places?q="+text).at("data.postcodeHint"), text)
	}
}

func TestAPointLookupDescribesItsRelease(t *testing.T) {
	t.Parallel()
	const inLondon = "areas:contains?lng=0.2001&lat=51.5501"
	m := open(t, unlimited, serviceCatalogue)
	m.checkOutcomes(map[string]string{
		inLondon + "&postcode=M11AE":            "400",
		"areas:contains?postcode=ZY11AA":        "404",
		"data/population/value?postcode=ZY11AA": "422",
	})
	m.checkShapes(map[string]map[string]string{
		inLondon + "&geography=region&accuracy=5": {
			"country.area": "region/2025-12-en-bgc/E12000007", "results.0.positionalToleranceM": "25",
			"results.0.coverage.countries": "[GB-ENG]", "results.0.boundaryResolution.toleranceM": "20",
		},
		"areas:contains?lng=0.2001&lat=51.4001&geography=region&accuracy=5": { // 11 m from the border
			"results.0.matches.0.nearBoundary": "true",
		},
		inLondon + "&geography=ward,region&date=2023-05": {
			"results.0.selection.sameMonth": "true", "results.0.selection.next.id": "2023-12-uk-bgc",
			"results.1.status": "no-release-for-date", "results.1.earliest.id": "2025-12-en-bgc",
		},
		inLondon + "&geography=superOutputArea": {
			"country.code": "GB-ENG", "country.determinedBy": "country-boundary",
			"results.0.reason": "country-not-covered",
		},
		"postcodes/M11AE": {"results.0.selection.policy": "latest-release-dated-on-or-before"},
	})
}

func TestAnEditedReleaseIsListedAfresh(t *testing.T) {
	t.Parallel()
	m := open(t, unlimited, serviceCatalogue)
	renamed := mockserver.AreaFixture{Geography: "region", Code: "E12000007", Name: "Londinium"}
	require.NoError(t, m.LoadFixtures(mockserver.Fixtures{Areas: []mockserver.AreaFixture{renamed}}))
	index := m.ok("lookups").list("data.lookups")
	for _, id := range []string{"areas-region-2025-12-en-bgc", "crosswalk-" + toRegions} {
		file := m.ok("lookups/" + id).body
		assert.Contains(t, string(file), "Londinium")
		assert.Equal(t, sha(file), walk(findBy(index, "id", id), "formats.csv.contentHash"), id)
	}
}
