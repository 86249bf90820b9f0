package mockserver_test

import (
	"maps"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/mockserver/internal/api"
)

// An operation is an entry of testdata/operations.txt.
type operation struct {
	method, pattern      string
	parameters, requests []string
}

func readOperations(t *testing.T) (all []operation) {
	data, err := os.ReadFile("testdata/operations.txt")
	require.NoError(t, err)
	for line := range strings.Lines(string(data)) {
		switch fields := strings.Fields(line); {
		case len(fields) == 0 || fields[0] == "#":
		case line[0] == ' ':
			all[len(all)-1].requests = append(all[len(all)-1].requests, strings.TrimSpace(line))
		default:
			all = append(all, operation{method: fields[0], pattern: fields[1], parameters: fields[2:]})
		}
	}
	return all
}

func TestTheRouteTableHasEveryOperation(t *testing.T) {
	want := []string{"GET /geographies"} // which only redirects
	for _, op := range readOperations(t) {
		want = append(want, op.method+" "+op.pattern)
	}
	var got []string
	for _, route := range api.Operations() {
		got = append(got, regexp.MustCompile(`\{\w+\}`).ReplaceAllString(route, "{}"))
	}
	assert.Len(t, want, 1+78)
	assert.ElementsMatch(t, want, got)
}

func TestEveryParameterWorksInTheSample(t *testing.T) {
	m := open(t, unlimited)
	doc := m.checkOperations(map[string]string{
		"WARDS": sampleWards, "WARDRELEASE": "2024-12-uk-bgc", "WARD": "E05000001", "AUTHORITIES": newAuthorities,
		"ON": newAuthorities, "LOCATION": "alderbeckshire",
		"UP": "ward-2024-to-local-authority-2025", "ACROSS": "ward-2024-to-constituency-2024", "BASIS": "area",
		"ABOVE": "geography=constituency&release=2024-07-uk-bgc&via=local-authority-2025-to-constituency-2024",
		"SMALL": "turnout", "EXPORT": "turnout-constituency-2024",
	})
	doc.checkParameters(m)
}

// checkOperations sends every request of testdata/operations.txt, with the ids of the mock's catalogue.
// Each request and answer must fit the OpenAPI document, which it returns.
func (m mock) checkOperations(ids map[string]string) *openAPI {
	m, doc := m.withOpenAPI()
	population := m.ok("measures/population")
	for name, geography := range map[string]string{"DATASET": "localAuthority", "WARDDATASET": "ward"} {
		ids[name] = text(walk(findBy(population.list("data.sources"), "sourceGeography.type", geography), "datasetId"))
	}
	theme := m.ok("themes")
	ids["THEME"], ids["TOPIC"], ids["MODULE"] = theme.text("data.0.id"), theme.text("data.0.topics.0.id"), theme.text("data.0.topics.0.module")

	for _, op := range readOperations(m.t) {
		used := url.Values{}
		for _, request := range op.requests {
			target, body, _ := strings.Cut(os.Expand(request, func(name string) string { return ids[name] }), " ")
			target = m.complete("/v1" + target)
			want := http.StatusOK
			if op.pattern == "/terrain/elevation/point" {
				want = http.StatusServiceUnavailable // as in production
			}
			a := m.do(op.method, target, body, "Content-Type", "application/json", "Accept-Encoding", "identity")
			assert.Equal(m.t, want, a.StatusCode, "%s: %.300s", target, a.body)
			maps.Copy(used, a.Request.URL.Query())
		}
		assert.ElementsMatch(m.t, op.parameters, slices.Collect(maps.Keys(used)), op.pattern)
	}
	return doc
}

// complete fills in a final cursor or hash, by asking without it.
func (m mock) complete(target string) string {
	if rest, ok := strings.CutSuffix(target, "&cursor="); ok {
		return target + m.ok(rest).text("meta.nextCursor")
	}
	if rest, ok := strings.CutSuffix(target, "&hash="); ok {
		return target + strings.TrimPrefix(sha(m.ok(rest).body), "sha256:")
	}
	return target
}
