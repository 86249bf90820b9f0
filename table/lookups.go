package table

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	atlas "github.com/atlasgo/atlas-go"
)

// lookups is the index of lookups.
type lookups []atlas.Lookup

var areasID = regexp.MustCompile(`^areas-([^-]+)-(.+)$`)

// A release is the lookup of one boundary release's areas.
type release struct {
	atlas.Lookup
	geography, id string
}

func (l lookups) releases() (all []release) {
	for _, lookup := range l {
		if m := areasID.FindStringSubmatch(lookup.ID); m != nil {
			all = append(all, release{Lookup: lookup, geography: m[1], id: m[2]})
		}
	}
	return all
}

// release returns the one that is likeliest to have the codes of a year, which
// with 0 is the newest. Of a year's several it is the largest, and then the last.
func (l lookups) release(geography string, year int) (best release) {
	year = cmp.Or(year, 9999)
	for _, r := range l.releases() {
		nearer := yearsApart(best.id, year) - yearsApart(r.id, year)
		isBetter := cmp.Or(nearer, r.RowCount-best.RowCount, cmp.Compare(r.id, best.id)) > 0
		if r.geography == geography && (best.id == "" || isBetter) {
			best = r
		}
	}
	return best
}

// areaCount returns the number of areas in a boundary release, or 0 if it is not listed.
func (l lookups) areaCount(id atlas.BoundaryReleaseID) int {
	for _, r := range l.releases() {
		if r.geography == id.Geography && r.id == id.BoundaryRelease {
			return r.RowCount
		}
	}
	return 0
}

// yearOf returns the year that a boundary release's id begins with, or 0.
func yearOf(release string) int {
	digits, _, _ := strings.Cut(release, "-")
	year, _ := strconv.Atoi(digits)
	return year
}

func yearsApart(release string, year int) int { return max(yearOf(release)-year, year-yearOf(release)) }
