package e2e

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mockserver"
)

func TestCredentialsGoOnlyToTheConfiguredOrigin(t *testing.T) {
	token := atlas.WithBearerToken(func(context.Context) (string, error) { return "secret", nil })
	for target, trusted := range map[string]bool{
		"http://api.invalid/other":     true,
		"http://API.invalid:80/other":  true,
		"http://api.invalid:8080/file": false,
		"https://api.invalid/file":     false,
		"http://cdn.api.invalid/file":  false,
	} {
		for _, c := range []struct {
			opt    atlas.Option
			own    []string
			header string
		}{
			{atlas.WithAPIKey("secret"), nil, "X-API-Key"},
			{token, nil, "Authorization"},
			{atlas.WithAPIKey(""), []string{"X-API-Key: secret"}, "X-API-Key"},
			{atlas.WithAPIKey(""), []string{"Authorization: Bearer secret"}, "Authorization"},
		} {
			s := fakeScript(fakeStatus(302, "Location: "+target), fakeStatus(200))
			require.Equal(t, 200, get(t.Context(), newTransport(t, s, c.opt), "/x?sig=secret", c.own...).status)
			assert.Contains(t, s.log()[0].Header.Get(c.header), "secret")
			if !trusted {
				assert.NotContains(t, fmt.Sprint(s.log()[1].Header), "secret", target)
			} else if c.own == nil {
				assert.Contains(t, s.log()[1].Header.Get(c.header), "secret", target)
			}
		}
	}
}

func TestTheCallersRequestIsLeftAlone(t *testing.T) {
	transport := newTransport(t, fakeScript(fakeStatus(200, `ETag: "a"`)), atlas.WithAPIKey("secret"))
	req, err := http.NewRequest(http.MethodGet, fakeURL, nil)
	require.NoError(t, err)
	for range 2 {
		resp, err := transport.RoundTrip(req)
		require.NoError(t, err)
		resp.Body.Close()
		assert.Empty(t, req.Header)
	}
}

func TestATokenIsFetchedAgainAfterAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		s := fakeScript(fakeStatus(429, "Retry-After: 60"), fakeStatus(200))
		transport := newTransport(t, s, atlas.WithBearerToken(func(context.Context) (string, error) {
			return fmt.Sprint("minute-", int(time.Since(start).Minutes())), nil
		}))
		get(t.Context(), transport, "/a")
		get(t.Context(), transport, "/b")
		assert.Equal(t, "Bearer minute-0", s.log()[0].Header.Get("Authorization"))
		assert.Equal(t, "Bearer minute-1", s.log()[1].Header.Get("Authorization"))
		assert.Len(t, transport.Stats().Budgets, 1, "a new token is not a new budget")
	})
}

func TestATokenThatCannotBeHadSendsNothing(t *testing.T) {
	s, locked := fakeScript(fakeStatus(200)), errors.New("locked")
	o := get(t.Context(), newTransport(t, s, atlas.WithBearerToken(func(context.Context) (string, error) { return "", locked })), "/x")
	require.ErrorIs(t, o.err, locked)
	o = get(t.Context(), newTransport(t, s, atlas.WithBearerToken(func(context.Context) (string, error) { return "SECRET\r\nX: y", nil })), "/x")
	require.Error(t, o.err)
	assert.NotContains(t, o.err.Error(), "SECRET")
	assert.Empty(t, s.log())
}

func TestErrorsHoldNoSecret(t *testing.T) {
	for _, failure := range []fakeReply{
		{err: errors.New("reset")},
		{status: 500, body: `{"detail":"key SECRET-key, signature SECRET-sig \u001b[2J"}`},
	} {
		synctest.Test(t, func(t *testing.T) {
			c, err := atlas.NewClient(atlas.WithBaseURL(fakeURL), atlas.WithBaseTransport(fakeScript(failure)), atlas.WithAPIKey("SECRET-key"))
			require.NoError(t, err)
			_, err = c.Get(t.Context(), "/x?key=SECRET&sig=SECRET-sig", nil, nil)
			require.ErrorContains(t, err, fakeURL+"/x")
			assert.NotContains(t, fmt.Sprintf("%v %+v %#v", err, err, err), "SECRET")
			assert.NotContains(t, err.Error(), "\x1b")
		})
	}
}

func TestAClientCertificateGoesThroughTheBaseTransport(t *testing.T) {
	mock, err := mockserver.New(mockserver.WithProfile(mockserver.Tiered), mockserver.WithIdentity(func(r *http.Request) (*mockserver.Caller, error) {
		if len(r.TLS.PeerCertificates) == 0 {
			return nil, nil
		}
		return &mockserver.Caller{ID: r.TLS.PeerCertificates[0].Subject.String(), Tier: "partner"}, nil
	}))
	require.NoError(t, err)
	server := httptest.NewUnstartedServer(mock)
	server.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
	server.StartTLS()
	defer server.Close()

	for limit, certificates := range map[int][]tls.Certificate{60: nil, 600: server.TLS.Certificates} {
		base := server.Client().Transport.(*http.Transport).Clone()
		base.TLSClientConfig.Certificates = certificates
		c, err := atlas.NewClient(atlas.WithBaseURL(server.URL+"/v1"), atlas.WithBaseTransport(base))
		require.NoError(t, err)
		_, resp, err := c.Release(t.Context())
		require.NoError(t, err)
		assert.Equal(t, limit, resp.Quota.Limit)
	}
}

func TestACallMadeWithAnothersContextHasOnlyItsPriority(t *testing.T) {
	for name, hook := range map[string]func(post func(context.Context)) atlas.Option{
		"a token function": func(post func(context.Context)) atlas.Option {
			return atlas.WithBearerToken(func(ctx context.Context) (string, error) { post(ctx); return "token", nil })
		},
		"a base transport": func(post func(context.Context)) atlas.Option {
			return atlas.WithBaseTransport(roundTripFunc(func(req *http.Request) (*http.Response, error) {
				post(req.Context())
				return fakeScript(fakeReply{}).RoundTrip(req)
			}))
		},
		"an observer": func(post func(context.Context)) atlas.Option {
			return atlas.WithObserver(func(ctx context.Context, _ atlas.CallInfo) (context.Context, atlas.CallTrace) {
				post(ctx)
				return ctx, atlas.CallTrace{}
			})
		},
		"a cost function": func(post func(context.Context)) atlas.Option {
			return atlas.WithCosts(func(req *http.Request) int { post(req.Context()); return 0 })
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			calls, observer := observing()
			other := newTransport(t, fakeScript(fakeStatus(502)), observer)
			post := func(ctx context.Context) { fakeSend(ctx, other, http.MethodPost, "/audit", nil) }
			ctx := atlas.ContextWithPriority(t.Context(), atlas.Background)
			_, err := fakeClient(t, fakeScript(fakeReply{}), hook(post)).Get(ctx, "/postcodes/M11AE", nil, nil)
			require.NoError(t, err)
			call := <-calls
			assert.Equal(t, []string{"#1 502 cost 1"}, call.events, name)
			assert.Empty(t, call.Route, name)
			assert.Equal(t, atlas.Background, call.Priority, name)
		})
	}
}
