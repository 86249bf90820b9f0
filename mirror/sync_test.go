package mirror_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mirror"
	"github.com/atlasgo/atlas-go/mockserver"
)

func TestSyncFetchesOnlyWhatChanged(t *testing.T) {
	f := newFixture(t)
	c := f.client() // whose cache must not hide a change
	sync := func() mirror.Report {
		f.ResetLog()
		report, err := mirror.Sync(t.Context(), c, f.dir, mirror.Options{})
		require.NoError(t, err)
		f.requireMirrored()
		return report
	}
	assert.Equal(t, 3, sync().Downloaded)

	assert.Equal(t, mirror.Report{Release: f.Release(), Unchanged: 3}, sync())
	assert.Len(t, f.Requests(), 1)

	f.serve("lookups/wards.csv", lookup(4))
	report := sync()
	assert.Equal(t, mirror.Report{
		Release:    f.Release(),
		Downloaded: 1,
		Unchanged:  2,
		Bytes:      int64(len(lookup(4))),
		Changed:    []string{"lookups/wards.csv"},
	}, report)
	assert.Len(t, f.Requests(), 4, "the three documents and the file")
}

func TestTheReportNamesEachChange(t *testing.T) {
	f := newFixture(t)
	f.mustSync(mirror.Options{})
	f.serve("exports/homes.json", export("homes", 1))
	f.serve("lookups/towns.csv", lookup(5))
	f.write(f.path("lookups/towns.csv"), lookup(5)) // as a killed sync leaves it
	f.serve("exports/jobs.json", export("jobs", 5))
	f.write(f.path("exports/people.json"), "damaged")
	f.withdraw("lookups/wards.csv")
	r := f.mustSync(mirror.Options{Prune: true})
	assert.Equal(
		t,
		[][]string{
			{"exports/homes.json", "lookups/towns.csv"},
			{"exports/jobs.json"},
			{"exports/people.json"},
			{"lookups/wards.csv"},
		},
		[][]string{r.Added, r.Changed, r.Repaired, r.Removed},
	)
}

func TestManifestFormat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.write(f.source+"/atlas-mirror.json", `{"version":1,"release":"sha256:1","files":[
			{"path":"exports/jobs.json","attribution":[{"dataset":"d","publisher":"P","sourceUrl":"http://p.invalid/?a&b","licence":{"name":"L","url":"http://l.invalid/"}}]},
			{"path":"lookups/wards.csv","title":"Wards"}]}`)
		f.mustSync(mirror.Options{Exclude: []string{"people"}})
		m := f.manifest()
		var documents []string
		for _, name := range []string{"exports.json", "lookups.json", "measures.json"} {
			text := []byte(f.tree(f.dir)[name])
			documents = append(documents, fmt.Sprintf(`{"path": %q, "bytes": %d, "contentHash": "sha256:%x", "release": %q}`,
				name, len(text), sha256.Sum256(text), f.Release()))
		}
		assert.JSONEq(t, fmt.Sprintf(`{
			"version": 1, "origin": "http://mock.invalid", "release": %[1]q, "complete": true, "syncedAt": "2000-01-01T00:00:00Z",
			"files": [
				{"path": "exports/jobs.json", "kind": "export", "id": "jobs", "format": "json", "bytes": %d, "contentHash": %q,
				 "release": %[1]q, "measure": "jobs",
				 "attribution": [{"dataset": "d", "publisher": "P", "sourceUrl": "http://p.invalid/?a&b", "licence": {"name": "L", "url": "http://l.invalid/"}}]},
				{"path": "lookups/wards.csv", "kind": "lookup", "id": "wards", "format": "csv", "bytes": 52, "contentHash": %[4]q,
				 "release": %[1]q, "title": "Wards"}
			],
			"documents": [%[5]s]}`, f.Release(), len(export("jobs", 1)), m.Files[0].ContentHash, m.Files[1].ContentHash, strings.Join(documents, ",")),
			f.tree(f.dir)["atlas-mirror.json"])
	})
}

func TestVerifyFindsDamageAndSyncRepairsIt(t *testing.T) {
	f := newFixture(t)
	f.mustSync(mirror.Options{})
	f.write(f.path("exports/jobs.json"), export("jobs", 7)) // the same size, and sound in itself
	require.NoError(t, os.Remove(f.path("lookups/wards.csv")))

	report, err := mirror.Verify(t.Context(), f.dir)
	require.ErrorIs(t, err, mirror.ErrIncomplete)
	require.Equal(t, []string{"exports/jobs.json", "lookups/wards.csv"}, failed(report.Failed))
	assert.ErrorIs(t, report.Failed[0], atlas.ErrCorrupt)
	assert.ErrorIs(t, report.Failed[1], fs.ErrNotExist)
	assert.Equal(t, 1, report.Unchanged)

	f.mustSync(mirror.Options{})
	assert.Equal(t, []string{"jobs", "wards"}, f.fetched())
	f.requireMirrored()
}

