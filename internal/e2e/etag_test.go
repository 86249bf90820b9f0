package e2e

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

// fakeResource answers "hello" with the header, and 304 to its own validators.
func fakeResource(header ...string) *fakeServer {
	return fakeFunc(func(_ int, req *http.Request) fakeReply {
		if req.Header.Get("If-None-Match") == `"a"` || req.Header.Get("If-Modified-Since") != "" {
			return fakeStatus(304, append(header, "Content-Length: 0")...)
		}
		return fakeReply{header: header, body: "hello"}
	})
}

func TestWhenTheCacheMayAnswer(t *testing.T) {
	const tag, minute = `ETag: "a"`, "Cache-Control: max-age=60"
	type lines = []string
	for name, c := range map[string]struct {
		response, first, second lines
		after                   int // seconds
		want                    atlas.CacheStatus
	}{
		"fresh":                  {response: lines{minute}, after: 59, want: atlas.CacheHit},
		"stale":                  {response: lines{minute, tag}, after: 60, want: atlas.CacheRevalidated},
		"stale with a date":      {response: lines{minute, "Last-Modified: Sat, 01 Jan 2000 00:00:00 GMT"}, after: 60, want: atlas.CacheRevalidated},
		"stale, no validator":    {response: lines{minute}, after: 60, want: atlas.CacheMiss},
		"aged by a proxy":        {response: lines{minute, tag, "Age: 50"}, after: 10, want: atlas.CacheRevalidated},
		"Expires, against Date":  {response: lines{"Date: Fri, 15 Jan 2027 08:00:00 GMT", "Expires: Fri, 15 Jan 2027 08:01:00 GMT", tag}, after: 61, want: atlas.CacheRevalidated},
		"Expires, still ahead":   {response: lines{"Date: Fri, 15 Jan 2027 08:00:00 GMT", "Expires: Fri, 15 Jan 2027 08:01:00 GMT"}, after: 59, want: atlas.CacheHit},
		"private":                {response: lines{"Cache-Control: private, MAX-AGE=60"}, want: atlas.CacheHit},
		"no-store":               {response: lines{minute + ", no-store", tag}, want: atlas.CacheMiss},
		"no-cache":               {response: lines{minute + ", no-cache", tag}, want: atlas.CacheRevalidated},
		"no lifetime":            {response: lines{tag}, want: atlas.CacheRevalidated},
		"asked with no-cache":    {response: lines{minute, tag}, second: lines{"Cache-Control: no-cache"}, want: atlas.CacheRevalidated},
		"asked with max-age":     {response: lines{minute, tag}, second: lines{"Cache-Control: max-age=5"}, after: 6, want: atlas.CacheRevalidated},
		"asked with no-store":    {response: lines{minute}, first: lines{"Cache-Control: no-store"}, want: atlas.CacheMiss},
		"asked with max-stale":   {response: lines{minute, tag}, second: lines{"Cache-Control: max-stale"}, after: 99, want: atlas.CacheHit},
		"must-revalidate":        {response: lines{minute + ", must-revalidate", tag}, second: lines{"Cache-Control: max-stale"}, after: 99, want: atlas.CacheRevalidated},
		"the same variant":       {response: lines{minute, "Vary: accept"}, first: lines{"Accept: a"}, second: lines{"Accept: a"}, want: atlas.CacheHit},
		"another variant":        {response: lines{minute, tag, "Vary: accept"}, first: lines{"Accept: a"}, second: lines{"Accept: b"}, want: atlas.CacheMiss},
		"Vary: *":                {response: lines{minute, "Vary: *"}, want: atlas.CacheMiss},
		"another key":            {response: lines{minute, tag}, first: lines{"X-API-Key: a"}, second: lines{"X-API-Key: b"}, want: atlas.CacheMiss},
		"no token":               {response: lines{minute, tag}, first: lines{"Authorization: Bearer a"}, want: atlas.CacheMiss},
		"another cookie":         {response: lines{minute}, first: lines{"Cookie: a=1"}, second: lines{"Cookie: a=2"}, want: atlas.CacheMiss},
		"another encoding":       {response: lines{minute}, first: lines{"Accept-Encoding: gzip"}, want: atlas.CacheMiss},
		"a range":                {response: lines{minute}, second: lines{"Range: bytes=0-"}, want: atlas.CacheBypass},
		"the caller's condition": {response: lines{minute}, second: lines{`If-None-Match: "b"`}, want: atlas.CacheBypass},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := fakeResource(c.response...)
				transport := newTransport(t, s)
				get(t.Context(), transport, "/x", c.first...)
				time.Sleep(time.Duration(c.after) * time.Second)
				o := get(t.Context(), transport, "/x", c.second...)
				assert.Equal(t, c.want, o.cache)
				assert.Equal(t, 200, o.status)
				assert.Equal(t, "hello", o.body)
				assert.Equal(t, c.want == atlas.CacheHit, len(s.log()) == 1)
			})
		})
	}
}

func TestTheCallersOwn304ReachesIt(t *testing.T) {
	transport := newTransport(t, fakeResource(`ETag: "a"`))
	get(t.Context(), transport, "/x")
	assert.Equal(t, 304, get(t.Context(), transport, "/x", `If-None-Match: "a"`).status)
}

