// Package limiter is token-bucket middleware for any [http.Handler].
//
// A [Limiter] decides who pays how much, a [Store] holds the buckets, and a
// [Dialect] reports the outcome in headers. The headers are computed from the
// one reading that made the decision, so the two always agree.
package limiter

import (
	"context"
	"fmt"
	"math"
	"net/http"
)

// A Policy is the size and speed of a bucket. A bucket is full at first sight.
type Policy struct {
	Capacity int     // tokens in a full bucket; 0 turns limiting off
	Refill   float64 // tokens added each second, continuously
}

// Validate reports a policy that no bucket could follow.
func (p Policy) Validate() error {
	switch {
	case p.Capacity < 0:
		return fmt.Errorf("capacity %d is negative", p.Capacity)
	case p.Capacity > 0 && (p.Refill <= 0 || math.IsNaN(p.Refill) || math.IsInf(p.Refill, 0)):
		return fmt.Errorf("refill %v is not a positive number of tokens a second", p.Refill)
	}
	return nil
}

// A Store holds one bucket for each key. It must be safe for concurrent use.
type Store interface {
	// Take refills the bucket and removes cost tokens if it holds that many,
	// as one atomic step. It returns the tokens left and whether it took any.
	Take(ctx context.Context, key string, p Policy, cost int) (left float64, ok bool, err error)

	// Set makes the bucket hold the given number of tokens.
	Set(ctx context.Context, key string, p Policy, tokens int) error
}

// A Charge asks one bucket to pay for one request.
type Charge struct {
	Key    string // names the bucket; never a credential
	Policy Policy
	Cost   int // a cost above the capacity is charged as the capacity
}

// A Decision is the outcome of a [Charge].
type Decision struct {
	Charge          // with the cost that applied
	Allowed bool    // whether the request may go ahead
	Left    float64 // tokens in the bucket afterwards
	Err     error   // the store's failure, if any; Left is then unknown
}

// Spent returns the number of tokens taken.
func (d Decision) Spent() int {
	if !d.Allowed || d.Err != nil {
		return 0
	}
	return d.Cost
}

// wait returns the seconds until the bucket can afford the request.
func (d Decision) wait() float64 {
	return (float64(d.Cost) - d.Left) / d.Policy.Refill
}

// A Limiter charges requests to buckets. Do not change one that is in use.
type Limiter struct {
	// Store holds the buckets. It is required.
	Store Store

	// Dialect writes the budget headers. The default is [IETF].
	Dialect Dialect

	// FailOpen admits requests, uncounted, while the store is failing.
	// Otherwise they are refused with 503.
	FailOpen bool
}

// Decide makes the charge and describes the outcome in h. Use it in place of
// [Limiter.Wrap] when other checks come between the charge and the refusal.
func (l *Limiter) Decide(ctx context.Context, h http.Header, c Charge) Decision {
	c.Cost = max(0, min(c.Cost, c.Policy.Capacity))
	d := Decision{Charge: c, Allowed: true}
	if c.Policy.Capacity == 0 {
		return d
	}
	d.Err = c.Policy.Validate()
	if d.Err == nil {
		d.Left, d.Allowed, d.Err = l.Store.Take(ctx, c.Key, c.Policy, c.Cost)
	}
	switch {
	case d.Err != nil:
		d.Allowed = l.FailOpen
		if !d.Allowed {
			h.Set("Retry-After", "1")
		}
	case l.Dialect != nil:
		l.Dialect(h, d)
	default:
		IETF(h, d)
	}
	return d
}

// Wrap returns a handler that charges each request as price says and passes
// those it admits to next. The rest get a problem document: 429, or 503 if the
// store has failed.
func (l *Limiter) Wrap(next http.Handler, price func(*http.Request) Charge) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		d := l.Decide(r.Context(), w.Header(), price(r))
		if d.Allowed {
			next.ServeHTTP(w, r)
			return
		}
		status := http.StatusTooManyRequests
		if d.Err != nil {
			status = http.StatusServiceUnavailable
		}
		w.Header().Set("Content-Type", "application/problem+json")
		w.Header().Set("Cache-Control", "no-store")
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"type":"about:blank","title":%q,"status":%d}`+"\n", http.StatusText(status), status)
	})
}
