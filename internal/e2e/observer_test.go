package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

// An observed is all that an observer was told of one call.
type observed struct {
	atlas.CallInfo
	atlas.Outcome
	events []string
}

type observedKey struct{}

// observing sends each call's record when it is done.
func observing() (<-chan *observed, atlas.Option) {
	done := make(chan *observed, 100)
	return done, atlas.WithObserver(func(ctx context.Context, call atlas.CallInfo) (context.Context, atlas.CallTrace) {
		o := &observed{CallInfo: call}
		return context.WithValue(ctx, observedKey{}, o), atlas.CallTrace{
			Waited: func(w atlas.Wait) { o.events = append(o.events, w.Reason) },
			Attempted: func(a atlas.Attempt) {
				o.events = append(o.events, fmt.Sprintf("#%d %d cost %d", a.Number, a.Status, a.Cost))
			},
			Done: func(outcome atlas.Outcome) { o.Outcome = outcome; done <- o },
		}
	})
}

func TestAnObserverSeesAllOfACall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const latency = 10 * time.Millisecond
		s := fakeScript(fakeStatus(429, "Retry-After: 4"), fakeStatus(502), fakeReply{header: []string{"Cache-Control: max-age=60"}, delay: latency})
		calls, observer := observing()
		silent := atlas.WithObserver(func(ctx context.Context, _ atlas.CallInfo) (context.Context, atlas.CallTrace) {
			return ctx, atlas.CallTrace{}
		})
		c, start := fakeClient(t, s, observer, silent), time.Now()
		for range 2 {
			_, err := c.Get(t.Context(), "/postcodes/M1%201AE", nil, nil)
			require.NoError(t, err)
		}

		o := <-calls
		assert.Equal(t, atlas.CallInfo{Method: "GET", Origin: "http://api.invalid:80", Route: "/postcodes/{postcode}", Priority: atlas.Foreground}, o.CallInfo)
		assert.Equal(t, []string{"#1 429 cost 0", "pause", "#2 502 cost 3", "backoff", "#3 200 cost 3"}, o.events)
		assert.Equal(t, atlas.Outcome{Status: 200, Header: o.Header, Cache: atlas.CacheMiss, Attempts: 3, Cost: 6, Waited: time.Since(start) - latency}, o.Outcome)
		assert.Same(t, o, s.log()[2].Context().Value(observedKey{}), "its context reaches the base transport")

		o = <-calls
		assert.Equal(t, atlas.Outcome{Status: 200, Header: o.Header, Cache: atlas.CacheHit}, o.Outcome)
		assert.Equal(t, "max-age=60", o.Header.Get("Cache-Control"))

		stats := c.Transport().Stats()
		fakeAbout(t, 4*time.Second, stats.Waited)
		stats.Budgets, stats.Waited = nil, 0
		assert.Equal(t, atlas.Stats{Sent: 3, Spent: 6, Cached: 1, Refused: 1, Retried: 2}, stats)
	})
}

func TestAnObserverHearsNothingAfterItsCallerHasLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls, observer := observing()
		transport := newTransport(t, fakeScript(fakeReply{delay: 5 * time.Second}), observer)
		fakeLater(fakeWithin(t, time.Second), transport)
		get(t.Context(), transport, "/x")

		left, stayed := <-calls, <-calls
		assert.Empty(t, left.events)
		require.ErrorIs(t, left.Err, context.DeadlineExceeded)
		assert.Equal(t, []string{"duplicate"}, stayed.events)
		assert.Equal(t, atlas.CacheShared, stayed.Cache)
	})
}

func TestAnObserverSeesTheWaitThatACallEndsIn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls, observer := observing()
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		get(ctx, newTransport(t, fakeScript(fakeStatus(429, "Retry-After: 60")), observer), "/x")
		assert.Equal(t, []string{"#1 429 cost 0", "pause"}, (<-calls).events)
	})
}

