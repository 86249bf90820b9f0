package api

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// dimensionParameter returns x from a name of the form dimensions[x].
func dimensionParameter(name string) (string, bool) {
	id, opened := strings.CutPrefix(name, "dimensions[")
	id, closed := strings.CutSuffix(id, "]")
	return id, opened && closed
}

// members returns the members of d that the query asks for, or nil if it is silent.
func (c *Call) members(d world.Dimension) []string {
	return append(c.list(d.ID), c.list("dimensions["+d.ID+"]")...)
}

func seriesRefs(all []world.Series) (refs []seriesRef) {
	for _, s := range all {
		refs = append(refs, seriesRefOf(s))
	}
	return refs
}

type chosenMember struct {
	Member    string `json:"member"`
	Label     string `json:"label"`
	Defaulted bool   `json:"defaulted,omitempty"`
}

// narrow returns the items that keep accepts.
func narrow[S ~[]T, T any](items S, keep func(T) bool) (kept S) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// prefer is narrow, but returns all the items rather than none.
func prefer[S ~[]T, T any](items S, keep func(T) bool) S {
	if kept := narrow(items, keep); len(kept) > 0 {
		return kept
	}
	return items
}

// checkDimensions refuses a filter on a dimension or a member that m lacks.
func (c *Call) checkDimensions(m *world.Measure) error {
	known := []string{}
	for _, d := range m.Dimensions {
		known = append(known, d.ID)
	}
	for _, name := range world.SortedKeys(c.query) {
		if id, ok := dimensionParameter(name); ok && !slices.Contains(known, id) {
			p := invalidQuery("%s has no dimension %q.", m.ID, id).WithCode("unknown_dimension")
			p.Dimensions = known
			return p
		}
	}
	for _, d := range m.Dimensions {
		for _, member := range c.members(d) {
			if member != "*" && !slices.Contains(d.Codes(), member) {
				p := invalidQuery("%s has no member %q.", d.ID, member).WithCode("unknown_dimension_member")
				p.Dimension = d.ID
				p.Members = d.Codes()
				return p
			}
		}
	}
	return nil
}

// filteredSeries returns the series of a measure that the query's filters allow, before any default.
func (c *Call) filteredSeries(id string) ([]world.Series, error) {
	m, err := c.findMeasure(id)
	if err != nil {
		return nil, err
	}
	if err := c.checkDimensions(m); err != nil {
		return nil, err
	}
	found := m.Series()
	if id != m.ID {
		found = prefer(found, func(s world.Series) bool { return s[0].SeriesID == id })
	}
	for _, d := range m.Dimensions {
		if wanted := c.members(d); wanted != nil {
			found = narrow(found, func(s world.Series) bool {
				member, has := s[0].Members[d.ID]
				return has && (slices.Contains(wanted, "*") || slices.Contains(wanted, member))
			})
		}
	}
	if dataset := c.query.Get("datasetId"); dataset != "" {
		found = narrow(found, func(s world.Series) bool {
			return slices.ContainsFunc(s, func(p *world.Partition) bool { return p.Dataset == dataset })
		})
	}
	if len(found) == 0 {
		return nil, noMatchingSeries(m)
	}
	return found, nil
}

// matchingSeries returns the series that a query means: one, or the parts of one breakdown.
// A measure's dimensions may be alternatives, so a series need not have them all.
func (c *Call) matchingSeries(id string) ([]world.Series, error) {
	found, err := c.filteredSeries(id)
	if err != nil {
		return nil, err
	}
	m := found[0][0].Measure
	for _, d := range m.Dimensions {
		if d.Total != "" && c.members(d) == nil {
			found = prefer(found, func(s world.Series) bool { return cmp.Or(s[0].Members[d.ID], d.Total) == d.Total })
		}
	}
	dataset := found[0][0].Dataset
	if len(found) > 1 && slices.ContainsFunc(slices.Concat(found...), func(p *world.Partition) bool {
		return p.Dataset != dataset
	}) {
		geographies := c.impliedGeographies()
		found = prefer(found, func(s world.Series) bool {
			return slices.ContainsFunc(s, func(p *world.Partition) bool {
				return slices.Contains(geographies, p.Geography.Type)
			})
		})
	}
	if !oneBreakdown(found) && len(m.Defaults) > 0 {
		found = prefer(found, func(s world.Series) bool { return maps.Equal(s[0].Members, m.Defaults) })
	}
	if !oneBreakdown(found) {
		return nil, ambiguousMeasure(found)
	}
	if len(found) == 1 && c.standsInForTotal(id, found[0][0]) {
		return nil, noMatchingSeries(m)
	}
	return found, nil
}

