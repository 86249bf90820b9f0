package mockserver_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/paulmach/orb/geojson"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/mockserver"
)

const (
	validateAuthorities = "areas:validate?geography=localAuthority&release=2025-05-uk-bgc-v2"
	joinAuthorities     = "boundary-releases/localAuthority/latest:join"
	wardsToAuthorities  = "crosswalks/ward-2024-to-local-authority-2025:convert?semantics=count"
	wardsToSeats        = "crosswalks/ward-2024-to-constituency-2024:convert?semantics=count"
)

func (m mock) postCSV(target, body string) *answer {
	m.t.Helper()
	return m.do(http.MethodPost, target, body, "Content-Type", "text/csv", "Accept-Encoding", "identity")
}

func TestValidationSaysWhatEachValueIs(t *testing.T) {
	m := open(t, unlimited)
	a := m.post(validateAuthorities, `{"values":[
		" e06000001", "E06000001", "E0600001", "E14000001", "E06999999", "",
		"ALDERBECK", "Alderminster", "alderminster city of", "Dinas Alderminster a’r Fro", "City of Alderminster"]}`)
	for path, want := range map[string]string{
		"values.*.status": "[valid valid malformed-code other-geography unknown empty matched matched matched matched unmatched]",
		"values.*.match":  "[<nil> <nil> <nil> <nil> <nil> <nil> exact alias exact alias <nil>]",

		"values.0.normalised": "[trimmed uppercased]", "values.1.duplicateOf": "0", "values.3.heldBy.*.geography": "[constituency]",
		"values.8.area.name": "Alderminster, City of", "values.10.matchesIn": "[]",
		"summary.byStatus.matched": "4", "summary.duplicateCount": "1", "summary.joinable": "false",
	} {
		assert.Equal(t, want, a.text("data."+path), path)
	}

	m.checkShapes(map[string]map[string]string{
		"areas:validate?value=Alderbeck": {
			"verdict": "joinable", "likely.boundaryRelease": "2025-05-uk-bgc-v2", "likely.tiedWith.*.boundaryRelease": "[2023-05-uk-bgc-v2]",
		},
		"areas:validate?value=E06000001&value=E06000002&value=E01000001": {
			"verdict": "mixed-code-systems", "candidates.*.resolved": "[2 2 1]", "recommendations.0.from.geography": "lsoa",
		},
		"areas:validate?value=Atlantis": {"verdict": "unmatched", "likely": "<nil>", "values": "[]"},
	})
	report := strings.Split(string(m.ok(validateAuthorities+"&format=csv&value=Alderbeck").body), "\n")
	assert.Contains(t, report[1], `"joinable","localAuthority","2025-05-uk-bgc-v2","0","Alderbeck","","name","matched"`)
}

func TestAParentSettlesASharedName(t *testing.T) {
	m := open(t, unlimited)
	require.NoError(t, m.LoadFixtures(mockserver.Fixtures{Areas: []mockserver.AreaFixture{
		{Geography: "constituency", Code: "E14999001", Name: "Castle", Parents: map[string]string{"localAuthority": "E06000001"}},
		{Geography: "constituency", Code: "E14999002", Name: "Castle", Parents: map[string]string{"localAuthority": "E06000002"}},
	}}))
	a := m.postCSV("areas:validate?geography=constituency&release=2024-07-uk-bgc", "name,parent\nCastle,\nCastle,alderbeck\nCastle,E06000002\nCastle,E06000003")
	assert.Equal(t, "[<nil> E14999001 E14999002 <nil>]", a.text("data.values.*.area.code"))
	assert.Equal(t, "[<nil> name code <nil>]", a.text("data.values.*.parent.match"))
	assert.Equal(t, "[E14999001 E14999002]", a.text("data.values.0.candidates.*.code"))
}

