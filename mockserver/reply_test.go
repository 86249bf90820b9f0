package mockserver_test

import (
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/mockserver"
)

func TestValidatorsAndGzip(t *testing.T) {
	onBothTransports(t, func(t *testing.T, m mock) {
		const target = "areas?geography=localAuthority&limit=20"
		plain := m.ok(target)
		sum := sha256.Sum256(plain.body)
		tag := `"sha256-` + base64.RawURLEncoding.EncodeToString(sum[:])
		assert.Equal(t, tag+`"`, plain.Header.Get("ETag"))
		assert.Equal(t, "public, max-age=300, must-revalidate", plain.Header.Get("Cache-Control"))
		assert.Equal(t, "accept-encoding", plain.Header.Get("Vary"))
		assert.NotEmpty(t, plain.Header.Get("Date"))
		assert.Equal(t, plain.Header.Get("Atlas-Release"), plain.at("atlasRelease"))

		decoded := m.get(target)
		assert.Equal(t, plain.body, decoded.body)
		assert.Equal(t, tag+`-gzip"`, decoded.Header.Get("ETag"))
		assert.Equal(t, []any{true, int64(-1), ""},
			[]any{decoded.Uncompressed, decoded.ContentLength, decoded.Header.Get("Content-Encoding")})

		for accept, want := range map[string]string{"gzip": "gzip", "br, GZIP;q=0.5": "gzip", "*": "gzip",
			"gzip;q=0, *": "", "br": ""} {
			assert.Equal(t, want, m.get(target, "Accept-Encoding", accept).Header.Get("Content-Encoding"), accept)
		}
		assert.False(t, m.get("boundaries").Uncompressed, "a small body")

		head := m.do(http.MethodHead, target, "")
		assert.Empty(t, head.body)
		assert.Equal(t, strconv.Itoa(len(plain.body)), head.Header.Get("Content-Length"))

		m.ResetLog()
		for condition, want := range map[string]int{tag + `-gzip"`: 304, `"x", W/` + tag + `-gzip"`: 304, "*": 304,
			`"x"`: 200} {
			a := m.get(target, "If-None-Match", condition)
			assert.Equal(t, want, a.StatusCode, condition)
			assert.Equal(t, tag+`-gzip"`, a.Header.Get("ETag"))
		}
		assert.Equal(t, 4, m.Spent(), "a 304 costs a token")

		m.Publish()
		assert.Equal(t, http.StatusOK, m.get(target, "If-None-Match", tag+`-gzip"`).StatusCode)
	})
}

func TestRequestID(t *testing.T) {
	m := open(t)
	assert.Equal(t, "a.b:c-1", m.get("nowhere", "X-Request-Id", "a.b:c-1").Header.Get("X-Request-Id"))
	for _, bad := range []string{"", "two words", strings.Repeat("x", 129)} {
		assert.Regexp(t, `^[A-Z0-9]{26}$`, m.get("boundaries", "X-Request-Id", bad).Header.Get("X-Request-Id"))
	}
}

func TestRanges(t *testing.T) {
	onBothTransports(t, func(t *testing.T, m mock) {
		const archive = "map-resources/ward/2024-12-uk-bgc.pmtiles"
		require.NoError(t, m.AddMapFile(mockserver.MapFile{Geography: "ward", Data: []byte("0123456789")}))
		whole := m.get(archive)
		assert.Equal(t, "bytes", whole.Header.Get("Accept-Ranges"))

		for _, c := range []struct {
			spec, condition    string
			status             int
			body, contentRange string
		}{
			{"bytes=3-", "", 206, "3456789", "bytes 3-9/10"},
			{"bytes=3-4", whole.Header.Get("ETag"), 206, "34", "bytes 3-4/10"},
			{"bytes=8-99", "", 206, "89", "bytes 8-9/10"},
			{"bytes=-2", "", 206, "89", "bytes 8-9/10"},
			{"bytes=10-", "", 416, "", "bytes */10"},
			{"bytes=3-", `"older"`, 200, "0123456789", ""},
			{"bytes=0-1,4-5", "", 200, "0123456789", ""},
			{"bytes=5-2", "", 200, "0123456789", ""},
		} {
			a := m.get(archive, "Range", c.spec, "If-Range", c.condition)
			assert.Equal(t, []any{c.status, c.body, c.contentRange},
				[]any{a.StatusCode, string(a.body), a.Header.Get("Content-Range")}, c.spec)
		}

		const export = "exports/turnout-constituency-2024"
		for target, want := range map[string]int{export: 200, export + "?format=csv": 200,
			"lookups/named-location-members": 200, export + "?format=parquet": 206} {
			assert.Equal(t, want, m.get(target, "Range", "bytes=3-").StatusCode, target)
		}
	})
}

func TestCursors(t *testing.T) {
	m := open(t, unlimited)
	const query = "data/population?geography=localAuthority&period=2022"
	first := m.ok(query)
	assert.Len(t, first.list("data.records"), 100)
	cursor := "&cursor=" + first.text("meta.nextCursor")

	rest := m.ok(query + cursor + "&limit=261")
	assert.Equal(t, m.ok(query+"&limit=500").list("data.records"),
		append(first.list("data.records"), rest.list("data.records")...))
	assert.Contains(t, string(rest.body), `"nextCursor":null`)

	for _, limit := range []string{"0", "501", "-1", "1.5", "%2B5", "ten", ""} {
		assert.Equal(t, "400", m.get(query+"&limit="+limit).outcome(), limit)
	}
	assert.Equal(t, "400 invalid_cursor", m.get(query+"&cursor=rubbish").outcome())
	assert.Equal(t, "400 invalid_cursor", m.get(strings.Replace(query, "2022", "2021", 1)+cursor).outcome())
	m.Publish()
	assert.Equal(t, "400 invalid_cursor", m.get(query+cursor).outcome())
}

func TestTabularPagesLinkToTheNext(t *testing.T) {
	m := open(t)
	first := m.ok("data/life-expectancy?format=csv&limit=360")
	assert.Regexp(t, `^atlasRelease,.*,sourceAreaCode,dimensions\n"sha256:\w+","life-expectancy",.*,"","\{\}"\n`,
		string(first.body))

	next, ok := strings.CutSuffix(first.Header.Get("Link"), `>; rel="next"`)
	require.True(t, ok)
	last := m.ok(strings.TrimPrefix(next, "<"))
	assert.Equal(t, 2, strings.Count(string(last.body), "\n"))
	assert.Empty(t, last.Header.Get("Link"))

	row := m.ok("data/recorded-crimes?format=ndjson&limit=1&offence=robbery")
	assert.Equal(t, []any{2023.0, "", `{"offence":"robbery"}`},
		[]any{row.at("boundaryYear"), row.at("lowerBound"), row.at("dimensions")})
}
