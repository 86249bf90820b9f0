package e2e

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

func TestWaitsAsLongAsARefusalAsks(t *testing.T) {
	const date = "Date: Fri, 15 Jan 2027 08:00:00 GMT" // decades from the bubble's clock
	for name, c := range map[string]struct {
		refusal fakeReply
		wait    time.Duration
	}{
		"seconds":              {fakeStatus(429, "Retry-After: 5"), 5 * time.Second},
		"busy":                 {fakeStatus(503, "Retry-After: 1"), time.Second},
		"an HTTP date":         {fakeStatus(429, date, "Retry-After: Fri, 15 Jan 2027 08:00:05 GMT"), 5 * time.Second},
		"an RFC 850 date":      {fakeStatus(429, date, "Retry-After: Friday, 15-Jan-27 08:00:05 GMT"), 5 * time.Second},
		"an asctime date":      {fakeStatus(429, date, "Retry-After: Fri Jan 15 08:00:05 2027"), 5 * time.Second},
		"hints that disagree":  {fakeStatus(429, "Retry-After: 20", `RateLimit: "d";r=15;t=40`), 20 * time.Second},
		"a 403 that throttles": {fakeStatus(403, date, "X-RateLimit-Remaining: 0", "X-RateLimit-Reset: 1800000002"), 2 * time.Second},
		"a 429 with a reset":   {fakeStatus(429, "X-RateLimit-Remaining: 0", "X-RateLimit-Reset: 7"), 7 * time.Second},
		"a 429 with quota left, which backs off": {
			fakeStatus(429, "X-RateLimit-Remaining: 4000", "X-RateLimit-Reset: 3600"), 250 * time.Millisecond,
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				o := get(t.Context(), newTransport(t, fakeScript(c.refusal, fakeStatus(200)), atlas.WithRetries(0)), "/x")
				require.Equal(t, 200, o.status, o.err)
				fakeAbout(t, c.wait, o.took)
			})
		})
	}
}

func TestAWaitThatCannotFitEndsTheCallAtOnce(t *testing.T) {
	for name, c := range map[string]struct {
		refusal  fakeReply
		deadline time.Duration
		kind     error
		says     string
	}{
		"overflow":        {fakeStatus(429, "Retry-After: 9999999999"), time.Hour, atlas.ErrRateLimited, "retry after 1576800000 s"},
		"an hour":         {fakeStatus(503, "Retry-After: 3600"), 2 * time.Hour, atlas.ErrUnavailable, "retry after 3600 s"},
		"the wrong unit":  {fakeStatus(429, "Retry-After: 60000", "X-RateLimit-Reset: 58"), 24 * time.Hour, atlas.ErrRateLimited, "retry after 60000 s"},
		"a near deadline": {fakeStatus(429, "Retry-After: 20"), time.Second, atlas.ErrRateLimited, "rate limited; retry after 20 s"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, start := fakeScript(c.refusal), time.Now()
				client, err := atlas.NewClient(atlas.WithBaseURL(fakeURL), atlas.WithBaseTransport(s), atlas.WithMaxWait(30*time.Second))
				require.NoError(t, err)
				for range 2 { // the second is not even sent
					_, err = client.Get(fakeWithin(t, c.deadline), "/x", nil, nil)
					require.ErrorIs(t, err, c.kind)
					require.ErrorContains(t, err, c.says)
				}
				assert.Zero(t, time.Since(start))
				assert.Len(t, s.log(), 1)
			})
		})
	}
}

func TestARetryAfterBeyondTheCapFailsTheQueueAndHoldsForOneCap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fakeScript(fakeReply{status: 429, header: []string{"Retry-After: 3600"}, delay: time.Millisecond}, fakeStatus(200))
		transport := newTransport(t, s)
		for _, o := range fakeCrowd(20, func(i int) fakeOutcome { return get(t.Context(), transport, fmt.Sprint("/x/", i)) }) {
			assert.Equal(t, time.Millisecond, o.took)
			if o.status != 429 {
				var held *atlas.Error
				require.ErrorAs(t, o.err, &held)
				assert.Equal(t, time.Hour, held.RetryAfter)
			}
		}
		time.Sleep(119 * time.Second)
		require.ErrorIs(t, get(t.Context(), transport, "/x").err, atlas.ErrRateLimited)
		time.Sleep(2 * time.Second)
		assert.Equal(t, 200, get(t.Context(), transport, "/x").status)
		assert.Len(t, s.log(), 2)
	})
}

