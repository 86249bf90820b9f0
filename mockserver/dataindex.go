package mockserver

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// maxDecoded is the largest export that the data routes will hold in memory.
const maxDecoded = 128 << 20

var validRelease = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

// index builds the catalogue of a data folder. The previous release is "" at first.
func (d *dataDir) index(files map[string]*diskFile, m manifest, previous string) *catalogue {
	listed := map[string]manifestFile{}
	for _, entry := range m.Files {
		listed[entry.Path] = entry
	}
	c, fingerprint := (&catalogue{}).successor(), []byte(previous)
	asSynced := len(files) == len(listed)
	siblings := map[string]map[string]func() *file{} // by folder and id, then format
	for _, name := range sortedKeys(files) {
		f := files[name]
		fingerprint = append(append(fingerprint, name...), f.content.hash[:]...)

		// A file is listed with the hash it is meant to have, so that a client can tell if it is damaged.
		served := &file{f.content, cmp.Or(listed[name].ContentHash, f.content.hash.String())}
		if f.export != nil {
			served.contentHash = f.export.ContentHash
		} else if served.contentHash != f.content.hash.String() {
			d.logger.Warn("file differs from its entry in "+manifestName, slog.String("file", name))
		}
		asSynced = asSynced && served.contentHash == listed[name].ContentHash
		stem := strings.TrimSuffix(name, f.format)
		if siblings[stem] == nil {
			siblings[stem] = map[string]func() *file{}
		}
		siblings[stem][f.format] = func() *file { return served }
	}

	for _, name := range sortedKeys(files) {
		f := files[name]
		formats := siblings[strings.TrimSuffix(name, f.format)]
		switch {
		case f.export != nil:
			c.addDiskExport(f, listed[name], formats)
		case strings.HasPrefix(name, "exports/"):
			if formats["json"] == nil {
				d.logger.Warn("export ignored: it has no .json file", slog.String("file", name))
			}
		case c.lookups[f.id] == nil: // CSV sorts first, and has the columns
			c.lookups[f.id] = &lookup{
				id: f.id, title: cmp.Or(listed[name].Title, f.id), columns: lookupColumns(f.header...),
				rowCount: func() int { return f.rows }, files: formats,
			}
		}
	}

	if c.release = hashOf(fingerprint).String(); previous == "" && asSynced && validRelease.MatchString(m.Release) {
		c.release = m.Release
	}
	return c
}

func (c *catalogue) addDiskExport(f *diskFile, entry manifestFile, formats map[string]func() *file) {
	doc := f.export
	id, column := doc.MeasureID, 0
	if doc.layout() == LayoutTable {
		column = tableColumn(doc.Measures, entry.Measure, f.id)
		id = doc.Measures[column-1]
	}
	if c.measures[id] == nil {
		c.measures[id] = newMeasure(Measure{ID: id, Unit: "unknown", ValueKind: "quantity"})
	}
	m := c.measures[id]

	p := &partition{
		measure: m, members: map[string]string{}, layout: doc.layout(), exportID: f.id, periods: []string{},
		geography: sourceGeography{doc.SourceGeography.Type, cmp.Or(doc.SourceGeography.CodeYear, doc.SourceGeography.BoundaryYear)},
	}
	var counts []int
	for _, period := range doc.periods() {
		t := period.Records
		if column > 0 && column < len(t.Nulls) {
			t.Records -= t.Nulls[column]
		}
		p.periods, counts = append(p.periods, period.Period), append(counts, t.Records)
		p.categorical = p.categorical || t.Categorical
	}
	if p.categorical {
		m.valueKind = "categorical"
	}
	p.counts = func() []int { return counts }
	p.rows = sync.OnceValues(func() ([][]Record, error) { return f.decode(column) })
	p.export = &export{partition: p, measures: doc.Measures, files: formats}

	for _, credit := range entry.Attribution {
		c.datasets[credit.Dataset] = dataset{credit.Dataset, credit.Publisher, credit.SourceURL, credit.Licence}
		if p.dataset == "" {
			p.dataset = credit.Dataset
		} else {
			p.export.derivedFrom = append(p.export.derivedFrom, credit.Dataset)
		}
	}
	p.dataset = cmp.Or(p.dataset, doc.DatasetID, id)
	if _, credited := c.datasets[p.dataset]; !credited {
		c.datasets[p.dataset] = dataset{ID: p.dataset, Publisher: "Not recorded", Licence: licence{Name: "Not recorded"}}
	}
	m.partitions, c.exports[f.id] = append(m.partitions, p), p.export
}

// tableColumn returns the column, from 1, that an export of a table stands for: that of
// the manifest's measure, or of the longest measure in the export's id, or the first.
func tableColumn(measures []string, listed, exportID string) int {
	if i := slices.Index(measures, listed); i >= 0 {
		return i + 1
	}
	column, longest := 1, 0
	for i, id := range measures {
		if len(id) > longest && strings.Contains(exportID, id) {
			column, longest = i+1, len(id)
		}
	}
	return column
}

// decode reads an export's records, by period. A column above 0 is that of a table.
func (f *diskFile) decode(column int) ([][]Record, error) {
	if f.content.size > maxDecoded {
		return nil, newProblem(http.StatusNotImplemented, "Not Implemented", "The mock serves an export above 128 MiB only as a file.")
	}
	data, err := os.ReadFile(f.content.path)
	if err != nil || hashOf(data) != f.content.hash {
		return nil, newProblem(http.StatusServiceUnavailable, "Export Unavailable", "The file has changed. Request /v1/exports to index it again.")
	}
	var rows [][]Record
	if column > 0 {
		rows, err = decodeTable(data, column)
	} else {
		rows, err = decodePeriods(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.content.path, err)
	}
	return rows, nil
}

func decodePeriods(data []byte) (rows [][]Record, err error) {
	var doc exportDocument[[]observation]
	if err := json.Unmarshal(data, &doc); err != nil {
		return nil, err
	}
	for _, period := range doc.periods() {
		var records []Record
		for _, o := range period.Records {
			r := Record{AreaCode: o.AreaCode, SourceAreaCode: o.SourceAreaCode, Category: o.Category, Status: o.Status, Interval: o.Interval}
			if o.Value != nil {
				r.Value = *o.Value
			} else if o.Category == "" {
				continue
			}
			records = append(records, r)
		}
		rows = append(rows, records)
	}
	return rows, nil
}

func decodeTable(data []byte, column int) ([][]Record, error) {
	var doc exportDocument[[][]any]
	if err := json.Unmarshal(data, &doc); err != nil {
		return nil, err
	}
	var records []Record
	for _, row := range doc.Records {
		if len(row) <= column {
			return nil, errors.New("a row of the table is too short")
		}
		code, _ := row[0].(string)
		if value, ok := row[column].(float64); ok {
			records = append(records, Record{AreaCode: code, Value: value})
		}
	}
	return [][]Record{records}, nil
}
