package table

import (
	"cmp"
	"context"
	"maps"
	"slices"

	atlas "github.com/atlasgo/atlas-go"
)

const (
	longestRoute = 4 // crosswalks, not counting recodings
	mostTries    = 3 // of routes of one length, as a try costs tokens
)

// A route leads from one geography to another. It passes through none twice.
type route []*crosswalk

// A router finds the way between geographies. It fetches each file once, and
// only when it is needed.
type router struct {
	client  *atlas.Client
	lookups lookups
	release string // of the lookups

	listed     bool
	crosswalks []*crosswalk
}

// An origin is the areas that a conversion starts from.
type origin struct {
	geography string
	year      int
	areas     *areas    // of that year; loaded only if need be
	countries countries // those that matter
}

func (r *router) list(ctx context.Context) (err error) {
	if !r.listed {
		r.crosswalks, err = listCrosswalks(ctx, r.client, r.lookups, r.release)
		r.listed = err == nil
	}
	return err
}

// routesFrom lists every route from a geography. A recoding is a route by itself.
func (r *router) routesFrom(ctx context.Context, geography string) (all []route, err error) {
	var extend func(start route, at string)
	extend = func(start route, at string) {
		for _, x := range r.crosswalks {
			revisits := slices.ContainsFunc(start, func(earlier *crosswalk) bool {
				return earlier.from.Geography == x.to.Geography
			})
			if x.from.Geography != at || revisits || x.isRecoding() && len(start) > 0 {
				continue
			}
			longer := append(slices.Clip(start), x)
			all = append(all, longer)
			if !x.isRecoding() && len(longer) < longestRoute {
				extend(longer, x.to.Geography)
			}
		}
	}
	err = r.list(ctx)
	extend(nil, geography)
	return all, err
}

func (r route) end() atlas.BoundaryReleaseID { return r[len(r)-1].to }

// ends lists the other geographies that some routes lead to.
func ends(routes []route) (geographies []string) {
	for _, r := range routes {
		if !r[0].isRecoding() {
			geographies = appendNew(geographies, r.end().Geography)
		}
	}
	slices.Sort(geographies)
	return geographies
}

// leadingTo keeps the routes that end in a geography.
func leadingTo(geography string, routes []route) []route {
	return slices.DeleteFunc(slices.Clone(routes), func(r route) bool { return r.end().Geography != geography })
}

// drawbacks lists what counts against a route for the codes of a year, the weightiest first.
func (r route) drawbacks(year int) []int {
	var ranks, yearsBetween int
	for i, x := range r {
		ranks += x.rank()
		if i > 0 {
			yearsBetween += yearsApart(x.from.BoundaryRelease, yearOf(r[i-1].to.BoundaryRelease))
		}
	}
	return []int{len(r), yearsApart(r[0].from.BoundaryRelease, year), ranks, yearsBetween}
}

// convert tries some routes, the best first, until one places every area. If
// none does, it returns the one that places the most. With no routes it is nil.
func (r *router) convert(ctx context.Context, from origin, routes []route) (best *conversion, err error) {
	slices.SortStableFunc(routes, func(a, b route) int {
		newerEnd := cmp.Compare(b.end().BoundaryRelease, a.end().BoundaryRelease)
		return cmp.Or(slices.Compare(a.drawbacks(from.year), b.drawbacks(from.year)), newerEnd)
	})
	tries := make(map[int]int) // by length
	for _, route := range routes {
		if tries[len(route)]++; tries[len(route)] > mostTries {
			continue
		}
		c, err := r.follow(ctx, from, route)
		if err != nil {
			return nil, err
		}
		if best == nil || c.placed > best.placed {
			best = c
		}
		// Areas may lie outside a geography, as Wales does the regions, if all of that is reached.
		if c.lost == 0 && (c.outside == 0 || len(c.needs) == r.lookups.areaCount(route.end())) {
			return c, nil
		}
	}
	return best, nil
}

// convertAll returns each origin's conversion by its year, and how many areas they place.
func (r *router) convertAll(
	ctx context.Context, origins []origin, routes []route,
) (byYear map[int]*conversion, placed int, err error) {
	byYear = make(map[int]*conversion)
	for _, from := range origins {
		c, err := r.convert(ctx, from, routes)
		if c == nil {
			return nil, 0, err
		}
		byYear[from.year] = c
		placed += c.placed
	}
	return byYear, placed, nil
}

