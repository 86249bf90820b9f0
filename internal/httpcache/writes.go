package httpcache

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"net/url"

	"github.com/atlasgo/atlas-go/internal/origin"
)

// Resource names what a URL points to, whoever asks and however it is spelt.
func Resource(u *url.URL) string {
	query, err := url.QueryUnescape(u.RawQuery)
	if err != nil {
		query = u.RawQuery
	}
	return Digest("resource", origin.Of(u).String(), cmp.Or(u.Opaque, u.Path, "/"), query)
}

// Writes gives a resource a new random [Version] after each write. The version
// is read before a request is sent, and is part of its key. So a write puts out
// of reach every older answer: for any credential, in any process that shares
// the store, and whether it is stored, being stored or still on its way.
type Writes struct {
	store  Store   // or nil
	recent *Memory // our own writes, as the store may fail to keep them
}

// A Version is the state of a resource between two writes. It is "" before the first.
type Version string

// NewWrites keeps the versions in the store, which may be nil.
func NewWrites(store Store) *Writes {
	const recentBytes = 4 << 20 // some 16,000 resources
	return &Writes{store: store, recent: NewMemory(recentBytes)}
}

// Version returns a resource's present version.
func (w *Writes) Version(resource string) Version {
	own, _ := w.recent.Get(resource)
	var stored []byte
	if w.store != nil {
		stored, _ = w.store.Get(resource)
	}
	if own == nil || string(own) == string(stored) {
		return Version(stored)
	}
	return Version(string(stored) + "/" + string(own)) // either may be the later
}

// Record makes all the answers so far for a request's URL out of date.
func (w *Writes) Record(req *http.Request) {
	resource := Resource(req.URL)
	before, after := w.Version(resource), []byte(rand.Text())
	w.recent.Set(resource, after)
	if w.store == nil {
		return
	}
	w.store.Set(resource, after)
	// These two are the likeliest to exist, and a full disk can still delete them.
	w.store.Delete(before.Key(req))
	w.store.Delete(before.Key(&http.Request{URL: req.URL}))
}

// Key names a request's entry. It includes the credentials that are known by
// name, whatever the server says in Cache-Control and Vary.
func (v Version) Key(req *http.Request) string {
	u, h := req.URL, req.Header
	password, _ := u.User.Password()
	host := cmp.Or(req.Host, u.Host) // a redirect's request has no Host
	key := Digest("response", u.Scheme, u.Host, host, u.EscapedPath(), u.Opaque, u.RawQuery,
		u.User.Username(), password, Credential(h), field(h, "Cookie"))
	if v == "" {
		return key
	}
	return Digest("version", key, string(v))
}

// RecordAnswered is Record for a write that has been answered. It also covers
// the URLs on the same origin that the answer names (RFC 9111, section 4.4).
func (w *Writes) RecordAnswered(write Request, response http.Header) {
	w.Record(&http.Request{URL: &write.url, Host: write.host, Header: write.Header})
	for _, name := range []string{"Location", "Content-Location"} {
		named, err := write.url.Parse(first(response, name))
		if err == nil && origin.Of(named) == origin.Of(&write.url) && Resource(named) != Resource(&write.url) {
			w.Record(&http.Request{URL: named, Header: write.Header})
		}
	}
}
