package mockserver

import (
	"maps"
	"net/url"
	"slices"
	"strings"
)

type sourceEntry struct {
	DatasetID           string          `json:"datasetId"`
	Periods             []string        `json:"periods"`
	SourceGeography     sourceGeography `json:"sourceGeography"`
	ObservationArtifact string          `json:"observationArtifact,omitempty"`
	Coverage            struct {
		Kind        string   `json:"kind"`
		Countries   []string `json:"countries"`
		RecordCount int      `json:"recordCount"`
		Note        string   `json:"note"`
	} `json:"coverage"`
}

func (p *partition) source() sourceEntry {
	s := sourceEntry{DatasetID: p.dataset, Periods: p.periods, SourceGeography: p.geography, ObservationArtifact: p.exportID}
	s.Coverage.Kind, s.Coverage.Countries, s.Coverage.Note = "source-reported", wholeUK, mockNote
	if counts := p.counts(); len(counts) > 0 {
		s.Coverage.RecordCount = counts[len(counts)-1] // of one period, unlike an export's
	}
	if g := findGeography(p.geography.Type); g != nil {
		s.Coverage.Countries = g.countries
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

func (m *measure) aggregation() aggregation {
	switch m.valueKind {
	case "count", "quantity":
		return aggregation{Kind: "extensive", Operation: "sum", Available: true}
	case "categorical":
		return aggregation{Kind: "categorical", Note: "Categories cannot be added."}
	}
	return aggregation{Kind: "non-aggregatable", Statistic: "median", Note: "These figures cannot be added."}
}

func (m *measure) href() string     { return "/v1/measures/" + url.PathEscape(m.id) }
func (m *measure) dataHref() string { return "/v1/data/" + url.PathEscape(m.id) }

// measureHead is what every description of a measure begins with.
type measureHead struct {
	ID        string `json:"id"`
	Label     string `json:"label"`
	ValueKind string `json:"valueKind"`
	Unit      string `json:"unit"`
}

func (m *measure) head() measureHead { return measureHead{m.id, m.label, m.valueKind, m.unit} }

// dataMeasure is a measure as the data routes describe it.
type dataMeasure struct {
	measureHead
	Aggregation  aggregation       `json:"aggregation"`
	Aliases      []string          `json:"aliases,omitempty"`
	Sources      []sourceEntry     `json:"sources"`
	Availability map[string]bool   `json:"availability"`
	Links        map[string]string `json:"links"`
}

func (m *measure) describe(partitions []*partition) dataMeasure {
	d := dataMeasure{
		measureHead: m.head(), Aggregation: m.aggregation(), Aliases: m.aliases,
		Availability: map[string]bool{"sourceExact": true, "conversion": false, "aggregation": m.aggregation().Available},
		Links:        map[string]string{"data": m.dataHref()},
	}
	for _, p := range partitions {
		d.Sources = append(d.Sources, p.source())
	}
	return d
}

// A series is the partitions of a measure that have the same members.
type series []*partition

func (m *measure) series() (all []series) {
	for _, p := range m.partitions {
		i := slices.IndexFunc(all, func(s series) bool { return maps.Equal(s[0].members, p.members) })
		if i < 0 {
			i, all = len(all), append(all, nil)
		}
		all[i] = append(all[i], p)
	}
	return all
}

type seriesRef struct {
	Dimensions map[string]string `json:"dimensions"`
	Label      string            `json:"label"`
	Href       string            `json:"href"`
}

func (s series) ref() seriesRef {
	m, members := s[0].measure, s[0].members
	ref := seriesRef{members, strings.Join(append([]string{m.label}, sortedValues(members)...), ", "), m.dataHref()}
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

func (m *measure) entry() measureEntry {
	e := measureEntry{dataMeasure: m.describe(m.partitions), Description: mockNote, Dimensions: []dimensionEntry{}}
	for _, d := range m.dimensions {
		entry := dimensionEntry{ID: d.ID, Label: d.ID, Total: d.Total}
		for _, member := range d.Members {
			entry.Members = append(entry.Members, memberEntry{member, member})
		}
		e.Dimensions = append(e.Dimensions, entry)
	}
	for _, s := range m.series() {
		e.Series = append(e.Series, seriesEntry{s.ref(), m.describe(s).Sources})
	}
	return e
}

// matches reports whether every word of a search is in the measure's names or members.
func (m *measure) matches(search string) bool {
	names := append([]string{m.id, m.label}, m.aliases...)
	for _, d := range m.dimensions {
		names = append(names, d.Members...)
	}
	text := strings.ToLower(strings.Join(names, " "))
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(search)), func(word string) bool { return !strings.Contains(text, word) })
}

func (c *call) listMeasures() (*reply, error) {
	if err := c.checkThemes(); err != nil {
		return nil, err
	}
	entries := []measureEntry{}
	for _, m := range sortedValues(c.catalogue.measures) {
		if m.matches(c.query.Get("q")) {
			entries = append(entries, m.entry())
		}
	}
	return c.ok(entries)
}

// measure returns the measure that the path names.
func (c *call) measure() (*measure, error) {
	m := c.catalogue.findMeasure(c.vars["measure"])
	if m == nil {
		return nil, notFound("There is no measure %q.", c.vars["measure"])
	}
	return m, nil
}

func (c *call) getMeasure() (*reply, error) {
	m, err := c.measure()
	if err != nil {
		return nil, err
	}
	return c.ok(m.entry())
}
