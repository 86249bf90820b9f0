package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mirror"
	"github.com/atlasgo/atlas-go/table"
)

func (a *app) tableFromMirror(ctx context.Context, job tableJob) error {
	manifest, err := mirror.ReadManifest(job.mirror)
	if errors.Is(err, fs.ErrNotExist) {
		return usageError(err)
	}
	if manifest.Synthetic && a.server.mock == "" {
		a.Say(syntheticWarning)
	}
	c, err := mirror.NewClient(ctx, job.mirror)
	if err == nil {
		job.check = func(plan *table.Plan) error { return checkHeld(job.mirror, manifest, plan.Steps) }
		err = a.table(ctx, c, job)
	}
	if failure, ok := errors.AsType[mirror.Failure](err); ok {
		err = failure // without the request that met it
	}
	if errors.Is(err, mirror.ErrMissing) || errors.Is(err, atlas.ErrCorrupt) {
		return exitError{err, exitIncomplete, []string{"'atlas sync " + job.mirror + "' fetches whatever is missing or damaged."}}
	}
	return err
}

// checkHeld names every file of a plan that a mirror lacks.
func checkHeld(dir string, manifest mirror.Manifest, steps []table.Step) error {
	var missing []string
	for _, step := range steps {
		isHeld := func(f mirror.File) bool {
			if f.ContentHash != step.File.ContentHash {
				return false
			}
			_, err := os.Stat(filepath.Join(dir, f.Path))
			return err == nil
		}
		if !slices.ContainsFunc(manifest.Files, isHeld) {
			name, _, _ := strings.Cut(strings.TrimPrefix(step.Path, "/v1/"), "?")
			missing = append(missing, name+"."+string(step.File.Format))
		}
	}
	if missing == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", strings.Join(missing, ", "), mirror.ErrMissing)
}
