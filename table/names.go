package table

import atlas "github.com/atlasgo/atlas-go"

// NamesLookup returns the lookup from which a table takes the names of a
// geography's areas, if there is one.
func NamesLookup(index []atlas.Lookup, g atlas.SourceGeography) (atlas.Lookup, bool) {
	r := lookups(index).release(g.Type, g.CodeYear)
	return r.Lookup, r.id != ""
}
