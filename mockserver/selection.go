package mockserver

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// dimensionParameter returns x from a name of the form dimensions[x].
func dimensionParameter(name string) (string, bool) {
	id, opened := strings.CutPrefix(name, "dimensions[")
	id, closed := strings.CutSuffix(id, "]")
	return id, opened && closed
}

// members returns the members of d that the query asks for, or nil if it is silent.
func (c *call) members(d Dimension) []string {
	return append(c.list(d.ID), c.list("dimensions["+d.ID+"]")...)
}

// matchingSeries returns the series of the path's measure that the filters allow: at least one.
func (c *call) matchingSeries() ([]series, error) {
	m, err := c.measure()
	if err != nil {
		return nil, err
	}
	known := []string{}
	for _, d := range m.dimensions {
		known = append(known, d.ID)
	}
	for _, name := range sortedKeys(c.query) {
		if id, ok := dimensionParameter(name); ok && !slices.Contains(known, id) {
			p := invalidQuery("%s has no dimension %q.", m.id, id).withCode("unknown_dimension")
			p.Dimensions = known
			return nil, p
		}
	}

	matching := m.series()
	for _, d := range m.dimensions {
		wanted := c.members(d)
		for _, member := range wanted {
			if member != "*" && !slices.Contains(d.Members, member) {
				p := invalidQuery("%s has no member %q.", d.ID, member).withCode("unknown_dimension_member")
				p.Dimension, p.Members = d.ID, d.Members
				return nil, p
			}
		}
		if wanted == nil {
			wanted = []string{cmp.Or(d.Total, "*")}
		}
		if !slices.Contains(wanted, "*") {
			matching = slices.DeleteFunc(matching, func(s series) bool { return !slices.Contains(wanted, s[0].members[d.ID]) })
		}
	}
	if len(matching) == 0 {
		p := notFound("That mix of members is not published.").withCode("no_matching_series")
		p.Choices = seriesRefs(m.series())
		return nil, p
	}
	return matching, nil
}

func seriesRefs(all []series) (refs []seriesRef) {
	for _, s := range all {
		refs = append(refs, s.ref())
	}
	return refs
}

func (c *call) oneSeries() (series, error) {
	matching, err := c.matchingSeries()
	if err != nil {
		return nil, err
	}
	if len(matching) > 1 {
		p := newProblem(http.StatusConflict, "Ambiguous Dimension", "Several series fit; choose one.").withCode("ambiguous_dimension")
		p.Choices = seriesRefs(matching)
		return nil, p
	}
	return matching[0], nil
}

// A selection is the partition that a query picks, and what was assumed in picking it.
type selection struct {
	*partition
	series  series
	all     [][]Record // by period
	assumed assumptions
}

// assumptions stand at the top of any answer about one series.
type assumptions struct {
	Defaults   map[string]any          `json:"defaults,omitempty"` // strings and numbers
	Dimensions map[string]chosenMember `json:"dimensions"`
}

type chosenMember struct {
	Member    string `json:"member"`
	Label     string `json:"label"`
	Defaulted bool   `json:"defaulted,omitempty"`
}

// selectPartition narrows a series by the query's geography, code year and dataset.
// The hint is the geography to use if the query names none.
func (c *call) selectPartition(s series, hint string) (*selection, error) {
	geography, year, dataset := cmp.Or(c.query.Get("geography"), hint), c.query.Get("codeYear"), c.query.Get("datasetId")
	fits := slices.DeleteFunc(slices.Clone(s), func(p *partition) bool {
		return cmp.Or(geography, p.geography.Type) != p.geography.Type || cmp.Or(dataset, p.dataset) != p.dataset ||
			(year != "" && year != strconv.Itoa(p.geography.CodeYear))
	})
	if len(fits) == 0 {
		return nil, invalidQuery("%s has no such source. It has %s.", s[0].measure.id, s.sources())
	}
	if slices.ContainsFunc(fits, func(p *partition) bool { return p.geography.Type != fits[0].geography.Type }) {
		return nil, invalidQuery("geography is required, since %s has %s.", s[0].measure.id, s.sources())
	}
	lacksPeriod := func(p *partition) bool { return !slices.Contains(p.periods, c.query.Get("period")) }
	if withPeriod := slices.DeleteFunc(slices.Clone(fits), lacksPeriod); len(withPeriod) > 0 {
		fits = withPeriod
	}
	p := slices.MaxFunc(fits, func(a, b *partition) int { return cmp.Compare(a.geography.CodeYear, b.geography.CodeYear) })
	if slices.ContainsFunc(fits, func(other *partition) bool { return other != p && other.geography == p.geography }) {
		return nil, invalidQuery("%s has several sources on %s. Download one of their exports instead.", p.measure.id, series{p}.sources())
	}

	rows, err := p.rows()
	if err != nil {
		return nil, err
	}
	sel := &selection{p, s, rows, assumptions{map[string]any{}, c.chosenMembers(s)}}
	if year == "" {
		sel.assumed.Defaults["codeYear"] = p.geography.CodeYear
	}
	for id, chosen := range sel.assumed.Dimensions {
		if chosen.Defaulted {
			sel.assumed.Defaults[id] = chosen.Member
		}
	}
	return sel, nil
}

