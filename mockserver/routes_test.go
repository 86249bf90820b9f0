package mockserver_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/encoding/mvt"
	"github.com/paulmach/orb/maptile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/mockserver"
)

func TestRouteOutcomes(t *testing.T) {
	m := open(t, unlimited)
	const ambiguous = "Kestrelhaven" // an authority, and one of its wards
	for target, want := range map[string]string{
		"/v2/measures":                         "404",
		"geographies":                          "308",
		"datasets?theme=x":                     "400 unknown_filter_value",
		"measures/nothing":                     "404",
		"data/nothing?offence=all":             "404",
		"data/population":                      "400",
		"data/population?geography=msoa":       "400",
		"data/turnout?period=1900":             "400",
		"data/turnout?codeYear=1900":           "400",
		"data/turnout?format=xml":              "400 invalid_format",
		"data/turnout?include=area":            "400",
		"data/turnout?aggregate=sum":           "422",
		"data/turnout?offence=all":             "400 unknown_query_parameter",
		"data/turnout?dimensions[offence]=all": "400 unknown_dimension",
		"data/recorded-crimes?offence=piracy":  "400 unknown_dimension_member",
		"data/recorded-crimes?offence=*":       "409 ambiguous_dimension",
		"data/party-vote-share":                "409 ambiguous_dimension",
		"data/winning-party?format=csv":        "422",
		"data/winning-party/rankings":          "422",
		"data/turnout/rankings?release=x":      "422",
		"data/turnout/series":                  "400",
		"data/turnout/series?place=E14999999":  "404",
		"data/turnout?place=Alderbeck":         "404",
		"data/turnout/value?place=Atlantis":    "404",
		"data/turnout/value?place=E06000001":   "422 place_not_served",
		"data/turnout/value?postcode=ZY11AA":   "422",

		"data/population/series?place=" + ambiguous:                "409 ambiguous_place",
		"data/population/series?geography=ward&place=" + ambiguous: "200",
		"map-resources/ward/latest/join/turnout?period=2024":       "422 incompatible_geometry",

		"boundary-releases/parish/latest":             "404 unsupported_geography",
		"boundary-releases/ward/1999":                 "404 unknown_release",
		"areas/ward/latest/E06000001":                 "404 area_not_in_release",
		"areas/ward/latest/E05000001/geometry?tier=x": "400",
		"areas?release=latest":                        "400",
		"areas:contains?lng=1e-7&lat=52":              "400",
		"areas:contains?lng=0&lat=91":                 "400",
		"areas:contains?lng=0,52&lat=5":               "400",
		"postcodes/SW1A":                              "400",
		"postcodes/ZZ11AA":                            "404",
		"postcodes/BT11AA":                            "451",
		"crosswalks/nothing":                          "404",
		"map-resources/ward/latest/tiles/5/0/0.mvt":   "204",
		"map-resources/ward/latest/tiles/13/0/0.mvt":  "404",
		"map-resources/ward/latest/tiles/a/0/0.mvt":   "400",
	} {
		assert.Equal(t, want, m.get(target).outcome(), target)
	}
}

