package world

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// measuresName is the file in which a mirror keeps the service's /measures answer.
const measuresName = "measures.json"

// A namer finds the public ids, dimensions and units of the series in a folder's
// files. It asks the mirror's measures.json, and then the built-in catalogues,
// since an older mirror has no such file and older files have no series keys.
type namer struct {
	listed  *World // from measures.json; it has no rows
	service *World
	sample  *World
}

func newNamer(dir string, service, sample *World) (*namer, error) {
	n := &namer{listed: (&World{}).Successor(), service: service, sample: sample}
	name := filepath.Join(dir, measuresName)
	data, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return n, nil
	}
	if err != nil {
		return nil, err
	}
	var answer struct{ Data []listedMeasure }
	if err := json.Unmarshal(data, &answer); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for _, entry := range answer.Data {
		entry.addTo(n.listed)
	}
	return n, nil
}

// A listedMeasure is an entry of /measures.
type listedMeasure struct {
	Measure
	Theme, Topic string
	Series       []struct {
		Dimensions      map[string]string
		DatasetID, Unit string
		Sources         []struct {
			DatasetID, ObservationArtifact string
			SourceGeography                SourceGeography
			Coverage                       struct{ Countries []string }
		}
	}
}

func (entry listedMeasure) addTo(w *World) {
	m := NewMeasure(entry.Measure)
	w.Measures[m.ID] = m
	for _, series := range entry.Series {
		for _, source := range series.Sources {
			p := &Partition{
				Measure: m, Unit: series.Unit, Dataset: source.DatasetID, Geography: source.SourceGeography,
				Countries: source.Coverage.Countries, Artifact: source.ObservationArtifact,
			}
			p.setSeries(series.Dimensions, series.DatasetID)
			m.Partitions = append(m.Partitions, p)
			w.Exports[p.Artifact] = newExport(p)
			w.datasets[p.Dataset] = Dataset{Theme: entry.Theme, Topic: entry.Topic}
		}
	}
}

// series returns the key of the series that a file calls name. The export's id may be "".
func (n *namer) series(name, exportID string) SeriesKey {
	if key, ok := parseSeriesKey(name); ok {
		return key
	}
	if e := n.listed.Exports[exportID]; e != nil && exportID != "" {
		return e.Partition.Key()
	}
	if e := n.sample.Exports[exportID]; e != nil {
		return e.Partition.Key()
	}
	for _, e := range n.service.Exports {
		if e.Partition.SeriesID == name {
			return e.Partition.Key()
		}
	}
	return SeriesKey{Measure: name}
}

// measure describes the measure of an export as well as it can.
func (n *namer) measure(id, exportID string) *Measure {
	if m := n.listed.Measures[id]; m != nil {
		return NewMeasure(*m)
	}
	m := *cmp.Or(n.service.Measures[id], n.sample.Measures[id], &Measure{
		ID: id, Unit: "unknown", ValueKind: "quantity",
	})
	if n.sample.Exports[exportID] != nil && n.sample.Measures[id] != nil {
		m = *n.sample.Measures[id] // the catalogues share some ids
	}
	m.Description = "Served from a data folder."
	return NewMeasure(m)
}

// describe returns what is known of a partition from its series and geography: its
// series id, and perhaps its unit, dataset and countries.
func (n *namer) describe(p *Partition) (known Partition) {
	if _, keyed := parseSeriesKey(p.nameInFiles); !keyed {
		known.SeriesID = p.nameInFiles
	}
	for _, w := range []*World{n.listed, n.service} {
		for _, other := range cmp.Or(w.Measures[p.Measure.ID], &Measure{}).Partitions {
			if other.key != p.key {
				continue
			}
			known.SeriesID = cmp.Or(known.SeriesID, other.SeriesID)
			if other.Geography == p.Geography && known.Dataset == "" {
				known.Unit = other.Unit
				known.Dataset = other.Dataset
				known.Countries = other.Countries
			}
		}
	}
	known.SeriesID = cmp.Or(known.SeriesID,
		strings.Join(append([]string{p.Measure.ID}, SortedValues(p.Members)...), "-"))
	return known
}

// dataset returns a dataset with its theme and topic, if they are known, and no credit.
func (n *namer) dataset(id string) Dataset {
	filed := cmp.Or(n.service.datasets[id], n.listed.datasets[id])
	return Dataset{
		ID: id, Publisher: notRecorded, Licence: Licence{Name: notRecorded}, Theme: filed.Theme, Topic: filed.Topic,
	}
}
