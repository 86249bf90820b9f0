package world

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Revise edits one period of a partition in w, which must not be published yet,
// and remakes its files. A new period takes its place in text order. The edit is
// given a copy of the records. Partitions found before the call are then out of date.
func (w *World) Revise(old *Partition, period string, edit func([]Record) []Record) error {
	inFile := func(p *Partition) bool {
		return p == old || (p.Layout == LayoutTable && old.table != "" && p.table == old.table)
	}
	var revised *Partition
	var columns []*Partition
	for _, m := range SortedValues(w.Measures) {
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
	revised.revise(period, edit)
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

func (p *Partition) revise(period string, edit func([]Record) []Record) {
	cells := slices.Clone(p.cells())
	i := slices.Index(p.Periods, period)
	if i < 0 {
		i, _ = slices.BinarySearch(p.Periods, period)
		p.Periods, cells = slices.Insert(slices.Clone(p.Periods), i, period), slices.Insert(cells, i, nil)
	}
	cells[i] = edit(slices.DeleteFunc(slices.Clone(cells[i]), isNull))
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
