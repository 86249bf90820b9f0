package table_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/table"
)

const crosswalkHeader = "sourceCode,targetCode,targetLabels,weight\n"

var handmadeLookups = map[string]string{
	"areas-ward-2023-05-uk": "code,name,aliases\nW1,Leeds,\nW2,Castle,Castell | Fort\n" +
		"W3,Castle,\nW4,\"Hill/Dale, North\",\n",
	"areas-ward-2023-12-w":            "code,name,aliases\nW1,Too few,\n",
	"areas-ward-2026-05-uk":           "code,name,aliases\nW9,Too late,\n",
	"areas-localAuthority-2023-05-uk": "code,name,aliases\nL1,Maidstone,\nL2,Leeds,\n",
	"named-location-members": "locationId,label,memberGeography,memberCode\n" +
		"west-yorkshire,West Yorkshire,localAuthority,L2\n",

	"crosswalk-ward-2023-05-uk-to-local-authority-2023-05-uk-clean-containment": crosswalkHeader +
		"W1,L1,Maidstone,\nW2,L2,Leeds,\nW3,L2,Leeds,\nW4,L1,Maidstone,\n",
	"crosswalk-ward-2023-05-uk-to-local-authority-2023-05-uk-best-fit":          crosswalkHeader + "W1,L1,,\nW1,L2,,\n",
	"crosswalk-ward-2026-05-uk-to-local-authority-2026-05-uk-clean-containment": crosswalkHeader + "W9,L1,Maidstone,\n",
	"crosswalk-ward-2023-05-uk-to-constituency-2024-07-uk-area-overlap": crosswalkHeader +
		"W1,C1,Near,0.25\nW1,C2,Far,0.75\nW2,C1,Near,1\nW3,C1,Near,1\nW4,C2,Far,1\n",
}

// handmade returns a client of a server with one table, of "people" by age for
// four wards. It names its columns by older ids, and claims 9,000 rows so that
// it is worth fetching. A first page has one row.
func handmade(t *testing.T, young, old [4]int, tables map[string]string) *atlas.Client {
	t.Helper()
	return handmadeWith(t, young, old, tables, make(map[string]string))
}

// handmadeWith is handmade with further answers, by path.
func handmadeWith(t *testing.T, young, old [4]int, tables, answers map[string]string) *atlas.Client {
	t.Helper()
	values, columns := map[string][4]int{"young": young, "old": old}, `["residents-old","residents-young"]`
	var records, series, exports, lookups []string
	for i := range young {
		records = append(records, fmt.Sprintf(`["W%d",%d,%d]`, i+1, old[i], young[i]))
	}
	body := `{"period":"2021","measures":` + columns + `,"records":[` + strings.Join(records, ",") + `]`
	hash := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(body+"}")))
	answers["/v1/exports/e"] = body + `,"contentHash":"` + hash + "\"}\n"

	const source = `"datasetId":"census","sourceGeography":{"type":"ward","codeYear":2023},"periods":["2021"]`
	for _, age := range []string{"young", "old"} {
		series = append(series, fmt.Sprintf(
			`{"dimensions":{"age":%q},"sources":[{%s,"observationArtifact":"t"}]}`, age, source))
		exports = append(exports, fmt.Sprintf(`{"id":%q,"measureId":"residents-%[1]s",%s,
			"artifact":"t","href":"/v1/exports/e","bytes":%d,"contentHash":%q,
			"recordCountByPeriod":{"2021":9000},"schema":{"measures":%s}}`,
			age, source, len(answers["/v1/exports/e"]), hash, columns))
	}
	for id, text := range tables {
		answers["/v1/lookups/"+id] = text
		lookups = append(lookups, fmt.Sprintf(`{"id":%q,"kind":%[1]q,"rowCount":%d,
"formats":{"csv":{"href":"/v1/lookups/%[1]s","bytes":%[3]d,"contentHash":"sha256:%x"}}}`,
			id, strings.Count(text, "\n")-1, len(text), sha256.Sum256([]byte(text))))
	}
	answers["/v1/measures"] = `[{"id":"people","aggregation":{"kind":"extensive"},
"dimensions":[{"id":"age","members":[{"code":"young"},{"code":"old"}]}],
		"series":[` + strings.Join(series, ",") + `]}]`
	answers["/v1/exports"] = `{"exports":[` + strings.Join(exports, ",") + `]}`
	answers["/v1/lookups"] = `{"lookups":[` + strings.Join(lookups, ",") + `]}`

	server := roundTripper(func(req *http.Request) (*http.Response, error) {
		w := httptest.NewRecorder()
		if answer, ok := answers[req.URL.Path]; ok {
			fmt.Fprint(w, answer)
			return w.Result(), nil
		}
		if req.URL.Path != "/v1/data/people" {
			w.WriteHeader(http.StatusNotFound)
			return w.Result(), nil
		}
		row, _ := strconv.Atoi(req.URL.Query().Get("cursor"))
		fmt.Fprintf(w, `{"meta":{"nextCursor":%q},"data":{"period":"2021",
"provenance":{"source":{"observations":{"artifact":"t","contentHash":%q}}},
			"records":[{"areaCode":"W%d","value":%d,"status":"observed"}]}}`,
			[]string{"1", "2", "3", ""}[row], hash, row+1, values[req.URL.Query().Get("dimensions[age]")][row])
		return w.Result(), nil
	})
	c, err := atlas.NewClient(atlas.WithBaseURL("http://handmade.invalid/v1"), atlas.WithBaseTransport(server))
	require.NoError(t, err)
	return c
}

var youngByWard = [4]int{4, 20, 300, 5000}

