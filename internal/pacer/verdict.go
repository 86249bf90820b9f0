package pacer

import (
	"net/http"
	"slices"
	"time"

	"github.com/atlasgo/atlas-go/internal/budget"
	"github.com/atlasgo/atlas-go/internal/dialect"
)

// A Verdict is what a response means for pacing. The zero Verdict is that of
// a request that got no response.
type Verdict struct {
	budget.Answer
	Status        int
	HasRetryAfter bool          // the server said when to come back, even if it said "now"
	Pause         time.Duration // for which to hold every call that the refusal applies to

	// Expected marks the refusal of a request that was sent early, to test a
	// wait that was only a guess. It pauses nothing: the call waits after all.
	Expected bool
}

// Judge reads the response to a request that is a write or not.
func (p *Pacer) Judge(ps Pass, resp *http.Response, write bool) Verdict {
	v := Read(time.Now(), resp, write, &p.parser)
	if v.Outcome == budget.Refused {
		p.mu.Lock()
		defer p.mu.Unlock()
		v.Expected = ps.Expects(v)
	}
	return v
}

// Expects reports whether a verdict is [Verdict.Expected].
func (ps Pass) Expects(v Verdict) bool { return ps.ticket.Expected(v.Answer) }

// Judge is [Pacer.Judge] for a response that is already on its way to the caller.
func Judge(resp *http.Response, write bool) Verdict {
	return Read(time.Now(), resp, write, new(dialect.Parser))
}

// Read returns what a response says by itself, whatever the request was sent for.
func Read(now time.Time, resp *http.Response, write bool, parser *dialect.Parser) Verdict {
	v := Verdict{Status: resp.StatusCode}
	v.Quotas = parser.Quotas(resp.Header, now)
	if dialect.FromCache(resp.Header) {
		v.Quotas = nil
	}
	v.Unread = len(v.Quotas) == 0 && (dialect.FromCache(resp.Header) || dialect.HasFields(resp.Header))

	// A limit of 0 is how some servers say that too many requests came at once.
	busy := slices.ContainsFunc(v.Quotas, func(q dialect.Quota) bool { return q.Limit == 0 })
	if busy {
		v.Quotas, v.Unread = nil, true
	}

	switch v.Status {
	case http.StatusForbidden:
		// A write may have run before it was forbidden, whatever Retry-After says.
		if write && !slices.ContainsFunc(v.Quotas, func(q dialect.Quota) bool { return q.Remaining < 1 }) {
			break
		}
		fallthrough
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		v.RetryAfter, v.HasRetryAfter = dialect.RetryAfter(resp.Header, now)
		if !v.HasRetryAfter && v.Status != http.StatusServiceUnavailable {
			v.RetryAfter = v.longestReset()
			if len(v.Quotas) == 0 && !busy && v.Status == http.StatusTooManyRequests {
				v.RetryAfter = dialect.LoneReset(resp.Header, now)
			}
			v.HasRetryAfter = v.RetryAfter > 0
		}
		v.Pause = v.RetryAfter
	}

	switch {
	case v.Status == http.StatusServiceUnavailable && v.HasRetryAfter, v.Status == http.StatusTooManyRequests && busy:
		v.Outcome = budget.Busy
	case v.Status == http.StatusTooManyRequests || v.HasRetryAfter:
		v.Outcome = budget.Refused
	case v.Status >= 500:
		v.Outcome = budget.Failed
	case v.Status < 300:
		v.Outcome = budget.Served
	default:
		v.Outcome = budget.Answered
	}
	return v
}

// longestReset returns when the quotas that have run out come back. A 429 from
// what may be an empty bucket, whose reset is its whole window, is left to the
// model: that refills long before its reset.
func (v Verdict) longestReset() (longest time.Duration) {
	for _, q := range v.Quotas {
		bucket := q.Window > 0 && q.Limit > 0 && q.Reset >= q.Window-time.Duration(float64(q.Window)/q.Limit)-2*time.Second
		if q.Remaining < 1 && (!bucket || v.Status == http.StatusForbidden) {
			longest = max(longest, q.Reset)
		}
	}
	return longest
}

// Limited reports whether the request was over the rate limit.
func (v Verdict) Limited() bool { return v.Refused() && v.Status != http.StatusServiceUnavailable }

// Refused reports whether it was over the limit or met a busy server.
func (v Verdict) Refused() bool { return v.Outcome == budget.Refused || v.Outcome == budget.Busy }
