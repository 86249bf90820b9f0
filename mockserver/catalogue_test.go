//go:build !race

package mockserver_test

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/mockserver"
	"github.com/atlasgo/atlas-go/mockserver/internal/api"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

var serviceCatalogue = mockserver.WithCatalogue(mockserver.Service)

var serviceWorld = sync.OnceValue(func() *world.World { return world.New(world.Service) })

func TestTheServiceCatalogueHasItsRealSize(t *testing.T) {
	t.Parallel()
	m := open(t, unlimited, serviceCatalogue)
	measures, series := m.ok("measures").list("data"), 0
	for _, measure := range measures {
		series += len(walk(measure, "series").([]any))
	}
	index := m.ok("exports")
	assert.Equal(t, []int{51, 228, 511}, []int{len(measures), series, len(index.list("data.exports"))})
	assert.Equal(t, "synthetic", index.Header.Get("Atlas-Mock-Data"))

	exports := map[string]any{}
	for _, e := range index.list("data.exports") {
		exports[text(walk(e, "id"))] = e
	}
	indian := exports["ethnicity-indian-lsoa-2021"]
	page := m.ok("data/usual-residents?geography=lsoa&ethnic-group=indian&limit=1")
	assert.Equal(t, "ethnicity-indian", walk(indian, "measureId"))
	assert.Equal(t, "census-2021-ts021-lsoa-2021-table", page.at("data.provenance.source.observations.artifact"))
	assert.Equal(t, walk(indian, "contentHash"), page.at("data.provenance.source.observations.contentHash"))
	assert.Equal(t, walk(indian, "contentHash"), walk(exports["ethnicity-arab-lsoa-2021"], "contentHash"))

	runtime.GC() // so that the file has to be made again
	runtime.GC()
	runtime.GC()
	table := m.ok(text(walk(indian, "href")))
	column := slices.Index(table.list("measures"), any(`["usual-residents",[["ethnic-group","indian"]],null]`))
	assert.Equal(t, walk(indian, "contentHash"), table.at("contentHash"))
	assert.Len(t, table.list("records"), 35672)
	assert.Equal(t, page.at("data.records.0.value"), table.at(fmt.Sprint("records.0.", column+1)))

	listed := index.at("data.measureExports.0")
	assert.Equal(t, "air-quality-grid-cells", walk(listed, "measureId"))
	assert.Equal(t, walk(listed, "formats.0.contentHash"), sha(m.ok(text(walk(listed, "formats.0.href"))).body))
}

func TestTheServiceCatalogueChoosesSeriesAsTheServiceDoes(t *testing.T) {
	t.Parallel()
	m := open(t, unlimited, serviceCatalogue)
	const join = "map-resources/localAuthority/%s/join/population?period=2022&geography=localAuthority&codeYear=2023"
	m.checkOutcomes(map[string]string{
		"data/population?geography=lsoa": "400",
		"data/crime-burglary":            "404",
		"data/usual-residents?geography=lsoa&ethnic-group=indian&age-band=0-to-4": "404 no_matching_series",
		"data/life-expectancy":                                  "409 ambiguous_dimension",
		"data/turnout":                                          "409 ambiguous_dimension",
		"data/imd-rank/change":                                  "422",
		fmt.Sprintf(join, "2024-12-uk-bgc"):                     "200",
		fmt.Sprintf(join, "2026-05-uk-bgc"):                     "422 incompatible_geometry",
		"data/population?geography=ward&release=2023-12-uk-bgc": "200",
		"data/population?geography=ward&release=latest":         "422 incompatible_geometry",
	})
	assert.Equal(t, "[2024-12-uk-bgc 2024-05-uk-bgc 2023-12-uk-bgc 2023-05-uk-bgc-v2]", m.get(fmt.Sprintf(join, "2026-05-uk-bgc")).text("alternatives.releases"))
	m.checkShapes(map[string]map[string]string{
		"data/usual-residents?geography=msoa&limit=1":                                                     {"defaults.residence-type": "total", "measure.series.dimensions": "map[residence-type:total]"},
		"data/households?geography=localAuthority&limit=1":                                                {"defaults.cars-or-vans": "total"},
		"data/turnout?geography=ward&period=2022&limit=1":                                                 {"measure.series.datasetId": "local-election", "sourceGeography.codeYear": "2022"},
		"data/turnout/value?place=E14001063":                                                              {"answer.period": "2024"},
		"data/population?geography=ward&limit=1":                                                          {"source.observationArtifact": "<nil>", "provenance.source.observations.artifact": "population-observations"},
		"data/life-expectancy/change?sex=male&limit=1":                                                    {"startPeriod": "2019-2021", "endPeriod": "2022-2024"},
		"data/population/value?place=Greater+Manchester":                                                  {"method": "aggregate"},
		"data/usual-residents/value?postcode=M1+1AE":                                                      {"area.geography": "lsoa", "passedOver.*.geography": "[dataZone dataZone]"},
		"data/population/series?place=E08000038&on=localAuthority/2026-05-uk-bgc":                         {"summary.exact": "14", "datasetId": "population-uk"},
		"analysis-geographies?measure=usual-residents&residence-type=household":                           {"analysisGeographies.*.boundaryRelease": "[2023-05-uk-bgc-v2]"},
		"areas/localAuthority/E08000003/similar?period=2021&measures=ethnicity-indian,population&limit=1": {"areas.0.rank": "1"},
	})
}

