// Package diskcache keeps a client's responses and verified exports on disk, so
// that a later run spends no tokens on them.
//
// Any number of processes can share a folder. None takes a lock, so one that is
// stopped or killed holds up no other: an entry appears by a rename, and has a
// checksum. Damage is a miss, and a write that fails is forgotten.
package diskcache

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"
)

// The cache's own names. A new format gets a new folder.
const (
	folderName = "entries-v1"
	tempName   = "tmp"
	tallyName  = "tally"
)

// Cache is an atlas.FileCache in a folder. It is safe for concurrent use, and
// needs no Close.
type Cache struct {
	dir       string
	maxBlocks int64
	tally     tally

	evictions atomic.Int64 // asked for and not yet made
	clock     clock
}

// Open returns the cache in dir, making the folder if need be. Its entries are
// in a subfolder that only the user can read, and nothing else in dir is touched.
//
// Entries are counted in blocks of 4 KiB, as most disks store them. When they
// pass maxBytes, those used longest ago go until a tenth of it is free. In a
// large cache that happens in the background, or else at the next Open.
func Open(dir string, maxBytes int64) (*Cache, error) {
	if dir == "" {
		return nil, errors.New("diskcache: no folder was named")
	}
	if maxBytes <= 0 {
		return nil, errors.New("diskcache: the size must be above 0")
	}
	dir, err := filepath.Abs(filepath.Join(dir, folderName))
	if err == nil {
		err = makePrivate(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("diskcache: %w", err)
	}
	c := &Cache{dir: dir, maxBlocks: maxBytes / blockSize, tally: tally(filepath.Join(dir, tallyName))}
	_ = c.sweep(abandonedAfter) // the disk may be read-only
	if blocks, _ := c.tally.read(); blocks > c.maxBlocks {
		c.evict()
	}
	return c, nil
}

func makePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Lstat(dir)
	switch {
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is a link, not a folder", dir)
	case info.Mode().Perm()&0o077 != 0:
		return os.Chmod(dir, 0o700)
	}
	return nil
}

// Get returns a value, if the cache has a sound one.
func (c *Cache) Get(key string) ([]byte, bool) {
	path := c.path(key)
	value, err := readValue(path)
	return value, c.used(path, err)
}

// GetFile is [Cache.Get] for content that may not fit in memory.
func (c *Cache) GetFile(key string) (io.ReadSeekCloser, bool) {
	path := c.path(key)
	content, err := openContent(path)
	return content, c.used(path, err)
}

// used records how reading an entry ended, and reports whether it was a hit.
func (c *Cache) used(path string, err error) bool {
	switch {
	case err == nil:
		_ = os.Chtimes(path, time.Time{}, c.clock.next())
	case errors.Is(err, errDamaged):
		_ = os.Remove(path)
	}
	return err == nil
}

// Set stores a value, if the bound and the disk have room for it.
func (c *Cache) Set(key string, value []byte) {
	c.SetFile(key, bytes.NewReader(value), int64(len(value)))
}

// SetFile is [Cache.Set] for the next size bytes of content.
func (c *Cache) SetFile(key string, content io.Reader, size int64) {
	path, blocks := c.path(key), blocksOf(size+checksumSize)
	if size < 0 || blocks <= 0 || blocks > c.maxBlocks || c.write(path, content, size) != nil {
		discard(path, remove) // what it held is out of date
		return
	}
	if total, ok := c.tally.add(blocks); !ok || total > c.maxBlocks {
		c.makeRoom()
	}
}

func (c *Cache) write(path string, content io.Reader, size int64) error {
	temps := filepath.Join(c.dir, tempName)
	if err := os.MkdirAll(temps, 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(temps, "*"+tempSuffix)
	if err != nil {
		return err
	}
	// There is no Sync, as the checksum finds what a power cut spoils.
	err = errors.Join(writeEntry(f, path, content, size), f.Close())
	if err == nil {
		_ = os.Chtimes(f.Name(), time.Time{}, c.clock.next())
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}

// Delete forgets a value or a file.
func (c *Cache) Delete(key string) { discard(c.path(key), remove) }

// discard makes sure that an entry is not served again. Windows will neither
// remove nor replace a file that is open, but it does allow a write.
func discard(path string, remove func(string) error) {
	if remove(path) != nil {
		spoil(path)
	}
}

// path hashes the key, so that no key can name a file elsewhere.
func (c *Cache) path(key string) string {
	sum := sha256.Sum256([]byte(key))
	return filepath.Join(c.dir, hex.EncodeToString(sum[:]))
}

// Usage is what a [Cache] holds.
type Usage struct {
	Entries int
	Bytes   int64 // as they count towards the bound
}

// Usage counts the entries, whichever process wrote them.
func (c *Cache) Usage() (Usage, error) {
	entries, blocks, err := c.scan()
	if err != nil {
		return Usage{}, fmt.Errorf("diskcache: %w", err)
	}
	return Usage{Entries: len(entries), Bytes: blocks * blockSize}, nil
}

// Clear removes every entry. The cache can still be used.
func (c *Cache) Clear() error {
	entries, _, err := c.scan()
	for _, e := range entries {
		err = errors.Join(err, remove(e.path))
	}
	err = errors.Join(err, c.sweep(0), remove(string(c.tally)))
	if err != nil {
		return fmt.Errorf("diskcache: %w", err)
	}
	return nil
}

// remove succeeds also when another process got there first.
func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
