// Package figures reads the figures in mirrors, labelled and with area names,
// and sends nothing. [Flatten] lists all those of one mirror, and [Diff] those
// that differ between two.
package figures

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mirror"
)

// Series is one measure with one mix of members, on the area codes of one year.
type Series struct {
	Measure    string
	Dimensions map[string]string
	Geography  atlas.SourceGeography
	Unit       string

	members string
	dataset string
	guess   string // the older id from whose words its members were guessed, or ""
}

// Members returns the dimensions as text, such as "age-band=0-to-4;sex=male".
func (s *Series) Members() string { return s.members }

func spellMembers(dimensions map[string]string) string {
	var members []string
	for _, id := range slices.Sorted(maps.Keys(dimensions)) {
		members = append(members, id+"="+dimensions[id])
	}
	return strings.Join(members, ";")
}

// Figure is the value or category of a series for one area and period.
type Figure struct {
	Series *Series
	atlas.Observation
}

// A Listing is rows that are ready to be read: every file that they come from
// has been verified.
type Listing[T any] struct {
	Notes       []string            // what is left out or uncertain, for the user
	Attribution []atlas.Attribution // which a copy that is passed on must keep
	Synthetic   bool                // a mirror is of a mock with invented data

	// The rows are read in Steps, which take in so many Bytes in all.
	Steps int
	Bytes int64
	// OnStep, if set, is told of each that is done.
	OnStep func(bytes int64)

	steps []step[T]
}

// A step reads one file, or compares two.
type step[T any] struct {
	bytes int64
	run   func(ctx context.Context, emit func(T) error) error
}

func (l *Listing[T]) add(s step[T]) {
	l.steps = append(l.steps, s)
	l.Steps++
	l.Bytes += s.bytes
}

// describe takes in what there is to say of a mirror's files.
func (l *Listing[T]) describe(m *snapshot, files []*file) {
	l.Notes = append(l.Notes, m.notes...)
	l.Synthetic = l.Synthetic || m.manifest.Synthetic
	for _, f := range files {
		for _, e := range f.exports {
			for _, a := range e.Attribution {
				if !slices.Contains(l.Attribution, a) {
					l.Attribution = append(l.Attribution, a)
				}
			}
		}
	}
}

var errStopped = errors.New("no more rows are wanted")

// Rows reads the rows. It holds the names of one geography's areas at a time,
// and is not safe for concurrent use.
func (l *Listing[T]) Rows(ctx context.Context) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		emit := func(row T) error {
			if !yield(row, nil) {
				return errStopped
			}
			return nil
		}
		for _, s := range l.steps {
			if err := s.run(ctx, emit); err != nil {
				if !errors.Is(err, errStopped) {
					yield(*new(T), err)
				}
				return
			}
			if l.OnStep != nil {
				l.OnStep(s.bytes)
			}
		}
	}
}

// An IncompleteError says which files keep a mirror from being read. It matches
// [mirror.ErrIncomplete].
type IncompleteError struct {
	Dir   string
	Files []mirror.Failure
}

func (e *IncompleteError) Error() string {
	text := fmt.Sprintf("%s: %v: %v", e.Dir, mirror.ErrIncomplete, e.Files[0])
	if more := len(e.Files) - 1; more > 0 {
		text += fmt.Sprintf(", and %d more", more)
	}
	return text
}

// Unwrap returns [mirror.ErrIncomplete].
func (e *IncompleteError) Unwrap() error { return mirror.ErrIncomplete }