func TestABadFileKeepsItsOldCopyAndFailsAlone(t *testing.T) {
	f := newFixture(t)
	f.mustSync(mirror.Options{})
	old := f.manifest().Files[0]
	f.serve("exports/jobs.json", export("jobs", 8))
	f.serve("exports/people.json", export("people", 9))
	f.withdraw("lookups/wards.csv")
	f.Inject(mockserver.Fault{Route: "/exports/jobs", Body: mockserver.Corrupt})

	report, err := f.sync(mirror.Options{Jobs: 1, Prune: true})
	require.ErrorIs(t, err, mirror.ErrIncomplete)
	require.ErrorIs(t, err, atlas.ErrCorrupt)
	assert.Equal(t, []string{"exports/jobs.json"}, failed(report.Failed))
	assert.Equal(t, map[string]string{
		"exports/jobs.json": export("jobs", 1), "exports/people.json": export("people", 9), "lookups/wards.csv": lookup(3),
	}, f.mirrored(), "and nothing is pruned")
	assert.Equal(t, old, f.manifest().Files[0])

	report, err = mirror.Verify(t.Context(), f.dir)
	require.ErrorIs(t, err, mirror.ErrIncomplete)
	assert.Empty(t, report.Failed, "each file is what the manifest says")
}

func TestTheManifestIsIncompleteBeforeAnythingChanges(t *testing.T) {
	f := newFixture(t)
	f.mustSync(mirror.Options{})
	f.serve("lookups/wards.csv", lookup(9))
	var seen []bool
	f.around = func(req *http.Request, send roundTripper) (*http.Response, error) {
		seen = append(seen, f.manifest().Complete)
		return send(req)
	}
	f.mustSync(mirror.Options{})
	assert.Equal(t, []bool{true, true, false, false}, seen)
}

func TestSyncAdoptsFinishedFilesAndSweepsTheRest(t *testing.T) {
	f := newFixture(t)
	f.write(f.path("exports/jobs.json"), export("jobs", 1))
	f.write(f.path("exports/.jobs.json.part/A"), "{")
	f.write(f.path("exports/.people.json.part/B"), "{")
	f.write(f.path("lookups/.gone.csv.part/C"), "code")
	f.mustSync(mirror.Options{})
	assert.Equal(t, []string{"people", "wards"}, f.fetched())
	f.requireMirrored()
}

func TestSyncResumesAcrossRuns(t *testing.T) {
	f := newFixture(t)
	f.serve("exports/jobs.parquet", lookup(100))
	f.Inject(mockserver.Fault{Route: "/exports/jobs", Body: mockserver.Stall, After: 500, Count: 1})
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	opts := mirror.Options{Only: []string{"jobs"}, Formats: []atlas.Format{atlas.Parquet}}
	opts.OnProgress = func(_ mirror.File, held int64) {
		if held == 500 {
			interrupt()
		}
	}
	report, err := mirror.Sync(ctx, f.client(), f.dir, opts)
	require.ErrorIs(t, err, context.Canceled)
	assert.Empty(t, report.Failed)

	f.mustSync(opts)
	assert.Equal(t, "bytes=500-", f.Requests()[2].Header.Get("Range"))
	assert.Equal(t, map[string]string{"exports/jobs.parquet": lookup(100)}, f.mirrored())
}

func TestOneContentIsFetchedOnce(t *testing.T) {
	f := newFixture(t)
	f.serve("lookups/a.csv", lookup(3))
	f.serve("lookups/b.csv", lookup(3))
	f.Inject(mockserver.Fault{Route: "/lookups/a", Status: http.StatusNotFound, Count: 1})
	report, err := f.sync(mirror.Options{})
	require.ErrorIs(t, err, mirror.ErrIncomplete)
	assert.Equal(t, []string{"a", "b", "jobs", "people"}, f.fetched(), "b stands in for a")
	assert.Equal(t, 1, report.Copied)

	assert.Equal(t, 1, f.mustSync(mirror.Options{}).Copied)
	assert.Empty(t, f.fetched())
	f.requireMirrored()
}

