package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"syscall"

	"github.com/gofrs/flock"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/ctxio"
)

const lockName = ".atlas-mirror.lock"

// stagingName matches the folder in which a file is written before it is renamed.
var stagingName = regexp.MustCompile(`^\.(.+\.(json|csv|parquet|ndjson))\.part$`)

// A folder is a mirror on disk. No name or symlink reaches outside it.
type folder struct{ *os.Root }

func openFolder(dir string) (folder, error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() { // for which OpenRoot's error matches nothing
		return folder{}, &fs.PathError{Op: "open", Path: dir, Err: syscall.ENOTDIR}
	}
	root, err := os.OpenRoot(dir)
	return folder{root}, err
}

// lock keeps other syncs out until it is closed, or the process ends.
func (d folder) lock() (io.Closer, error) {
	// flock would follow a symlink, so it is not the one to make the file.
	file, err := d.OpenFile(lockName, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", d.Name(), err)
	}
	file.Close()
	lock := flock.New(filepath.Join(d.Name(), lockName), flock.SetFlag(os.O_RDWR))
	switch got, err := lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("%s: %w: %w", d.Name(), ErrCannotLock, err)
	case !got:
		return nil, fmt.Errorf("%s: %w", d.Name(), ErrLocked)
	}
	return lock, nil
}

// check returns nil if the folder holds the file, with its size and hash.
func (d folder) check(ctx context.Context, f File) error {
	return d.read(ctx, f, io.Discard)
}

// read copies a file to w, and verifies it.
func (d folder) read(ctx context.Context, f File, w io.Writer) error {
	file, err := d.openPlain(f.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	return f.source().Verify(io.TeeReader(ctxio.Reader(ctx, file), w))
}

// openPlain opens a file, unless it is a link, a pipe or the like.
func (d folder) openPlain(name string) (*os.File, error) {
	switch info, err := d.Lstat(name); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fs.ErrNotExist
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%w: it is not a plain file", atlas.ErrCorrupt)
	}
	return d.Open(name)
}

// duplicate makes a file from another that has the same content.
func (d folder) duplicate(ctx context.Context, from, to File) error {
	return d.replace(to.Path, func(w io.Writer) error { return d.read(ctx, from, w) })
}

// replace gives a name to new content, once that is written and flushed. It is
// staged as a download is, and takes the permissions of the file that it replaces.
func (d folder) replace(name string, write func(io.Writer) error) error {
	staging := path.Join(path.Dir(name), "."+path.Base(name)+".part")
	if err := cmp.Or(d.RemoveAll(staging), d.MkdirAll(staging, 0o777)); err != nil {
		return err
	}
	defer d.RemoveAll(staging) //nolint:errcheck // the next sync sweeps it
	file, err := d.Create(staging + "/new")
	if err != nil {
		return err
	}
	if old, err := d.Lstat(name); err == nil && old.Mode().IsRegular() {
		_ = file.Chmod(old.Mode().Perm()) // not every file system has permissions
	}
	if err := cmp.Or(write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := d.Rename(staging+"/new", name); err != nil {
		return err
	}
	if parent, err := d.Open(path.Dir(name)); err == nil {
		_ = parent.Sync() // not every system can
		parent.Close()
	}
	return nil
}

// sweep removes what killed runs left, except for the files that are still to
// be fetched, which may resume from it.
func (d folder) sweep(due func(path string) bool) {
	for _, kind := range []Kind{Export, Lookup} {
		entries, _ := fs.ReadDir(d.FS(), kind.folder()) // there may be no such folder
		for _, entry := range entries {
			part := stagingName.FindStringSubmatch(entry.Name())
			if part != nil && entry.IsDir() && !due(kind.folder()+"/"+part[1]) {
				_ = d.RemoveAll(kind.folder() + "/" + entry.Name()) // what is left does no harm
			}
		}
	}
}

// sameFile reports whether two paths name one file, as they can where letter
// case is ignored.
func (d folder) sameFile(a, b string) bool {
	infoA, errA := d.Lstat(a)
	infoB, errB := d.Lstat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
