// Package download resumes, stages and verifies bulk files. It sends no request
// itself.
package download

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"strings"

	"github.com/atlasgo/atlas-go/internal/exporthash"
)

// ErrCorrupt means that a file's size or hash is not the listed one.
var ErrCorrupt = errors.New("verification failed")

// File is what an index promises of a file. With no Hash, nothing is known.
type File struct {
	Bytes  int64
	Hash   string // sha256:<hex>
	Export bool   // it is a JSON export, whose hash leaves out its own contentHash member
	Raw    bool   // the server sends it uncompressed, and so can send part of it
}

func (f File) listed() bool { return f.Hash != "" }

// Validate returns [ErrCorrupt] if no content could match the listing.
func (f File) Validate() error {
	digits, ok := strings.CutPrefix(f.Hash, "sha256:")
	if sum, err := hex.DecodeString(digits); !ok || err != nil || len(sum) != sha256.Size {
		return fmt.Errorf("%w: the listed hash is not sha256:<64 hex digits>", ErrCorrupt)
	}
	if f.Bytes < 0 {
		return fmt.Errorf("%w: the listing has no size", ErrCorrupt)
	}
	return nil
}

// Verify reads content, and returns [ErrCorrupt] unless it has the file's size
// and hash.
func (f File) Verify(content io.Reader) error {
	v := f.verifier()
	n, err := io.Copy(v, io.LimitReader(content, f.Bytes+1))
	if err != nil {
		return err
	}
	return f.check(n, v)
}

func (f File) check(size int64, v verifier) error {
	switch {
	case size > f.Bytes:
		return fmt.Errorf("%w: it is longer than the listed %d bytes", ErrCorrupt, f.Bytes)
	case size < f.Bytes:
		return fmt.Errorf("%w: it has %d bytes, not the listed %d", ErrCorrupt, size, f.Bytes)
	case !v.Matches():
		return fmt.Errorf("%w: its hash is not the listed one", ErrCorrupt)
	}
	return nil
}

// A verifier is written a whole file, and then says if it has the listed hash.
type verifier interface {
	io.Writer
	Matches() bool
}

func (f File) verifier() verifier {
	if f.Export {
		return exporthash.New(f.Hash)
	}
	return wholeHash{Hash: sha256.New(), want: f.Hash}
}

type wholeHash struct {
	hash.Hash
	want string
}

func (h wholeHash) Matches() bool {
	return strings.EqualFold("sha256:"+hex.EncodeToString(h.Sum(nil)), h.want)
}
