package e2e

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
)

// stopAt downloads until it holds some bytes, and is then cancelled.
func stopAt(t *testing.T, held int, content []byte, name string) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c := bulkClient(t, &bulkServer{content: content, alter: func(_ int, resp *http.Response) { bulkCut(resp, held) }})
	_, err := c.DownloadFile(ctx, bulkFile(content, atlas.Parquet), name, atlas.DownloadOptions{OnProgress: func(n int64) {
		if n >= int64(held) {
			cancel()
		}
	}})
	require.Error(t, err)
}

func TestADownloadSurvivesAnotherTakingItsPart(t *testing.T) {
	dir, content := t.TempDir(), bulkContent(4096, 1)
	name := filepath.Join(dir, "x.parquet")
	other := sync.OnceFunc(func() { stopAt(t, 1, content, name) })
	_, err := bulkClient(t, &bulkServer{content: content}).DownloadFile(t.Context(), bulkFile(content, atlas.Parquet), name,
		atlas.DownloadOptions{OnProgress: func(int64) { other() }})
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"x.parquet": string(content)}, bulkTree(t, dir))
}

func TestOnlyAPartOfTheSameContentIsResumed(t *testing.T) {
	name, content := filepath.Join(t.TempDir(), "x.parquet"), bulkContent(8000, 2)
	stopAt(t, 6000, bulkContent(8000, 1), name)
	stopAt(t, 5000, content, name)
	s := &bulkServer{content: content}
	_, err := bulkClient(t, s).DownloadFile(t.Context(), bulkFile(content, atlas.Parquet), name, atlas.DownloadOptions{})
	require.NoError(t, err)
	assert.Equal(t, []string{"bytes=5000-"}, s.sent("Range"))
}

func TestProgressCountsAfreshAfterANewStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &bulkServer{content: bulkContent(16<<10, 1)}
		s.alter = func(n int, resp *http.Response) {
			s.noRanges = n == 9
			resp.Header.Set("Accept-Ranges", "bytes")
			bulkCut(resp, 1<<10)
		}
		_, err := bulkClient(t, s).DownloadFile(t.Context(), bulkFile(s.content, atlas.Parquet), filepath.Join(t.TempDir(), "x"), atlas.DownloadOptions{})
		require.NoError(t, err)
	})
}

func TestAReplacedFileKeepsItsMode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("files have no such modes")
	}
	name, content := filepath.Join(t.TempDir(), "x.csv"), bulkContent(100, 1)
	require.NoError(t, os.WriteFile(name, []byte("old"), 0o600))
	for _, mode := range []os.FileMode{0o640, 0o400, 0o666} {
		require.NoError(t, os.Chmod(name, mode))
		_, err := bulkClient(t, &bulkServer{content: content}).DownloadFile(t.Context(), bulkFile(content, atlas.CSV), name, atlas.DownloadOptions{})
		require.NoError(t, err)
		info, err := os.Stat(name)
		require.NoError(t, err)
		assert.Equal(t, mode, info.Mode())
	}
}

func TestCancellingWhileALeftoverIsReadLosesNothing(t *testing.T) {
	name, content := filepath.Join(t.TempDir(), "x.parquet"), bulkContent(1<<20, 1)
	stopAt(t, 900_000, content, name)
	stopAt(t, 1, content, name)
	s := &bulkServer{content: content}
	_, err := bulkClient(t, s).DownloadFile(t.Context(), bulkFile(content, atlas.Parquet), name, atlas.DownloadOptions{})
	require.NoError(t, err)
	assert.Equal(t, []string{"bytes=900000-"}, s.sent("Range"))
}
