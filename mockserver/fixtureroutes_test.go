//go:build !race

package mockserver_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/mockserver"
)

// documentedFixtures returns the example in the manual.
func documentedFixtures(t *testing.T) mockserver.Fixtures {
	manual, err := os.ReadFile("../docs/mock-control.md")
	require.NoError(t, err)
	fixtures, err := mockserver.ParseFixtures(regexp.MustCompile("{\"version\": 1,[^`]*").Find(manual))
	require.NoError(t, err)
	return fixtures
}

// crosswalkID returns a crosswalk whose method has a word in it: the one from 2023, if there is one.
func (m mock) crosswalkID(from, to, method string) (id string) {
	for _, x := range m.ok("crosswalks").list("data") {
		fits := walk(x, "from.geography") == from && walk(x, "to.geography") == to && strings.Contains(text(walk(x, "method")), method)
		if fits && (id == "" || strings.HasPrefix(text(walk(x, "from.boundaryRelease")), "2023")) {
			id = text(walk(x, "id"))
		}
	}
	require.NotEmpty(m.t, id, "no crosswalk from %s to %s", from, to)
	return id
}

func TestEveryRouteSeesFixtures(t *testing.T) {
	sample := open(t)
	dir := writeFiles(t, t.TempDir(), map[string]string{
		"exports/population-local-authority-2023.json":       string(sample.ok("exports/population-local-authority-2023").body),
		"exports/population-ward-2023.json":                  string(sample.ok("exports/population-ward-2023").body),
		"lookups/areas-localAuthority-2025-05-uk-bgc-v2.csv": "code,name\nE06000001,Hartlepool\n",
	})
	for name, data := range map[string]mockserver.Option{
		"sample":  mockserver.WithCatalogue(mockserver.Sample),
		"service": mockserver.WithCatalogue(mockserver.Service),
		"folder":  mockserver.WithDataDir(dir),
	} {
		t.Run(name, func(t *testing.T) {
			m := open(t, unlimited, data, mockserver.WithFixtures(documentedFixtures(t)))
			m.load(`"areas":[{"geography":"localAuthority","code":"E08999002","name":"Seaside"}],
				"postcodes":[{"postcode":"zz11zz","areas":{"localAuthority":"E08999002"},"terminated":"2020-06"}],
				"observations":[
					{"measure":"population","geography":"localAuthority","period":"2023","values":{"E08999001":123000}},
					{"measure":"population","geography":"localAuthority","period":"2024","values":{"E08999002":99000000}}]`)
			release := m.ok("areas/localAuthority/latest/E08999001").text("data.boundaryRelease")
			split := m.crosswalkID("ward", "constituency", "overlap")
			expand := strings.NewReplacer("$city", "areas/localAuthority/latest/E08999001", "$wards", "ward/"+m.ok("areas/ward/latest/E05999001").text("data.boundaryRelease"),
				"$weighting", m.ok("crosswalks/"+split).text("data.weighting.basis"), "$ward", "areas/ward/latest/E05999001",
				"$map", "map-resources/localAuthority/"+release, "$release", release, "$split", split, "$nest", m.crosswalkID("ward", "localAuthority", ""),
				"$export", m.ok("data/population?geography=localAuthority&period=2024&limit=1").text("data.provenance.source.observations.artifact"),
				"$data", "data/population", "$2024", "geography=localAuthority&period=2024").Replace

			// A request is a target and any JSON to post. Each word must be in the answer, or with ! must not.
			for request, words := range map[string]string{
				"postcodes/M11AE":                                           "Testchester Fields E14999001",
				"postcodes/M11AE?geography=lsoa":                            "results !E01",
				"postcodes/ZZ11ZZ":                                          "Seaside 2020-06",
				`postcodes:batch {"postcodes":["m1 1ae"]}`:                  "Testchester Fields",
				"areas:contains?postcode=M11AE":                             "Testchester Fields",
				"places?q=testchester":                                      "E08999001 E14999002",
				"places?q=Testchester+City":                                 "E08999001",
				"areas?geography=localAuthority&limit=500&release=$release": "Testchester Seaside",
				"$city?include=metrics":                                     `"vertices":4`,
				"$city/geometry":                                            "[-2.2,53.6]",
				"$city/children":                                            "E05999001 !E0500 !E0501",
				"$city/children/geometry":                                   "E05999001",
				"$city/relationships":                                       "E05999001",
				"$city/history":                                             "E08999001",
				"$city/neighbours":                                          "Testchester",
				"$ward/parents":                                             "Testchester",
				"areas/constituency/latest/E14999001/neighbours":            "E14999002",
				"$ward/overlap?place=localAuthority/$release/E08999001":     "within",

				"areas:contains?lng=-2.2&lat=53.5&geography=localAuthority":                                  "Testchester !E06 !E07 !E0800",
				"areas:contains?lng=-2.29&lat=53.59&geography=localAuthority":                                "matched !Testchester",
				`areas:containsBatch?geography=localAuthority {"points":["-2.2,53.5"]}`:                      "Testchester",
				"areas:intersects?bbox=-2.21,53.45,-2.19,53.46&geography=localAuthority":                     "Testchester",
				"areas:intersects?bbox=-2.3,53.58,-2.28,53.6&geography=localAuthority":                       "matches !Testchester",
				"areas:near?lng=-2.2&lat=53.5&geography=localAuthority":                                      "Testchester",
				"areas:validate?geography=localAuthority&release=$release&value=Testchester":                 "E08999001",
				`boundary-releases/localAuthority/$release:join {"rows":[{"area":"Testchester","value":1}]}`: "E08999001",

				"crosswalks/$split/records?source=E05999001":                                                                 "E14999001 0.75 E14999002 0.25",
				"crosswalks/$nest/records?source=E05999001":                                                                  "Testchester",
				`crosswalks/$split:convert?semantics=count&weighting=$weighting {"rows":[{"area":"E05999001","value":100}]}`: `"value":75 "value":25`,
				"translations?from=$wards&code=E05999001&to=localAuthority/$release":                                         "E08999001",
				"lookups/areas-localAuthority-$release":                                                                      "E06000001 E08999001,Testchester,Testchester",
				"$map/features?tier=low&format=geojson":                                                                      "Testchester [-2.2,53.6]",

				"$data?$2024&place=Testchester":                                                    "123456",
				"$data?$2024&format=csv&limit=500":                                                 "123456",
				"$data/value?place=Testchester":                                                    "123456",
				"$data/value?postcode=M11AE":                                                       "Fields 8000",
				"$data/value?postcode=ZZ11ZZ":                                                      "Seaside 99000000",
				"$data/series?place=Testchester":                                                   "123000 123456",
				"$data/rankings?$2024&limit=1":                                                     "E08999002",
				"$data/change?geography=localAuthority&place=Testchester":                          `"absoluteChange":456`,
				"$data/compare?baselinePlace=Testchester&comparisonPlace=Seaside&period=2024":      "98876544",
				"$data/convert?geography=ward&codeYear=2023&period=2022&crosswalk=$nest&limit=500": `"E08999001","value":8000`,
				"areas/localAuthority/E08999001/similar?measures=population&period=2024":           "areaCode",
				"$data/export?format=csv":                                                          "123456",
				"map-resources/localAuthority/2023-05-uk-bgc-v2/join/population?period=2024":       "123456",
				"exports/$export":                                                                  "E08999001 123456",
			} {
				target, body, isPost := strings.Cut(expand(request), " ")
				a := m.get(target)
				if isPost {
					a = m.post(target, body)
				}
				if !assert.Equal(t, 200, a.StatusCode, "%s: %s", request, a.body) {
					continue
				}
				for word := range strings.FieldsSeq(words) {
					word, absent := strings.CutPrefix(word, "!")
					assert.Equal(t, !absent, strings.Contains(string(a.body), word), "%q in %s: %.900s", word, request, a.body)
				}
			}
		})
	}
}
