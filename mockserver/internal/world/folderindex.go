package world

import (
	"cmp"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
)

var validRelease = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

// FlatExportsAdvice is what to say of a folder that has [World.FlatExportsOnly] set.
const FlatExportsAdvice = "The data folder has no JSON exports, " +
	"and its CSV and Parquet files cannot be served without them. " +
	"Sync it again with --format json."

// index builds the catalogue of a data folder. The previous release is "" at first.
func (d *Folder) index(base *World, files map[string]*diskFile, m manifest, names *namer, previous string) *World {
	listed := map[string]manifestFile{}
	for _, entry := range m.Files {
		listed[entry.Path] = entry
	}
	w, fingerprint := base.Successor(), []byte(previous)
	w.FromFolder = true
	w.Synthetic = m.Synthetic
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
		served := &File{Body: f.content, ContentHash: cmp.Or(listed[name].ContentHash, f.content.Hash.String())}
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

	var ignored []string
	exports := folderExports{world: w, names: names, columns: map[string][]*Partition{}}
	for _, name := range SortedKeys(files) {
		f := files[name]
		formats := siblings[strings.TrimSuffix(name, f.format)]
		switch {
		case f.export != nil:
			exports.add(f, listed[name], formats)
		case strings.HasPrefix(name, "exports/"):
			if formats["json"] == nil {
				ignored = append(ignored, name)
			}
		case w.Lookups[f.id] == nil: // CSV sorts first, and has the columns
			w.Lookups[f.id] = &Lookup{
				ID: f.id, Title: cmp.Or(listed[name].Title, f.id), Columns: lookupColumns(f.header...),
				RowCount: func() int { return f.rows }, fileSet: newFileSet(),
			}
			w.Lookups[f.id].offerAll(formats)
		}
	}

	w.FlatExportsOnly = ignored != nil && len(w.Exports) == 0
	switch {
	case w.FlatExportsOnly:
		d.logger.Warn(FlatExportsAdvice)
	case ignored != nil:
		d.logger.Warn("exports with no .json file are ignored", slog.Int("files", len(ignored)),
			slog.String("first", ignored[0]))
	}

	w.ReleaseID = content.HashOf(fingerprint).String()
	if previous == "" && asSynced && validRelease.MatchString(m.Release) {
		w.ReleaseID = m.Release
	}
	return w
}

// folderExports adds the JSON exports of a folder to a world.
type folderExports struct {
	world   *World
	names   *namer
	columns map[string][]*Partition // of each table so far, by its hash
}

// add lists an export. The first export of a table brings all of its columns, since
// the file names those exactly, but does not say which of them an export stands for.
func (x folderExports) add(f *diskFile, entry manifestFile, formats map[string]func() *File) {
	doc := f.export
	var p *Partition
	if doc.layout() != LayoutTable {
		p = x.addPartition(f, entry, x.names.series(doc.MeasureID, f.id), 0)
	} else {
		if x.columns[doc.ContentHash] == nil {
			for i, name := range doc.Measures {
				column := x.addPartition(f, entry, x.names.series(name, ""), i+1)
				x.columns[doc.ContentHash] = append(x.columns[doc.ContentHash], column)
				column.ExportID = column.SeriesID + "-" + cmp.Or(doc.ID, f.id) // until its export is found
				column.Export.offer("json", newFileRecipe(formats["json"], false))
			}
		}
		p = x.column(f, entry)
	}
	p.ExportID = f.id
	if _, keyed := parseSeriesKey(entry.Measure); entry.Measure != "" && !keyed {
		p.SeriesID = entry.Measure
	}
	if p.Artifact == "" {
		p.Artifact = f.id
	}
	p.Export.offerAll(formats)
	x.world.Exports[f.id] = p.Export
}

