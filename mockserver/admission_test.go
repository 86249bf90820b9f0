package mockserver_test

import (
	"context"
	"errors"
	"math"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/mockserver"
	"github.com/atlasgo/atlas-go/mockserver/limiter"
)

func TestBurstThenRefill(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := open(t)
		for i := 1; i <= 600; i++ {
			if a := m.ok("atlas-release"); i == 113 {
				assert.Equal(t, `"default";q=600;w=60`, a.Header.Get("RateLimit-Policy"))
				assert.Equal(t, `"default";r=487;t=12`, a.Header.Get("RateLimit"))
			}
		}
		a := m.get("atlas-release")
		assert.Equal(t, http.StatusTooManyRequests, a.StatusCode)
		assert.Equal(t, "Too Many Requests", a.at("title"))
		assert.Equal(t, "https://api.ukdataatlas.com/problems/too-many-requests", a.at("type"))
		for name, want := range map[string]string{
			"RateLimit": `"default";r=0;t=60`, "Retry-After": "1", "Cache-Control": "no-store",
			"Content-Type": "application/problem+json", "Atlas-Release": m.Release(),
		} {
			assert.Equal(t, want, a.Header.Get(name), name)
		}

		time.Sleep(100 * time.Millisecond)
		m.ok("atlas-release")
		assert.Equal(t, 601, m.Spent())
	})
}

func TestCosts(t *testing.T) {
	const point = "areas:contains?lng=-1.5&lat=53.8"
	for _, c := range []struct {
		method, target string
		status, tokens int
	}{
		{"GET", "boundaries", 200, 1},
		{"HEAD", "boundaries", 200, 1},
		{"GET", "nowhere", 404, 1},
		{"GET", "areas?limit=0", 400, 1},
		{"GET", "postcodes:batch", 405, 1},
		{"GET", "areas:intersects?bbox=0,51,0.1,51.1&geography=ward", 200, 10},
		{"GET", "areas:near", 400, 5},
		{"POST", "areas:validate", 400, 10},
		{"POST", "crosswalks/x:convert", 400, 10},
		{"GET", point, 200, 3},
		{"GET", point + "&geography=ward", 200, 1},
		{"GET", point + "&geography=ward&release=ward/latest", 200, 1},
		{"GET", point + "&geography=ward&release=2024-12-uk-bgc", 200, 1},
		{"GET", point + "&geography=ward,lsoa&geography=constituency&release=localAuthority/latest", 200, 4},
		{"GET", "postcodes/SW1A1AA", 200, 3},
		{"POST", "postcodes:batch", 200, 15},
		{"POST", "postcodes:batch?geography=ward", 200, 5},
		{"POST", "areas:containsBatch", 400, 10},
		{"POST", "areas:containsBatch?geography=ward,lsoa", 200, 20},
		{"GET", "areas?geogaphy=ward", 400, 0},
		{"OPTIONS", "areas", 204, 0},
		{"GET", "/healthz", 200, 0},
		{"GET", "/readyz", 200, 0},
		{"GET", "/metrics", 200, 0},
	} {
		m := open(t)
		a := m.do(c.method, c.target, `{"postcodes":["N11AA"],"points":["0,52"]}`, "Content-Type", "application/json")
		assert.Equal(t, c.status, a.StatusCode, c)
		assert.Equal(t, c.tokens, m.Spent(), c)
		assert.Equal(t, c.tokens > 0, a.Header.Get("RateLimit") != "", c)
	}
}

func TestCostIsCappedAtTheCapacity(t *testing.T) {
	m := open(t, mockserver.WithBucket(2, 1))
	m.ok("postcodes/SW1A1AA")
	assert.Equal(t, 2, m.Spent())
}

func TestLimiterOff(t *testing.T) {
	m := open(t, unlimited)
	require.NoError(t, m.Drain())
	assert.Empty(t, m.ok("boundaries").Header.Get("RateLimit-Policy"))
}

func TestOrderOfChecks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := open(t)
		target := func(length int) string {
			return "/v1/measures?q=" + strings.Repeat("x", length-len("/v1/measures?q="))
		}
		huge := strings.Repeat(" ", 8<<20+1)

		assert.Equal(t, "200", m.get(target(4096)).outcome())
		assert.Equal(t, "414", m.get(target(4097)).outcome())
		assert.Equal(t, "413", m.post("areas:validate", huge).outcome())
		assert.Equal(t, 12, m.Spent())

		require.NoError(t, m.Drain())
		a := m.get(target(5000) + "&thme=x")
		assert.Equal(t, "400 unknown_query_parameter", a.outcome())
		assert.Equal(t, []any{"thme", "theme"}, []any{a.at("parameter"), a.at("suggestion")})
		assert.Equal(t, "414", m.get(target(4097)).outcome())
		assert.Equal(t, "429", m.post("areas:validate", huge).outcome())
		assert.Equal(t, "429", m.get("nowhere").outcome())
		assert.Contains(t, string(m.ok("/metrics").body), "atlas_mock_tokens_spent_total 12\n")
	})
}

