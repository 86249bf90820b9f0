package mirror

import (
	"fmt"
	"io/fs"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAFullDiskIsKnownOnEverySystem(t *testing.T) {
	writing := func(code syscall.Errno) error {
		return fmt.Errorf("saving: %w", &fs.PathError{Op: "write", Path: "part", Err: code})
	}
	for _, code := range []syscall.Errno{39, 112, 1295} {
		assert.True(t, isDiskFull(writing(code), "windows"), code)
		assert.False(t, isDiskFull(writing(code), "linux"), code)
	}
	assert.True(t, isDiskFull(writing(syscall.ENOSPC), "linux"))
	assert.True(t, isDiskFull(writing(syscall.EDQUOT), "darwin"))
	assert.False(t, isDiskFull(writing(5), "windows"), "access is denied")
}
