package dialect_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/internal/dialect"
)

// The server's clock reads 1,800,000,000, and ours is years behind it.
const date = "Date: Fri, 15 Jan 2027 08:00:00 GMT\n"

var now = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

func header(text string) http.Header {
	h := http.Header{}
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": ")
		h.Add(name, value)
	}
	return h
}

func quotas(text string) []dialect.Quota {
	found := new(dialect.Parser).Quotas(header(date+text), now)
	for i := range found {
		found[i].Name = ""
	}
	return found
}

// spellings all say: 7 of 40 left, back in 12 s, of a window of 30 s.
var spellings = []string{
	"RateLimit-Limit: 40, 40;w=30\nRateLimit-Remaining: 7\nRateLimit-Reset: 12",
	"RateLimit-Policy: 9;w=1, 40;w=30\nRateLimit-Limit: 40\nRateLimit-Remaining: 7\nRateLimit-Reset: 12",
	"RateLimit-Policy: 40;w=30\nRateLimit: limit=40, remaining=7, reset=12",
	"RateLimit-Policy: \"api\";q=40;w=30\nRateLimit: \"api\";r=7;t=12",
	"RateLimit-Policy: \"a,b\"; q=40; w=30; pk=:YQ==:\nRateLimit: \"a,b\"; r=7; t=12",
	"RateLimit-Policy: \"API\";q=40;w=30\nRateLimit: api;a=7;w=12",
	"RateLimit-Policy: \"x\";q=5;w=1\nRateLimit-Policy: \"api\";q=40;w=30\nRateLimit: \"api\";r=7;t=12\nX-RateLimit-Remaining: 1",
	"RateLimit-Policy: \"api\";q=40;w=30, \"b\";q=9;qu=\"content-bytes\"\nRateLimit: \"b\";r=2;t=9, \"api\";r=7;t=12",
	"RateLimit-Policy: 40;w=30\nRateLimit: (((\nX-Rate-Limit-Limit: 40\nX-Rate-Limit-Remaining: 991, 7.0\nX-Rate-Limit-Reset: 12",
	"RateLimit-Policy: 40;w=30\nX-Ratelimit-Limit: 40\nX-Ratelimit-Remain: 7\nX-Ratelimit-Reset: 12\nX-Ratelimit-Window: 30s",
	"RateLimit-Policy: 40;w=30\nacme-ratelimit-requests-limit: 40\nacme-ratelimit-requests-remaining: 7\n" +
		"acme-ratelimit-requests-reset: 12\nacme-ratelimit-input-tokens-remaining: 0",
	"RateLimit-Policy: 40;w=30\nX-Acme-Rate-Limit-Limit-Requests: 40\nX-Acme-Rate-Limit-Remaining-Requests: 7\n" +
		"X-Acme-Rate-Limit-Reset-Requests: 12s\nX-Acme-Rate-Limit-Remaining-Tokens: 0",
}

func TestEveryDialectGivesTheSameQuota(t *testing.T) {
	for _, text := range spellings {
		assert.Equal(t, []dialect.Quota{{Limit: 40, Window: 30 * time.Second, Remaining: 7, Reset: 12 * time.Second}}, quotas(text), text)
	}
}

func TestReset(t *testing.T) {
	const minute = time.Minute
	for text, want := range map[string]time.Duration{
		"60": minute, "1800000060": minute, "1800000060.25": minute + 250*time.Millisecond, "1800000060000": minute,
		"1m0s": minute, "Fri, 15 Jan 2027 08:01:00 GMT": minute, "2027-01-15T08:01Z": minute, "2027-01-15T09:01:00+01:00": minute,
		"Fri Jan 15 2027 09:01:00 GMT+0100 (Central European Time)": minute,
		"1700000000": 0, "999999999999999": dialect.Forever,
		"-1": dialect.Unknown, "NaN": dialect.Unknown, "1e3": dialect.Unknown, "soon": dialect.Unknown,
	} {
		assert.Equal(t, want, quotas("X-RateLimit-Remaining: 1\nX-RateLimit-Reset: " + text)[0].Reset, text)
	}
}