func TestSlotsQueueAndBusy(t *testing.T) {
	for latency, want := range map[time.Duration]map[int]int{
		time.Millisecond:       {200: 16 + 256, 503: 28},
		400 * time.Millisecond: {200: 3 * 16, 503: 252}, // three rounds start within the second
	} {
		synctest.Test(t, func(t *testing.T) {
			m := open(t, mockserver.WithFaults(mockserver.Fault{Latency: latency}))
			answers := make([]*answer, 300)
			var wg sync.WaitGroup
			for i := range answers {
				wg.Go(func() { answers[i] = m.get("atlas-release") })
			}
			synctest.Wait()
			m.ok("/healthz")
			wg.Wait()

			got := map[int]int{}
			for _, a := range answers {
				got[a.StatusCode]++
				if a.StatusCode == http.StatusServiceUnavailable {
					require.Equal(t, []any{"Server Busy", "1", "", true},
						[]any{a.at("title"), a.Header.Get("Retry-After"), a.Header.Get("RateLimit"), a.Close})
				}
			}
			assert.Equal(t, want, got)
			assert.Equal(t, want[200], m.Spent())
		})
	}
}

func TestWhoSharesABucket(t *testing.T) {
	one := mockserver.WithBucket(1, 1e-6)
	admitted := func(m mock, clients ...string) (n int) {
		for _, client := range clients {
			if m.get("boundaries", "X-Forwarded-For", client).StatusCode == http.StatusOK {
				n++
			}
		}
		return n
	}
	clients := []string{"2001:db8::1", "2001:db8::2", "192.0.2.1", "2001:db8::1"}
	assert.Equal(t, 1, admitted(open(t, one), clients...))
	assert.Equal(t, 2, admitted(open(t, one, mockserver.WithTrustedProxies(1)), clients...))
	assert.Equal(t, 3, admitted(open(t, one, mockserver.WithTrustedProxies(1), mockserver.WithMaxClients(1)),
		clients...))
	assert.Equal(t, 3, admitted(open(t, one, mockserver.WithWorkers(3)), clients...))
	assert.Equal(t, 1, admitted(open(t, one, mockserver.WithWorkers(3), mockserver.WithStore(limiter.NewMemory(0))),
		clients...))
}

func TestSetTokensReachesEveryWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := open(t, mockserver.WithWorkers(2))
		require.NoError(t, m.SetTokens(8))
		for _, want := range []string{"r=7", "r=7", "r=6"} {
			assert.Contains(t, m.ok("boundaries").Header.Get("RateLimit"), want+";")
		}
	})
}

type brokenStore struct{ limiter.Store }

func (brokenStore) Take(context.Context, string, limiter.Policy, int) (float64, bool, error) {
	return 0, false, errors.New("down")
}

func TestStoreDown(t *testing.T) {
	assert.Equal(t, "Limiter Unavailable", open(t, mockserver.WithStore(brokenStore{})).get("boundaries").at("title"))

	m := open(t, mockserver.WithStore(brokenStore{}), mockserver.WithFailOpen())
	m.ok("boundaries")
	assert.Zero(t, m.Spent())
}

func TestBadOptions(t *testing.T) {
	for want, opt := range map[string]mockserver.Option{
		"unknown profile":         mockserver.WithProfile("gold"),
		"capacity -1":             mockserver.WithBucket(-1, 1),
		"refill 0":                mockserver.WithBucket(1, 0),
		"refill +Inf":             mockserver.WithBucket(1, math.Inf(1)),
		"workers must":            mockserver.WithWorkers(0),
		"slots must":              mockserver.WithSlots(0, 0, 0),
		"store is nil":            mockserver.WithStore(nil),
		"no exports or lookups":   mockserver.WithDataDir(t.TempDir()),
		"need the tiered profile": mockserver.WithCosts(mockserver.Costs{}),
		"largest page":            mockserver.WithTiers(mockserver.Tier{Name: "gold"}),
		"not an origin":           mockserver.WithAllowedOrigins("example.org"),
		"it does nothing":         mockserver.WithFaults(mockserver.Fault{Route: "/areas"}),
		"only one of":             mockserver.WithFaults(mockserver.Fault{Status: 500, Reset: true}),
		"chance 2":                mockserver.WithFaults(mockserver.Fault{Status: 500, Chance: 2}),
	} {
		_, err := mockserver.New(opt)
		assert.ErrorContains(t, err, want)
	}
}
