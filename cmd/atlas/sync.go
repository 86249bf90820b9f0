package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/console"
	"github.com/atlasgo/atlas-go/mirror"
)

func (a *app) syncCommand() *cobra.Command {
	var (
		opts           mirror.Options
		formats        []string
		dryRun, asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "sync DIR",
		Short: "Mirror the exports and lookups in a folder",
		Long: `Mirror the exports and lookups in a folder.

Only files that are new, changed or damaged are fetched, and each gets its name
only once it is verified. It is safe to stop at any moment and to run again.

A pattern is tried on the id and on the path, such as exports/ID.json.`,
		Example: `  atlas sync ./atlas-data
  atlas sync ./atlas-data --dry-run
  atlas sync ./atlas-data --only 'population*,areas-*' --exclude '*-lsoa-*,*-ward-*'
  atlas sync ./atlas-data --format parquet,ndjson --prune --quiet
  atlas sync ./atlas-data --json | jq -r '.added[], .changed[]'`,
		Args:              exactly("DIR"),
		ValidArgsFunction: completeFolder,
		PreRunE: func(*cobra.Command, []string) error {
			for _, format := range formats {
				opts.Formats = append(opts.Formats, atlas.Format(strings.ToLower(format)))
			}
			return opts.Validate()
		},
		RunE: a.online(func(ctx context.Context, c *atlas.Client, args []string) error {
			if dryRun {
				return a.dryRun(ctx, c, args[0], opts, asJSON)
			}
			report, err := a.sync(ctx, c, args[0], opts)
			if asJSON {
				return cmp.Or(err, a.JSON(newSyncReport(report, err)))
			}
			return err
		}),
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&opts.Only, "only", nil, "mirror only what matches this `GLOB`; may be repeated")
	flags.StringSliceVar(&opts.Exclude, "exclude", nil, "leave alone what matches this `GLOB`; may be repeated")
	flags.StringSliceVar(&formats, "format", nil,
		"`FORMATS` to keep: json, csv or parquet for exports (default json), csv or ndjson for lookups (default csv)")
	flags.IntVarP(&opts.Jobs, "jobs", "j", defaultJobs, "files to fetch at once")
	flags.BoolVar(&opts.Prune, "prune", false,
		"after a complete run, remove mirrored files that the server no longer lists")
	flags.BoolVarP(&dryRun, "dry-run", "n", false, "say what it would do and cost, and change nothing")
	flags.BoolVar(&opts.NoLock, "no-lock", false, "go on without locking the folder, on a file system that cannot")
	flags.BoolVar(&asJSON, "json", false, "write what was added, changed, repaired, pruned or failed, as JSON")
	offer(cmd, "format", fileFormats...)
	return cmd
}

func (a *app) sync(ctx context.Context, c *atlas.Client, dir string, opts mirror.Options) (mirror.Report, error) {
	began, planned := time.Now(), false
	progress := a.Progress(c.Transport().Stats)
	opts.OnPlan = func(p mirror.Plan) {
		if planned {
			a.Say("the server has a new release; carrying on from its indexes")
		}
		planned = true
		progress.Plan(len(p.Download)+len(p.Copy), "file", p.Bytes+totalBytes(p.Copy))
	}
	opts.OnProgress = func(f mirror.File, held int64) { progress.Hold(f.Path, held, f.Bytes) }
	opts.OnDone = func(f mirror.File, err error) { progress.Done(f.Path, f.Bytes, err == nil) }
	report, err := mirror.Sync(ctx, c, dir, opts)
	progress.Stop()
	if !planned {
		return report, err
	}

	for _, path := range report.Removed {
		a.Say("pruned %s", path)
	}
	if report.MeasuresErr != nil {
		a.Say("measures.json is not up to date, and the next sync will try again: %v", report.MeasuresErr)
	}
	a.showFailures(ctx, c, report.Failed)
	if onlyMistakes(report.Failed) {
		return report, usagef("%s: %s", dir, summarise(report))
	}
	summary := fmt.Sprintf("%s: %s in %s", dir, summarise(report), console.Duration(time.Since(began)))
	if errors.Is(err, mirror.ErrIncomplete) {
		return report, fmt.Errorf("%w: %s", mirror.ErrIncomplete, summary)
	}
	a.Say("%s", summary)
	return report, err
}

func summarise(r mirror.Report) string {
	summary := fmt.Sprintf("%s downloaded (%s)", console.Number(r.Downloaded), console.Bytes(r.Bytes))
	add := func(n int, what string) {
		if n > 0 {
			summary += ", " + console.Number(n) + " " + what
		}
	}
	add(r.Copied, "copied")
	add(r.Unchanged, "unchanged")
	add(r.Pruned, "pruned")
	add(len(r.Failed), "failed")
	return summary
}

func (a *app) showFailures(ctx context.Context, c *atlas.Client, failures []mirror.Failure) {
	for _, f := range failures {
		var hints []string
		if errors.Is(f, mirror.ErrNoMatch) {
			items, _ := readCatalogue(ctx, c) // from the cache, and only for a hint
			hints = suggest(f.Path, items.ids())
		}
		a.Error(f, hints...)
	}
}

func (a *app) dryRun(ctx context.Context, c *atlas.Client, dir string, opts mirror.Options, asJSON bool) error {
	p, err := mirror.DryRun(ctx, c, dir, opts)
	if err == nil && !asJSON {
		err = a.Table(planRows(p))
	}
	if err == nil && len(p.Refused) > 0 {
		a.showFailures(ctx, c, p.Refused)
		err = exitError{error: fmt.Errorf("%d would fail", len(p.Refused)), code: exitIncomplete}
	}
	if asJSON {
		return cmp.Or(err, a.JSON(newDryRunReport(p, err)))
	}
	return err
}

func planRows(p mirror.Plan) [][]string {
	var rows [][]string
	list := func(action string, files []mirror.File) {
		for _, f := range files {
			rows = append(rows, []string{action, f.Path, console.Bytes(f.Bytes)})
		}
	}
	list("download", p.Download)
	list("copy", p.Copy)
	list("prune", p.Prune)
	wait := "no wait for the budget"
	if p.Wait > 0 {
		wait = "at least " + console.Duration(p.Wait) + " at this budget"
	}
	const summary = "would download %s (%s) for %s, with %s; %d to copy, %d unchanged, %d to prune"
	return append(rows, []string{fmt.Sprintf(summary,
		console.Count(len(p.Download), "file"), console.Bytes(p.Bytes), console.Count(p.Tokens, "token"), wait,
		len(p.Copy), len(p.Keep), len(p.Prune))})
}

func totalBytes(files []mirror.File) (n int64) {
	for _, f := range files {
		n += f.Bytes
	}
	return n
}