// Every source has the rows that it declares, in code order, in its release.
func TestEveryServiceSourceIsWhole(t *testing.T) {
	t.Parallel()
	w := serviceWorld()
	for _, id := range swept(world.SortedKeys(w.Exports), 11) {
		p := w.Exports[id].Partition
		rows, err := p.Rows()
		require.NoError(t, err)
		areas := w.Home(p).Areas()
		for i, records := range rows {
			require.Len(t, records, p.Counts()[i], id)
			next := 0
			for _, r := range records {
				for next < len(areas) && areas[next].Code != r.AreaCode {
					next++
				}
				next++
				if next > len(areas) || r.Value < 0 || math.IsNaN(r.Value) || (r.Category != "") != p.Categorical {
					t.Fatalf("%s: %+v is out of order, out of range or not in the release", id, r)
				}
			}
		}
	}
}

func TestACodeIsOneRectangleInEveryRelease(t *testing.T) {
	t.Parallel()
	first := map[string]*world.Area{}
	for _, r := range serviceWorld().Releases() {
		for i, a := range r.Areas() {
			first[a.Code] = cmp.Or(first[a.Code], a)
			if parent := r.Parent(a); first[a.Code].Bound != a.Bound || (i > 0 && r.Areas()[i-1].Code >= a.Code) ||
				(r.Above != nil && (parent == nil || parent.Bound.Union(a.Bound) != parent.Bound)) {
				t.Fatalf("%s in %s has moved, is out of order or is outside its parent", a.Code, r.Ref())
			}
		}
	}
}

func TestServiceFiguresAgree(t *testing.T) {
	t.Parallel()
	checkFigures(t, 4, 1000, serviceCatalogue)
}

// These measures are published for both small and large areas.
func TestServiceFiguresAddUpAcrossGeographies(t *testing.T) {
	t.Parallel()
	s := newSampler(t, 2, 40_000, serviceCatalogue)
	census, byAuthority := []string{"usual-residents", "households", "usual-residents-16-plus"}, map[string]source{}
	for _, x := range s.sources {
		if x.geography == "localAuthority" && x.period == "2021" && slices.Contains(census, x.measure) {
			byAuthority[x.measure+x.members] = x
		}
	}
	for _, release := range []string{"lsoa-2021-12-ew-bgc-v5", "msoa-2021-12-ew-bgc-v3"} {
		for _, small := range s.draw(func(x source) bool {
			return strings.HasPrefix(release, x.geography) && byAuthority[x.measure+x.members].period == x.period
		}) {
			converted := small.query("/convert") + "&crosswalk=" + release + "-to-local-authority-2023-05-uk-bgc-v2-official-lookup"
			assert.Equal(t, s.table(byAuthority[small.measure+small.members].query("")), s.table(converted), converted)
		}
	}
	for _, small := range s.draw(func(x source) bool { return x.geography == "itl3" && x.additive }) {
		for _, large := range []string{"itl1", "itl2"} {
			assert.InEpsilon(t, total(s.table(small.query(""))), total(s.table("data/"+small.measure+"?period="+small.period+"&geography="+large)), 1e-12)
		}
	}
}

func TestServiceSharesAndRanksFollowFromOtherFigures(t *testing.T) {
	t.Parallel()
	m := open(t, unlimited, serviceCatalogue)
	inWales := func(measure, filter string) float64 {
		return m.ok("data/" + measure + "/value?place=W92000004&geography=constituency" + filter).number("data.record.value")
	}
	assert.InDelta(t, 100*inWales("party-votes", "&party=lab")/inWales("valid-votes", ""), inWales("party-vote-share", "&party=lab"), 0.005)

	ranks := slices.Sorted(maps.Values(m.table("data/nimdm-rank?period=2017")))
	assert.Equal(t, []float64{1, 890, 890}, []float64{ranks[0], ranks[889], float64(len(slices.Compact(ranks)))})
}

