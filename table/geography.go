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
	var origins []origin
	for _, year := range slices.Sorted(maps.Keys(p.areas)) {
		from := origin{geography: p.Geography, year: year, areas: new(p.areas[year]), countries: p.countriesOf(year)}
		origins = append(origins, from)
	}
	all, err := r.routesFrom(ctx, p.Geography)
	if err != nil {
		return err
	}
	routes, err := p.allowedRoutes(all)
	if err != nil {
		return err
	}
	conversions, placed, err := r.convertAll(ctx, origins, routes)
	if err != nil {
		return err
	}
	if len(routes) == 0 || placed == 0 && p.query.Crosswalk == "" {
		choices, err := r.reachable(ctx, origins, all, p.query.To)
		subject := p.Series[0].Measure + " by " + p.Geography
		return cmp.Or[error](err, &atlas.ChoiceError{
			Subject: subject, Field: "target geography", Given: p.query.To, Choices: choices,
		})
	}

	p.Geography = routes[0].end().Geography
	p.conversions = conversions
	for _, from := range origins {
		c := conversions[from.year]
		p.areas[from.year] = c.last().targets
		p.Crosswalks = appendNew(p.Crosswalks, c.ids()...)
		p.noteConversion(c, from)
	}
	return nil
}

// allowedRoutes keeps those that the query asks for, which all have one end.
func (p *Plan) allowedRoutes(routes []route) ([]route, error) {
	if p.query.To != "" {
		routes = leadingTo(p.query.To, routes)
	}
	named := p.query.Crosswalk
	if named == "" || p.query.To != "" && len(routes) == 0 {
		return routes, nil
	}
	var ids []string
	var allowed []route
	for _, r := range routes {
		ids = appendNew(ids, r[0].ids()...)
		if slices.Contains(r[0].ids(), named) && (p.query.To != "" || len(r) == 1) {
			allowed = append(allowed, r)
		}
	}
	if allowed == nil {
		return nil, &atlas.ChoiceError{Subject: p.Geography, Field: "crosswalk", Given: named, Choices: ids}
	}
	return allowed, nil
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
