package e2e

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

func TestWhatIsRetried(t *testing.T) {
	reset := fakeReply{err: syscall.ECONNRESET}
	for name, c := range map[string]struct {
		method  string
		header  []string
		failure fakeReply
		sent    int
	}{
		"500":                  {failure: fakeStatus(500), sent: 5},
		"a CDN's 520":          {failure: fakeStatus(520), sent: 5},
		"a proxy's 407":        {failure: fakeReply{err: errors.New("Proxy Authentication Required")}, sent: 1},
		"408":                  {failure: fakeStatus(408), sent: 5},
		"a reset":              {failure: reset, sent: 5},
		"400":                  {failure: fakeStatus(400), sent: 1},
		"401":                  {failure: fakeStatus(401), sent: 1},
		"a bare 403":           {failure: fakeStatus(403), sent: 1},
		"501":                  {failure: fakeStatus(501), sent: 1},
		"a bad certificate":    {failure: fakeReply{err: &tls.CertificateVerificationError{Err: errors.New("no")}}, sent: 1},
		"a port never open":    {failure: fakeReply{err: &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}}, sent: 3},
		"a name never found":   {failure: fakeReply{err: &net.OpError{Op: "dial", Err: &net.DNSError{}}}, sent: 1},
		"PUT after 502":        {method: "PUT", failure: fakeStatus(502), sent: 5},
		"POST after 502":       {method: "POST", failure: fakeStatus(502), sent: 1},
		"POST after a reset":   {method: "POST", failure: reset, sent: 1},
		"POST with a key":      {method: "POST", header: []string{"Idempotency-Key: k"}, failure: fakeStatus(502), sent: 5},
		"POST after 429":       {method: "POST", failure: fakeStatus(429, "Retry-After: 50"), sent: 3},
		"POST after a timeout": {method: "POST", failure: fakeReply{delay: time.Hour}, sent: 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := fakeScript(c.failure)
				o := fakeSend(t.Context(), newTransport(t, s), c.method, "/x", nil, c.header...)
				assert.Len(t, s.log(), c.sent)
				assert.Equal(t, c.failure.status, o.status)
				if c.failure.err != nil {
					assert.ErrorIs(t, o.err, c.failure.err)
				}
			})
		})
	}
}

func TestAnIdempotencyKeyWithNoValueCounts(t *testing.T) {
	for _, name := range []string{"Idempotency-Key", "X-Idempotency-Key"} {
		synctest.Test(t, func(t *testing.T) {
			transport := newTransport(t, fakeScript(fakeStatus(502), fakeStatus(200)), atlas.WithAPIKey("key"))
			keyed := roundTripFunc(func(req *http.Request) (*http.Response, error) {
				req.Header[name] = nil
				return transport.RoundTrip(req)
			})
			assert.Equal(t, 200, fakeSend(t.Context(), keyed, http.MethodPost, "/x", nil).status)
		})
	}
}

func TestTheLastResponseIsReturnedReadable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fakeScript(fakeReply{status: 503, body: `{"title":"down"}`})
		o := get(t.Context(), newTransport(t, s), "/x")
		require.NoError(t, o.err)
		assert.JSONEq(t, `{"title":"down"}`, o.body)
		for i, r := range s.log()[1:] {
			most := 500 * time.Millisecond << i
			assert.InDelta(t, 0.75*float64(most), float64(r.at-s.log()[i].at), 0.25*float64(most), "the backoff doubles")
		}
	})
}

func TestBackoffIsJittered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fakeScript(fakeStatus(503))
		transport := newTransport(t, s, atlas.WithRetries(1))
		times := map[time.Duration]bool{}
		for _, o := range fakeCrowd(50, func(i int) fakeOutcome { return get(t.Context(), transport, fmt.Sprint("/x/", i)) }) {
			times[o.took] = true
		}
		assert.Greater(t, len(times), 45)
	})
}

func TestABodyIsSentAgainOnlyIfItCanBe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fakeScript(fakeStatus(503), fakeStatus(200))
		assert.Equal(t, 200, fakeSend(t.Context(), newTransport(t, s), "PUT", "/x", strings.NewReader("data")).status)
		for _, r := range s.log() {
			assert.Equal(t, "data", r.body)
			assert.EqualValues(t, 4, r.ContentLength)
		}

		s = fakeScript(fakeStatus(503), fakeStatus(200))
		assert.Equal(t, 503, fakeSend(t.Context(), newTransport(t, s), "PUT", "/x", io.MultiReader(strings.NewReader("once"))).status)
		assert.Equal(t, "once", s.log()[0].body)
	})
}

