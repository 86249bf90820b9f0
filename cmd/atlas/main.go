// Atlas lists, downloads and mirrors the data of the UK Data Atlas, within the
// service's rate limit.
//
//	atlas [--base-url URL | --mock] sync DIR
//	atlas data MEASURE --geography G --period P
//
// Run "atlas help" for the rest. Whatever it does, a Go program can do through
// packages atlas, table and mirror.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/atlasgo/atlas-go/cmd/atlas/internal/console"
)

func main() {
	signal.Ignore(syscall.SIGPIPE) // a closed pipe is then an error, and we can tidy up
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		stop() // a second signal ends the process at once
		if !drains(os.Args[1:]) {
			time.Sleep(3 * time.Second) // and a blocked stream cannot hold it for long
			os.Exit(exitInterrupted)
		}
	})
	os.Exit(run(ctx, os.Args[1:], console.New(os.Stdin, os.Stdout, os.Stderr)))
}

// drains reports whether a command finishes its work after a signal, within a bound of its own.
func drains(args []string) bool {
	cmd, _, err := (&app{Console: new(console.Console)}).rootCommand().Find(joinMockValue(args))
	return err == nil && cmd.Annotations["drains"] != ""
}
