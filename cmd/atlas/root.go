package main

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/console"
	"github.com/atlasgo/atlas-go/mockserver"
)

// An app is one run of the command.
type app struct {
	*console.Console
	root    *cobra.Command
	server  serverFlags
	verbose bool
	started bool // the command line has been accepted
}

// run carries out a command line, and returns its exit code.
func run(ctx context.Context, args []string, con *console.Console) int {
	a := &app{Console: con}
	a.root = a.rootCommand()
	a.root.SetArgs(args)
	cmd, err := a.root.ExecuteContextC(ctx)
	switch {
	case err == nil, errors.Is(err, console.ErrClosed):
		return exitOK
	case ctx.Err() != nil:
		a.Error(errors.New("interrupted"))
		return exitInterrupted
	case !a.started: // cobra's complaint, with any suggestions on further lines
		lines := strings.FieldsFunc(err.Error(), func(r rune) bool { return r == '\n' })
		err = usageError(errors.New(lines[0]), append(lines[1:], "Run '"+cmd.CommandPath()+" --help' for usage.")...)
	}
	if choice, ok := errors.AsType[*atlas.ChoiceError](err); ok {
		err = explainChoice(choice)
	}
	a.Error(err, hintsFor(err)...)
	return exitCode(err)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "atlas",
		Short: "List, download and mirror UK Data Atlas data",
		Long: `List, download and mirror UK Data Atlas data, within the service's rate limit.

Data goes to standard output, and messages to standard error.

` + exitCodeHelp,
		Example: `  atlas --mock sync ./atlas-data
  atlas list measures population
  atlas data imd-rank --geography lsoa --period 2025 > imd.csv
  atlas table usual-residents -g msoa -d 'ethnic-group=*' --wide > census.csv
  atlas postcodes customers.csv > placed.csv`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.Out)
	flags := root.PersistentFlags()
	flags.StringVar(&a.server.baseURL, "base-url", "", "the API's `URL`, with its /v1 (default $ATLAS_BASE_URL, or the public service)")
	flags.StringVar(&a.server.apiKey, "api-key", "", "the `KEY` to send (default $ATLAS_API_KEY, which other users cannot see)")
	flags.Var(&a.server.mock, "mock", "use a mock in this process, with synthetic figures; --mock=service has the real ids")
	flags.Lookup("mock").NoOptDefVal = string(mockserver.Sample)
	flags.StringVar(&a.server.redisURL, "redis", "", "share the budget with other processes through the Redis at this `URL`")
	flags.BoolVar(&a.server.noCache, "no-cache", false, "neither read nor write the disk cache")
	flags.DurationVar(&a.server.maxWait, "max-wait", 2*time.Minute, "the longest that one request may wait on the server's refusals")
	flags.DurationVar(&a.server.timeout, "timeout", 30*time.Second, "how long the server may stay silent before a request is tried again")
	flags.DurationVar(&a.server.staleIfError, "stale-if-error", 0, "in an outage, use cached answers up to this long past their time")
	flags.BoolVarP(&a.Quiet, "quiet", "q", false, "show only errors")
	flags.BoolVarP(&a.verbose, "verbose", "v", false, "show why requests wait or are retried, and what they cost")
	root.MarkFlagsMutuallyExclusive("mock", "base-url")
	root.MarkFlagsMutuallyExclusive("no-cache", "stale-if-error")
	root.MarkFlagsMutuallyExclusive("quiet", "verbose")

	root.AddCommand(
		a.listCommand(), a.downloadCommand(), a.syncCommand(), a.verifyCommand(), a.dataCommand(), a.tableCommand(),
		a.postcodesCommand(), a.matchCommand(), a.getCommand(), a.proxyCommand(), a.budgetCommand(), a.cacheCommand(),
	)
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil { // which would succeed for any topic
		help.Args = func(_ *cobra.Command, topic []string) error {
			cmd, rest, err := root.Find(topic)
			return cmp.Or(err, cobra.NoArgs(cmd, rest))
		}
	}
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil { // which would print its help into a script
		completion.RunE = func(*cobra.Command, []string) error { return errors.New("name a shell: bash, fish, powershell or zsh") }
	}
	return root
}

// offline makes the body of a command that needs no server.
func (a *app) offline(body func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		a.started = true
		return body(cmd.Context(), args)
	}
}

// online makes the body of a command that needs a client.
func (a *app) online(body func(ctx context.Context, c *atlas.Client, args []string) error) func(*cobra.Command, []string) error {
	return a.offline(func(ctx context.Context, args []string) error {
		c, err := a.connect()
		if err != nil {
			return usageError(err)
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		go a.ReportWaits(ctx, c.Transport().Stats)
		err = body(ctx, c, args)
		if s := c.Transport().Stats(); a.verbose {
			a.Logger().Info("requests", "sent", s.Sent, "tokens", s.Spent, "cached", s.Cached, "revalidated", s.Revalidated,
				"refused", s.Refused, "retried", s.Retried, "waited", s.Waited.Round(time.Millisecond))
		}
		if errors.Is(err, atlas.ErrNotFound) && !strings.HasSuffix(c.BaseURL(), "/v1") {
			return exitError{err, exitCode(err), []string{"A base URL usually ends in /v1."}}
		}
		return err
	})
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
