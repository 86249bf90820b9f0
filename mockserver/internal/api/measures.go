package api

import (
	"net/url"
	"slices"
	"strings"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

type sourceEntry struct {
	DatasetID           string                `json:"datasetId"`
	Periods             []string              `json:"periods"`
	SourceGeography     world.SourceGeography `json:"sourceGeography"`
	ObservationArtifact string                `json:"observationArtifact,omitempty"`
	Coverage            struct {
		Kind        string   `json:"kind"`
		Countries   []string `json:"countries"`
		RecordCount int      `json:"recordCount"`
		Note        string   `json:"note"`
	} `json:"coverage"`
}

func sourceEntryOf(p *world.Partition) sourceEntry {
	s := sourceEntry{DatasetID: p.Dataset, Periods: p.Periods, SourceGeography: p.Geography, ObservationArtifact: p.ExportID}
	s.Coverage.Kind, s.Coverage.Countries, s.Coverage.Note = "source-reported", world.WholeUK, world.Note
	if counts := p.Counts(); len(counts) > 0 {
		s.Coverage.RecordCount = counts[len(counts)-1] // of one period, unlike an export's
	}
	if p.Countries != nil {
		s.Coverage.Countries = p.Countries
	}
	return s
}

type aggregation struct {
	Kind      string `json:"kind"`
	Operation string `json:"operation,omitempty"`
	Statistic string `json:"statistic,omitempty"`
	Note      string `json:"note,omitempty"`
	Available bool   `json:"available"`
}

func aggregationOf(m *world.Measure) aggregation {
	switch m.ValueKind {
	case "count", "quantity":
		return aggregation{Kind: "extensive", Operation: "sum", Available: true}
	case "categorical":
		return aggregation{Kind: "categorical", Note: "Categories cannot be added."}
	}
	return aggregation{Kind: "non-aggregatable", Statistic: "median", Note: "These figures cannot be added."}
}

func measureHref(m *world.Measure) string { return "/v1/measures/" + url.PathEscape(m.ID) }

func dataHref(m *world.Measure) string { return "/v1/data/" + url.PathEscape(m.ID) }

// measureHead is what every description of a measure begins with.
type measureHead struct {
	ID        string `json:"id"`
	Label     string `json:"label"`
	ValueKind string `json:"valueKind"`
	Unit      string `json:"unit"`
}

func measureHeadOf(m *world.Measure) measureHead {
	return measureHead{m.ID, m.Label, m.ValueKind, m.Unit}
}

// dataMeasure is a measure as the data routes describe it.
type dataMeasure struct {
	measureHead
	Aggregation  aggregation       `json:"aggregation"`
	Aliases      []string          `json:"aliases,omitempty"`
	Sources      []sourceEntry     `json:"sources"`
	Availability map[string]bool   `json:"availability"`
	Links        map[string]string `json:"links"`
}

func describeMeasure(m *world.Measure, partitions []*world.Partition) dataMeasure {
	d := dataMeasure{
		measureHead: measureHeadOf(m), Aggregation: aggregationOf(m), Aliases: m.Aliases,
		Availability: map[string]bool{"sourceExact": true, "conversion": false, "aggregation": aggregationOf(m).Available},
		Links:        map[string]string{"data": dataHref(m)},
	}
	for _, p := range partitions {
		d.Sources = append(d.Sources, sourceEntryOf(p))
	}
	return d
}

type seriesRef struct {
	Dimensions map[string]string `json:"dimensions"`
	Label      string            `json:"label"`
	Href       string            `json:"href"`
}

func seriesRefOf(s world.Series) seriesRef {
	m, members := s[0].Measure, s[0].Members
	ref := seriesRef{members, strings.Join(append([]string{m.Label}, world.SortedValues(members)...), ", "), dataHref(m)}
	query := url.Values{}
	for id, member := range members {
		query.Set("dimensions["+id+"]", member)
	}
	if len(query) > 0 {
		ref.Href += "?" + query.Encode()
	}
	return ref
}

type memberEntry struct {
	Code  string `json:"code"`
	Label string `json:"label"`
}

type dimensionEntry struct {
	ID      string        `json:"id"`
	Label   string        `json:"label"`
	Total   string        `json:"total,omitempty"`
	Members []memberEntry `json:"members"`
}

type seriesEntry struct {
	seriesRef
	Sources []sourceEntry `json:"sources"`
}

type measureEntry struct {
	dataMeasure
	Description string           `json:"description"`
	Dimensions  []dimensionEntry `json:"dimensions"`
	Series      []seriesEntry    `json:"series"`
}

func measureEntryOf(m *world.Measure) measureEntry {
	e := measureEntry{dataMeasure: describeMeasure(m, m.Partitions), Description: world.Note, Dimensions: []dimensionEntry{}}
	for _, d := range m.Dimensions {
		entry := dimensionEntry{ID: d.ID, Label: d.ID, Total: d.Total}
		for _, member := range d.Members {
			entry.Members = append(entry.Members, memberEntry{member, member})
		}
		e.Dimensions = append(e.Dimensions, entry)
	}
	for _, s := range m.Series() {
		e.Series = append(e.Series, seriesEntry{seriesRefOf(s), describeMeasure(m, s).Sources})
	}
	return e
}

// matchesSearch reports whether every word of a search is in the measure's names or members.
func matchesSearch(m *world.Measure, search string) bool {
	names := append([]string{m.ID, m.Label}, m.Aliases...)
	for _, d := range m.Dimensions {
		names = append(names, d.Members...)
	}
	text := strings.ToLower(strings.Join(names, " "))
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(search)), func(word string) bool { return !strings.Contains(text, word) })
}

func (c *Call) listMeasures() (*Reply, error) {
	if err := c.checkThemes(); err != nil {
		return nil, err
	}
	entries := []measureEntry{}
	for _, m := range world.SortedValues(c.world.Measures) {
		if matchesSearch(m, c.query.Get("q")) {
			entries = append(entries, measureEntryOf(m))
		}
	}
	return c.ok(entries)
}

// measure returns the measure that the path names.
func (c *Call) measure() (*world.Measure, error) {
	m := c.world.FindMeasure(c.vars["measure"])
	if m == nil {
		return nil, notFound("There is no measure %q.", c.vars["measure"])
	}
	return m, nil
}

func (c *Call) getMeasure() (*Reply, error) {
	m, err := c.measure()
	if err != nil {
		return nil, err
	}
	return c.ok(measureEntryOf(m))
}
