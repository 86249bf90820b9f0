package main

import (
	"context"
	"errors"
	"fmt"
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
	if errors.Is(err, atlas.ErrCorrupt) {
		return exitError{error: err, code: exitIncomplete}
	} else if err != nil {
		return usageError(err)
	}
	if manifest.Synthetic && a.server.mock == "" {
		a.Say(syntheticWarning)
	}
	c, err := mirror.NewClient(ctx, job.mirror)
	if err == nil {
		job.check = func(plan *table.Plan) error { return checkHeld(job, manifest, plan) }
		err = a.table(ctx, c, job)
	}
	if failure, ok := errors.AsType[mirror.Failure](err); ok {
		err = failure // without the request that met it
	}
	switch {
	case errors.Is(err, atlas.ErrCorrupt): // which names a link, and not the file behind it
		report, _ := mirror.Verify(ctx, job.mirror)
		if report.Failed != nil {
			return a.showVerified(job.mirror, report, err)
		}
	case !errors.Is(err, mirror.ErrMissing):
		return err
	}
	hint := "'atlas sync " + job.mirror + "' fetches whatever is missing or damaged."
	if job.hasOutlines() {
		hint = "No mirror holds outlines, so --format " + job.format + " needs the server. Leave out --mirror."
	}
	return exitError{error: err, code: exitIncomplete, hints: []string{hint}}
}

// checkHeld names every file of a plan that a mirror lacks.
func checkHeld(job tableJob, manifest mirror.Manifest, plan *table.Plan) error {
	var missing []string
	for _, step := range plan.Steps {
		isHeld := func(f mirror.File) bool {
			if f.ContentHash != step.File.ContentHash {
				return false
			}
			_, err := os.Stat(filepath.Join(job.mirror, f.Path))
			return err == nil
		}
		if !slices.ContainsFunc(manifest.Files, isHeld) {
			name, _, _ := strings.Cut(strings.TrimPrefix(step.Path, "/v1/"), "?")
			missing = append(missing, name+"."+string(step.File.Format))
		}
	}
	if job.hasOutlines() {
		release := append(job.outlineQuery(plan).BoundaryReleases, atlas.Latest)[0]
		missing = append(missing, "/v1/map-resources/"+plan.Geography+"/"+release)
	}
	if missing == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", strings.Join(missing, ", "), mirror.ErrMissing)
}
