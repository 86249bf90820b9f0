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
	p.AtlasRelease, p.Measure = link{c.world.ReleaseID, "/v1/atlas-release"}, link{s.Measure.ID, measureHref(s.Measure)}
	p.Geography.Source, p.Geography.Match = s.Geography, statusNote{"no-boundary-release-selected", world.Note}
	if c.query.Has("release") {
		p.Geography.Match.Status = "caller-selected-code-join"
	}
	p.Transformation = statusNote{"not-applied", world.Note}
	p.Source.Dataset = link{s.Dataset, "/v1/datasets/" + s.Dataset}
	file := &p.Source.Observations
	file.Artifact, file.ContentHash, file.Period = s.Artifact, s.Export.Listing("json").ContentHash, period
	if period == "" {
		file.Periods = s.Periods
	}
	return dataHead{s.assumed, describeSeries(s.series), sourceEntryOf(s.Partition), period, s.Geography, p}
}
