package atlas

import (
	"context"
	"errors"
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
