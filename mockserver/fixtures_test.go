package mockserver_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/mockserver"
)

// load loads the members of a fixture file.
func (m mock) load(members string) {
	m.t.Helper()
	fixtures, err := mockserver.ParseFixtures([]byte(`{"version":1,` + members + `}`))
	require.NoError(m.t, err)
	require.NoError(m.t, m.LoadFixtures(fixtures))
}

const testchester = `"areas":[{"geography":"localAuthority","code":"E08999001","name":"Testchester"}]`

func TestBadFixturesAreRefusedWhole(t *testing.T) {
	const (
		ward       = `"areas":[{"geography":"ward","code":"E05999001","name":"A",`
		population = `"observations":[{"measure":"population","geography":"localAuthority","period":"2024",`
		crimes     = `"observations":[{"measure":"recorded-crimes","geography":"localAuthority","period":"2024","values":{"E06000001":1},`
		overlap    = `"crosswalks":[{"from":"constituency","to":"localAuthority","rows":[{"source":"E14000001",`
	)
	m := open(t, mockserver.WithControl(), unlimited)
	first := m.Release()
	for _, bad := range [][2]string{
		{`"version":2`, "version 2 is newer"},
		{`"version":0`, "no version is stated"},
		{`"area":[]`, `unknown field "area"`},
		{"\n\n\"areas\":[,]", "bad JSON on line 3"},
		{`"areas":{}`, "want an array, not a JSON object"},
		{ward + `"parent":"E06000001"}]`, `areas[0]: unknown field "parent"`},
		{ward + `"name":" "}]`, `areas[0] ("E05999001"): the name is missing`},
		{ward + `"code":"a b"}]`, "the code must be"},
		{ward + `"geography":"wards"}]`, `unknown geography "wards": want one of constituency,`},
		{ward + `"release":"latest"}]`, "does not begin with a year"},
		{ward + `"parents":{"localAuthority":"E06999999"}}]`, `parents: there is no localAuthority "E06999999"`},
		{ward + `"parents":{"lsoa":"E01000001"}}]`, "cannot be the parent of a ward"},
		{ward + `"parents":{"ward":"E05999001"}}]`, `there is no ward "E05999001"`},
		{ward + `"name":"A"},{"geography":"ward","code":"E05999001","name":"B"}]`,
			`areas[1] ("E05999001"): it is given twice`},
		{ward + `"outline":{"type":"Point","coordinates":[0,0]}}]`, "outline: want a GeoJSON Polygon"},
		{ward + `"outline":{"type":"Polygon","coordinates":[]}}]`, "has no area"},
		{ward + `"outline":{"type":"Polygon"}}]`, "outline:"},
		{ward + `"outline":{"type":"Polygon","coordinates":[[[0,0],[1,0],[1,1],[0,1]]]}}]`, "must end where it starts"},
		{ward + `"outline":{"type":"Polygon","coordinates":[[[0,0],[400000,0],[1,1],[0,0]]]}}]`, "in degrees"},
		{`"postcodes":[{"postcode":"M1","point":[0,52]}]`, `postcodes[0] ("M1"): it is not a full postcode`},
		{`"postcodes":[{"postcode":"M1 1AE"}]`, "give its areas or its point"},
		{`"postcodes":[{"postcode":"M1 1AE","point":[0]}]`, "point: a position is"},
		{`"postcodes":[{"postcode":"M1 1AE","point":[0,52],"terminated":"June"}]`, "not a month"},
		{`"postcodes":[{"postcode":"M1 1AE","point":[0,52]},{"postcode":"m11ae","point":[0,52]}]`,
			`postcodes[1] ("m11ae"): it is given twice`},
		{population + `"values":{"E08999002":1}}]`,
			`observations[0] ("population"): there is no localAuthority "E08999002"`},
		{population + `"values":{"E06000001":"1"}}]`, "observations[0]: values: want a number, not a JSON string"},
		{population + `"period":2024}]`, "observations[0]: period: want a string"},
		{population + `"values":{}}]`, "it has no values"},
		{population + `"values":{"E06000001":1},"missing":["E06000001"]}]`, "given twice"},
		{population + `"categories":{"E06000001":"Big"}}]`, "has values, not categories"},
		{population + `"values":{"E06000001":1},"measure":"populaton"}]`, "no such measure"},
		{population + `"values":{"E06000001":1},"measure":"rural-urban-class"}]`, "has categories, not values"},
		{crimes + `"dimensions":{"offence":"piracy"}}]`, "it has offence=all, offence=burglary"},
		{crimes + `"measure":"party-vote-share"}]`, "choose one of party=amber"},
		{overlap + `"target":"E06999999"}]}]`,
			`crosswalks[0] ("constituency to localAuthority"): source "E14000001": there is no`},
		{overlap + `"target":"E06000001"},{"source":"E14000001","target":"E06000002"}]}]`, "add up to at most 1"},
		{`"crosswalks":[{"from":"ward","to":"localAuthority","rows":[{"source":"E05000001","target":"E06000001","weight":0.5}]}]`, "one row of weight 1"},
		{`"responses":[{"route":"/places?q=a"}]`, "put its parameters in query"},
		{`"responses":[{"route":"/datasets/"}]`, `responses[0] ("/datasets/"): no route has the path`},
		{`"responses":[{"route":"/places","method":"POST"}]`, `takes the method "POST"`},
		{`"responses":[{"route":"/places","query":{"name":"a"}}]`, `takes the parameter "name"`},
		{`"responses":[{"route":"/places","data":1,"text":"a"}]`, `responses[0] ("/places"): give only one`},
		{`"responses":[{"route":"/places","status":100}]`, "not from 200 to 599"},
		{`"responses":[{"route":"/places","headers":{"A":"b\r\nC: d"}}]`, "HTTP does not allow"},
	} {
		good := `"responses":[{"route":"/datasets","status":500}],` + testchester
		if strings.Contains(bad[0], `"areas"`) {
			good, _, _ = strings.Cut(good, `,"areas"`)
		}
		a := m.do("POST", "/_mock/fixtures", `{"version":1,`+good+`,`+bad[0]+`}`)
		assert.Equal(t, "400", a.outcome(), bad[0])
		assert.Contains(t, a.text("detail"), bad[1], bad[0])
	}
	assert.Equal(t, first, m.Release())
	assert.Equal(t, "200", m.get("datasets").outcome())
	assert.Equal(t, "404 area_not_in_release", m.get("areas/localAuthority/latest/E08999001").outcome())

	nan := mockserver.Fixtures{Observations: []mockserver.ObservationFixture{{Values: map[string]float64{"E06000001": math.NaN()}}}}
	_, err := mockserver.New(mockserver.WithFixtures(mockserver.Fixtures{}, nan))
	assert.ErrorContains(t, err, "fixtures 2 of 2: observations[0]")
}

