package atlas

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// DownloadOptions adjust a download. The zero value is the usual one.
type DownloadOptions struct {
	// OnProgress, if set, is told how many bytes are held. The figure falls
	// when a download has to start again.
	OnProgress func(held int64)
	// Root, if set, is the folder that [Client.DownloadFile]'s name is in.
	// Nothing is written outside it, whatever the name and any symlinks.
	Root *os.Root
}

// Download streams a file to w in constant memory, and carries on if the
// connection breaks. It returns [ErrCorrupt] if the size or hash is wrong, by
// when w has had the bytes: use [Client.DownloadFile] where that matters.
//
// Downloads bypass the cache and run in the [Background] by default.
func (c *Client) Download(ctx context.Context, f File, w io.Writer, opts DownloadOptions) (*Response, error) {
	if err := f.validate(); err != nil {
		return nil, err
	}
	return c.newTransfer(f, w, opts).run(ctx)
}

// DownloadLink streams a signed link, or any other URL, to w. No hash is known
// for it, so none is checked. To verify a link to a listed file, put it in the
// file's Href instead.
func (c *Client) DownloadLink(ctx context.Context, link string, w io.Writer, opts DownloadOptions) (*Response, error) {
	t := c.newTransfer(File{Href: link}, w, opts)
	t.request.anywhere = true
	return t.run(ctx)
}

// DownloadFile saves a file, making its folder if need be. The file gets its
// name only once it is verified and flushed, so any file that had the name
// survives a failure.
//
// Until then the bytes are in a folder beside it, .NAME.part. That stays after
// an interruption only if the server can resume, and the next call does so.
func (c *Client) DownloadFile(ctx context.Context, f File, name string, opts DownloadOptions) (*Response, error) {
	if err := f.validate(); err != nil {
		return nil, err
	}
	root := opts.Root
	if root == nil {
		dir := filepath.Dir(name)
		err := os.MkdirAll(dir, 0o777)
		if err == nil {
			root, err = os.OpenRoot(dir)
		}
		if err != nil {
			return nil, err
		}
		defer root.Close()
		name = filepath.Base(name)
	}
	s, err := newStaging(root, name, f.ContentHash)
	if err != nil {
		return nil, err
	}
	t := c.newTransfer(f, s, opts)
	t.restart, t.onResumable = s.truncate, s.noteResumable
	if leftover, etag := s.leftover(); leftover != nil {
		t.seed(leftover, etag)
		s.adopted(leftover)
	}
	resp, err := t.run(ctx)
	if err != nil {
		s.abandon(t.resumable && t.held > 0 && !errors.Is(err, ErrCorrupt))
		return nil, err
	}
	// Another download of the same file may have finished first, and tidied up.
	if err := s.commit(); err != nil && (!errors.Is(err, fs.ErrNotExist) || !holds(root, name, f)) {
		return nil, err
	}
	return resp, nil
}

func holds(root *os.Root, name string, f File) bool {
	content, err := root.Open(name)
	if err != nil {
		return false
	}
	defer content.Close()
	return f.Verify(content) == nil
}

// openVerified returns a file's content from disk, once all of it is verified.
func (c *Client) openVerified(ctx context.Context, f File) (io.ReadCloser, error) {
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
