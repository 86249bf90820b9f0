package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

func TestWhenAStaleAnswerStandsIn(t *testing.T) {
	const strict, lenient = "max-age=60, must-revalidate", "max-age=60, stale-if-error=600"
	down := fakeStatus(502)
	for name, c := range map[string]struct {
		stored, asked string
		option        time.Duration
		failure       fakeReply
		stale         bool
	}{
		"by default":              {stored: "max-age=60", failure: down},
		"a server error":          {stored: strict, option: time.Hour, failure: down, stale: true},
		"an error with a max-age": {stored: strict, option: time.Hour, failure: fakeStatus(500, "Cache-Control: max-age=600"), stale: true},
		"a network error":         {stored: strict, option: time.Hour, failure: fakeReply{err: syscall.ECONNRESET}, stale: true},
		"silence":                 {stored: strict, option: time.Hour, failure: fakeReply{delay: time.Hour}, stale: true},
		"a long refusal":          {stored: strict, option: time.Hour, failure: fakeStatus(429, "Retry-After: 100"), stale: true},
		"a 404":                   {stored: strict, option: time.Hour, failure: fakeStatus(404)},
		"a 401":                   {stored: strict, option: time.Hour, failure: fakeStatus(401)},
		"too old":                 {stored: strict, option: 239 * time.Second, failure: down},
		"a refresh":               {stored: strict, asked: "no-cache", option: time.Hour, failure: down},
		"the response's leave":    {stored: lenient, failure: down, stale: true},
		"its leave has run out":   {stored: "max-age=60, stale-if-error=239", failure: down},
		"it must be revalidated":  {stored: lenient + ", must-revalidate", failure: down},
		"the request's leave":     {stored: strict, asked: "stale-if-error=600", failure: down, stale: true},
		"the request forbids it":  {stored: lenient, asked: "stale-if-error=0", option: time.Hour, failure: down},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := fakeScript(fakeReply{header: []string{"Cache-Control: " + c.stored}, body: "old"}, c.failure)
				transport := newTransport(t, s, atlas.WithStaleIfError(c.option))
				get(t.Context(), transport, "/x")
				time.Sleep(5 * time.Minute)
				for range 2 {
					o := get(fakeWithin(t, 20*time.Second), transport, "/x", "Cache-Control: "+c.asked)
					require.NoError(t, o.err)
					assert.Equal(t, c.stale, o.cache == atlas.CacheStale)
					assert.Equal(t, c.stale, o.status == 200 && o.body == "old" && o.header.Get("Age") >= "300")
				}
				synctest.Wait()
				assert.Zero(t, s.count(0), "bodies left open")
			})
		})
	}
}

func TestAStaleAnswerComesAtOnceIfNoTokenWouldComeInTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fakeScript(fakeStatus(200, "Cache-Control: max-age=1", `RateLimit: "d";r=0;t=60`))
		transport := newTransport(t, s, atlas.WithStaleIfError(time.Hour))
		get(t.Context(), transport, "/x")
		time.Sleep(2 * time.Second)
		o := get(fakeWithin(t, 100*time.Millisecond), transport, "/x")
		assert.Equal(t, atlas.CacheStale, o.cache)
		assert.Zero(t, o.took)
		assert.Equal(t, atlas.CacheMiss, get(t.Context(), transport, "/x").cache, "a call that can wait does")
	})
}

func TestACancelledCallGetsNoStaleAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport := newTransport(t, fakeScript(fakeStatus(200, `ETag: "a"`), fakeReply{delay: time.Hour}), atlas.WithStaleIfError(time.Hour))
		get(t.Context(), transport, "/x")
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		assert.ErrorIs(t, get(ctx, transport, "/x").err, context.Canceled)
	})
}