func TestFixturesBelongToOneServer(t *testing.T) {
	m, other := open(t), open(t)
	before := m.ok("postcodes/N11AA").at("data")
	fixtures := mockserver.Fixtures{
		Areas: []mockserver.AreaFixture{{Geography: "ward", Code: "E05000000", Name: "First"},
			{Geography: "localAuthority", Code: "E06000001", Name: "Renamed"}},
		Observations: []mockserver.ObservationFixture{{Measure: "population", Geography: "localAuthority",
			Period: "2024", Values: map[string]float64{"E06000001": 7}}},
	}
	require.NoError(t, m.LoadFixtures(fixtures))
	fixtures.Observations[0].Values["E06000001"] = 8

	const value = "data/population/value?place=E06000001"
	assert.Equal(t, "Renamed 7", m.ok(value).text("data.place.name")+" "+m.ok(value).text("data.answer.value"))
	assert.Equal(t, before, m.ok("postcodes/N11AA").at("data"), "a new ward moves no postcode")
	assert.Equal(t, "Alderbeck", other.ok(value).text("data.place.name"))
	assert.NotEqual(t, "7", other.ok(value).text("data.answer.value"))

	require.NoError(t, other.LoadFixtures(fixtures))
	assert.NotEqual(t, m.Release(), other.Release(), "other figures are another release")
}

