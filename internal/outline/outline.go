// Package outline finds and reads the outlines that a table's areas need.
package outline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	atlas "github.com/atlasgo/atlas-go"
)

// A Query picks outlines.
type Query struct {
	Geography        string
	BoundaryReleases []string // the preferred first; none means the newest
	Detail           atlas.Detail
	Release          string // of the server's data, if they must be of one
}

// Files are the outlines of one or more boundary releases.
type Files struct {
	Files   []atlas.File
	Credits []string

	client *atlas.Client
}

// Find returns the files of those of the boundary releases that have outlines,
// and an error if none has.
func Find(ctx context.Context, c *atlas.Client, q Query) (Files, error) {
	if len(q.BoundaryReleases) == 0 {
		q.BoundaryReleases = []string{atlas.Latest}
	}
	found := Files{client: c}
	var notFound error
	for _, release := range q.BoundaryReleases {
		m, resp, err := c.MapResource(ctx, atlas.MapID{Geography: q.Geography, BoundaryRelease: release})
		switch {
		case errors.Is(err, atlas.ErrNotFound):
			notFound = cmp.Or(notFound, err)
			continue
		case err != nil:
			return Files{}, err
		case q.Release != "" && resp.Release != q.Release:
			return Files{}, fmt.Errorf("%w since the table was planned", atlas.ErrReleaseChanged)
		}
		q.Release = resp.Release
		f, err := m.OutlineFile(atlas.GeoJSON, cmp.Or(q.Detail, atlas.DetailMedium))
		if err != nil {
			return Files{}, err
		}
		found.Files = append(found.Files, f)
		if credit := "Outlines: " + m.Attribution; !slices.Contains(found.Credits, credit) {
			found.Credits = append(found.Credits, credit)
		}
	}
	if found.Files == nil {
		return Files{}, notFound
	}
	return found, nil
}

// Each passes on every outline of the first file. It fetches a later file only
// while some wanted codes have no outline, and takes from it those, and any
// country that is new. It returns the codes that no file has, in order.
func (f Files) Each(ctx context.Context, wanted []string, use func(Outline) error) (missing []string, err error) {
	pending := make(map[string]bool)
	for _, code := range wanted {
		pending[code] = true
	}
	countries := make(map[string]bool) // by the first letter of their codes
	for i, file := range f.Files {
		if i > 0 && len(pending) == 0 {
			break
		}
		earlier := maps.Clone(countries)
		err := f.read(ctx, file, func(o Outline) error {
			country := o.Code[:min(len(o.Code), 1)]
			if earlier[country] && !pending[o.Code] {
				return nil
			}
			countries[country] = true
			delete(pending, o.Code)
			return use(o)
		})
		if err != nil {
			return nil, err
		}
	}
	return slices.Sorted(maps.Keys(pending)), nil
}

func (f Files) read(ctx context.Context, file atlas.File, use func(Outline) error) error {
	content, err := f.client.OpenFile(ctx, file)
	if err != nil {
		return err
	}
	defer content.Close()
	for o, err := range Read(content) {
		if err := cmp.Or(err, context.Cause(ctx)); err != nil {
			return err
		}
		if err := use(o); err != nil {
			return err
		}
	}
	return nil
}
