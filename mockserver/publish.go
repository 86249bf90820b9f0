package mockserver

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"sync"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// An edit changes a world that is not yet published.
type edit func(next *world.World) error

// A publisher holds what a server's world is made from.
type publisher struct {
	mu     sync.Mutex    // held while the next world is prepared
	folder *world.Folder // nil for synthetic data
	base   *world.World  // the catalogue or the folder, with no edits

	startEdits     []edit // of WithFixtures
	startResponses []response
	edits          []edit // since the start; kept to be applied again when the folder changes
	lastRelease    string // the id that the next one follows from, so that none is reused after a reset
}

// Publish starts a new release of the same data, and returns its id. Every
// cursor becomes invalid, and every enveloped answer gets a new ETag.
func (s *Server) Publish() string {
	release, _ := s.publish(func(*world.World) error { return nil })
	return release
}

// Release returns the id of the release being served.
func (s *Server) Release() string { return s.world.Load().ReleaseID }

// publishFirst serves the catalogue or the folder, with the fixtures given at the start.
func (s *Server) publishFirst() error {
	p := &s.publisher
	for i, fixtures := range s.config.fixtures {
		name := cmp.Or(fixtures.Name, fmt.Sprintf("fixtures %d of %d", i+1, len(s.config.fixtures)))
		named := func(err error) error {
			if err == nil {
				return nil
			}
			return fmt.Errorf("%s: %w", name, err)
		}
		change, responses, err := fixtures.compile()
		if err != nil {
			return named(err)
		}
		p.startEdits = append(p.startEdits, func(next *world.World) error { return named(change(next)) })
		p.startResponses = slices.Concat(responses, p.startResponses)
	}
	s.responses.Store(&p.startResponses)
	if s.config.dataDir == "" {
		return s.rebuild(builtIn[s.config.catalogue]())
	}
	p.folder = world.NewFolder(s.config.dataDir, s.config.logger, builtIn[Service](), builtIn[Sample]())
	return s.rescan()
}

// publish serves an edited copy of the world as a new release, with any further canned answers.
func (s *Server) publish(change edit, responses ...response) (release string, err error) {
	p := &s.publisher
	p.mu.Lock()
	defer p.mu.Unlock()
	next := s.world.Load().Successor()
	next.ReleaseID = content.HashOf([]byte("after " + p.lastRelease)).String()
	if err := change(next); err != nil {
		return "", fmt.Errorf("mockserver: %w", err)
	}
	if p.folder != nil {
		p.edits = append(p.edits, change)
	}
	p.lastRelease = next.ReleaseID
	s.responses.Store(new(slices.Concat(responses, *s.responses.Load())))
	s.world.Store(next)
	return next.ReleaseID, nil
}

// rebuild serves base with the edits that have been kept.
func (s *Server) rebuild(base *world.World) error {
	p, next := &s.publisher, base
	for _, change := range slices.Concat(p.startEdits, p.edits) {
		if next == base {
			next = base.Successor()
			next.ReleaseID = base.ReleaseID
		}
		if err := change(next); err != nil {
			return err
		}
	}
	if base != p.base {
		p.base = base
		p.lastRelease = next.ReleaseID
	}
	s.world.Store(next)
	return nil
}

// rescan publishes the data folder as a new release, if it has changed.
func (s *Server) rescan() error {
	p := &s.publisher
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.folder.Rescan(builtIn[s.config.catalogue](), p.lastRelease, func(base *world.World) error {
		base.NameAreasFromLookups(s.config.logger)
		return s.rebuild(base)
	})
}

// Reset puts the server back as it started: its data and release, its faults,
// full buckets and an empty log. Keys are kept, and a data folder stays as last
// read. Only a store from [WithStore] or a key file can make it fail.
func (s *Server) Reset() error {
	p := &s.publisher
	p.mu.Lock()
	defer p.mu.Unlock()
	p.edits = nil
	s.responses.Store(&p.startResponses)
	s.faults.reset(s.config.faults, s.config.seed)
	s.turn.Store(0)
	s.ResetLog()
	err := errors.Join(s.rebuild(p.base), s.setTokens(math.MaxInt, s.knownBuckets()))
	s.activity.reset(s.config.fullBucket())
	return err
}

// refresh returns the world after a rescan.
func (s *Server) refresh() (*world.World, error) {
	err := s.rescan()
	if err != nil {
		s.config.logger.Error("reading the data folder", slog.Any("error", err))
	}
	return s.world.Load(), err
}
