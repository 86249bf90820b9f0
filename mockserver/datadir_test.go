package mockserver_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/mockserver"
)

func writeFiles(t testing.TB, dir string, files map[string]string) string {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	}
	return dir
}

func TestDataDirServesWhatTheMockExported(t *testing.T) {
	t.Parallel()
	origin, files := open(t, unlimited), map[string]string{}
	measures := map[string]string{
		"life-expectancy": "-local-authority-2023", "rural-urban-class": "-local-authority-2023",
		"dwellings": "-local-authority-2023", "second-homes": "-local-authority-2023",
	}
	for id, ending := range measures {
		files["exports/"+id+ending+".json"] = string(origin.ok("exports/" + id + ending).body)
	}
	m := open(t, unlimited, mockserver.WithDataDir(writeFiles(t, t.TempDir(), files)))

	entries := m.ok("exports").list("data.exports")
	require.Len(t, entries, len(measures))
	for _, e := range entries {
		assert.Equal(t, files["exports/"+text(walk(e, "id"))+".json"], string(m.get(text(walk(e, "href"))).body))
		target := "data/" + text(walk(e, "measureId")) + "?limit=500"
		want, got := origin.ok(target), m.ok(target)
		assert.Equal(t, want.at("data.records"), got.at("data.records"))
		assert.Equal(t, want.at("data.source.coverage.recordCount"), walk(e, "recordCountByPeriod."+text(want.at("data.period"))))
		assert.Equal(t, want.at("data.source.periods"), walk(e, "periods"))
		assert.Equal(t, want.at("data.sourceGeography"), walk(e, "sourceGeography"))
		assert.Equal(t, want.at("data.provenance.source.observations.contentHash"), walk(e, "contentHash"))
		assert.Equal(t, want.at("data.measure.valueKind") == "categorical", walk(e, "schema.recordType") == "categorical")
	}
	assert.Equal(t, "404", m.get("data/population").outcome())
}

// awkwardExport is spread over lines, and has JSON's own punctuation in its strings.
const awkwardExport = `{ "records": [ {"areaCode": "a]}\"[,\\", "value": 1, "status": "observed"}, {"areaCode": "null", "value": 2} ],
  "note": "\"records\":[", "measures": [], "measureId": "odd", "period": "2020", "contentHash": "sha256:aa",
  "sourceGeography": {"type": "ward", "codeYear": 2020} }`

func TestDataDirWithManifest(t *testing.T) {
	const lookup = "code,name\n1,\"two\nlines\"\n2,b"
	release := sha([]byte("release"))
	dir := writeFiles(t, t.TempDir(), map[string]string{
		"exports/odd.json": awkwardExport, "exports/odd.parquet": "PAR1", "lookups/crosswalk-x.csv": lookup, "lookups/crosswalk-x.ndjson": "{}\n{}\n",
		"exports/.partial.json": "{", "exports/.staging/a.json": "{", "exports/README.md": "hello",
		"atlas-mirror.json": fmt.Sprintf(`{"version":1,"release":%q,"files":[
			{"path":"exports/odd.json","contentHash":"sha256:aa","attribution":[
				{"dataset":"d","publisher":"P","sourceUrl":"https://p.example/","licence":{"name":"L"}},{"dataset":"e","publisher":"Q"}]},
			{"path":"exports/odd.parquet","contentHash":"sha256:meant"},
			{"path":"lookups/crosswalk-x.ndjson","contentHash":%q},
			{"path":"lookups/crosswalk-x.csv","contentHash":%q,"title":"T"}]}`, release, sha([]byte("{}\n{}\n")), sha([]byte(lookup))),
	})
	m := open(t, mockserver.WithDataDir(dir))
	exports, lookups := m.ok("exports"), m.ok("lookups")
	assert.Equal(t, release, exports.at("atlasRelease"))
	for path, want := range map[string]string{
		"exports.*.id": "[odd]", "exports.0.recordCount": "2", "exports.0.schema.layout": "single-period",
		"exports.0.provenance.datasets.*.id": "[d e]", "datasets.d.sourceUrl": "https://p.example/", "datasets.e.publisher": "Q",
		"exports.0.formats.*.contentHash": "[sha256:meant]", // not the damaged file's own
	} {
		assert.Equal(t, want, exports.text("data."+path), path)
	}
	for path, want := range map[string]string{"title": "T", "kind": "crosswalk", "rowCount": "2", "columns.*.name": "[code name]", "formats.ndjson.bytes": "6"} {
		assert.Equal(t, want, lookups.text("data.lookups.0."+path), path)
	}
	assert.Equal(t, "R1", string(m.get("exports/odd?format=parquet", "Range", "bytes=2-").body))
	assert.Equal(t, "400 invalid_format", m.get("exports/odd?format=csv").outcome())
	assert.Equal(t, "404", m.get("lookups/..%2Fatlas-mirror").outcome())
	assert.Equal(t, "[1 2]", m.ok("data/odd").text("data.records.*.value"))
}

