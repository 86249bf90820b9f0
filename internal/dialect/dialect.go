// Package dialect reads the many spellings of rate-limit headers into one
// form. It never fails: a field that it cannot read is ignored.
package dialect

import (
	"net/http"
	"strings"
	"sync/atomic"
	"time"
)

// Unknown marks a Limit or Reset that the server did not send.
const Unknown = -1

// Quota is what one answer says about one policy that counts requests.
type Quota struct {
	Name      string        // that the server gives the policy, or ""
	Partition string        // its key, which may identify a user and so is never shown
	Partial   bool          // it is of one resource or partition, and others have their own policies
	Limit     float64       // or Unknown
	Window    time.Duration // or 0
	Remaining float64
	Reset     time.Duration // counted from the answer, or Unknown
	Absolute  bool          // Reset was a time, which may have been rounded down
	Cost      float64       // of this request, or 0
}

// A Parser reads quotas, and remembers the last policy field because that
// seldom changes. The zero value is ready, and safe for concurrent use.
type Parser struct {
	last atomic.Pointer[policyField]
}

// Quotas returns the quotas in h, from the newest dialect that it holds.
// The time now stands in for a missing Date.
func (p *Parser) Quotas(h http.Header, now time.Time) []Quota {
	policies := p.policies(field(h, "Ratelimit-Policy"))
	if state := field(h, "Ratelimit"); state != "" {
		if quotas, ok := namedItems(state, policies); ok {
			return quotas
		}
		if quota, ok := dictionary(state, policies); ok {
			return []Quota{quota}
		}
	}
	return separateFields(h, policies, now)
}

func (p *Parser) policies(text string) []policy {
	if last := p.last.Load(); last != nil && last.text == text {
		return last.policies
	}
	parsed := &policyField{text, parsePolicies(text)}
	p.last.Store(parsed)
	return parsed.policies
}

// IsField reports whether a canonical header name belongs to any dialect.
func IsField(name string) bool {
	_, _, ok := cutField(name)
	return ok
}

// HasFields reports whether h tries to state a quota, readably or not.
func HasFields(h http.Header) bool {
	for name := range h {
		if IsField(name) {
			return true
		}
	}
	return false
}

// FromCache reports whether an answer has an Age, so that its fields show an old budget.
func FromCache(h http.Header) bool {
	age, _ := lowest(field(h, "Age"))
	return age > 0
}

// maxField bounds the work that one header can cause.
const maxField = 4096

// field joins the lines of a header, given by its canonical name.
func field(h http.Header, name string) string {
	text := strings.Join(h[name], ", ")
	if len(text) > maxField {
		return ""
	}
	return strings.TrimSpace(text)
}
