package figures

import (
	"cmp"
	"context"
	"maps"
	"slices"

	atlas "github.com/atlasgo/atlas-go"
)

// ChangeKind says how a figure differs.
type ChangeKind string

// The kinds of change.
const (
	Added   ChangeKind = "added"
	Removed ChangeKind = "removed"
	Changed ChangeKind = "changed"
)

// Change is a figure that only one of two mirrors has, or whose value or
// category differs between them.
type Change struct {
	Kind     ChangeKind
	Series   *Series
	AreaCode string
	AreaName string
	Period   string
	Old, New Value // Old is zero if it was added, and New if it was removed
}

// Value is a number or, if it is not "", a category.
type Value struct {
	Number   float64
	Category string
}

// Diff lists the figures that differ between two mirrors. It reads only the
// files whose hashes differ, and follows a series from one file to another. A
// mirror that is damaged or incomplete gives an [*IncompleteError].
func Diff(ctx context.Context, oldDir, newDir string) (*Listing[Change], error) {
	before, err := openSnapshot(ctx, oldDir)
	if err != nil {
		return nil, err
	}
	after, err := openSnapshot(ctx, newDir)
	if err != nil {
		return nil, err
	}
	before.noteUncompared(after)
	after.noteUncompared(before)
	oldFiles, newFiles := before.filesUnlike(after), after.filesUnlike(before)
	if err := cmp.Or(before.verify(ctx, oldFiles), after.verify(ctx, newFiles)); err != nil {
		return nil, err
	}
	l := new(Listing[Change])
	l.describe(before, oldFiles)
	l.describe(after, newFiles)
	for _, p := range pairColumns(oldFiles, newFiles) {
		l.add(step[Change]{bytes: p.bytes(), run: func(ctx context.Context, emit func(Change) error) error {
			return p.compare(ctx, before, after, emit)
		}})
	}
	return l, nil
}

// filesUnlike returns the files whose content the other mirror's release does not
// have. It leaves out those that the other did not select, as their figures there are unknown.
func (m *snapshot) filesUnlike(other *snapshot) (files []*file) {
	same := make(map[string]bool)
	for _, e := range other.exports {
		same[e.Files[0].ContentHash] = true
	}
	lacks := exportIDs(other.lacks)
	isLacking := func(e atlas.Export) bool { return slices.Contains(lacks, e.ID) }
	for _, f := range m.files {
		if !same[f.ContentHash] && !slices.ContainsFunc(f.exports, isLacking) {
			files = append(files, f)
		}
	}
	return files
}

// noteUncompared names the exports that a mirror did not select, unless the other lists them unchanged.
func (m *snapshot) noteUncompared(other *snapshot) {
	hashes := make(map[string]string) // by id
	for _, e := range other.exports {
		hashes[e.ID] = e.Files[0].ContentHash
	}
	isSame := func(e atlas.Export) bool { return hashes[e.ID] == e.Files[0].ContentHash }
	differing := slices.DeleteFunc(slices.Clone(m.lacks), isSame)
	m.note("was synced without some exports that differ, so they are not compared", exportIDs(differing))
}

// A pair is columns of an old and of a new file that hold the same series, place
// by place. One side is zero for series that came or went.
type pair struct{ old, new selection }

func (p *pair) bytes() (n int64) {
	for _, f := range []*file{p.old.file, p.new.file} {
		if f != nil {
			n += f.Bytes
		}
	}
	return n
}

func (p *pair) geography() atlas.SourceGeography { return cmp.Or(p.new.file, p.old.file).geography() }

// A column is where a series is. The zero value is nowhere.
type column struct {
	file  *file
	index int
}

func (c column) series() *Series { return c.file.columns[c.index] }

func columnsOf(files []*file) (columns []column) {
	for _, f := range files {
		for i := range f.columns {
			columns = append(columns, column{file: f, index: i})
		}
	}
	return columns
}

