package table

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	atlas "github.com/atlasgo/atlas-go"
	"github.com/atlasgo/atlas-go/internal/datafile"
)

const (
	authorities = "localAuthority"
	locations   = "location"
)

// FindPlaces returns the codes of a geography's areas in some places, in order.
// The codes are those of a year, or with 0 the newest.
//
// A place is the code or name of one of the areas, or else of a local authority
// or a named location that holds some, in any letter case. A prefix says which
// is meant, and allows any geography that a crosswalk leads to:
// "localAuthority/Leeds", "constituency/Bootle", "location/york". An unknown or
// ambiguous place is an [*atlas.ChoiceError].
func FindPlaces(
	ctx context.Context, c *atlas.Client, geography string, codeYear int, places []string,
) ([]string, error) {
	l, resp, err := c.Lookups(ctx)
	if err != nil {
		return nil, err
	}
	r := lookups(l).release(geography, codeYear)
	if r.id == "" {
		var known []string
		for _, r := range lookups(l).releases() {
			known = appendNew(known, r.geography)
		}
		return nil, &atlas.ChoiceError{Subject: "the catalogue", Field: "geography", Given: geography, Choices: known}
	}
	p := &Plan{Geography: geography, client: c, areas: map[int]areas{codeYear: r.areas()}}
	if err := p.findPlaces(ctx, &router{client: c, lookups: l, release: resp.Release}, places); err != nil {
		return nil, err
	}
	return p.areas[codeYear].listed(slices.Sorted(maps.Keys(p.places))), nil
}

// listed keeps the codes that are among the areas'. A named location has every
// code that its members have ever had.
func (a areas) listed(codes []string) []string {
	return slices.DeleteFunc(slices.Clone(codes), func(code string) bool {
		_, ok := a.names[code]
		return !ok && a.names != nil
	})
}

// A finder looks places up, and loads each lookup only when one needs it.
type finder struct {
	*Plan
	router    *router
	locations map[string]*location
	searched  []map[string]string // the names by code that the current place was not among
}

type location struct {
	label, geography string
	members          []string
}

func (p *Plan) findPlaces(ctx context.Context, r *router, places []string) error {
	if err := loadAll(ctx, p.client, p.areas); err != nil {
		return err
	}
	f := &finder{Plan: p, router: r}
	p.places = make(map[string]bool)
	for _, place := range places {
		f.searched = nil
		found := false
		for _, year := range slices.Sorted(maps.Keys(p.areas)) {
			codes, err := f.find(ctx, p.areas[year], strings.TrimSpace(place))
			if err != nil {
				return err
			}
			for _, code := range codes {
				p.places[code] = true
				found = true
			}
		}
		if !found {
			return f.unknown(ctx, place)
		}
	}
	return nil
}

// find returns the codes of those of some areas that are in a place.
func (f *finder) find(ctx context.Context, own areas, place string) (codes []string, err error) {
	kinds, place, err := f.cutKind(ctx, place)
	if err != nil {
		return nil, err
	}
	for _, kind := range kinds {
		switch kind {
		case f.Geography:
			codes, err = f.match(own, kind, place)
		case locations:
			codes, err = f.inLocation(ctx, own, place)
		default:
			pick := func(parents areas) ([]string, error) { return f.match(parents, kind, place) }
			codes, err = f.inParents(ctx, own, kind, pick)
		}
		if codes == nil && err == nil {
			continue
		}
		switch {
		case err != nil:
		case kind != f.Geography:
			f.notef("%q is taken to be %s/%s, which holds %d of the areas.", place, kind, place, len(own.listed(codes)))
		case len(kinds) > 1 && !strings.EqualFold(codes[0], place) && f.areSmallerThanAuthorities(own):
			f.notef("%q is taken to be the %s %s. For a local authority of that name, ask for %s/%s.",
				place, kind, codes[0], authorities, place)
		}
		break
	}
	return codes, err
}

func (f *finder) areSmallerThanAuthorities(own areas) bool {
	count := f.router.lookups.release(authorities, 0).RowCount
	return f.Geography != authorities && count > 0 && len(own.names) > count
}

// cutKind returns the kinds of place to try, and the place without any prefix.
// Some names have a slash of their own.
func (f *finder) cutKind(ctx context.Context, place string) (kinds []string, rest string, err error) {
	kind, rest, hasPrefix := strings.Cut(place, "/")
	if hasPrefix && kind != f.Geography && kind != locations {
		var routes []route
		routes, err = f.router.routesFrom(ctx, f.Geography)
		hasPrefix = slices.Contains(ends(routes), kind)
	}
	if hasPrefix {
		return []string{kind}, rest, err
	}
	return appendNew([]string{f.Geography}, authorities, locations), place, err
}

