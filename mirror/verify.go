package mirror

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
)

// Verify checks the size and hash of every file and document in the mirror's
// manifest, and sends nothing. It returns [ErrIncomplete] if one is missing or
// damaged, or if the last sync did not finish. The next [Sync] repairs all three.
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
