package diskcache

import (
	"io/fs"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnEntryThatCannotBeRemovedIsNotServed(t *testing.T) {
	c, err := Open(t.TempDir(), 1<<20)
	require.NoError(t, err)
	c.Set("key", []byte("old"))
	open, ok := c.GetFile("key")
	require.True(t, ok)
	defer open.Close()

	for range 2 {
		discard(c.path("key"), func(string) error { return fs.ErrPermission }) // as on Windows
	}
	require.FileExists(t, c.path("key"))
	_, ok = c.Get("key")
	assert.False(t, ok)
	assert.NoError(t, iotest.TestReader(open, []byte("old")), "its reader is not disturbed")
}
