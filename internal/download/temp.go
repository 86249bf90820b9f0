package download

import (
	"context"
	"fmt"
	"io"
	"os"
)

// Temp downloads the file to a temporary one, which vanishes when it is closed.
func (t Transfer) Temp(ctx context.Context) (io.ReadSeekCloser, error) {
	f, err := os.CreateTemp("", "atlas-*")
	if err != nil {
		return nil, fmt.Errorf("making a temporary file: %w", err)
	}
	_ = os.Remove(f.Name()) // where that works now, even a kill leaves nothing
	temp := tempFile{f}
	r := t.start(f)
	r.restart = func() error { return truncate(f) }
	err = r.finish(ctx)
	if err == nil {
		_, err = f.Seek(0, io.SeekStart)
	}
	if err != nil {
		temp.Close()
		return nil, err
	}
	return temp, nil
}

type tempFile struct{ *os.File }

func (f tempFile) Close() error {
	defer os.Remove(f.Name())
	return f.File.Close()
}
