package e2e

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	atlas "github.com/atlasgo/atlas-go"
)

// versionedServer counts the writes to any path, and answers a GET with the count.
// A write gets the given reply.
func versionedServer(written fakeReply) *fakeServer {
	version := 0
	return fakeFunc(func(_ int, req *http.Request) fakeReply {
		if req.Method != http.MethodGet {
			version++
			return written
		}
		return fakeReply{header: []string{"Cache-Control: public, max-age=600"}, body: fmt.Sprint(version)}
	})
}

// A faultyCache runs hooks before each use of a cache.
type faultyCache struct {
	atlas.Cache
	beforeGet func(key string)
	beforeSet func() (keep bool)
}

func (c *faultyCache) Get(key string) ([]byte, bool) {
	if c.beforeGet != nil {
		c.beforeGet(key)
	}
	return c.Cache.Get(key)
}

func (c *faultyCache) Set(key string, value []byte) {
	if c.beforeSet() {
		c.Cache.Set(key, value)
	}
}

func TestThePageAfterAFormIsTheNewOne(t *testing.T) {
	for _, action := range []string{"/page", "/form"} {
		transport := newTransport(t, versionedServer(fakeStatus(303, "Location: /v1/page")))
		assert.Equal(t, "1", fakeSend(t.Context(), transport, http.MethodPost, action, nil).body)
		assert.Equal(t, "2", fakeSend(t.Context(), transport, http.MethodPost, action, nil).body)
		assert.Equal(t, atlas.CacheHit, get(t.Context(), transport, "/page").cache, "a redirect has the same key")
	}
}

func TestWhatAWriteMakesOutOfDate(t *testing.T) {
	for name, c := range map[string]struct {
		url          string
		writer       []string
		reader       []string
		reply        fakeReply
		staysCurrent bool
	}{
		"its URL":              {url: "/x"},
		"for the anonymous":    {url: "/x", writer: []string{"X-API-Key: a"}},
		"for another key":      {url: "/x", writer: []string{"X-API-Key: a"}, reader: []string{"X-API-Key: b"}},
		"for a cookie":         {url: "/x", reader: []string{"Cookie: a=1"}},
		"however it is spelt":  {url: "http://API.invalid:80/v1/%78"},
		"its Location":         {url: "/y", reply: fakeStatus(201, "Location: x")},
		"its Content-Location": {url: "/y", reply: fakeStatus(200, "Content-Location: /v1/x")},
		"not another URL":      {url: "/x?y", staysCurrent: true},
		"not if it is refused": {url: "/x", reply: fakeStatus(403), staysCurrent: true},
		"not on another origin": {
			url: "http://other.invalid/y", reply: fakeStatus(201, "Location: "+fakeURL+"/x"), staysCurrent: true,
		},
	} {
		s, cache := versionedServer(c.reply), atlas.WithCache(atlas.NewMemoryCache(1<<20))
		writer, otherProcess := newTransport(t, s, cache), newTransport(t, s, cache)
		get(t.Context(), writer, "/x", c.reader...)
		fakeSend(t.Context(), writer, http.MethodPut, c.url, nil, c.writer...)
		assert.Equal(t, c.staysCurrent, get(t.Context(), otherProcess, "/x", c.reader...).body == "0", name)
		assert.Equal(t, atlas.CacheHit, get(t.Context(), writer, "/x", c.reader...).cache, name)
	}
}

func TestAWriteOutdatesTheGETInFlight(t *testing.T) {
	for _, cache := range []atlas.Cache{nil, atlas.NewMemoryCache(1 << 20)} {
		synctest.Test(t, func(t *testing.T) {
			keep := []string{"Cache-Control: max-age=600"}
			old := fakeReply{header: keep, body: "old", delay: 5 * time.Second}
			s := fakeScript(old, fakeStatus(204), fakeReply{header: keep, body: "new"})
			transport := newTransport(t, s, atlas.WithCache(cache))
			early := fakeLater(t.Context(), transport)
			fakeSend(t.Context(), transport, http.MethodPut, "/x", nil, "X-API-Key: a")
			assert.Equal(t, "new", get(t.Context(), transport, "/x").body)
			<-early
			assert.Equal(t, "new", get(t.Context(), transport, "/x").body)
		})
	}
}

func TestAWriteOutdatesTheAnswerBeingStored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sets atomic.Int64
		cache := &faultyCache{Cache: atlas.NewMemoryCache(1 << 20), beforeSet: func() bool {
			if sets.Add(1) == 1 {
				time.Sleep(time.Second)
			}
			return true
		}}
		transport := newTransport(t, versionedServer(fakeReply{}), atlas.WithCache(cache))
		early := fakeLater(t.Context(), transport)
		assert.Zero(t, fakeSend(t.Context(), transport, http.MethodPut, "/x", nil).took)
		<-early
		assert.Equal(t, "1", get(t.Context(), transport, "/x").body)
	})
}

func TestAWriteCountsEvenIfTheStoreIsFull(t *testing.T) {
	s, full := versionedServer(fakeReply{}), false
	hasRoom := func() bool { return !full }
	cache := atlas.WithCache(&faultyCache{Cache: atlas.NewMemoryCache(1 << 20), beforeSet: hasRoom})
	transport := newTransport(t, s, cache)
	get(t.Context(), transport, "/x")
	get(t.Context(), transport, "/x", "X-API-Key: b")
	full = true
	fakeSend(t.Context(), transport, http.MethodPut, "/x", nil, "X-API-Key: a")
	assert.Equal(t, "1", get(t.Context(), transport, "/x", "X-API-Key: b").body)
	assert.Equal(t, "1", get(t.Context(), newTransport(t, s, cache), "/x").body)
}
