package atlas

import (
	"net/http"
	"time"

	"github.com/atlasgo/atlas-go/internal/budget"
	"github.com/atlasgo/atlas-go/internal/dialect"
	"github.com/atlasgo/atlas-go/internal/httpcache"
)

// A verdict is what a response means for pacing. The zero verdict is that of
// a request that got no response.
type verdict struct {
	budget.Answer
	status  int
	ordered bool // the server said when to come back, even if it said "now"
}

func judge(resp *http.Response, parser *dialect.Parser, now time.Time) verdict {
	v := verdict{status: resp.StatusCode}
	if httpcache.Age(resp.Header) == 0 { // a proxy's copy shows an old budget
		v.Quotas = parser.Quotas(resp.Header, now)
	}
	v.Unread = len(v.Quotas) == 0 && (httpcache.Age(resp.Header) > 0 || dialect.HasFields(resp.Header))

	switch v.status {
	case http.StatusTooManyRequests, http.StatusServiceUnavailable, http.StatusForbidden:
		v.Order, v.ordered = dialect.RetryAfter(resp.Header, now)
		if !v.ordered && v.status != http.StatusServiceUnavailable {
			v.Order = v.longestReset()
			v.ordered = v.Order > 0
		}
	}

	switch {
	case v.status == http.StatusServiceUnavailable && v.ordered:
		v.Outcome = budget.Busy
	case v.status == http.StatusTooManyRequests || v.ordered:
		v.Outcome = budget.Refused
	case v.status >= 500:
		v.Outcome = budget.Failed
	case v.status < 300:
		v.Outcome = budget.Served
	default:
		v.Outcome = budget.Answered
	}
	return v
}

// longestReset returns when the quotas that have run out come back. A 429 from
// what may be an empty bucket, whose reset is its whole window, is left to the
// model: that refills long before its reset.
func (v verdict) longestReset() (longest time.Duration) {
	for _, q := range v.Quotas {
		bucket := q.Window > 0 && q.Limit > 0 && q.Reset >= q.Window-time.Duration(float64(q.Window)/q.Limit)-2*time.Second
		if q.Remaining < 1 && (!bucket || v.status == http.StatusForbidden) {
			longest = max(longest, q.Reset)
		}
	}
	return longest
}

func (v verdict) limited() bool { return v.Outcome == budget.Refused }

func (v verdict) refused() bool { return v.Outcome == budget.Refused || v.Outcome == budget.Busy }