func TestDataDirFollowsChanges(t *testing.T) {
	dir := writeFiles(t, t.TempDir(), map[string]string{"lookups/a.csv": "x\n1\n"})
	m := open(t, mockserver.WithDataDir(dir))
	require.NoError(t, m.AddMeasure(oneSource("added", "")))
	etag := m.ok("lookups").Header.Get("ETag")
	assert.Equal(t, "304", m.get("lookups", "If-None-Match", etag, "Accept-Encoding", "identity").outcome())

	before := m.Release()
	writeFiles(t, dir, map[string]string{"lookups/a.csv": "x\n1\n2\n"})
	assert.Equal(t, "x\n1\n2\n", string(m.ok("lookups/a").body))
	assert.NotEqual(t, before, m.Release())

	writeFiles(t, dir, map[string]string{"exports/one.json": awkwardExport, "exports/two.json": awkwardExport})
	assert.Equal(t, "[added one two]", m.ok("exports").text("data.exports.*.id"))
	assert.Contains(t, m.get("data/odd").at("detail"), "several sources", "it does not guess between series")

	require.NoError(t, os.Remove(filepath.Join(dir, "lookups/a.csv")))
	assert.Empty(t, m.ok("lookups").list("data.lookups"))
	writeFiles(t, dir, map[string]string{"exports/two.json": "<html>"})
	assert.Equal(t, "Catalogue Unavailable", m.get("exports").at("title"))
}

func TestBadDataDirs(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"cut.json: it is not an Atlas export": {"exports/cut.json": awkwardExport[:40]},
		"lacks a contentHash":                 {"exports/a.json": "{}"},
		"version 2 is newer":                  {"lookups/a.csv": "", "atlas-mirror.json": `{"version":2,"files":{}}`},
		"atlas-mirror.json: invalid":          {"lookups/a.csv": "", "atlas-mirror.json": "?"},
	} {
		_, err := mockserver.New(mockserver.WithDataDir(writeFiles(t, t.TempDir(), files)))
		assert.ErrorContains(t, err, want)
	}
}

func TestDataDirStreamsLargeFiles(t *testing.T) {
	const size = 4 << 20
	export := `{"contentHash":"sha256:aa","measureId":"big","period":"2020","note":"` + strings.Repeat("x", size/2) +
		`","records":[` + strings.Repeat("[1],", size/8) + `[1]]}`
	dir := writeFiles(t, t.TempDir(), map[string]string{"exports/big.json": export})

	var idle, before, after runtime.MemStats
	runtime.ReadMemStats(&idle)
	open(t, mockserver.WithDataDir(writeFiles(t, t.TempDir(), map[string]string{"exports/odd.json": awkwardExport})))
	runtime.ReadMemStats(&before)
	m := open(t, mockserver.WithDataDir(dir))
	resp, err := m.client.Do(m.request(http.MethodGet, "exports/big", "", "Accept-Encoding", "identity"))
	require.NoError(t, err)
	n, err := io.Copy(io.Discard, resp.Body)
	require.NoError(t, err)
	runtime.ReadMemStats(&after)

	assert.EqualValues(t, len(export), n)
	assert.EqualValues(t, size/8+1, m.ok("exports").at("data.exports.0.recordCount"))
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, before.TotalAlloc-idle.TotalAlloc+size/3, "beyond what any folder takes")
}

