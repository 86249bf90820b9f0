package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

// fakeLater starts a call to /x, and lets it get as far as it can.
func fakeLater(ctx context.Context, rt http.RoundTripper) <-chan fakeOutcome {
	outcome := make(chan fakeOutcome, 1)
	go func() { outcome <- get(ctx, rt, "/x") }()
	synctest.Wait()
	return outcome
}

func TestIdenticalGETsShareOneRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fakeScript(fakeReply{stream: fakeTrickle(2*time.Second, time.Second), delay: time.Second})
		transport := newTransport(t, s, atlas.WithCache(nil))
		statuses := map[atlas.CacheStatus]int{}
		for _, o := range fakeCrowd(100, func(int) fakeOutcome { return get(t.Context(), transport, "/x") }) {
			assert.Equal(t, "xx", o.body)
			statuses[o.cache]++
		}
		assert.Len(t, s.log(), 1)
		assert.Equal(t, map[atlas.CacheStatus]int{atlas.CacheMiss: 1, atlas.CacheShared: 99}, statuses)
	})
}

func TestEachSharerKeepsItsOwnDeadline(t *testing.T) {
	for _, slow := range []func() fakeReply{
		func() fakeReply { return fakeReply{body: "x", delay: 5 * time.Second} },
		func() fakeReply { return fakeReply{stream: fakeTrickle(5 * time.Second)} },
	} {
		synctest.Test(t, func(t *testing.T) {
			s := fakeScript(slow())
			transport := newTransport(t, s)
			first := fakeLater(fakeWithin(t, time.Second), transport)
			second := fakeLater(fakeWithin(t, 2*time.Second), transport)
			assert.Equal(t, "x", get(t.Context(), transport, "/x").body)
			for took, o := range map[time.Duration]fakeOutcome{time.Second: <-first, 2 * time.Second: <-second} {
				assert.ErrorIs(t, o.err, context.DeadlineExceeded)
				assert.Equal(t, took, o.took)
			}
			assert.Len(t, s.log(), 1)
		})
	}
}

func TestTheFirstCallersHurryDoesNotFailTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fakeScript(fakeReply{status: 429, header: []string{"Retry-After: 10"}, delay: time.Millisecond}, fakeStatus(200))
		transport := newTransport(t, s)
		hurried := fakeLater(fakeWithin(t, time.Second), transport)
		for _, o := range fakeCrowd(5, func(int) fakeOutcome { return get(t.Context(), transport, "/x") }) {
			assert.Equal(t, 200, o.status)
		}
		assert.Equal(t, 429, (<-hurried).status)
		assert.Len(t, s.log(), 2)
	})
}

func TestARequestEndsWithItsLastCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fakeScript(fakeReply{delay: time.Hour})
		transport := newTransport(t, s)
		fakeCrowd(3, func(int) fakeOutcome { return get(fakeWithin(t, time.Second), transport, "/x") })
		synctest.Wait()
		require.Len(t, s.log(), 1)
		assert.Error(t, s.log()[0].Context().Err())
	})
}

func TestASharedRequestTakesTheHighestPriority(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport := newTransport(t, simSmall())
		background := atlas.ContextWithPriority(t.Context(), atlas.Background)
		simCrawl(background, t, transport, 64)
		time.Sleep(5 * time.Second)
		queued := fakeLater(background, transport)
		assert.Less(t, get(t.Context(), transport, "/x").took, 200*time.Millisecond)
		assert.Less(t, (<-queued).took, 200*time.Millisecond)
	})
}

func TestOtherVariantsAreNotShared(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport := newTransport(t, fakeFunc(func(_ int, req *http.Request) fakeReply {
			return fakeReply{header: []string{"Vary: Accept", "Cache-Control: max-age=60"}, body: req.Header.Get("Accept"), delay: time.Second}
		}))
		for i, o := range fakeCrowd(4, func(i int) fakeOutcome { return get(t.Context(), transport, "/x", fmt.Sprint("Accept: ", i)) }) {
			assert.Equal(t, fmt.Sprint(i), o.body)
		}
	})
}

func TestABodyThatNeverEndsDoesNotHoldOthersForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport := newTransport(t, fakeScript(fakeReply{stream: fakeTrickle(25*time.Second, 25*time.Second)}, fakeReply{body: "own"}))
		first := fakeLater(t.Context(), transport)
		assert.Equal(t, "own", get(t.Context(), transport, "/x").body)
		assert.Equal(t, "xx", (<-first).body)
	})
}

func TestTheCauseOfACancellationIsLeftAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancelCause(t.Context())
		outcome := fakeLater(ctx, newTransport(t, fakeScript(fakeReply{delay: time.Hour})))
		sibling := &atlas.Error{URL: "another"}
		cancel(sibling)
		require.ErrorIs(t, (<-outcome).err, sibling)
		assert.Equal(t, "another", sibling.URL)
	})
}

func TestWhichAnswersAreShared(t *testing.T) {
	for _, c := range []struct {
		status     int
		directives string
		requests   int
	}{
		{status: 200, directives: "no-store", requests: 3},
		{status: 200, directives: "no-cache", requests: 3},
		{status: 200, directives: "max-age=0, must-revalidate", requests: 3},
		{status: 401, directives: "no-store", requests: 3},
		{status: 200, directives: "max-age=0", requests: 1},
		{status: 429, directives: "no-store", requests: 1},
		{status: 502, directives: "no-store", requests: 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := fakeFunc(func(n int, _ *http.Request) fakeReply {
				header := []string{"Cache-Control: " + c.directives}
				return fakeReply{status: c.status, header: header, body: fmt.Sprint(n), delay: time.Second}
			})
			transport := newTransport(t, s, atlas.WithRetries(0), atlas.WithMaxWait(0))
			nonces := map[string]bool{}
			for _, o := range fakeCrowd(3, func(int) fakeOutcome { return get(t.Context(), transport, "/x") }) {
				nonces[o.body] = true
			}
			assert.Len(t, nonces, c.requests, c)
			assert.Len(t, s.log(), c.requests, c)
		})
	}
}

func TestARefreshJoinsNoRequestAndItsAnswerIsTheOneKept(t *testing.T) {
	for _, refresh := range []string{"Cache-Control: no-cache", "Cache-Control: max-age=0", "Pragma: no-cache"} {
		synctest.Test(t, func(t *testing.T) {
			keep := []string{"Cache-Control: max-age=600"}
			transport := newTransport(t, fakeScript(
				fakeReply{header: keep, stream: fakeTrickle(5 * time.Second)}, fakeReply{header: keep, body: "new"}))
			early := fakeLater(t.Context(), transport)
			o := get(t.Context(), transport, "/x", refresh)
			assert.Equal(t, "new", o.body)
			assert.Zero(t, o.took)
			assert.Equal(t, "x", (<-early).body)
			assert.Equal(t, "new", get(t.Context(), transport, "/x").body)
		})
	}
}

func TestASharedAnswerIsNoOlderThanItsCallerAllows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		aged := fakeReply{header: []string{"Cache-Control: max-age=600", "Age: 100"}, delay: time.Second}
		transport := newTransport(t, fakeScript(aged, fakeReply{body: "new"}))
		fakeLater(t.Context(), transport)
		assert.Equal(t, "new", get(t.Context(), transport, "/x", "Cache-Control: max-age=60").body)
	})
}

func TestASharedAnswerDiffersOnlyInItsCacheStatus(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fakeScript(fakeReply{
			header:  []string{"Age: 7", `RateLimit: "d";r=9;t=1`, "Retry-After: 2"},
			trailer: []string{"Sum: ok"}, stream: fakeTrickle(time.Second), delay: time.Second,
		})
		transport := newTransport(t, roundTripFunc(func(req *http.Request) (*http.Response, error) {
			resp, err := s.RoundTrip(req)
			resp.Status = "200 Fine"
			resp.Proto = "HTTP/2.0"
			resp.Uncompressed = true
			return resp, err
		}))
		answers := make([]http.Response, 2)
		fakeCrowd(2, func(i int) fakeOutcome {
			return get(t.Context(), roundTripFunc(func(req *http.Request) (*http.Response, error) {
				resp, err := transport.RoundTrip(req)
				answers[i] = *resp
				answers[i].Header = resp.Header.Clone()
				answers[i].Header.Del(atlas.CacheStatusHeader)
				answers[i].Body = nil
				answers[i].Request = nil
				resp.Header["Age"][0] = "changed by a caller"
				return resp, err
			}), "/x")
		})
		assert.Len(t, s.log(), 1)
		assert.Equal(t, answers[0], answers[1])
		assert.Equal(t, "7", answers[1].Header.Get("Age"))
		assert.Equal(t, "ok", answers[1].Trailer.Get("Sum"))
	})
}

func TestAnAnswerThatSetsACookieIsNotShared(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport := newTransport(t, fakeFunc(func(n int, _ *http.Request) fakeReply {
			return fakeReply{header: []string{fmt.Sprint("Set-Cookie: ", n)}, body: fmt.Sprint(n), delay: time.Second}
		}))
		for _, o := range fakeCrowd(3, func(int) fakeOutcome { return get(t.Context(), transport, "/x") }) {
			assert.Equal(t, o.body, o.header.Get("Set-Cookie"))
		}
	})
}

