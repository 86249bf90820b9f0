package table

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	atlas "github.com/atlasgo/atlas-go"
)

// A Plan says what a table holds and what reading it will cost. It can be read
// any number of times.
type Plan struct {
	Release          string   // of every row
	Geography        string   // of the rows, after any conversion
	BoundaryReleases []string // whose codes the rows have, newest first
	Dimensions       []string // the ids of those that some series has
	Series           []*Series
	Crosswalks       []string // the ids of those that a conversion goes through, in order
	Synthetic        bool     // the server says that it is a mock with invented figures

	Attribution []atlas.Attribution // which a copy that is passed on must keep
	Notes       []string            // what a reader of the table should be told; safe to print
	Steps       []Step              // the requests that are still to be made

	client      *atlas.Client
	query       Query
	exports     []atlas.Export
	sources     []*seriesSource
	areas       map[int]areas       // of the rows, by the code year of the sources
	conversions map[int]*conversion // by the same, or nil
	places      map[string]bool     // the codes to keep, or nil for all
}

// A Step is one file, or one series' pages.
type Step struct {
	Path    string
	Purpose string
	Tokens  int        // 0 for a file that is cached
	File    atlas.File // zero for pages
}

// Tokens returns what reading the table is believed to cost.
func (p *Plan) Tokens() (tokens int) {
	for _, step := range p.Steps {
		tokens += step.Tokens
	}
	return tokens
}

// NewPlan plans a table for the fewest tokens. It reads the indexes of measures,
// exports and lookups, and the crosswalks that a conversion or any places need.
// A wrong or missing measure, member, period, place or target geography is an
// [*atlas.ChoiceError].
func NewPlan(ctx context.Context, c *atlas.Client, q Query) (*Plan, error) {
	if len(q.Measures) == 0 {
		return nil, fmt.Errorf("%w: a table needs a measure", atlas.ErrInvalidInput)
	}
	x, err := readIndexes(ctx, c)
	if err != nil {
		return nil, err
	}
	p := &Plan{Release: x.release, Synthetic: x.synthetic, client: c, query: q, exports: x.exports}
	measures, err := p.selectSeries(x.measures)
	if err != nil {
		return nil, err
	}
	r := &router{client: c, lookups: x.lookups, release: x.release}
	if err := p.chooseAreas(ctx, r, measures); err != nil {
		return nil, err
	}
	if err := p.chooseMethods(ctx, x.measures); err != nil {
		return nil, err
	}
	if len(q.Places) > 0 {
		if err := p.findPlaces(ctx, r, q.Places); err != nil {
			return nil, err
		}
		p.notePlaces()
	}
	for _, year := range slices.Sorted(maps.Keys(p.areas)) {
		if a := p.areas[year]; a.isPending() {
			p.addFile(ctx, a.file, "names of the areas")
		}
	}
	return p, nil
}

// addFile adds the step for a file, unless there is one.
func (p *Plan) addFile(ctx context.Context, f atlas.File, purpose string) {
	if !slices.ContainsFunc(p.Steps, func(s Step) bool { return s.File.ContentHash == f.ContentHash }) {
		p.Steps = append(p.Steps, Step{Path: f.Href, Purpose: purpose, Tokens: p.client.OpenCost(ctx, f), File: f})
	}
}

func (p *Plan) keeps(code string) bool { return p.places == nil || p.places[code] }

func appendNew[T comparable](list []T, values ...T) []T {
	for _, value := range values {
		if !slices.Contains(list, value) {
			list = append(list, value)
		}
	}
	return list
}

// indexes are what one release offers.
type indexes struct {
	release   string
	synthetic bool
	measures  []atlas.Measure
	exports   []atlas.Export
	lookups   lookups
}

func readIndexes(ctx context.Context, c *atlas.Client) (x indexes, err error) {
	// Some may be cached from an earlier release, so the second try asks the server.
	for _, ctx := range []context.Context{ctx, atlas.ContextWithRefresh(ctx)} {
		var ofMeasures, ofExports, ofLookups *atlas.Response
		g, ctx := errgroup.WithContext(ctx)
		g.Go(func() (err error) { x.measures, ofMeasures, err = c.Measures(ctx); return err })
		g.Go(func() (err error) { x.exports, ofExports, err = c.Exports(ctx); return err })
		g.Go(func() (err error) { x.lookups, ofLookups, err = c.Lookups(ctx); return err })
		err = g.Wait()
		if err != nil {
			break
		}
		x.release = ofMeasures.Release
		x.synthetic = ofMeasures.Header.Get("Atlas-Mock-Data") == "synthetic"
		if ofExports.Release == x.release && ofLookups.Release == x.release {
			return x, nil
		}
	}
	return indexes{}, cmp.Or(err, fmt.Errorf("%w while the table was planned", atlas.ErrReleaseChanged))
}