func (c *call) chosenMembers(s series) map[string]chosenMember {
	chosen := map[string]chosenMember{}
	for _, d := range s[0].measure.dimensions {
		member := s[0].members[d.ID]
		chosen[d.ID] = chosenMember{member, member, c.members(d) == nil}
	}
	return chosen
}

func (s series) sources() string {
	var names []string
	for _, p := range s {
		names = append(names, fmt.Sprintf("geography=%s&codeYear=%d", p.geography.Type, p.geography.CodeYear))
	}
	return strings.Join(names, ", ")
}

// period returns the period that the query names, or else the latest, with its records.
func (s *selection) period(c *call) (string, []Record, error) {
	period := c.query.Get("period")
	if period == "" && len(s.periods) > 0 {
		period = s.periods[len(s.periods)-1]
		s.assumed.Defaults["period"] = period
	}
	i := slices.Index(s.periods, period)
	if i < 0 {
		return "", nil, invalidQuery("This source has no period %q. It has %s.", period, strings.Join(s.periods, ", "))
	}
	return period, s.all[i], nil
}

// dataHead is what the answers of the data routes have in common.
type dataHead struct {
	assumptions
	Measure         dataMeasure     `json:"measure"`
	Source          sourceEntry     `json:"source"`
	Period          string          `json:"period,omitempty"`
	SourceGeography sourceGeography `json:"sourceGeography"`
	Provenance      provenance      `json:"provenance"`
}

type statusNote struct {
	Status string `json:"status"`
	Note   string `json:"note"`
}

type provenance struct {
	AtlasRelease link `json:"atlasRelease"`
	Measure      link `json:"measure"`
	Geography    struct {
		Source sourceGeography `json:"source"`
		Match  statusNote      `json:"match"`
	} `json:"geography"`
	Transformation statusNote `json:"transformation"`
	Source         struct {
		Dataset      link `json:"dataset"`
		Observations struct {
			Artifact    string   `json:"artifact"`
			ContentHash string   `json:"contentHash"`
			Period      string   `json:"period,omitempty"`
			Periods     []string `json:"periods,omitempty"`
		} `json:"observations"`
	} `json:"source"`
}

// head describes one period of the selection, or all of them if period is "".
func (s *selection) head(c *call, period string) dataHead {
	var p provenance
	p.AtlasRelease, p.Measure = link{c.catalogue.release, "/v1/atlas-release"}, link{s.measure.id, s.measure.href()}
	p.Geography.Source, p.Geography.Match = s.geography, statusNote{"no-boundary-release-selected", mockNote}
	if c.query.Has("release") {
		p.Geography.Match.Status = "caller-selected-code-join"
	}
	p.Transformation = statusNote{"not-applied", mockNote}
	p.Source.Dataset = link{s.dataset, "/v1/datasets/" + s.dataset}
	file := &p.Source.Observations
	file.Artifact, file.ContentHash, file.Period = s.exportID, s.export.files["json"]().contentHash, period
	if period == "" {
		file.Periods = s.periods
	}
	return dataHead{s.assumed, s.measure.describe(s.series), s.source(), period, s.geography, p}
}
