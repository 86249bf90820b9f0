//go:build !race

package mockserver_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/internal/redistest"
	"github.com/atlasgo/atlas-go/mockserver"
	"github.com/atlasgo/atlas-go/redisstore"
)

func TestInABrowser(t *testing.T) {
	b := startBrowser(t)
	for name, test := range map[string]func(*testing.T, *browser){
		"the buttons work":                   testButtons,
		"faults are added and removed":       testFaultForm,
		"each bucket has a line":             testBucketLines,
		"Redis goes down and comes back":     testRedisOutage,
		"requests are shown as they went":    testRequestRows,
		"a restart clears the notices":       testRestart,
		"the list of routes costs one token": testDocsPage,
		"another origin can read the API":    testAnotherOriginReads,
		"another origin cannot control it":   testAnotherOriginCannotControl,
	} {
		t.Run(name, func(t *testing.T) {
			b.t = t
			b.resize(1100, 900)
			test(t, b)
		})
	}
}

// controlled returns a mock on loopback that has the live page.
func controlled(t *testing.T, opts ...mockserver.Option) mock {
	return mock{Server: mockserver.Start(t, append(opts, mockserver.WithControl())...), t: t,
		client: http.DefaultClient}
}

var neverRefills = mockserver.WithBucket(20, 0.001)

func (m mock) livePage() string { return strings.TrimSuffix(m.URL, "/v1") + "/_mock/" }

func testButtons(t *testing.T, b *browser) {
	m := controlled(t, mockserver.WithWorkers(2), mockserver.WithBucket(20, 1e6)) // full again within a millisecond
	first := m.Release()
	m.ok("datasets")
	b.visit(m.livePage())

	b.click("#drain")
	b.waitForText("#limiter", "Held empty until a request is refused")
	b.waitForText("#buckets", "worker 2: 0 of 20")
	assert.Equal(t, "429", m.get("datasets").outcome())
	b.waitFor(`/In the last minute.*1.served.*1.refused/s.test(counts.innerText)`)
	b.waitForText("#totals", "of 2 since the start")
	b.waitFor(`document.querySelectorAll("#traffic rect.served, #traffic rect.refused").length === 2`)
	b.waitFor(`document.querySelector("#level path").getBBox().height > 100`)
	m.ok("datasets")

	b.click("#publish")
	b.waitForText("#notice", "published")
	assert.NotEqual(t, first, m.Release())
	b.waitForText("#release", m.Release()[:16])
	assert.Len(t, m.Requests(), 3, "the page's own requests are not logged")

	b.click("#reset")
	b.waitForText("#totals", "None yet")
	assert.Equal(t, first, m.Release())
	assert.Equal(t, true,
		b.eval(`performance.getEntriesByType("resource").every(r => r.name.startsWith(location.href))`))
}

func testFaultForm(t *testing.T, b *browser) {
	m := controlled(t)
	m.Inject(mockserver.Fault{Route: "/themes", Status: 500})
	b.resize(390, 600)
	b.visit(m.livePage())
	b.waitForText("#faults", "route=/themes")

	b.fill("[name=route]", "/measures/")
	b.click("#add")
	b.waitForText("#fault output", "did you mean /measures?")
	b.waitFor(`(box => box.top >= 0 && box.bottom <= innerHeight + 1)(
		document.querySelector("#fault output").getBoundingClientRect())`)

	b.fill("[name=route]", "/measures")
	b.fill("[name=count]", "2")
	b.clickTimes("#add", 2, func() { b.waitForText("#faults", "route=/measures") })
	assert.Equal(t, "429", m.get("measures").outcome())
	b.waitForText("#faults", "applied to 1")
	assert.Len(t, m.control("GET", "state", "").list("faults"), 2)

	b.clickTimes("#faults button", 2, func() { b.waitFor(`!faults.innerText.includes("/themes")`) })
	assert.Equal(t, "200", m.get("themes").outcome())
	b.waitForText("#requests", "/v1/themes")
	assert.Len(t, m.control("GET", "state", "").list("faults"), 1)
	b.click("#clear")
	b.waitForText("#fault output", "cleared")
	assert.Equal(t, "200", m.get("measures").outcome())
}

func testBucketLines(t *testing.T, b *browser) {
	partner := mockserver.Tier{Name: mockserver.Partner, MaxLimit: 200, Capacity: 600, Refill: 0.001}
	m := controlled(t, mockserver.WithProfile(mockserver.Tiered), mockserver.WithWorkers(2),
		mockserver.WithTiers(partner), neverRefills)
	key, err := m.IssueKey(mockserver.Partner)
	require.NoError(t, err)
	m.get(smallExport, "X-API-Key", key)
	m.get("datasets", "X-API-Key", key)
	m.get("datasets")
	b.visit(m.livePage())
	caller := m.Requests()[0].Caller
	for _, line := range []string{
		"127.0.0.1, worker 1: 19 of 20", "127.0.0.1, worker 2: 20 of 20",
		caller + ", worker 1: 550 of 600", caller + ", worker 2: 599 of 600",
	} {
		b.waitForText("#buckets", line)
	}
	b.waitFor(`new Set([...level.querySelectorAll("path")].map(p => getComputedStyle(p).stroke)).size === 4`)
	b.waitFor(`level.textContent.includes("100%%")`)
}