func wards(t *testing.T) *atlas.Client {
	t.Helper()
	return handmade(t, youngByWard, [4]int{8, 0, 0, 0}, handmadeLookups)
}

func youngPeople() table.Query {
	return table.Query{Measures: []string{"people"}, Dimensions: members{"age": {"young"}}}
}

func figures(rows []table.Row) string {
	var texts []string
	for _, r := range rows {
		texts = append(texts, fmt.Sprint(r.AreaCode, " ", r.AreaName, " ", r.Value))
	}
	return strings.Join(texts, "; ")
}

func TestColumnsWithOlderIDs(t *testing.T) {
	const want = "W1 Leeds 4; W2 Castle 20; W3 Castle 300; W4 Hill/Dale, North 5000"
	q := youngPeople()
	plan, rows := read(t, wards(t), q)
	assert.Equal(t, want, figures(rows))
	assert.Equal(t, 3, plan.Tokens(), "a page, the file and the names")
	assert.Equal(t, []string{"2023-05-uk"}, plan.BoundaryReleases)

	plan, err := table.NewPlan(t.Context(), handmade(t, youngByWard, [4]int{4, 0, 0, 0}, handmadeLookups), q)
	require.NoError(t, err)
	rows, err = drain(t.Context(), plan)
	require.NoError(t, err)
	assert.Equal(t, want, figures(rows), "both columns agree with the first page")

	q.FilesOnly = true
	plan, rows = read(t, wards(t), q)
	assert.Equal(t, want, figures(rows))
	assert.Equal(t, 2, plan.Tokens())
	assert.Contains(t, plan.Notes[0], "older ids")
}

func TestConversion(t *testing.T) {
	q := youngPeople()
	q.To = "localAuthority"
	plan, rows := read(t, wards(t), q)
	assert.Equal(t, "L1 Maidstone 5004; L2 Leeds 320", figures(rows))
	assert.Equal(t, []string{"localAuthority", "2023-05-uk", "derived"},
		[]string{plan.Geography, plan.BoundaryReleases[0], rows[0].Status})

	q.Places = []string{"west yorkshire"}
	_, rows = read(t, wards(t), q)
	assert.Equal(t, "L2 Leeds 320", figures(rows))

	q.To, q.Places = "constituency", nil
	_, rows = read(t, wards(t), q)
	assert.Equal(t, "C1 Near 321; C2 Far 5003", figures(rows))

	q.To = "county"
	_, err := table.NewPlan(t.Context(), wards(t), q)
	assert.EqualError(t, err,
		`people by ward has no target geography "county". Choose from: constituency, localAuthority`)

	for want, id := range map[string]string{
		`splits the area "W1"`: "ward-2023-05-uk-to-local-authority-2023-05-uk-best-fit",
		`lacks the area "W1"`:  "ward-2026-05-uk-to-local-authority-2026-05-uk-clean-containment",
	} {
		q.To, q.Crosswalk = "", id
		plan, err := table.NewPlan(t.Context(), wards(t), q)
		require.NoError(t, err)
		rows, err := drain(t.Context(), plan)
		assert.ErrorContains(t, err, want)
		assert.Empty(t, rows)
	}
}

func TestPlaces(t *testing.T) {
	c := wards(t)
	for place, want := range map[string]string{
		" w3 ":                    "W3",
		"fort":                    "W2",
		"Hill/Dale, North":        "W4",
		"Leeds":                   "W1",
		"localAuthority/Leeds":    "W2 W3",
		"Maidstone":               "W1 W4",
		"L2":                      "W2 W3",
		"constituency/Far":        "W1 W4",
		"West Yorkshire":          "W2 W3",
		"location/west-yorkshire": "W2 W3",

		"Castle": `ward has more than one place "Castle". Choose from: W2, W3`,
		"ward/Leds": `ward has no place "Leds". Choose from: ` +
			`Castle (W2), Castle (W3), Hill/Dale, North (W4), Leeds (W1)`,
		"ward/W7": `ward has no place "W7". Choose from: W1 (Leeds), W2 (Castle), W3 (Castle), W4 (Hill/Dale, North)`,
	} {
		codes, err := table.FindPlaces(t.Context(), c, "ward", 2023, []string{place})
		if err != nil {
			codes = []string{err.Error()}
		}
		assert.Equal(t, want, strings.Join(codes, " "), place)
	}

	q := youngPeople()
	q.Places = []string{"Leeds", "W3"}
	plan, rows := read(t, c, q)
	assert.Equal(t, "W1 Leeds 4; W3 Castle 300", figures(rows))
	assert.Contains(t, plan.Notes[0], "localAuthority/Leeds")
}

func TestAnAreaLiesInALocationByAllOfItsMembers(t *testing.T) {
	c := handmade(t, youngByWard, [4]int{}, map[string]string{
		"areas-ward-2023-05-uk": "code,name,aliases\nW1,Split,\nW2,Edge,\n",
		"named-location-members": "locationId,label,memberGeography,memberCode\n" +
			"pair,Pair,localAuthority,L1\npair,Pair,localAuthority,L2\n",
		"crosswalk-ward-2023-05-uk-to-local-authority-2023-05-uk-area-overlap": crosswalkHeader +
			"W1,L1,,0.3\nW1,L2,,0.3\nW1,L3,,0.4\nW2,L1,,0.2\nW2,L2,,0.2\nW2,L3,,0.6\n",
	})
	codes, err := table.FindPlaces(t.Context(), c, "ward", 2023, []string{"location/pair"})
	require.NoError(t, err)
	assert.Equal(t, []string{"W1"}, codes)
}
