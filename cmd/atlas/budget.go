package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	atlas "github.com/atlasgo/atlas-go"
)

// A budget is what one answer showed of the rate limit.
type budget struct {
	Limited      bool    `json:"limited"`
	Limit        int     `json:"limit"`
	Remaining    int     `json:"remaining"`
	Refill       float64 `json:"refillPerSecond"`
	ResetSeconds float64 `json:"resetSeconds"`
}

func (a *app) budgetCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "budget",
		Short:             "Show what is left of the rate limit",
		Long:              "Show what is left of the rate limit. Asking costs one request.",
		Example:           "  atlas budget\n  atlas budget --json | jq .remaining",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.online(func(ctx context.Context, c *atlas.Client, _ []string) error {
			_, resp, err := c.Release(atlas.ContextWithRefresh(ctx))
			var b budget
			known := append(c.Transport().Stats().Budgets, atlas.Budget{})[0]
			switch {
			case errors.Is(err, atlas.ErrRateLimited) && known.Limit > 0: // that is an answer too
				b = budget{Limited: true, Limit: known.Limit, Refill: known.Refill}
			case err != nil:
				return err
			case resp.Quota != nil:
				b = budget{true, resp.Quota.Limit, resp.Quota.Remaining, known.Refill, resp.Quota.Reset.Seconds()}
			}
			if asJSON {
				return a.JSON(b)
			}
			_, err = fmt.Fprintln(a.Out, b)
			return err
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "write JSON")
	return cmd
}

func (b budget) String() string {
	if !b.Limited {
		return "the server states no rate limit"
	}
	text := fmt.Sprint(b.Remaining)
	if b.Limit > 0 {
		text += fmt.Sprint(" of ", b.Limit)
	}
	text += " tokens left"
	if b.Refill > 0 {
		text += fmt.Sprintf(", refilling at %.4g a second", b.Refill)
	}
	if b.ResetSeconds > 0 {
		text += fmt.Sprintf(", full in %.0fs", b.ResetSeconds)
	}
	return text
}
