package mirror

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/internal/ctxio"
)

// Verify checks the size and hash of every file and document in the mirror's
// manifest, and sends nothing. It returns [ErrIncomplete] if one is missing or
// damaged, or if the last sync did not finish. The next [Sync] repairs all three.
func Verify(ctx context.Context, dir string) (Report, error) {
	d, err := openFolder(dir)
	if err != nil {
		return Report{}, err
	}
	defer d.Close()
	m, err := d.readManifest()
	if err != nil {
		return Report{}, err
	}
	files := slices.Clone(m.Files)
	for _, document := range m.Documents {
		files = append(files, document.file())
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	errs := inParallel(files, Options{}.jobs(), func(f File) error { return d.check(ctx, f) })
	if err := context.Cause(ctx); err != nil {
		return Report{}, err
	}

	report := Report{Release: m.Release}
	for i, f := range files {
		if errs[i] != nil {
			report.Failed = append(report.Failed, Failure{f.Path, errs[i]})
		} else if f.Kind != "" {
			report.Unchanged++
		}
	}
	if len(report.Failed) == 0 && !m.Complete {
		return report, fmt.Errorf("%w: its last sync did not finish", ErrIncomplete)
	}
	return report, incomplete(report.Failed)
}

// OpenFile returns the content of a file in the mirror's manifest, once all of
// it is verified. A later sync does not change what it reads.
func OpenFile(ctx context.Context, dir string, f File) (io.ReadSeekCloser, error) {
	d, err := openFolder(dir)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	file, err := d.openPlain(f.Path)
	if err != nil {
		return nil, err
	}
	if err = f.source().Verify(ctxio.Reader(ctx, file)); err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
