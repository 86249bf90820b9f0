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

// TestNothingIsLost puts many mirrors through syncs that meet faults,
// new releases, interruptions and kills, and then through one that meets none.
func TestNothingIsLost(t *testing.T) {
	seeds := uint64(25)
	if os.Getenv("ATLAS_LONG_TESTS") != "" {
		seeds = 200
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				s := newScenario(t, seed)
				for range 1 + seed%2 {
					s.faultySync()
					s.requireWhole()
				}
				s.cleanSync()
			})
		})
	}
}

var faults = []mockserver.Fault{
	{Body: mockserver.Cut}, {Body: mockserver.Stall}, {Body: mockserver.Corrupt, Route: "/*s/*"}, {Reset: true},
	{Status: http.StatusBadGateway}, {Status: http.StatusTooManyRequests, RetryAfter: time.Second}, {Latency: time.Minute},
}

type scenario struct {
	*fixture
	mu       sync.Mutex
	random   *rand.Rand
	versions map[string][]string // every content that each path has had
	opts     mirror.Options
}

func newScenario(t *testing.T, seed uint64) *scenario {
	s := &scenario{
		fixture:  newFixture(t, mockserver.WithSeed(seed)),
		random:   rand.New(rand.NewPCG(seed, 0)),
		versions: map[string][]string{},
	}
	s.opts = mirror.Options{Jobs: 1 + s.random.IntN(3), Formats: []atlas.Format{atlas.JSON, atlas.Parquet}}
	s.serve("exports/twin.json", export("jobs", 1))
	s.serve("exports/people.parquet", lookup(200))
	for name, content := range s.tree(s.source) {
		s.versions[name] = []string{content}
	}
	return s
}

// publish changes one file at the source.
func (s *scenario) publish() {
	names := slices.Sorted(maps.Keys(s.versions))
	name, n := names[s.random.IntN(len(names))], 10+s.random.IntN(200)
	content := lookup(n)
	if path.Ext(name) == ".json" {
		content = export("jobs", n)
	}
	s.versions[name] = append(s.versions[name], content)
	s.serve(name, content)
	s.notice()
}

// faultySync runs a sync among faults. At each download, write and finished
// file the source may change, or the sync be interrupted or killed. A kill
// puts the folder back as it stood at that moment, undoing any tidying up.
func (s *scenario) faultySync() {
	defer s.ClearFaults()
	for range 3 {
		fault := faults[s.random.IntN(len(faults))]
		fault.Method, fault.Chance = http.MethodGet, 0.2
		s.Inject(fault)
	}
	ctx, interrupt := context.WithCancel(s.Context())
	defer interrupt()
	var atKill map[string]string
	moment := func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		switch n := s.random.IntN(18); {
		case ctx.Err() != nil:
		case n == 0:
			s.publish()
		case n == 1:
			interrupt()
		case n == 2:
			atKill = s.tree(s.dir)
			interrupt()
		}
	}
	s.around = func(req *http.Request, send roundTripper) (*http.Response, error) {
		if isDownload(req.URL.Path) {
			moment()
		}
		return send(req)
	}
	opts := s.opts
	opts.OnProgress = func(mirror.File, int64) { moment() }
	opts.OnDone = func(mirror.File, error) { moment() }
	_, err := mirror.Sync(ctx, s.client(), s.dir, opts)
	s.around = nil
	s.Log("the sync ended with", err, "; killed:", atKill != nil)

	if atKill != nil {
		require.NoError(s, os.RemoveAll(s.dir))
		for name, content := range atKill {
			s.write(filepath.Join(s.dir, name), content)
		}
	}
}

// requireWhole checks that every real name holds a version of its file, and
// that a manifest which claims to be complete is right.
func (s *scenario) requireWhole() {
	for name, content := range s.mirrored() {
		if !strings.Contains(name, ".part/") {
			require.Contains(s, s.versions[name], content, name)
		}
	}
	m, err := mirror.ReadManifest(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		require.Empty(s, s.mirrored())
		return
	}
	require.NoError(s, err)
	if m.Complete {
		_, err := mirror.Verify(s.Context(), s.dir)
		require.NoError(s, err)
		require.Len(s, m.Files, len(s.versions))
	}
}

// cleanSync checks that a sync finishes the mirror, and fetches no content that
// is already in its place.
func (s *scenario) cleanSync() {
	source, lacking := s.tree(s.source), map[string]bool{}
	for _, content := range source {
		lacking[content] = true
	}
	for name, content := range s.mirrored() {
		if source[name] == content {
			delete(lacking, content)
		}
	}
	assert.Equal(s, len(lacking), s.mustSync(s.opts).Downloaded)
	s.requireMirrored()
}