// match returns the one area, if any, that has a code, name or alias.
func (f *finder) match(a areas, kind, place string) (codes []string, err error) {
	isPlace := func(name string) bool { return place != "" && strings.EqualFold(name, place) }
	for code, name := range a.names {
		if isPlace(code) {
			return []string{code}, nil
		} else if isPlace(name) || slices.ContainsFunc(a.aliases[code], isPlace) {
			codes = append(codes, code)
		}
	}
	if len(codes) > 1 {
		slices.Sort(codes)
		return nil, &atlas.ChoiceError{Subject: kind, Field: "place", Given: place, Choices: codes, Ambiguous: true}
	}
	f.searched = append(f.searched, a.names)
	return codes, nil
}

// inParents returns the areas that lie mostly in some of another geography's.
func (f *finder) inParents(
	ctx context.Context, own areas, geography string, pick func(parents areas) ([]string, error),
) (codes []string, err error) {
	c, err := f.router.parents(ctx, f.Geography, own, geography)
	if c == nil {
		return nil, err
	}
	picked, err := pick(c.last().targets)
	isPicked := func(l link) bool { return slices.Contains(picked, l.target) }
	mayLackSome := slices.ContainsFunc(picked, func(parent string) bool { return c.unsure[parent] })
	for code, links := range c.links {
		if c.reasons[code] != "" {
			mayLackSome = mayLackSome || slices.ContainsFunc(links, isPicked)
		} else if liesMostlyIn(picked, links) {
			codes = append(codes, code)
		}
	}
	if mayLackSome && c.lost > 0 {
		f.notef("No crosswalk says which %s holds %d of the areas of %s, so they are left out.",
			geography, c.lost, own.release)
	}
	return codes, err
}

// liesMostlyIn reports whether some parents together hold more of an area than any other does.
func liesMostlyIn(parents []string, links []link) bool {
	var shares []link
	for _, l := range links {
		if slices.Contains(parents, l.target) {
			l.target = parents[0]
		}
		shares = addLink(shares, l.target, l.weight)
	}
	largest := slices.MaxFunc(shares, func(a, b link) int { return cmp.Compare(a.weight, b.weight) })
	return slices.Contains(parents, largest.target)
}

// inLocation returns the areas in the named location with an id or label.
func (f *finder) inLocation(ctx context.Context, own areas, place string) ([]string, error) {
	if err := f.loadLocations(ctx); err != nil {
		return nil, err
	}
	labels := make(map[string]string)
	for id, l := range f.locations {
		labels[id] = l.label
	}
	ids, err := f.match(areas{names: labels}, locations, place)
	if ids == nil {
		return nil, err
	}
	l := f.locations[ids[0]]
	if l.geography == f.Geography {
		return l.members, nil
	}
	return f.inParents(ctx, own, l.geography, func(areas) ([]string, error) { return l.members, nil })
}

func (f *finder) loadLocations(ctx context.Context) error {
	i := slices.IndexFunc(f.router.lookups, func(l atlas.Lookup) bool { return l.Kind == "named-location-members" })
	if f.locations != nil || i < 0 {
		return nil
	}
	file, err := f.router.lookups[i].File(atlas.CSV)
	if err != nil {
		return err
	}
	f.locations = make(map[string]*location)
	return eachRow(ctx, f.client, file, func(row datafile.Row) {
		id := row.Text("locationId")
		if f.locations[id] == nil {
			f.locations[id] = &location{label: row.Text("label"), geography: row.Text("memberGeography")}
		}
		f.locations[id].members = append(f.locations[id].members, row.Text("memberCode"))
	})
}

// unknown offers the places that were searched, with whichever of their code
// and name is more like the place first.
func (f *finder) unknown(ctx context.Context, place string) error {
	_, place, err := f.cutKind(ctx, place)
	if err != nil {
		return err
	}
	isCode := strings.ContainsAny(place, "0123456789") && !strings.Contains(place, " ")
	var choices []string
	for _, names := range f.searched {
		for code, name := range names {
			if isCode {
				name, code = code, name
			}
			choices = append(choices, name+" ("+code+")")
		}
	}
	slices.Sort(choices)
	return &atlas.ChoiceError{Subject: f.Geography, Field: "place", Given: place, Choices: slices.Compact(choices)}
}
