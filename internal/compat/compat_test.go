// Package compat_test checks that what a release stored still opens.
//
// Each folder of testdata is named after the released commit that wrote it, from
// the sample mock under synctest, whose clock these tests share. Add a folder
// for each new format version, and never rewrite one.
package compat_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/diskcache"
	"github.com/atlasgo/atlas-go/mirror"
	"github.com/atlasgo/atlas-go/mockserver"
)

// stored returns the path of a copy of something that the release wrote.
func stored(t *testing.T, name string) string {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/701aee7")))
	return filepath.Join(dir, name)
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
		rows, total = rows+1, total+obs.Value
	}
	assert.Equal(t, 340, rows)
	assert.Equal(t, 56_577_272.0, total)
}

func TestAMirrorVerifiesAndSyncsWithNoDownload(t *testing.T) {
	dir := stored(t, "mirror")
	report, err := mirror.Verify(t.Context(), dir)
	require.NoError(t, err)
	assert.Equal(t, 3, report.Unchanged)

	report, err = mirror.Sync(t.Context(), newClient(t, newServer(t)), dir, mirror.Options{
		Only: []string{"dwellings*", "areas-localAuthority-2023*"}, Formats: []atlas.Format{"json", "parquet"},
	})
	require.NoError(t, err)
	assert.Equal(t, 3, report.Unchanged)
	assert.Zero(t, report.Downloaded)
}

func TestAMirrorIsServed(t *testing.T) {
	checkDwellings(t, newClient(t, newServer(t, mockserver.WithDataDir(stored(t, "mirror")))), atlas.ViaPages)
}

func TestAnInterruptedDownloadResumes(t *testing.T) {
	srv := newServer(t)
	_, err := mirror.Sync(t.Context(), newClient(t, srv), stored(t, "interrupted"), mirror.Options{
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
}

func TestADiskCacheAnswersWithNoRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache, err := diskcache.Open(stored(t, "cache"), 1<<20)
		require.NoError(t, err)
		srv := newServer(t)

		anonymous := newClient(t, srv, atlas.WithCache(cache))
		measure, _, err := anonymous.Measure(t.Context(), "dwellings")
		require.NoError(t, err)
		assert.Equal(t, "dwellings", measure.ID)
		checkDwellings(t, anonymous, atlas.ViaExport)

		measure, _, err = newClient(t, srv, atlas.WithCache(cache), atlas.WithAPIKey("test-key")).Measure(t.Context(), "households")
		require.NoError(t, err)
		assert.Equal(t, "households", measure.ID)

		assert.Empty(t, srv.Requests())
	})
}

func TestAKeyFileKeepsItsKeys(t *testing.T) {
	keys, err := mockserver.OpenKeys(stored(t, "keys.json"))
	require.NoError(t, err)
	secret, _, err := keys.Issue("partner") // which writes the file again
	require.NoError(t, err)

	list, err := keys.List()
	require.NoError(t, err)
	require.Len(t, list, 3)
	assert.Equal(t, "partner", list[0].Tier)
	assert.Equal(t, "sha256:755504c1fd8ae7b920716704f55d8421483f7442e204877b514ec8835c2e8299", list[0].Hash)
	assert.Zero(t, list[0].Revoked)
	assert.Equal(t, "internal", list[1].Tier)
	assert.NotZero(t, list[1].Revoked)
	assert.Equal(t, fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(secret))), list[2].Hash, "secrets are hashed as they were")
}
