package mockserver_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/mockserver"
)

// The sample's first authority is in its south-west corner, and its first ward in the corner of that.
const (
	firstAuthority = "areas/localAuthority/latest/E06000001"
	firstWard      = "areas/ward/latest/E05000001"
	firstCounty    = "locations/alderbeckshire"
	oldAuthorities = "localAuthority/2023-05-uk-bgc-v2"
	newAuthorities = "localAuthority/2025-05-uk-bgc-v2"
	sampleWards    = "ward/2024-12-uk-bgc"
	sampleLSOAs    = "lsoa/2021-12-ew-bgc-v5"
	sampleSeats    = "constituency/2024-07-uk-bgc"
)

func TestGeographyRefusals(t *testing.T) {
	const (
		resolve  = "boundary-releases:resolve?geography="
		compare  = "boundary-releases:compare?geography=localAuthority&from=2023-05-uk-bgc-v2&to="
		convert  = "coordinates:convert?"
		viaWards = "/members?geography=ward&release=2024-12-uk-bgc"
		toSeats  = "from=" + sampleWards + "&to=" + sampleSeats
	)
	open(t, unlimited).checkOutcomes(map[string]string{
		resolve + "ward":                             "400",
		resolve + "ward&date=2025-02-30":             "400",
		resolve + "ward&date=2025-01&country=Wales":  "400",
		resolve + "ward&date=2024-11":                "404 no_release_for_date",
		resolve + "ward&date=2025-01&country=GB-SCT": "404 no_release_for_date",
		resolve + "parish&date=2025-01":              "404 unsupported_geography",
		compare + "2023-05-uk-bgc-v2":                "400",
		compare + "latest":                           "404 unknown_release",

		"areas/lsoa/latest/E01000001/children":            "400",
		"areas/" + oldAuthorities + "/E06000001/children": "400", // no release of wards is that old
		"areas/lsoa/latest/E01000001/children/geometry":   "404",
		firstAuthority + "/children?childGeography=lsoa":  "400",
		firstWard + "/parents?depth=21":                   "400",
		firstWard + "/neighbours?touches=corner":          "400",
		firstWard + "/overlap?place=ward/E05000002":       "400",
		firstWard + "/overlap?place=ward/latest/X":        "404 area_not_in_release",
		firstWard + "?include=gossip":                     "400",
		firstWard + "?include=citation&measure=nothing":   "404",
		firstWard + "?include=citation&measure=turnout":   "422",

		firstWard + "?include=citation&crosswalk=local-authority-2023-to-2025": "422",

		"areas:near?lng=0&lat=52":                                   "400",
		"areas:near?lng=0&lat=52&geography=ward&within=50001":       "400",
		"areas:intersects?geography=ward&bbox=0,52,0,53":            "400",
		"areas:contains?lng=0&lat=52&release=ward/a&release=ward/b": "400",
		"areas:contains?crs=EPSG:27700&lng=0&lat=52":                "400",
		"areas:contains?crs=EPSG:29902&gridref=SE2933":              "400",
		"areas:contains?easting=1&northing=1":                       "400",
		convert + "crs=EPSG:27700&easting=900001&northing=0":        "400",
		convert + "lng=0&lat=52&gridrefDigits=3":                    "400",
		convert + "lng=88&lat=0&to=EPSG:27700":                      "400",
		convert + "lng=1&lat=52&to=EPSG:29902":                      "400",

		"locations/atlantis":                                                   "404",
		"locations/alternatives":                                               "400",
		"locations?asOf=2024-01":                                               "400",
		firstCounty + "/comparison?from=2024-01-01":                            "400",
		firstCounty + "/members":                                               "400",
		firstCounty + "/members?release=latest":                                "404",
		firstCounty + viaWards:                                                 "400",
		firstCounty + viaWards + "&via=lsoa-2021-to-ward-2024":                 "404",
		firstCounty + viaWards + "&via=x&asOf=2024-01-01":                      "422",
		firstCounty + "/parents?geography=constituency&release=2024-07-uk-bgc": "400",

		"translations?code=E05000001&from=ward&to=" + sampleSeats:  "400",
		"translations?code=E05000001&" + toSeats:                   "422", // wards do not nest in constituencies
		"translations?code=E05999999&purpose=apportion&" + toSeats: "422",
		"relationships": "400",
		"relationships?purpose=identity&from=" + sampleWards:           "400",
		"relationships?limit=5&" + toSeats:                             "400",
		"relationships?measure=recorded-crimes&offence=all&" + toSeats: "200",
		"relationships?measure=recorded-crimes&offence=*&" + toSeats:   "409 ambiguous_dimension",
		"relationships?measure=turnout&offence=all&" + toSeats:         "400 unknown_query_parameter",
		"map-resources/ward/latest/features?tier=high&format=geojson":  "404",

		"terrain/moon":                         "404",
		"terrain/elevation/point?x=1":          "400",
		"terrain/elevation/point?x=1&y=2":      "503",
		"documents/measure-population.json":    "200",
		"documents/measure-of-all-things.json": "404",
	})
}

