package atlas

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/atlasgo/atlas-go/internal/callopt"
	"github.com/atlasgo/atlas-go/internal/httpcache"
	"github.com/atlasgo/atlas-go/internal/origin"
)

const apiKeyHeader = "X-Api-Key"

// bearerIdentity stands for every token from [WithBearerToken]: tokens change,
// but their holder does not.
var bearerIdentity = [sha256.Size]byte{1}

// credentialsTransport gives a request the credentials that belong to its
// origin, and takes away those that a redirect brought from another.
type credentialsTransport struct {
	next   http.RoundTripper
	home   origin.Origin
	apiKey string
	token  func(context.Context) (string, error) // or nil

	warnedUnused sync.Once
}

func newCredentialsTransport(cfg *config, next http.RoundTripper) *credentialsTransport {
	return &credentialsTransport{next: next, home: origin.Of(cfg.baseURL), apiKey: cfg.apiKey, token: cfg.token}
}

func (t *credentialsTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	c := callOf(req.Context())
	if redirectedAway(req) {
		req = editHeader(req, stripCredentials)
	}
	if c.origin != t.home && req.Response == nil && t.wanted(req, c.Options) {
		t.warnedUnused.Do(func() {
			c.log(req.Context(), slog.LevelWarn,
				"the credential is not sent, as this is not the origin of WithBaseURL",
				slog.String("base", t.home.String()))
		})
	}
	c.identity = t.identityWith(req, c.Options)
	authorised, err := t.authorise(req, c.Options)
	if err != nil {
		closeBody(req)
		return nil, err
	}
	resp, err := t.next.RoundTrip(authorised)
	if err != nil {
		return nil, err
	}
	// Redirects are judged by the URL that was asked for, and errors must hide
	// the token that was sent.
	if c.identity == bearerIdentity && resp.Request != nil {
		authorised.Header = resp.Request.Header
	}
	resp.Request = authorised
	return resp, nil
}

// wanted reports whether a request lacks a credential that we have.
func (t *credentialsTransport) wanted(req *http.Request, opts callopt.Options) bool {
	return (t.apiKey != "" || t.token != nil) && httpcache.Credential(req.Header) == "" && !opts.Anonymous
}

func (t *credentialsTransport) applies(req *http.Request, opts callopt.Options) bool {
	return t.wanted(req, opts) && origin.Of(req.URL) == t.home
}

// authorise returns the request with our credential, if that applies.
func (t *credentialsTransport) authorise(req *http.Request, opts callopt.Options) (*http.Request, error) {
	switch {
	case !t.applies(req, opts):
		return req, nil
	case t.token != nil:
		return withToken(req, t.token)
	}
	return editHeader(req, func(h http.Header) { h.Set(apiKeyHeader, t.apiKey) }), nil
}

// identity is identityWith for a request that has yet to enter the transport.
func (t *credentialsTransport) identity(req *http.Request) [sha256.Size]byte {
	return t.identityWith(req, callopt.From(req.Context()))
}

// identityWith names whose budget pays for a request that is not yet authorised.
func (t *credentialsTransport) identityWith(req *http.Request, opts callopt.Options) (id [sha256.Size]byte) {
	h := req.Header
	if t.applies(req, opts) {
		if t.token != nil {
			return bearerIdentity
		}
		h = http.Header{apiKeyHeader: {t.apiKey}}
	}
	if secret := httpcache.Credential(h); secret != "" {
		id = sha256.Sum256([]byte(secret))
	}
	return id
}

func redirectedAway(req *http.Request) bool {
	first := req
	for first.Response != nil && first.Response.Request != nil {
		first = first.Response.Request
	}
	return first != req && origin.Of(first.URL) != origin.Of(req.URL)
}

func stripCredentials(h http.Header) {
	maps.DeleteFunc(h, func(name string, _ []string) bool {
		return strings.EqualFold(name, apiKeyHeader) || strings.EqualFold(name, "Authorization")
	})
	h.Del("Referer") // it repeats the query, and so any signature
}

// withToken returns a copy of the request with a bearer token.
func withToken(req *http.Request, fetch func(context.Context) (string, error)) (*http.Request, error) {
	token, err := fetch(req.Context())
	if err != nil {
		return nil, fmt.Errorf("getting a bearer token: %w", err)
	}
	if token == "" || !isVisibleASCII(token) {
		return nil, errors.New("the bearer token is empty, or has a character that a header cannot carry")
	}
	return editHeader(req, func(h http.Header) { h.Set("Authorization", "Bearer "+token) }), nil
}

// tokenTransport fetches the bearer token again for a retry, or after a wait in
// which it may have expired. It therefore sits beneath the pacer.
type tokenTransport struct {
	next  http.RoundTripper
	fetch func(context.Context) (string, error)
}

func (t *tokenTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	c := callOf(req.Context())
	if c.identity != bearerIdentity || c.attempts == 0 && time.Since(c.start) <= time.Second {
		return t.next.RoundTrip(req)
	}
	renewed, err := withToken(req, t.fetch)
	if err != nil {
		closeBody(req)
		return nil, unsentError{err}
	}
	return t.next.RoundTrip(renewed)
}

func isVisibleASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || r > '~' })
}