func BenchmarkDataDirOf5000Files(b *testing.B) {
	files := map[string]string{}
	for i := range 5000 {
		files[fmt.Sprintf("exports/e%d.json", i)] = awkwardExport
	}
	dir := writeFiles(b, b.TempDir(), files)
	for b.Loop() {
		if _, err := mockserver.New(mockserver.WithDataDir(dir)); err != nil {
			b.Fatal(err)
		}
	}
}

func TestDataDirTakesUnknownSeriesFromMeasuresJSON(t *testing.T) {
	t.Parallel()
	const geography = `"sourceGeography":{"type":"ward","codeYear":2020}`
	m := open(t, mockserver.WithDataDir(writeFiles(t, t.TempDir(), map[string]string{
		"exports/odd-2020.json": awkwardExport,
		"exports/tabby-ward-2020.json": `{"id":"pets-table",` + geography + `,"period":"2020","records":[["a",1,2]],"contentHash":"sha256:bb",
			"measures":["[\"pets\",[[\"kind\",\"dog\"]],null]","[\"pets\",[[\"kind\",\"cat\"]],null]"]}`,
		"measures.json": `{"data":[{"id":"oddity","unit":"quirks","valueKind":"count",
			"dimensions":[{"id":"size","label":"Size","members":[{"code":"big","label":"Large"}]}],
			"series":[{"dimensions":{"size":"big"},"unit":"big quirks","sources":[{"datasetId":"d","observationArtifact":"odd-2020",` + geography + `}]}]}]}`,
	})))
	m.checkShapes(map[string]map[string]string{
		"measures":           {"*.id": "[oddity pets]", "*.unit": "[quirks unknown]", "1.dimensions.0.members.*.code": "[dog cat]"},
		"exports":            {"exports.*.measureId": "[odd tabby]", "exports.*.artifact": "[odd-2020 pets-table]"},
		"data/oddity":        {"dimensions.size.label": "Large", "measure.unit": "big quirks", "records.*.value": "[1 2]"},
		"data/pets?kind=cat": {"records.*.value": "[2]"},
	})
}

func TestDataDirMarksOnlySyntheticAnswers(t *testing.T) {
	t.Parallel()
	const id = "total-jobs-local-authority-2023"
	file := string(open(t).ok("exports/" + id).body)
	m := open(t, mockserver.WithDataDir(writeFiles(t, t.TempDir(), map[string]string{"exports/" + id + ".json": file})))
	for want, targets := range map[string][]string{
		"": {"measures", "exports/" + id, "data/total-jobs", "data/total-jobs/value?place=E06000001", "attribution?measure=total-jobs"},
		"synthetic": {
			"postcodes/M11AE", "data/total-jobs/value?postcode=M11AE", "data/total-jobs/series?place=Alderbeck",
			"data/total-jobs?release=latest&include=area", "data/total-jobs/value?place=Alderbeckshire", jobs2024 + toConstituencies,
		},
	} {
		for _, target := range targets {
			assert.Equal(t, want, m.ok(target).Header.Get("Atlas-Mock-Data"), target)
		}
	}
}

func TestAMirrorOfTheMockStaysSynthetic(t *testing.T) {
	t.Parallel()
	m := open(t, mockserver.WithDataDir(writeFiles(t, t.TempDir(), map[string]string{
		"exports/odd.json": awkwardExport, "atlas-mirror.json": `{"version":1,"synthetic":true}`,
	})))
	for _, target := range []string{"lookups", "exports/odd", "data/odd"} {
		assert.Equal(t, "synthetic", m.ok(target).Header.Get("Atlas-Mock-Data"), target)
	}
	assert.Contains(t, m.ok("attribution?measure=odd").text("data.text"), "synthetic")
}

func TestDataDirWithNoJSONExportsSaysSo(t *testing.T) {
	t.Parallel()
	m := open(t, mockserver.WithDataDir(writeFiles(t, t.TempDir(), map[string]string{"exports/a.csv": "x\n", "lookups/b.csv": "x\n1\n"})))
	for _, target := range []string{"measures", "data/population"} {
		assert.Contains(t, m.get(target).at("detail"), "--format json", target)
	}
	assert.Equal(t, "x\n1\n", string(m.ok("lookups/b").body))
}
