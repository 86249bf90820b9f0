package mockserver

import (
	"slices"
)

type licence struct {
	Name string `json:"name"`
	URL  string `json:"url,omitempty"`
}

// A dataset is the credit for some exports.
type dataset struct {
	ID        string  `json:"id"`
	Publisher string  `json:"publisher"`
	SourceURL string  `json:"sourceUrl"`
	Licence   licence `json:"licence"`
}

// synthetic is the credit for everything that the mock makes up.
var synthetic = dataset{
	Publisher: "atlas-go mock (synthetic data)",
	SourceURL: "http://mock.invalid/",
	Licence:   licence{"CC0 1.0", "https://creativecommons.org/publicdomain/zero/1.0/"},
}

func (c *catalogue) dataset(id string) dataset {
	d, ok := c.datasets[id]
	if !ok {
		d = synthetic
		d.ID = id
	}
	return d
}

type datasetEntry struct {
	dataset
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
func (c *catalogue) datasetEntries() map[string]*datasetEntry {
	entries := map[string]*datasetEntry{}
	for _, e := range c.exports {
		p := e.partition
		for _, id := range append([]string{p.dataset}, e.derivedFrom...) {
			if entries[id] == nil {
				entries[id] = &datasetEntry{dataset: c.dataset(id), Label: id, Inputs: []struct{}{}}
			}
			entry := entries[id]
			entry.periods = append(entry.periods, p.periods...)
			entry.Summary.DatasetCount += len(p.periods)
			entry.Summary.DataRecordCount += p.recordCount()
			entry.Summary.CodeYears = append(entry.Summary.CodeYears, p.geography.CodeYear)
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
		entry.Compiled.Bytes, entry.Compiled.SHA256 = len(id), hashOf([]byte(id)).hex()
	}
	return entries
}

// checkThemes refuses every filter by theme, since the mock's data has none.
func (c *call) checkThemes() error {
	for _, name := range []string{"theme", "topic", "module"} {
		if c.query.Has(name) {
			p := invalidQuery("The mock's data has no %s.", name).withCode("unknown_filter_value")
			p.Parameter, p.Members = name, []string{}
			return p
		}
	}
	return nil
}

func (c *call) listDatasets() (*reply, error) {
	if err := c.checkThemes(); err != nil {
		return nil, err
	}
	return c.ok(sortedValues(c.catalogue.datasetEntries()))
}

func (c *call) getDataset() (*reply, error) {
	entry := c.catalogue.datasetEntries()[c.vars["id"]]
	if entry == nil {
		return nil, notFound("There is no dataset %q.", c.vars["id"])
	}
	return c.ok(entry)
}
