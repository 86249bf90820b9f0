package mockserver_test

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/mockserver"
)

var tiered = mockserver.WithProfile(mockserver.Tiered)

func (m mock) key(tier string) string {
	m.t.Helper()
	key, err := m.IssueKey(tier)
	require.NoError(m.t, err)
	return key
}

func TestTierBounds(t *testing.T) {
	m := open(t, tiered)
	for _, c := range []struct {
		tier, key, budget string
		limit, page, side int
	}{
		{"public", "", "60", 50, 50, 5},
		{"partner", m.key("partner"), "600", 200, 100, 10},
		{"internal", m.key("internal"), "6000", 1000, 100, 0},
	} {
		get := func(format string, args ...any) *answer {
			return m.get(fmt.Sprintf(format, args...), "X-API-Key", c.key)
		}
		a := get("areas")
		assert.Len(t, a.list("data"), c.page)
		assert.Equal(t, c.budget, a.Header.Get("X-RateLimit-Limit"))
		assert.Empty(t, a.Header.Get("RateLimit-Policy"))
		assert.Len(t, get("areas?limit=%d", c.limit).list("data"), c.limit)

		a = get("areas?limit=%d", c.limit+1)
		assert.Equal(t, []any{"400 limit_exceeded", float64(c.limit), c.tier},
			[]any{a.outcome(), a.at("maximum"), a.at("tier")})

		const box = "areas:intersects?geography=localAuthority&limit=1&bbox="
		if c.side == 0 {
			assert.Equal(t, "200", get(box+"-180,-90,180,90").outcome())
			continue
		}
		assert.Equal(t, "200", get(box+"0,0,%d,%[1]d", c.side).outcome())
		a = get(box+"0,0,%d,%[1]d.01", c.side)
		assert.Equal(t, []any{"400 bbox_too_large", float64(c.side * c.side)}, []any{a.outcome(), a.at("maximum")})
	}
}

func TestTieredCosts(t *testing.T) {
	const tiles, box = "map-resources/ward/latest/tiles/", "areas:intersects?geography=ward"
	for target, want := range map[string]string{
		"boundaries":                 "200 for 1",
		"postcodes/N11AA":            "200 for 1",
		tiles + "16/32700/21800.mvt": "200 for 1",
		"data/turnout":               "200 for 5",
		"crosswalks/lsoa-2021-to-ward-2024/records?source=x": "200 for 5",
		box + "&bbox=0,51,0.1,51.1":                          "200 for 5",
		"lookups/named-location-members":                     "200 for 50",
		"areas?limit=51":                                     "400 limit_exceeded for 1",
		"areas?limit=x":                                      "400 for 1",
		box:                                                  "400 for 1",
		box + "&bbox=1,51,0,52":                              "400 for 1",
		box + "&bbox=0,89,1,91":                              "400 for 1",
		box + "&bbox=NaN,51,1,52":                            "400 for 1",
		tiles + "17/0/0.mvt":                                 "400 for 1",
		tiles + "2/4/0.mvt":                                  "400 for 1",
		"boundaries?url=https://example.org:443/a":           "200 for 1",
		"boundaries?url=http://example.org/a":                "400 url_not_allowed for 1",
		"boundaries?url=https://example.org:8443/":           "400 url_not_allowed for 1",
		"boundaries?url=https://example.org.example/":        "400 url_not_allowed for 1",
		"boundaries?url=https://example.org@a.example/":      "400 url_not_allowed for 1",
		"boundaries?api_key=x":                               "400 unknown_query_parameter for 1",
	} {
		m := open(t, tiered, mockserver.WithAllowedOrigins("https://example.org"))
		assert.Equal(t, want, fmt.Sprint(m.get(target).outcome(), " for ", m.Spent()), target)
	}
}

func TestCustomTiersAndCosts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := open(t, tiered, mockserver.WithBucket(9, 1), mockserver.WithCosts(mockserver.Costs{Page: 7}),
			mockserver.WithTiers(mockserver.Tier{Name: "gold", MaxLimit: 3, Capacity: 10, Refill: 2}))
		assert.Equal(t, "2", m.get("areas").Header.Get("X-RateLimit-Remaining"))

		key := m.key("gold")
		assert.Len(t, m.get("areas", "X-API-Key", key).list("data"), 3)
		assert.Equal(t, "3", m.get("areas", "X-API-Key", key).Header.Get("Retry-After"))
		require.NoError(t, m.SetTokens(7))
		assert.Equal(t, "200", m.get("areas", "X-API-Key", key).outcome())

		_, err := m.IssueKey("silver")
		assert.ErrorContains(t, err, "gold, internal, partner, public")
	})
}

func TestKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		m := open(t, tiered, mockserver.WithLogger(slog.New(slog.NewTextHandler(&log,
			&slog.HandlerOptions{Level: slog.LevelDebug}))))
		key, other := m.key("partner"), m.key("partner")
		assert.Regexp(t, `^[\w-]{43}$`, key)

		a := m.ok("boundaries")
		assert.Contains(t, a.Header.Get("Cache-Control"), "public")
		assert.Equal(t, "authorization, x-api-key", a.Header.Get("Vary"))

		m.get("boundaries", "X-API-Key", key)
		a = m.get("boundaries", "Authorization", "Bearer "+key)
		assert.Equal(t, "private, max-age=60", a.Header.Get("Cache-Control"))
		assert.Equal(t, "598", a.Header.Get("X-RateLimit-Remaining"))
		assert.Equal(t, "599", m.get("boundaries", "X-API-Key", other).Header.Get("X-RateLimit-Remaining"))

		m.get("nowhere?key="+key, "X-API-Key", key)
		assert.Regexp(t, `msg=rejected .* status=404 .*caller=caller:key-\w+`, log.String())

		require.NoError(t, m.RevokeKey(key))
		for i, header := range [][]string{{"X-API-Key", key}, {"X-API-Key", "guess"},
			{"Authorization", "Basic " + other}} {
			a = m.get("boundaries", header...)
			assert.Equal(t, "401 unknown_key", a.outcome())
			assert.Equal(t, fmt.Sprint(58-i), a.Header.Get("X-RateLimit-Remaining"), "the address pays")
		}
		require.NoError(t, m.Drain())
		assert.Equal(t, "429", m.get("boundaries", "X-API-Key", "guess").outcome())

		assert.NotContains(t, fmt.Sprint(log.String(), m.Requests()), key)
		assert.EqualError(t, m.RevokeKey("guess"), "no such key")
	})
}

func TestIdentityHook(t *testing.T) {
	m := open(t, tiered, mockserver.WithIdentity(func(r *http.Request) (*mockserver.Caller, error) {
		switch token := r.Header.Get("X-Token"); token {
		case "":
			return nil, nil
		case "bad":
			return nil, errors.New("bad token")
		default:
			return &mockserver.Caller{ID: "ada", Tier: token}, nil
		}
	}))
	assert.Equal(t, "6000", m.get("boundaries", "X-Token", "internal").Header.Get("X-RateLimit-Limit"))
	assert.Equal(t, "caller:ada", m.Requests()[0].Caller)
	assert.Equal(t, "600", m.get("boundaries", "X-API-Key", m.key("partner")).Header.Get("X-RateLimit-Limit"))
	assert.Equal(t, "401 unknown_key", m.get("boundaries", "X-Token", "bad").outcome())
	assert.Equal(t, "Unknown Tier", m.get("boundaries", "X-Token", "gold").at("title"))
}

func TestSignedLinks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := open(t, tiered, mockserver.WithSigningSecret([]byte("test secret")))
		link, err := m.SignURL("/boundaries", 0)
		require.NoError(t, err)

		expires, mac := time.Now().Unix()+3600, hmac.New(sha256.New, []byte("test secret"))
		fmt.Fprintf(mac, "/v1/boundaries:%d", expires)
		sig := base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
		assert.Equal(t, fmt.Sprintf("%s/boundaries?expires=%d&sig=%s", m.URL, expires, sig), link)

		time.Sleep(time.Hour)
		assert.Equal(t, "private, max-age=60", m.ok(link).Header.Get("Cache-Control"))
		assert.Equal(t, url.Values{"expires": {fmt.Sprint(expires)}, "sig": {"REDACTED"}}, m.Requests()[0].Query)
		time.Sleep(time.Second)
		assert.Equal(t, "403 link_expired", m.get(link).outcome())
		assert.Equal(t, "403 link_invalid", m.get(strings.Replace(link, "expires=", "expires=1", 1)).outcome())
		assert.Equal(t, "403 link_invalid", m.get(strings.Replace(link, "boundaries", "exports", 1)).outcome())
		assert.Equal(t, 4, m.Spent())
	})
}

func TestKeyFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "keys.json")
	openKeys := func() *mockserver.Keys {
		keys, err := mockserver.OpenKeys(path)
		require.NoError(t, err)
		return keys
	}
	m, admin := open(t, tiered, mockserver.WithKeys(openKeys())), openKeys()

	secret, key, err := admin.Issue("partner")
	require.NoError(t, err)
	assert.Equal(t, "200", m.get("boundaries", "X-API-Key", secret).outcome())
	saved, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.NotContains(t, string(saved), secret)
	assert.Contains(t, string(saved), sha([]byte(secret)))

	require.NoError(t, admin.Revoke(key.ID))
	assert.Equal(t, "401 unknown_key", m.get("boundaries", "X-API-Key", secret).outcome())

	var wg sync.WaitGroup
	for range 8 {
		keys := openKeys()
		wg.Go(func() {
			_, _, err := keys.Issue("internal")
			assert.NoError(t, err)
		})
	}
	wg.Wait()
	all, err := admin.List()
	require.NoError(t, err)
	assert.Len(t, all, 9, "no writer loses another's key")

	require.NoError(t, os.WriteFile(path, []byte(`{"version":2,"keys":{}}`), 0o600))
	_, err = mockserver.OpenKeys(path)
	assert.ErrorContains(t, err, "version 2 is newer")
}
