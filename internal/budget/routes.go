package budget

import (
	"cmp"
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/atlasgo/atlas-go/internal/dialect"
)

// Bounds on what is remembered of one server.
const (
	maxPolicies = 32
	maxRoutes   = 512
)

// A Scope is a set of policies.
type Scope uint64

const (
	// Everything is the scope of a refusal that names no policy.
	Everything = ^Scope(0)
	// Shared stands for the turn at a shared budget.
	Shared Scope = 1 << maxPolicies
	// newRoute is the scope of a route that has not been answered yet.
	newRoute = Shared << 1
)

// routes knows which policies cover each route, and at what cost.
type routes struct {
	policies  []*policy
	known     *simplelru.LRU[route, []charge] // nil until the first answer
	likeliest []charge                        // assumed for a new route
}

// A route is followed apart for each stated cost.
type route struct {
	name   string
	stated float64
}

// charges returns what r is believed to take from each policy. The result is
// valid until the next call.
func (rs *routes) charges(r Request) []charge {
	if charges, ok := rs.lookup(r); ok {
		return charges
	}
	for i := range rs.likeliest {
		rs.likeliest[i].stated, rs.likeliest[i].cost = r.Cost, r.Cost
	}
	return rs.likeliest
}

func (rs *routes) lookup(r Request) ([]charge, bool) {
	if rs.known == nil {
		return nil, false
	}
	return rs.known.Peek(route{r.Route, r.Cost})
}

// charge returns what r takes from one policy, or nil.
func (rs *routes) charge(r Request, p *policy) *charge {
	return chargeTo(rs.charges(r), p)
}

func chargeTo(charges []charge, p *policy) *charge {
	for i := range charges {
		if charges[i].policy == p {
			return &charges[i]
		}
	}
	return nil
}

// Scope returns a value that is equal for requests that wait for the same policies.
func (rs *routes) Scope(r Request) Scope {
	charges, known := rs.lookup(r)
	if !known {
		return newRoute
	}
	return scopeOf(charges)
}

// Covers reports whether a wait that the server asked for under some policies
// applies to r. A policy that names its resource is not assumed of a new route.
func (rs *routes) Covers(s Scope, r Request) bool {
	return s == Everything || slices.ContainsFunc(rs.charges(r), func(c charge) bool {
		return s&c.policy.scope != 0 && (!c.assumed || !c.policy.partial)
	})
}

func scopeOf(charges []charge) Scope {
	var s Scope
	for _, c := range charges {
		s |= c.policy.scope
	}
	return s
}

// learn notes which policies cover a route, and reports whether that is news.
func (rs *routes) learn(now time.Time, r Request, a Answer) bool {
	if rs.known == nil {
		rs.known, _ = simplelru.NewLRU(maxRoutes, func(_ route, charges []charge) { count(charges, -1) })
	}
	key := route{r.Route, r.Cost}
	old, known := rs.known.Get(key)
	quotas := a.Quotas[:min(len(a.Quotas), maxPolicies/2)]
	same := slices.EqualFunc(old, quotas, func(c charge, q dialect.Quota) bool { return c.policy.matches(q) })
	if known && same || a.Outcome == Busy || len(quotas) == 0 && !showsNoPolicy(now, old, a) {
		return false
	}

	var charges []charge
	replaced := false
	for _, q := range quotas {
		p := rs.policy(now, q)
		replaced = replaced || p.routes == 0
		if c := chargeTo(old, p); c != nil {
			charges = append(charges, *c)
		} else if chargeTo(charges, p) == nil {
			charges = append(charges, charge{policy: p, stated: r.Cost, cost: r.Cost})
		}
	}
	rs.known.Remove(key)
	for _, c := range old {
		// A policy that gives way to a new one may have done so on every route.
		if replaced && chargeTo(charges, c.policy) == nil {
			rs.forget(c.policy)
		}
	}
	count(charges, +1)
	rs.known.Add(key, charges)
	rs.assume(charges)
	return true
}

// showsNoPolicy reports whether an answer without quotas means that the route
// has none. Caches drop the fields, so a recent reading counts for more.
func showsNoPolicy(now time.Time, old []charge, a Answer) bool {
	recent := slices.ContainsFunc(old, func(c charge) bool { return now.Sub(c.policy.lastRead) < longestGuess })
	return a.Outcome == Served && !a.Unread && !recent
}

func count(charges []charge, n int) {
	for _, c := range charges {
		c.policy.routes += n
	}
}

// assume takes a route's policies for the likeliest, if the commonest is among them.
func (rs *routes) assume(charges []charge) {
	rs.likeliest = slices.DeleteFunc(rs.likeliest, func(c charge) bool { return c.policy.routes == 0 })
	if len(charges) == 0 {
		return
	}
	commonest := slices.MaxFunc(rs.policies, func(a, b *policy) int {
		return cmp.Or(cmp.Compare(a.routes, b.routes), cmp.Compare(a.limit, b.limit))
	})
	if chargeTo(charges, commonest) != nil || len(rs.likeliest) == 0 {
		rs.likeliest = rs.likeliest[:0]
		for _, c := range charges {
			rs.likeliest = append(rs.likeliest, charge{policy: c.policy, assumed: true})
		}
	}
}

// policy returns the policy that a quota is of, and starts one if there is none.
func (rs *routes) policy(now time.Time, q dialect.Quota) *policy {
	if i := slices.IndexFunc(rs.policies, func(p *policy) bool { return p.matches(q) }); i >= 0 {
		return rs.policies[i]
	}
	i := len(rs.policies)
	if i < maxPolicies {
		rs.policies = append(rs.policies, nil)
	} else {
		oldest := slices.MinFunc(rs.policies, func(a, b *policy) int { return a.lastRead.Compare(b.lastRead) })
		i = slices.Index(rs.policies, oldest)
		rs.forget(oldest)
	}
	rs.policies[i] = newPolicy(now, q, 1<<i)
	return rs.policies[i]
}

// forget makes every route of a policy new again.
func (rs *routes) forget(p *policy) {
	for _, key := range rs.known.Keys() {
		if charges, _ := rs.known.Peek(key); chargeTo(charges, p) != nil {
			rs.known.Remove(key)
		}
	}
}