func TestA304RenewsTheEntryButNotItsBytes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport := newTransport(t, fakeScript(
			fakeReply{header: []string{`ETag: "a"`, "Content-Length: 5", "Content-Type: text/plain", "X-Note: old"}, body: "hello"},
			fakeStatus(304, `ETag: "a"`, "Content-Length: 0", "Content-Encoding: gzip", "X-Note: new", "Cache-Control: max-age=60", `RateLimit: "d";r=7;t=9`),
		))
		get(t.Context(), transport, "/x")
		assert.Equal(t, `"d";r=7;t=9`, get(t.Context(), transport, "/x").header.Get("RateLimit"))
		assert.Equal(t, 7, transport.Stats().Budgets[0].Remaining, "a live 304 teaches the pacer")
		time.Sleep(5 * time.Second)
		o := get(t.Context(), transport, "/x")
		assert.Equal(t, "hello", o.body)
		assert.Equal(t, fakeHeader(`ETag: "a"`, "Content-Length: 5", "Content-Type: text/plain", "X-Note: new",
			"Cache-Control: max-age=60", "Age: 5", "Atlas-Cache: hit"), o.header)
	})
}

func TestA304ForAnotherTagIsNotBelieved(t *testing.T) {
	s := fakeScript(fakeReply{header: []string{`ETag: "a"`}, body: "old"}, fakeStatus(304, `ETag: "b"`), fakeReply{body: "new"})
	transport := newTransport(t, s)
	get(t.Context(), transport, "/x")
	assert.Equal(t, "new", get(t.Context(), transport, "/x").body)
	assert.Empty(t, s.log()[2].Header.Get("If-None-Match"))
}

func TestAHitNeitherWaitsNorTeachesThePacer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport := newTransport(t, fakeScript(fakeStatus(200, "Cache-Control: max-age=300", `RateLimit: "d";r=0;t=20`)))
		get(t.Context(), transport, "/x")
		assert.Zero(t, get(t.Context(), transport, "/x").took)
		time.Sleep(21 * time.Second)
		assert.Empty(t, get(t.Context(), transport, "/x").header.Get("RateLimit"))
		assert.Zero(t, get(t.Context(), transport, "/y").took)
	})
}

func TestAServerErrorKeepsTheStaleEntry(t *testing.T) {
	for _, status := range []int{500, 501, 507, 599} {
		failure := fakeStatus(status, "Cache-Control: max-age=60")
		s := fakeScript(fakeReply{header: []string{`ETag: "a"`}, body: "hello"}, failure, fakeStatus(304))
		transport := newTransport(t, s, atlas.WithRetries(0))
		get(t.Context(), transport, "/x")
		assert.Equal(t, status, get(t.Context(), transport, "/x").status)
		assert.Equal(t, "hello", get(t.Context(), transport, "/x").body, status)
	}
}

func TestOnlyIfCachedNeverSends(t *testing.T) {
	s := fakeResource("Cache-Control: max-age=60")
	transport := newTransport(t, s)
	get(t.Context(), transport, "/x")
	const only = "Cache-Control: only-if-cached"
	assert.Equal(t, "hello", get(t.Context(), transport, "/x", only).body)
	for _, o := range []fakeOutcome{
		get(t.Context(), transport, "/y", only),
		get(t.Context(), transport, "/x", only, "Range: bytes=0-1"),
		get(t.Context(), transport, "/x", only, `If-None-Match: "a"`),
		get(t.Context(), transport, "/x", only+", no-store"),
		fakeSend(t.Context(), transport, http.MethodHead, "/x", nil, only),
		fakeSend(t.Context(), transport, http.MethodPost, "/x", strings.NewReader("data"), only),
	} {
		assert.Equal(t, http.StatusGatewayTimeout, o.status)
	}
	assert.Len(t, s.log(), 1)
	assert.Zero(t, transport.Stats().Failed)
}

func TestABodyCutShortIsAnErrorAndIsNotKept(t *testing.T) {
	cut := io.NopCloser(io.MultiReader(strings.NewReader("hel"), iotest.ErrReader(io.ErrUnexpectedEOF)))
	transport := newTransport(t, fakeScript(fakeReply{header: []string{"Cache-Control: max-age=60"}, stream: cut}, fakeReply{body: "hello"}))
	require.ErrorIs(t, get(t.Context(), transport, "/x").err, io.ErrUnexpectedEOF)
	assert.Equal(t, "hello", get(t.Context(), transport, "/x").body)
}

type fakeEndless struct{ read int }

func (e *fakeEndless) Read(p []byte) (int, error) {
	if e.read > 100<<20 {
		return 0, errors.New("read far beyond the caller")
	}
	for i := 0; i < len(p); i += 1000 {
		p[i] = 'x'
	}
	e.read += len(p)
	return len(p), nil
}

