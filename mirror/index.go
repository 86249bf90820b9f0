package mirror

import (
	"context"
	"fmt"
	"slices"

	atlas "github.com/atlasgo/atlas-go"
)

// maxReleases is how many releases a sync follows before it gives up.
const maxReleases = 5

var errTooManyReleases = fmt.Errorf("%w %d times during the sync; try again later",
	atlas.ErrReleaseChanged, maxReleases)

// An index is what one release offers.
type index struct {
	release string
	wanted  []File                     // in the formats asked for, in the server's order
	listed  map[string]File            // in every format, by path
	kinds   map[Kind]bool              // of which it lists any
	answers map[string]*atlas.Response // by the name of their document
}

// readIndex asks the server for the index of lookups, whatever the cache holds.
// It asks for that of exports too, unless the mirror has it for the same release.
func (r *run) readIndex(ctx context.Context) (index, error) {
	ctx = atlas.ContextWithRefresh(ctx)
	for range maxReleases {
		lookups, first, err := r.c.Lookups(ctx)
		if err != nil {
			return index{}, err
		}
		source := r.c
		// A sync may have failed because its index was wrong.
		if r.manifest.Complete && r.manifest.Release == first.Release && r.hasDocument(ctx, exportsDocument, first.Release) {
			source, err = (&folderTransport{dir: r.dir.Name(), manifest: r.manifest}).client()
			if err != nil {
				return index{}, err
			}
		}
		exports, second, err := source.Exports(ctx)
		if err != nil {
			return index{}, err
		}
		if first.Release == second.Release {
			x := newIndex(first.Release, exports, lookups, r.opts.Formats)
			x.answers = map[string]*atlas.Response{lookupsDocument: first, exportsDocument: second}
			return x, nil
		}
	}
	return index{}, errTooManyReleases
}

func newIndex(release string, exports []atlas.Export, lookups []atlas.Lookup, formats []atlas.Format) index {
	x := index{
		release: release,
		listed:  make(map[string]File),
		kinds:   map[Kind]bool{Export: len(exports) > 0, Lookup: len(lookups) > 0},
	}
	for _, e := range exports {
		item := File{Kind: Export, ID: e.ID, Format: atlas.JSON, Measure: e.MeasureID, Attribution: e.Attribution}
		x.add(item, e.Files, formats)
	}
	for _, l := range lookups {
		x.add(File{Kind: Lookup, ID: l.ID, Format: atlas.CSV, Title: l.Title}, l.Files, formats)
	}
	return x
}

// add lists the files of an export or lookup, whose Format is its default.
func (x *index) add(item File, offered []atlas.File, formats []atlas.Format) {
	isAsked := func(f atlas.File) bool { return slices.Contains(formats, f.Format) }
	if !slices.ContainsFunc(offered, isAsked) {
		formats = []atlas.Format{item.Format}
	}
	switch {
	case len(offered) == 0:
		offered = []atlas.File{{Format: item.Format}} // it will fail, by name
	case !slices.ContainsFunc(offered, isAsked):
		formats = []atlas.Format{offered[0].Format}
	}
	for _, source := range offered {
		f := item
		f.Path = fmt.Sprintf("%s/%s.%s", f.Kind.folder(), f.ID, source.Format)
		f.Format = source.Format
		f.Bytes = source.Bytes
		f.ContentHash = source.ContentHash
		f.Release = x.release
		f.href = source.Href
		if _, taken := x.listed[f.Path]; !taken {
			x.listed[f.Path] = f
		}
		if isAsked(source) {
			x.wanted = append(x.wanted, f)
		}
	}
}
