package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

// fakeUser returns who a request is from, wherever it says so.
func fakeUser(req *http.Request) string {
	for _, values := range req.Header {
		if strings.HasPrefix(values[0], "user-") {
			return values[0]
		}
	}
	return req.URL.Query().Get("token")
}

// fakeProfiles answers each user with their name. All answers have one ETag, so
// that revalidating another's entry would succeed.
func fakeProfiles(header ...string) *fakeServer {
	header = append(header, `ETag: "1"`)
	return fakeFunc(func(_ int, req *http.Request) fakeReply {
		if req.Header.Get("If-None-Match") != "" {
			return fakeReply{status: 304, header: header, delay: time.Second}
		}
		return fakeReply{header: header, body: fakeUser(req), delay: time.Second}
	})
}

type signKey struct{}

// signing is a base transport that adds the credential which the context names.
func signing(next http.RoundTripper) http.RoundTripper {
	return roundTripFunc(func(req *http.Request) (*http.Response, error) {
		if sign, ok := req.Context().Value(signKey{}).(func(*http.Request) *http.Request); ok {
			req = sign(req)
		}
		return next.RoundTrip(req)
	})
}

func signedWith(ctx context.Context, name, value string) context.Context {
	return context.WithValue(ctx, signKey{}, func(req *http.Request) *http.Request {
		req = req.Clone(req.Context())
		req.Header.Set(name, value)
		return req
	})
}

func TestEachUserOfAnUnknownCredentialHasAnEntry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fakeProfiles("Cache-Control: private, max-age=60")
		transport := newTransport(t, s)
		read := func(want atlas.CacheStatus) {
			t.Helper()
			for _, user := range []string{"user-a", "user-b", "user-c"} {
				o := get(t.Context(), transport, "/user", "Private-Token: "+user, fmt.Sprint("Traceparent: ", time.Now(), want))
				assert.Equal(t, user, o.body)
				assert.Equal(t, want, o.cache, user)
			}
		}
		read(atlas.CacheMiss)
		read(atlas.CacheHit)
		time.Sleep(time.Hour)
		read(atlas.CacheRevalidated)
		fakeSend(t.Context(), transport, http.MethodPut, "/user", nil, "Private-Token: user-b", "Content-Type: text/plain")
		read(atlas.CacheMiss)
	})
}

func TestARequestIsSharedByAllOnlyIfItsAnswerIsPublic(t *testing.T) {
	for directives, requests := range map[string]int{"public, max-age=60": 1, "max-age=60": 3, "no-store": 30, "public, private": 3} {
		synctest.Test(t, func(t *testing.T) {
			s := fakeProfiles("Cache-Control: " + directives)
			transport := newTransport(t, s)
			fakeCrowd(30, func(i int) fakeOutcome {
				return get(t.Context(), transport, "/x", fmt.Sprint("Private-Token: user-", i%3))
			})
			assert.Len(t, s.log(), requests, directives)
		})
	}
}

func TestWhatTheBaseTransportAddsDecidesWhetherAnAnswerIsKept(t *testing.T) {
	for _, c := range []struct {
		adds   string
		answer []string
		want   atlas.CacheStatus
	}{
		{"Authorization", []string{"Cache-Control: private, max-age=60", "Vary: Authorization"}, atlas.CacheMiss},
		{"Authorization", []string{"Cache-Control: public, max-age=60", "Vary: Authorization"}, atlas.CacheMiss},
		{"Private-Token", []string{"Cache-Control: max-age=60"}, atlas.CacheMiss},
		{"Authorization", []string{"Cache-Control: public, max-age=60"}, atlas.CacheHit},
		{"Traceparent", []string{"Cache-Control: private, max-age=60"}, atlas.CacheHit},
		{"Accept-Encoding", []string{"Cache-Control: max-age=60", "Vary: Accept-Encoding"}, atlas.CacheHit},
	} {
		synctest.Test(t, func(t *testing.T) {
			log, logging := fakeLog()
			transport := newTransport(t, signing(fakeProfiles(c.answer...)), logging)
			get(signedWith(t.Context(), c.adds, "user-a"), transport, "/x")
			assert.Equal(t, c.want, get(signedWith(t.Context(), c.adds, "user-b"), transport, "/x").cache, c)
			assert.Equal(t, c.want == atlas.CacheMiss, strings.Count(log.String(), "the base transport changes requests") == 1, c)
		})
	}
}

func TestAnErrorIsSharedOnlyIfItIsTheNetworks(t *testing.T) {
	for failure, shared := range map[error]bool{
		errors.New("the token of user-a has expired"):     false,
		&net.OpError{Op: "read", Err: syscall.ECONNRESET}: true,
		io.EOF: true,
	} {
		synctest.Test(t, func(t *testing.T) {
			s := fakeScript(fakeReply{err: failure, delay: time.Second}, fakeReply{body: "user-b"})
			transport := newTransport(t, signing(s), atlas.WithRetries(0))
			outcomes := fakeCrowd(2, func(i int) fakeOutcome {
				time.Sleep(time.Duration(i) * time.Millisecond)
				return get(signedWith(t.Context(), "Authorization", fmt.Sprint("user-", i)), transport, "/user")
			})
			require.ErrorIs(t, outcomes[0].err, failure)
			assert.Equal(t, shared, outcomes[1].err != nil, failure)
		})
	}
}

func TestWhereTheBaseTransportWasRedirectedToIsNotKept(t *testing.T) {
	s := fakeFunc(func(_ int, req *http.Request) fakeReply {
		if req.URL.Path == "/v1/me" {
			return fakeStatus(302, "Location: /v1/users/"+fakeUser(req))
		}
		return fakeReply{header: []string{"Cache-Control: public, max-age=60"}, body: req.URL.Path}
	})
	following := roundTripFunc((&http.Client{Transport: s}).Do)
	transport := newTransport(t, following)
	for _, user := range []string{"user-a", "user-b"} {
		assert.Equal(t, "/v1/users/"+user, get(t.Context(), transport, "/me", "Private-Token: "+user).body)
	}
}
