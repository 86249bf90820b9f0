package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/atlasgo/atlas-go/cmd/atlas/internal/console"
	"github.com/atlasgo/atlas-go/mockserver"
)

// runAgainst runs a command line, and returns its exit code, its output and its messages.
func runAgainst(t *testing.T, handler http.Handler, line string) (code int, out, messages string) {
	t.Helper()
	srv := httptest.NewServer(handler)
	defer srv.Close()
	var stdout, stderr strings.Builder
	args := append(strings.Fields(line), "--no-cache", "--base-url", srv.URL+"/v1")
	code = run(t.Context(), args, console.New(nil, &stdout, &stderr))
	return code, stdout.String(), stderr.String()
}

// serverOfLongRows has a measure of three pages, each longer than an output
// buffer. Its export cannot be matched to it.
func serverOfLongRows(t *testing.T, value float64) http.Handler {
	t.Helper()
	records := make([]mockserver.Record, 1001)
	for i := range records {
		records[i] = mockserver.Record{AreaCode: fmt.Sprintf("Z%0200d", i), Value: value}
	}
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "exports"), 0o700))
	srv, err := mockserver.New(mockserver.WithDataDir(dir))
	require.NoError(t, err)
	source := mockserver.Source{Geography: "zone", Periods: []mockserver.Period{{Period: "2021", Records: records}}}
	require.NoError(t, srv.AddMeasure(mockserver.Measure{ID: "sheep", Sources: []mockserver.Source{source}}))
	for range int(value) {
		srv.Publish()
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/exports" {
			srv.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Atlas-Release", srv.Release())
		fmt.Fprintf(w, `{"atlasRelease":%q,"data":{"exports":[]}}`, srv.Release())
	})
}

func TestTablesStartAgainAfterAReleaseBetweenAnyRequests(t *testing.T) {
	old := serverOfLongRows(t, 1)
	next := serverOfLongRows(t, 2)
	for _, line := range []string{"table sheep", "data sheep", "data sheep -g zone -p 2021"} {
		_, before, _ := runAgainst(t, old, line)
		_, after, _ := runAgainst(t, next, line)
		require.NotEqual(t, before, after)
		for requests := int64(1); ; requests++ {
			var sent atomic.Int64
			code, out, messages := runAgainst(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if sent.Add(1) > requests {
					next.ServeHTTP(w, r)
				} else {
					old.ServeHTTP(w, r)
				}
			}), line)
			require.Equal(t, exitOK, code, "%s after %d: %s", line, requests, messages)
			require.True(t, out == before || out == after, "%s after %d", line, requests)
			if sent.Load() <= requests {
				break
			}
		}
	}
}
