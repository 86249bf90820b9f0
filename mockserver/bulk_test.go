package mockserver_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/mockserver"
)

// exportHash hashes a JSON export with its hash member, one comma and the final newline cut out.
func exportHash(t *testing.T, file []byte, declared string) string {
	t.Helper()
	file, ok := bytes.CutSuffix(file, []byte("\n"))
	require.True(t, ok)
	before, after, ok := bytes.Cut(file, []byte(`,"contentHash":"`+declared+`"`))
	require.True(t, ok)
	return sha(bytes.Join([][]byte{before, after}, nil))
}

func TestEveryExportMatchesItsIndex(t *testing.T) {
	t.Parallel()
	m := open(t, unlimited)
	index := m.ok("exports")
	layouts, hashes, counts := map[any]bool{}, map[any]int{}, map[any]any{}
	for _, e := range index.list("data.exports") {
		file, declared := m.ok(text(walk(e, "href"))), text(walk(e, "contentHash"))
		assert.Equal(t, declared, exportHash(t, file.body, declared))
		assert.EqualValues(t, walk(e, "bytes"), len(file.body))
		assert.Equal(t, fmt.Sprintf(`attachment; filename="%s.json"`, walk(e, "id")), file.Header.Get("Content-Disposition"))
		assert.NotEmpty(t, index.at("data.datasets."+text(walk(e, "datasetId"))+".licence.name"))
		layouts[walk(e, "schema.layout")], counts[walk(e, "id")] = true, walk(e, "recordCount")
		hashes[declared]++

		require.Equal(t, []any{"csv", "parquet"}, walk(e, "formats.*.format"))
		for _, f := range walk(e, "formats").([]any) {
			body := m.ok(text(walk(f, "href"))).body
			assert.Equal(t, walk(f, "contentHash"), sha(body))
			assert.EqualValues(t, walk(f, "bytes"), len(body))
		}
	}
	assert.Len(t, layouts, 3)
	assert.Len(t, hashes, len(counts)-3, "four exports share one table")
	assert.EqualValues(t, 35_672, counts["population-lsoa-2021"])
	assert.EqualValues(t, 7_608, counts["population-ward-2023"])
	assert.EqualValues(t, 361*14, counts["population-local-authority-2023"])
	assert.Less(t, counts["dwellings-local-authority-2023"], 361.0, "null cells")
}

func TestSyntheticDataNeverChanges(t *testing.T) {
	assert.Equal(t, "sha256:119df007a060ef53eed8b1de9ef91d7be7444645438d70559cdedd9282356426", sha(open(t).ok("exports/ghg-emissions-local-authority-2023").body))
}

func TestEveryLookupMatchesItsIndex(t *testing.T) {
	t.Parallel()
	m := open(t, unlimited)
	for _, l := range m.ok("lookups").list("data.lookups") {
		for format, headers := range map[string]int{"csv": 1, "ndjson": 0} {
			f := walk(l, "formats."+format)
			a := m.ok(text(walk(f, "href")))
			assert.Equal(t, walk(f, "contentHash"), sha(a.body))
			assert.Equal(t, walk(f, "contentType"), a.Header.Get("Content-Type"))
			assert.EqualValues(t, walk(l, "rowCount"), bytes.Count(a.body, []byte("\n"))-headers)
		}
	}

	const lookup = "lookups/areas-localAuthority-2023-05-uk-bgc-v2"
	rows, err := csv.NewReader(bytes.NewReader(m.ok(lookup).body)).ReadAll()
	require.NoError(t, err)
	assert.Equal(t, []string{"geography", "boundaryRelease", "code", "name", "aliases"}, rows[0])
	assert.Contains(t, rows[8][3], ", City of")
	lines := strings.Split(string(m.ok(lookup+"?format=ndjson").body), "\n")
	aliases := strings.Split(rows[8][4], " | ")
	assert.JSONEq(t, fmt.Sprintf(`{"geography":"localAuthority","boundaryRelease":"2023-05-uk-bgc-v2","code":"E06000008","name":%q,"aliases":[%q,%q]}`,
		rows[8][3], aliases[0], aliases[1]), lines[7])
	assert.Equal(t, "400 invalid_format", m.get(lookup+"?format=parquet").outcome())
}

func oneSource(id string, layout mockserver.Layout, records ...mockserver.Record) mockserver.Measure {
	return mockserver.Measure{ID: id, Sources: []mockserver.Source{{
		Geography: "ward", CodeYear: 2024, Layout: layout, ExportID: id,
		Periods: []mockserver.Period{{Period: "2020", Records: records}},
	}}}
}

