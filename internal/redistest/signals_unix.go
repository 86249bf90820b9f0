//go:build unix

package redistest

import (
	"os"
	"syscall"
)

var suspend, resume os.Signal = syscall.SIGSTOP, syscall.SIGCONT
