package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/cmd/atlas/internal/console"
	"github.com/atlasgo/atlas-go/mirror"
)

func (a *app) downloadCommand() *cobra.Command {
	var dir, format string
	cmd := &cobra.Command{
		Use:   "download ID...",
		Short: "Download exports or lookups, verified",
		Long: `Download exports or lookups, and check their size and hash.

In a folder, each is saved as ID.FORMAT once it is verified, and one that is
there already is not fetched again. On standard output the bytes come as they
arrive, so only the exit code says whether they were sound.`,
		Example: `  atlas download imd-rank-observations
  atlas download population-constituency-observations named-location-members --format csv -o tables
  atlas download named-location-members -o - | head`,
		Args:              atLeast("ID"),
		ValidArgsFunction: a.completeFrom(catalogueIDs),
		RunE: a.online(func(ctx context.Context, c *atlas.Client, ids []string) error {
			// A listing from the cache may have the hashes of an earlier release.
			all, err := readCatalogue(atlas.ContextWithRefresh(ctx), c)
			if err != nil {
				return err
			}
			var items []item
			for _, id := range ids {
				f, err := all.file(id, atlas.Format(format))
				if err != nil {
					return err
				}
				if it := (item{id, f}); !slices.Contains(items, it) {
					items = append(items, it)
				}
			}
			if dir == "-" {
				return a.stream(ctx, c, items)
			}
			return a.download(ctx, c, items, dir)
		}),
	}
	cmd.Flags().StringVarP(&dir, "output", "o", ".", "the `DIR` to save in, or - for standard output")
	choiceFlag(cmd, &format, "format", "by default json for an export and csv for a lookup", fileFormats...)
	onlyOnce(cmd, "", "format")
	cobra.CheckErr(cmd.MarkFlagDirname("output"))
	return cmd
}

// An item is a file that was asked for.
type item struct {
	id string
	atlas.File
}

func (a *app) stream(ctx context.Context, c *atlas.Client, items []item) error {
	if a.OutIsTerminal && items[0].Format == atlas.Parquet {
		return usagef("Parquet is not text; send it to a file or a pipe")
	}
	for _, it := range items {
		if _, err := c.Download(ctx, it.File, a.Out, atlas.DownloadOptions{}); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) download(ctx context.Context, c *atlas.Client, items []item, dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()

	began := time.Now()
	due := slices.DeleteFunc(slices.Clone(items), func(it item) bool { return it.isIn(root) })
	errs := a.saveAll(ctx, c, root, due)
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := errors.Join(errs...); errors.Is(err, atlas.ErrReleaseChanged) {
		return atlas.ErrReleaseChanged // the next start keeps the files that are still right
	}
	report := mirror.Report{Unchanged: len(items) - len(due)}
	for i, it := range due {
		if errs[i] != nil {
			report.Failed = append(report.Failed, mirror.Failure{Path: it.id, Err: errs[i]})
			continue
		}
		report.Downloaded++
		report.Bytes += it.Bytes
	}
	a.showFailures(ctx, c, report.Failed)
	summary := fmt.Sprintf("%s: %s in %s", dir, summarise(report), console.Duration(time.Since(began)))
	if onlyMistakes(report.Failed) {
		return usagef("%s", summary)
	}
	if err := errors.Join(errs...); err != nil {
		return exitError{error: errors.New(summary), code: max(exitCode(err), exitIncomplete)}
	}
	a.Say("%s", summary)
	return nil
}

// saveAll returns how each download ended.
func (a *app) saveAll(ctx context.Context, c *atlas.Client, root *os.Root, items []item) []error {
	var bytes int64
	for _, it := range items {
		bytes += it.Bytes
	}
	progress := a.Progress(c.Transport().Stats)
	defer progress.Stop()
	progress.Plan(len(items), "file", bytes)

	errs := make([]error, len(items))
	var g errgroup.Group
	g.SetLimit(defaultJobs)
	for i, it := range items {
		g.Go(func() error {
			name, err := mirror.FileName(it.id, it.Format)
			if err == nil {
				hold := func(held int64) { progress.Hold(name, held, it.Bytes) }
				_, err = c.DownloadFile(ctx, it.File, name, atlas.DownloadOptions{Root: root, OnProgress: hold})
			}
			progress.Done(name, it.Bytes, err == nil)
			errs[i] = err
			return nil
		})
	}
	_ = g.Wait() // one failure does not stop the others
	return errs
}

func (it item) isIn(root *os.Root) bool {
	name, _ := mirror.FileName(it.id, it.Format) // without one, it is not there
	if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() != it.Bytes {
		return false
	}
	file, err := root.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	return it.Verify(file) == nil
}
