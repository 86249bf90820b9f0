package download

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/atlasgo/atlas-go/internal/ctxio"
)

const (
	resumeName    = "resume.json"
	resumeVersion = 1
	// flushEvery is how far writing gets ahead before the disk is asked to
	// catch up, so that little is left for the final flush.
	flushEvery = 8 << 20
)

// Save downloads the file to a name in root, which it gets only once it is
// verified and flushed. It resumes from what an interrupted Save left.
func (t Transfer) Save(ctx context.Context, root *os.Root, name string) error {
	s, err := newStaging(root, name, t.File.Hash)
	if err != nil {
		return err
	}
	r := t.start(s)
	r.restart = s.truncate
	r.onResumable = s.noteResumable
	if leftover, etag := s.leftover(); leftover != nil {
		r.seed(ctx, leftover, etag)
		leftover.Close()
		if ctx.Err() != nil { // it may be only partly copied
			s.abandon(true)
			return context.Cause(ctx)
		}
		_ = root.Remove(filepath.Join(s.dir, filepath.Base(leftover.Name())))
	}
	if err := r.finish(ctx); err != nil {
		s.abandon(r.resumable && r.held > 0 && !errors.Is(err, ErrCorrupt))
		return err
	}
	// Another download of the same file may have finished first, and tidied up.
	if err := s.commit(ctx); err != nil && (!errors.Is(err, fs.ErrNotExist) || !t.File.isAt(ctx, root, name)) {
		return err
	}
	return nil
}

func (f File) isAt(ctx context.Context, root *os.Root, name string) bool {
	content, err := root.Open(name)
	if err != nil {
		return false
	}
	defer content.Close()
	return f.Verify(ctxio.Reader(ctx, content)) == nil
}

// staging is where a file is written before it has its name. Each download
// has a part of its own, so two of one file cannot mix their bytes.
type staging struct {
	root            *os.Root
	name, dir, part string
	hash            string

	file      *os.File
	unflushed int
	flushing  chan error // holds the outcome of the last early flush, once it is over
}

// A resumeNote says that the parts beside it can be carried on.
type resumeNote struct {
	Version     int    `json:"version"`
	ContentHash string `json:"contentHash"`
	ETag        string `json:"etag"`
}

func newStaging(root *os.Root, name, hash string) (*staging, error) {
	s := &staging{root: root, name: name, hash: hash, flushing: make(chan error, 1)}
	s.dir = filepath.Join(filepath.Dir(name), "."+filepath.Base(name)+".part")
	s.part = filepath.Join(s.dir, s.prefix()+rand.Text())
	s.flushing <- nil
	return s, s.create()
}

// prefix begins the name of every part of this content.
func (s *staging) prefix() string {
	sum := sha256.Sum256([]byte(s.hash + "\x00"))
	return hex.EncodeToString(sum[:8]) + "-"
}

// create makes the part. It has the mode of any file that it will replace from
// the start, so that no more people can read it than could read that one.
func (s *staging) create() (err error) {
	if err := s.root.MkdirAll(s.dir, 0o777); err != nil {
		return err
	}
	s.file, err = s.root.OpenFile(s.part, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if old, err := s.root.Lstat(s.name); err == nil && old.Mode().IsRegular() {
		_ = s.file.Chmod(old.Mode().Perm()) // not every file system has modes
	}
	return nil
}

// restore writes the part again from its open file, if another download of the
// same name has taken it for a leftover.
func (s *staging) restore(ctx context.Context) error {
	if _, err := s.root.Lstat(s.part); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	unlinked := s.file
	defer unlinked.Close()
	if err := s.create(); err != nil {
		return err
	}
	_, err := io.Copy(s.file, ctxio.Reader(ctx, io.NewSectionReader(unlinked, 0, math.MaxInt64)))
	return err
}

// leftover opens the longest part that an earlier download of the same content
// left, if there is one.
func (s *staging) leftover() (part *os.File, etag string) {
	var note resumeNote
	text, err := s.root.ReadFile(filepath.Join(s.dir, resumeName))
	if err != nil || json.Unmarshal(text, &note) != nil || note.Version != resumeVersion || note.ContentHash != s.hash {
		return nil, ""
	}
	var longest fs.FileInfo
	entries, _ := fs.ReadDir(s.root.FS(), filepath.ToSlash(s.dir))
	for _, entry := range entries {
		info, err := s.root.Lstat(filepath.Join(s.dir, entry.Name()))
		if err == nil && info.Mode().IsRegular() && strings.HasPrefix(info.Name(), s.prefix()) && info.Size() > 0 &&
			(longest == nil || info.Size() > longest.Size()) {
			longest = info
		}
	}
	if longest == nil {
		return nil, ""
	}
	part, _ = s.root.Open(filepath.Join(s.dir, longest.Name()))
	return part, note.ETag
}

// noteResumable lets a later download carry on. Failing to is no failure.
func (s *staging) noteResumable(etag string) {
	text, _ := json.Marshal(resumeNote{Version: resumeVersion, ContentHash: s.hash, ETag: etag})
	name := filepath.Join(s.dir, resumeName)
	_ = s.root.Remove(name) // so that a hard-linked copy of the folder keeps its own
	_ = s.root.WriteFile(name, text, 0o666)
}

func (s *staging) Write(p []byte) (int, error) {
	n, err := s.file.Write(p)
	s.unflushed += n
	if s.unflushed >= flushEvery && len(s.flushing) > 0 {
		s.unflushed = 0
		earlier := <-s.flushing // an error is reported only once, so keep it
		go func() { s.flushing <- cmp.Or(earlier, s.file.Sync()) }()
	}
	return n, err
}

func (s *staging) truncate() error { return truncate(s.file) }

func truncate(f *os.File) error {
	_, err := f.Seek(0, io.SeekStart)
	return cmp.Or(err, f.Truncate(0))
}

// commit flushes the part and gives it its name.
func (s *staging) commit(ctx context.Context) error {
	defer s.root.RemoveAll(s.dir) //nolint:errcheck // what is left does no harm
	if err := cmp.Or(<-s.flushing, s.restore(ctx)); err != nil {
		s.file.Close()
		return err
	}
	if err := cmp.Or(s.file.Sync(), s.file.Close()); err != nil {
		return err
	}
	if err := s.root.Rename(s.part, s.name); err != nil {
		return err
	}
	if dir, err := s.root.Open(filepath.Dir(s.name)); err == nil {
		_ = dir.Sync() // not every system can
		dir.Close()
	}
	return nil
}

// abandon ends a download that failed.
func (s *staging) abandon(keep bool) {
	if err := cmp.Or(<-s.flushing, s.file.Close()); err != nil || !keep {
		_ = s.root.RemoveAll(s.dir)
	}
}
