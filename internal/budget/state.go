package budget

import (
	"cmp"
	"slices"
	"time"

	"github.com/atlasgo/atlas-go/internal/dialect"
)

// Cost returns what r is believed to cost.
func (m *Model) Cost(r Request) float64 {
	var most float64
	for _, c := range m.charges(r) {
		most = max(most, c.tokens())
	}
	if most == 0 {
		return r.Cost
	}
	return most
}

// Capacity returns the most tokens that can be spent at once on requests like r,
// or 0 if no limit is known.
func (m *Model) Capacity(r Request) (least float64) {
	for _, c := range m.charges(r) {
		least = min(cmp.Or(least, c.policy.limit), c.policy.limit)
	}
	return least
}

// InFlight returns the number of requests that have not ended.
func (m *Model) InFlight() int { return len(m.inFlight) }

// State describes one policy.
type State struct {
	Name      string
	Limit     float64
	Remaining float64
	Rate      float64   // tokens a second; 0 for a window
	ResetAt   time.Time // of a window
}

// Tightest describes the policy with the least left, or none.
func (m *Model) Tightest(now time.Time) State {
	var tightest State
	for _, p := range m.policies {
		if s := p.state(now); p.routes > 0 && (tightest.Limit == 0 || s.Remaining < tightest.Remaining) {
			tightest = s
		}
	}
	return tightest
}

// sharable returns the policy that a shared budget can follow, or nil: the
// server's first bucket with a published rate.
func (m *Model) sharable() *policy {
	for _, p := range m.policies {
		if isBucket(p.refill) && p.routes > 0 && p.window > 0 {
			return p
		}
	}
	return nil
}

// Shares reports whether r is a matter for a shared budget. It is not if it has
// no policy, or would take tokens from a bucket that does not cover it.
func (m *Model) Shares(r Request) bool {
	if p := m.sharable(); p != nil {
		return m.charge(r, p) != nil
	}
	return m.known == nil || len(m.charges(r)) > 0
}

// Bucket returns what an answer says of the bucket to be shared.
func (m *Model) Bucket(quotas []dialect.Quota) (State, bool) {
	if p := m.sharable(); p != nil {
		if i := slices.IndexFunc(quotas, p.matches); i >= 0 {
			return State{Limit: p.limit, Remaining: quotas[i].Remaining, Rate: p.refill.rates().lo}, true
		}
	}
	return State{}, false
}
