package api

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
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

// matchingSeries returns the series of the path's measure that the filters allow: at least one.
func (c *Call) matchingSeries() ([]world.Series, error) {
	m, err := c.measure()
	if err != nil {
		return nil, err
	}
	known := []string{}
	for _, d := range m.Dimensions {
		known = append(known, d.ID)
	}
	for _, name := range world.SortedKeys(c.query) {
		if id, ok := dimensionParameter(name); ok && !slices.Contains(known, id) {
			p := invalidQuery("%s has no dimension %q.", m.ID, id).WithCode("unknown_dimension")
			p.Dimensions = known
			return nil, p
		}
	}

	matching := m.Series()
	for _, d := range m.Dimensions {
		wanted := c.members(d)
		for _, member := range wanted {
			if member != "*" && !slices.Contains(d.Members, member) {
				p := invalidQuery("%s has no member %q.", d.ID, member).WithCode("unknown_dimension_member")
				p.Dimension, p.Members = d.ID, d.Members
				return nil, p
			}
		}
		if wanted == nil {
			wanted = []string{cmp.Or(d.Total, "*")}
		}
		if !slices.Contains(wanted, "*") {
			matching = slices.DeleteFunc(matching, func(s world.Series) bool { return !slices.Contains(wanted, s[0].Members[d.ID]) })
		}
	}
	if len(matching) == 0 {
		p := notFound("That mix of members is not published.").WithCode("no_matching_series")
		p.Choices = seriesRefs(m.Series())
		return nil, p
	}
	return matching, nil
}

func seriesRefs(all []world.Series) (refs []seriesRef) {
	for _, s := range all {
		refs = append(refs, seriesRefOf(s))
	}
	return refs
}

func (c *Call) oneSeries() (world.Series, error) {
	matching, err := c.matchingSeries()
	if err != nil {
		return nil, err
	}
	if len(matching) > 1 {
		p := NewProblem(http.StatusConflict, "Ambiguous Dimension", "Several series fit; choose one.").WithCode("ambiguous_dimension")
		p.Choices = seriesRefs(matching)
		return nil, p
	}
	return matching[0], nil
}

// A selection is the partition that a query picks, and what was assumed in picking it.
type selection struct {
	*world.Partition
	series  world.Series
	all     [][]world.Record // by period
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
func (c *Call) selectPartition(s world.Series, hint string) (*selection, error) {
	geography, year, dataset := cmp.Or(c.query.Get("geography"), hint), c.query.Get("codeYear"), c.query.Get("datasetId")
	fits := slices.DeleteFunc(slices.Clone(s), func(p *world.Partition) bool {
		return cmp.Or(geography, p.Geography.Type) != p.Geography.Type || cmp.Or(dataset, p.Dataset) != p.Dataset ||
			(year != "" && year != strconv.Itoa(p.Geography.CodeYear))
	})
	if len(fits) == 0 {
		return nil, invalidQuery("%s has no such source. It has %s.", s[0].Measure.ID, sourceQueries(s))
	}
	if slices.ContainsFunc(fits, func(p *world.Partition) bool { return p.Geography.Type != fits[0].Geography.Type }) {
		return nil, invalidQuery("geography is required, since %s has %s.", s[0].Measure.ID, sourceQueries(s))
	}
	lacksPeriod := func(p *world.Partition) bool { return !slices.Contains(p.Periods, c.query.Get("period")) }
	if withPeriod := slices.DeleteFunc(slices.Clone(fits), lacksPeriod); len(withPeriod) > 0 {
		fits = withPeriod
	}
	p := slices.MaxFunc(fits, func(a, b *world.Partition) int { return cmp.Compare(a.Geography.CodeYear, b.Geography.CodeYear) })
	if slices.ContainsFunc(fits, func(other *world.Partition) bool { return other != p && other.Geography == p.Geography }) {
		return nil, invalidQuery("%s has several sources on %s. Download one of their exports instead.", p.Measure.ID, sourceQueries(world.Series{p}))
	}

	rows, err := p.Rows()
	if err != nil {
		return nil, err
	}
	sel := &selection{p, s, rows, assumptions{map[string]any{}, c.chosenMembers(s)}}
	if year == "" {
		sel.assumed.Defaults["codeYear"] = p.Geography.CodeYear
	}
	for id, chosen := range sel.assumed.Dimensions {
		if chosen.Defaulted {
			sel.assumed.Defaults[id] = chosen.Member
		}
	}
	return sel, nil
}

func (c *Call) chosenMembers(s world.Series) map[string]chosenMember {
	chosen := map[string]chosenMember{}
	for _, d := range s[0].Measure.Dimensions {
		member := s[0].Members[d.ID]
		chosen[d.ID] = chosenMember{member, member, c.members(d) == nil}
	}
	return chosen
}

func sourceQueries(s world.Series) string {
	var names []string
	for _, p := range s {
		names = append(names, fmt.Sprintf("geography=%s&codeYear=%d", p.Geography.Type, p.Geography.CodeYear))
	}
	return strings.Join(names, ", ")
}

// period returns the period that the query names, or else the latest, with its records.
func (s *selection) period(c *Call) (string, []world.Record, error) {
	period := c.query.Get("period")
	if period == "" && len(s.Periods) > 0 {
		period = s.Periods[len(s.Periods)-1]
		s.assumed.Defaults["period"] = period
	}
	i := slices.Index(s.Periods, period)
	if i < 0 {
		return "", nil, invalidQuery("This source has no period %q. It has %s.", period, strings.Join(s.Periods, ", "))
	}
	return period, s.all[i], nil
}

// dataHead is what the answers of the data routes have in common.
type dataHead struct {
	assumptions
	Measure         dataMeasure           `json:"measure"`
	Source          sourceEntry           `json:"source"`
	Period          string                `json:"period,omitempty"`
	SourceGeography world.SourceGeography `json:"sourceGeography"`
	Provenance      provenance            `json:"provenance"`
}

type statusNote struct {
	Status string `json:"status"`
	Note   string `json:"note"`
}

type provenance struct {
	AtlasRelease link `json:"atlasRelease"`
	Measure      link `json:"measure"`
	Geography    struct {
		Source world.SourceGeography `json:"source"`
		Match  statusNote            `json:"match"`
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
func (s *selection) head(c *Call, period string) dataHead {
	var p provenance
	p.AtlasRelease, p.Measure = link{c.world.ReleaseID, "/v1/atlas-release"}, link{s.Measure.ID, measureHref(s.Measure)}
	p.Geography.Source, p.Geography.Match = s.Geography, statusNote{"no-boundary-release-selected", world.Note}
	if c.query.Has("release") {
		p.Geography.Match.Status = "caller-selected-code-join"
	}
	p.Transformation = statusNote{"not-applied", world.Note}
	p.Source.Dataset = link{s.Dataset, "/v1/datasets/" + s.Dataset}
	file := &p.Source.Observations
	file.Artifact, file.ContentHash, file.Period = s.ExportID, s.Export.Files["json"]().ContentHash, period
	if period == "" {
		file.Periods = s.Periods
	}
	return dataHead{s.assumed, describeMeasure(s.Measure, s.series), sourceEntryOf(s.Partition), period, s.Geography, p}
}