func TestSelection(t *testing.T) {
	for name, test := range map[string]struct {
		opts mirror.Options
		want []string
	}{
		"defaults":        {mirror.Options{}, []string{"exports/jobs.json", "exports/people.json", "lookups/wards.csv"}},
		"by id":           {mirror.Options{Only: []string{"jobs", "w*"}}, []string{"exports/jobs.json", "lookups/wards.csv"}},
		"by path":         {mirror.Options{Only: []string{"exports/*"}, Exclude: []string{"exports/jobs"}}, []string{"exports/people.json"}},
		"by extension":    {mirror.Options{Exclude: []string{"*.json"}}, []string{"lookups/wards.csv"}},
		"where offered":   {mirror.Options{Formats: []atlas.Format{atlas.Parquet}}, []string{"exports/jobs.parquet", "exports/people.json", "lookups/wards.csv"}},
		"several formats": {mirror.Options{Formats: []atlas.Format{atlas.Parquet, atlas.JSON, atlas.NDJSON}}, []string{"exports/jobs.json", "exports/jobs.parquet", "exports/people.json", "lookups/wards.ndjson"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.serve("exports/jobs.parquet", "PAR1")
			f.serve("lookups/wards.ndjson", "{}\n")
			f.mustSync(test.opts)
			assert.Equal(t, test.want, f.names())
		})
	}
}

func TestMistakenOptions(t *testing.T) {
	f := newFixture(t)
	for _, opts := range []mirror.Options{{Only: []string{"["}}, {Exclude: []string{"a["}}, {Formats: []atlas.Format{"xml"}}, {Jobs: -1}} {
		_, err := f.sync(opts)
		require.Error(t, err)
		assert.NoDirExists(t, f.dir)
	}
	report, err := f.sync(mirror.Options{Only: []string{"jbos", "people"}})
	require.ErrorIs(t, err, mirror.ErrNoMatch)
	assert.Equal(t, []string{"jbos"}, failed(report.Failed))
	assert.Equal(t, []string{"exports/people.json"}, f.names())
}

func TestPruneRemovesOnlyWhatTheMirrorWrote(t *testing.T) {
	f := newFixture(t)
	for i, id := range []string{"gone", "edited", "excluded"} {
		f.serve("lookups/"+id+".csv", lookup(10+i))
	}
	f.mustSync(mirror.Options{})
	for _, id := range []string{"gone", "edited", "excluded"} {
		f.withdraw("lookups/" + id + ".csv")
	}
	f.write(f.path("lookups/mine.csv"), "my work")
	f.write(f.path("lookups/.mine.part/notes"), "my work")
	before := f.mirrored()

	f.mustSync(mirror.Options{})
	require.Equal(t, before, f.mirrored(), "not unless asked")

	f.write(f.path("lookups/edited.csv"), "my work")
	before["lookups/edited.csv"] = "my work"
	assert.Equal(t, 1, f.mustSync(mirror.Options{Prune: true, Exclude: []string{"excluded", "jobs"}}).Pruned)
	delete(before, "lookups/gone.csv")
	assert.Equal(t, before, f.mirrored())
	assert.Equal(
		t,
		[]string{"exports/jobs.json", "exports/people.json", "lookups/excluded.csv", "lookups/wards.csv"},
		paths(f.manifest().Files),
	)
}

func TestPruneDistrustsAnEmptyIndex(t *testing.T) {
	f := newFixture(t)
	f.mustSync(mirror.Options{})
	before := f.mirrored()
	f.withdraw("exports/jobs.json")
	f.withdraw("exports/people.json")
	f.mustSync(mirror.Options{Prune: true})
	assert.Equal(t, before, f.mirrored())
}

func TestSyncFollowsANewRelease(t *testing.T) {
	// The requests are the two indexes, jobs, people, wards and the measures.
	for name, change := range map[string]func(*fixture){
		"a file changes":    func(f *fixture) { f.serve("lookups/wards.csv", lookup(2)) },
		"a file goes":       func(f *fixture) { f.withdraw("exports/people.json") },
		"a file is added":   func(f *fixture) { f.serve("exports/homes.json", export("homes", 1)) },
		"the same contents": func(f *fixture) { f.Publish() },
	} {
		for before := 2; before <= 6; before++ {
			t.Run(fmt.Sprintf("%s before request %d", name, before), func(t *testing.T) {
				f, sent := newFixture(t), 0
				f.around = func(req *http.Request, send roundTripper) (*http.Response, error) {
					sent++
					if sent == before {
						change(f)
						f.notice()
					}
					return send(req)
				}
				report := f.mustSync(mirror.Options{Jobs: 1, Prune: true})
				f.requireMirrored()
				assert.Empty(t, report.Failed)
				assert.Zero(t, report.Unchanged)
				assert.NotContains(t, fmt.Sprint(f.fetched()), "jobs jobs", "a finished file is not fetched again")
			})
		}
	}
}

func TestSyncGivesUpAfterFiveReleases(t *testing.T) {
	f := newFixture(t)
	f.around = func(req *http.Request, send roundTripper) (*http.Response, error) {
		f.Publish()
		return send(req)
	}
	_, err := f.sync(mirror.Options{})
	require.ErrorIs(t, err, atlas.ErrReleaseChanged)
	assert.Len(t, f.Requests(), 10)
}

