package mockserver

import (
	"fmt"
	"sync"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// A Catalogue is a set of built-in measures and geographies. In both, every
// figure, name and shape is synthetic.
type Catalogue string

const (
	// Sample is a small catalogue whose ids are invented: the Atlas refuses many
	// queries that it answers. It is the default.
	Sample Catalogue = "sample"
	// Service has the measures, dimensions, periods, exports and geographies of
	// the Atlas, under their real ids. Test an application against this one.
	Service Catalogue = "service"
)

// builtIn holds the first release of each catalogue. A world never changes, so
// servers share it, and a process builds each table only once.
var builtIn = map[Catalogue]func() *world.World{
	Sample:  sync.OnceValue(func() *world.World { return world.New(world.Sample) }),
	Service: sync.OnceValue(func() *world.World { return world.New(world.Service) }),
}

// WithCatalogue chooses the built-in data. The default is [Sample]. With
// [WithDataDir] it chooses only the map.
func WithCatalogue(catalogue Catalogue) Option {
	return func(c *config) error {
		if builtIn[catalogue] == nil {
			return fmt.Errorf("unknown catalogue %q: want %s or %s", catalogue, Sample, Service)
		}
		c.catalogue = catalogue
		return nil
	}
}