func TestRouteShapes(t *testing.T) {
	m := open(t, unlimited)
	const ward, london = "areas/ward/latest/E05000001", "areas:contains?lng=-0.1276&lat=51.5072"
	for target, fields := range map[string]map[string]string{
		"":                              {"links.exports": "/v1/exports"},
		"atlas-release":                 {"releaseId": m.Release()},
		"datasets/census-housing":       {"summary.codeYears": "[2023]", "temporalCoverage": "2021"},
		"measures?q=Burglary":           {"*.id": "[recorded-crimes]", "0.dimensions.0.total": "all", "0.series.1.dimensions.offence": "burglary"},
		"measures/population-estimate":  {"id": "population", "sources.*.sourceGeography.type": "[localAuthority ward lsoa]"},
		"boundaries":                    {"*.id": "[constituency localAuthority lsoa ward]", "1.releaseCount": "2"},
		"boundary-releases":             {"4.geography": "ward", "4.coverage.countries": "[GB-ENG GB-WLS]"},
		"boundary-releases/ward/latest": {"id": "2024-12-uk-bgc", "downloads.status": "available"},
		"areas?geography=localAuthority&limit=362": {"360.boundaryRelease": "2025-05-uk-bgc-v2", "361.id": "localAuthority/2023-05-uk-bgc-v2/E06000001"},

		"data/recorded-crimes?limit=1":                     {"dimensions.offence.defaulted": "true", "defaults.period": "year-ending-2026-03"},
		"data/turnout?limit=1&release=latest&include=area": {"records.0.area.name": "Alderbeck Borough", "geometry.boundaryRelease": "2024-07-uk-bgc"},
		"data/turnout?place=E14999999":                     {"records": "[]"},
		"data/population/series?place=Alderbeck":           {"areaCode": "E06000001", "series.0.period": "2011", "series.13.period": "2024"},
		"data/party-vote-share/series?place=E14000001":     {"breakdown.*.dimensions.party.member": "[amber indigo teal]", "breakdown.2.data.areaCode": "E14000001"},
		"data/population/value?place=Kestrelhaven":         {"question.placeDefaulted": "true", "place.geography": "localAuthority", "answer.period": "2024"},
		"data/population/value?place=ward/E05000001":       {"place.name": "Alderbeck Central", "answer.unit": "people"},
		"data/population/value?place=sw1a+1aa":             {"area.geography": "lsoa", "postcode.postcode": "SW1A 1AA"},
		"places?q=alderbeck&limit=2":                       {"query": "alderbeck", "candidates.*.match": "[exact prefix]"},
		"places?q=N1+1AA":                                  {"candidates.*.place": "[postcode/N11AA]"},
		"places?q=Kestrelhaven&geography=ward":             {"query.value": "Kestrelhaven", "candidates.*.geography": "[ward]"},
		ward + "?include=metrics":                          {"id": "ward/2024-12-uk-bgc/E05000001", "metrics.boundingBox.0": "-5.7"},
		ward + "/geometry?tier=low":                        {"geometry.coordinates.0.0": "[-5.7 50]", "properties.generalisation.toleranceM": "1000"},
		ward + "/children":                                 {"relationships.*.counterpart.code": "[E01000001 E01000002 E01000003 E01000004]"},
		"areas/lsoa/latest/E01000005/parents?depth=5":      {"relationships.*.counterpart.code": "[E05000002]", "ancestors.*.counterpart.code": "[E05000002 E06000001]"},
		london: {"country.code": "GB-ENG", "results.*.geography": "[localAuthority ward constituency]", "point.precision.uncertaintyM": "5.56"},
		london + "&geography=localAuthority,ward&date=2024-01":           {"results.*.status": "[matched no-release-for-date]", "results.0.boundaryRelease": "2023-05-uk-bgc-v2"},
		"areas:contains?lng=-4.2&lat=55.9":                               {"country.code": "GB-SCT", "results.1.reason": "country-not-covered"},
		"areas:contains?lng=3&lat=55":                                    {"country.code": "<nil>", "results.0.reason": "outside-uk-boundaries", "results.0.matches": "[]"},
		"areas:contains?lng=-5&lat=50.25":                                {"results.0.matches.*.containment": "[boundary boundary]"},
		"postcodes/ZT11AA?view=compact":                                  {"status": "terminated", "introduced": "<nil>", "results.*.status": "[matched matched matched]"},
		"postcodes/ZY11AA":                                               {"centroid": "<nil>", "results": "[]"},
		"crosswalks":                                                     {"*.recordCount": "[650 35672 7608 7608 361 361]"},
		"crosswalks/ward-2024-to-local-authority-2025":                   {"validation.endpoints.to.referencedCodeCount": "318"},
		"crosswalks/lsoa-2021-to-ward-2024/records?source=E01000005":     {"*.targets.0.code": "[E05000002]"},
		"map-resources":                                                  {"2.href": "/v1/map-resources/localAuthority/2023-05-uk-bgc-v2"},
		"map-resources/ward/latest/tiles.json":                           {"maxzoom": "12", "tiles": "[/v1/map-resources/ward/2024-12-uk-bgc/tiles/{z}/{x}/{y}.mvt]"},
		"map-resources/localAuthority/latest/join/dwellings?period=2021": {"areasWithoutValue": "21", "values.16.id": "18"},

		"areas:intersects?geography=localAuthority&bbox=-6,49,-5.3,50.25&limit=2&tier=low": {
			"matches.*.relation": "[within overlaps]", "truncated": "false", "matches.0.geometry.type": "Polygon",
		},
		"areas:intersects?geography=localAuthority&bbox=-6,49,-5.3,50.25&limit=1": {
			"matched": "2", "returned": "1", "truncated": "true", "matches.0.geometry": "<nil>",
		},
	} {
		a := m.ok(target)
		for path, want := range fields {
			assert.Equal(t, want, a.text("data."+path), "%s: %s", target, path)
		}
	}
	assert.Equal(t, "/v1/areas/ward/2024-12-uk-bgc/E05000001", m.ok(ward).Header.Get("Content-Location"))
}

