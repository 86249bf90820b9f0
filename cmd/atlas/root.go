package main

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/console"
)

// An app is one run of the command.
type app struct {
	*console.Console
	root    *cobra.Command
	server  serverFlags
	output  outputPath
	verbose bool
	started bool // the command line has been accepted
}

// run carries out a command line, and returns its exit code.
func run(ctx context.Context, args []string, con *console.Console) int {
	a := &app{Console: con}
	a.root = a.rootCommand()
	a.root.SetArgs(joinMockValue(args))
	cmd, err := a.root.ExecuteContextC(ctx)
	switch {
	case err == nil, errors.Is(err, console.ErrClosed):
		return exitOK
	case ctx.Err() != nil:
		a.Error(errors.New("interrupted"))
		return exitInterrupted
	case !a.started: // cobra's complaint, with any suggestions on further lines
		lines := strings.FieldsFunc(err.Error(), func(r rune) bool { return r == '\n' })
		lines = append(lines, "Run '"+cmd.CommandPath()+" --help' for usage.")
		err = usageError(errors.New(lines[0]), lines[1:]...)
	}
	choice, isChoice := errors.AsType[*atlas.ChoiceError](err)
	if isChoice {
		err = explainChoice(choice)
	}
	isUnknown := isChoice && choice.Given != "" || errors.Is(err, atlas.ErrNotFound)
	if isUnknown && a.server.isSample() {
		err = withHints(err, sampleHint)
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
	a.server.register(root)
	flags := root.PersistentFlags()
	flags.BoolVarP(&a.Quiet, "quiet", "q", false, "show only errors, and what a result leaves out")
	flags.BoolVarP(&a.verbose, "verbose", "v", false, "show why requests wait or are retried, and what they cost")
	root.MarkFlagsMutuallyExclusive("quiet", "verbose")

	root.AddCommand(
		a.listCommand(), a.downloadCommand(), a.syncCommand(), a.verifyCommand(), a.dataCommand(), a.tableCommand(),
		a.postcodesCommand(), a.matchCommand(), a.getCommand(), a.proxyCommand(), a.budgetCommand(), a.cacheCommand(),
		a.diffCommand(), a.flattenCommand(),
	)
	for _, cmd := range root.Commands() {
		a.completeCatalogueFlags(cmd)
	}
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		// Cobra's own would succeed for any topic.
		help.Args = func(_ *cobra.Command, topic []string) error {
			cmd, rest, err := root.Find(topic)
			return cmp.Or(err, cobra.NoArgs(cmd, rest))
		}
	}
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		// Cobra's own would print its help into the user's script.
		completion.RunE = func(*cobra.Command, []string) error {
			return errors.New("name a shell: bash, fish, powershell or zsh")
		}
	}
	return root
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
