package e2e

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

// The model: a crowd of users read and write two resources, through redirects,
// outages and a slow or forgetful store. Every answer is checked against what
// the server really said, and when.

func TestTheCacheAgainstItsModel(t *testing.T) {
	seeds := uint64(80)
	if os.Getenv("ATLAS_LONG_TESTS") != "" {
		seeds = 2000
	}
	seen := map[atlas.CacheStatus]int{}
	for seed := range seeds {
		synctest.Test(t, func(t *testing.T) { newCacheModel(t, seed, seen).run() })
	}
	saved := []atlas.CacheStatus{atlas.CacheHit, atlas.CacheShared, atlas.CacheRevalidated, atlas.CacheStale}
	for _, status := range saved {
		assert.Greater(t, seen[status], int(seeds/10), "too few answers were %s to show anything", status)
	}
}

type cacheModel struct {
	t     *testing.T
	seed  uint64
	start time.Time

	mu        sync.Mutex // guards all below
	random    *rand.Rand
	resources map[string]*modelResource // by path
	outage    [2]time.Duration          // its start and end
	replies   []fakeReply               // by serial number
	given     map[int]bool              // the serial numbers that a caller has had
	seen      map[atlas.CacheStatus]int
}

type modelResource struct {
	audience, lifetime string // its Cache-Control
	header             []string
	version            int // at the server
	written            int // the latest version whose write has ended
}

func newCacheModel(t *testing.T, seed uint64, seen map[atlas.CacheStatus]int) *cacheModel {
	m := &cacheModel{
		t: t, seed: seed, start: time.Now(), random: rand.New(rand.NewPCG(seed, 0)),
		resources: map[string]*modelResource{}, given: map[int]bool{}, seen: seen,
	}
	for _, path := range []string{"/v1/a", "/v1/b"} {
		m.resources[path] = &modelResource{
			audience: m.pick("private", "x", "public", "public", "public, private"),
			lifetime: m.pick("max-age=5", "max-age=600", "no-cache", "no-store", "max-age=2, stale-if-error=60", "x"),
			header: []string{
				"Vary: " + m.pick("", "", "", "Authorization", "accept-encoding", "X-Api-Key, Cookie",
					"User-Agent", "*"),
				m.pick("Atlas-Release: r", "Age: 1", "X-None: x"),
			},
		}
	}
	m.outage[0] = m.upTo(60 * time.Second)
	m.outage[1] = m.outage[0] + m.upTo(30*time.Second)
	return m
}

func (m *cacheModel) pick(choices ...string) string { return choices[m.random.IntN(len(choices))] }
func (m *cacheModel) oneIn(n int) bool              { return m.random.IntN(n) == 0 }
func (m *cacheModel) upTo(d time.Duration) time.Duration {
	return time.Duration(m.random.Int64N(int64(d)))
}

// serve is the server. A resource's body is its owner and version. Its ETag is
// the same for all users, so that revalidating another's entry would succeed.
func (m *cacheModel) serve(serial int, req *http.Request) fakeReply {
	m.mu.Lock()
	defer m.mu.Unlock()
	reply := m.reply(req)
	reply.header = append(reply.header, fmt.Sprint("Serial: ", serial))
	reply.trailer = []string{fmt.Sprint("Sum: ", serial)}
	reply.delay += m.upTo(2 * time.Second)
	if reply.status != http.StatusNotModified && m.oneIn(4) {
		rest := io.Reader(fakePause(m.upTo(3 * time.Second)))
		if m.oneIn(4) {
			rest = io.MultiReader(rest, iotest.ErrReader(io.ErrUnexpectedEOF))
		}
		reply.stream = io.NopCloser(io.MultiReader(strings.NewReader(reply.body), rest))
	}
	m.replies = append(m.replies, reply)
	return reply
}

