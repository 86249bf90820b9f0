package table

import (
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	atlas "github.com/atlasgo/atlas-go"
)

// A conversion is a chain of crosswalks made into one. Following a further
// crosswalk gives a new conversion, and leaves the old as it was.
type conversion struct {
	at      atlas.BoundaryReleaseID // where it has led
	chain   []*crosswalk
	links   map[string][]link // by the code that it started from
	reasons map[string]string // by the same: why an area is lost
	unsure  map[string]bool   // the targets that may hold ground which no link leads to them

	// These are set by finish. The counts are of areas in the countries that matter.
	needs   map[string]int // by target: how many areas lead to it
	placed  int
	outside int // they lie in no target
	lost    int // it is not known where they go
}

// identity returns the conversion that leads each area to itself.
func identity(at atlas.BoundaryReleaseID, codes iter.Seq[string]) conversion {
	c := conversion{at: at, links: make(map[string][]link), reasons: make(map[string]string)}
	for code := range codes {
		c.links[code] = []link{{target: code, weight: 1}}
	}
	return c
}

// reached returns the set of codes that it has led to.
func (c conversion) reached() map[string]bool {
	codes := make(map[string]bool)
	for _, links := range c.links {
		for _, l := range links {
			codes[l.target] = true
		}
	}
	delete(codes, "")
	return codes
}

// mismatches compares the reached codes with a crosswalk's sources. It returns
// the countries of codes that the crosswalk lacks, and of sources that are not
// wholly reached.
func (c conversion) mismatches(x *crosswalk, reached map[string]bool) (lacking, unreached map[string]bool) {
	lacking = make(map[string]bool)
	for code := range reached {
		if x.links[code] == nil {
			lacking[countryOf(code)] = true
		}
	}
	unreached = make(map[string]bool)
	for code := range x.links {
		if !reached[code] || c.unsure[code] {
			unreached[countryOf(code)] = true
		}
	}
	return lacking, unreached
}

// hasOtherCodes reports whether a crosswalk seems to know some areas by other codes.
func (c conversion) hasOtherCodes(x *crosswalk, wanted countries) bool {
	lacking, unreached := c.mismatches(x, c.reached())
	for country := range lacking {
		if unreached[country] && (country == "" || wanted.mayOverlap(countries{country})) {
			return true
		}
	}
	return false
}

// cross follows a crosswalk. An area that it lacks lies outside its targets if
// it has nothing of that country, or if it is the publisher's list of members
// and every member is accounted for. Any other is lost.
func (c conversion) cross(x *crosswalk) conversion {
	reached := c.reached()
	lacking, unreached := c.mismatches(x, reached)
	covered := countriesOf(maps.Keys(x.links))
	listsMembers := x.rank() == published && !x.isRecoding()
	losesAreas := func(country string) bool {
		return lacking[country] && covered[country] && (unreached[country] || !listsMembers)
	}

	// The ground of a lost area is that of the unreached sources or, with none, may be anywhere.
	reachedCountries := countriesOf(maps.Keys(reached))
	next := c.move(x, func(source string) bool {
		country := countryOf(source)
		return !reachedCountries[country] || losesAreas(country) && (!reached[source] || !unreached[country])
	}, func(string) string { return "" })

	next.reasons = maps.Clone(c.reasons)
	for code, links := range c.links {
		for _, l := range links {
			if l.target != "" && x.links[l.target] == nil && losesAreas(countryOf(l.target)) {
				next.reasons[code] = lacks(x, l.target)
			}
		}
	}
	return next
}

func lacks(x *crosswalk, code string) string {
	return fmt.Sprintf("the crosswalk %q lacks the area %q", x.loaded[0], code)
}

// recode follows lists of changed codes. An area that one lacks keeps its code.
func (c conversion) recode(recodings []*crosswalk) conversion {
	seen := make(map[string]bool) // two lists may tell of the same change
	for _, x := range recodings {
		maps.Copy(seen, c.reached())
		before := c.unsure
		c = c.move(x, func(source string) bool { return !seen[source] }, func(code string) string { return code })
		maps.Copy(c.unsure, before)
	}
	return c
}

// move passes each link on through a crosswalk. The targets of a doubtful
// source become unsure, and otherwise says where a code that it lacks goes.
func (c conversion) move(
	x *crosswalk, isDoubtful func(source string) bool, otherwise func(code string) string,
) conversion {
	next := conversion{
		at:      x.to,
		chain:   append(slices.Clip(c.chain), x),
		links:   make(map[string][]link, len(c.links)),
		reasons: c.reasons,
		unsure:  make(map[string]bool),
	}
	for source, links := range x.links {
		if c.unsure[source] || isDoubtful(source) {
			for _, l := range links {
				next.unsure[l.target] = true
			}
		}
	}
	for code, links := range c.links {
		var onward []link
		for _, l := range links {
			steps := x.links[l.target]
			if steps == nil {
				steps = []link{{target: otherwise(l.target)}}
			}
			for _, step := range steps {
				if len(steps) == 1 {
					step.weight = 1
				}
				onward = addLink(onward, step.target, float64(l.weight*step.weight))
			}
		}
		if len(onward) == 1 { // the pieces of a split area may meet again
			onward[0].weight = 1
		}
		next.links[code] = onward
	}
	return next
}

func addLink(links []link, target string, weight float64) []link {
	if i := slices.IndexFunc(links, func(l link) bool { return l.target == target }); i >= 0 {
		links[i].weight += weight
		return links
	}
	return append(links, link{target: target, weight: weight})
}

// finish counts what the conversion does with the areas.
func (c *conversion) finish(wanted countries) {
	chain := strings.Join(c.ids(), ", then ")
	c.needs = make(map[string]int)
	for code, links := range c.links {
		isOutside := false
		for _, l := range links {
			if math.IsNaN(l.weight) && c.reasons[code] == "" {
				c.reasons[code] = fmt.Sprintf("the crosswalk %q splits the area %q and gives no weights", chain, code)
			}
			if l.target == "" {
				isOutside = true
			} else {
				c.needs[l.target]++
			}
		}
		switch {
		case !wanted.mayHold(code):
		case c.reasons[code] != "":
			c.lost++
		case isOutside:
			c.outside++
		default:
			c.placed++
		}
	}
}

func (c *conversion) last() *crosswalk { return c.chain[len(c.chain)-1] }

// estimates reports whether it splits areas, or moves them whole to where they mostly lie.
func (c *conversion) estimates() bool {
	return slices.ContainsFunc(c.chain, func(x *crosswalk) bool { return x.rank() >= estimated })
}

// ids lists the crosswalks that were read, in the order in which they apply.
func (c *conversion) ids() (ids []string) {
	for _, x := range c.chain {
		ids = append(ids, x.loaded...)
	}
	return ids
}
