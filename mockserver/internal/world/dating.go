package world

import (
	"cmp"
	"slices"
)

// Month returns the release's date as YYYY-MM. One with only a year counts from January.
func (r *Release) Month() string { return (r.Date() + "-01")[:len("2006-01")] }

// Covers reports whether the release covers a country. Every release covers "".
func (r *Release) Covers(country string) bool {
	return country == "" || slices.Contains(r.Countries, country)
}

// Current returns the newest releases that cover a country and are dated on or
// before a month. Several tie if they have the same date. With no country given,
// those that cover fewer are set aside.
func (g *Geography) Current(month, country string) (tied, setAside []*Release) {
	for _, r := range g.Releases {
		if r.Covers(country) && r.Month() <= month && (tied == nil || r.Month() == tied[0].Month()) {
			tied = append(tied, r)
		}
	}
	if country != "" || len(tied) < 2 {
		return tied, nil
	}
	slices.SortStableFunc(tied, func(a, b *Release) int { return cmp.Compare(len(b.Countries), len(a.Countries)) })
	if i := slices.IndexFunc(tied, func(r *Release) bool { return len(r.Countries) < len(tied[0].Countries) }); i >= 0 {
		return tied[:i], tied[i:]
	}
	return tied, nil
}

// Newest returns the releases that might be the newest: those that tie for the
// last month, and those whose ids have no month.
func (g *Geography) Newest() []*Release {
	dated := &Geography{}
	var undated []*Release
	for _, r := range g.Releases {
		if r.Date() == r.Month() {
			dated.Releases = append(dated.Releases, r)
		} else {
			undated = append(undated, r)
		}
	}
	tied, _ := dated.Current("9999-12", "")
	return append(tied, undated...)
}

// Holding returns the releases that have a code, newest first.
func (g *Geography) Holding(code string) (releases []*Release) {
	for _, r := range g.Releases {
		if r.Find(code) != nil {
			releases = append(releases, r)
		}
	}
	return releases
}

// Absence says why the release lacks a code, and returns the releases of its
// geography that have it, oldest first.
func (r *Release) Absence(code string) (absence string, holders []*Release) {
	holders = r.Geography.Holding(code)
	slices.Reverse(holders)
	switch {
	case holders == nil:
		return "unknown", nil
	case holders[len(holders)-1].Month() < r.Month():
		return "superseded", holders
	case holders[0].Month() > r.Month():
		return "not-yet-current", holders
	}
	return "absent-from-release", holders
}