func TestAnUnsentBodyIsClosedUnread(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		transport := newTransport(t, fakeScript(fakeEmpty))
		get(t.Context(), transport, "/x")
		content, closed := strings.NewReader("data"), false
		req, err := http.NewRequestWithContext(fakeWithin(t, time.Millisecond), http.MethodPut, fakeURL, fakeBody{content, func() error { closed = true; return nil }})
		require.NoError(t, err)
		_, err = transport.RoundTrip(req)
		require.ErrorIs(t, err, atlas.ErrRateLimited)
		assert.True(t, closed)
		assert.Equal(t, 4, content.Len())
	})
}

func TestAStalledErrorBodyDoesNotDelayTheRetry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		silent, _ := io.Pipe()
		o := get(t.Context(), newTransport(t, fakeScript(fakeReply{status: 502, stream: silent}, fakeStatus(200))), "/x")
		assert.Equal(t, 200, o.status)
		assert.Less(t, o.took, time.Second)
	})
}

// fakeTrickle gives a byte after each pause, and then ends.
func fakeTrickle(pauses ...time.Duration) io.ReadCloser {
	r, w := io.Pipe()
	closed := make(chan struct{})
	go func() {
		defer w.Close()
		for _, pause := range pauses {
			select {
			case <-time.After(pause):
				_, _ = w.Write([]byte("x"))
			case <-closed:
				return
			}
		}
	}()
	return fakeBody{r, sync.OnceValue(func() error { r.Close(); close(closed); return nil })}
}

func TestOnlySilenceTimesOut(t *testing.T) {
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		synctest.Test(t, func(t *testing.T) {
			const slow = 29 * time.Second
			o := fakeSend(t.Context(), newTransport(t, fakeScript(fakeReply{stream: fakeTrickle(slow, slow, slow, slow)})), method, "/x", nil)
			require.NoError(t, o.err)
			assert.Equal(t, "xxxx", o.body)

			o = fakeSend(t.Context(), newTransport(t, fakeScript(fakeReply{stream: fakeTrickle(0, time.Hour)})), method, "/x", nil)
			require.ErrorIs(t, o.err, os.ErrDeadlineExceeded)
			assert.Equal(t, 30*time.Second, o.took)

			o = fakeSend(t.Context(), newTransport(t, fakeScript(fakeReply{delay: time.Hour}), atlas.WithRetries(0)), method, "/x", nil)
			timeout, _ := errors.AsType[*url.Error](o.err)
			assert.True(t, timeout.Timeout())
		})
	}
}

func TestASlowCallerIsNotAStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := &http.Client{Transport: newTransport(t, fakeScript(fakeReply{stream: fakeTrickle(0)}))}
		resp, err := client.Post(fakeURL, "", fakeTrickle(time.Minute, time.Minute))
		require.NoError(t, err)
		defer resp.Body.Close()
		time.Sleep(time.Hour)
		body, err := io.ReadAll(resp.Body)
		require.NoError(t, err)
		assert.Equal(t, "x", string(body))
	})
}

func TestRedirectsAreTheCallersToFollow(t *testing.T) {
	s := fakeScript(fakeStatus(302, "Location: /elsewhere"))
	client := &http.Client{Transport: newTransport(t, s), CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := client.Get(fakeURL)
	require.NoError(t, err)
	defer resp.Body.Close()
	assert.Equal(t, 302, resp.StatusCode)
	assert.Len(t, s.log(), 1)
}

type fakePool struct {
	http.RoundTripper
	closed int
}

func (p *fakePool) CloseIdleConnections() { p.closed++ }

func TestIdleConnectionsAreClosedOnlyOnRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := &fakePool{RoundTripper: fakeScript(fakeStatus(500))}
		transport := newTransport(t, pool)
		get(t.Context(), transport, "/x")
		assert.Zero(t, pool.closed)
		(&http.Client{Transport: transport}).CloseIdleConnections()
		assert.Equal(t, 1, pool.closed)
	})
}

func TestAFailureStandsIfItsRetryCannotBeSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fakeScript(fakeReply{status: 500, header: []string{"X-RateLimit-Remaining: 0", "X-RateLimit-Reset: 60"}, body: "why"})
		o := fakeSend(fakeWithin(t, 5*time.Second), newTransport(t, s), http.MethodPut, "/x", nil)
		assert.Equal(t, 500, o.status)
		assert.Equal(t, "why", o.body)
	})
}

