// Sync shows how the time of a sync grows with the number of files, against
// the mock on loopback with its limiter off.
//
//	go run ./bench/sync
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mirror"
	"github.com/atlasgo/atlas-go/mockserver"
)

func main() {
	runs := flag.Int("runs", 5, "turns for each size")
	flag.Parse()
	if err := compare(max(*runs, 1)); err != nil {
		log.Fatal(err)
	}
}

// A trial is a server with so many files, and how long its syncs took.
type trial struct {
	files            int
	server           *httptest.Server
	first, unchanged []time.Duration
}

func compare(runs int) error {
	dir, err := os.MkdirTemp("", "atlas-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	small, large := &trial{files: 500}, &trial{files: 5000}
	for _, t := range []*trial{small, large} {
		if err := t.serve(filepath.Join(dir, fmt.Sprint("source-", t.files))); err != nil {
			return err
		}
		defer t.server.Close()
	}
	for turn := range runs {
		for _, t := range []*trial{small, large} {
			// Each has a new folder, so that none pays for removing the last.
			out := filepath.Join(dir, fmt.Sprint("mirror-", t.files, "-", turn))
			if err := errors.Join(t.sync(out, &t.first), t.sync(out, &t.unchanged)); err != nil {
				return err
			}
		}
	}
	fmt.Printf("median of %d   500 files  5,000 files  ratio\n", runs)
	row := func(name string, a, b float64) { fmt.Printf("%-12s %8.3f s %10.3f s %6.1f\n", name, a, b, b/a) }
	row("first sync", median(small.first), median(large.first))
	row("unchanged", median(small.unchanged), median(large.unchanged))
	return nil
}

// serve offers lookups of about 4 KiB, no two alike.
func (t *trial) serve(dir string) error {
	if err := os.MkdirAll(filepath.Join(dir, "lookups"), 0o777); err != nil {
		return err
	}
	for i := range t.files {
		table := "code,name\n" + strings.Repeat(fmt.Sprintf("E%08d,Place\n", i), 256)
		name := filepath.Join(dir, "lookups", fmt.Sprintf("areas-%d.csv", i))
		if err := os.WriteFile(name, []byte(table), 0o666); err != nil {
			return err
		}
	}
	mock, err := mockserver.New(mockserver.WithDataDir(dir), mockserver.WithBucket(0, 0), mockserver.WithRequestLog(1))
	if err != nil {
		return err
	}
	t.server = httptest.NewServer(mock)
	return nil
}

func (t *trial) sync(dir string, times *[]time.Duration) error {
	c, err := atlas.NewClient(atlas.WithBaseURL(t.server.URL + "/v1"))
	if err != nil {
		return err
	}
	began := time.Now()
	report, err := mirror.Sync(context.Background(), c, dir, mirror.Options{})
	*times = append(*times, time.Since(began))
	if n := report.Downloaded + report.Unchanged; err == nil && n != t.files {
		err = fmt.Errorf("the mirror has %d files, not %d", n, t.files)
	}
	return err
}

func median(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds()
}