func TestACallerWhoHasLeftMayReuseItsRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fakeScript(fakeStatus(429, "Retry-After: 5"), fakeStatus(200))
		transport := newTransport(t, s)
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, fakeURL+"/x", nil)
		require.NoError(t, err)
		go func() {
			_, _ = transport.RoundTrip(req)
			req.URL.Path = "/another"
		}()
		synctest.Wait()
		assert.Equal(t, atlas.CacheShared, get(t.Context(), transport, "/x").cache)
		assert.Equal(t, "/v1/x", s.log()[1].URL.Path)
	})
}

func TestCancellingEndsAStreamThatNobodyReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fakeScript(fakeReply{stream: fakeTrickle(time.Hour)})
		ctx, cancel := context.WithCancel(t.Context())
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, fakeURL, nil)
		require.NoError(t, err)
		_, err = newTransport(t, s).RoundTrip(req)
		require.NoError(t, err)
		cancel()
		synctest.Wait()
		assert.Zero(t, s.count(0), "bodies left open")
	})
}

type fakePanic struct{}

func (fakePanic) RoundTrip(*http.Request) (*http.Response, error) { panic("boom") }

func TestAPanicBelowReachesTheCaller(t *testing.T) {
	transport := newTransport(t, fakePanic{}, atlas.WithMaxInFlight(1))
	for _, ctx := range []context.Context{t.Context(), context.Background()} {
		assert.PanicsWithValue(t, "boom", func() { get(ctx, transport, "/x") })
	}
}

func TestBodiesOfEveryLengthArriveWithTheirTrailers(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.RawQuery)
		w.Header().Set("Trailer", "Sum")
		_, _ = w.Write(make([]byte, size))
		w.Header().Set("Sum", "ok")
	}))
	defer server.Close()
	client := &http.Client{Transport: newTransport(t, server.Client().Transport)}
	for _, ctx := range []context.Context{t.Context(), context.Background()} {
		for _, size := range []int64{1, 100 << 10, 9 << 20} {
			req, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprint(server.URL, "?", size), nil)
			require.NoError(t, err)
			resp, err := client.Do(req)
			require.NoError(t, err)
			assert.Equal(t, http.Header{"Sum": nil}, resp.Trailer)
			n, err := io.Copy(io.Discard, resp.Body)
			require.NoError(t, err)
			resp.Body.Close()
			assert.Equal(t, size, n)
			assert.Equal(t, "ok", resp.Trailer.Get("Sum"))
		}
	}
}

func TestCallersInTheSameHurryShareTheFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, ctx := fakeScript(fakeReply{status: 500, delay: time.Millisecond}), fakeWithin(t, 3*time.Second)
		transport := newTransport(t, s)
		for _, o := range fakeCrowd(100, func(int) fakeOutcome { return get(ctx, transport, "/x") }) {
			assert.Equal(t, 500, o.status)
		}
		assert.LessOrEqual(t, len(s.log()), 4)
	})
}

func TestFollowersOfABrokenBodyShareTheNextRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fakeScript(fakeReply{stream: fakeTrickle(time.Hour)}, fakeReply{header: []string{"Cache-Control: max-age=60"}, body: "x", delay: time.Millisecond})
		transport := newTransport(t, s, atlas.WithStallTimeout(time.Second))
		first := fakeLater(t.Context(), transport)
		for _, o := range fakeCrowd(100, func(int) fakeOutcome { return get(t.Context(), transport, "/x") }) {
			assert.Equal(t, "x", o.body)
		}
		assert.Error(t, (<-first).err)
		assert.Len(t, s.log(), 2)
	})
}

func TestABodyThatComesAfterItsCallerHasLeftIsClosed(t *testing.T) {
	for _, directives := range []string{"no-store", "max-age=60"} {
		synctest.Test(t, func(t *testing.T) {
			closed := false
			heedless := roundTripFunc(func(*http.Request) (*http.Response, error) {
				time.Sleep(time.Minute)
				body := fakeBody{new(fakeEndless), func() error { closed = true; return nil }}
				return &http.Response{StatusCode: http.StatusOK, Header: fakeHeader("Cache-Control: " + directives), Body: body, ContentLength: 1 << 30}, nil
			})
			assert.Less(t, get(fakeWithin(t, time.Second), newTransport(t, heedless), "/x").took, 2*time.Second)
			time.Sleep(time.Hour)
			synctest.Wait()
			assert.True(t, closed, directives)
		})
	}
}
