package world

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite service_listings.txt")

const howToUpdate = "run go test ./mockserver/internal/world -run RecordedListings -update"

// recordable returns a maker for each line that the record should have, by path.
func recordable(t *testing.T, w *World) map[string]func() string {
	t.Helper()
	lines := map[string]func() string{}
	add := func(path string, file func() *File, rows func(*File) int) {
		lines[path] = func() string {
			f := file()
			return fmt.Sprintln(path, strings.TrimPrefix(f.ContentHash, "sha256:"), f.Size, rows(f))
		}
	}
	for id, e := range w.Exports {
		for format, file := range e.Files {
			if format != "parquet" { // a program may have another version of the library, which writes other bytes
				add(exportPath(id, format), file, func(*File) int { return 0 })
			}
		}
	}
	for id, l := range w.Lookups {
		// Square metres need a cosine, whose last digit can differ between processors.
		x := w.Crosswalk(strings.TrimPrefix(id, "crosswalk-"))
		if l.Kind() == "named-location-members" || (x != nil && x.Purpose() == Apportion) {
			continue
		}
		add(lookupPath(id, "csv"), l.Files["csv"], func(f *File) int { return countLines(t, f) - 1 })
		add(lookupPath(id, "ndjson"), l.Files["ndjson"], func(f *File) int { return countLines(t, f) })
	}
	return lines
}

func countLines(t *testing.T, f *File) int {
	t.Helper()
	r, err := f.Open(0)
	require.NoError(t, err)
	data, err := io.ReadAll(r)
	require.NoError(t, err)
	return bytes.Count(data, []byte("\n"))
}

func TestRecordedListingsAreThoseOfTheFiles(t *testing.T) {
	lines := recordable(t, New(Service))
	paths := SortedKeys(lines)
	if *update {
		var record strings.Builder
		for _, path := range paths {
			record.WriteString(lines[path]())
		}
		require.NoError(t, os.WriteFile("service_listings.txt", []byte(record.String()), 0o600))
		return
	}
	require.Equal(t, paths, SortedKeys(recordedFiles()), howToUpdate)

	every := 23
	if os.Getenv("ATLAS_LONG_TESTS") != "" {
		every = 1
	}
	i := 0
	for line := range strings.Lines(serviceListings) {
		if i%every == 0 {
			assert.Equal(t, line, lines[paths[i]](), howToUpdate)
		}
		i++
	}
}
