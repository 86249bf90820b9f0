package mirror_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mirror"
)

func TestTwoSyncsExcludeEachOther(t *testing.T) {
	f := newFixture(t)
	var second error
	f.mustSync(mirror.Options{OnPlan: func(mirror.Plan) { _, second = f.sync(mirror.Options{}) }})
	require.ErrorIs(t, second, mirror.ErrLocked)
	f.mustSync(mirror.Options{})
}

func TestNoLockSkipsTheLock(t *testing.T) {
	f := newFixture(t)
	f.mustSync(mirror.Options{NoLock: true})
	f.requireMirrored()
	assert.NoFileExists(t, f.path(".atlas-mirror.lock"))
}

func TestAReplacedFileKeepsItsPermissions(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix permissions")
	}
	f := newFixture(t)
	f.serve("lookups/copy.csv", lookup(3))
	f.mustSync(mirror.Options{})
	names := []string{"atlas-mirror.json", "lookups.json", "measures.json", "lookups/wards.csv"}
	for _, name := range names {
		require.NoError(t, os.Chmod(f.path(name), 0o640))
	}
	f.serve("lookups/copy.csv", lookup(4))
	f.serve("lookups/wards.csv", lookup(4))
	require.Equal(t, 1, f.mustSync(mirror.Options{}).Copied)
	for _, name := range names {
		info, err := os.Stat(f.path(name))
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o640), info.Mode(), name)
	}
}

func TestAForeignFolderIsRefused(t *testing.T) {
	for complaint, manifest := range map[string]string{
		`mirrors "https://other.invalid"`: `{"version":1,"origin":"https://other.invalid"}`,
		"format version 2":                `{"version":2,"origin":"http://mock.invalid","files":{}}`,
		"damaged":                         `{"version":1,"orig`,
		"no version":                      `{}`,
		`no sync writes "notes.csv"`:      `{"version":1,"origin":"http://mock.invalid","files":[{"path":"notes.csv","kind":"lookup","id":"notes","format":"csv"}]}`,
	} {
		f := newFixture(t)
		f.write(f.path("atlas-mirror.json"), manifest)
		_, err := f.sync(mirror.Options{Prune: true})
		require.ErrorIs(t, err, mirror.ErrForeign)
		assert.ErrorContains(t, err, complaint)
		_, err = mirror.DryRun(t.Context(), f.client(), f.dir, mirror.Options{})
		require.ErrorIs(t, err, mirror.ErrForeign)
		assert.Empty(t, f.Requests())
		assert.Equal(t, manifest, f.tree(f.dir)["atlas-mirror.json"])
	}
}

func TestAnOriginMayBeSpeltAnotherWay(t *testing.T) {
	f := newFixture(t)
	f.mustSync(mirror.Options{})
	f.URL = "http://MOCK.invalid:80/v1/"
	assert.Equal(t, 3, f.mustSync(mirror.Options{}).Unchanged)
}

func TestFileName(t *testing.T) {
	for _, id := range []string{"areas-localAuthority-2023-05", "a.b", "café 1", "console", "com10"} {
		name, err := mirror.FileName(id, atlas.CSV)
		require.NoError(t, err)
		assert.Equal(t, id+".csv", name)
	}
	for _, id := range []string{
		"", ".", "..", "../x", "a/b", `a\b`, "/etc", "C:x", "a*", ".hidden", "a\x00", "a\x1b[2J", "a\u202e", "a\xff",
		"CON", "nul", "com1", "Lpt9.x", "aux ", strings.Repeat("x", 240),
	} {
		_, err := mirror.FileName(id, atlas.CSV)
		assert.Error(t, err, "%q", id)
	}
	_, err := mirror.FileName("x", "csv/../../x")
	assert.Error(t, err)
}

func TestABadEntryFailsAlone(t *testing.T) {
	for name, edit := range map[string][]string{
		"dot-dot":        {`"id":"z"`, `"id":"../../z"`},
		"the manifest":   {`"id":"z"`, `"id":"../atlas-mirror"`},
		"a device":       {`"id":"z"`, `"id":"NUL"`},
		"an escape":      {`"id":"z"`, `"id":"\u001b[2J"`},
		"letter case":    {`"id":"z"`, `"id":"WARDS"`},
		"a repeat":       {`"id":"z"`, `"id":"wards"`},
		"another origin": {`"/v1/lookups/z`, `"http://other.invalid/v1/lookups/z`},
		"a false size":   {`"bytes":24`, `"bytes":2`},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			want := f.tree(f.source)
			f.serve("lookups/z.csv", lookup(1))
			f.editIndex(edit...)
			report, err := f.sync(mirror.Options{})
			require.ErrorIs(t, err, mirror.ErrIncomplete)
			assert.NotContains(t, err.Error(), "\x1b")
			assert.Len(t, report.Failed, 1)
			assert.Equal(t, want, f.mirrored())
			assert.Equal(t, f.names(), paths(f.manifest().Files))
			assert.NoFileExists(t, f.path("../z.csv"))
		})
	}
}

func TestNoSymlinkLeadsOutside(t *testing.T) {
	for link, target := range map[string]string{
		"lookups":                 "",
		"lookups/wards.csv":       "precious",
		"lookups/.wards.csv.part": "",
		"atlas-mirror.json":       "precious",
		".atlas-mirror.json.part": "",
		".atlas-mirror.lock":      "new",
	} {
		t.Run(link, func(t *testing.T) {
			f, outside := newFixture(t), t.TempDir()
			f.write(filepath.Join(outside, "precious"), "precious")
			if err := errors.Join(
				os.MkdirAll(filepath.Dir(f.path(link)), 0o777),
				os.Symlink(filepath.Join(outside, target), f.path(link)),
			); err != nil {
				t.Skip("no symlinks here:", err)
			}
			if _, err := f.sync(mirror.Options{Prune: true}); err == nil {
				f.requireMirrored()
			}
			assert.Equal(t, map[string]string{"precious": "precious"}, f.tree(outside))
		})
	}
}

func TestPruneSparesAFileThatChangedOnlyItsCase(t *testing.T) {
	f := newFixture(t)
	f.mustSync(mirror.Options{})
	f.editIndex(`"id":"wards"`, `"id":"Wards"`)
	// A link makes two names one file, as they are where case is ignored.
	if err := os.Link(f.path("lookups/wards.csv"), f.path("lookups/Wards.csv")); err != nil {
		require.ErrorIs(t, err, os.ErrExist)
	}
	assert.Zero(t, f.mustSync(mirror.Options{Prune: true}).Pruned)
	assert.FileExists(t, f.path("lookups/wards.csv"))
	assert.Equal(t, []string{"exports/jobs.json", "exports/people.json", "lookups/Wards.csv"}, paths(f.manifest().Files))
}