// column returns the column that an export of a table stands for. If that cannot
// be told, it returns a stand-in that lists the file and serves no series.
func (x folderExports) column(f *diskFile, entry manifestFile) *Partition {
	columns := x.columns[f.export.ContentHash]
	id := cmp.Or(entry.Measure,
		strings.TrimSuffix(f.id, fmt.Sprintf("-%s-%d", columns[0].Geography.Type, columns[0].Geography.CodeYear)))
	key := x.names.series(id, f.id).String()
	for _, p := range columns {
		if (p.key == key || p.nameInFiles == id || len(columns) == 1) && x.world.Exports[p.ExportID] == nil {
			return p
		}
	}
	standIn := new(*columns[0])
	standIn.SeriesID = id
	standIn.Export = newExport(standIn)
	standIn.Export.Measures = f.export.Measures
	return standIn
}

// addPartition adds a file's only series, or a column of its table, counted from 1.
func (x folderExports) addPartition(f *diskFile, entry manifestFile, key SeriesKey, column int) *Partition {
	w, doc := x.world, f.export
	if w.Measures[key.Measure] == nil {
		w.Measures[key.Measure] = x.names.measure(key.Measure, f.id)
	}
	p := &Partition{
		Measure: w.Measures[key.Measure], nameInFiles: doc.MeasureID, Layout: doc.layout(), Periods: []string{},
		Geography: SourceGeography{
			Type:     doc.SourceGeography.Type,
			CodeYear: cmp.Or(doc.SourceGeography.CodeYear, doc.SourceGeography.BoundaryYear),
		},
	}
	if column > 0 {
		p.nameInFiles = doc.Measures[column-1]
		p.table = cmp.Or(doc.ID, f.id)
		p.Artifact = doc.ID
	}
	p.setSeries(copyOf(key.Members), key.Dataset)
	p.Measure.admit(p.Members)
	known := x.names.describe(p)
	p.SeriesID = known.SeriesID
	p.Unit = cmp.Or(known.Unit, p.Measure.Unit)
	p.Countries = known.Countries

	var counts []int
	for _, period := range doc.periods() {
		t := period.Records
		if column > 0 && column < len(t.Nulls) {
			t.Records -= t.Nulls[column]
		}
		p.Periods = append(p.Periods, period.Period)
		counts = append(counts, t.Records)
		p.Categorical = p.Categorical || t.Categorical
	}
	p.Counts = func() []int { return counts }
	p.Rows = sync.OnceValues(func() ([][]Record, error) { return f.decode(column) })
	p.Export = newExport(p)
	p.Export.Measures = doc.Measures
	x.credit(p, entry, cmp.Or(doc.DatasetID, known.Dataset, p.SeriesID))
	p.Measure.add(p)
	return p
}

// credit gives a partition the datasets that the manifest names, or else a fallback.
func (x folderExports) credit(p *Partition, entry manifestFile, fallback string) {
	datasets := x.world.datasets
	for _, credit := range entry.Attribution {
		d := x.names.dataset(credit.Dataset)
		d.Publisher = credit.Publisher
		d.SourceURL = credit.SourceURL
		d.Licence = credit.Licence
		datasets[d.ID] = d
		if p.Dataset == "" {
			p.Dataset = d.ID
		} else {
			p.Export.DerivedFrom = append(p.Export.DerivedFrom, d.ID)
		}
	}
	p.Dataset = cmp.Or(p.Dataset, fallback)
	if _, credited := datasets[p.Dataset]; !credited {
		datasets[p.Dataset] = x.names.dataset(p.Dataset)
	}
}

// admit adds any of a series' dimensions and members that the measure lacks.
func (m *Measure) admit(members map[string]string) {
	for _, id := range SortedKeys(members) {
		i := slices.IndexFunc(m.Dimensions, func(d Dimension) bool { return d.ID == id })
		if i < 0 {
			i, m.Dimensions = len(m.Dimensions), append(m.Dimensions, NewDimension(id, ""))
		}
		if d, code := &m.Dimensions[i], members[id]; !slices.Contains(d.Codes(), code) {
			d.Members = append(slices.Clip(d.Members), Member{Code: code, Label: code})
		}
	}
}
