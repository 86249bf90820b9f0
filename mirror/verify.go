package mirror

import (
	"context"
	"fmt"
	"os"
)

// Verify checks the size and hash of every file in the mirror's manifest, and
// sends nothing. It returns [ErrIncomplete] if a file is missing or damaged,
// or if the last sync did not finish. The next [Sync] mends all three.
func Verify(ctx context.Context, dir string) (Report, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Report{}, err
	}
	defer root.Close()
	d := folder{root}
	m, err := d.readManifest()
	if err != nil {
		return Report{}, err
	}
	errs := inParallel(m.Files, Options{}.jobs(), func(f File) error { return d.check(ctx, f) })
	if err := context.Cause(ctx); err != nil {
		return Report{}, err
	}

	report := Report{Release: m.Release}
	for i, f := range m.Files {
		if errs[i] != nil {
			report.Failed = append(report.Failed, Failure{f.Path, errs[i]})
		} else {
			report.Unchanged++
		}
	}
	if len(report.Failed) == 0 && !m.Complete {
		return report, fmt.Errorf("%w: its last sync did not finish", ErrIncomplete)
	}
	return report, incomplete(report.Failed)
}
