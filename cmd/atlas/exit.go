package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mirror"
)

const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitIncomplete  = 3
	exitDenied      = 4
	exitTryLater    = 5
	exitInterrupted = 130
)

const exitCodeHelp = `Exit codes:
    0  success
    1  any failure not listed here
    2  a mistake in the command line, its input file or its folder
    3  some files failed, are damaged or are missing; the others are sound
    4  the key is missing or refused
    5  try later: rate limited, server unreachable, or folder locked
  130  interrupted`

// An exitError is an error that has its own exit code, and perhaps hints.
type exitError struct {
	error
	code  int
	hints []string
}

func (e exitError) Unwrap() error { return e.error }

func usageError(err error, hints ...string) error { return exitError{err, exitUsage, hints} }

func usagef(format string, args ...any) error { return usageError(fmt.Errorf(format, args...)) }

// blameInput makes a usage error of one that says the input can never succeed.
// It is not the rule for every command, as get and postcodes exit 1 for a 400.
func blameInput(err error) error {
	if errors.Is(err, atlas.ErrInvalidInput) || errors.Is(err, atlas.ErrAmbiguous) {
		return usageError(err)
	}
	return err
}

func exitCode(err error) int {
	if e, ok := errors.AsType[exitError](err); ok {
		return e.code
	}
	_, network := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, mirror.ErrForeign), errors.Is(err, syscall.ENOTDIR):
		return exitUsage
	case errors.Is(err, atlas.ErrUnauthorized), errors.Is(err, atlas.ErrForbidden):
		return exitDenied
	case network, errors.Is(err, atlas.ErrUnreachable), errors.Is(err, os.ErrDeadlineExceeded), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, mirror.ErrLocked),
		errors.Is(err, atlas.ErrRateLimited), errors.Is(err, atlas.ErrUnavailable), errors.Is(err, atlas.ErrReleaseChanged):
		return exitTryLater
	case errors.Is(err, mirror.ErrIncomplete), errors.Is(err, atlas.ErrCorrupt):
		return exitIncomplete
	}
	return exitFailed
}

func hintsFor(err error) []string {
	if e, ok := errors.AsType[exitError](err); ok {
		return e.hints
	}
	switch {
	case errors.Is(err, atlas.ErrUnauthorized):
		return []string{"Set ATLAS_API_KEY to a key that this server knows."}
	case errors.Is(err, mirror.ErrCannotLock):
		return []string{"If no other sync can be running there, --no-lock goes on without a lock."}
	}
	return nil
}
