// Atlas-mock serves a mock of the UK Data Atlas API, with synthetic data or the
// files of a mirror.
//
//	atlas-mock [--addr HOST:PORT] [--profile atlas|tiered] [--capacity N] [--refill N] [--data DIR] [--redis URL]
//	atlas-mock [--catalogue sample|service] [--control] [--fixtures FILE]
//	atlas-mock keys issue|revoke|list --keys FILE
//
// It prints its base URL on standard output once it is listening, and logs to
// standard error. Run it with --help for every flag.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/redis/go-redis/v9/logging"
)

func main() {
	logging.Disable() // the mock reports Redis's failures itself, through slog
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// run runs the command until ctx ends, and returns its exit code.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	cmd := serveCommand()
	cmd.AddCommand(keysCommand())
	cmd.SetArgs(append([]string{}, args...)) // cobra takes nil to mean os.Args
	cmd.SetOut(stdout)
	cmd.SetErr(stderr)
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	cmd.CompletionOptions.DisableDefaultCmd = true
	if err := cmd.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(stderr, "atlas-mock:", err)
		return 1
	}
	return 0
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