func TestObservationFixtures(t *testing.T) {
	m := open(t, unlimited)
	m.load(testchester + `,"observations":[
		{"measure":"population","geography":"localAuthority","period":"2024","values":{"E06000001":null,"E06000002":0}},
		{"measure":"population","geography":"localAuthority","period":"2030","values":{"E08999001":1}},
		{"measure":"population","geography":"constituency","period":"2024","values":{"E14000001":2}},
		{"measure":"recorded-crimes","geography":"localAuthority","period":"year-ending-2026-03","values":{"E08999001":3}},
		{"measure":"recorded-crimes","geography":"localAuthority","period":"year-ending-2026-03","values":{"E08999001":4},"dimensions":{"offence":"robbery"}},
		{"measure":"dwellings","geography":"localAuthority","period":"2021","values":{"E08999001":5}},
		{"measure":"trees","unit":"trees","geography":"localAuthority","period":"2024","values":{"E08999001":6}},
		{"measure":"rural-urban-class","geography":"localAuthority","period":"2021","categories":{"E08999001":"Urban"}}]`)
	for query, want := range map[string]string{
		"population/value?place=E06000002&period=2024":            "0",
		"population/value?place=Testchester":                      "1",
		"population/value?place=E14000001":                        "2",
		"recorded-crimes/value?place=Testchester":                 "3",
		"recorded-crimes/value?place=Testchester&offence=robbery": "4",
		"dwellings/value?place=Testchester":                       "5",
		"trees/value?place=Testchester":                           "6",
	} {
		assert.Equal(t, want, m.ok("data/"+query).text("data.answer.value"), query)
	}
	assert.Equal(t, "Urban", m.ok("data/rural-urban-class/value?place=Testchester").text("data.answer.category"))
	assert.Equal(t, "E06000002",
		m.ok("data/population?geography=localAuthority&period=2024&limit=1").text("data.records.0.areaCode"))
	assert.Contains(t, string(m.ok("exports/households-local-authority-2023").body), `["E08999001",null,5,null,null]`,
		"the shared table")
}

func TestFixturesCanAddAGeography(t *testing.T) {
	m := open(t, unlimited)
	m.load(`"areas":[
		{"geography":"parish","code":"E04000001","name":"Little Test","release":"2024-05","parents":{"localAuthority":"E06000001"}},
		{"geography":"parish","code":"E04000002","name":"Great Test"}]`)
	assert.Equal(t, []any{"Little Test", "Great Test"}, m.ok("areas?geography=parish").list("data.*.name"))
	assert.Equal(t, []any{"E06000001"},
		m.ok("areas/parish/2024-05/E04000001/parents").list("data.relationships.*.counterpart.code"))
}

func TestFixturesPastTheLimitAreRefused(t *testing.T) {
	_, err := mockserver.ParseFixtures(make([]byte, mockserver.MaxFixturesSize+1))
	assert.ErrorContains(t, err, "at most 64 MiB")
}

func TestObservationsLoadedTogetherActAsIfLoadedInTurn(t *testing.T) {
	var entries []string
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	together, inTurn := open(t, unlimited), open(t, unlimited)
	for i := range 40 {
		entries = append(entries, fmt.Sprintf(
			`{"measure":%q,"unit":"people","geography":"localAuthority","period":%q,%s"values":{%q:%s}}`,
			pick("population", "turnout", "own"), pick("1999", "2022", "2030"), pick("", "", `"codeYear":2031,`),
			pick("E06000001", "E06000002"), pick("null", fmt.Sprint(i), fmt.Sprint(i))))
		inTurn.load(`"observations":[` + entries[i] + `]`)
	}
	together.load(`"observations":[` + strings.Join(entries, ",") + `]`)
	for _, measure := range []string{"population", "turnout", "own"} {
		sources := inTurn.ok("measures/" + measure).at("data.sources")
		assert.Equal(t, sources, together.ok("measures/"+measure).at("data.sources"))
		for _, period := range []string{"1999", "2022", "2030"} {
			for _, year := range walk(sources, "*.sourceGeography.codeYear").([]any) {
				page := fmt.Sprintf("data/%s?geography=localAuthority&period=%s&codeYear=%v", measure, period, year)
				assert.Equal(t, inTurn.get(page).at("data.records"), together.get(page).at("data.records"), page)
			}
		}
	}
}

func TestACannedAnswerToGetAlsoAnswersHead(t *testing.T) {
	m := open(t)
	m.load(`"responses":[{"route":"/datasets/{id}","method":"GET","status":418}]`)
	assert.Equal(t, 418, m.get("datasets/any").StatusCode)
	assert.Equal(t, 418, m.do("HEAD", "datasets/any", "").StatusCode)
}

