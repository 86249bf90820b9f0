package diskcache_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/diskcache"
)

var _ atlas.FileCache = (*diskcache.Cache)(nil)

const block = 4096

func open(t testing.TB, dir string, blocks int64) *diskcache.Cache {
	t.Helper()
	c, err := diskcache.Open(dir, blocks*block)
	require.NoError(t, err)
	return c
}

func usage(t *testing.T, c *diskcache.Cache) diskcache.Usage {
	t.Helper()
	u, err := c.Usage()
	require.NoError(t, err)
	return u
}

func has(c *diskcache.Cache, key string) bool {
	_, ok := c.Get(key)
	return ok
}

func glob(t *testing.T, dir, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "entries-v1", pattern))
	require.NoError(t, err)
	return paths
}

func entryFiles(t *testing.T, dir string) []string { return glob(t, dir, strings.Repeat("?", 64)) }

func fill(c *diskcache.Cache, from, to int) {
	for i := from; i < to; i++ {
		c.Set(strconv.Itoa(i), []byte("value"))
	}
}

func TestValuesAndFilesOutliveTheProcess(t *testing.T) {
	dir := t.TempDir()
	c := open(t, dir, 100)
	c.Set("value", []byte("old"))
	c.Set("value", []byte("new"))
	c.Set("../empty", nil)
	c.SetFile("file", strings.NewReader(strings.Repeat("x", 3*block)+"end, and more"), 3*block+3)

	c = open(t, dir, 100)
	value, _ := c.Get("value")
	assert.Equal(t, "new", string(value))
	assert.True(t, has(c, "../empty"))
	assert.Equal(t, diskcache.Usage{Entries: 3, Bytes: 6 * block}, usage(t, c))

	f, ok := c.GetFile("file")
	require.True(t, ok)
	_, err := f.Seek(-4, io.SeekEnd)
	require.NoError(t, err)
	tail, err := io.ReadAll(f)
	require.NoError(t, errors.Join(err, f.Close()))
	assert.Equal(t, "xend", string(tail))

	c.Delete("file")
	_, ok = c.GetFile("file")
	assert.False(t, ok)
}

func TestOpenRefuses(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	for dir, size := range map[string]int64{"": block, t.TempDir(): 0, file: block} {
		_, err := diskcache.Open(dir, size)
		assert.ErrorContains(t, err, "diskcache: ")
	}
}

func TestDamageIsAMiss(t *testing.T) {
	other := t.TempDir()
	open(t, other, 10).Set("another key", []byte("another value"))
	misplaced, err := os.ReadFile(entryFiles(t, other)[0])
	require.NoError(t, err)

	for name, damage := range map[string]func([]byte) []byte{
		"emptied":     func([]byte) []byte { return nil },
		"cut":         func(b []byte) []byte { return b[:len(b)-1] },
		"grown":       func(b []byte) []byte { return append(b, 0) },
		"zeroed":      func(b []byte) []byte { return make([]byte, len(b)) },
		"bit flipped": func(b []byte) []byte { b[2] ^= 1; return b },
		"misplaced":   func([]byte) []byte { return misplaced },
	} {
		for _, asFile := range []bool{false, true} {
			dir := t.TempDir()
			c := open(t, dir, 10)
			c.Set("key", []byte("some value"))
			path := entryFiles(t, dir)[0]
			stored, err := os.ReadFile(path)
			require.NoError(t, errors.Join(err, os.WriteFile(path, damage(stored), 0o600)))

			if asFile {
				_, ok := c.GetFile("key")
				assert.False(t, ok, name)
			} else {
				assert.False(t, has(c, "key"), name)
			}
			assert.NoFileExists(t, path, name)
		}
	}
}

func TestEvictsWhatWasUsedLongestAgo(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) { // where the clock stands still
		c := open(t, dir, 20)
		fill(c, 0, 20)
		require.True(t, has(c, "0"))
		f, _ := c.GetFile("2")
		require.NoError(t, f.Close())
		fill(c, 20, 21)

		for i := range 21 {
			assert.Equal(t, i != 1 && i != 3 && i != 4, has(c, strconv.Itoa(i)), i)
		}
	})
}

