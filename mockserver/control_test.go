package mockserver_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/mockserver"
)

// control sends a control request that must succeed.
func (m mock) control(method, route, body string) *answer {
	m.t.Helper()
	a := m.do(method, "/_mock/"+route, body)
	require.Equal(m.t, http.StatusOK, a.StatusCode, "%s %s: %s", method, route, a.body)
	return a
}

func TestControlIsOffByDefault(t *testing.T) {
	m := open(t)
	a := m.do("POST", "/_mock/publish", "")
	assert.Equal(t, "404", a.outcome())
	assert.Contains(t, a.text("detail"), "--control")
}

func TestControlAndHealthChecksLeaveNoTrace(t *testing.T) {
	m := open(t, mockserver.WithControl(), mockserver.WithWorkers(2), mockserver.WithBucket(1, 0.001))
	var outcomes []string
	for range 3 {
		outcomes = append(outcomes, m.get("datasets").outcome())
		m.ok("/healthz")
		m.ok("/_mock/")
		assert.Equal(t, "204", m.get("/favicon.ico").outcome())
		m.ok("/_mock/requests")
	}
	assert.Equal(t, []string{"200", "200", "429"}, outcomes, "the workers take turns")
	m.Inject(mockserver.Fault{Status: 500})
	assert.Len(t, m.control("GET", "requests", "").list("requests"), 3)
}

func TestControlFaults(t *testing.T) {
	m := open(t, mockserver.WithControl())
	for _, retryAfter := range []string{`"retry-after":"2s"`, `"retryAfter":2`, `"retry_after":1.5`} {
		a := m.control("POST", "faults", `{"route":"/datasets","status":503,"count":1,"body":null,`+retryAfter+`}`)
		assert.Contains(t, a.text("faults.*.fault"), "count=1,retry-after=")
		assert.Equal(t, "200", m.get("boundaries").outcome())
		assert.Equal(t, "2", m.get("datasets").Header.Get("Retry-After"))
		assert.Equal(t, "200", m.get("datasets").outcome())
	}
	m.control("POST", "faults", `{"status":500}`)
	assert.Equal(t, "500", m.get("datasets").outcome())
	assert.Equal(t, "[1 3 4]", m.control("DELETE", "faults/2", "").text("faults.*.id"))
	assert.Equal(t, "404", m.do("DELETE", "/_mock/faults/2", "").outcome())
	assert.Empty(t, m.control("DELETE", "faults", "").list("faults"))
	assert.Equal(t, "200", m.get("datasets").outcome())
}

func TestControlRefusesBadRequests(t *testing.T) {
	m := open(t, mockserver.WithControl())
	for request, want := range map[string]string{
		`POST faults {"colour":"red"}`:          `"colour" is not one of after, body`,
		`POST faults {"latency":200}`:           "want a duration such as 200ms",
		`POST faults {"status":200}`:            "not from 400 to 599",
		`POST faults {"reset":true,"chance":0}`: "chance must be above 0",
		`POST faults {}`:                        "it does nothing",
		`POST faults [1]`:                       "want an object, not a JSON array",
		`POST faults {"status":500} {}`:         "bad JSON on line 1",
		`PUT tokens `:                           "bad JSON on line 1",
		`PUT tokens {}`:                         "give a number of tokens",
		`PUT tokens {"tokens":-1}`:              "not negative",
		`PUT tokens {"tokens":"0"}`:             "tokens: want a whole number",
		`GET requests?last=x `:                  "last must be a whole number",
	} {
		parts := strings.SplitN(request, " ", 3)
		a := m.do(parts[0], "/_mock/"+parts[1], parts[2])
		assert.Equal(t, "400", a.outcome(), request)
		assert.Contains(t, a.text("detail"), want, request)
	}
	assert.Equal(t, "413", m.do("POST", "/_mock/fixtures", strings.Repeat(" ", 8<<20+1)).outcome())
	assert.Equal(t, "200", m.get("datasets").outcome())
}

func TestAnUnknownControlRouteIsAProblem(t *testing.T) {
	m := open(t, mockserver.WithControl())
	for path, want := range map[string][2]string{"/_mock/typo": {"404", ""}, "/_mock/faults": {"405", "POST, DELETE"}} {
		a := m.get(path)
		assert.Equal(t, want, [2]string{a.outcome(), a.Header.Get("Allow")})
		assert.Equal(t, "application/problem+json", a.Header.Get("Content-Type"), path)
	}
}