// standsInForTotal reports whether a query that means a total was left with only
// a part of it, as happens in a mirror of some exports.
func (c *Call) standsInForTotal(id string, p *world.Partition) bool {
	m := p.Measure
	return (id == m.ID || id != p.SeriesID) && slices.ContainsFunc(m.Dimensions, func(d world.Dimension) bool {
		member, has := p.Members[d.ID]
		return has && c.members(d) == nil && (d.Total != "" || len(m.Defaults) > 0) && member != d.Total &&
			member != m.Defaults[d.ID]
	})
}

func noMatchingSeries(m *world.Measure) *Problem {
	p := notFound("%s is not published for that mix of members and dataset.", m.ID).WithCode("no_matching_series")
	p.Choices = seriesRefs(m.Series())
	return p
}

// impliedGeographies returns the query's geography, or else those that its place might be in.
func (c *Call) impliedGeographies() (geographies []string) {
	place := strings.TrimSpace(c.query.Get("place"))
	geography, _, isReference := strings.Cut(place, "/")
	switch {
	case c.query.Get("geography") != "":
		return []string{c.query.Get("geography")}
	case isReference:
		return []string{geography}
	case place != "":
		for _, found := range c.searchAreas(place) {
			geographies = append(geographies, found.Geography)
		}
	}
	return geographies
}

// oneBreakdown reports whether series differ only in their members.
func oneBreakdown(all []world.Series) bool {
	first := all[0][0]
	return !slices.ContainsFunc(all, func(s world.Series) bool {
		return s[0].SeriesDataset != first.SeriesDataset ||
			!slices.Equal(world.SortedKeys(s[0].Members), world.SortedKeys(first.Members))
	})
}

func ambiguousMeasure(choices []world.Series) *Problem {
	p := NewProblem(http.StatusConflict, "Ambiguous Measure", "Several series fit; choose one.").
		WithCode("ambiguous_dimension")
	p.Choices = seriesRefs(choices)
	return p
}

// oneSeries returns the only series of a measure that the query means.
func (c *Call) oneSeries(id string) (world.Series, error) {
	found, err := c.matchingSeries(id)
	if err != nil {
		return nil, err
	}
	if len(found) > 1 {
		return nil, ambiguousMeasure(found)
	}
	return found[0], nil
}

// chosenMembers describes a series' members, and says which the query left open.
func (c *Call) chosenMembers(s world.Series) map[string]chosenMember {
	chosen := map[string]chosenMember{}
	for _, d := range s[0].Measure.Dimensions {
		for _, member := range d.Members {
			if member.Code == s[0].Members[d.ID] {
				chosen[d.ID] = chosenMember{Member: member.Code, Label: member.Label, Defaulted: c.members(d) == nil}
			}
		}
	}
	return chosen
}

// namedSeries returns one series for each value of the measure parameter. A filter
// or a datasetId applies to those of the measures that have it, and some must.
func (c *Call) namedSeries() (all []world.Series, err error) {
	ids := c.list("measure")
	var measures []*world.Measure
	for _, id := range ids {
		m, err := c.findMeasure(id)
		if err != nil {
			return nil, err
		}
		measures = append(measures, m)
	}
	takes := func(m *world.Measure, name string) bool {
		if name == "datasetId" {
			return slices.ContainsFunc(m.Partitions, func(p *world.Partition) bool {
				return p.Dataset == c.query.Get(name)
			})
		}
		dimension, _ := dimensionParameter(name)
		return slices.ContainsFunc(m.Dimensions, func(d world.Dimension) bool { return d.ID == dimension })
	}
	for i, m := range measures {
		own := *c
		own.query = maps.Clone(c.query)
		maps.DeleteFunc(own.query, func(name string, _ []string) bool {
			return !takes(m, name) && slices.ContainsFunc(measures, func(other *world.Measure) bool {
				return takes(other, name)
			})
		})
		s, err := own.oneSeries(ids[i])
		if err != nil {
			return nil, err
		}
		all = append(all, s)
	}
	return all, nil
}