func TestEntriesFromTheFutureGoFirst(t *testing.T) {
	dir := t.TempDir()
	c := open(t, dir, 2)
	fill(c, 0, 1)
	require.NoError(t, os.Chtimes(entryFiles(t, dir)[0], time.Time{}, time.Now().AddDate(1, 0, 0)))
	fill(c, 1, 3)
	assert.Equal(t, []bool{false, true, true}, []bool{has(c, "0"), has(c, "1"), has(c, "2")})
}

func TestTheBoundIsSharedAndAlwaysHolds(t *testing.T) {
	dir := t.TempDir()
	caches := []*diskcache.Cache{open(t, dir, 30), open(t, dir, 30), open(t, dir, 30)}
	for i := range 100 {
		c, key := caches[i%3], strconv.Itoa(i)
		c.Set(key, make([]byte, i*1500%(5*block)))
		require.True(t, has(c, key))
		require.LessOrEqual(t, usage(t, c).Bytes, int64(30*block))
	}
	assert.LessOrEqual(t, usage(t, open(t, dir, 10)).Bytes, int64(10*block), "a lower bound applies at once")
}

func TestALostTallyIsCountedAgain(t *testing.T) {
	dir := t.TempDir()
	c := open(t, dir, 10)
	fill(c, 0, 10)
	require.NoError(t, os.Remove(glob(t, dir, "tally")[0]))
	fill(c, 10, 11)
	assert.Equal(t, 9, usage(t, c).Entries)
}

func TestWritesBelowTheBoundDoNotReadTheFolder(t *testing.T) {
	dir := t.TempDir()
	c := open(t, dir, 20)
	fill(c, 0, 1)
	// Only a scan could find this one, which is over the bound by itself.
	unseen := filepath.Join(dir, "entries-v1", strings.Repeat("a", 64))
	require.NoError(t, os.WriteFile(unseen, make([]byte, 21*block), 0o600))
	fill(c, 1, 20)
	assert.FileExists(t, unseen)
	fill(c, 20, 21)
	assert.NoFileExists(t, unseen)
}

func TestTheLargestEntry(t *testing.T) {
	c := open(t, t.TempDir(), 20)
	fill(c, 0, 5)
	c.Set("0", make([]byte, 20*block))
	assert.False(t, has(c, "0"), "too large, and the old value is out of date")
	assert.Equal(t, 4, usage(t, c).Entries)

	c.Set("0", make([]byte, 20*block-100))
	assert.Equal(t, diskcache.Usage{Entries: 1, Bytes: 20 * block}, usage(t, c))
}

func TestAFailedWriteLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	c := open(t, dir, 10)
	for _, content := range []io.Reader{strings.NewReader("short"), iotest.ErrReader(errors.New("no space"))} {
		c.Set("key", []byte("old"))
		c.SetFile("key", content, 100)
		assert.False(t, has(c, "key"))
		assert.Empty(t, glob(t, dir, "tmp/*"))
	}
}

func TestADiskThatRefusesWritesStillServes(t *testing.T) {
	dir := t.TempDir()
	fill(open(t, dir, 10), 0, 1)
	temps := glob(t, dir, "tmp")[0] // a file in its place stops even root
	require.NoError(t, errors.Join(os.Remove(temps), os.WriteFile(temps, nil, 0o600)))

	c := open(t, dir, 10)
	fill(c, 1, 2)
	assert.Equal(t, []bool{true, false}, []bool{has(c, "0"), has(c, "1")})
}

func TestSurvivesItsFolderBeingRemoved(t *testing.T) {
	dir := t.TempDir()
	c := open(t, dir, 10)
	require.NoError(t, os.RemoveAll(dir))
	assert.Zero(t, usage(t, c))
	require.NoError(t, c.Clear())
	fill(c, 0, 1)
	assert.True(t, has(c, "0"))
}

func TestIsPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the folder inherits its access list")
	}
	dir := t.TempDir()
	own := filepath.Join(dir, "entries-v1")
	require.NoError(t, errors.Join(os.Mkdir(own, 0o777), os.Chmod(own, 0o777)))
	fill(open(t, dir, 10), 0, 1)
	require.NoError(t, filepath.Walk(own, func(path string, info fs.FileInfo, err error) error {
		assert.Zero(t, info.Mode().Perm()&0o077, path)
		return err
	}))

	linked := t.TempDir()
	require.NoError(t, os.Symlink(t.TempDir(), filepath.Join(linked, "entries-v1")))
	_, err := diskcache.Open(linked, block)
	assert.ErrorContains(t, err, "is a link")
}

