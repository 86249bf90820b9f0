package table

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	atlas "github.com/atlasgo/atlas-go"
)

// chooseAreas settles, for each code year of the sources, the areas of the rows:
// those of a boundary release, or the targets of a conversion.
func (p *Plan) chooseAreas(ctx context.Context, r *router, measures []atlas.Measure) error {
	p.areas = make(map[int]areas)
	for _, src := range p.sources {
		p.areas[src.codeYear()] = r.lookups.release(p.Geography, src.codeYear()).areas()
	}
	if q := p.query; q.Crosswalk != "" || q.To != "" && q.To != p.Geography {
		if err := p.chooseConversions(ctx, r, measures); err != nil {
			return err
		}
	}
	for _, a := range p.areas {
		if a.release != "" {
			p.BoundaryReleases = appendNew(p.BoundaryReleases, a.release)
		}
	}
	slices.Sort(p.BoundaryReleases)
	slices.Reverse(p.BoundaryReleases)
	if len(p.BoundaryReleases) > 1 && p.repeatsAreas() {
		p.notef("The rows have the codes of several boundary releases (%s), so an area may be under more than one.",
			strings.Join(p.BoundaryReleases, ", "))
	}
	return nil
}

// repeatsAreas reports whether sources with different codes cover the same ground.
func (p *Plan) repeatsAreas() bool {
	for i, a := range p.sources {
		for _, b := range p.sources[:i] {
			if a.codeYear() != b.codeYear() && a.countries().mayOverlap(b.countries()) {
				return true
			}
		}
	}
	return false
}

func (p *Plan) chooseConversions(ctx context.Context, r *router, measures []atlas.Measure) error {
	for _, m := range measures {
		if m.Aggregation.Kind != "extensive" {
			return fmt.Errorf("%w: the figures of %s do not add up, so they cannot be converted",
				atlas.ErrInvalidInput, m.ID)
		}
	}
	all, err := r.routesFrom(ctx, p.Geography)
	if err != nil {
		return err
	}
	routes, err := p.allowedRoutes(all)
	if err != nil {
		return err
	}
	to := routes[0].end().Geography

	p.conversions = make(map[int]*conversion)
	placed := 0
	for _, year := range slices.Sorted(maps.Keys(p.areas)) {
		from := origin{geography: p.Geography, year: year, areas: new(p.areas[year]), countries: p.countriesOf(year)}
		c, err := r.convert(ctx, from, routes)
		if err != nil {
			return err
		}
		placed += c.placed
		p.conversions[year] = c
		p.areas[year] = c.last().targets
		p.Crosswalks = appendNew(p.Crosswalks, c.ids()...)
		p.noteConversion(c)
	}
	if placed == 0 && p.query.Crosswalk == "" {
		others := slices.DeleteFunc(ends(all), func(geography string) bool { return geography == to })
		subject := fmt.Sprintf("%s by %s", p.Series[0].Measure, p.Geography)
		return &atlas.ChoiceError{Subject: subject, Field: "target geography", Given: to, Choices: others}
	}
	p.Geography = to
	return nil
}

// allowedRoutes keeps those that the query asks for, which all have one end.
func (p *Plan) allowedRoutes(routes []route) ([]route, error) {
	to := p.query.To
	named := p.query.Crosswalk
	if to != "" {
		reachable := ends(routes)
		if routes = leadingTo(to, routes); len(routes) == 0 {
			return nil, &atlas.ChoiceError{Subject: p.Geography, Field: "target geography", Given: to, Choices: reachable}
		}
	}
	if named == "" {
		return routes, nil
	}
	var ids []string
	routes = slices.DeleteFunc(routes, func(r route) bool {
		ids = appendNew(ids, r[0].ids()...)
		return !slices.Contains(r[0].ids(), named)
	})
	if len(routes) == 0 {
		return nil, &atlas.ChoiceError{Subject: p.Geography, Field: "crosswalk", Given: named, Choices: ids}
	}
	return leadingTo(cmp.Or(to, routes[0][0].to.Geography), routes), nil
}

// countriesOf returns those that the sources with the codes of a year cover.
func (p *Plan) countriesOf(year int) (all countries) {
	for _, src := range p.sources {
		if src.codeYear() != year {
			continue
		}
		if len(src.countries()) == 0 {
			return nil
		}
		all = appendNew(all, src.countries()...)
	}
	return all
}

func (p *Plan) noteConversion(c *conversion) {
	var steps []string
	for _, x := range c.chain {
		steps = append(steps, strings.Join(x.loaded, " with "))
	}
	p.notef("The figures are added up by the crosswalk %s.", strings.Join(steps, ", then "))
	if slices.ContainsFunc(c.chain, func(x *crosswalk) bool { return x.rank() >= estimated }) {
		p.notef("The areas do not nest, so the sums are estimates.")
	}
}
