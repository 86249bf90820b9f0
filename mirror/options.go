package mirror

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"

	atlas "github.com/atlasgo/atlas-go"
)

// Options adjust a sync. The zero value mirrors everything and removes nothing.
type Options struct {
	// Only and Exclude are patterns for [path.Match]. Each is tried on a file's
	// id, on its path, and on both with or without the extension. A file is
	// selected if it matches one of Only, or Only is empty, and none of Exclude.
	// Files that are not selected are left alone.
	Only, Exclude []string
	// Formats are those to keep of each export and lookup. One that is offered
	// in none of them is kept in its default: JSON, or CSV for a lookup.
	Formats []atlas.Format
	// Jobs is how many files are worked on at once. The default is 8.
	Jobs int
	// Prune removes, after a complete run, the selected files that the mirror
	// wrote and the server no longer lists.
	Prune bool
	// NoLock skips the lock, for a file system that has none. The caller must
	// then see that only one sync runs in the folder at a time.
	NoLock bool

	// OnPlan, if set, sees the work before it starts, and again after each
	// change of release.
	OnPlan func(Plan)
	// OnProgress, if set, is told how many bytes of a download are held, and
	// OnDone how each download or copy ended. Several goroutines call them.
	OnProgress func(f File, held int64)
	OnDone     func(f File, err error)
}

// Validate returns the error that [Sync] would give for these options, if any.
func (o Options) Validate() error {
	for _, pattern := range slices.Concat(o.Only, o.Exclude) {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("%q: %w", pattern, err)
		}
	}
	for _, format := range o.Formats {
		if !slices.Contains(formats, format) {
			return fmt.Errorf("the format %q is not one of %q", format, formats)
		}
	}
	if o.Jobs < 0 {
		return errors.New("the number of jobs is negative")
	}
	return nil
}

func (o Options) jobs() int { return cmp.Or(o.Jobs, 8) }

func (o Options) selects(f File) bool {
	return (len(o.Only) == 0 || slices.ContainsFunc(o.Only, f.matches)) && !slices.ContainsFunc(o.Exclude, f.matches)
}

func (f File) matches(pattern string) bool {
	for _, name := range []string{f.ID, f.ID + "." + string(f.Format), f.Kind.folder() + "/" + f.ID, f.Path} {
		if ok, _ := path.Match(pattern, name); ok {
			return true
		}
	}
	return false
}
