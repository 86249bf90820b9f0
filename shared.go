package atlas

import "github.com/atlasgo/atlas-go/internal/fleet"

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
