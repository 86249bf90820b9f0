package world

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// LargestFirst returns the geographies in the order that a search offers their areas.
func (w *World) LargestFirst() []*Geography {
	order := []string{
		LocalAuthority, Constituency, "communitySafetyPartnership", "itl1", "itl2", "itl3",
		Ward, "msoa", LSOA, "dataZone", "superOutputArea",
	}
	rank := func(g *Geography) uint { return uint(slices.Index(order, g.ID)) } // any other comes last
	return slices.SortedStableFunc(slices.Values(w.Geographies), func(a, b *Geography) int { return cmp.Compare(rank(a), rank(b)) })
}

var codeOrReference = regexp.MustCompile(`^([a-zA-Z0-9]+/[A-Za-z0-9-]+|[A-Za-z][0-9]{8})$`)

// Search returns the areas that have some text as their code, geography/code or name.
func (r *Release) Search(text string) []NameMatch {
	if a := r.Find(strings.ToUpper(strings.TrimPrefix(text, r.Geography.ID+"/"))); a != nil {
		return []NameMatch{{a, a.Code, ExactName}}
	}
	if codeOrReference.MatchString(text) {
		return nil // without indexing the names
	}
	return r.Named(Fold(text))
}

// Search looks for text in every release, and then, if asked, for names that begin
// with it. It returns each area once: larger kinds first, and current areas before old ones.
func (w *World) Search(text string, prefixes bool) (found []NameMatch) {
	seen := map[AreaRef]bool{}
	collect := func(search func(*Release) []NameMatch) {
		for _, g := range w.LargestFirst() {
			for _, r := range g.Releases {
				for _, m := range search(r) {
					if ref := (AreaRef{g.ID, m.Code}); !seen[ref] {
						seen[ref], found = true, append(found, m)
					}
				}
			}
		}
	}
	collect(func(r *Release) []NameMatch { return r.Search(text) })
	if prefixes && !codeOrReference.MatchString(text) {
		collect(func(r *Release) []NameMatch { return r.beginning(Fold(text)) })
	}
	return found
}
