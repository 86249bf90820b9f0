// Package fleet is the protocol between a pacer and a budget that several
// processes share. The root package exports it as SharedBudget, and documents
// each field there.
package fleet

import (
	"context"
	"time"
)

// Store keeps budgets for every process that uses it.
type Store interface {
	// Take grants a claim, or says when to ask again.
	Take(ctx context.Context, c Claim) (Grant, error)
	// Report tells the others how some requests ended.
	Report(ctx context.Context, r Report) error
}

// Claim asks for tokens.
type Claim struct {
	Budget, Member   string
	Cost, Most, Keep float64
}

// Grant answers a claim.
type Grant struct {
	Tokens float64
	Wait   time.Duration
	Status int
	Mark   float64
}

// Report accounts for granted tokens, and passes on what the server said.
type Report struct {
	Budget  string
	Taken   float64
	Charged bool

	Limit, Remaining, Rate float64
	Mark                   float64
	Took                   time.Duration

	Pause  time.Duration
	Status int
}