func TestReleasesAndRelatives(t *testing.T) {
	open(t, unlimited).checkShapes(map[string]map[string]string{
		"boundary-releases:resolve?geography=localAuthority&date=2025-04-30": {
			"selected.id": "2023-05-uk-bgc-v2", "next.month": "2025-05", "previous": "<nil>", "sameMonth": "false", "month": "2025-04",
		},
		"boundary-releases:compare?geography=localAuthority&from=2025-05-uk-bgc-v2&to=2023-05-uk-bgc-v2": {
			"summary.continuousCodeCount": "361", "codes.onlyInTo": "[]", "continuity.crosswalks": "[local-authority-2023-to-2025]",
		},
		"places?q=Alderbeck&geography=localAuthority&date=2025-05": {"selection.sameMonth": "true", "selection.previous.month": "2023-05"},

		firstWard + "/relationships": {
			"relationships.*.relation":            "[contains contains contains contains overlaps within]",
			"relationships.4.overlap.shareOfArea": "1", "relationships.5.counterpart.id": newAuthorities + "/E06000001",
		},
		firstAuthority + "/children?depth=2&childGeography=" + sampleWards: {
			"childSelection.kind": "release", "relationships.23": "<nil>", "descendants.22.depth": "1",
			"descendants.23.from": sampleWards + "/E05000001", "descendants.23.counterpart.code": "E01000001",
		},
		firstAuthority + "/history": {
			"lineage.*.relation": "[equivalent-to]", "sameCodeReleases.*.boundaryRelease": "[2023-05-uk-bgc-v2]",
		},
		firstWard + "/children/geometry?tier=low": {
			"collection.vertices": "20", "features.0.geometry.coordinates.0.0": "[-5.7 50]", "features.3.properties.code": "E01000004",
		},
		"areas/lsoa/latest/E01000001/neighbours": {"neighbours.*.code": "[E01000002 E01000005 E01000006]"},

		firstWard + "/overlap?place=localAuthority/latest/E06000001": {
			"relation": "within", "overlap.shareOfSecond": "0.05", "second.releaseSelection": "latest-published", "publishedRelationships.*.relation": "[within]",
		},
		firstWard + "/overlap?place=lsoa/latest/E01000001": {"relation": "contains", "overlap.shareOfFirst": "0.25"},
		firstWard + "/overlap?place=ward/latest/E05000002": {"relation": "boundary-only", "overlap.widestPieceWidthM": "<nil>"},
		firstWard + "/overlap?place=ward/latest/E05000003": {"relation": "disjoint"},

		firstAuthority + "?include=dossier,capabilities": {
			"dossier.validity.releases.*.boundaryRelease": "[2023-05-uk-bgc-v2 2025-05-uk-bgc-v2]", "dossier.availability.relationships.children.count": "23",
			"capabilities.namedLocations.locations.*.id": "[alderbeckshire]", "capabilities.data.status": "available",
		},
		firstAuthority + "?include=citation&measure=population&measure=recorded-crimes&offence=burglary": {
			"citation.measures.*.id": "[population recorded-crimes]",
		},
		firstWard + "?include=citation&measure=population&crosswalk=lsoa-2021-to-ward-2024": {
			"citation.measures.0.sources.*.periods.*.period": "[[2022]]", "citation.resources.*.kind": "[dataset boundaryRelease boundaryRelease crosswalk]",
		},
	})
}