func TestAnAmbiguousPlaceSaysHowToAskAgain(t *testing.T) {
	m := open(t)
	var got []any
	for _, ask := range m.get("data/population?period=2022&place=Kestrelhaven").list("choices.*.ask") {
		got = append(got, m.ok(text(ask)).at("data.period"), m.ok(text(ask)).at("data.sourceGeography.type"))
	}
	assert.Equal(t, []any{"2022", "localAuthority", "2022", "ward"}, got)
}

func TestRankingsShareRanks(t *testing.T) {
	m := open(t)
	require.NoError(t, m.AddMeasure(oneSource("x", "", []mockserver.Record{{AreaCode: "C", Value: 1}, {AreaCode: "B", Value: 5}, {AreaCode: "A", Value: 5}}...)))
	a := m.ok("data/x/rankings")
	assert.Equal(t, "[A B C][1 1 3][2 2 1]", a.text("data.records.*.areaCode")+a.text("data.records.*.rank")+a.text("data.records.*.tieCount"))
	assert.Equal(t, "[1 2 2]", m.ok("data/x/rankings?order=asc").text("data.records.*.rank"))
}

func TestOverlapWeightsAddUp(t *testing.T) {
	const records, path = "crosswalks/constituency-2024-to-local-authority-2025/records?limit=500", "data.*.targets.*.weight"
	m := open(t)
	first := m.ok(records)
	all := append(first.list(path), m.ok(records+"&cursor="+first.text("meta.nextCursor")).list(path)...)
	require.Len(t, all, 650)
	for _, weights := range all {
		sum := 0.0
		for _, w := range weights.([]any) {
			sum += w.(float64)
		}
		require.InDelta(t, 1, sum, 1e-6)
	}
}

