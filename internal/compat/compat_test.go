// Package compat_test checks that what a release stored still opens.
//
// Each folder of testdata is named after the released commit that wrote it, from
// the sample mock under synctest, whose clock these tests share. Add a folder
// for each release, and never rewrite one.
package compat_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/diskcache"
	"github.com/atlasgo/atlas-go/mirror"
	"github.com/atlasgo/atlas-go/mockserver"
)

// eachRelease runs a test on a copy of something that each release wrote.
func eachRelease(t *testing.T, name string, test func(t *testing.T, path string)) {
	stored, err := filepath.Glob(filepath.Join("testdata", "*", name))
	require.NoError(t, err)
	require.NotEmpty(t, stored)
	for _, path := range stored {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			dir := t.TempDir()
			require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Dir(path))))
			test(t, filepath.Join(dir, name))
		})
	}
}

func newServer(t *testing.T, opts ...mockserver.Option) *mockserver.Server {
	srv, err := mockserver.New(opts...)
	require.NoError(t, err)
	return srv
}

func newClient(t *testing.T, srv *mockserver.Server, opts ...atlas.Option) *atlas.Client {
	c, err := atlas.NewClient(append(opts, atlas.WithBaseURL(srv.URL), atlas.WithBaseTransport(srv.Transport()))...)
	require.NoError(t, err)
	return c
}

// checkDwellings reads the table that the release stored.
func checkDwellings(t *testing.T, c *atlas.Client, via atlas.Via) {
	rows, total := 0, 0.0
	query := atlas.ObservationQuery{Measure: "dwellings", Geography: "localAuthority", Period: "2021", Via: via}
	for obs, err := range c.Observations(t.Context(), query) {
		require.NoError(t, err)
		rows++
		total += obs.Value
	}
	assert.Equal(t, 340, rows)
	assert.Equal(t, 56_577_272.0, total)
}

func TestAMirrorVerifiesAndSyncsWithNoDownload(t *testing.T) {
	eachRelease(t, "mirror", func(t *testing.T, dir string) {
		report, err := mirror.Verify(t.Context(), dir)
		require.NoError(t, err)
		assert.Equal(t, 3, report.Unchanged)

		report, err = mirror.Sync(t.Context(), newClient(t, newServer(t)), dir, mirror.Options{
			Only: []string{"dwellings*", "areas-localAuthority-2023*"}, Formats: []atlas.Format{"json", "parquet"},
		})
		require.NoError(t, err)
		assert.Equal(t, 3, report.Unchanged)
		assert.Zero(t, report.Downloaded)
	})
}

func TestAMirrorIsServed(t *testing.T) {
	eachRelease(t, "mirror", func(t *testing.T, dir string) {
		checkDwellings(t, newClient(t, newServer(t, mockserver.WithDataDir(dir))), atlas.ViaPages)
	})
}

func TestAnInterruptedDownloadResumes(t *testing.T) {
	eachRelease(t, "interrupted", func(t *testing.T, dir string) {
		srv := newServer(t)
		_, err := mirror.Sync(t.Context(), newClient(t, srv), dir, mirror.Options{
			Only: []string{"dwellings*"}, Formats: []atlas.Format{"parquet"},
		})
		require.NoError(t, err)

		var ranges []string
		for _, r := range srv.Requests() {
			if r.Status == http.StatusPartialContent {
				ranges = append(ranges, r.Header.Get("Range"))
			}
		}
		assert.Equal(t, []string{"bytes=1000-"}, ranges)
	})
}

func TestADiskCacheAnswersWithNoRequest(t *testing.T) {
	eachRelease(t, "cache", func(t *testing.T, dir string) {
		synctest.Test(t, func(t *testing.T) {
			cache, err := diskcache.Open(dir, 1<<20)
			require.NoError(t, err)
			srv := newServer(t)

			anonymous := newClient(t, srv, atlas.WithCache(cache))
			measure, _, err := anonymous.Measure(t.Context(), "dwellings")
			require.NoError(t, err)
			assert.Equal(t, "dwellings", measure.ID)
			checkDwellings(t, anonymous, atlas.ViaExport)

			measure, _, err = newClient(t, srv, atlas.WithCache(cache),
				atlas.WithAPIKey("test-key")).Measure(t.Context(), "households")
			require.NoError(t, err)
			assert.Equal(t, "households", measure.ID)

			assert.Empty(t, srv.Requests())
		})
	})
}

func TestAKeyFileKeepsItsKeys(t *testing.T) {
	eachRelease(t, "keys.json", func(t *testing.T, path string) {
		written, err := os.ReadFile(path)
		require.NoError(t, err)
		keys, err := mockserver.OpenKeys(path)
		require.NoError(t, err)
		secret, _, err := keys.Issue("partner") // which writes the file again
		require.NoError(t, err)

		list, err := keys.List()
		require.NoError(t, err)
		require.Len(t, list, 3)
		assert.Equal(t, "partner", list[0].Tier)
		assert.Equal(t, string(regexp.MustCompile("sha256:[0-9a-f]{64}").Find(written)), list[0].Hash)
		assert.Zero(t, list[0].Revoked)
		assert.Equal(t, "internal", list[1].Tier)
		assert.NotZero(t, list[1].Revoked)
		assert.Equal(t, fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(secret))), list[2].Hash,
			"secrets are hashed as they were")
	})
}

func TestAFixtureFileStillLoads(t *testing.T) {
	eachRelease(t, "fixtures.json", func(t *testing.T, path string) {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		fixtures, err := mockserver.ParseFixtures(text)
		require.NoError(t, err)
		c, ctx := newClient(t, newServer(t, mockserver.WithFixtures(fixtures))), t.Context()

		benches, _, err := c.Value(ctx, atlas.ValueQuery{Measure: "benches", Place: "Old Town"})
		require.NoError(t, err)
		assert.Equal(t, 12.0, benches.Value)
		_, _, err = c.Value(ctx, atlas.ValueQuery{Measure: "dwellings", Place: "E06000050", Period: "2021"})
		assert.ErrorIs(t, err, atlas.ErrNotCovered)

		postcode, _, err := c.Postcode(ctx, "TC1 1AA", atlas.Scope{Geographies: []string{"localAuthority"}})
		require.NoError(t, err)
		assert.Equal(t, "2020-06", postcode.Terminated)
		assert.Equal(t, "Testchester", postcode.Placements[0].Matches[0].Name)
		parents, _, err := c.AreaParents(ctx, atlas.AreaID{Geography: "ward", Code: "E05999001"})
		require.NoError(t, err)
		assert.Equal(t, "E06000999", parents[0].Code)
		_, _, err = c.Dataset(ctx, "retired")
		assert.ErrorContains(t, err, "410")
	})
}
