package table

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/ctxio"
	"github.com/atlasgo/atlas-go/internal/datafile"
)

// areas are those of a boundary release, or the targets of a crosswalk. With no
// file there are none.
type areas struct {
	file      atlas.File
	purpose   string
	release   string
	crosswalk string // its id, if the file is one

	// These are nil until the file is loaded.
	names   map[string]string   // by code
	aliases map[string][]string // by code
	links   map[string][]link   // of a crosswalk, by source code
}

// A link leads from an area to one that it lies in or overlaps.
type link struct {
	target   string
	weight   float64
	weighted bool
}

// The CSV form is the smaller, and the one that a mirror has by default.
func (r release) areas() areas {
	f, _ := r.File(atlas.CSV)
	return areas{file: f, purpose: "names of the areas", release: r.id}
}

func (x crosswalk) areas() areas {
	f, _ := x.File(atlas.CSV)
	return areas{file: f, purpose: "conversion to " + x.to, release: x.toRelease, crosswalk: x.id}
}

func (a areas) isPending() bool { return a.file.Href != "" && a.names == nil }

func (a *areas) load(ctx context.Context, c *atlas.Client) error {
	if !a.isPending() {
		return nil
	}
	a.names, a.aliases, a.links = make(map[string]string), make(map[string][]string), make(map[string][]link)
	return eachRow(ctx, c, a.file, func(row datafile.Row) {
		code, names := row.Text("code"), append([]string{row.Text("name")}, row.List("aliases")...)
		if a.crosswalk != "" {
			code, names = row.Text("targetCode"), row.List("targetLabels")
			weight, err := strconv.ParseFloat(row.Text("weight"), 64)
			source := row.Text("sourceCode")
			a.links[source] = append(a.links[source], link{code, weight, err == nil})
		}
		if len(names) == 0 {
			names = []string{""}
		}
		a.names[code] = names[0]
		if len(names) > 1 {
			a.aliases[code] = names[1:]
		}
	})
}

// loadAll loads each file once, however many years share it.
func loadAll(ctx context.Context, c *atlas.Client, byYear map[int]areas) error {
	for _, a := range byYear {
		if err := a.load(ctx, c); err != nil {
			return err
		}
		for year := range byYear {
			if byYear[year].file == a.file {
				byYear[year] = a
			}
		}
	}
	return nil
}

func eachRow(ctx context.Context, c *atlas.Client, f atlas.File, use func(datafile.Row)) error {
	content, err := c.OpenFile(ctx, f)
	if err != nil {
		return err
	}
	defer content.Close()
	for row, err := range datafile.CSVRows(ctxio.Reader(ctx, content)) {
		if err != nil {
			return fmt.Errorf("reading %q: %w", f.Href, err)
		}
		use(row)
	}
	return nil
}

// chooseAreas picks, for each code year of the sources, the lookup that names
// their areas or converts them.
func (p *Plan) chooseAreas(l lookups, measures []atlas.Measure, q Query) error {
	from := p.Geography
	p.converts = q.Crosswalk != "" || q.To != "" && q.To != from
	for _, m := range measures {
		if p.converts && m.Aggregation.Kind != "extensive" {
			return fmt.Errorf("%w: the figures of %s do not add up, so they cannot be converted", atlas.ErrInvalidInput, m.ID)
		}
	}
	p.areas = make(map[int]areas)
	for _, src := range p.sources {
		year := src.source.Geography.CodeYear
		if _, chosen := p.areas[year]; chosen {
			continue
		}
		a := l.release(from, year).areas()
		if p.converts {
			x, err := chooseCrosswalk(l, from, year, q)
			if err != nil {
				return err
			}
			a, p.Geography = x.areas(), x.to
			p.notef("The figures are added up by the crosswalk %s.", x.id)
		}
		if a.release != "" {
			p.BoundaryReleases = appendNew(p.BoundaryReleases, a.release)
		}
		p.areas[year] = a
	}
	slices.Sort(p.BoundaryReleases)
	slices.Reverse(p.BoundaryReleases)
	if len(p.BoundaryReleases) > 1 {
		p.notef("The rows have the codes of several boundary releases (%s), so an area may be under more than one.", strings.Join(p.BoundaryReleases, ", "))
	}
	return nil
}
