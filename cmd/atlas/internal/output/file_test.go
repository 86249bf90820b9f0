package output_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/cmd/atlas/internal/output"
)

// writing returns a job that writes some text, and then ends with err.
func writing(text string, err error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, _ = io.WriteString(w, text)
		return err
	}
}

func TestAFileAppearsOnlyWhenWhole(t *testing.T) {
	dir := t.TempDir()
	name := filepath.Join(dir, "table.csv")
	require.ErrorIs(t, output.WriteFile(name, writing("half", io.ErrUnexpectedEOF)), io.ErrUnexpectedEOF)
	assert.NoFileExists(t, name)

	require.NoError(t, output.WriteFile(name, func(w io.Writer) error {
		assert.NoFileExists(t, name)
		return writing("first", nil)(w)
	}))
	require.Error(t, output.WriteFile(name, writing("half", io.ErrUnexpectedEOF)))
	text, err := os.ReadFile(name)
	require.NoError(t, err)
	assert.Equal(t, "first", string(text))
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1)

	assert.Error(t, output.WriteFile(dir, writing("a folder", nil)))
}

func TestAReplacedFileKeepsItsLinkAndPermissions(t *testing.T) {
	name := filepath.Join(t.TempDir(), "private.csv")
	require.NoError(t, os.WriteFile(name, []byte("old"), 0o600))
	if os.Symlink(name, name+".link") != nil {
		t.Skip("there are no symlinks here")
	}
	before, err := os.Stat(name)
	require.NoError(t, err)
	require.NoError(t, output.WriteFile(name+".link", writing("longer", nil)))
	after, err := os.Stat(name)
	require.NoError(t, err)
	assert.Equal(t, before.Mode(), after.Mode())
	assert.EqualValues(t, len("longer"), after.Size())
}

func TestWithholdPassesOnAllOrNothing(t *testing.T) {
	var text strings.Builder
	require.Error(t, output.Withhold(&text, writing("half", io.ErrUnexpectedEOF)))
	require.NoError(t, output.Withhold(&text, writing("whole", nil)))
	assert.Equal(t, "whole", text.String())
}
