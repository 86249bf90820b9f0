package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/atlasgo/atlas-go/cmd/atlas/internal/console"
	"github.com/atlasgo/atlas-go/mirror"
)

func (a *app) verifyCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "verify DIR",
		Short: "Check a mirror, offline",
		Long: `Check the size and hash of every file in a mirror, and that its last sync
finished. Nothing is sent, and nothing is changed.`,
		Example:           "  atlas verify ./atlas-data || atlas sync ./atlas-data",
		Args:              exactly("DIR"),
		ValidArgsFunction: completeFolder,
		RunE: a.offline(func(ctx context.Context, args []string) error {
			report, err := mirror.Verify(ctx, args[0])
			err = a.showVerified(args[0], report, err)
			if asJSON {
				return cmp.Or(err, a.JSON(verifyReport{
					outcome:  newOutcome(report.Release, err),
					Damaged:  failures(report.Failed),
					Verified: report.Unchanged,
				}))
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "write what is missing or damaged, as JSON")
	return cmd
}

// showVerified says what was found, and returns the command's error.
func (a *app) showVerified(dir string, report mirror.Report, err error) error {
	for _, f := range report.Failed {
		a.Error(f)
	}
	summary := fmt.Sprintf("%s: %s verified", dir, console.Count(report.Unchanged, "file"))
	switch {
	case err == nil:
		a.Say("%s", summary)
		return nil
	case len(report.Failed) > 0:
		err = fmt.Errorf("%s, %d missing or damaged", summary, len(report.Failed))
	case errors.Is(err, mirror.ErrIncomplete):
		err = fmt.Errorf("%s, but %w", summary, err)
	case errors.Is(err, fs.ErrNotExist):
		return usageError(err)
	default:
		return err
	}
	return exitError{err, exitIncomplete, []string{"The next sync will repair it."}}
}
