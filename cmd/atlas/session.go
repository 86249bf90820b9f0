package main

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	atlas "github.com/atlasgo/atlas-go"
)

// mostStarts is how often a command starts its work, if releases keep interrupting it.
const mostStarts = 3

// A runner is the RunE of a command.
type runner = func(cmd *cobra.Command, args []string) error

// accepted marks the point after which an error is no longer about the command line's syntax.
func (a *app) accepted(body func(ctx context.Context, args []string) error) runner {
	return func(cmd *cobra.Command, args []string) error {
		a.started = true
		if dryRun, _ := cmd.Flags().GetBool("dry-run"); dryRun {
			a.output = "" // a dry run changes no file
		}
		return body(cmd.Context(), args)
	}
}

// offline makes the body of a command that needs no server.
func (a *app) offline(body func(ctx context.Context, args []string) error) runner {
	return a.accepted(func(ctx context.Context, args []string) error {
		_, err := a.withOutput(func() error { return body(ctx, args) })
		return err
	})
}

// online makes the body of a command that needs a client. See [app.withClient].
func (a *app) online(body func(ctx context.Context, c *atlas.Client, args []string) error) runner {
	return a.accepted(func(ctx context.Context, args []string) error {
		return a.withClient(ctx, func(ctx context.Context, c *atlas.Client) error { return body(ctx, c, args) })
	})
}

// withClient connects, and runs a job. It may run it more than once: see [app.inOneRelease].
func (a *app) withClient(ctx context.Context, job func(context.Context, *atlas.Client) error) error {
	c, err := a.connect()
	if err != nil {
		return usageError(err)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go a.ReportWaits(ctx, c.Transport().Stats)
	err = a.inOneRelease(ctx, func(ctx context.Context) error { return job(ctx, c) })
	if s := c.Transport().Stats(); a.verbose {
		a.Logger().Info("requests", "sent", s.Sent, "tokens", s.Spent, "cached", s.Cached, "revalidated", s.Revalidated,
			"refused", s.Refused, "retried", s.Retried, "waited", s.Waited.Round(time.Millisecond))
	}
	if errors.Is(err, atlas.ErrNotFound) && !strings.HasSuffix(c.BaseURL(), "/v1") {
		return withHints(err, "A base URL usually ends in /v1.")
	}
	return err
}

// inOneRelease runs a job, and starts it again if the server's release changes
// before any of its data has left.
func (a *app) inOneRelease(ctx context.Context, job func(context.Context) error) error {
	for start := 1; ; start++ {
		sent, err := a.withOutput(func() error { return job(ctx) })
		switch {
		case !errors.Is(err, atlas.ErrReleaseChanged), start == mostStarts:
			return err
		case sent:
			return withHints(err, "The output is incomplete. Run the command again.")
		}
		a.Say("the server has a new release; starting again")
		ctx = atlas.ContextWithRefresh(ctx) // the cache may hold answers of the old one
	}
}
