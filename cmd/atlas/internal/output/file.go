package output

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// WriteFile has write fill a file, which gets its name only once it is whole.
// A file that had the name survives a failure, and passes on its permissions.
func WriteFile(name string, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	old, err := os.Stat(name)
	exists := err == nil
	if exists && !old.Mode().IsRegular() { // a device or a pipe must not be replaced
		f, err := os.OpenFile(name, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return cmp.Or(Withhold(f, write), f.Close())
	}

	staged := filepath.Join(filepath.Dir(name), ".atlas-"+rand.Text()+".part")
	f, err := os.OpenFile(staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("writing %s: %w", name, errors.Unwrap(err)) // without the staged name
	}
	defer os.Remove(staged)
	defer f.Close()
	if exists {
		if err := f.Chmod(old.Mode().Perm()); err != nil {
			return err
		}
	}
	if err := write(f); err != nil {
		return err
	}
	if err := cmp.Or(f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(staged, name)
}

// Withhold passes on to w what write gives, once it has given all of it.
func Withhold(w io.Writer, write func(io.Writer) error) error {
	f, err := os.CreateTemp("", "atlas-*.part")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	defer f.Close()
	if err := write(f); err != nil {
		return err
	}
	if _, err := f.Seek(0, io.SeekStart); err != nil {
		return err
	}
	_, err = io.Copy(w, f)
	return err
}
