//go:build !race

package mockserver_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/paulmach/orb/geojson"
	"github.com/paulmach/orb/planar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheServiceMapAgreesWithItself(t *testing.T) {
	a := newAuditor(open(t, unlimited, serviceCatalogue), 3)
	for _, r := range swept(a.ok("boundary-releases").list("data"), 13) {
		a.checkRelease(text(walk(r, "geography")) + "/" + text(walk(r, "id")))
	}
	a.checkCrosswalks(swept(a.ok("crosswalks").list("data"), 8))
}

func TestALocationHasTheAreaOfItsMembers(t *testing.T) {
	for _, m := range []mock{open(t, unlimited), open(t, unlimited, serviceCatalogue)} {
		areaOf := func(target string) (float64, string) {
			var answer struct{ Data geojson.Feature }
			require.NoError(t, json.Unmarshal(m.ok(target+"/geometry").body, &answer))
			return planar.Area(answer.Data.Geometry), answer.Data.Properties.MustString("boundaryRelease")
		}
		for _, id := range m.ok("locations").list("data.*.id") {
			whole, release := areaOf("locations/" + text(id))
			for _, member := range m.ok("locations/" + text(id) + "/members?release=" + release).list("data.members.*.id") {
				part, _ := areaOf("areas/" + text(member))
				whole -= part
			}
			assert.InDelta(t, 0, whole, 1e-9, id)
		}
	}
}

const (
	toRegions = "local-authority-2025-12-uk-bgc-to-region-2025-12-en-bgc-official-lookup"
	inRegions = "geography=region&release=2025-12-en-bgc&via=" + toRegions
)

// Barnsley and Sheffield were given new codes in 2025, and three districts became Cumberland in 2023.
func TestServiceAreasChangeOverTime(t *testing.T) {
	m := open(t, unlimited, serviceCatalogue)
	const authorities2023 = "areas/" + oldAuthorities
	m.checkOutcomes(map[string]string{
		"boundary-releases/dataZone/latest":                                    "409 ambiguous_release",
		"boundary-releases/superOutputArea/latest":                             "200",
		"areas?geography=dataZone&release=latest":                              "200",
		"boundary-releases:resolve?geography=ward&date=2020-01&country=GB-ENG": "409 ambiguous_release",
		authorities2023 + "/E08000003/children/geometry":                       "409",
		authorities2023 + "/E08000003/children/geometry?childGeography=ward":   "200",
	})
	m.checkShapes(map[string]map[string]string{
		"boundary-releases:resolve?geography=ward&date=2020-01": {"selected.id": "2019-12-uk-bgc", "setAside.*.id": "[2019-12-gb-bgc]"},
		"boundary-releases:compare?geography=localAuthority&from=2023-05-uk-bgc-v2&to=2022-12-uk-bgc-v2&limit=1": {
			"summary.codesOnlyInToCount": "17", "codes.onlyInFrom.*.code": "[E06000063]", "publishedRelationships.0.mapping.shape": "one-to-many",
		},
		authorities2023 + "/E06000063/history?depth=1": {"lineage.*.relation": "[equivalent-to merged-from merged-from merged-from]"},
		"translations?purpose=identity&code=E08000016&from=" + oldAuthorities + "&to=localAuthority/2026-05-uk-bgc": {
			"matches.*.targets.*.code": "[[E08000038]]",
		},
		"areas:validate?geography=localAuthority&release=2024-12-uk-bgc&value=E08000038&value=E07000026": {
			"values.*.status": "[not-yet-current superseded]",
		},
		"locations/england/comparison?from=2024-01-01&to=2026-01-01": {"added": "[E08000038 E08000039]", "removed": "[E08000016 E08000019]"},
		"locations/alternatives?q=gloucestershire":                   {"alternatives.*.id": "[gloucestershire gloucestershire-ceremonial-county]"},
		"places?q=E08000038&geography=localAuthority":                {"candidates.*.boundaryRelease": "[2026-05-uk-bgc 2025-12-uk-bgc 2025-05-uk-bgc-v2]"},
		"locations/york/parents?" + inRegions: {
			"locationWithin.code": "E12000003", "parents.*.relation": "[intersects]",
		},
	})
	gone := m.get("areas/localAuthority/latest/E08000016")
	assert.Equal(t, "superseded 2019-04-uk-bgc", gone.text("absence")+" "+gone.text("presentIn.0.boundaryRelease"))
}

func TestTooManyRowsAreRefused(t *testing.T) {
	assert.Equal(t, "413", open(t).postCSV(validateAuthorities, "area\n"+strings.Repeat("a\n", 250_001)).outcome())
}

func TestEveryParameterWorksInTheServiceCatalogue(t *testing.T) {
	m := open(t, unlimited, serviceCatalogue)
	m.checkOperations(map[string]string{
		"WARDS": "ward/2023-05-uk-bgc", "WARDRELEASE": "2023-05-uk-bgc", "AUTHORITIES": oldAuthorities,
		"WARD": m.ok("areas?geography=ward&release=2023-05-uk-bgc&limit=1").text("data.0.code"),
		"ON":   "localAuthority/2026-05-uk-bgc", "LOCATION": "york",
		"UP":     "ward-2023-05-uk-bgc-to-local-authority-2023-05-uk-bgc-v2-clean-containment",
		"ACROSS": "ward-2023-12-uk-bgc-to-constituency-2024-07-uk-bgc-postcode-overlap", "BASIS": "population",
		"ABOVE": inRegions,
		"SMALL": "band-d-council-tax", "EXPORT": "council-tax-observations",
	})
}