func testRedisOutage(t *testing.T, b *browser) {
	server := redistest.Start(t)
	client := redis.NewClient(&redis.Options{Addr: server.Addr, MaxRetries: -1, DialerRetries: 1})
	t.Cleanup(func() { client.Close() })
	m := controlled(t, mockserver.WithStore(redisstore.NewBuckets(client)), mockserver.WithWorkers(2), neverRefills)
	m.ok("datasets")
	m.ok("datasets")
	b.visit(m.livePage())
	b.waitForText("#buckets", "127.0.0.1: 18 of 20") // one line, as the workers share the bucket

	server.Stop()
	assert.Equal(t, "503", m.get("datasets").outcome())
	b.waitForText("#limiter", "did not answer")
	b.waitForText("#buckets", "127.0.0.1: ? of 20")
	b.click("#drain")
	b.waitForText("#notice", "could not be set")

	server.Restart()
	m.ok("datasets")
	b.waitForText("#buckets", "127.0.0.1: 19 of 20")
	b.waitForText("#limiter", "Lowest level")
}

func testRequestRows(t *testing.T, b *browser) {
	const markup = `"'><i/id=injected>`
	m := controlled(t)
	m.Inject(mockserver.Fault{Route: "/datasets/\u202e<i>", Reset: true})
	m.Inject(mockserver.Fault{Route: "/themes", Body: mockserver.Corrupt})
	m.ok("themes")
	sent := []string{"places?q=100%", "places?q=a%26b&limit=1", "places?q=" + markup, "places?q=" +
		strings.Repeat("w", 150)}
	for _, target := range append(sent, "places?q=\u202eabc") {
		m.get(target)
	}
	b.resize(390, 800)
	b.visit(m.livePage())
	for _, target := range append(sent, "places?q=%E2%80%AEabc") {
		b.waitForText("#requests", "/v1/"+target)
	}
	b.waitForText("#requests tr:last-child", "Fault: body=corrupt")
	b.waitForText("#requests tr:last-child strong.failed", "200")
	b.waitForText("#faults", "/datasets/%E2%80%AE")
	b.fill("[name=latency]", markup)
	b.click("#add")
	b.waitForText("#fault output", "<i/id=injected>")
	assert.Equal(t, false, b.eval(`document.querySelector("i") !== null`))
	assert.Equal(t, true, b.eval(`[...document.querySelectorAll("td, li, output")].every(
		e => e.getBoundingClientRect().right <= innerWidth && e.scrollWidth <= e.clientWidth)`), "nothing is cut off")
}

func testRestart(t *testing.T, b *browser) {
	var running atomic.Pointer[mockserver.Server]
	running.Store(open(t, mockserver.WithControl()).Server)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		running.Load().ServeHTTP(w, r)
	}))
	t.Cleanup(site.Close)
	b.visit(site.URL + "/_mock/")
	b.waitForText("#profile", "atlas")
	b.fill("[name=route]", "measures")
	b.click("#add")
	b.waitForText("#fault output", "does not begin with /")

	running.Store(open(t, mockserver.WithControl()).Server)
	b.waitFor(`document.querySelector("#fault output").innerText === ""`)
	site.Close()
	b.waitFor(`!offline.hidden`)
}

func testDocsPage(t *testing.T, b *browser) {
	m := controlled(t)
	b.resize(390, 800)
	b.visit(m.URL + "/docs")
	assert.Equal(t, true, b.eval(`document.documentElement.scrollWidth <= innerWidth`))
	assert.Equal(t, 204.0, b.eval(`fetch("/favicon.ico").then(r => r.status)`))
	assert.Len(t, m.Requests(), 1)
}

// visitAnotherOrigin opens an empty page on another port.
func visitAnotherOrigin(t *testing.T, b *browser) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<!doctype html><title>App</title>")
	}))
	t.Cleanup(site.Close)
	b.visit(site.URL + "/")
}

func testAnotherOriginReads(t *testing.T, b *browser) {
	m := controlled(t, neverRefills)
	visitAnotherOrigin(t, b)
	fetch := func(url, options, header string) any {
		return b.eval(`fetch(%q, %s).then(r => r.status + " " + r.headers.get(%q), () => "blocked")`, url, options,
			header)
	}
	assert.Regexp(t, `^200 "default";r=19;t=\d+$`, fetch(m.URL+"/datasets", `{}`, "RateLimit"))

	// This POST needs a preflight, which must not use the fault up.
	const post = `{method: "POST", headers: {"Content-Type": "application/json"}, body: '{"postcodes": ["M1 1AE"]}'}`
	m.Inject(mockserver.Fault{Status: 429, RetryAfter: 7 * time.Second, Count: 1})
	assert.Equal(t, "429 7", fetch(m.URL+"/postcodes:batch", post, "Retry-After"))
	assert.Regexp(t, `^200 "default";r=4;`, fetch(m.URL+"/postcodes:batch", post, "RateLimit"))

	tiered := mockserver.Start(t, mockserver.WithProfile(mockserver.Tiered))
	key, err := tiered.IssueKey(mockserver.Partner)
	require.NoError(t, err)
	withKey := fmt.Sprintf(`{headers: {"X-API-Key": %q}}`, key)
	assert.Equal(t, "200 600", fetch(tiered.URL+"/datasets", withKey, "X-RateLimit-Limit"))
	assert.Equal(t, "blocked", fetch(m.URL+"/measures", withKey, "RateLimit"),
		"the public service allows no key header")
}

func testAnotherOriginCannotControl(t *testing.T, b *browser) {
	m := controlled(t)
	visitAnotherOrigin(t, b)
	first := m.Release()
	assert.Equal(t, "opaque", b.eval(`fetch(%q, {method: "POST", mode: "no-cors"}).then(r => r.type)`,
		m.livePage()+"publish"))
	assert.Equal(t, first, m.Release())
	assert.Equal(t, "blocked", b.eval(`fetch(%q).then(r => r.status, () => "blocked")`, m.livePage()+"requests"))
}
