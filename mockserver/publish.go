package mockserver

import (
	"cmp"
	"fmt"
	"log/slog"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// Publish starts a new release of the same data, and returns its id. Every
// cursor becomes invalid, and every enveloped answer gets a new ETag.
func (s *Server) Publish() string {
	release, _ := s.publish(func(*world.World) error { return nil })
	return release
}

// Release returns the id of the release being served.
func (s *Server) Release() string { return s.world.Load().ReleaseID }

// publish serves an edited copy of the world as a new release.
func (s *Server) publish(edit func(next *world.World) error) (release string, err error) {
	s.publishing.Lock()
	defer s.publishing.Unlock()
	next := s.world.Load().Successor()
	if err := edit(next); err != nil {
		return "", fmt.Errorf("mockserver: %w", err)
	}
	s.world.Store(next)
	return next.ReleaseID, nil
}

// rescan publishes the data folder as a new release, if it has changed.
func (s *Server) rescan() error {
	s.publishing.Lock()
	defer s.publishing.Unlock()
	current := cmp.Or(s.world.Load(), &world.World{})
	return s.folder.Rescan(builtIn[s.config.catalogue](), current.ReleaseID, func(next *world.World) error {
		next.MapFiles = current.MapFiles
		if err := next.Add(world.SortedValues(current.Added)); err != nil {
			return err
		}
		s.world.Store(next)
		return nil
	})
}

// refresh returns the world after a rescan.
func (s *Server) refresh() (*world.World, error) {
	err := s.rescan()
	if err != nil {
		s.config.logger.Error("reading the data folder", slog.Any("error", err))
	}
	return s.world.Load(), err
}
