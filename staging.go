package atlas

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
)

const (
	resumeName    = "resume.json"
	resumeVersion = 1
	// flushEvery is how far writing gets ahead before the disk is asked to
	// catch up, so that little is left for the final flush.
	flushEvery = 8 << 20
)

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
func (s *staging) prefix() string { return digest(s.hash)[:16] + "-" }

func (s *staging) create() error {
	err := s.root.MkdirAll(s.dir, 0o777)
	if err == nil {
		s.file, err = s.root.OpenFile(s.part, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	}
	return err
}

// restore writes the part again from its open file, if another download of the
// same name has taken it for a leftover.
func (s *staging) restore() error {
	if _, err := s.root.Lstat(s.part); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	unlinked := s.file
	defer unlinked.Close()
	if err := s.create(); err != nil {
		return err
	}
	_, err := io.Copy(s.file, io.NewSectionReader(unlinked, 0, math.MaxInt64))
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

// adopted removes a leftover that has been copied.
func (s *staging) adopted(leftover *os.File) {
	leftover.Close()
	_ = s.root.Remove(filepath.Join(s.dir, filepath.Base(leftover.Name())))
}

// noteResumable lets a later download carry on. Failing to is no failure.
func (s *staging) noteResumable(etag string) {
	text, _ := json.Marshal(resumeNote{resumeVersion, s.hash, etag})
	_ = s.root.WriteFile(filepath.Join(s.dir, resumeName), text, 0o666)
}

func (s *staging) Write(p []byte) (int, error) {
	n, err := s.file.Write(p)
	if s.unflushed += n; s.unflushed >= flushEvery && len(s.flushing) > 0 {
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
func (s *staging) commit() error {
	defer s.root.RemoveAll(s.dir) //nolint:errcheck // what is left does no harm
	if err := cmp.Or(<-s.flushing, s.restore()); err != nil {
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
