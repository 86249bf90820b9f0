package redisstore

import (
	"context"
	_ "embed" // for the script
	"time"

	"github.com/redis/go-redis/v9"

	atlas "github.com/atlasgo/atlas-go"
)

//go:embed budget.lua
var budgetSource string

var budgetScript = newScript(budgetSource)

// budgetPrefix begins every key. Its number is the version of what they hold.
const budgetPrefix = "atlas:budget:1:"

// NewBudget returns a budget for [atlas.WithSharedBudget]. Processes that use
// the same Redis share one for each origin and credential, so give the same
// Redis only to processes that the server counts as one caller.
//
// Redis is never needed for a call to succeed. If it fails, or is silent for
// half a second, pacing is local until it answers again.
func NewBudget(client redis.Scripter) atlas.SharedBudget { return budget{client} }

type budget struct{ client redis.Scripter }

func (b budget) Take(ctx context.Context, c atlas.BudgetClaim) (atlas.BudgetGrant, error) {
	reply, err := b.run(ctx, c.Budget, "take", c.Member, c.Cost, max(c.Most, c.Cost), c.Keep)
	if err != nil {
		return atlas.BudgetGrant{}, err
	}
	return atlas.BudgetGrant{
		Wait: time.Duration(reply[0]) * time.Microsecond, Status: int(reply[1]),
		Mark: float64(reply[2]), Tokens: float64(reply[3]),
	}, nil
}

func (b budget) Report(ctx context.Context, r atlas.BudgetReport) error {
	_, err := b.run(ctx, r.Budget, "report", "", r.Taken, r.Mark, r.Charged, r.Took.Seconds(),
		r.Limit, r.Remaining, r.Rate, r.Pause.Seconds(), r.Status)
	return err
}

func (b budget) run(ctx context.Context, name string, args ...any) ([]int64, error) {
	key := budgetPrefix + "{" + name + "}"
	return budgetScript.run(ctx, b.client, name, []string{key, key + ":queue"}, args...).Int64Slice()
}
