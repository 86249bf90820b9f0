package atlas

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
)

const apiKeyHeader = "X-Api-Key"

// An origin is the scope of a credential, a budget and a release.
type origin struct{ scheme, host, port string }

func originOf(u *url.URL) origin {
	o := origin{u.Scheme, strings.ToLower(u.Hostname()), u.Port()}
	if o.scheme == "https" {
		o.port = cmp.Or(o.port, "443")
	}
	o.port = cmp.Or(o.port, "80")
	return o
}

func (o origin) String() string { return o.scheme + "://" + net.JoinHostPort(o.host, o.port) }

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
	if c.origin != c.t.home || credential(c.req.Header) != "" {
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
	return first != c.req && originOf(first.URL) != c.origin
}

func (c *call) fetchToken() error {
	token, err := c.t.token(c.req.Context())
	if err != nil {
		return fmt.Errorf("getting a bearer token: %w", err)
	}
	if token == "" || !isVisibleASCII(token) {
		return errors.New("the bearer token is empty, or has a character that a header cannot carry")
	}
	c.editHeader(func(h http.Header) { h.Set("Authorization", "Bearer "+token) })
	return nil
}

// identity tells apart the callers that a server counts apart.
func (c *call) identity() (id [sha256.Size]byte) {
	if c.bearer {
		id[0] = 1 // tokens change, but their holder does not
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