func TestCannedAnswers(t *testing.T) {
	m := open(t, mockserver.WithBucket(17, 0.001))
	m.load(`"responses":[
		{"route":"/places","data":{"name":"<first>"}},
		{"route":"/places","query":{"q":"Atlantis"},"status":404},
		{"route":"/areas:intersects","status":202,"body":[1, 2],"headers":{"Deprecation":"@1"}},
		{"route":"/areas:{verb}","method":"post","text":"a,b","headers":{"Content-Type":"text/csv"}}]`)
	a := m.ok("places?q=a")
	assert.Contains(t, string(a.body), `"data":{"name":"<first>"}`)
	assert.Equal(t, m.Release(), a.text("atlasRelease"))
	assert.Equal(t, "304", m.get("places?q=a", "If-None-Match", a.Header.Get("Etag")).outcome())
	assert.Equal(t, "Not Found", m.get("places?q=Atlantis").text("title"))

	a = m.get("areas:intersects")
	assert.Equal(t, []string{"202", "[1,2]", "@1"}, []string{a.outcome(), string(a.body), a.Header.Get("Deprecation")})
	assert.Equal(t, "429", m.get("areas:intersects").outcome(), "it costs the route's 10")
	require.NoError(t, m.SetTokens(17))
	a = m.post("areas:validate", "{}")
	assert.Equal(t, "text/csv a,b", a.Header.Get("Content-Type")+" "+string(a.body))
	assert.Equal(t, "400", m.get("areas:contains?geography=ward").outcome())

	m.load(`"responses":[{"route":"/places","body":"last"}]`)
	m.Inject(mockserver.Fault{Status: 502, Count: 1})
	assert.Equal(t, "502", m.get("places").outcome())
	assert.Equal(t, "last", m.ok("places?q=Atlantis").text(""))
	assert.Len(t, m.Requests(), 9)
	assert.Equal(t, 25, m.Spent())
}

func TestAreaLookupsInAFolderNameAreas(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) { writeFiles(t, dir, map[string]string{name: text}) }
	write("exports/population.json", string(open(t).ok("exports/population-local-authority-2023").body))
	write("lookups/areas-localAuthority-2024-12-uk-bgc.csv", "\uFEFFgeography,boundaryRelease,Code,Name,aliases\r\n"+
		"localAuthority,2024-12-uk-bgc,E06000001,Hartlepool,\r\n\r\nlocalAuthority,2024-12-uk-bgc,W06000099,Cardiff,Caerdydd | Kaerdiff\r\n")
	write("lookups/areas-parish-2023-05-ew.ndjson", `{"code":"E04000001","name":"Blackrod","aliases":[]}`+"\n")
	m := open(t, unlimited, mockserver.WithDataDir(dir))

	assert.Equal(t, "Hartlepool", m.ok("data/population/value?place=E06000001").text("data.place.name"))
	assert.Equal(t, "E06000001", m.ok("data/population/series?place=Hartlepool").text("data.areaCode"))
	assert.Equal(t, "Cardiff", m.ok("areas/localAuthority/2024-12-uk-bgc/W06000099").text("data.name"))
	assert.Contains(t, string(m.ok("places?q=Caerdydd").body), "W06000099")
	assert.Equal(t, "Blackrod", m.ok("areas/parish/latest/E04000001").text("data.name"))

	// Fixtures outlast a change to the folder, but not a reset.
	m.load(testchester +
		`,"observations":[{"measure":"population","geography":"localAuthority","period":"2024","values":{"E08999001":9}}]`)
	write("lookups/areas-parish-2023-05-ew.ndjson", `{"code":"E04000001","name":"Horwich"}`+"\n")
	m.ok("lookups")
	assert.Equal(t, "9", m.ok("data/population/value?place=Testchester").text("data.answer.value"))
	require.NoError(t, m.Reset())
	assert.NotContains(t, string(m.ok("exports/population").body), "E08999001")
	assert.Equal(t, "Horwich", m.ok("areas/parish/latest/E04000001").text("data.name"))
}

func TestASumThatOverflowsIsAProblem(t *testing.T) {
	m := open(t)
	m.load(`"observations":[{"measure":"population","geography":"localAuthority","period":"2024","values":{"E06000001":1e308,"E06000002":1e308}}]`)
	assert.Equal(t, "422", m.get("data/population/value?place=E92000001&period=2024").outcome())
}
