package world

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Edits change the records of some periods. Each is given a copy.
type Edits map[string]func([]Record) []Record

// Revise edits periods of a partition in w, which must not be published yet, and remakes its files.
// A new period takes its place in text order. Partitions found before the call are then out of date.
func (w *World) Revise(old *Partition, edits Edits) error {
	shared := old.table != ""
	inFile := func(p *Partition) bool {
		return p == old || (shared && p.Layout == LayoutTable && p.table == old.table)
	}
	measures := []*Measure{w.Measures[old.Measure.ID]}
	if shared {
		measures = SortedValues(w.Measures)
	}
	var revised *Partition
	var columns []*Partition
	for _, m := range measures {
		if !slices.ContainsFunc(m.Partitions, inFile) {
			continue
		}
		for i, p := range w.replaceWithCopy(m).Partitions {
			if !inFile(m.Partitions[i]) {
				continue
			}
			if p.cells == nil { // it is on disk
				rows, err := p.Rows()
				if err != nil {
					return err
				}
				p.setCells(func() [][]Record { return rows })
			}
			columns = append(columns, p)
			if m.Partitions[i] == old {
				revised = p
			}
		}
	}
	if revised == nil {
		return fmt.Errorf("%s is not part of this release", old.ExportID)
	}
	revised.revise(edits)
	attachExports(columns)
	for _, p := range columns {
		w.relist(p)
	}
	return nil
}

// replaceWithCopy puts a copy of m, with copies of its partitions, in its place.
func (w *World) replaceWithCopy(m *Measure) *Measure {
	next := new(*m)
	next.Partitions = nil
	for _, p := range m.Partitions {
		p = new(*p)
		p.Measure, p.Export = next, new(*p.Export)
		p.Export.Partition = p
		next.Partitions = append(next.Partitions, p)
		w.relist(p)
	}
	w.Measures[m.ID] = next
	return next
}

func (w *World) relist(p *Partition) {
	if w.Exports[p.ExportID] != nil {
		w.Exports[p.ExportID] = p.Export
	}
}

func (p *Partition) revise(edits Edits) {
	cells, added := slices.Clone(p.cells()), maps.Clone(edits)
	for i, period := range p.Periods {
		if edit := edits[period]; edit != nil {
			cells[i] = edit(slices.DeleteFunc(slices.Clone(cells[i]), isNull))
			delete(added, period)
		}
	}
	p.Periods = slices.Clone(p.Periods)
	for _, period := range SortedKeys(added) {
		i, _ := slices.BinarySearch(p.Periods, period)
		p.Periods = slices.Insert(p.Periods, i, period)
		cells = slices.Insert(cells, i, added[period](nil))
	}
	p.setCells(func() [][]Record { return cells })

	adorned := func(r Record) bool {
		return r.Category != "" || r.Interval != nil || r.SourceAreaCode != "" || cmp.Or(r.Status, Observed) != Observed
	}
	if len(cells) > 1 || (p.Layout == LayoutTable && slices.ContainsFunc(cells[0], adorned)) {
		p.Layout, p.Artifact = LayoutPeriods, p.ExportID // its layout can no longer hold it
	}
}

// Extend gives a series a new source with no periods, for [World.Revise] to fill.
// As there, w must not be published yet.
func (w *World) Extend(s Series, geography SourceGeography) *Partition {
	p := new(*s[0])
	p.Measure, p.Geography, p.Countries, p.Periods = w.replaceWithCopy(p.Measure), geography, nil, nil
	name := slices.Concat([]string{p.Measure.ID}, SortedValues(p.Members), strings.Fields(p.SeriesDataset))
	p.ExportID = fmt.Sprintf("%s-%s-%d", strings.Join(name, "-"), kebab(geography.Type), geography.CodeYear)
	p.Layout, p.Artifact, p.table, p.transient = LayoutPeriods, p.ExportID, "", false
	p.setCells(func() [][]Record { return nil })
	attachExports([]*Partition{p})
	p.Measure.add(p)
	w.Exports[p.ExportID] = p.Export
	return p
}
