package e2e

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

// readStubExport reads the measure "m" from a server whose first page is the area
// "a", and whose export has the given members.
func readStubExport(t testing.TB, members string, each func(atlas.Observation)) error {
	hash := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte("{"+members+"}")))
	file := "{" + members + `,"contentHash":"` + hash + "\"}\n"
	c := stubClient(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/v1/data/m":
			writePage(w,
				`{"measure":{"id":"m"},"period":"2020","records":[{"areaCode":"a","value":1,"status":"observed"}]}`,
				"more")
		case "/v1/exports":
			writePage(w, fmt.Sprintf(
				`{"exports":[{"id":"e","measureId":"m","periods":["2020"],"href":"/v1/exports/e","bytes":%d,"contentHash":%q}]}`,
				len(file),
				hash,
			), "")
		default:
			_, _ = io.WriteString(w, file)
		}
	})
	for row, err := range c.Observations(t.Context(), atlas.ObservationQuery{Measure: "m", Via: atlas.ViaExport}) {
		if err != nil {
			return err
		}
		each(row)
	}
	return nil
}

func TestExportRowsOfUnusualFiles(t *testing.T) {
	const a, b = `{"areaCode":"a","value":1,"status":"observed"}`, `{"new":[{}],"areaCode":"b","value":2e0,"status":"observed"}`
	for members, want := range map[string]string{
		`"new":{"period":"x","records":[]},"period":"2020","records":[` + a + `,` + b + `]`:                        "",
		`"periods":[{"period":"2019","records":[` + b + `]},{"period":"2020","records":[` + a + `,` + b + `]}]`:    "",
		`"measures":["n","m"],"period":"2020","records":[["a",null,1],["c",3,null],["b",4,2,"one cell too many"]]`: "",
		`"measures":["older-n","older-m"],"period":"2020","records":[["a",7,1],["b",8,2]]`:                         "",
		`"measures":["[\"n\",[],null]","[\"m\",[],null]"],"period":"2020","records":[["a",1,1],["b",8,2]]`:         "",

		`"records":[` + a + `,` + b + `],"period":"2020"`:                      "come before their period",
		`"period":"2020","records":[` + a + `]`:                                "differs",
		`"period":"2019","records":[` + a + `,` + b + `]`:                      "does not have the period",
		`"period":"2020","records":{}`:                                         "expected [",
		`"period":"2020","records":[` + a + `,` + b + `,{"value":""}]`:         "cannot unmarshal",
		`"measures":["n"],"period":"2020","records":[["a",7],["b",2]]`:         "differs",
		`"measures":["n","o"],"period":"2020","records":[["a",1,1],["b",2,3]]`: "more than one",
		`"measures":["m"],"period":"2020","records":[["a",1],["b"]]`:           "too short",
	} {
		var rows string
		err := readStubExport(t, members, func(row atlas.Observation) { rows += fmt.Sprint(row.AreaCode, row.Value) })
		if want != "" {
			assert.ErrorContains(t, err, want, members)
		} else if assert.NoError(t, err, members) {
			assert.Equal(t, "a1b2", rows, members)
		}
	}
}

// What is held while rows are yielded should not grow with their number.
func BenchmarkExportRows(b *testing.B) {
	live := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	for _, rows := range []int{10_000, 1_000_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			members := `"period":"2020","records":[` + strings.Repeat(`,{"areaCode":"a","value":1,"status":"observed"}`,
				rows)[1:] + `]`
			before, held := live(), 0.0
			for b.Loop() {
				seen := 0
				require.NoError(b, readStubExport(b, members, func(atlas.Observation) {
					seen++
					if seen == rows {
						held = live() - before - float64(len(members)) // less the server's copy
					}
				}))
			}
			b.ReportMetric(held/1024, "KiB-held")
		})
	}
}
