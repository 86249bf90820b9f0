package httpcache_test

import (
	"crypto/sha256"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/atlasgo/atlas-go/internal/httpcache"
)

// The first release gave every entry the variant that only a public one has now.
func TestOnlyAPublicEntryOfTheFirstReleaseIsUsed(t *testing.T) {
	keyed := sha256.Sum256([]byte("x-api-key:k\n"))
	for name, c := range map[string]struct {
		directives, vary, variant string
		request                   http.Header
		used                      bool
	}{
		"public":                  {"public", "accept-encoding", "", http.Header{"User-Agent": {"atlas-go"}}, true},
		"private to a key":        {"private", "x-api-key", string(keyed[:]), http.Header{"X-Api-Key": {"k"}}, false},
		"private to a key unseen": {"private", "authorization, x-api-key", "", nil, false},
		"private to who knows":    {"private", "", "", nil, false},
		"not said to be public":   {"max-age=60", "", "", nil, false},
	} {
		store := httpcache.NewMemory(1 << 20)
		header := http.Header{"Cache-Control": {c.directives}, "Vary": {c.vary}}
		store.Set("key", httpcache.Entry{Status: 200, Header: header, Variant: c.variant}.EncodeHead(0))
		assert.Equal(t, c.used, httpcache.Find(store, "key", c.request).Found(), name)
	}
}

func TestWhichStatusesAreStored(t *testing.T) {
	for status, want := range map[int][2]bool{ // with a lifetime, and with only a validator
		200: {true, true}, 404: {true, true}, 302: {true, false}, 400: {true, false}, 500: {true, false}, 599: {true, false},
		101: {}, 206: {}, 304: {}, 429: {}, 511: {},
	} {
		storable := func(name, value string) bool {
			resp := &http.Response{StatusCode: status, Header: http.Header{name: {value}}}
			return httpcache.Storable(resp, httpcache.ParseDirectives(nil))
		}
		assert.Equal(t, want, [2]bool{storable("Cache-Control", "max-age=60"), storable("Etag", `"a"`)}, status)
	}
}

func TestOnlyAWellFormedExpiresGivesALifetime(t *testing.T) {
	const good = "Fri, 15 Jan 2027 09:00:00 GMT"
	fresh := func(expires ...string) bool {
		header := http.Header{"Date": {"Fri, 15 Jan 2027 08:00:00 GMT"}, "Expires": expires}
		return httpcache.Entry{Header: header}.Fresh(0, httpcache.ParseDirectives(nil))
	}
	for _, date := range []string{good, "Friday, 15-Jan-27 09:00:00 GMT", "Fri Jan 15 09:00:00 2027", "Mon Feb  1 09:00:00 2027", "FRI, 15 JAN 2027 09:00:00 GMT"} {
		assert.True(t, fresh(date), date)
	}
	for _, date := range []string{"0", "", "Fri, 15 Jan 2027 9:00:00 GMT", "Fri, 15 Jan 2027 09:00:00.5 GMT", "Friday, 15-Jan-27 09:00:00 EST", good + ", " + good} {
		assert.False(t, fresh(date), date)
	}
	assert.False(t, fresh(good, good))
}

// The keys are those that earlier releases stored their entries under.
func TestTheKeysOfVersion1(t *testing.T) {
	for want, header := range map[string]http.Header{
		"5baccdf5c270d5b2239373cf6d949d876c90ab7f6b88fbd1cb452f48d29642a7": nil,
		"4a5b67e713bf2a9b1e81c84419793d1b1a51e5c80dc47a2604691f4e3bfcff6d": {"X-Api-Key": {"k"}},
	} {
		req := httptest.NewRequest(http.MethodGet, "https://api.invalid/v1/measures?q=a%20b", nil)
		req.Header = header
		assert.Equal(t, want, httpcache.Version("").Key(req))
		req.Host = "" // as after a redirect
		assert.Equal(t, want, httpcache.Version("").Key(req))
	}
}
