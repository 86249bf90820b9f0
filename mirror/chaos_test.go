package mirror_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mirror"
	"github.com/atlasgo/atlas-go/mockserver"
)

// TestNothingIsLost puts each of 200 mirrors through syncs that meet faults,
// new releases, interruptions and kills, and then through one that meets none.
func TestNothingIsLost(t *testing.T) {
	for seed := range uint64(200) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				o := newOrdeal(t, seed)
				for range 1 + seed%2 {
					o.stormySync()
					o.requireWhole()
				}
				o.calmSync()
			})
		})
	}
}

var faults = []mockserver.Fault{
	{Body: mockserver.Cut}, {Body: mockserver.Stall}, {Body: mockserver.Corrupt, Route: "/*s/*"}, {Reset: true},
	{Status: http.StatusBadGateway}, {Status: http.StatusTooManyRequests, RetryAfter: time.Second}, {Latency: time.Minute},
}

type ordeal struct {
	*fixture
	mu       sync.Mutex
	dice     *rand.Rand
	versions map[string][]string // every content that each path has had
	opts     mirror.Options
}

func newOrdeal(t *testing.T, seed uint64) *ordeal {
	o := &ordeal{fixture: newFixture(t, mockserver.WithSeed(seed)), dice: rand.New(rand.NewPCG(seed, 0)), versions: map[string][]string{}}
	o.opts = mirror.Options{Jobs: 1 + o.dice.IntN(3), Formats: []atlas.Format{atlas.JSON, atlas.Parquet}}
	o.serve("exports/twin.json", export("jobs", 1))
	o.serve("exports/people.parquet", lookup(200))
	for name, content := range o.tree(o.source) {
		o.versions[name] = []string{content}
	}
	return o
}

// publish changes one file at the source.
func (o *ordeal) publish() {
	names := slices.Sorted(maps.Keys(o.versions))
	name, n := names[o.dice.IntN(len(names))], 10+o.dice.IntN(200)
	content := lookup(n)
	if path.Ext(name) == ".json" {
		content = export("jobs", n)
	}
	o.versions[name] = append(o.versions[name], content)
	o.serve(name, content)
	o.notice()
}

// stormySync runs a sync among faults. At each download, write and finished
// file the source may change, or the sync be interrupted or killed. A kill
// puts the folder back as it stood at that moment, undoing any tidying up.
func (o *ordeal) stormySync() {
	defer o.ClearFaults()
	for range 3 {
		fault := faults[o.dice.IntN(len(faults))]
		fault.Method, fault.Chance = http.MethodGet, 0.2
		o.Inject(fault)
	}
	ctx, interrupt := context.WithCancel(o.Context())
	defer interrupt()
	var atKill map[string]string
	moment := func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		switch throw := o.dice.IntN(18); {
		case ctx.Err() != nil:
		case throw == 0:
			o.publish()
		case throw == 1:
			interrupt()
		case throw == 2:
			atKill = o.tree(o.dir)
			interrupt()
		}
	}
	o.around = func(req *http.Request, send roundTripper) (*http.Response, error) {
		if isDownload(req.URL.Path) {
			moment()
		}
		return send(req)
	}
	opts := o.opts
	opts.OnProgress = func(mirror.File, int64) { moment() }
	opts.OnDone = func(mirror.File, error) { moment() }
	_, err := mirror.Sync(ctx, o.client(), o.dir, opts)
	o.around = nil
	o.Log("the sync ended with", err, "; killed:", atKill != nil)

	if atKill != nil {
		require.NoError(o, os.RemoveAll(o.dir))
		for name, content := range atKill {
			o.write(filepath.Join(o.dir, name), content)
		}
	}
}

// requireWhole checks that every real name holds a version of its file, and
// that a manifest which claims to be complete is right.
func (o *ordeal) requireWhole() {
	for name, content := range o.mirrored() {
		if !strings.Contains(name, ".part/") {
			require.Contains(o, o.versions[name], content, name)
		}
	}
	m, err := mirror.ReadManifest(o.dir)
	if errors.Is(err, fs.ErrNotExist) {
		require.Empty(o, o.mirrored())
		return
	}
	require.NoError(o, err)
	if m.Complete {
		_, err := mirror.Verify(o.Context(), o.dir)
		require.NoError(o, err)
		require.Len(o, m.Files, len(o.versions))
	}
}

// calmSync checks that a sync finishes the mirror, and fetches no content that
// is already in its place.
func (o *ordeal) calmSync() {
	source, lacking := o.tree(o.source), map[string]bool{}
	for _, content := range source {
		lacking[content] = true
	}
	for name, content := range o.mirrored() {
		if source[name] == content {
			delete(lacking, content)
		}
	}
	assert.Equal(o, len(lacking), o.mustSync(o.opts).Downloaded)
	o.requireMirrored()
}
