package atlas

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"sync"
)

// openVerified returns a file's content from disk, once all of it is verified.
func (c *Client) openVerified(ctx context.Context, f File) (io.ReadCloser, error) {
	if _, keeps := c.t.cache.(FileCache); keeps { // so one download can serve every caller
		done, err := c.fetching.take(ctx, f.ContentHash)
		if err != nil {
			return nil, err
		}
		defer done()
	}
	if kept, ok := c.openKept(f); ok {
		return kept, nil
	}
	if err := f.validate(); err != nil {
		return nil, err
	}
	spool, err := newTempFile()
	if err != nil {
		return nil, err
	}
	// Someone is waiting for these rows.
	ctx = ContextWithPriority(ctx, cmp.Or(intentOf(ctx).priority, Foreground))
	t := c.newTransfer(f, spool, DownloadOptions{})
	t.restart = func() error { return truncate(spool.File) }
	if _, err := t.run(ctx); err != nil {
		spool.Close()
		return nil, err
	}
	if files, ok := c.t.cache.(FileCache); ok {
		files.SetFile(fileKey(f), io.NewSectionReader(spool, 0, f.Bytes), f.Bytes)
	}
	if _, err := spool.Seek(0, io.SeekStart); err != nil {
		spool.Close()
		return nil, err
	}
	return spool, nil
}

// openKept returns the cache's copy of a file, if it has a sound one.
func (c *Client) openKept(f File) (io.ReadCloser, bool) {
	files, ok := c.t.cache.(FileCache)
	if !ok {
		return nil, false
	}
	kept, ok := files.GetFile(fileKey(f))
	if !ok {
		return nil, false
	}
	if f.Verify(kept) == nil {
		if _, err := kept.Seek(0, io.SeekStart); err == nil {
			return kept, true
		}
	}
	kept.Close()
	files.Delete(fileKey(f))
	return nil, false
}

func fileKey(f File) string { return digest("file", f.ContentHash) }

// turns lets one caller at a time work on a key.
type turns struct{ taken sync.Map }

func (t *turns) take(ctx context.Context, key string) (done func(), err error) {
	own := make(chan struct{})
	for {
		other, taken := t.taken.LoadOrStore(key, own)
		if !taken {
			return func() { t.taken.Delete(key); close(own) }, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// A tempFile vanishes when it is closed.
type tempFile struct{ *os.File }

func newTempFile() (tempFile, error) {
	f, err := os.CreateTemp("", "atlas-*")
	if err != nil {
		return tempFile{}, fmt.Errorf("making a temporary file: %w", err)
	}
	_ = os.Remove(f.Name()) // where that works now, even a kill leaves nothing
	return tempFile{f}, nil
}

func (f tempFile) Close() error {
	defer os.Remove(f.Name())
	return f.File.Close()
}