func TestEndlessRefusalsEndWithinTheCap(t *testing.T) {
	for _, refusal := range []fakeReply{fakeStatus(429, "Retry-After: 10"), fakeStatus(429, "Retry-After: 0"), fakeStatus(503, "Retry-After: 1")} {
		synctest.Test(t, func(t *testing.T) {
			s := fakeScript(refusal)
			transport := newTransport(t, s)
			for _, o := range fakeCrowd(30, func(i int) fakeOutcome { return get(t.Context(), transport, fmt.Sprint("/x/", i)) }) {
				assert.NotEqual(t, 200, o.status)
				assert.InDelta(t, 110, o.took.Seconds(), 25, refusal.header)
			}
			assert.Less(t, len(s.log()), 200, refusal.header)
		})
	}
}

func TestRetryAfterOnSuccessPausesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fakeScript(fakeStatus(200, "Retry-After: 2"))
		transport := newTransport(t, s)
		assert.Zero(t, get(t.Context(), transport, "/a").took+get(t.Context(), transport, "/b").took)
		assert.Len(t, s.log(), 2)
	})
}

func TestTheBudgetShownDecidesTheNextWait(t *testing.T) {
	const date = "Date: Fri, 15 Jan 2027 08:00:00 GMT"
	for name, c := range map[string]struct {
		header []string
		wait   time.Duration // of the next call
	}{
		"a skewed clock":       {[]string{date, "X-RateLimit-Remaining: 0", "X-RateLimit-Reset: 1800000002"}, 2 * time.Second},
		"a repeated field":     {[]string{"X-RateLimit-Remaining: 991, 0", "X-RateLimit-Reset: 9"}, 9 * time.Second},
		"an empty bucket":      {[]string{`RateLimit-Policy: "d";q=600;w=60`, `RateLimit: "d";r=0;t=60`}, 250 * time.Millisecond},
		"an empty window":      {[]string{`RateLimit-Policy: "d";q=600;w=60`, `RateLimit: "d";a=0;w=20`}, 20 * time.Second},
		"a dictionary":         {[]string{`RateLimit: limit=40, remaining=0, reset=12`}, 12 * time.Second},
		"three fields":         {[]string{"RateLimit-Limit: 40", "RateLimit-Remaining: 0", "RateLimit-Reset: 12"}, 12 * time.Second},
		"the tighter of two":   {[]string{`RateLimit: "a";r=50;t=3, "b";r=0;t=40`}, 40 * time.Second},
		"a budget of bytes":    {[]string{`RateLimit-Policy: "a";q=100;w=10, "b";q=100;w=10;qu="content-bytes"`, `RateLimit: "b";r=0;t=9`}, 0},
		"a proxy's old answer": {[]string{"Age: 30", `RateLimit: "d";r=0;t=20`}, 0},
		"a malformed policy":   {[]string{`RateLimit-Policy: "fixed window";"api";q=500;w=300`, `RateLimit: "api";r=0;t=17`}, 17 * time.Second},
		"a malformed state":    {[]string{`RateLimit: "d";r=-1;t=NaN`}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				transport := newTransport(t, fakeScript(fakeStatus(200, c.header...)))
				require.Equal(t, 200, get(t.Context(), transport, "/a").status)
				fakeAbout(t, c.wait, get(t.Context(), transport, "/b").took)
			})
		})
	}
}

func TestAMalformedFieldDoesNotSwitchPacingOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport := newTransport(t, fakeScript(fakeStatus(200, `RateLimit: "d";r=1;t=30`), fakeStatus(200, "RateLimit: ;;;")))
		get(t.Context(), transport, "/a")
		get(t.Context(), transport, "/b")
		fakeAbout(t, 30*time.Second, get(t.Context(), transport, "/c").took)
	})
}

func TestALateAnswerDoesNotRaiseTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		left := func(n int, delay time.Duration) fakeReply {
			return fakeReply{header: []string{fmt.Sprintf(`RateLimit: "d";r=%d;t=30`, n)}, delay: delay}
		}
		transport := newTransport(t, fakeScript(left(2, 0), left(1, 500*time.Millisecond), left(0, time.Millisecond)))
		get(t.Context(), transport, "/x/0")
		fakeCrowd(2, func(i int) fakeOutcome { return get(t.Context(), transport, fmt.Sprint("/x/1", i)) })
		assert.Zero(t, transport.Stats().Budgets[0].Remaining)
		assert.Greater(t, get(t.Context(), transport, "/x/2").took, 29*time.Second)
	})
}

func TestQuotaSpentElsewhereLowersTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport := newTransport(t, fakeScript(fakeStatus(200, `RateLimit-Policy: "d";q=100;w=60`, `RateLimit: "d";r=1;t=50`)))
		get(t.Context(), transport, "/x")
		assert.Equal(t, []atlas.Budget{{Origin: "http://api.invalid:80", Policy: "d", Limit: 100, Remaining: 1, ResetAt: time.Now().Add(50 * time.Second)}},
			transport.Stats().Budgets)
	})
}

