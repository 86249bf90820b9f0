package api

import (
	"cmp"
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

// searchMeasure reports whether every word of a search is in the measure's names
// or members, and returns the members that hold a word that its names lack.
func searchMeasure(m *world.Measure, search string) (members []matchedMember, ok bool) {
	holds := func(word string, names ...string) bool {
		return strings.Contains(strings.ToLower(strings.Join(names, " ")), word)
	}
	for word := range strings.FieldsSeq(strings.ToLower(search)) {
		if holds(word, m.ID, m.Label) || holds(word, m.Aliases...) {
			continue
		}
		found := false
		for _, d := range m.Dimensions {
			for _, member := range narrow(d.Members, func(member world.Member) bool { return holds(word, member.Code, member.Label) }) {
				match := matchedMember{d.ID, member.Code, member.Label, dataHref(m) + "?" + memberQuery(map[string]string{d.ID: member.Code}).Encode()}
				if !slices.Contains(members, match) {
					members = append(members, match)
				}
				found = true
			}
		}
		if !found {
			return nil, false
		}
	}
	return members, true
}

func (c *Call) listMeasures() (*Reply, error) {
	filed, err := c.themeFilter()
	err = cmp.Or(err, c.needJSONExports())
	if err != nil {
		return nil, err
	}
	entries := []measureEntry{}
	for _, m := range world.SortedValues(c.world.Measures) {
		members, ok := searchMeasure(m, c.query.Get("q"))
		if ok && slices.ContainsFunc(m.Partitions, func(p *world.Partition) bool { return filed(c.world.Dataset(p.Dataset)) }) {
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