func TestBatches(t *testing.T) {
	m := open(t, unlimited)
	a := m.post("postcodes:batch?view=compact", `{"postcodes":[" sw1a1aa ","  ","BT1 1AA","nonsense","ZZ1 1AA","ZY1 1AA"]}`)
	assert.Equal(t, "[0 1 2 3 4]", a.text("data.postcodes.*.index"), "a blank shifts the index")
	assert.Equal(t, "[placed not-served invalid not-found not-placed]", a.text("data.postcodes.*.status"))
	assert.Equal(t, m.ok("postcodes/SW1A1AA?view=compact").at("data.results"), a.at("data.postcodes.0.results"))
	assert.Equal(t, "3", a.text("data.summary.matched"))
	assert.Equal(t, []string{"no-store", ""}, []string{a.Header.Get("Cache-Control"), a.Header.Get("ETag")})

	const points = "areas:containsBatch?geography=ward"
	assert.Equal(t, "[matched outside-coverage]", m.post(points, `{"points":["-1.5491,53.8008,10","1,54.5"]}`).text("data.points.*.results.0.status"))

	many := func(member, input string, n int) string {
		return fmt.Sprintf(`{%q:[%s%q]}`, member, strings.Repeat(`"`+input+`",`, n-1), input)
	}
	for _, c := range [][3]string{
		{points, many("points", "0,52", 100), "200"},
		{points, many("points", "0,52", 101), "400"},
		{points, `{"points":["0,52","1e-7,52"]}`, "400"},
		{points, `{"points":[[0,52]]}`, "400"},
		{"postcodes:batch?geography=ward", many("postcodes", "N11AA", 100), "200"},
		{"postcodes:batch", many("postcodes", "N11AA", 101), "400"},
		{"postcodes:batch", `{"postcodes":[" "]}`, "400"},
	} {
		assert.Equal(t, c[2], m.post(c[0], c[1]).outcome(), c[1])
	}
	assert.Equal(t, "415", m.do(http.MethodPost, points, "0,52", "Content-Type", "text/csv").outcome())
}

func TestTilesAgreeWithGeometryAndTheJoinTable(t *testing.T) {
	m, tile := open(t), maptile.At(orb.Point{-1.5, 52.5}, 8)
	a := m.ok(fmt.Sprintf("map-resources/localAuthority/latest/tiles/8/%d/%d.mvt", tile.X, tile.Y))
	assert.Equal(t, "gzip", a.Header.Get("Content-Encoding"), "although the request refused it")
	layers, err := mvt.UnmarshalGzipped(a.body)
	require.NoError(t, err)
	require.Equal(t, "boundaries", layers[0].Name)
	require.Greater(t, len(layers[0].Features), 10)
	assert.Equal(t, orb.CCW, layers[0].Features[0].Geometry.(orb.Polygon)[0].Orientation(), "an outer ring has positive area")
	layers.ProjectToWGS84(tile)

	join := m.ok("map-resources/localAuthority/latest/join/population?period=2021")
	for _, f := range layers[0].Features {
		code := f.Properties.MustString("code")
		assert.Equal(t, code, join.at(fmt.Sprintf("data.values.%d.code", int(f.ID.(float64))-1)))

		var outline struct {
			Data struct {
				Geometry struct{ Coordinates orb.Polygon }
			}
		}
		require.NoError(t, json.Unmarshal(m.ok("areas/localAuthority/latest/"+code+"/geometry").body, &outline))
		assert.True(t, outline.Data.Geometry.Coordinates.Bound().Contains(f.Geometry.Bound().Center()), code)
	}

	empty := m.get("map-resources/localAuthority/latest/tiles/8/0/0.mvt")
	assert.Empty(t, empty.Header.Get("ETag"))
	assert.Contains(t, empty.Header.Get("Cache-Control"), "max-age=300")
	assert.Contains(t, string(m.ok("map-resources/localAuthority/latest/join/population?period=2021&format=parquet").body), "uk-data-atlas")
}

func TestMapFilesAreDescribed(t *testing.T) {
	m := open(t)
	require.NoError(t, m.AddMapFile(mockserver.MapFile{Geography: "ward", Data: []byte("tiles")}))
	require.NoError(t, m.AddMapFile(mockserver.MapFile{Geography: "ward", Tier: "low", Data: []byte("features")}))
	descriptor := m.ok("map-resources/ward/latest")
	for path, want := range map[string]string{"data.tiles": "tiles", "data.features.0": "features"} {
		assert.Equal(t, want, string(m.ok(descriptor.text(path+".href")).body))
		assert.Equal(t, sha([]byte(want)), descriptor.at(path+".contentHash"))
		assert.EqualValues(t, len(want), descriptor.at(path+".bytes"))
	}
	assert.ErrorContains(t, m.AddMapFile(mockserver.MapFile{Geography: "parish"}), "parish")
	assert.ErrorContains(t, m.AddMapFile(mockserver.MapFile{Geography: "ward", Tier: "rough"}), "rough")
}
