package figures

import (
	"context"
	"slices"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/mirror"
)

// Flatten lists every figure of the mirror in dir, by geography, file, period
// and area. Those of a table that several exports share are listed once. A mirror
// that is damaged or incomplete gives an [*IncompleteError].
func Flatten(ctx context.Context, dir string) (*Listing[Figure], error) {
	m, err := openSnapshot(ctx, dir)
	if err != nil {
		return nil, err
	}
	m.note("was synced without some exports", exportIDs(m.lacks))
	m.note("has exports that the service no longer lists, which are left out", m.withdrawn())
	if err := m.verify(ctx, m.files); err != nil {
		return nil, err
	}
	l := new(Listing[Figure])
	l.describe(m, m.files)
	for _, f := range m.files {
		l.add(step[Figure]{bytes: f.Bytes, run: func(ctx context.Context, emit func(Figure) error) error {
			return m.flatten(ctx, f, emit)
		}})
	}
	return l, nil
}

func (m *snapshot) flatten(ctx context.Context, f *file, emit func(Figure) error) error {
	all := selection{file: f}
	for i := range f.columns {
		all.indexes = append(all.indexes, i)
	}
	r, err := m.newReader(ctx, all)
	if err != nil {
		return err
	}
	defer r.close()
	for _, period := range f.periods() {
		if err := r.each(ctx, period, func(_ int, f Figure) error { return emit(f) }); err != nil {
			return err
		}
	}
	return nil
}

// withdrawn returns the ids of the exports that a sync with Prune would remove.
func (m *snapshot) withdrawn() (ids []string) {
	listed := make(map[string]bool)
	for _, e := range m.exports {
		listed[e.ID] = true
	}
	for _, f := range m.manifest.Files {
		if f.Kind == mirror.Export && !listed[f.ID] {
			ids = append(ids, f.ID)
		}
	}
	return slices.Compact(ids)
}

func exportIDs(exports []atlas.Export) (ids []string) {
	for _, e := range exports {
		ids = append(ids, e.ID)
	}
	return ids
}