func TestControlRefusesOtherSites(t *testing.T) {
	m := mock{mockserver.Start(t, mockserver.WithControl()), t, http.DefaultClient}
	first := m.Release()
	for _, header := range [][]string{{"Origin", "https://example.org"}, {"Origin", "null"},
		{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}} {
		assert.Equal(t, "403", m.do("POST", "/_mock/publish", "", header...).outcome(), header)
		a := m.get("/_mock/requests", header...)
		assert.Equal(t, "403", a.outcome(), header)
		assert.Empty(t, a.Header.Get("Access-Control-Allow-Origin"))
	}
	assert.Equal(t, first, m.Release())
	assert.Equal(t, "200", m.get("/_mock/", "Sec-Fetch-Site", "cross-site").outcome(), "a link to the page works")
	assert.Equal(t, "200", m.do("POST", "/_mock/publish", "", "Origin", strings.TrimSuffix(m.URL, "/v1")).outcome())

	for host, want := range map[string]int{"example.org:80": 403, "localhost:80": 200, "[::1]:80": 200,
		"host.docker.internal": 200} {
		req := m.request("GET", "/_mock/requests", "")
		req.Host = host // only the header: the connection is still to the mock
		resp, err := m.client.Do(req)
		require.NoError(t, err)
		resp.Body.Close()
		assert.Equal(t, want, resp.StatusCode, host)
	}
}

func TestControlSetsEveryCallersBucket(t *testing.T) {
	m := open(t, mockserver.WithControl(), mockserver.WithBucket(9, 0.001), mockserver.WithTrustedProxies(1))
	left := func(address string) string {
		return m.get("datasets", "X-Forwarded-For", address).Header.Get("RateLimit")
	}
	assert.Contains(t, left("192.0.2.1"), "r=8")
	assert.Equal(t, "200", m.do("PUT", "/_mock/tokens", `{"tokens":3}`, "X-Forwarded-For", "192.0.2.2").outcome())
	for _, address := range []string{"192.0.2.1", "192.0.2.2", "127.0.0.1"} {
		assert.Contains(t, left(address), "r=2", address)
	}
	m.control("POST", "reset", "")
	for _, address := range []string{"192.0.2.1", "192.0.2.2", "127.0.0.1"} {
		assert.Contains(t, left(address), "r=8", address)
	}
}

func TestControlLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := open(t, mockserver.WithControl(), mockserver.WithProfile(mockserver.Tiered))
		key, err := m.IssueKey(mockserver.Partner)
		require.NoError(t, err)
		link, err := m.SignURL("/datasets", 0)
		require.NoError(t, err)
		m.get(link)
		m.get("datasets?api_key=" + key + "&url=" + url.QueryEscape(link))
		m.get("datasets?a=100%;api%5Fkey=" + key + "%")
		m.get("areas?geography=constituency", "X-API-Key", key, "X-Request-Id", "mine")

		log := m.control("GET", "requests", "")
		assert.NotContains(t, string(log.body), key)
		assert.NotContains(t, string(log.body), link[strings.Index(link, "sig=")+4:])
		assert.Equal(t, "4 8", log.text("total")+" "+log.text("spent"))
		assert.Equal(t, []any{map[string]any{
			"time": "2000-01-01T00:00:00Z", "method": "GET", "path": "/v1/areas",
			"target": "/v1/areas?geography=constituency", "query": map[string]any{"geography": []any{"constituency"}},
			"status": 200.0, "outcome": "served", "cost": 5.0, "id": "mine", "caller": m.Requests()[3].Caller,
		}}, m.control("GET", "requests?last=1", "").list("requests"))

		m.control("DELETE", "requests", "")
		assert.Empty(t, m.control("GET", "requests", "").list("requests"))
	})
}

func TestControlStateHoldsTheLastMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := open(t, mockserver.WithControl(), mockserver.WithBucket(10, 2))
		m.get("datasets")
		m.get("nowhere")
		m.control("PUT", "tokens", `{"tokens":0}`)
		m.get("datasets")
		time.Sleep(2500 * time.Millisecond)

		state := m.control("GET", "state", "")
		assert.Equal(t, "5", state.text("bucket.tokens"))
		assert.Equal(t, []any{nil, 0.0, 2.0, 4.0}, state.list("buckets.0.lowest")[56:])
		assert.Equal(t, map[string]any{"served": 1.0, "refused": 1.0, "failed": 1.0}, state.at("seconds.57"))

		time.Sleep(time.Hour)
		state = m.control("GET", "state", "")
		quiet := map[string]any{"served": 0.0, "refused": 0.0, "failed": 0.0}
		assert.Equal(t, slices.Repeat([]any{quiet}, 60), state.list("seconds"))
		assert.Equal(t, slices.Repeat([]any{10.0}, 60), state.list("buckets.0.lowest"))
	})
}

func TestADrainLastsUntilARequestIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := open(t, mockserver.WithControl(), mockserver.WithWorkers(2), mockserver.WithTrustedProxies(1))
		m.control("POST", "drain", "")
		time.Sleep(time.Minute)
		assert.Equal(t, "[0 0]", m.control("GET", "state", "").text("buckets.*.tokens"))
		a := m.get("datasets", "X-Forwarded-For", "192.0.2.1") // a caller that it has not seen
		assert.Equal(t, "429 1", a.outcome()+" "+a.Header.Get("Retry-After"))

		time.Sleep(time.Second)
		for range 2 {
			assert.Contains(t, m.ok("datasets").Header.Get("RateLimit"), "r=9;", "each refills from the refusal")
		}
		for _, undo := range [][3]string{{"PUT", "tokens", `{"tokens":0}`}, {"POST", "reset", ""}} {
			m.control("POST", "drain", "")
			m.control(undo[0], undo[1], undo[2])
			time.Sleep(time.Second)
			m.ok("datasets")
		}
	})
	assert.Contains(t, open(t, mockserver.WithControl(), unlimited).post("/_mock/drain", "").text("detail"),
		"limiter is off")
}

func TestEachBucketHasItsOwnLevels(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := open(t, mockserver.WithControl(), mockserver.WithProfile(mockserver.Tiered), mockserver.WithWorkers(2))
		key, err := m.IssueKey(mockserver.Partner)
		require.NoError(t, err)
		m.get(smallExport, "X-API-Key", key)
		m.get("datasets", "X-API-Key", key)
		m.get(smallExport)
		time.Sleep(time.Second)

		state := m.control("GET", "state", "")
		assert.Equal(t, "[1 2 1 2]", state.text("buckets.*.worker"))
		assert.Equal(t, "[10 60 550 599]", state.text("buckets.*.lowest.58"))
		assert.Equal(t, "[11 60 560 600]", state.text("buckets.*.tokens"))
	})
}

func TestOnlyTheLatestBucketsAreCharted(t *testing.T) {
	m := open(t, mockserver.WithControl(), mockserver.WithTrustedProxies(1))
	for i := range 100 {
		m.get("themes", "X-Forwarded-For", fmt.Sprint("192.0.2.", i))
	}
	callers := m.control("GET", "state", "").list("buckets.*.caller")
	assert.Len(t, callers, 32)
	assert.Contains(t, callers, "192.0.2.99")
}

func TestReset(t *testing.T) {
	canned := func(route string) mockserver.Fixtures {
		return mockserver.Fixtures{Responses: []mockserver.ResponseFixture{{Route: route, Status: 418}}}
	}
	m := open(t, mockserver.WithControl(), mockserver.WithFixtures(canned("/measures")),
		mockserver.WithFaults(mockserver.Fault{Route: "/datasets", Status: 500, Chance: 0.5, Count: 4}))
	run := func() (outcomes []string) {
		for _, path := range append(strings.Fields(strings.Repeat("datasets ", 12)), "measures", "boundaries") {
			outcomes = append(outcomes, m.get(path).outcome())
		}
		return append(outcomes, m.Release())
	}
	first := run()
	assert.Subset(t, first, []string{"200", "418", "500"})

	published := m.control("POST", "publish", "").text("release")
	assert.Equal(t, published, m.Release())
	require.NoError(t, m.LoadFixtures(canned("/boundaries")))
	m.Inject(mockserver.Fault{Status: 502})
	require.NoError(t, m.Drain())

	m.control("POST", "reset", "")
	assert.Empty(t, m.Requests())
	assert.Equal(t, first, run())
	assert.NotEqual(t, published, m.Publish(), "a release id is not used for other data")
}

func TestCORS(t *testing.T) {
	const (
		allowed = "if-none-match, if-range, range, accept, content-type, x-request-id"
		exposed = "etag, link, content-encoding, content-location, content-range, accept-ranges, atlas-release, " +
			"x-request-id, ratelimit, ratelimit-policy, retry-after, deprecation, sunset"
	)
	m := open(t, mockserver.WithBucket(3, 0.001))
	ok := m.get("datasets")
	answers := []*answer{ok, m.get("datasets", "If-None-Match", ok.Header.Get("Etag")), m.get("nowhere"),
		m.get("datasets"), m.do("OPTIONS", "datasets", "")}
	for i, want := range []string{"200", "304", "404", "429", "204"} {
		assert.Equal(t, want, answers[i].outcome())
		assert.Equal(t, "*", answers[i].Header.Get("Access-Control-Allow-Origin"), want)
		assert.Equal(t, exposed, answers[i].Header.Get("Access-Control-Expose-Headers"), want)
		assert.Empty(t, answers[i].Header.Get("Access-Control-Allow-Credentials"), want)
	}
	preflight := answers[4].Header
	assert.Equal(t, "GET, HEAD, POST, OPTIONS", preflight.Get("Access-Control-Allow-Methods"))
	assert.Equal(t, allowed, preflight.Get("Access-Control-Allow-Headers"))
	assert.Equal(t, "86400", preflight.Get("Access-Control-Max-Age"))

	tiered := open(t, mockserver.WithProfile(mockserver.Tiered)).do("OPTIONS", "datasets", "")
	assert.Equal(t, allowed+", x-api-key, authorization", tiered.Header.Get("Access-Control-Allow-Headers"))
}
