package world

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// NamedLocation stands for the geography of a named location.
const NamedLocation = "named-location"

// searchOrder is the order in which the service offers places that match equally well.
var searchOrder = []string{
	nation, englishRegion, NamedLocation, upperTier, LocalAuthority, Constituency, "communitySafetyPartnership",
	"itl1", "itl2", "itl3", Ward, msoa, LSOA, dataZone, "superOutputArea",
}

// CompareGeographies puts geographies in the order of a search, with any unknown one last.
func CompareGeographies(a, b string) int {
	return cmp.Compare(uint(slices.Index(searchOrder, a)), uint(slices.Index(searchOrder, b)))
}

// LargestFirst returns the geographies in the order that a search offers their areas.
func (w *World) LargestFirst() []*Geography {
	order := func(a, b *Geography) int { return CompareGeographies(a.ID, b.ID) }
	return slices.SortedStableFunc(slices.Values(w.Geographies), order)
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
// with it. It returns each area once, as the newest release that matches has it.
func (w *World) Search(text string, prefixes bool) (found []NameMatch) {
	seen := map[AreaRef]bool{}
	collect := func(search func(*Release) []NameMatch) {
		for _, r := range w.Releases() {
			for _, m := range search(r) {
				if ref := (AreaRef{Geography: m.Geography, Code: m.Code}); !seen[ref] {
					seen[ref] = true
					found = append(found, m)
				}
			}
		}
	}
	collect(func(r *Release) []NameMatch { return r.Search(text) })
	if prefixes && !codeOrReference.MatchString(text) {
		folded := Fold(text)
		collect(func(r *Release) []NameMatch { return r.beginning(folded) })
	}
	return found
}
