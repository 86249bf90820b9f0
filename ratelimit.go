package atlas

import (
	"context"
	"crypto/sha256"
	"net/http"
	"strings"
	"time"

	"github.com/atlasgo/atlas-go/internal/budget"
	"github.com/atlasgo/atlas-go/internal/callopt"
	"github.com/atlasgo/atlas-go/internal/fleet"
	"github.com/atlasgo/atlas-go/internal/origin"
	"github.com/atlasgo/atlas-go/internal/pacer"
)

// Budget is what a [Transport] believes of one server's rate limit. Of several
// policies it describes the one with the least left.
type Budget struct {
	Origin    string    // scheme, host and port, as in "https://example.org:443"
	Policy    string    // the server's name for the policy, or "" if it gives none
	Limit     int       // 0 if the server has shown no budget
	Remaining int       // less the requests in flight
	Refill    float64   // tokens a second; 0 for a window, or until it is learned
	ResetAt   time.Time // of a window

	InFlight int
	Queued   int

	// While calls are queued, Waiting says what for:
	//
	//	"tokens"    the budget to refill or reset
	//	"pause"     a Retry-After to pass
	//	"slots"     one of the requests in flight to end
	//	"probe"     an answer that will show the budget or a cost
	//	"throttle"  the slower pace that bare 429s led to
	//	"ceiling"   the pace set by WithMaxRate
	//	"shared"    a turn at the shared budget
	Waiting string
	Until   time.Time // when that wait should end, or zero if an answer will end it
}

// rateLimitTransport holds each attempt until its budget allows it, and learns
// from the answer.
type rateLimitTransport struct {
	next   http.RoundTripper
	pacers *pacer.Registry
	costs  func(*http.Request) int // or nil
}

func newRateLimitTransport(cfg *config, next http.RoundTripper) *rateLimitTransport {
	return &rateLimitTransport{next: next, costs: cfg.costs, pacers: pacer.NewRegistry(pacer.Config{
		MaxInFlight: cfg.maxInFlight, MaxRate: cfg.maxRate, Holdback: cfg.holdback,
		MaxWait: cfg.maxWait, MaxJitter: 250 * time.Millisecond, Shared: cfg.shared, Logger: cfg.logger,
	})}
}

func (t *rateLimitTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	c := callOf(req.Context())
	p := t.pacers.Get(pacer.Key{Origin: c.origin, Identity: c.identity})
	if c.attempts == 0 {
		c.place.Demand = t.demand(req, c.Options)
	}
	pass, err := acquire(req.Context(), p, c)
	c.waited(req.Context(), string(pass.Reason), pass.Waited)
	if err != nil {
		closeBody(req)
		return nil, unsentError{err}
	}

	var v pacer.Verdict
	defer func() { p.Settle(pass, v) }() // also if the base transport panics
	resp, err := t.next.RoundTrip(req)
	if err == nil {
		v = p.Judge(pass, resp, !isSafe(req, c.Options))
	}
	switch {
	case v.Expected:
		v.Pause = 0
	case v.HasRetryAfter && v.Pause == 0:
		v.Pause = backoff(c.attempts)
	}
	c.attempted(attemptResult{
		sent: pass.Sent, cost: pass.Cost, status: v.Status, err: err, reached: err == nil || p.Answered(),
		refused: v.Refused(), limited: v.Limited(), paused: v.HasRetryAfter || v.Expected, retryAfter: v.Pause,
	})
	return resp, err
}

// acquire waits for the call's turn, but not beyond its SendBy.
func acquire(ctx context.Context, p *pacer.Pacer, c *callState) (pacer.Pass, error) {
	if c.SendBy.IsZero() {
		return p.Acquire(ctx, &c.place)
	}
	ctx, cancel := context.WithDeadlineCause(ctx, c.SendBy, &pacer.Denied{Cause: context.DeadlineExceeded})
	defer cancel()
	return p.Acquire(ctx, &c.place)
}