func TestAnEpochResetIsJudgedByTheServersDate(t *testing.T) {
	const in2000 = "Date: Sat, 01 Jan 2000 00:00:00 GMT\nX-RateLimit-Remaining: 1\nX-RateLimit-Reset: "
	for text, absolute := range map[string]bool{"60": false, "946684860": true, "946684860000": true} {
		q := new(dialect.Parser).Quotas(header(in2000+text), now)[0]
		assert.Equal(t, time.Minute, q.Reset, text)
		assert.Equal(t, absolute, q.Absolute, text)
	}
}

func TestSeveralPoliciesHaveNamesOfTheirOwn(t *testing.T) {
	for _, text := range []string{
		`RateLimit: "burst";r=5;t=1, "day";r=900;t=7000`,
		"X-RateLimit-Remaining-Minute: 5\nX-RateLimit-Remaining-Day: 900",
	} {
		found := new(dialect.Parser).Quotas(header(text), now)
		require.Len(t, found, 2)
		assert.NotEqual(t, found[0].Name, found[1].Name)
		assert.ElementsMatch(t, []float64{5, 900}, []float64{found[0].Remaining, found[1].Remaining})
	}
}

func TestWhatCannotBeReadIsIgnored(t *testing.T) {
	for _, text := range []string{
		`RateLimit: "d";t=5`, `RateLimit: "d";r=-1`, `RateLimit: "d";r=1.5`, `RateLimit: limit=4, reset=2`,
		"X-RateLimit-Limit: 60", "X-RateLimit-Remaining: -1", "X-RateLimit-Remaining: Inf", "X-RateLimit-Remaining: " + strings.Repeat("9", 400),
	} {
		assert.Empty(t, quotas(text), text)
		assert.True(t, dialect.HasFields(header(text)), text)
	}
}

func TestRetryAfter(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"5": 5 * time.Second, "0": 0, "1.5": 1500 * time.Millisecond, "9999999999": dialect.Forever, strings.Repeat("9", 400): dialect.Forever,
		"Fri, 15 Jan 2027 08:00:05 GMT": 5 * time.Second, "Fri, 15 Jan 2027 07:00:00 GMT": 0, "Fri, 31 Dec 9999 00:00:00 GMT": dialect.Forever,
	} {
		got, ok := dialect.RetryAfter(header(date+"Retry-After: "+text), now)
		assert.True(t, ok, text)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "-1", "soon", "1.2.3"} {
		_, ok := dialect.RetryAfter(header("Retry-After: "+text), now)
		assert.False(t, ok, text)
	}
}

func FuzzHeaders(f *testing.F) {
	for _, text := range spellings {
		f.Add(date + text + "\nRetry-After: 5")
	}
	f.Fuzz(func(t *testing.T, text string) {
		sane := func(d time.Duration) bool { return d >= 0 && d <= dialect.Forever }
		for _, q := range new(dialect.Parser).Quotas(header(text), now) {
			counts := q.Remaining >= 0 && q.Remaining <= 1e15 && (q.Limit >= 0 || q.Limit == dialect.Unknown) && q.Cost >= 0
			require.True(t, counts && sane(q.Window) && (sane(q.Reset) || q.Reset == dialect.Unknown), "%+v", q)
		}
		if d, ok := dialect.RetryAfter(header(text), now); ok {
			require.True(t, sane(d), d)
		}
	})
}

// A parameter that means nothing makes the general parser read the item.
func FuzzTheUsualItemIsReadAsAnyOther(f *testing.F) {
	for _, text := range []string{`"default";r=487;t=12`, `"API";r=007;t=0`, `"";r=1;t=1`, `"b";r=2;t=9`, `"d";r=1234567890123456;t=1`, `"d";r=+1;t=1`, `d";r=1;t=1`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !regexp.MustCompile(`^[^\n]*;t=\d+$`).MatchString(text) || len(text) > 100 {
			t.Skip()
		}
		const policy = "RateLimit-Policy: \"default\";q=600;w=60, \"b\";q=9;qu=\"content-bytes\"\nRateLimit: "
		require.Equal(t, new(dialect.Parser).Quotas(header(policy+text+";x"), now), new(dialect.Parser).Quotas(header(policy+text), now))
	})
}
