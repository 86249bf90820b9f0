package content

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
)

// Unchanged reports whether two results of [os.Stat] are of the same, untouched file,
// or both of no file.
func Unchanged(before, now os.FileInfo) bool {
	if before == nil || now == nil {
		return before == now
	}
	return os.SameFile(before, now) && before.Size() == now.Size() && before.ModTime().Equal(now.ModTime())
}

// DecodeVersioned decodes a JSON document whose "version" must be the one known.
func DecodeVersioned(data []byte, known int, v any) error {
	var head struct{ Version int }
	if err := json.Unmarshal(data, &head); err != nil {
		return err
	}
	switch {
	case head.Version > known:
		return fmt.Errorf("version %d is newer than this program, which reads version %d: upgrade it", head.Version,
			known)
	case head.Version < 1:
		return errors.New("no version is stated")
	}
	return json.Unmarshal(data, v)
}