func TestDataDirServesAMirrorOfTheServiceUnderItsPublicIDs(t *testing.T) {
	t.Parallel()
	origin := open(t, unlimited, serviceCatalogue)
	keyed := map[string]string{}
	for _, id := range []string{"general-health-good-dataZone-2022", "crime-burglary-observations", "local-election-turnout-ward-2025-observations"} {
		keyed["exports/"+id+".json"] = string(origin.ok("exports/" + id).body)
	}
	oldIDs := regexp.MustCompile(`"\[\\"usual-residents\\",\[\[\\"general-health\\",\\"([a-z-]+)\\"\]\],null\]"`)
	older := map[string]string{}
	for name, file := range keyed {
		older[name] = strings.NewReplacer(
			`"[\"recorded-crimes\",[[\"offence\",\"burglary\"]],null]"`, `"crime-burglary"`,
			`"[\"turnout\",[],\"local-election\"]"`, `"local-election-turnout"`,
		).Replace(oldIDs.ReplaceAllString(file, `"general-health-$1"`))
		require.NotContains(t, older[name], `"[`)
	}
	for _, files := range []map[string]string{keyed, older} {
		for _, measures := range []string{"", string(origin.ok("measures").body)} {
			if measures != "" {
				files["measures.json"] = measures
			}
			m := open(t, unlimited, mockserver.WithDataDir(writeFiles(t, t.TempDir(), files)))
			assert.Equal(t, "[crime-burglary general-health-good local-election-turnout]", m.ok("exports").text("data.exports.*.measureId"))
			for _, target := range []string{
				"data/usual-residents?geography=dataZone&general-health=good", "data/usual-residents?geography=dataZone&general-health=bad",
				"data/recorded-crimes?offence=burglary", "data/turnout?geography=ward",
			} {
				want, got := origin.ok(target), m.ok(target)
				for _, path := range []string{"records", "measure.unit", "measure.series", "source", "provenance.source"} {
					assert.Equal(t, want.at("data."+path), got.at("data."+path), "%s: %s", target, path)
				}
			}
			assert.Equal(t, "404 no_matching_series", m.get("data/recorded-crimes").outcome(), "a part is not the total")
			assert.Equal(t, "burglary", m.ok("data/crime-burglary").at("data.resolvedFrom.dimensions.offence"))
		}
	}
}

func BenchmarkServiceStart(b *testing.B) {
	for b.Loop() {
		world.New(world.Service)
	}
}

// BenchmarkFirstRequest is what a new process pays, as each run has a world of its own.
func BenchmarkFirstRequest(b *testing.B) {
	for _, route := range []string{"exports", "lookups", "crosswalks"} {
		b.Run(route, func(b *testing.B) {
			r := httptest.NewRequest(http.MethodGet, "/v1/"+route, nil)
			for b.Loop() {
				_, err := api.NewCall(world.New(world.Service), r, http.Header{}).Dispatch(nil)
				require.NoError(b, err)
			}
		})
	}
}

func TestARevisedColumnStaysInItsTable(t *testing.T) {
	t.Parallel()
	base := serviceWorld()
	const good, bad = "general-health-good-dataZone-2022", "general-health-bad-dataZone-2022"
	before := base.Exports[bad].Listing("json")
	w := base.Successor()
	require.NoError(t, w.Revise(w.Exports[good].Partition, world.Edits{"2022": func(records []world.Record) []world.Record {
		return append(records, world.Record{AreaCode: "S99", Value: 7})
	}}))
	assert.Equal(t, before, base.Exports[bad].Listing("json"))
	assert.Equal(t, w.Exports[good].Listing("json"), w.Exports[bad].Listing("json"))
	file, err := w.Exports[bad].Files["json"]().Open(0)
	require.NoError(t, err)
	table, err := io.ReadAll(file)
	require.NoError(t, err)
	assert.Contains(t, string(table[len(table)-200:]), `["S99",null,null,7,null,null,null]]`)

	require.NoError(t, w.Revise(w.Exports[good].Partition, world.Edits{
		"2011": func([]world.Record) []world.Record { return nil },
	}))
	assert.Equal(t, []int{0, 7393}, w.Exports[good].Partition.Counts())
	assert.Len(t, w.Exports[bad].Measures, 5, "a table holds one period, so the column has left it")
}
