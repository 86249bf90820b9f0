package mockserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
)

const keyFileVersion = 1

type keyFile struct {
	Version int   `json:"version"`
	Keys    []Key `json:"keys"`
}

// OpenKeys returns the set of keys kept in a file, which the first key creates.
// Changes that other processes make to it apply at once.
func OpenKeys(path string) (*Keys, error) {
	if path == "" {
		return nil, errors.New("the key file's name is empty")
	}
	k := &Keys{path: path}
	if err := k.refresh(); err != nil {
		return nil, err
	}
	return k, nil
}

// refresh reads the file if it has changed. The caller holds k.mu.
func (k *Keys) refresh() error {
	if k.path == "" {
		return nil
	}
	info, err := os.Stat(k.path)
	if errors.Is(err, fs.ErrNotExist) {
		k.keys, k.seen = nil, nil
		return nil
	}
	if err != nil || content.Unchanged(k.seen, info) {
		return err
	}
	if info.Mode()&fs.ModeDevice != 0 { // which may never end
		return fmt.Errorf("key file %s is a device, not a file", k.path)
	}
	data, err := os.ReadFile(k.path)
	if err != nil {
		return err
	}
	var file keyFile
	if err := content.DecodeVersioned(data, keyFileVersion, &file); err != nil {
		return fmt.Errorf("key file %s: %w", k.path, err)
	}
	k.keys, k.seen = file.Keys, info
	return nil
}

// update applies a change, under a lock that other processes respect.
func (k *Keys) update(change func([]Key) ([]Key, error)) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.path != "" {
		lock := flock.New(k.path + ".lock")
		if err := lock.Lock(); err != nil {
			return fmt.Errorf("locking the key file: %w", err)
		}
		defer lock.Close()
		k.seen = nil // trust no timestamp when about to write
	}
	if err := k.refresh(); err != nil {
		return err
	}
	keys, err := change(slices.Clone(k.keys))
	if err != nil {
		return err
	}
	if err := k.save(keys); err != nil {
		return fmt.Errorf("writing the key file: %w", err)
	}
	k.keys = keys
	return nil
}

// save replaces the file in one step, readable by its owner alone.
func (k *Keys) save(keys []Key) error {
	if k.path == "" {
		return nil
	}
	temp, err := os.CreateTemp(filepath.Dir(k.path), ".keys-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	enc := json.NewEncoder(temp)
	enc.SetIndent("", "  ")
	if err := errors.Join(enc.Encode(keyFile{keyFileVersion, keys}), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), k.path)
}
