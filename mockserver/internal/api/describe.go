package api

import (
	"net/url"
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
	s := sourceEntry{DatasetID: p.Dataset, Periods: p.Periods, SourceGeography: p.Geography}
	if p.Artifact != p.SeriesID+"-observations" {
		s.ObservationArtifact = p.Artifact
	}
	s.Coverage.Kind = "source-reported"
	s.Coverage.Countries = world.WholeUK
	s.Coverage.Note = world.Note
	if counts := p.Counts(); len(counts) > 0 {
		s.Coverage.RecordCount = counts[len(counts)-1] // of one period, unlike an export's
	}
	if p.Countries != nil {
		s.Coverage.Countries = p.Countries
	}
	return s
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
	return measureHead{ID: m.ID, Label: m.Label, ValueKind: m.ValueKind, Unit: m.Unit}
}

// measureBody is what the catalogue and the data routes both say of a measure.
type measureBody struct {
	measureHead
	UnitDefinition unitDefinition     `json:"unitDefinition"`
	Aggregation    world.Aggregation  `json:"aggregation"`
	Aliases        []string           `json:"aliases,omitempty"`
	Uncertainty    *world.Uncertainty `json:"uncertainty,omitempty"`
	Sources        []sourceEntry      `json:"sources"`
	Availability   map[string]bool    `json:"availability"`
	Links          map[string]string  `json:"links"`
}

// dataMeasure is one series, as the data routes describe it.
type dataMeasure struct {
	measureBody
	SeriesLabel string          `json:"seriesLabel"`
	Series      world.SeriesKey `json:"series"`
}

func describeSeries(s world.Series) dataMeasure {
	body := describeMeasure(s[0].Measure, s)
	body.Unit = s[0].Unit
	body.UnitDefinition = defineUnit(s[0].Unit)
	return dataMeasure{measureBody: body, SeriesLabel: seriesRefOf(s).Label, Series: s[0].Key()}
}

func describeMeasure(m *world.Measure, partitions []*world.Partition) measureBody {
	d := measureBody{
		measureHead: measureHeadOf(m), UnitDefinition: defineUnit(m.Unit), Aggregation: m.Aggregation,
		Aliases: m.Aliases, Uncertainty: m.Uncertainty,
		Availability: map[string]bool{
			"sourceExact": true, "conversion": m.Aggregation.Kind == world.Extensive,
			"aggregation": m.Aggregation.Available,
		},
		Links: map[string]string{"data": dataHref(m)},
	}
	for _, p := range partitions {
		d.Sources = append(d.Sources, sourceEntryOf(p))
	}
	return d
}

type seriesRef struct {
	Dimensions map[string]string `json:"dimensions"`
	DatasetID  string            `json:"datasetId,omitempty"`
	Label      string            `json:"label"`
	Href       string            `json:"href"`
}

func memberQuery(members map[string]string) url.Values {
	query := url.Values{}
	for id, member := range members {
		query.Set("dimensions["+id+"]", member)
	}
	return query
}

func seriesRefOf(s world.Series) seriesRef {
	m, members := s[0].Measure, s[0].Members
	ref := seriesRef{
		Dimensions: members, DatasetID: s[0].SeriesDataset,
		Label: strings.Join(append([]string{m.Label}, world.SortedValues(members)...), ", "), Href: dataHref(m),
	}
	query := memberQuery(members)
	if s[0].SeriesDataset != "" {
		query.Set("geography", s[0].Geography.Type) // which tells datasets apart
	}
	if len(query) > 0 {
		ref.Href += "?" + query.Encode()
	}
	return ref
}