func TestPointsOnGrids(t *testing.T) {
	m := open(t, unlimited)
	const palace = "coordinates:convert?lng=-0.141588&lat=51.501009&to=EPSG:27700"
	m.checkShapes(map[string]map[string]string{
		palace:                      {"target.easting": "529089.97", "target.uncertaintyM": "2.06", "target.gridReference.value": "TQ 2908 7964"},
		palace + "&gridrefDigits=2": {"target.gridReference.value": "TQ 29 79"},
		palace + "&accuracy=100000": {"target.gridReference": "<nil>"},
		"coordinates:convert?crs=EPSG:29902&easting=333825.94&northing=374388.2": {
			"point.lng": "-5.93", "point.lat": "54.6", "point.precision.basis": "decimal-places-and-transformation", "target": "<nil>",
		},
		"areas:contains?crs=EPSG:27700&gridref=tq2979": {
			"point.input.easting": "529500", "point.precision.uncertaintyM": "709.11", "point.precision.decimalPlaces.gridReference.easting": "2",
		},
		// The point is a hundredth of a degree south of the second ward.
		"areas:near?lng=-5.65&lat=49.99&geography=ward,constituency&date=2024-08&within=2000&limit=2": {
			"results.*.status": "[no-release-for-date found]", "results.1.nearest.*.distanceM": "[1111.9]",
		},
		"areas:near?lng=-5.65&lat=49.99&geography=ward&within=9000": {"results.0.nearest.*.code": "[E05000002]", "results.0.truncated": "true"},
		"areas:near?lng=-5.65&lat=49.99&geography=ward":             {"results.0.status": "none-within", "results.0.nearest": "[]"},
	})

	postcode := m.ok("postcodes/M11AE?geography=ward")
	body := fmt.Sprintf(`{"points":["%s,%s", "TQ 29 79,5000"]}`, postcode.text("data.centroid.easting"), postcode.text("data.centroid.northing"))
	batch := m.post("areas:containsBatch?geography=ward&crs=EPSG:27700", body)
	assert.Equal(t, postcode.at("data.results.0.matches.0.code"), batch.at("data.points.0.results.0.matches.0.code"))
	assert.Equal(t, "5002", batch.text("data.points.1.point.precision.uncertaintyM"))
}

func TestABoxLinksToItsNextPage(t *testing.T) {
	a := open(t).ok("areas:intersects?geography=localAuthority&bbox=-6,49,0,52&limit=1")
	assert.Contains(t, a.Header.Get("Link"), "cursor="+a.text("meta.nextCursor"))
}

func TestNamedLocations(t *testing.T) {
	open(t, unlimited).checkShapes(map[string]map[string]string{
		"locations?q=ALDERBECK":                            {"*.id": "[alderbeckshire]", "0.memberCodes.7": "E06000008", "0.geometry": "<nil>"},
		"locations/alternatives?q=Alderbeckshire":          {"query": "alderbeckshire", "alternatives.*.kind": "[county]"},
		"places?q=alderbeckshire":                          {"candidates.*.place": "[location/alderbeckshire]", "candidates.0.memberCodes.0": "E06000001"},
		firstCounty + "?asOf=2023-03-31":                   {"memberCodes": "[]"},
		firstCounty + "?include=capabilities":              {"capabilities.members.views.*.geography": "[constituency ward]", "capabilities.parents.status": "available"},
		firstCounty + "/geometry":                          {"geometry.type": "Polygon", "properties.bbox.0": "-5.7"},
		firstCounty + "/members?release=2023-05-uk-bgc-v2": {"members.7.code": "E06000008", "coverage.complete": "true"},

		firstCounty + "/comparison?from=2023-03-31&to=2023-04-01": {"added.7": "E06000008", "removed": "[]", "retained": "[]"},
		firstCounty + "/members?geography=ward&release=2024-12-uk-bgc&via=ward-2024-to-local-authority-2025": {
			"membership": "fully-contained", "members.0.through.code": "E06000001", "partialMembers": "0", "reach.reachedCount": "8",
		},
		firstCounty + "/members?geography=constituency&release=2024-07-uk-bgc&via=constituency-2024-to-local-authority-2025": {
			"membership": "weighted-overlap", "members.0.weight": "1", "partialMembers": "1", "composition.status": "partial",
		},
		firstCounty + "/parents?geography=constituency&release=2024-07-uk-bgc&via=local-authority-2025-to-constituency-2024": {
			"parents.0.relation": "covers", "parents.0.members.*.code": "[E06000001]", "locationWithin": "<nil>",
		},
	})
}

func TestPathsBetweenReleases(t *testing.T) {
	const wardsTo = "relationships?from=" + sampleWards + "&to="
	open(t, unlimited).checkShapes(map[string]map[string]string{
		"translations?code=E01000005&from=" + sampleLSOAs + "&to=" + oldAuthorities: {
			"paths.0.steps.*.direction": "[forward forward reverse]", "matches.*.targets.*.code": "[[E06000001]]", "matches.0.path.origin": "discovered",
		},
		"translations?code=E05000001&from=" + sampleWards + "&to=" + sampleLSOAs: {
			"matches.0.crosswalk.direction": "reverse", "matches.0.targets.*.code": "[E01000001 E01000002 E01000003 E01000004]",
		},
		"translations?purpose=apportion&code=E01000001&from=" + sampleLSOAs + "&to=" + sampleSeats: {
			"matches.0.targets.*.weight": "[1]", "matches.0.resolvedCoverage": "1",
		},
		"relationships?from=ward/latest": {"status": "not-built", "capabilities": "[]"},
		"relationships?from=" + sampleSeats: {
			"capabilities.*.to.geography": "[localAuthority localAuthority ward]", "capabilities.*.status": "[available available partial]",
		},
		wardsTo + newAuthorities + "&measure=population": {
			"paths.*.trust.level": "[verified]", "measureReadiness.operation": "containment-aggregation",
		},
		wardsTo + newAuthorities + "&measure=turnout":               {"measureReadiness.status": "unsupported"},
		wardsTo + newAuthorities + "&operation=weighted-allocation": {"status": "unsupported", "selectedPath.origin": "crosswalk", "paths": "<nil>"},
		wardsTo + sampleSeats:                                       {"status": "unsupported", "paths": "[]", "missingPrerequisites.*.id": "[relationship-path]"},

		"relationships?geography=localAuthority&release=2025-05-uk-bgc-v2&relation=contains&limit=1": {
			"status": "partial", "relatedAreaCount": "318", "relationshipCount": "7608", "uncoveredAreas.*.code": "[N09000001]",
		},
	})
}