func TestAnOutageCostsOneCallItsRetries(t *testing.T) {
	for name, c := range map[string]struct {
		failure fakeReply
		opts    []atlas.Option
	}{
		"errors":  {failure: fakeStatus(502)},
		"silence": {failure: fakeReply{delay: time.Hour}},
		"renewal": {failure: fakeStatus(502), opts: []atlas.Option{atlas.WithReleaseRenewal()}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				up := fakeStatus(200, "Cache-Control: max-age=60", "Atlas-Release: r")
				reply := up
				s := fakeFunc(func(int, *http.Request) fakeReply { return reply })
				transport := newTransport(t, s, append(c.opts, atlas.WithStaleIfError(time.Hour))...)
				read := func(i int) fakeOutcome { return get(fakeWithin(t, 10*time.Second), transport, fmt.Sprint("/x/", i)) }
				fakeCrowd(20, read)
				time.Sleep(2 * time.Minute)

				reply = c.failure
				assert.Greater(t, read(0).took, 3*time.Second)
				sent := len(s.log())
				for _, o := range fakeCrowd(20, read) {
					assert.Equal(t, atlas.CacheStale, o.cache)
					assert.Zero(t, o.took)
				}
				time.Sleep(5 * time.Second)
				fakeCrowd(20, read)
				assert.Len(t, s.log(), sent+1, "one probe, with no retry")
				assert.EqualValues(t, 41, transport.Stats().Stale)
				assert.Zero(t, transport.Stats().Failed)

				reply = up
				time.Sleep(5 * time.Second)
				for i := range 20 {
					assert.NotEqual(t, atlas.CacheStale, read(i).cache)
				}
			})
		})
	}
}

func TestAClientRidesOutAnOutageOfTheMock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, srv := clientAndMock(t, atlas.WithStaleIfError(time.Hour))
		require.NoError(t, errorOf(c.Measure(t.Context(), "population")))
		time.Sleep(10 * time.Minute)
		srv.Inject(mockserver.Fault{Status: http.StatusBadGateway})

		measure, resp, err := c.Measure(t.Context(), "population")
		require.NoError(t, err)
		assert.Equal(t, "population", measure.ID)
		assert.Equal(t, atlas.CacheStale, resp.Cache)
		assert.Error(t, errorOf(c.Measure(atlas.ContextWithRefresh(t.Context()), "population")))
		assert.Error(t, errorOf(c.Measure(t.Context(), "dwellings")))
	})
}

// An errgroup cancels the other calls with the first one's error as the cause.
func TestTheCauseOfAContextsEndSaysNothingOfTheServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		up, silent := fakeStatus(200, `ETag: "a"`), fakeReply{delay: time.Hour}
		transport := newTransport(t, fakeScript(up, silent, up, silent), atlas.WithStaleIfError(time.Hour))
		get(t.Context(), transport, "/x")

		ctx, cancel := context.WithCancelCause(t.Context())
		time.AfterFunc(time.Second, func() { cancel(atlas.ErrUnreachable) })
		assert.Error(t, get(ctx, transport, "/x").err)
		assert.Zero(t, transport.Stats().Failed)
		assert.Equal(t, atlas.CacheMiss, get(t.Context(), transport, "/x").cache, "the server is not taken to be down")

		ctx, stop := context.WithTimeoutCause(t.Context(), time.Second, errors.New("the page is due"))
		defer stop()
		assert.Equal(t, atlas.CacheStale, get(ctx, transport, "/x").cache)
	})
}

// outageTransport has stale answers for the paths, which the server gave two minutes ago.
func outageTransport(
	t *testing.T, later func(*http.Request) fakeReply, paths []string, opts ...atlas.Option,
) *atlas.Transport {
	start := time.Now()
	s := fakeFunc(func(_ int, req *http.Request) fakeReply {
		if time.Since(start) < time.Minute {
			return fakeStatus(200, "Cache-Control: max-age=1", "Atlas-Release: r")
		}
		return later(req)
	})
	transport := newTransport(t, s, append(opts, atlas.WithStaleIfError(24*time.Hour))...)
	for _, path := range paths {
		get(t.Context(), transport, path)
	}
	time.Sleep(2 * time.Minute)
	return transport
}

func TestABrokenRouteDoesNotKeepTheOthersStale(t *testing.T) {
	brokenRoute := func(req *http.Request) fakeReply {
		if strings.Contains(req.URL.Path, "broken") {
			return fakeStatus(500)
		}
		return fakeReply{header: []string{"Cache-Control: max-age=1"}, delay: 10 * time.Millisecond}
	}
	for _, cached := range [][]string{{"/healthy"}, {"/healthy", "/broken"}} {
		for _, every := range []time.Duration{time.Second, 7 * time.Second, 30 * time.Second} {
			for _, retries := range []int{0, 4} {
				synctest.Test(t, func(t *testing.T) {
					transport := outageTransport(t, brokenRoute, cached, atlas.WithRetries(retries))
					ctx, stop := context.WithCancel(t.Context())
					defer stop()
					go func() {
						for range 1000 {
							go get(ctx, transport, "/broken")
							select {
							case <-time.After(time.Second):
							case <-ctx.Done():
								return
							}
						}
					}()
					time.Sleep(20*time.Second + time.Millisecond) // so the broken route always asks first
					for range 20 {
						o := get(ctx, transport, "/healthy")
						require.Equal(t, atlas.CacheMiss, o.cache, []any{cached, every, retries})
						time.Sleep(every)
					}
				})
			}
		}
	}
}