// pairColumns finds each series on both sides, and groups those that share their files.
func pairColumns(oldFiles, newFiles []*file) []*pair {
	var pairs []*pair
	byFiles := make(map[[2]*file]*pair)
	add := func(old, now column) {
		p := byFiles[[2]*file{old.file, now.file}]
		if p == nil {
			p = &pair{old: selection{file: old.file}, new: selection{file: now.file}}
			byFiles[[2]*file{old.file, now.file}] = p
			pairs = append(pairs, p)
		}
		p.old.indexes = append(p.old.indexes, old.index)
		p.new.indexes = append(p.new.indexes, now.index)
	}

	olds, news := columnsOf(oldFiles), columnsOf(newFiles)
	// Two datasets can have one series, and a dataset can be renamed.
	for _, sameDataset := range []bool{true, false} {
		news = slices.DeleteFunc(news, func(now column) bool {
			i := slices.IndexFunc(olds, func(old column) bool {
				a, b := old.series(), now.series()
				return a.Measure == b.Measure && a.members == b.members && a.Geography == b.Geography &&
					(a.dataset == b.dataset || !sameDataset)
			})
			if i >= 0 {
				add(olds[i], now)
				olds = slices.Delete(olds, i, i+1)
			}
			return i >= 0
		})
	}
	for _, now := range news {
		add(column{}, now)
	}
	for _, old := range olds {
		add(old, column{})
	}
	slices.SortStableFunc(pairs, func(a, b *pair) int { return compareGeographies(a.geography(), b.geography()) })
	return pairs
}

func (p *pair) compare(ctx context.Context, before, after *snapshot, emit func(Change) error) error {
	old, err := before.newReader(ctx, p.old)
	if err != nil {
		return err
	}
	defer old.close()
	now, err := after.newReader(ctx, p.new)
	if err != nil {
		return err
	}
	defer now.close()
	periods := slices.Concat(old.periods(), now.periods())
	slices.Sort(periods)
	for _, period := range slices.Compact(periods) {
		if err := comparePeriod(ctx, old, now, period, emit); err != nil {
			return err
		}
	}
	return nil
}

// An oldValue is one that no new figure has yet been compared with.
type oldValue struct {
	Value
	place int
}

// comparePeriod holds the old figures of one period, so that the order of the
// rows in either file does not matter.
func comparePeriod(ctx context.Context, old, now *reader, period string, emit func(Change) error) error {
	byArea := make(map[string][]oldValue)
	err := old.each(ctx, period, func(place int, f Figure) error {
		values := byArea[f.AreaCode]
		if values == nil {
			values = make([]oldValue, 0, len(old.indexes))
		}
		byArea[f.AreaCode] = append(values, oldValue{Value: valueOf(f), place: place})
		return nil
	})
	if err != nil {
		return err
	}

	err = now.each(ctx, period, func(place int, f Figure) error {
		c := Change{Kind: Added, Series: f.Series, AreaCode: f.AreaCode, AreaName: f.AreaName, Period: period}
		c.New = valueOf(f)
		values := byArea[f.AreaCode]
		if i := slices.IndexFunc(values, func(v oldValue) bool { return v.place == place }); i >= 0 {
			c.Kind = Changed
			c.Old = values[i].Value
			copy(values[1:], values[:i]) // i is mostly 0
			byArea[f.AreaCode] = values[1:]
		}
		if c.Kind == Changed && c.Old == c.New {
			return nil
		}
		return emit(c)
	})
	if err != nil {
		return err
	}

	maps.DeleteFunc(byArea, func(_ string, values []oldValue) bool { return len(values) == 0 })
	for _, code := range slices.Sorted(maps.Keys(byArea)) {
		for _, v := range byArea[code] {
			s := old.columns[old.indexes[v.place]]
			c := Change{Kind: Removed, Series: s, AreaCode: code, AreaName: old.names[code], Period: period, Old: v.Value}
			if err := emit(c); err != nil {
				return err
			}
		}
	}
	return nil
}

func valueOf(f Figure) Value { return Value{Number: f.Value, Category: f.Category} }
