//go:build unix

// Package process lets a benchmark measure the atlas command as a process.
package process

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
)

// BuildAtlas builds the command in dir, and returns its path.
func BuildAtlas(dir string) (string, error) {
	path := filepath.Join(dir, "atlas")
	out, err := exec.Command("go", "build", "-o", path, "github.com/atlasgo/atlas-go/cmd/atlas").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("building the command: %w: %s", err, out)
	}
	return path, nil
}

// PeakMiB returns the most memory that a process had resident.
func PeakMiB(ended *os.ProcessState) int {
	peak := int(ended.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		return peak >> 20
	}
	return peak >> 10
}
