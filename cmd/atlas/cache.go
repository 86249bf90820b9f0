package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/atlasgo/atlas-go/cmd/atlas/internal/console"
	"github.com/atlasgo/atlas-go/diskcache"
)

const cacheSize = 1 << 30

func openCache() (cache *diskcache.Cache, dir string, err error) {
	dir, err = os.UserCacheDir()
	if err != nil {
		return nil, "", err
	}
	dir = filepath.Join(dir, "atlas-go")
	cache, err = diskcache.Open(dir, cacheSize)
	return cache, dir, err
}

func (a *app) cacheCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "cache [show|clear]",
		Short: "Show or clear the disk cache",
		Long: `Show or clear the disk cache, which holds the server's answers and the exports
that 'atlas data' and 'atlas table' have read. Mirrors and downloads are no part of it.`,
		Example:   "  atlas cache\n  atlas cache clear",
		ValidArgs: []string{"show", "clear"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: a.offline(func(_ context.Context, args []string) error {
			cache, dir, err := openCache()
			if err != nil {
				return fmt.Errorf("opening the cache: %w", err)
			}
			usage, err := cache.Usage()
			if err != nil {
				return err
			}
			if len(args) == 0 || args[0] == "show" {
				return a.Table([][]string{
					{"folder", dir},
					{"entries", console.Number(usage.Entries)},
					{"size", console.Bytes(usage.Bytes) + " of " + console.Bytes(cacheSize)},
				})
			}
			if err := cache.Clear(); err != nil {
				return err
			}
			a.Say("cleared %s from %s", console.Bytes(usage.Bytes), dir)
			return nil
		}),
	}
}
