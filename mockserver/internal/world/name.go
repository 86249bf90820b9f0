package world

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Fold reduces a name to lower-case words without accents or punctuation, so
// that "Ynys Môn" is "ynys mon" and "King's Lynn & Hove" is "kings lynn and hove".
func Fold(name string) string {
	letters := strings.Map(func(r rune) rune {
		switch r = unicode.ToLower(r); {
		case 'a' <= r && r <= 'z', '0' <= r && r <= '9':
			return r
		case r == '\'', r == '’', r > unicode.MaxASCII && unicode.Is(unicode.Mn, r):
			return -1
		}
		return ' '
	}, strings.ReplaceAll(norm.NFKD.String(name), "&", " and "))
	return strings.Join(strings.Fields(letters), " ")
}

var title = regexp.MustCompile(`\b(city|county|(royal )?borough) of\b`)

// withoutTitle removes words such as "city of" from a folded name.
func withoutTitle(folded string) string {
	if !strings.Contains(folded, " of") {
		return folded
	}
	return cmp.Or(Fold(title.ReplaceAllString(folded, " ")), folded)
}

// A Likeness is how text matches an area's names. The best comes first.
type Likeness int

// The likenesses.
const (
	ExactName Likeness = iota
	ExactAlias
	WithoutTitle
	Prefix
)

// A NameMatch is an area that some text names.
type NameMatch struct {
	*Area
	Label    string // the name or alias that matched
	Likeness Likeness
}

// names indexes a release's areas by their folded names.
type names struct {
	matches map[string][]NameMatch // in code order; an area may have several
	all     []string               // the keys, which are quicker to scan in a list
}

func (n *names) add(folded string, m NameMatch) {
	if folded == "" {
		return
	}
	known := n.matches[folded]
	if known == nil {
		n.all = append(n.all, folded)
	}
	n.matches[folded] = append(known, m)
}

func (r *Release) names() names {
	r.lazy.namesOnce.Do(func() {
		index := names{matches: make(map[string][]NameMatch, len(r.Areas()))}
		add := func(a *Area, label string, likeness Likeness) {
			folded := Fold(label)
			index.add(folded, NameMatch{Area: a, Label: label, Likeness: likeness})
			if bare := withoutTitle(folded); bare != folded {
				index.add(bare, NameMatch{Area: a, Label: label, Likeness: WithoutTitle})
			}
		}
		for _, a := range r.Areas() {
			add(a, a.Name, ExactName)
			for _, alias := range a.Aliases {
				add(a, alias, ExactAlias)
			}
		}
		r.lazy.names = index
	})
	return r.lazy.names
}

// Named returns the areas that a folded name means, best first. A title may be left
// out, but as on the service it cannot move: "city of bristol" misses "Bristol, City of".
func (r *Release) Named(folded string) []NameMatch {
	return bestOf(slices.Clone(r.names().matches[folded]))
}

// beginning returns the areas with a name that begins with some folded text, in code order.
func (r *Release) beginning(folded string) (found []NameMatch) {
	index := r.names()
	for _, name := range index.all {
		if !strings.HasPrefix(name, folded) {
			continue
		}
		for _, m := range index.matches[name] {
			m.Likeness = Prefix
			found = append(found, m)
		}
	}
	return bestOf(found)
}

// bestOf keeps the best match of each area, and sorts them by likeness and code.
func bestOf(matches []NameMatch) []NameMatch {
	slices.SortFunc(matches, func(a, b NameMatch) int {
		return cmp.Or(cmp.Compare(a.Code, b.Code), cmp.Compare(a.Likeness, b.Likeness), cmp.Compare(a.rank(), b.rank()))
	})
	matches = slices.CompactFunc(matches, func(a, b NameMatch) bool { return a.Area == b.Area })
	slices.SortStableFunc(matches, func(a, b NameMatch) int { return cmp.Compare(a.Likeness, b.Likeness) })
	return matches
}

// rank puts an area's own name, which is -1, before its aliases.
func (m NameMatch) rank() int { return slices.Index(m.Aliases, m.Label) }
