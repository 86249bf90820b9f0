package diskcache

import (
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	tempSuffix     = ".part"
	abandonedAfter = 10 * time.Minute // since a temporary file was last written to
	manyFiles      = 1000             // fewer are read in a few milliseconds
)

type entry struct {
	path   string
	blocks int64
	used   time.Time
}

// makeRoom evicts without making its caller late. Reading a large folder takes
// seconds, so that is left to a goroutine, and nobody waits for another's turn.
func (c *Cache) makeRoom() {
	if c.evictions.Add(1) > 1 {
		return // whoever is evicting will look again
	}
	run := func() {
		for pending := int64(1); pending > 0; pending = c.evictions.Add(-pending) {
			c.evict()
		}
	}
	if holdsAtLeast(c.dir, manyFiles) {
		go run()
	} else {
		run()
	}
}

func holdsAtLeast(dir string, files int) bool {
	f, err := os.Open(dir)
	if err != nil {
		return false
	}
	defer f.Close()
	names, _ := f.Readdirnames(files)
	return len(names) == files
}

// evict frees a tenth of the bound, so that the folder is read only once for
// each tenth that is written.
func (c *Cache) evict() {
	if blocks, ok := c.tally.read(); ok && blocks > 0 && blocks <= c.maxBlocks {
		return // done meanwhile
	}
	_ = c.sweep(abandonedAfter)
	c.tally.recount(func() int64 {
		entries, blocks, _ := c.scan()
		slices.SortFunc(entries, func(a, b entry) int { return a.used.Compare(b.used) })
		for i, e := range entries {
			newest := i == len(entries)-1
			if blocks <= c.maxBlocks-c.maxBlocks/10 || newest && blocks <= c.maxBlocks {
				break
			}
			if remove(e.path) == nil { // Windows refuses while it is open
				blocks -= e.blocks
			}
		}
		return blocks
	})
}

// scan lists the entries, with their total size.
func (c *Cache) scan() (entries []entry, blocks int64, err error) {
	files, err := listFiles(c.dir, isEntryName)
	future := time.Now().Add(time.Hour)
	for _, f := range files {
		e := entry{filepath.Join(c.dir, f.Name()), blocksOf(f.Size()), f.ModTime()}
		if e.used.After(future) { // the clock has been put back since
			e.used = time.Time{}
		}
		entries, blocks = append(entries, e), blocks+e.blocks
	}
	return entries, blocks, err
}

func isEntryName(name string) bool {
	return len(name) == 2*sha256.Size && strings.Trim(name, "0123456789abcdef") == ""
}

// sweep removes the temporary files that have lain that long, or with 0 all.
func (c *Cache) sweep(age time.Duration) error {
	dir := filepath.Join(c.dir, tempName)
	files, err := listFiles(dir, func(name string) bool { return strings.HasSuffix(name, tempSuffix) })
	for _, f := range files {
		if age == 0 || time.Since(f.ModTime()) > age {
			err = errors.Join(err, remove(filepath.Join(dir, f.Name())))
		}
	}
	return err
}

// listFiles describes the regular files with names like ours.
func listFiles(dir string, ours func(name string) bool) (files []fs.FileInfo, err error) {
	listing, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, f := range listing {
		if !f.Type().IsRegular() || !ours(f.Name()) {
			continue
		}
		if info, err := f.Info(); err == nil { // or it has just gone
			files = append(files, info)
		}
	}
	return files, err
}

// A clock gives the times of use, which files keep as their modification times.
// No two are equal, even while the real clock stands still.
type clock struct {
	mu   sync.Mutex
	last time.Time
}

func (c *clock) next() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.last = c.last.Add(time.Microsecond)
	if now := time.Now(); now.After(c.last) {
		c.last = now
	}
	return c.last
}