func TestAFaultThatWouldFailEveryFileEndsTheRun(t *testing.T) {
	refused := &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
	for want, fault := range map[error]mockserver.Fault{
		atlas.ErrRateLimited:  {Status: http.StatusTooManyRequests, RetryAfter: time.Hour},
		atlas.ErrUnauthorized: {Status: http.StatusUnauthorized},
		refused:               {Reset: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			fault.Route = "/exports/*"
			f := newFixture(t, mockserver.WithFaults(fault))
			f.around = func(req *http.Request, send roundTripper) (*http.Response, error) {
				resp, err := send(req)
				if err != nil {
					return nil, refused
				}
				return resp, nil
			}
			_, err := f.sync(mirror.Options{Jobs: 1})
			require.ErrorIs(t, err, want)
			assert.NotErrorIs(t, err, mirror.ErrIncomplete)
			assert.NotContains(t, f.fetched(), "wards")
			assert.False(t, f.manifest().Complete)
		})
	}
}

func TestJobsBoundsTheDownloads(t *testing.T) {
	for jobs, want := range map[int]time.Duration{1: 3 * time.Second, 2: 2 * time.Second, 0: time.Second} {
		synctest.Test(t, func(t *testing.T) {
			f, began := newFixture(t), time.Now()
			var done sync.Map
			f.mustSync(mirror.Options{Jobs: jobs, OnDone: func(file mirror.File, err error) {
				done.Store(file.Path, err)
				time.Sleep(time.Second)
			}})
			assert.Equal(t, want, time.Since(began).Truncate(time.Second))
			for _, name := range f.names() {
				err, ok := done.Load(name)
				assert.True(t, ok && err == nil, name)
			}
		})
	}
}

func TestDryRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, mockserver.WithBucket(5, 0.5))
		f.serve("lookups/old.csv", lookup(1))
		p, err := mirror.DryRun(t.Context(), f.client(), f.dir, mirror.Options{})
		require.NoError(t, err)
		assert.Len(t, p.Download, 4)
		assert.NoDirExists(t, f.dir)

		f.mustSync(mirror.Options{})
		f.withdraw("lookups/old.csv")
		f.serve("lookups/twin.csv", lookup(3))
		var bytes int64
		for i := range 20 {
			f.serve(fmt.Sprintf("lookups/new-%d.csv", i), lookup(10+i))
			bytes += int64(len(lookup(10 + i)))
		}
		before := f.tree(f.dir)
		time.Sleep(time.Minute)
		f.ResetLog()
		p, err = mirror.DryRun(t.Context(), f.client(), f.dir, mirror.Options{Prune: true})
		require.NoError(t, err)
		assert.Equal(t, before, f.tree(f.dir))
		assert.Len(t, f.Requests(), 2)
		assert.Len(t, p.Keep, 3)
		assert.Equal(t, []string{"lookups/twin.csv"}, paths(p.Copy))
		assert.Equal(t, []string{"lookups/old.csv"}, paths(p.Prune))
		assert.Equal(t, bytes, p.Bytes)

		time.Sleep(time.Minute)
		began := time.Now()
		f.mustSync(mirror.Options{Prune: true})
		assert.Equal(t, f.Spent()-2, p.Tokens)
		assert.InDelta(t, time.Since(began).Seconds(), p.Wait.Seconds(), 4, "within two tokens")
	})
}

func TestSyncRepairsAFormatThatIsNoLongerAskedFor(t *testing.T) {
	f := newFixture(t)
	f.mustSync(mirror.Options{Formats: []atlas.Format{atlas.Parquet}})
	f.write(f.path("exports/jobs.parquet"), "damaged")
	f.mustSync(mirror.Options{})
	_, err := mirror.Verify(t.Context(), f.dir)
	assert.NoError(t, err)
}

func TestADamagedIndexIsNotKept(t *testing.T) {
	f := newFixture(t)
	f.editIndex(`"href":"/v1/lookups/wards`, `"href":"/v1/lookups/wirds`)
	c := f.client()
	_, err := mirror.Sync(t.Context(), c, f.dir, mirror.Options{})
	require.ErrorIs(t, err, mirror.ErrIncomplete)
	f.around = nil
	_, err = mirror.Sync(t.Context(), c, f.dir, mirror.Options{})
	assert.NoError(t, err)
}

func TestAMistypedPatternLeavesTheManifestAlone(t *testing.T) {
	f := newFixture(t)
	f.mustSync(mirror.Options{})
	_, err := f.sync(mirror.Options{Only: []string{"zzz"}})
	require.ErrorIs(t, err, mirror.ErrIncomplete)
	assert.True(t, f.manifest().Complete)
}
