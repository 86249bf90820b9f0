//go:build !race

package e2e

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var updateExamples = flag.Bool("update-examples", false, "rewrite testdata/examples.txt")

// The root package's examples name no server, so go test never runs them. This
// runs their text as a program in which every transport leads to the mock.
func TestTheExamplesRunOnTheServicesCatalogue(t *testing.T) {
	t.Parallel()
	source, err := os.ReadFile("../../example_test.go")
	require.NoError(t, err)
	harness, err := os.ReadFile("testdata/examples/main.go")
	require.NoError(t, err)

	examples := strings.NewReplacer(
		"package atlas_test", "package main", "atlas.NewClient(", "newClient(", "atlas.NewTransport(", "newTransport(",
	).Replace(string(source))
	examples += "func runExamples() {\n"
	for _, match := range regexp.MustCompile(`(?m)^func (Example\w*)`).FindAllStringSubmatch(examples, -1) {
		examples += `fmt.Println("-- ` + match[1] + `"); ` + match[1] + "()\n"
	}
	examples += "}\n"

	dir := t.TempDir()
	files := []string{filepath.Join(dir, "main.go"), filepath.Join(dir, "examples.go")}
	require.NoError(t, os.WriteFile(files[0], harness, 0o600))
	require.NoError(t, os.WriteFile(files[1], []byte(examples), 0o600))
	got, err := exec.CommandContext(t.Context(), "go", "run", files[0], files[1]).CombinedOutput()
	require.NoError(t, err, "%s", got)

	if *updateExamples {
		require.NoError(t, os.WriteFile("testdata/examples.txt", got, 0o600))
	}
	want, err := os.ReadFile("testdata/examples.txt")
	require.NoError(t, err)
	assert.Equal(t, string(want), string(got))
}