func (m *cacheModel) reply(req *http.Request) fakeReply {
	if now := time.Since(m.start); m.outage[0] <= now && now < m.outage[1] || m.oneIn(15) {
		return []fakeReply{
			{status: 502, body: "down"}, {status: 507, body: "down"}, {err: io.EOF}, {delay: time.Hour},
			{status: 429, header: []string{"Retry-After: 2", "Cache-Control: no-store"}, body: "down"},
		}[m.random.IntN(5)]
	}
	path, moved := strings.CutSuffix(req.URL.Path, "/moved")
	r := m.resources[path]
	switch {
	case req.Method != http.MethodGet:
		r.version++
		status := map[string]int{http.MethodPut: 204, http.MethodPost: 303}[req.Method]
		return fakeStatus(status, "Location: "+path, fmt.Sprint("Version: ", r.version))
	case moved:
		return fakeStatus(301, "Location: "+path, "Cache-Control: max-age=10")
	}
	owner, tag := fakeUser(req), fmt.Sprintf(`"%d"`, r.version)
	if r.audience == "public" {
		owner = "everyone"
	}
	reply := fakeReply{
		status: []int{200, 200, 200, 200, 200, 403, 404}[m.random.IntN(7)],
		header: append([]string{"Cache-Control: " + r.audience + ", " + r.lifetime, "ETag: " + tag}, r.header...),
		body:   fmt.Sprint(owner, " ", r.version),
	}
	if reply.status == 200 && req.Header.Get("If-None-Match") == tag {
		return fakeStatus(304, reply.header...)
	}
	return reply
}

// A fakePause is an empty reader that takes so long.
type fakePause time.Duration

func (p fakePause) Read([]byte) (int, error) {
	time.Sleep(time.Duration(p))
	return 0, io.EOF
}

// transports returns two transports on a slow store, as for two processes, or
// one on a store that loses things, or one with no store.
func (m *cacheModel) transports(server http.RoundTripper) []*atlas.Transport {
	kind, memory := m.pick("slow", "slow", "forgetful", "none"), atlas.NewMemoryCache(1<<20)
	keeps := func() bool {
		m.mu.Lock()
		delay, lost := m.upTo(time.Second), kind == "forgetful" && m.oneIn(8)
		m.mu.Unlock()
		time.Sleep(delay)
		return !lost
	}
	var cache atlas.Cache
	if kind != "none" {
		cache = &faultyCache{Cache: memory, beforeSet: keeps, beforeGet: func(key string) {
			if !keeps() {
				memory.Delete(key)
			}
		}}
	}
	opts := []atlas.Option{
		atlas.WithCache(cache), atlas.WithRetries(m.random.IntN(3)), atlas.WithStallTimeout(5 * time.Second),
		atlas.WithStaleIfError(time.Duration(m.random.IntN(2)) * time.Hour), atlas.WithReleaseRenewal(),
	}
	transports := []*atlas.Transport{newTransport(m.t, signing(server), opts...)}
	if kind == "slow" {
		transports = append(transports, newTransport(m.t, signing(server), opts...))
	}
	return transports
}

// drawSigner returns how a user sends its credential, which may be beneath the transport.
func (m *cacheModel) drawSigner(name string, mayBeBeneath bool) func(*http.Request) *http.Request {
	header := m.pick("Authorization", "X-Api-Key", "Cookie", "Private-Token", "private-token", "Accept",
		"Proxy-Authorization", fmt.Sprint("X-", m.random.Uint32()))
	inPlace := func(req *http.Request) *http.Request { req.Header[header] = []string{name}; return req }
	if !mayBeBeneath || m.oneIn(2) {
		return inPlace
	}
	beneath := []func(*http.Request) *http.Request{
		func(req *http.Request) *http.Request { return inPlace(req.Clone(req.Context())) },
		inPlace, // which breaks the rules of a RoundTripper, and is common
		func(req *http.Request) *http.Request {
			req = req.Clone(req.Context())
			req.URL.RawQuery = "token=" + name
			return req
		},
	}[m.random.IntN(3)]
	return func(req *http.Request) *http.Request {
		return req.WithContext(context.WithValue(req.Context(), signKey{}, beneath))
	}
}

