package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mirror"
)

func TestExitCode(t *testing.T) {
	for err, want := range map[error]int{
		errors.New("other"):      exitFailed,
		&net.OpError{Op: "dial"}: exitTryLater,
		atlas.ErrUnreachable:     exitTryLater,
		os.ErrDeadlineExceeded:   exitTryLater,
		atlas.ErrReleaseChanged:  exitTryLater,
		mirror.ErrLocked:         exitTryLater,
		mirror.ErrForeign:        exitUsage,
		atlas.ErrForbidden:       exitDenied,
		atlas.ErrCorrupt:         exitIncomplete,
	} {
		assert.Equal(t, want, exitCode(fmt.Errorf("wrapped: %w", err)), "%T", err)
	}
}

func TestAFailedLockOffersTheFlag(t *testing.T) {
	err := fmt.Errorf("out: %w: %w", mirror.ErrCannotLock, syscall.ENOSYS)
	assert.Equal(t, exitFailed, exitCode(err))
	assert.Contains(t, hintsFor(err)[0], "--no-lock")
}