// reachable lists where some routes lead, but for one geography. Recodings only
// go forward, so routes that all start from older codes have to be tried.
func (r *router) reachable(
	ctx context.Context, origins []origin, routes []route, but string,
) (list []string, err error) {
	startsInTime := func(r route) bool { return yearOf(r[0].from.BoundaryRelease) >= origins[0].year }
	for _, geography := range slices.DeleteFunc(ends(routes), func(end string) bool { return end == but }) {
		candidates := leadingTo(geography, routes)
		if !slices.ContainsFunc(candidates, startsInTime) {
			_, placed, err := r.convertAll(ctx, origins, candidates)
			if err != nil {
				return nil, err
			} else if placed == 0 {
				continue
			}
		}
		list = append(list, geography)
	}
	return list, nil
}

// parents converts some areas to the geography that holds them. It returns nil
// if no route leads there.
func (r *router) parents(ctx context.Context, geography string, own areas, to string) (*conversion, error) {
	routes, err := r.routesFrom(ctx, geography)
	if err != nil {
		return nil, err
	}
	return r.convert(ctx, origin{geography: geography, year: yearOf(own.release), areas: &own}, leadingTo(to, routes))
}

// follow works out where a route takes each area.
func (r *router) follow(ctx context.Context, from origin, route route) (*conversion, error) {
	for _, x := range route {
		if err := x.load(ctx, r.client, from.countries); err != nil {
			return nil, err
		}
	}
	c, err := r.start(ctx, from, route[0])
	for _, x := range route {
		if err == nil {
			c, err = r.bridge(ctx, c, x, from.countries)
		}
		if err != nil {
			return nil, err
		}
		c = c.cross(x)
	}
	c.finish(from.countries)
	return &c, nil
}

// start returns the conversion that leaves each area where it is. A crosswalk
// that has all the areas of the year spares fetching the list of them.
func (r *router) start(ctx context.Context, from origin, first *crosswalk) (conversion, error) {
	hasAll := yearOf(first.from.BoundaryRelease) == from.year && from.countries.areAmong(maps.Keys(first.links)) &&
		len(first.links) == r.lookups.areaCount(first.from)
	if !hasAll {
		if err := from.areas.load(ctx, r.client); err != nil {
			return conversion{}, err
		}
	}
	if from.areas.names == nil {
		return identity(first.from, maps.Keys(first.links)), nil
	}
	at := atlas.BoundaryReleaseID{Geography: from.geography, BoundaryRelease: from.areas.release}
	return identity(at, maps.Keys(from.areas.names)), nil
}

// bridge brings the codes that a conversion has reached up to those that the
// next crosswalk starts from. A code that both have is the same area, so most
// recodings need not be fetched: the publishers' lists of changes come first,
// and the many measured ones only if codes still differ.
func (r *router) bridge(ctx context.Context, c conversion, next *crosswalk, wanted countries) (conversion, error) {
	bridged := c
	for _, worstRank := range []int{published, measured} {
		if !bridged.hasOtherCodes(next, wanted) {
			break
		}
		recodings := r.recodings(c.at, next.from, worstRank)
		for _, x := range recodings {
			if err := x.load(ctx, r.client, wanted); err != nil {
				return c, err
			}
		}
		bridged = c.recode(recodings)
	}
	return bridged, nil
}

// recodings lists those between two releases of a geography, oldest first.
func (r *router) recodings(from, to atlas.BoundaryReleaseID, worstRank int) (between []*crosswalk) {
	for _, x := range r.crosswalks {
		isBetween := from.BoundaryRelease < x.to.BoundaryRelease && x.to.BoundaryRelease <= to.BoundaryRelease
		if x.isRecoding() && x.to.Geography == to.Geography && isBetween && x.rank() <= worstRank {
			between = append(between, x)
		}
	}
	slices.SortStableFunc(between, func(a, b *crosswalk) int {
		return cmp.Or(cmp.Compare(a.to.BoundaryRelease, b.to.BoundaryRelease), b.rank()-a.rank()) // one-to-one first
	})
	return between
}