func TestOnlyANewFailureCutsShortAHealthyCall(t *testing.T) {
	slowOrBroken := func(req *http.Request) fakeReply {
		if strings.Contains(req.URL.Path, "broken") {
			return fakeStatus(500)
		}
		return fakeReply{header: []string{"Cache-Control: max-age=1"}, delay: time.Second}
	}
	for want, failing := range map[atlas.CacheStatus][]string{
		atlas.CacheMiss:  {"/broken"},
		atlas.CacheStale: {"/broken", "/broken-too"},
	} {
		synctest.Test(t, func(t *testing.T) {
			transport := outageTransport(t, slowOrBroken, []string{"/healthy"}, atlas.WithRetries(0))
			get(t.Context(), transport, "/broken")
			time.Sleep(time.Minute)
			require.Equal(t, atlas.CacheMiss, get(t.Context(), transport, "/healthy").cache)
			time.Sleep(10 * time.Second)
			go func() {
				time.Sleep(100 * time.Millisecond)
				for _, path := range failing {
					get(t.Context(), transport, path)
				}
			}()
			assert.Equal(t, want, get(t.Context(), transport, "/healthy").cache, failing)
			time.Sleep(time.Minute)
		})
	}
}

func TestWaitingCallsAllGetTheirStaleAnswersWhenTheServerGoesDown(t *testing.T) {
	var paths []string
	for i := range 200 {
		paths = append(paths, fmt.Sprint("/x/", i%150)) // some share a request
	}
	for _, opts := range [][]atlas.Option{nil, {atlas.WithReleaseRenewal()}} {
		synctest.Test(t, func(t *testing.T) {
			silence := func(*http.Request) fakeReply { return fakeReply{delay: 24 * time.Hour} }
			transport := outageTransport(t, silence, paths, opts...)
			read := func(i int) fakeOutcome { return get(context.Background(), transport, paths[i]) }
			outcomes := fakeCrowd(len(paths), read)
			for _, o := range outcomes {
				require.Equal(t, atlas.CacheStale, o.cache)
				require.Equal(t, outcomes[0].took, o.took)
			}
			assert.Less(t, outcomes[0].took, 5*time.Minute, "one call's five timeouts, and its turns in the queue")
			synctest.Wait()
			assert.Zero(t, transport.Stats().Budgets[0].Queued)
		})
	}
}

func TestAProbeDoesNotWaitLongBehindOtherCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		silence := func(*http.Request) fakeReply { return fakeReply{delay: 24 * time.Hour} }
		transport := outageTransport(t, silence, []string{"/x"}, atlas.WithMaxInFlight(1))
		get(t.Context(), transport, "/x")
		for i := range 10 {
			go get(t.Context(), transport, fmt.Sprint("/uncached/", i))
		}
		time.Sleep(6 * time.Second)
		o := get(t.Context(), transport, "/x")
		assert.Equal(t, atlas.CacheStale, o.cache)
		assert.LessOrEqual(t, o.took, 5*time.Second)
	})
}

func TestACallThatJoinsAProbeKeepsItsRetries(t *testing.T) {
	for _, failure := range []fakeReply{{status: 502, delay: time.Second}, {err: io.EOF, delay: time.Second}} {
		synctest.Test(t, func(t *testing.T) {
			failures := 5 + 1 + 3 // the first call, the probe, and most of the third call
			transport := outageTransport(t, func(*http.Request) fakeReply {
				failures--
				if failures < 0 {
					return fakeReply{body: "new"}
				}
				return failure
			}, []string{"/x"})
			get(t.Context(), transport, "/x")
			time.Sleep(5 * time.Second)
			probe := fakeLater(t.Context(), transport)
			assert.Equal(t, "new", get(t.Context(), transport, "/x", "Cache-Control: stale-if-error=0").body)
			assert.Equal(t, atlas.CacheStale, (<-probe).cache)
		})
	}
}
