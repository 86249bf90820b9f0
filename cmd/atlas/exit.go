package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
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
    2  a mistake in the command line, its input file or its folder; any 400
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

func usageError(err error, hints ...string) error {
	return exitError{error: err, code: exitUsage, hints: hints}
}

func usagef(format string, args ...any) error { return usageError(fmt.Errorf(format, args...)) }

// withHints adds to an error's hints, and keeps its exit code.
func withHints(err error, hints ...string) error {
	return exitError{error: err, code: exitCode(err), hints: slices.Concat(hintsFor(err), hints)}
}

// exitCodes gives the code of each kind of error. The first that matches counts.
var exitCodes = []struct {
	code  int
	kinds []error
}{
	{exitDenied, []error{atlas.ErrUnauthorized, atlas.ErrForbidden}},
	{exitTryLater, []error{
		atlas.ErrReleaseChanged, atlas.ErrRateLimited, atlas.ErrUnavailable, atlas.ErrUnreachable,
		os.ErrDeadlineExceeded, io.ErrUnexpectedEOF, mirror.ErrLocked,
	}},
	{exitUsage, []error{atlas.ErrInvalidInput, atlas.ErrAmbiguous, mirror.ErrForeign, syscall.ENOTDIR}},
	{exitIncomplete, []error{mirror.ErrIncomplete, atlas.ErrCorrupt}},
}

func exitCode(err error) int {
	if e, ok := errors.AsType[exitError](err); ok {
		return e.code
	}
	if _, network := errors.AsType[*net.OpError](err); network {
		return exitTryLater
	}
	for _, entry := range exitCodes {
		if slices.ContainsFunc(entry.kinds, func(kind error) bool { return errors.Is(err, kind) }) {
			return entry.code
		}
	}
	return exitFailed
}

// onlyMistakes reports whether files failed, and each through a mistake in what was asked for.
func onlyMistakes(failures []mirror.Failure) bool {
	return len(failures) > 0 && !slices.ContainsFunc(failures, func(f mirror.Failure) bool {
		return !errors.Is(f, mirror.ErrNoMatch) && !errors.Is(f, atlas.ErrInvalidInput)
	})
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
