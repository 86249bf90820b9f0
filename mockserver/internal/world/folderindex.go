package world

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
)

// maxDecoded is the largest export that the data routes will hold in memory.
const maxDecoded = 128 << 20

// Why an export on disk cannot be read as rows.
var (
	ErrTooLarge = errors.New("the export is too large to hold in memory")
	ErrChanged  = errors.New("the export's file has changed")
)

var validRelease = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

// index builds the catalogue of a data folder. The previous release is "" at first.
func (d *Folder) index(base *World, files map[string]*diskFile, m manifest, previous string) *World {
	listed := map[string]manifestFile{}
	for _, entry := range m.Files {
		listed[entry.Path] = entry
	}
	w, fingerprint := base.Successor(), []byte(previous)
	w.FromFolder = true
	clear(w.Measures)
	clear(w.Exports)
	clear(w.Lookups)
	clear(w.datasets)
	asSynced := len(files) == len(listed)
	siblings := map[string]map[string]func() *File{} // by folder and id, then format
	for _, name := range SortedKeys(files) {
		f := files[name]
		fingerprint = append(append(fingerprint, name...), f.content.Hash[:]...)

		// A file is listed with the hash it is meant to have, so that a client can tell if it is damaged.
		served := &File{f.content, cmp.Or(listed[name].ContentHash, f.content.Hash.String())}
		if f.export != nil {
			served.ContentHash = f.export.ContentHash
		} else if served.ContentHash != f.content.Hash.String() {
			d.logger.Warn("file differs from its entry in "+manifestName, slog.String("file", name))
		}
		asSynced = asSynced && served.ContentHash == listed[name].ContentHash
		stem := strings.TrimSuffix(name, f.format)
		if siblings[stem] == nil {
			siblings[stem] = map[string]func() *File{}
		}
		siblings[stem][f.format] = func() *File { return served }
	}

	for _, name := range SortedKeys(files) {
		f := files[name]
		formats := siblings[strings.TrimSuffix(name, f.format)]
		switch {
		case f.export != nil:
			w.addDiskExport(f, listed[name], formats)
		case strings.HasPrefix(name, "exports/"):
			if formats["json"] == nil {
				d.logger.Warn("export ignored: it has no .json file", slog.String("file", name))
			}
		case w.Lookups[f.id] == nil: // CSV sorts first, and has the columns
			w.Lookups[f.id] = &Lookup{
				ID: f.id, Title: cmp.Or(listed[name].Title, f.id), Columns: lookupColumns(f.header...),
				RowCount: func() int { return f.rows }, Files: formats,
			}
		}
	}

	if w.ReleaseID = content.HashOf(fingerprint).String(); previous == "" && asSynced && validRelease.MatchString(m.Release) {
		w.ReleaseID = m.Release
	}
	return w
}

func (w *World) addDiskExport(f *diskFile, entry manifestFile, formats map[string]func() *File) {
	doc := f.export
	id, column := doc.MeasureID, 0
	if doc.layout() == LayoutTable {
		column = tableColumn(doc.Measures, entry.Measure, f.id)
		id = doc.Measures[column-1]
	}
	if w.Measures[id] == nil {
		w.Measures[id] = NewMeasure(Measure{ID: id, Unit: "unknown", ValueKind: "quantity"})
	}
	m := w.Measures[id]

	p := &Partition{
		Measure: m, Members: map[string]string{}, Layout: doc.layout(), ExportID: f.id, Periods: []string{},
		Geography: SourceGeography{doc.SourceGeography.Type, cmp.Or(doc.SourceGeography.CodeYear, doc.SourceGeography.BoundaryYear)},
	}
	var counts []int
	for _, period := range doc.periods() {
		t := period.Records
		if column > 0 && column < len(t.Nulls) {
			t.Records -= t.Nulls[column]
		}
		p.Periods, counts = append(p.Periods, period.Period), append(counts, t.Records)
		p.Categorical = p.Categorical || t.Categorical
	}
	if p.Categorical {
		m.ValueKind = "categorical"
	}
	p.Counts = func() []int { return counts }
	p.Rows = sync.OnceValues(func() ([][]Record, error) { return f.decode(column) })
	p.Export = &Export{Partition: p, Measures: doc.Measures, Files: formats}

	for _, credit := range entry.Attribution {
		w.datasets[credit.Dataset] = Dataset{credit.Dataset, credit.Publisher, credit.SourceURL, credit.Licence}
		if p.Dataset == "" {
			p.Dataset = credit.Dataset
		} else {
			p.Export.DerivedFrom = append(p.Export.DerivedFrom, credit.Dataset)
		}
	}
	p.Dataset = cmp.Or(p.Dataset, doc.DatasetID, id)
	if _, credited := w.datasets[p.Dataset]; !credited {
		w.datasets[p.Dataset] = Dataset{ID: p.Dataset, Publisher: "Not recorded", Licence: Licence{Name: "Not recorded"}}
	}
	m.Partitions, w.Exports[f.id] = append(m.Partitions, p), p.Export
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
	if f.content.Size > maxDecoded {
		return nil, ErrTooLarge
	}
	data, err := os.ReadFile(f.content.Path)
	if err != nil || content.HashOf(data) != f.content.Hash {
		return nil, ErrChanged
	}
	var rows [][]Record
	if column > 0 {
		rows, err = decodeTable(data, column)
	} else {
		rows, err = decodePeriods(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.content.Path, err)
	}
	return rows, nil
}

func decodePeriods(data []byte) (rows [][]Record, err error) {
	var doc exportDocument[[]Observation]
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
