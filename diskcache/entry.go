package diskcache

import (
	"bytes"
	"errors"
	"hash"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
)

// An entry's file is its content, and then a checksum of its name and content.
const checksumSize = crc32.Size

var errDamaged = errors.New("the entry is damaged")

func newChecksum(path string) hash.Hash {
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	sum.Write([]byte(filepath.Base(path)))
	return sum
}

func writeEntry(w io.Writer, path string, content io.Reader, size int64) error {
	sum := newChecksum(path)
	if _, err := io.CopyN(io.MultiWriter(w, sum), content, size); err != nil {
		return err
	}
	_, err := w.Write(sum.Sum(nil))
	return err
}

// spoil overwrites an entry's checksum. Whoever has it open can read on.
func spoil(path string) {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return
	}
	defer f.Close()
	if _, err := f.Seek(-checksumSize, io.SeekEnd); err == nil {
		_, _ = f.Write(make([]byte, checksumSize))
	}
}

func readValue(path string) ([]byte, error) {
	stored, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	size, sum := max(len(stored)-checksumSize, 0), newChecksum(path)
	sum.Write(stored[:size])
	if !bytes.Equal(stored[size:], sum.Sum(nil)) {
		return nil, errDamaged
	}
	return stored[:size], nil
}

func openContent(path string) (io.ReadSeekCloser, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	size, err := checkContent(f)
	if err != nil {
		f.Close()
		return nil, err
	}
	return struct {
		io.ReadSeeker
		io.Closer
	}{io.NewSectionReader(f, 0, size), f}, nil
}

func checkContent(f *os.File) (size int64, err error) {
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	size, sum := max(info.Size()-checksumSize, 0), newChecksum(f.Name())
	if _, err := io.CopyN(sum, f, size); err != nil {
		return 0, err
	}
	stored, err := io.ReadAll(f)
	if err == nil && !bytes.Equal(stored, sum.Sum(nil)) {
		err = errDamaged
	}
	return size, err
}