func TestAddMeasureLayouts(t *testing.T) {
	m := open(t, unlimited)
	left := oneSource("left", mockserver.LayoutTable, mockserver.Record{AreaCode: "B", Value: 1e-7}, mockserver.Record{AreaCode: "A", Null: true})
	right := oneSource("right", mockserver.LayoutTable, mockserver.Record{AreaCode: "B"}, mockserver.Record{AreaCode: "A", Value: 2})
	left.Sources[0].Table, right.Sources[0].Table = "both", "both"
	require.NoError(t, m.AddMeasure(left, right,
		oneSource("ranged", "", mockserver.Record{AreaCode: "B", SourceAreaCode: "b", Status: "derived", Interval: &mockserver.Interval{Lower: -1, Upper: 1}}),
		oneSource("kinds", mockserver.LayoutSinglePeriod, mockserver.Record{AreaCode: "B", Category: `<"x">`}, mockserver.Record{AreaCode: "A", Null: true}),
	))

	const geography = `"sourceGeography":{"type":"ward","boundaryYear":2024}`
	const ranged = `[{"areaCode":"B","sourceAreaCode":"b","value":0,"status":"derived","confidenceInterval":{"lower":-1,"upper":1}}]`
	const kinds = `[{"areaCode":"B","category":"<\"x\">","status":"observed"}]`
	const table = `{"schemaVersion":1,"kind":"measure-table","id":"both","datasetId":"left",` + geography +
		`,"period":"2020","measures":["left","right"],"records":[["B",1e-7,0],["A",null,2]]HASH}`
	for id, want := range map[string]struct{ file, records, csv string }{
		"ranged": {
			`{"schemaVersion":1HASH,"measureId":"ranged",` + geography + `,"periods":[{"period":"2020","records":` + ranged + `}]}`,
			ranged, `"B","b","0",,"derived","-1","1"`,
		},
		"kinds": {
			`{"schemaVersion":1HASH,"measureId":"kinds",` + geography + `,"period":"2020","records":` + kinds + `}`,
			kinds, `"B",,,"<""x"">","observed",,`,
		},
		"left":  {table, `[{"areaCode":"B","value":1e-7,"status":"observed"}]`, `"B",,"1e-7",,"observed",,`},
		"right": {table, `[{"areaCode":"B","value":0,"status":"observed"},{"areaCode":"A","value":2,"status":"observed"}]`, `"A",,"2",,"observed",,`},
	} {
		member := `,"contentHash":"` + sha([]byte(strings.Replace(want.file, "HASH", "", 1))) + `"`
		assert.Equal(t, strings.Replace(want.file, "HASH", member, 1)+"\n", string(m.ok("exports/"+id).body))
		assert.Contains(t, string(m.ok("data/"+id).body), `"records":`+want.records+"}")
		assert.Contains(t, string(m.ok("exports/"+id+"?format=csv").body), fmt.Sprintf("\r\n%q,\"count\",%[1]q,\"ward\",\"2024\",\"2020\",%s\r\n", id, want.csv))
	}

	type row struct {
		AreaCode   string   `parquet:"areaCode"`
		Category   *string  `parquet:"category"`
		LowerBound *float64 `parquet:"lowerBound"`
	}
	file := m.ok("exports/ranged?format=parquet").body
	rows, err := parquet.Read[row](bytes.NewReader(file), int64(len(file)))
	require.NoError(t, err)
	assert.Equal(t, []row{{"B", nil, new(-1.0)}}, rows)
}

func TestAddMeasureReplaces(t *testing.T) {
	m, other := open(t), open(t)
	before, records := m.Release(), []mockserver.Record{{AreaCode: "A", Value: 7}}
	require.NoError(t, m.AddMeasure(oneSource("turnout", "", records...)))
	records[0].Value = 8

	assert.NotEqual(t, before, m.Release())
	assert.Equal(t, "[7]", m.ok("data/turnout").text("data.records.*.value"))
	assert.Equal(t, "404", m.get(smallExport).outcome())
	other.ok(smallExport)
	assert.Equal(t, before, other.Release())
}

func TestBadMeasures(t *testing.T) {
	m, a := open(t), mockserver.Record{AreaCode: "A"}
	edited := func(id string, edit func(*mockserver.Source)) mockserver.Measure {
		measure := oneSource(id, mockserver.LayoutTable, a)
		measure.Sources[0].Table = "table"
		edit(&measure.Sources[0])
		return measure
	}
	before := m.Release()
	for want, measures := range map[string][]mockserver.Measure{
		"the id must be":   {oneSource("a/b", "", a)},
		"no sources":       {{ID: "x"}},
		"given twice":      {oneSource("x", "", a), oneSource("x", "", a)},
		"unknown layout":   {oneSource("x", "wide", a)},
		"not finite":       {oneSource("x", "", mockserver.Record{AreaCode: "A", Value: math.NaN()})},
		"cannot be mixed":  {oneSource("x", "", a, mockserver.Record{AreaCode: "B", Category: "c"})},
		"only bare":        {oneSource("x", mockserver.LayoutTable, mockserver.Record{AreaCode: "A", Status: "derived"})},
		"holds one period": {edited("x", func(s *mockserver.Source) { s.Periods = append(s.Periods, s.Periods...) })},
		"measure lacks":    {edited("x", func(s *mockserver.Source) { s.Members = map[string]string{"a": "b"} })},
		"export id":        {edited("x", func(s *mockserver.Source) { s.ExportID = "population-ward-2023" })},
		"differ from":      {edited("x", func(*mockserver.Source) {}), edited("y", func(s *mockserver.Source) { s.Periods[0].Records = nil })},
	} {
		assert.ErrorContains(t, m.AddMeasure(measures...), want)
	}
	assert.Equal(t, before, m.Release())
}

// BenchmarkNew times every start but the first, which also lists the synthetic measures.
func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		if _, err := mockserver.New(); err != nil {
			b.Fatal(err)
		}
	}
}
