package table

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	atlas "github.com/atlasgo/atlas-go"
)

// lookups is the index of lookups. What each one is of is read from its id, as
// that is all that a mirror knows of a file that it does not hold.
type lookups []atlas.Lookup

var (
	areasID = regexp.MustCompile(`^areas-([^-]+)-(.+)$`)
	// The second geography is left out if it is the same as the first.
	crosswalkID = regexp.MustCompile(`^crosswalk-([a-z][a-z0-9-]*?)-(\d{4}.*?)-to-(?:([a-z][a-z0-9-]*?)-)?(\d{4}.*)$`)
)

// crosswalkMethods has the best for moving counts of people first.
var crosswalkMethods = []string{"clean-containment", "official-lookup", "geometric-containment", "population-overlap", "postcode-overlap", "best-fit"}

// A release is the lookup of one boundary release's areas.
type release struct {
	atlas.Lookup
	geography, id string
}

func (l lookups) releases() (all []release) {
	for _, lookup := range l {
		if m := areasID.FindStringSubmatch(lookup.ID); m != nil {
			all = append(all, release{lookup, m[1], m[2]})
		}
	}
	return all
}

// release returns the one that is likeliest to have the codes of a year, which
// with 0 is the newest. Of a year's several it is the largest, and then the last.
func (l lookups) release(geography string, year int) (best release) {
	year = cmp.Or(year, 9999)
	for _, r := range l.releases() {
		isBetter := cmp.Or(yearsApart(best.id, year)-yearsApart(r.id, year), r.RowCount-best.RowCount, cmp.Compare(r.id, best.id)) > 0
		if r.geography == geography && (best.id == "" || isBetter) {
			best = r
		}
	}
	return best
}

// A crosswalk is the lookup of one.
type crosswalk struct {
	atlas.Lookup
	id          string
	fromRelease string
	to          string // the geography
	toRelease   string
}

// crosswalksFrom lists those from a geography, the best for a code year first.
func (l lookups) crosswalksFrom(geography string, year int) (all []crosswalk) {
	releases := l.releases()
	for _, lookup := range l {
		m := crosswalkID.FindStringSubmatch(lookup.ID)
		if m == nil || !isSlugOf(m[1], geography) {
			continue
		}
		x := crosswalk{Lookup: lookup, id: strings.TrimPrefix(lookup.ID, "crosswalk-"), fromRelease: m[2], to: cmp.Or(m[3], geography)}
		for _, r := range releases {
			if isSlugOf(x.to, r.geography) {
				x.to = r.geography
				if strings.HasPrefix(m[4], r.id) && len(r.id) > len(x.toRelease) {
					x.toRelease = r.id
				}
			}
		}
		x.toRelease = cmp.Or(x.toRelease, l.release(x.to, yearOf(m[4])).id)
		all = append(all, x)
	}
	slices.SortStableFunc(all, func(a, b crosswalk) int {
		return cmp.Or(yearsApart(a.fromRelease, year)-yearsApart(b.fromRelease, year), a.methodRank()-b.methodRank(), cmp.Compare(b.toRelease, a.toRelease))
	})
	return all
}

// crosswalk returns the best one between two geographies, if there is one.
func (l lookups) crosswalk(from string, year int, to string) (crosswalk, bool) {
	for _, x := range l.crosswalksFrom(from, year) {
		if x.to == to {
			return x, true
		}
	}
	return crosswalk{}, false
}

// reachable lists the other geographies that crosswalks lead to from one.
func (l lookups) reachable(from string) (geographies []string) {
	for _, x := range l.crosswalksFrom(from, 0) {
		if x.to != from {
			geographies = appendNew(geographies, x.to)
		}
	}
	slices.Sort(geographies)
	return geographies
}

func (x crosswalk) methodRank() int {
	if i := slices.IndexFunc(crosswalkMethods, func(method string) bool { return strings.Contains(x.id, method) }); i >= 0 {
		return i
	}
	return len(crosswalkMethods)
}

// isSlugOf reports whether text such as "local-authority" spells a geography.
func isSlugOf(slug, geography string) bool {
	return strings.EqualFold(strings.ReplaceAll(slug, "-", ""), geography)
}

// yearOf returns the year that a boundary release's id begins with, or 0.
func yearOf(release string) int {
	digits, _, _ := strings.Cut(release, "-")
	year, _ := strconv.Atoi(digits)
	return year
}

func yearsApart(release string, year int) int { return max(yearOf(release)-year, year-yearOf(release)) }