func TestTheClientAsksAgainForABodyThatBreaksOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cut := io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))
		s := fakeScript(fakeReply{stream: cut}, fakeReply{stream: fakeTrickle(time.Hour)}, fakeReply{body: `{"data":7}`}, fakeReply{stream: cut})
		client, err := atlas.NewClient(atlas.WithBaseURL(fakeURL), atlas.WithBaseTransport(s))
		require.NoError(t, err)
		var n int
		_, err = client.Get(t.Context(), "/x", nil, &n)
		require.NoError(t, err)
		assert.Equal(t, 7, n)

		_, err = client.Get(t.Context(), "/x", nil, &n)
		require.ErrorIs(t, err, io.ErrUnexpectedEOF)
		assert.Len(t, s.log(), 3+5)
	})
}

func TestACallHasOneAllowanceOfRetries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fakeFunc(func(n int, _ *http.Request) fakeReply {
			if n%3 < 2 {
				return fakeStatus(502)
			}
			return fakeReply{stream: io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))}
		})
		log, logging := fakeLog()
		c := fakeClient(t, s, logging)
		_, err := c.Get(t.Context(), "/x", nil, nil)
		require.Error(t, err)
		assert.Len(t, s.log(), 5)
		assert.EqualValues(t, 4, c.Transport().Stats().Retried)
		assert.Equal(t, 4, strings.Count(log.String(), "msg=retrying"))
	})
}

func TestAForbiddenWriteIsSentAgainOnlyIfItsQuotaHadRunOut(t *testing.T) {
	for _, c := range []struct {
		method, remaining string
		want              int
	}{{"POST", "29", 403}, {"POST", "", 403}, {"DELETE", "29", 403}, {"POST", "0", 200}, {"GET", "29", 200}} {
		synctest.Test(t, func(t *testing.T) {
			s := fakeScript(fakeStatus(403, "Retry-After: 5", "X-RateLimit-Remaining: "+c.remaining, "X-RateLimit-Reset: 5"), fakeStatus(200))
			transport := newTransport(t, s)
			o := fakeSend(t.Context(), transport, c.method, "/x", nil)
			assert.Equal(t, c.want, o.status, c)
			if c.want == 403 {
				assert.Zero(t, o.took+get(t.Context(), transport, "/other").took, c)
			}
		})
	}
}

func TestATricklingErrorBodyIsCutShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, ctx := range []context.Context{t.Context(), context.Background()} {
			s := fakeScript(fakeReply{status: 404, stream: fakeTrickle(slices.Repeat([]time.Duration{10 * time.Second}, 1000)...)})
			c, start := fakeClient(t, roundTripFunc(func(req *http.Request) (*http.Response, error) {
				resp, err := s.RoundTrip(req)
				resp.ContentLength = 1000
				return resp, err
			})), time.Now()
			_, err := c.Get(ctx, "/x", nil, nil)
			require.ErrorIs(t, err, atlas.ErrNotFound)
			assert.Equal(t, 5*time.Second, time.Since(start))
			synctest.Wait()
			assert.Zero(t, s.count(0), "bodies left open")
		}
	})
}

func TestWhichErrorsMeanUnreachable(t *testing.T) {
	for name, c := range map[string]struct {
		reply fakeReply
		want  bool
	}{
		"refused":           {fakeReply{err: &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}}, true},
		"not found":         {fakeReply{err: &net.OpError{Op: "dial", Err: &net.DNSError{}}}, true},
		"dropped":           {fakeReply{err: io.EOF}, true},
		"silent":            {fakeReply{delay: time.Hour}, true},
		"a 502":             {fakeStatus(502), false},
		"a bad certificate": {fakeReply{err: &tls.CertificateVerificationError{Err: errors.New("no")}}, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			_, err := fakeClient(t, fakeScript(c.reply)).Get(t.Context(), "/x", nil, nil)
			assert.Equal(t, c.want, errors.Is(err, atlas.ErrUnreachable), name)
		})
	}
}

func TestAServersRequestAndItsMalformedRedirectPassThrough(t *testing.T) {
	s := fakeScript(fakeStatus(302, "Location: %zz"))
	resp, err := newTransport(t, s).RoundTrip(httptest.NewRequest(http.MethodGet, fakeURL, nil))
	require.NoError(t, err)
	defer resp.Body.Close()
	assert.Equal(t, "%zz", resp.Header.Get("Location"))
}
