package api

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

type seriesEntry struct {
	seriesRef
	Unit    string        `json:"unit,omitempty"` // where it is not the measure's
	Sources []sourceEntry `json:"sources"`
}

type measureEntry struct {
	measureBody
	filing
	Description    string            `json:"description"`
	Dimensions     []world.Dimension `json:"dimensions"`
	Defaults       map[string]string `json:"defaults,omitempty"`
	Series         []seriesEntry     `json:"series"`
	MatchedMembers []matchedMember   `json:"matchedMembers,omitempty"`
}

type matchedMember struct {
	Dimension string `json:"dimension"`
	Member    string `json:"member"`
	Label     string `json:"label"`
	Href      string `json:"href"`
}

func (c *Call) measureEntryOf(m *world.Measure) measureEntry {
	e := measureEntry{
		measureBody: describeMeasure(m, m.Partitions), filing: filingOf(c.world.Dataset(m.Partitions[0].Dataset)),
		Description: m.Description, Dimensions: m.Dimensions, Defaults: m.Defaults,
	}
	for _, s := range m.Series() {
		entry := seriesEntry{seriesRef: seriesRefOf(s), Sources: describeMeasure(m, s).Sources}
		if s[0].Unit != m.Unit {
			entry.Unit = s[0].Unit
		}
		e.Series = append(e.Series, entry)
	}
	return e
}

// searchWords splits text into whole words, with a plural made singular.
func searchWords(text ...string) []string {
	const shortestPlural = 4 // so that "gas" stays
	return each(strings.Fields(world.Fold(strings.Join(text, " "))), func(word string) string {
		if len(word) < shortestPlural || strings.HasSuffix(word, "ss") {
			return word
		}
		return strings.TrimSuffix(word, "s")
	})
}

// searchMeasure reports whether each word names the measure, one of its datasets or some of its members.
func searchMeasure(m *world.Measure, words []string) (members []matchedMember, ok bool) {
	datasets := each(m.Partitions, func(p *world.Partition) string { return p.Dataset })
	own := searchWords(slices.Concat([]string{m.ID, m.Label}, m.Aliases, datasets)...)
	for _, word := range words {
		if slices.Contains(own, word) {
			continue
		}
		found := membersCalled(m, word)
		if found == nil {
			return nil, false
		}
		members = append(members, narrow(found, func(match matchedMember) bool {
			return !slices.Contains(members, match)
		})...)
	}
	return members, true
}

func membersCalled(m *world.Measure, word string) (found []matchedMember) {
	for _, d := range m.Dimensions {
		for _, member := range d.Members {
			if slices.Contains(searchWords(member.Code, member.Label), word) {
				href := dataHref(m) + "?" + memberQuery(map[string]string{d.ID: member.Code}).Encode()
				found = append(found, matchedMember{
					Dimension: d.ID, Member: member.Code, Label: member.Label, Href: href,
				})
			}
		}
	}
	return found
}

// searchRank is 0 for a measure that the words name, and then grows with the words of its label that they leave over.
func searchRank(m *world.Measure, words []string) int {
	named := func(name string) bool { return slices.Equal(searchWords(name), words) }
	label := searchWords(m.Label)
	switch {
	case len(words) == 0 || named(m.ID) || slices.ContainsFunc(m.Aliases, named):
		return 0
	case slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(label, word) }):
		return math.MaxInt
	}
	return len(label)
}

func (c *Call) listMeasures() (*Reply, error) {
	filed, err := c.themeFilter()
	err = cmp.Or(err, c.needJSONExports())
	if err != nil {
		return nil, err
	}
	entries := []measureEntry{}
	measures, words := world.SortedValues(c.world.Measures), searchWords(c.query.Get("q"))
	slices.SortStableFunc(measures, func(a, b *world.Measure) int {
		return cmp.Compare(searchRank(a, words), searchRank(b, words))
	})
	for _, m := range measures {
		members, ok := searchMeasure(m, words)
		if ok && slices.ContainsFunc(m.Partitions, func(p *world.Partition) bool {
			return filed(c.world.Dataset(p.Dataset))
		}) {
			entry := c.measureEntryOf(m)
			entry.MatchedMembers = members
			entries = append(entries, entry)
		}
	}
	return c.ok(entries)
}

func (c *Call) findMeasure(id string) (*world.Measure, error) {
	m := c.world.FindMeasure(id)
	if m == nil {
		return nil, cmp.Or(c.needJSONExports(), error(notFound("There is no measure %q.", id)))
	}
	return m, nil
}

func (c *Call) getMeasure() (*Reply, error) {
	m, err := c.findMeasure(c.vars["measure"])
	if err != nil {
		return nil, err
	}
	return c.ok(c.measureEntryOf(m))
}
