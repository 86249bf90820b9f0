package api

import (
	"net/url"
	"slices"

	"github.com/atlasgo/atlas-go/mockserver/internal/world"
)

// A filing places a dataset or a measure in the catalogue. The mock has one module for each theme.
type filing struct {
	Theme  string `json:"theme,omitempty"`
	Topic  string `json:"topic,omitempty"`
	Module string `json:"module,omitempty"`
}

func filingOf(d world.Dataset) filing { return filing{Theme: d.Theme, Topic: d.Topic, Module: d.Theme} }

func (f filing) field(name string) string {
	return map[string]string{"theme": f.Theme, "topic": f.Topic, "module": f.Module}[name]
}

// groupBy gathers datasets by "theme", "topic" or "module", and drops those that have none.
func groupBy(datasets []*datasetEntry, field string) map[string][]*datasetEntry {
	groups := map[string][]*datasetEntry{}
	for _, d := range datasets {
		if id := filingOf(d.Dataset).field(field); id != "" {
			groups[id] = append(groups[id], d)
		}
	}
	return groups
}

func (c *Call) datasetsBy(field string) map[string][]*datasetEntry {
	return groupBy(world.SortedValues(datasetEntries(c.world)), field)
}

// themeFilter returns a test of whether a dataset has the query's theme, topic and module.
func (c *Call) themeFilter() (func(world.Dataset) bool, error) {
	asked := narrow([]string{"theme", "topic", "module"}, c.query.Has)
	for _, name := range asked {
		if known := c.datasetsBy(name); known[c.query.Get(name)] == nil {
			p := invalidQuery("There is no %s %q.", name, c.query.Get(name)).WithCode("unknown_filter_value")
			p.Parameter = name
			p.Members = append([]string{}, world.SortedKeys(known)...)
			return nil, p
		}
	}
	return func(d world.Dataset) bool {
		return !slices.ContainsFunc(asked, func(name string) bool {
			return filingOf(d).field(name) != c.query.Get(name)
		})
	}, nil
}

type heading struct {
	ID          string `json:"id"`
	Label       string `json:"label"`
	Description string `json:"description"`
}

func headingOf(id string) heading {
	return heading{ID: id, Label: world.Sentence(id), Description: world.Note}
}

// A datasetGroup is a theme, a topic or a module.
type datasetGroup struct {
	heading
	DatasetCount int               `json:"datasetCount"`
	Links        map[string]string `json:"links"`
}

func datasetGroupOf(field, id string, datasets []*datasetEntry) datasetGroup {
	return datasetGroup{
		heading: headingOf(id), DatasetCount: len(datasets),
		Links: map[string]string{"datasets": "/v1/datasets?" + field + "=" + url.QueryEscape(id)},
	}
}

type themeTopic struct {
	datasetGroup
	Module  string   `json:"module"`
	Modules []string `json:"modules"`
}

type themeEntry struct {
	datasetGroup
	Modules []string     `json:"modules"`
	Topics  []themeTopic `json:"topics"`
}

func (c *Call) listThemes() (*Reply, error) {
	entries, themes := []themeEntry{}, c.datasetsBy("theme")
	for _, id := range world.SortedKeys(themes) {
		entry := themeEntry{
			datasetGroup: datasetGroupOf("theme", id, themes[id]), Modules: []string{id}, Topics: []themeTopic{},
		}
		topics := groupBy(themes[id], "topic")
		for _, name := range world.SortedKeys(topics) {
			entry.Topics = append(entry.Topics, themeTopic{
				datasetGroup: datasetGroupOf("topic", name, topics[name]), Module: id, Modules: entry.Modules,
			})
		}
		entries = append(entries, entry)
	}
	return c.ok(entries)
}

type moduleTopic struct {
	heading
	Theme string `json:"theme"`
}

type moduleDataset struct {
	ID      string `json:"id"`
	Title   string `json:"title"`
	Topic   string `json:"topic"`
	Partial bool   `json:"partial"`
}

type moduleEntry struct {
	datasetGroup
	SchemaVersion  int             `json:"schemaVersion"`
	Kind           string          `json:"kind"`
	Themes         []string        `json:"themes"`
	Topics         []moduleTopic   `json:"topics"`
	Requires       []string        `json:"requires"`
	AddOns         []string        `json:"addOns"`
	Datasets       []moduleDataset `json:"datasets"`
	AlwaysIncluded bool            `json:"alwaysIncluded"`
}

func (c *Call) listModules() (*Reply, error) {
	entries, modules := []moduleEntry{}, c.datasetsBy("module")
	for _, id := range world.SortedKeys(modules) {
		entry := moduleEntry{
			datasetGroup: datasetGroupOf("module", id, modules[id]), SchemaVersion: 1, Kind: "theme",
			Themes: []string{id}, Topics: []moduleTopic{}, Requires: []string{}, AddOns: []string{},
		}
		for _, name := range world.SortedKeys(groupBy(modules[id], "topic")) {
			entry.Topics = append(entry.Topics, moduleTopic{heading: headingOf(name), Theme: id})
		}
		for _, d := range modules[id] {
			entry.Datasets = append(entry.Datasets, moduleDataset{ID: d.ID, Title: d.Label, Topic: d.Dataset.Topic})
		}
		entries = append(entries, entry)
	}
	return c.ok(entries)
}