// cost returns the tokens that a request is believed to take.
func (t *rateLimitTransport) cost(req *http.Request, identity [sha256.Size]byte) int {
	p := t.pacers.Get(pacer.Key{Origin: origin.Of(req.URL), Identity: identity})
	return p.Cost(t.demand(req, callopt.From(req.Context())))
}

// budgets describes every budget, the last used first.
func (t *rateLimitTransport) budgets() (budgets []Budget) {
	for _, p := range t.pacers.All() {
		s := p.State()
		budgets = append(budgets, Budget{
			Origin: s.Origin.String(), Policy: s.Name,
			Limit: int(s.Limit), Remaining: int(s.Remaining), Refill: s.Rate, ResetAt: s.ResetAt,
			InFlight: s.InFlight, Queued: s.Queued, Waiting: string(s.Wait.Reason), Until: s.Wait.Until,
		})
	}
	return budgets
}

// demand describes a request to the budget model.
func (t *rateLimitTransport) demand(req *http.Request, opts callopt.Options) budget.Request {
	cost, route := opts.Cost, opts.Route
	if cost <= 0 && t.costs != nil {
		cost = t.costs(req)
	}
	if cost <= 0 {
		cost = max(opts.DocumentedCost, 1)
	}
	if route == "" {
		route = foldRoute(req.Method, req.URL.Path)
	}
	return budget.Request{Route: route, Cost: float64(cost), Background: opts.Background()}
}

// foldRoute names the requests that are likely to cost the same: those that
// differ only in segments that look like ids.
func foldRoute(method, path string) string {
	const longest = 200
	route := append(make([]byte, 0, 64), method...)
	for segment := range strings.SplitSeq(path[:min(len(path), longest)], "/") {
		if strings.ContainsAny(segment, "0123456789") {
			segment = "*"
		}
		route = append(append(route, '/'), segment...)
	}
	return string(route)
}

// SharedBudget is a budget that several processes spend together. Package
// redisstore makes one, and any type with these methods is another:
//
//	Take(context.Context, BudgetClaim) (BudgetGrant, error)
//	Report(context.Context, BudgetReport) error
//
// A transport takes tokens before it sends, often for several requests at once,
// and reports afterwards what became of them and what the server said. Both
// methods must be safe for concurrent use, and return when their context ends.
// After an error the transport paces by itself until a Report succeeds.
type SharedBudget interface{ fleet.Store }

// BudgetClaim asks a [SharedBudget] for tokens. Its fields are:
//
//	Budget string  // which budget: a digest of the origin and credential
//	Member string  // who asks; it has one claim at a time, and asks again when told to
//	Cost   float64 // the fewest tokens that are of use
//	Most   float64 // the most that it would take
//	Keep   float64 // tokens that it must leave for others
type BudgetClaim = fleet.Claim

// BudgetGrant answers a [BudgetClaim]. The zero BudgetGrant grants its Cost.
// Its fields are:
//
//	Tokens float64       // that are granted, from Cost to Most
//	Wait   time.Duration // if positive, none are: ask again after this long
//	Status int           // of the refusal behind that wait, which then pauses every call; or 0
//	Mark   float64       // any value, to be given back in a BudgetReport
type BudgetGrant = fleet.Grant

// BudgetReport tells a [SharedBudget] how some requests ended. Its fields are:
//
//	Budget  string  // as in the claim
//	Taken   float64 // granted tokens that this accounts for
//	Charged bool    // they were spent, or else they are given back
//
//	// The bucket that the latest answer showed. Rate is 0 if it showed none.
//	Limit, Remaining, Rate float64
//	Mark float64       // of the grant that paid for that request, or 0
//	Took time.Duration // since it was sent
//
//	Pause  time.Duration // that a refusal asked for, or 0
//	Status int           // of that refusal
type BudgetReport = fleet.Report
