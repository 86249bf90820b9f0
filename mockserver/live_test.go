//go:build !race

package mockserver_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/mockserver"
)

func TestInABrowser(t *testing.T) {
	b := startBrowser(t)
	for name, test := range map[string]func(*testing.T, *browser, mock){
		"the buttons work":                 testButtons,
		"text from requests stays text":    testTextStaysText,
		"another origin can read the API":  testAnotherOriginReads,
		"another origin cannot control it": testAnotherOriginCannotControl,
	} {
		t.Run(name, func(t *testing.T) {
			b.t = t
			test(t, b, mock{mockserver.Start(t, mockserver.WithControl(), mockserver.WithBucket(20, 0.001)), t, http.DefaultClient})
		})
	}
}

func (m mock) livePage() string { return strings.TrimSuffix(m.URL, "/v1") + "/_mock/" }

func testButtons(t *testing.T, b *browser, m mock) {
	first := m.Release()
	m.ok("datasets")
	b.visit(m.livePage())
	b.waitForText("#tokens", "19")

	b.click("#drain")
	b.waitForText("#notice", "emptied")
	assert.Equal(t, "429", m.get("datasets").outcome())
	b.waitForText("#refused", "1")
	b.waitFor(`document.querySelectorAll("#traffic rect.served, #traffic rect.refused").length === 2`)
	b.waitFor(`document.querySelector("#level polyline").getBBox().height > 100`)

	b.click("#publish")
	b.waitForText("#notice", "published")
	assert.NotEqual(t, first, m.Release())
	b.waitForText("#release", m.Release()[:16])

	b.click("#reset")
	b.waitForText("#totals", "None yet")
	assert.Equal(t, first, m.Release())

	b.fill("[name=route]", "measures")
	b.click("#add")
	b.waitForText("#notice", "does not begin with /")
	b.fill("[name=route]", "/measures")
	b.fill("[name=count]", "2")
	b.click("#add")
	b.waitForText("#faults", "route=/measures")
	assert.Equal(t, "200", m.get("datasets").outcome())
	assert.Equal(t, "429", m.get("measures").outcome())
	b.waitForText("#faults", "applied to 1")
	b.click("#clear")
	b.waitForText("#notice", "cleared")
	assert.Equal(t, "200", m.get("measures").outcome())

	assert.Equal(t, true, b.eval(`performance.getEntriesByType("resource").every(r => r.name.startsWith(location.href))`))
	assert.Len(t, m.Requests(), 3, "the page's own requests are not logged")
}

func testTextStaysText(t *testing.T, b *browser, m mock) {
	const markup = `"'><i id=injected>`
	m.get("path" + url.PathEscape(markup) + "?" + url.Values{"name" + markup: {"value" + markup}}.Encode())
	m.Inject(mockserver.Fault{Route: "/fault" + markup, Reset: true})
	b.visit(m.livePage())
	b.waitForText("#requests", fmt.Sprintf("/v1/path%[1]s?name%[1]s=value%[1]s", markup))
	b.waitForText("#faults", "/fault"+markup)
	b.fill("[name=latency]", "<i id=injected>")
	b.click("#add")
	b.waitForText("#notice", "<i id=injected>")
	assert.Equal(t, false, b.eval(`document.getElementById("injected") !== null`))
}

// visitAnotherOrigin opens an empty page on another port.
func visitAnotherOrigin(t *testing.T, b *browser) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!doctype html><title>App</title>") }))
	t.Cleanup(site.Close)
	b.visit(site.URL + "/")
}

func testAnotherOriginReads(t *testing.T, b *browser, m mock) {
	visitAnotherOrigin(t, b)
	fetch := func(url, options, header string) any {
		return b.eval(`fetch(%q, %s).then(r => r.status + " " + r.headers.get(%q), () => "blocked")`, url, options, header)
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
	assert.Equal(t, "blocked", fetch(m.URL+"/measures", withKey, "RateLimit"), "the public service allows no key header")
}

func testAnotherOriginCannotControl(t *testing.T, b *browser, m mock) {
	visitAnotherOrigin(t, b)
	first := m.Release()
	assert.Equal(t, "opaque", b.eval(`fetch(%q, {method: "POST", mode: "no-cors"}).then(r => r.type)`, m.livePage()+"publish"))
	assert.Equal(t, first, m.Release())
	assert.Equal(t, "blocked", b.eval(`fetch(%q).then(r => r.status, () => "blocked")`, m.livePage()+"requests"))
}