func TestTouchesOnlyItsOwnFiles(t *testing.T) {
	dir, likeOurs := t.TempDir(), strings.Repeat("a", 64)
	others := []string{likeOurs, "entries-v2/" + likeOurs, "entries-v1/notes.txt", "entries-v1/tmp/notes.txt", "entries-v1/" + likeOurs + "/x"}
	for _, name := range others {
		path := filepath.Join(dir, name)
		require.NoError(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("mine"), 0o600)))
	}
	c := open(t, dir, 5)
	fill(c, 0, 20)
	require.NoError(t, c.Clear())

	assert.Zero(t, usage(t, c))
	for _, name := range others {
		assert.FileExists(t, filepath.Join(dir, name))
	}
	fill(c, 0, 5)
	assert.Equal(t, 5, usage(t, c).Entries, "all the room is back")
}

func TestConcurrentUsersSeeWholeValues(t *testing.T) {
	dir := t.TempDir()
	var users sync.WaitGroup
	for user := range 4 {
		c := open(t, dir, 16)
		users.Go(func() {
			for i := range 100 {
				c.Set(strconv.Itoa(i%12), bytes.Repeat([]byte{byte(user)}, 5000+user))
				if value, ok := c.Get(strconv.Itoa((i + 11) % 12)); ok {
					assert.True(t, bytes.Equal(bytes.Repeat(value[:1], 5000+int(value[0])), value))
				}
			}
		})
	}
	users.Wait()
	c := open(t, dir, 16)
	fill(c, 100, 117)
	assert.LessOrEqual(t, usage(t, c).Bytes, int64(16*block))
	assert.Empty(t, glob(t, dir, "tmp/*"))
}

func TestAKilledWriter(t *testing.T) {
	const variable = "DISKCACHE_TEST_WRITER"
	if dir := os.Getenv(variable); dir != "" {
		// It announces the first half, and waits for a second that never comes.
		open(t, dir, 10).SetFile("key", io.MultiReader(io.TeeReader(strings.NewReader("half\n"), os.Stdout), os.Stdin), 10)
		return
	}
	dir := t.TempDir()
	c := open(t, dir, 10)
	c.Set("key", []byte("old"))

	writer := exec.Command(os.Args[0], "-test.run=^TestAKilledWriter$")
	writer.Env = append(os.Environ(), variable+"="+dir)
	_, inErr := writer.StdinPipe()
	out, outErr := writer.StdoutPipe()
	require.NoError(t, errors.Join(inErr, outErr, writer.Start()))
	_, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(t, errors.Join(err, writer.Process.Kill()))
	require.Error(t, writer.Wait())

	value, _ := open(t, dir, 10).Get("key")
	assert.Equal(t, "old", string(value))
	left := glob(t, dir, "tmp/*")
	require.Len(t, left, 1, "its writer might still be alive")

	require.NoError(t, os.Chtimes(left[0], time.Time{}, time.Now().Add(-time.Hour)))
	open(t, dir, 10)
	assert.NoFileExists(t, left[0])
}

func BenchmarkGet(b *testing.B) {
	c := open(b, b.TempDir(), 10)
	c.Set("key", make([]byte, block))
	for b.Loop() {
		c.Get("key")
	}
}

// The time of a write should not grow with the number of entries.
func BenchmarkSetWhenFull(b *testing.B) {
	for _, entries := range []int{100, 10_000} {
		b.Run(fmt.Sprint(entries), func(b *testing.B) {
			c := open(b, b.TempDir(), int64(entries))
			fill(c, 0, entries)
			for i := entries; b.Loop(); i++ {
				fill(c, i, i+1)
			}
		})
	}
}

func TestALargeCacheEvictsInTheBackground(t *testing.T) {
	const entries = 1000
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // so that the evictor waits its turn
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		c := open(t, dir, entries)
		fill(c, 0, entries+1)
		stacks := make([]byte, 1<<20)
		assert.Contains(t, string(stacks[:runtime.Stack(stacks, true)]), "makeRoom", "Set has returned first")
		synctest.Wait()
		assert.Equal(t, entries*9/10, usage(t, c).Entries)
	})
}
