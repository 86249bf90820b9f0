package api

import "github.com/atlasgo/atlas-go/mockserver/internal/world"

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
	p.AtlasRelease = link{ID: c.world.ReleaseID, Href: "/v1/atlas-release"}
	p.Measure = link{ID: s.Measure.ID, Href: measureHref(s.Measure)}
	p.Geography.Source = s.Geography
	p.Geography.Match = statusNote{Status: "no-boundary-release-selected", Note: world.Note}
	if c.query.Has("release") {
		p.Geography.Match.Status = "caller-selected-code-join"
	}
	p.Transformation = statusNote{Status: "not-applied", Note: world.Note}
	p.Source.Dataset = link{ID: s.Dataset, Href: "/v1/datasets/" + s.Dataset}
	file := &p.Source.Observations
	file.Artifact = s.Artifact
	file.ContentHash = s.Export.Listing("json").ContentHash
	file.Period = period
	if period == "" {
		file.Periods = s.Periods
	}
	return dataHead{
		assumptions: s.assumed, Measure: describeSeries(s.series), Source: sourceEntryOf(s.Partition), Period: period,
		SourceGeography: s.Geography, Provenance: p,
	}
}