func TestJoiningRows(t *testing.T) {
	m := open(t, unlimited)
	const table = "\uFEFF Value ,Name\r\n1e+06,E06000003\r\n0x1A,\"Alderminster, City of\"\r\n\r\n,E06000002\r\n1,Alderbeck\r\n2,E06000001\r\n3,Atlantis\r\n"
	a := m.postCSV(joinAuthorities, table)
	for path, want := range map[string]string{
		"values.*.value": "[<nil> 1e+06 0x1A]", "values.0.id": "2",
		"unjoined.*.reason": "[duplicate-area duplicate-area unmatched]", "unjoined.*.sameAreaAs": "[<nil> 3 <nil>]",
		"summary.duplicateAreas": "1", "summary.areasWithoutValue": "358",
	} {
		assert.Equal(t, want, a.text("data."+path), path)
	}

	drawn, err := geojson.UnmarshalFeatureCollection(m.post(joinAuthorities+"?format=geojson", `{"rows":[{"code":"E06000002","value":true}]}`).body)
	require.NoError(t, err)
	require.Len(t, drawn.Features, 1)
	assert.Equal(t, geojson.Properties{"code": "E06000002", "name": "Brambourne", "value": true}, drawn.Features[0].Properties)
}

func TestConvertingRows(t *testing.T) {
	m := open(t, unlimited)
	a := m.postCSV(wardsToAuthorities, "area,value\ne05000001,3\nE05000002,4.5")
	for path, want := range map[string]string{
		"method": "exact", "records.*.value": "[7.5]", "records.0.coverage.sourceCount": "23", "input.normalisedCount": "1",
		"coverage.targetsPartial": "1", "coverage.targetsNotReached": "317",
	} {
		assert.Equal(t, want, a.text("data."+path), path)
	}
	a = m.postCSV(wardsToAuthorities, "area,value\nE05000001,-1\nE05000002,\nE05000003,1\nE05000003,1\nE05000004,1\nE05999999,1")
	assert.Equal(t, "[not-a-count not-a-count duplicate-area duplicate-area unknown]", a.text("rejected.*.reason"))
}

func TestBadRowsAreRefused(t *testing.T) {
	m := open(t, unlimited)
	const splitWard = `{"rows":[{"area":"E05000003","value":1}]}`
	for _, c := range [][3]string{
		{validateAuthorities, `{"values":[]}`, "400"},
		{validateAuthorities, `{"values":[1]}`, "400"},
		{validateAuthorities, `{"values":["a","b"],"parents":["c"]}`, "400"},
		{validateAuthorities, `{"rows":[null]}`, "400"},
		{"areas:validate?geography=ward", `{"values":["a"]}`, "400"},
		{"areas:validate?geography=ward&release=latest", `{"values":["a"]}`, "404 unknown_release"},
		{joinAuthorities, `{"rows":[{"area":"a"}]}`, "400"},
		{joinAuthorities, `{"rows":[{"area":"a","value":[1]}]}`, "400"},
		{joinAuthorities + "?format=geojson&tier=high", splitWard, "422"},
		{strings.TrimSuffix(wardsToSeats, "semantics=count"), splitWard, "400"},
		{wardsToSeats, splitWard, "422 conversion_not_available"},
		{wardsToSeats + "&weighting=population", splitWard, "400"},
		{wardsToSeats + "&weighting=area", splitWard, "200"},
		{wardsToAuthorities, `{"rows":[{"area":"E05000001","value":1e308},{"area":"E05000002","value":1e308}]}`, "422 conversion_not_available"},
	} {
		assert.Equal(t, c[2], m.post(c[0], c[1]).outcome(), c)
	}
	assert.Contains(t, m.postCSV(joinAuthorities, "area;value\nE06000001;1").text("detail"), `["area;value"]`)
	assert.Equal(t, "415", m.do(http.MethodPost, joinAuthorities, "x", "Content-Type", "text/plain").outcome())
	assert.Equal(t, "400", m.get(validateAuthorities+strings.Repeat("&value=a", 501)).outcome())
}