func TestTheSiteAndTerrainAnswerInKind(t *testing.T) {
	m := open(t)
	for target, mediaType := range map[string]string{
		"openapi.yaml": "application/yaml", "docs": "text/html; charset=utf-8", "atlas-pages/home.json": "application/json",
	} {
		assert.Equal(t, mediaType, m.ok(target).Header.Get("Content-Type"), target)
	}
	assert.Nil(t, m.ok("documents/corrections.json").at("data"), "a document has no envelope")
	assert.Equal(t, m.ok("terrain").at("data.products.2"), m.ok("terrain/terrain-slope").at("data"))
}

func TestGeographyRoutesSeeFixtures(t *testing.T) {
	m := open(t, unlimited)
	triangle := func(code, name, corner string) mockserver.AreaFixture {
		return mockserver.AreaFixture{
			Geography: "ward", Code: code, Name: name, Parents: map[string]string{"localAuthority": "E08999001"},
			Outline: json.RawMessage(`{"type":"Polygon","coordinates":[[[3,55],[3.2,55.2],` + corner + `,[3,55]]]}`),
		}
	}
	require.NoError(t, m.LoadFixtures(mockserver.Fixtures{
		Areas: []mockserver.AreaFixture{
			{Geography: "localAuthority", Code: "E08999001", Name: "King's Test & Môr", Outline: json.RawMessage(
				`{"type":"Polygon","coordinates":[[[3,55],[3.2,55],[3.2,55.2],[3,55.2],[3,55]]]}`)},
			triangle("E05999001", "Upper", "[3,55.2]"), triangle("E05999002", "Lower", "[3.2,55]"),
		},
		Postcodes: []mockserver.PostcodeFixture{{Postcode: "BT1 1AA", Areas: map[string]string{"ward": "E05999002"}}},
		Crosswalks: []mockserver.CrosswalkFixture{{From: "ward", To: "constituency", Rows: []mockserver.CrosswalkRow{
			{Source: "E05999001", Target: "E14000001", Weight: 0.25}, {Source: "E05999001", Target: "E14000002", Weight: 0.75},
		}}},
	}))
	const upper = "areas/ward/latest/E05999001"
	m.checkShapes(map[string]map[string]string{
		"areas:validate?value=kings+test+and+mor":                           {"values.0.area.code": "E08999001"},
		"postcodes/BT11AA":                                                  {"results.*.matches.*.code": "[[E08999001] [E05999002] []]", "results.2.status": "no-match"},
		"areas/localAuthority/latest/E08999001/children/geometry":           {"features.*.properties.name": "[Upper Lower]", "collection.vertices": "8"},
		"areas:near?lng=3.01&lat=55.19&geography=ward&limit=2&within=50000": {"results.0.nearest.*.name": "[Upper Lower]"},
		upper + "/neighbours":                                               {"neighbours.*.name": "[Lower]", "neighbours.0.sharedEdges": "1"},
		upper + "/overlap?place=localAuthority/latest/E08999001":            {"relation": "within", "overlap.shareOfSecond": "0.5"},
		upper + "/overlap?place=ward/latest/E05999002":                      {"relation": "boundary-only"},
		upper + "?include=metrics":                                          {"metrics.centroid": "[3.066667 55.133333]"},
		upper + "/relationships":                                            {"relationships.*.overlap.shareOfArea": "[0.25 0.75 <nil>]"},
	})
	converted := m.post("crosswalks/ward-2024-to-constituency-2024:convert?semantics=count&weighting=area", `{"rows":[{"area":"Upper","value":8}]}`)
	assert.Equal(t, "[2 6]", converted.text("data.records.*.value"))
	assert.Contains(t, string(m.ok("map-resources/localAuthority/latest/features?tier=low&format=geojson").body), "King's Test & Môr")
}
