package api

import (
	"slices"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

type datasetEntry struct {
	world.Dataset
	filing
	Label            string     `json:"label"`
	TemporalCoverage string     `json:"temporalCoverage"`
	Inputs           []struct{} `json:"inputs"`
	Summary          struct {
		DatasetCount    int   `json:"datasetCount"`
		DataRecordCount int   `json:"dataRecordCount"`
		CodeYears       []int `json:"codeYears"`
	} `json:"summary"`
	Compiled struct {
		Bytes  int    `json:"bytes"`
		SHA256 string `json:"sha256"`
	} `json:"compiled"`

	periods []string
}

// datasetEntries summarises the exports by dataset.
func datasetEntries(w *world.World) map[string]*datasetEntry {
	entries := map[string]*datasetEntry{}
	for _, e := range w.Exports {
		p := e.Partition
		for _, id := range append([]string{p.Dataset}, e.DerivedFrom...) {
			if entries[id] == nil {
				entries[id] = &datasetEntry{
					Dataset: w.Dataset(id), filing: filingOf(w.Dataset(id)), Label: id, Inputs: []struct{}{},
				}
			}
			entry := entries[id]
			entry.periods = append(entry.periods, p.Periods...)
			entry.Summary.DatasetCount += len(p.Periods)
			entry.Summary.DataRecordCount += p.RecordCount()
			entry.Summary.CodeYears = append(entry.Summary.CodeYears, p.Geography.CodeYear)
		}
	}
	for id, entry := range entries {
		slices.Sort(entry.Summary.CodeYears)
		entry.Summary.CodeYears = slices.Compact(entry.Summary.CodeYears)
		if len(entry.periods) > 0 {
			entry.TemporalCoverage = slices.Min(entry.periods)
			if last := slices.Max(entry.periods); last != entry.TemporalCoverage {
				entry.TemporalCoverage += "-" + last
			}
		}
		entry.Compiled.Bytes = len(id)
		entry.Compiled.SHA256 = content.HashOf([]byte(id)).Hex()
	}
	return entries
}

func (c *Call) listDatasets() (*Reply, error) {
	filed, err := c.themeFilter()
	if err != nil {
		return nil, err
	}
	entries := narrow(world.SortedValues(datasetEntries(c.world)), func(e *datasetEntry) bool {
		return filed(e.Dataset)
	})
	return c.ok(append([]*datasetEntry{}, entries...))
}

func (c *Call) getDataset() (*Reply, error) {
	entry := datasetEntries(c.world)[c.vars["id"]]
	if entry == nil {
		return nil, notFound("There is no dataset %q.", c.vars["id"])
	}
	return c.ok(entry)
}
