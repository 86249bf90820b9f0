// Package fleet is the protocol between a pacer and a budget that several
// processes share.
package fleet

import (
	"context"
	"time"
)

// Store keeps budgets for every process that uses it.
type Store interface {
	// Take grants a claim, or says when to ask again.
	Take(ctx context.Context, c Claim) (Grant, error)
	// Report tells the others how a request ended.
	Report(ctx context.Context, r Report) error
}

// Claim asks for the tokens of one request. A member has one claim at a time,
// and keeps its place in the queue by asking again when it is told to.
type Claim struct {
	Budget string // a digest of the origin and credential
	Member string
	Cost   float64
	Keep   float64 // tokens that it must leave
}

// Grant answers a claim.
type Grant struct {
	Wait   time.Duration // 0 if the tokens are taken
	Status int           // of the refusal that ordered the wait, if one did
	Mark   float64       // to be given back in the Report
}

// Report is the end of a request.
type Report struct {
	Budget  string
	Taken   float64 // the cost that was granted, or 0
	Mark    float64
	Charged bool
	Took    time.Duration

	// The bucket that the answer showed. Rate is 0 if it showed none.
	Limit, Remaining, Rate float64

	Pause  time.Duration // that a refusal ordered
	Status int
}
