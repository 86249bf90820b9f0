package mockserver

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A catalogue is everything that one release serves. It never changes once it
// is published, so requests read it without a lock and servers can share it.
type catalogue struct {
	release  string
	measures map[string]*measure
	exports  map[string]*export
	lookups  map[string]*lookup
	datasets map[string]dataset // those that are not synthetic
	mapFiles map[mapFileKey]*content
	added    map[string]*measure // by AddMeasure; they outlive a rescan of the data folder
}

type measure struct {
	id, label, unit, valueKind string
	aliases                    []string
	dimensions                 []Dimension
	partitions                 []*partition
}

// A partition is one series on one geography and code year.
type partition struct {
	measure     *measure
	dataset     string
	members     map[string]string
	geography   sourceGeography
	periods     []string
	categorical bool
	layout      Layout
	table       string
	exportID    string
	export      *export

	counts func() []int               // of the records in each period
	rows   func() ([][]Record, error) // by period, with no empty cells
	cells  func() [][]Record          // with them; nil for a file on disk
}

type sourceGeography struct {
	Type     string `json:"type"`
	CodeYear int    `json:"codeYear"`
}

const observed = "observed"

// Publish starts a new release of the same data, and returns its id. Every
// cursor becomes invalid, and every enveloped answer gets a new ETag.
func (s *Server) Publish() string {
	release, _ := s.publish(func(*catalogue) error { return nil })
	return release
}

// Release returns the id of the release being served.
func (s *Server) Release() string { return s.catalogue.Load().release }

// publish serves an edited copy of the catalogue as a new release.
func (s *Server) publish(edit func(next *catalogue) error) (release string, err error) {
	s.publishing.Lock()
	defer s.publishing.Unlock()
	next := s.catalogue.Load().successor()
	if err := edit(next); err != nil {
		return "", fmt.Errorf("mockserver: %w", err)
	}
	s.catalogue.Store(next)
	return next.release, nil
}

func (c *catalogue) successor() *catalogue {
	return &catalogue{
		release:  hashOf([]byte("after " + c.release)).String(),
		measures: copyOf(c.measures),
		exports:  copyOf(c.exports),
		lookups:  copyOf(c.lookups),
		datasets: copyOf(c.datasets),
		mapFiles: copyOf(c.mapFiles),
		added:    copyOf(c.added),
	}
}

// copyOf is maps.Clone, except that the copy of nil can be written to.
func copyOf[K comparable, V any](m map[K]V) map[K]V {
	clone := make(map[K]V, len(m))
	maps.Copy(clone, m)
	return clone
}

// add puts measures and their exports in place of any with the same ids.
func (c *catalogue) add(measures []*measure) error {
	for _, m := range measures {
		if old := c.measures[m.id]; old != nil {
			for _, p := range old.partitions {
				delete(c.exports, p.exportID)
			}
		}
	}
	for _, m := range measures {
		c.measures[m.id], c.added[m.id] = m, m
		for _, p := range m.partitions {
			if c.exports[p.exportID] != nil {
				return fmt.Errorf("measure %q: another source has the export id %q; set ExportID", m.id, p.exportID)
			}
			c.exports[p.exportID] = p.export
		}
	}
	return nil
}

// findMeasure looks a measure up by its id or an alias.
func (c *catalogue) findMeasure(id string) *measure {
	if m := c.measures[id]; m != nil {
		return m
	}
	for _, m := range sortedValues(c.measures) {
		if slices.Contains(m.aliases, id) {
			return m
		}
	}
	return nil
}

func sortedValues[V any](m map[string]V) []V {
	values := make([]V, 0, len(m))
	for _, key := range sortedKeys(m) {
		values = append(values, m[key])
	}
	return values
}

// newMeasure copies everything in spec but its sources.
func newMeasure(spec Measure) *measure {
	m := &measure{
		id:        spec.ID,
		label:     cmp.Or(spec.Label, spec.ID),
		unit:      cmp.Or(spec.Unit, "count"),
		valueKind: cmp.Or(spec.ValueKind, "count"),
		aliases:   slices.Clone(spec.Aliases),
	}
	for _, d := range spec.Dimensions {
		d.Members = slices.Clone(d.Members)
		m.dimensions = append(m.dimensions, d)
	}
	return m
}

// addPartition adds a source whose records, by period, come from cells when first needed.
func (m *measure) addPartition(s Source, categorical bool, cells func() [][]Record) {
	p := &partition{
		measure:     m,
		dataset:     cmp.Or(s.Dataset, m.id),
		members:     copyOf(s.Members),
		geography:   sourceGeography{s.Geography, cmp.Or(s.CodeYear, 2021)},
		categorical: categorical,
		layout:      cmp.Or(s.Layout, LayoutPeriods),
		cells:       sync.OnceValue(cells),
	}
	for _, period := range s.Periods {
		p.periods = append(p.periods, period.Period)
	}
	name := []string{m.id}
	for _, d := range m.dimensions {
		name = append(name, p.members[d.ID])
	}
	name = append(name, kebab(s.Geography), strconv.Itoa(p.geography.CodeYear))
	p.exportID = cmp.Or(s.ExportID, strings.Join(name, "-"))
	p.table = s.Table

	rows := sync.OnceValue(func() (rows [][]Record) {
		for _, records := range p.cells() {
			if slices.ContainsFunc(records, isNull) {
				records = slices.DeleteFunc(slices.Clone(records), isNull)
			}
			rows = append(rows, records)
		}
		return rows
	})
	p.rows = func() ([][]Record, error) { return rows(), nil }
	p.counts = func() (counts []int) {
		for _, records := range rows() {
			counts = append(counts, len(records))
		}
		return counts
	}
	if categorical {
		m.valueKind = "categorical"
	}
	m.partitions = append(m.partitions, p)
}

func isNull(r Record) bool { return r.Null }

func (p *partition) recordCount() (total int) {
	for _, n := range p.counts() {
		total += n
	}
	return total
}

// kebab turns localAuthority into local-authority.
func kebab(camel string) string {
	var b strings.Builder
	for i, r := range camel {
		if i > 0 && 'A' <= r && r <= 'Z' {
			b.WriteByte('-')
		}
		b.WriteRune(r)
	}
	return strings.ToLower(b.String())
}