func TestAnEndlessBodyStreams(t *testing.T) {
	endless := new(fakeEndless)
	s := fakeScript(fakeReply{header: []string{"Cache-Control: max-age=60"}, stream: io.NopCloser(endless)}, fakeStatus(204))
	transport := newTransport(t, s)
	resp, err := (&http.Client{Transport: transport}).Get(fakeURL + "/x")
	require.NoError(t, err)
	_, err = io.CopyN(io.Discard, resp.Body, 20<<20)
	require.NoError(t, err)
	resp.Body.Close()
	assert.Equal(t, 20<<20, endless.read)
	assert.Zero(t, s.count(0), "bodies left open")
	assert.Equal(t, 204, get(t.Context(), transport, "/x").status)
}

func TestTheMemoryCacheForgetsWhatWasUsedLongestAgo(t *testing.T) {
	cache := atlas.NewMemoryCache(3500)
	for _, key := range []string{"a", "b", "c"} {
		cache.Set(key, make([]byte, 1000))
	}
	cache.Get("a")
	cache.Set("d", make([]byte, 1000))
	cache.Set("huge", make([]byte, 4000))
	for key, want := range map[string]bool{"a": true, "b": false, "c": true, "d": true, "huge": false} {
		_, kept := cache.Get(key)
		assert.Equal(t, want, kept, key)
	}
}

// fakeReleases serves whichever release the pointer names.
func fakeReleases(release *string) *fakeServer {
	return fakeFunc(func(_ int, req *http.Request) fakeReply {
		header := []string{"Cache-Control: max-age=300, must-revalidate", "Atlas-Release: " + *release, `ETag: "` + *release + `"`}
		if strings.HasSuffix(req.URL.Path, "/slow") {
			return fakeReply{header: header, delay: 5 * time.Second}
		}
		if req.Header.Get("If-None-Match") == `"`+*release+`"` {
			return fakeReply{status: 304, header: header, delay: time.Millisecond}
		}
		return fakeReply{header: header, body: *release, delay: time.Millisecond}
	})
}

func TestANewReleaseMakesOlderEntriesStale(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := "one"
		s, cache := fakeReleases(&release), atlas.WithCache(atlas.NewMemoryCache(1<<20))
		transport := newTransport(t, s, cache)
		get(t.Context(), transport, "/a")
		get(t.Context(), transport, "/b")
		go get(t.Context(), transport, "/slow")
		synctest.Wait()

		release = "two"
		assert.Equal(t, "one", get(t.Context(), transport, "/a").body, "nothing has said so yet")
		get(t.Context(), transport, "/c")
		time.Sleep(10 * time.Second) // a late answer from release one changes nothing
		assert.Equal(t, "two", get(t.Context(), transport, "/a").body)
		assert.Equal(t, atlas.CacheHit, get(t.Context(), transport, "/c").cache)
		assert.Equal(t, "two", get(t.Context(), newTransport(t, s, cache), "/b").body, "a later process knows too")
	})
}

func TestReleaseRenewalRenewsEveryEntryForOneToken(t *testing.T) {
	const entries = 1000
	synctest.Test(t, func(t *testing.T) {
		release := "one"
		s, cache := fakeReleases(&release), atlas.WithCache(atlas.NewMemoryCache(1<<20))
		readAll := func(opts ...atlas.Option) (sent int64) {
			time.Sleep(time.Hour)
			transport := newTransport(t, s, append(opts, cache)...)
			for _, o := range fakeCrowd(entries, func(i int) fakeOutcome { return get(t.Context(), transport, fmt.Sprint("/x/", i)) }) {
				require.Equal(t, release, o.body)
			}
			return transport.Stats().Sent
		}
		readAll()
		assert.EqualValues(t, entries, readAll())
		assert.EqualValues(t, 1, readAll(atlas.WithReleaseRenewal()))
		release = "two"
		assert.EqualValues(t, entries, readAll(atlas.WithReleaseRenewal()))
	})
}

func TestCredentialsAreToldApartHoweverTheyAreSpelt(t *testing.T) {
	transport := newTransport(t, fakeResource("Cache-Control: max-age=60"))
	for _, header := range []http.Header{{}, {"X-API-Key": {"a"}}, {"X-API-Key": {"b"}}, {"Cookie": {"x=1", "s=a"}}, {"Cookie": {"x=1", "s=b"}}} {
		req, err := http.NewRequest(http.MethodGet, fakeURL, nil)
		require.NoError(t, err)
		req.Header = header
		resp, err := transport.RoundTrip(req)
		require.NoError(t, err)
		resp.Body.Close()
		assert.EqualValues(t, atlas.CacheMiss, resp.Header.Get(atlas.CacheStatusHeader), header)
	}
}

func TestAForegroundCallDoesNotWaitOnABackgroundRenewal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := "one"
		transport := newTransport(t, fakeReleases(&release), atlas.WithReleaseRenewal())
		get(t.Context(), transport, "/slow")
		get(t.Context(), transport, "/x")
		time.Sleep(time.Hour)
		go get(atlas.ContextWithPriority(t.Context(), atlas.Background), transport, "/slow")
		synctest.Wait()
		assert.Less(t, get(t.Context(), transport, "/x").took, time.Second)
		time.Sleep(time.Minute)
	})
}