func (m *cacheModel) run() {
	server := fakeFunc(m.serve)
	var callers sync.WaitGroup
	m.mu.Lock()
	transports := m.transports(server)
	// A base transport that signs only some requests cannot be seen to.
	someAnonymous := m.oneIn(2)
	for u := range 5 {
		user := fmt.Sprint("user-", u)
		sign := m.drawSigner(user, !someAnonymous)
		if someAnonymous && u == 0 {
			user = ""
			sign = func(req *http.Request) *http.Request { return req }
		}
		for range 14 {
			call := m.drawCall(user, sign, transports[m.random.IntN(len(transports))])
			start := m.upTo(time.Minute).Truncate(3 * time.Second)
			callers.Go(func() {
				time.Sleep(start)
				call()
			})
		}
	}
	m.mu.Unlock()
	callers.Wait()
	time.Sleep(time.Minute)
	require.Zero(m.t, server.count(0), "bodies left open, seed %d", m.seed)
}

// A modelAsk is what was so when a user sent the last request of a call.
type modelAsk struct {
	user       string
	directives string
	resource   *modelResource
	written    int // the resource's
	serial     int // the server's next
}

func (m *cacheModel) drawCall(user string, sign func(*http.Request) *http.Request, transport *atlas.Transport) func() {
	method, path := http.MethodGet, m.pick("/a", "/a", "/a", "/b", "/a/moved")
	if m.oneIn(10) {
		method = m.pick(http.MethodPut, http.MethodPost)
	}
	ask := modelAsk{user: user, directives: m.pick("", "", "", "", "no-cache", "max-stale", "max-age=1")}
	header := []string{"Cache-Control: " + ask.directives, "Traceparent: " + m.pick("1", "2")}
	hurried := fakeWithin(m.t, m.upTo(2*time.Minute))
	ctx := []context.Context{context.Background(), m.t.Context(), hurried}[m.random.IntN(3)]

	watched := roundTripFunc(func(req *http.Request) (*http.Response, error) {
		m.mu.Lock()
		r := m.resources[strings.TrimSuffix(req.URL.Path, "/moved")]
		ask.resource = r
		ask.written = r.written
		ask.serial = len(m.replies)
		m.mu.Unlock()
		resp, err := transport.RoundTrip(sign(req))
		if err == nil && req.Method != http.MethodGet {
			version, _ := strconv.Atoi(resp.Header.Get("Version"))
			m.mu.Lock()
			r.written = max(r.written, version)
			m.mu.Unlock()
		}
		return resp, err
	})
	return func() {
		if o := fakeSend(ctx, watched, method, path, nil, header...); o.err == nil && o.cache != atlas.CacheBypass {
			m.check(ask, o)
		}
	}
}

func (m *cacheModel) check(ask modelAsk, o fakeOutcome) {
	m.mu.Lock()
	defer m.mu.Unlock()
	t, where := m.t, fmt.Sprintf("seed %d: %+v got %+v", m.seed, ask, o)
	m.seen[o.cache]++
	serial, err := strconv.Atoi(o.header.Get("Serial"))
	require.NoError(t, err, where)

	if live := m.replies[serial]; (o.cache == atlas.CacheShared || o.cache == atlas.CacheMiss) && live.status != 304 {
		header := fakeHeader(append(slices.Clip(live.header), "Atlas-Cache: "+string(o.cache))...)
		assert.Equal(t, []any{live.status, header, live.body, fakeHeader(live.trailer...)},
			[]any{o.status, o.header, o.body, o.trailer}, "not what the server said; %s", where)
	}
	if o.body == "down" {
		return
	}
	owner, text, _ := strings.Cut(o.body, " ")
	version, err := strconv.Atoi(text)
	require.NoError(t, err, where)
	assert.Contains(t, []string{ask.user, "everyone"}, owner, "another user's answer; %s", where)
	assert.GreaterOrEqual(t, version, ask.written, "older than a write; %s", where)
	if ask.directives == "no-cache" {
		assert.GreaterOrEqual(t, serial, ask.serial, "older than the refresh; %s", where)
	}
	lifetime := ask.resource.lifetime
	if lifetime == "no-store" || lifetime == "no-cache" && o.cache != atlas.CacheStale {
		assert.False(t, m.given[serial], "one answer for two callers; %s", where)
		m.given[serial] = true
	}
}
