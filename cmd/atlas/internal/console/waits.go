package console

import (
	"context"
	"fmt"
	"time"

	atlas "github.com/atlasgo/atlas-go"
)

// ReportWaits says why calls are held back, at times when no bars show it,
// until the context ends. A reason is repeated at most every 30 seconds.
func (c *Console) ReportWaits(ctx context.Context, stats func() atlas.Stats) {
	said := make(map[string]time.Time)
	for tick := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		b := budgetOf(stats())
		if why := waiting(b); why != "" && !c.showingBars() && time.Since(said[b.Waiting]) >= 30*time.Second {
			said[b.Waiting] = time.Now()
			c.Say("%s", why)
		}
	}
}

func (c *Console) showingBars() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.overlay != nil
}

func budgetOf(s atlas.Stats) atlas.Budget {
	if len(s.Budgets) == 0 {
		return atlas.Budget{}
	}
	return s.Budgets[0]
}

// waiting says how long calls must wait and why, or "" if the wait is only for
// an answer that is on its way.
func waiting(b atlas.Budget) string {
	var why string
	switch b.Waiting {
	case "tokens":
		why = "for tokens"
		if b.Refill > 0 {
			why = fmt.Sprintf("for tokens, %.4g a second", b.Refill)
		}
	case "pause":
		why = "as the server asked"
	case "throttle":
		why = "after refusals"
	case "shared":
		why = "for the shared budget"
	default:
		return ""
	}
	if left := time.Until(b.Until); left >= time.Second {
		return fmt.Sprintf("waiting %v %s", left.Round(time.Second), why)
	}
	return "waiting " + why
}
