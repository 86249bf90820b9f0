package e2e

import (
	"cmp"
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/callopt"
)

// throughProxy returns a context like that of a call which a proxy passes on.
func throughProxy(ctx context.Context) context.Context {
	return callopt.With(ctx, callopt.Options{SharedCache: true})
}

func TestWhatASharedCacheGivesToAnotherCaller(t *testing.T) {
	const token = "Authorization: Bearer a"
	for _, c := range []struct {
		directives, request string
		reused              bool
	}{
		{directives: "max-age=60", reused: true},
		{directives: "max-age=0, s-maxage=60", reused: true},
		{directives: "max-age=60, private"},
		{directives: "max-age=60, s-maxage=0"},
		{directives: "max-age=0"},
		{directives: "max-age=60", request: token},
		{directives: "max-age=60, public", request: token, reused: true},
		{directives: "max-age=60, must-revalidate", request: token, reused: true},
		{directives: "s-maxage=60", request: token, reused: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := fakeScript(fakeReply{header: []string{"Cache-Control: " + c.directives}, delay: time.Second})
			transport := newTransport(t, s)
			read := func(int) fakeOutcome {
				return get(throughProxy(t.Context()), transport, "/x", cmp.Or(c.request, "Accept: */*"))
			}
			fakeCrowd(2, read)
			read(0)
			assert.Len(t, s.log(), map[bool]int{true: 1, false: 3}[c.reused], c)
		})
	}
}

func TestASharedCacheLeavesAPrivateOnesEntriesAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fakeScript(fakeStatus(200, "Cache-Control: private, max-age=60"), fakeStatus(502))
		transport := newTransport(t, s, atlas.WithStaleIfError(time.Hour))
		get(t.Context(), transport, "/x")
		assert.Equal(t, 502, get(throughProxy(t.Context()), transport, "/x").status)
		assert.Equal(t, atlas.CacheHit, get(t.Context(), transport, "/x").cache)
	})
}

func TestASharedCacheObeysProxyRevalidate(t *testing.T) {
	for _, directives := range []string{"max-age=1, proxy-revalidate", "s-maxage=1, max-age=1"} {
		synctest.Test(t, func(t *testing.T) {
			transport := newTransport(t, fakeResource("Cache-Control: "+directives))
			get(t.Context(), transport, "/x")
			time.Sleep(time.Minute)
			const lenient = "Cache-Control: max-stale"
			assert.Equal(t, atlas.CacheHit, get(t.Context(), transport, "/x", lenient).cache)
			assert.Equal(t, atlas.CacheMiss, get(throughProxy(t.Context()), transport, "/x", lenient).cache)
		})
	}
}
