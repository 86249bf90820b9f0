package atlas

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/atlasgo/atlas-go/internal/origin"
)

const apiKeyHeader = "X-Api-Key"

// authorise gives the call the credentials that belong to its origin, and
// takes away those that a redirect brought from another.
func (c *call) authorise() error {
	if c.redirectedAway() {
		c.editHeader(func(h http.Header) {
			maps.DeleteFunc(h, func(name string, _ []string) bool {
				return strings.EqualFold(name, apiKeyHeader) || strings.EqualFold(name, "Authorization")
			})
			h.Del("Referer") // it repeats the query, and so any signature
		})
	}
	if c.origin != c.t.home || c.Anonymous || credential(c.req.Header) != "" {
		return nil
	}
	if c.t.apiKey != "" {
		c.editHeader(func(h http.Header) { h.Set(apiKeyHeader, c.t.apiKey) })
	}
	if c.bearer = c.t.token != nil; c.bearer {
		return c.fetchToken()
	}
	return nil
}

func (c *call) redirectedAway() bool {
	first := c.req
	for first.Response != nil && first.Response.Request != nil {
		first = first.Response.Request
	}
	return first != c.req && origin.Of(first.URL) != c.origin
}

func (c *call) fetchToken() error {
	req, err := withToken(c.req, c.t.token)
	if err == nil {
		c.req = req
	}
	return err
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

// tokenTransport fetches the bearer token again for an attempt that comes long
// after the first fetch.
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

// bearerIdentity stands for every token from [WithBearerToken]: tokens change,
// but their holder does not.
var bearerIdentity = [sha256.Size]byte{1}

// identify tells apart the callers that a server counts apart.
func (c *call) identify() (id [sha256.Size]byte) {
	if c.bearer {
		id = bearerIdentity
	} else if secret := credential(c.req.Header); secret != "" {
		id = sha256.Sum256([]byte(secret))
	}
	return id
}

// credential returns what identifies the sender of a header, or "".
func credential(h http.Header) string {
	authorization, key := field(h, "Authorization"), field(h, apiKeyHeader)
	if authorization == "" && key == "" {
		return ""
	}
	return authorization + "\n" + key
}

// field returns all of a header, even if its name was not made canonical.
func field(h http.Header, name string) (text string) {
	for spelling, lines := range h {
		if strings.EqualFold(spelling, name) {
			text += strings.Join(lines, ",")
		}
	}
	return text
}

// hideSecrets blanks the requests' keys and signatures where a server echoes them.
func hideSecrets(body []byte, requests ...*http.Request) []byte {
	const shortest = 6 // anything less would match by chance
	for _, req := range requests {
		if req == nil {
			continue
		}
		_, token, _ := strings.Cut(req.Header.Get("Authorization"), " ")
		for _, secret := range []string{token, req.Header.Get(apiKeyHeader), req.URL.Query().Get("sig")} {
			if len(secret) >= shortest {
				body = bytes.ReplaceAll(body, []byte(secret), []byte("[hidden]"))
			}
		}
	}
	return body
}

func isVisibleASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || r > '~' })
}