func TestWhichCallsCountAsFailed(t *testing.T) {
	for name, c := range map[string]struct {
		reply  fakeReply
		header []string
		failed int64
	}{
		"a 404":            {reply: fakeStatus(404)},
		"a 500":            {reply: fakeStatus(500), failed: 1},
		"a refusal":        {reply: fakeStatus(429, "Retry-After: 9999"), failed: 1},
		"an error":         {reply: fakeReply{err: io.EOF}, failed: 1},
		"a cancellation":   {reply: fakeReply{delay: time.Hour}},
		"asking the cache": {header: []string{"Cache-Control: only-if-cached"}},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer time.AfterFunc(20*time.Second, cancel).Stop()
			transport := newTransport(t, fakeScript(c.reply))
			get(ctx, transport, "/x", c.header...)
			assert.Equal(t, c.failed, transport.Stats().Failed, name)
		})
	}
}

func TestABodyThatBreaksOffIsSeenAndCounted(t *testing.T) {
	for name, call := range map[string]func(*atlas.Client) error{
		"a call": func(c *atlas.Client) error {
			_, err := c.Get(context.Background(), "/measures", nil, nil)
			return err
		},
		"a download": func(c *atlas.Client) error {
			_, err := c.DownloadLink(context.Background(), fakeURL+"/file", io.Discard, atlas.DownloadOptions{})
			return err
		},
	} {
		for cuts, failed := range map[int]int64{2: 0, 5: 1} {
			synctest.Test(t, func(t *testing.T) {
				calls, observer := observing()
				c := fakeClient(t, fakeFunc(func(n int, _ *http.Request) fakeReply {
					if n < cuts {
						return fakeReply{stream: io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))}
					}
					return fakeReply{body: "{}"}
				}), observer)
				assert.Equal(t, failed == 1, call(c) != nil, name)
				assert.Equal(t, failed, c.Transport().Stats().Failed, name)
				require.Len(t, calls, min(cuts+1, 5), name)
				for i := range len(calls) {
					o := <-calls
					assert.Equal(t, i < cuts, o.Failed, name)
					assert.Equal(t, i < cuts, errors.Is(o.Err, io.ErrUnexpectedEOF), name)
				}
			})
		}
	}
}

func TestLogsNameTheRouteAndNotWhatAUserTyped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fakeFunc(func(n int, req *http.Request) fakeReply {
			return []fakeReply{
				fakeStatus(429, "Retry-After: 1"),
				{err: fmt.Errorf("tunnel: %w", &url.Error{Op: "Get", URL: req.URL.String(), Err: errors.New("reset")})},
				{stream: io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))},
				fakeStatus(502),
			}[min(n, 3)]
		})
		log, logging := fakeLog()
		c := fakeClient(t, s, logging)
		for _, path := range []string{"/postcodes/TYPED?q=TYPED", "/no-such-route/TYPED"} {
			_, err := c.Get(t.Context(), path, nil, nil)
			require.Error(t, err)
		}
		assert.NotContains(t, log.String(), "TYPED")
		for _, line := range []string{"msg=waited", "msg=retrying", `msg="not retried"`} {
			assert.Contains(t, log.String(), line+" method=GET origin=http://api.invalid:80 route=/postcodes/{postcode} ")
		}
		assert.Contains(t, log.String(), `status=502 because="no retry is left"`)
	})
}

// On the real clock, where even a wait for nobody takes some time.
func TestTheCallThatConfirmsAReleaseReportsNoWait(t *testing.T) {
	var reasons []string
	observe := func(ctx context.Context, _ atlas.CallInfo) (context.Context, atlas.CallTrace) {
		return ctx, atlas.CallTrace{Waited: func(w atlas.Wait) { reasons = append(reasons, w.Reason) }}
	}
	s := fakeScript(fakeStatus(200, "Cache-Control: max-age=60", "Age: 100", "Atlas-Release: r"))
	transport := newTransport(t, s, atlas.WithReleaseRenewal(), atlas.WithObserver(observe))
	get(t.Context(), transport, "/x")
	get(t.Context(), transport, "/x")
	assert.Len(t, s.log(), 2)
	assert.NotContains(t, reasons, "duplicate")
}
