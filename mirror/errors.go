package mirror

import (
	"errors"
	"fmt"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/plain"
)

// The kinds of error, for [errors.Is].
var (
	// ErrIncomplete means that some files failed, or that the last sync did.
	ErrIncomplete = errors.New("the mirror is incomplete")
	// ErrLocked means that another sync is running in the folder.
	ErrLocked = errors.New("another sync is running in this folder")
	// ErrCannotLock means that the file system would not lock the folder. See
	// Options.NoLock.
	ErrCannotLock = errors.New("locking the folder failed")
	// ErrMissing means that a client from [NewClient] needed something that the
	// mirror does not hold. It matches [atlas.ErrNotFound].
	ErrMissing = fmt.Errorf("%w in the mirror", atlas.ErrNotFound)
	// ErrForeign means that the folder mirrors another origin, or has a
	// manifest that this version cannot read. Nothing in it was changed.
	ErrForeign = errors.New("refusing to use this folder")
	// ErrNoMatch is the [Failure] of a pattern in Options.Only that selects nothing.
	ErrNoMatch = errors.New("matches no export or lookup")
)

// Failure is why one file is not as it should be. Its text is safe to print.
type Failure struct {
	Path string // within the folder; with [ErrNoMatch], the pattern
	Err  error
}

func (f Failure) Error() string { return plain.Text(f.Path + ": " + f.Err.Error()) }

// Unwrap returns Err.
func (f Failure) Unwrap() error { return f.Err }

// incomplete returns the error of a run with these failures, if there are any.
func incomplete(failures []Failure) error {
	switch len(failures) {
	case 0:
		return nil
	case 1:
		return fmt.Errorf("%w: %w", ErrIncomplete, failures[0])
	}
	return fmt.Errorf("%w: %w, and %d more", ErrIncomplete, failures[0], len(failures)-1)
}
