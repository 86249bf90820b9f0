// Package world holds what one mock server serves: its catalogue, areas and
// figures. It knows nothing of HTTP, and keeps no state outside a [World].
package world

import (
	"fmt"
	"maps"
	"slices"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
)

// A World is everything that one release serves. It never changes once it
// is published, so requests read it without a lock and servers can share it.
type World struct {
	ReleaseID  string
	Catalogue  Catalogue // whose map it has
	FromFolder bool      // its measures, exports and lookups are files
	Synthetic  bool      // they are built in, or a mirror of some that were

	// FlatExportsOnly is set for a folder whose exports are all CSV or Parquet, which cannot be indexed.
	FlatExportsOnly bool

	Measures map[string]*Measure
	Exports  map[string]*Export
	Lookups  map[string]*Lookup
	MapFiles map[MapFileKey]*content.Body
	datasets map[string]Dataset // by id; any other is credited to the mock

	first      *World       // as the catalogue made it; nil while it is being made
	boundaries []boundaries // derive makes the fields below from these
	given      given        // by fixtures, beyond the areas in the boundaries

	Geographies []*Geography // in order of id
	Crosswalks  []*Crosswalk
	locations   func() []*Location
}

// A Catalogue names a set of built-in data.
type Catalogue string

// The catalogues.
const (
	Sample  Catalogue = "sample"
	Service Catalogue = "service"
)

// New returns the first release of a catalogue. It holds only recipes; areas,
// rows and files are made when first asked for.
func New(c Catalogue) *World {
	seed, draw, define := "synthetic", sampleBoundaries, (*World).sampleMeasures
	if c == Service {
		seed, draw, define = "service", serviceBoundaries, (*World).serviceMeasures
	}
	w := (&World{ReleaseID: seed, Catalogue: c, Synthetic: true, boundaries: draw()}).Successor()
	w.derive()
	measures := define(w)
	AttachExports(measures)
	if err := w.Add(measures); err != nil {
		panic(err) // the built-in ids are distinct
	}
	if c == Service {
		w.listExportsFromRecord()
	}
	w.first = w
	return w
}

// Successor returns a copy with a new release id, to be edited and then
// published. Its maps are its own; all else is shared, and must be replaced to be changed.
func (w *World) Successor() *World {
	next := *w
	next.ReleaseID = content.HashOf([]byte("after " + w.ReleaseID)).String()
	next.Measures = copyOf(w.Measures)
	next.Exports = copyOf(w.Exports)
	next.Lookups = copyOf(w.Lookups)
	next.MapFiles = copyOf(w.MapFiles)
	next.datasets = copyOf(w.datasets)
	return &next
}

// copyOf is maps.Clone, except that the copy of nil can be written to.
func copyOf[K comparable, V any](m map[K]V) map[K]V {
	clone := make(map[K]V, len(m))
	maps.Copy(clone, m)
	return clone
}

// Add puts measures and their exports in place of any with the same ids.
func (w *World) Add(measures []*Measure) error {
	for _, m := range measures {
		if old := w.Measures[m.ID]; old != nil {
			for _, p := range old.Partitions {
				delete(w.Exports, p.ExportID)
			}
		}
	}
	for _, m := range measures {
		w.Measures[m.ID] = m
		for _, p := range m.Partitions {
			if w.Exports[p.ExportID] != nil {
				return fmt.Errorf("measure %q: another source has the export id %q; set ExportID", m.ID, p.ExportID)
			}
			w.Exports[p.ExportID] = p.Export
		}
	}
	return nil
}

// FindMeasure looks a measure up by its id or an alias. In a data folder, the id
// that the index of exports gives to one of its series is an alias too.
func (w *World) FindMeasure(id string) *Measure {
	if m := w.Measures[id]; m != nil {
		return m
	}
	named := func(p *Partition) bool { return w.FromFolder && p.SeriesID == id }
	for _, m := range SortedValues(w.Measures) {
		if slices.Contains(m.Aliases, id) || slices.ContainsFunc(m.Partitions, named) {
			return m
		}
	}
	return nil
}

// SortedValues returns the values of m in the order of their keys.
func SortedValues[V any](m map[string]V) []V {
	values := make([]V, 0, len(m))
	for _, key := range SortedKeys(m) {
		values = append(values, m[key])
	}
	return values
}

// A MapFileKey names a download of a map resource. The archive has no tier.
type MapFileKey struct{ Release, Tier string }

// SortedKeys returns the keys of m in order.
func SortedKeys[M ~map[string]V, V any](m M) []string {
	return slices.Sorted(maps.Keys(m))
}