var fakeEmpty = fakeStatus(200, `RateLimit-Policy: "d";q=60;w=60`, `RateLimit: "d";r=0;t=60`)

func TestADeadlineBeforeTheNextTokenNamesTheRateLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport := newTransport(t, fakeScript(fakeEmpty))
		get(t.Context(), transport, "/a")

		o := get(fakeWithin(t, 100*time.Millisecond), transport, "/b?key=secret")
		var held *atlas.Error
		require.ErrorAs(t, o.err, &held)
		assert.ErrorIs(t, held, atlas.ErrRateLimited)
		assert.ErrorIs(t, held, context.DeadlineExceeded)
		assert.Equal(t, fakeURL+"/b", held.URL)
		fakeAbout(t, time.Second, held.RetryAfter)
		assert.Zero(t, o.took)

		go get(t.Context(), transport, "/ahead")
		synctest.Wait()
		for _, method := range []string{http.MethodGet, http.MethodPost} {
			assert.ErrorIs(t, fakeSend(fakeWithin(t, 100*time.Millisecond), transport, method, "/behind", nil).err, atlas.ErrRateLimited)
		}
	})
}

func TestAPauseHoldsEveryCallerWhoThenLeaveThroughThePacer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fakeFunc(func(n int, _ *http.Request) fakeReply {
			if n == 5 {
				return fakeStatus(503, "Retry-After: 3")
			}
			return fakeReply{delay: 10 * time.Millisecond}
		})
		transport := newTransport(t, s)
		for _, o := range fakeCrowd(50, func(i int) fakeOutcome { return get(t.Context(), transport, fmt.Sprint("/x/", i)) }) {
			assert.Equal(t, 200, o.status)
		}
		atOnce := map[time.Duration]int{}
		for _, r := range s.log() {
			atOnce[r.at]++
			assert.True(t, r.at <= 10*time.Millisecond || r.at >= 3010*time.Millisecond, "sent at %v", r.at)
			assert.LessOrEqual(t, atOnce[r.at], 16)
		}
	})
}

func TestEveryWaitCanBeCancelled(t *testing.T) {
	for name, first := range map[string]fakeReply{
		"tokens": fakeEmpty, "a pause": fakeStatus(429, "Retry-After: 60"), "a backoff": fakeStatus(500), "an answer": {delay: time.Minute},
	} {
		for _, method := range []string{http.MethodGet, http.MethodPut} {
			synctest.Test(t, func(t *testing.T) {
				transport := newTransport(t, fakeScript(first))
				ctx, cancel := context.WithCancel(t.Context())
				time.AfterFunc(100*time.Millisecond, cancel)
				o := fakeSend(ctx, transport, method, "/a", nil)
				if name == "tokens" {
					o = fakeSend(ctx, transport, method, "/b", nil)
				}
				assert.ErrorIs(t, o.err, context.Canceled, name)
				assert.Equal(t, 100*time.Millisecond, o.took, name)
			})
		}
	}
}

func TestAServerWithNoBudgetIsHeldOnlyByTheCeiling(t *testing.T) {
	for want, opt := range map[time.Duration]atlas.Option{0: atlas.WithMaxInFlight(16), 10 * time.Second: atlas.WithMaxRate(4)} {
		synctest.Test(t, func(t *testing.T) {
			s := fakeScript(fakeStatus(200))
			transport := newTransport(t, s, opt)
			fakeCrowd(41, func(i int) fakeOutcome { return get(t.Context(), transport, fmt.Sprint("/x/", i)) })
			fakeAbout(t, want, s.log()[40].at)
		})
	}
}

func TestBodiesHeldOpenHoldNoSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := &http.Client{Transport: newTransport(t, fakeScript(fakeReply{body: "x"}), atlas.WithMaxInFlight(1))}
		start := time.Now()
		for range 3 {
			resp, err := client.Post(fakeURL+"/x", "", nil)
			require.NoError(t, err)
			defer resp.Body.Close()
		}
		assert.Zero(t, time.Since(start))
	})
}

func TestBudgetsAreKeptApartAndBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport := newTransport(t, fakeScript(fakeEmpty))
		get(t.Context(), transport, "/a")
		assert.Zero(t, get(t.Context(), transport, "http://api.invalid:81/a").took)
		assert.Positive(t, get(t.Context(), transport, "http://API.invalid:80/b").took)
		for i := range 1100 {
			require.Zero(t, get(t.Context(), transport, "/a", fmt.Sprint("X-API-Key: ", i)).took)
		}
		assert.Len(t, transport.Stats().Budgets, 1024)
	})
}

func TestStatsAndTheLogSayWhyCallsWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, logging := fakeLog()
		s := fakeScript(fakeStatus(429, "Retry-After: 4"), fakeStatus(200, "Cache-Control: max-age=60"), fakeStatus(502))
		transport := newTransport(t, s, logging, atlas.WithAPIKey("SECRET"))
		done := make(chan fakeOutcome)
		go func() { done <- get(t.Context(), transport, "/a?sig=SECRET") }()
		synctest.Wait()
		b := transport.Stats().Budgets[0]
		assert.Equal(t, "pause", b.Waiting)
		assert.Equal(t, 1, b.Queued)
		fakeAbout(t, 4*time.Second, time.Until(b.Until))

		<-done
		get(t.Context(), transport, "/a?sig=SECRET")
		fakeSend(t.Context(), transport, http.MethodPost, "/b", nil)
		assert.Contains(t, log.String(), "for=pause")
		assert.Contains(t, log.String(), `status=502 because="it is not idempotent"`)
		assert.NotContains(t, log.String(), "SECRET")
	})
}

func TestAnIdleTransportRunsNoGoroutine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // which also fails if one is left blocked
		s := fakeScript(fakeReply{status: 503, body: "no"}, fakeReply{status: 503, body: "no"}, fakeEmpty)
		transport := newTransport(t, s)
		fakeCrowd(5, func(i int) fakeOutcome { return get(t.Context(), transport, fmt.Sprint("/x/", i)) })
		synctest.Wait()
		stacks := make([]byte, 1<<20)
		assert.NotContains(t, string(stacks[:runtime.Stack(stacks, true)]), "atlas-go.(*")
		assert.Zero(t, s.count(0), "bodies left open")
	})
}

func TestARefusalHoldsNoLongerThanTheCapWhateverItsFields(t *testing.T) {
	for _, refusal := range []fakeReply{
		fakeStatus(429, "Retry-After: 60000", "X-RateLimit-Remaining: 0", "X-RateLimit-Reset: 58"),
		fakeStatus(429, `RateLimit-Policy: "d";q=1000;w=86400`, `RateLimit: "d";r=0;t=36000`),
	} {
		synctest.Test(t, func(t *testing.T) {
			transport := newTransport(t, fakeScript(refusal, fakeStatus(200)))
			assert.Equal(t, 429, get(t.Context(), transport, "/x").status)
			time.Sleep(3 * time.Minute)
			assert.Zero(t, get(t.Context(), transport, "/x").took)
		})
	}
}

func TestOneRoutesQuotaDoesNotHoldTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport := newTransport(t, fakeFunc(func(n int, req *http.Request) fakeReply {
			if req.URL.Path == "/v1/login" {
				return fakeStatus(200, fmt.Sprintf(`RateLimit: "login";r=%d;t=900`, max(3-n, 0)))
			}
			return fakeStatus(200, fmt.Sprintf(`RateLimit: "api";r=%d;t=60`, 1000-n))
		}))
		get(t.Context(), transport, "/login")
		for i := range 20 {
			require.Zero(t, get(t.Context(), transport, fmt.Sprint("/items/", i)).took)
		}
		get(t.Context(), transport, "/login")
		assert.Greater(t, get(t.Context(), transport, "/login").took, 14*time.Minute)
	})
}

func TestWhatOthersSpendWhileWeIdleIsNotACost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport := newTransport(t, fakeFunc(func(n int, _ *http.Request) fakeReply {
			left := 4999 - 2600*min(n, 1) - n
			return fakeStatus(200, "X-RateLimit-Limit: 5000", fmt.Sprint("X-RateLimit-Remaining: ", left), fmt.Sprint("X-RateLimit-Reset: ", 3600-300*min(n, 1)))
		}))
		get(t.Context(), transport, "/first")
		time.Sleep(5 * time.Minute)
		for range 3 {
			assert.Zero(t, get(t.Context(), transport, "/second").took)
		}
	})
}

func TestPausesWithSuccessesBetweenThemFailNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport := newTransport(t, fakeFunc(func(n int, _ *http.Request) fakeReply {
			if n%3 == 2 {
				return fakeStatus(429, "Retry-After: 50")
			}
			return fakeReply{delay: time.Millisecond}
		}), atlas.WithMaxInFlight(1))
		for _, o := range fakeCrowd(20, func(i int) fakeOutcome { return get(t.Context(), transport, fmt.Sprint("/x/", i)) }) {
			assert.Equal(t, 200, o.status, o.err)
		}
	})
}
