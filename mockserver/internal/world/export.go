package world

import (
	"cmp"
	"math"
	"slices"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
)

// An Export is a partition as whole files.
type Export struct {
	fileSet
	Partition   *Partition
	Measures    []string // the columns, if it is a table
	DerivedFrom []string // other datasets that it credits
}

func newExport(p *Partition) *Export { return &Export{fileSet: newFileSet(), Partition: p} }

// AttachExports gives each partition its export. Columns of one table share a JSON file.
func AttachExports(measures []*Measure) {
	var partitions []*Partition
	for _, m := range measures {
		partitions = append(partitions, m.Partitions...)
	}
	attachExports(partitions)
}

func attachExports(partitions []*Partition) {
	tables := map[string][]*Partition{}
	for _, p := range partitions {
		e := newExport(p)
		if p.Export != nil {
			e.DerivedFrom = p.Export.DerivedFrom
		}
		p.Export = e
		if p.Layout == LayoutTable {
			id := cmp.Or(p.table, p.ExportID+"-table")
			tables[id] = append(tables[id], p)
		} else {
			e.offer("json", newFileRecipe(p.periodsFile, p.transient))
		}
		if p.transient && p.RecordCount() > maxFlatRecords {
			continue
		}
		for _, format := range []string{"csv", "parquet"} {
			e.offer(format, newFileRecipe(func() *File { return flatFile(format, p.flatRows(p.cells())) }, p.transient))
		}
	}
	for id, columns := range tables {
		var names []string
		for _, p := range columns {
			names = append(names, p.nameInFiles)
		}
		shared := newFileRecipe(func() *File { return tableFile(id, names, columns) }, columns[0].transient)
		for _, p := range columns {
			p.Export.Measures = names
			p.Export.offer("json", shared)
		}
	}
}

// An Observation is a record as the service writes it.
type Observation struct {
	AreaCode       string    `json:"areaCode"`
	SourceAreaCode string    `json:"sourceAreaCode,omitempty"`
	Value          *float64  `json:"value,omitempty"`
	Category       string    `json:"category,omitempty"`
	Status         string    `json:"status"`
	Interval       *Interval `json:"confidenceInterval,omitempty"`
}

// Observation returns the record as the service writes it.
func (r *Record) Observation() Observation {
	o := Observation{
		AreaCode: r.AreaCode, SourceAreaCode: r.SourceAreaCode, Value: &r.Value, Category: r.Category,
		Status: cmp.Or(r.Status, Observed), Interval: r.Interval,
	}
	if r.Category != "" {
		o.Value = nil
	}
	return o
}

func observations(records []Record) []Observation {
	all := make([]Observation, len(records))
	for i := range records {
		all[i] = records[i].Observation()
	}
	return all
}

// fileGeography is how a file, unlike an index, spells its geography.
type fileGeography struct {
	Type     string `json:"type"`
	CodeYear int    `json:"boundaryYear"`
}

// periodsFile writes either of the layouts that hold observations.
func (p *Partition) periodsFile() *File {
	type period struct {
		Period  string        `json:"period,omitempty"`
		Records []Observation `json:"records,omitzero"`
	}
	doc := struct {
		SchemaVersion   int           `json:"schemaVersion"`
		MeasureID       string        `json:"measureId"`
		SourceGeography fileGeography `json:"sourceGeography"`
		Periods         []period      `json:"periods,omitzero"`
		period
	}{SchemaVersion: 1, MeasureID: p.nameInFiles, SourceGeography: fileGeography(p.Geography)}

	rows, _ := p.Rows() // only a file on disk can fail
	for i, records := range rows {
		doc.Periods = append(doc.Periods, period{p.Periods[i], observations(records)})
	}
	if p.Layout == LayoutSinglePeriod {
		doc.period = doc.Periods[0]
		doc.Periods = nil
	}
	return seal(content.CompactJSON(doc), len(`{"schemaVersion":1`))
}

func tableFile(id string, names []string, columns []*Partition) *File {
	first := columns[0]
	body := content.CompactJSON(struct {
		SchemaVersion   int           `json:"schemaVersion"`
		Kind            string        `json:"kind"`
		ID              string        `json:"id"`
		DatasetID       string        `json:"datasetId"`
		SourceGeography fileGeography `json:"sourceGeography"`
		Period          string        `json:"period"`
		Measures        []string      `json:"measures"`
	}{1, "measure-table", id, first.Dataset, fileGeography(first.Geography), first.Periods[0], names})

	// The records are appended by hand, as there may be a million cells.
	body = append(body[:len(body)-1], `,"records":[`...)
	codes, values := tableCells(columns)
	for i, code := range codes {
		if i > 0 {
			body = append(body, ',')
		}
		body = appendJSONCell(append(body, '['), code)
		for _, column := range values {
			body = append(body, ',')
			if math.IsNaN(column[i]) {
				body = append(body, "null"...)
			} else {
				body = appendNumber(body, column[i])
			}
		}
		body = append(body, ']')
	}
	body = append(body, "]}"...)
	return seal(body, len(body)-1)
}

// tableCells lines columns up, with NaN for an empty cell. If they do not have
// the same areas in the same order, the rows are all their areas in code order.
func tableCells(columns []*Partition) (codes []string, values [][]float64) {
	aligned := true
	own := make([][]string, len(columns))
	for i, p := range columns {
		cells := p.cells()[0]
		column := make([]float64, len(cells))
		own[i] = make([]string, len(cells))
		for j, r := range cells {
			own[i][j], column[j] = r.AreaCode, r.Value
			if r.Null {
				column[j] = math.NaN()
			}
		}
		values = append(values, column)
		aligned = aligned && slices.Equal(own[i], own[0])
	}
	if aligned {
		return own[0], values
	}
	codes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(own...))))
	for i, column := range values {
		values[i] = slices.Repeat([]float64{math.NaN()}, len(codes))
		for j, code := range own[i] {
			row, _ := slices.BinarySearch(codes, code)
			values[i][row] = column[j]
		}
	}
	return codes, values
}

// seal hashes a JSON object, and then inserts that hash as a member at an offset.
func seal(object []byte, at int) *File {
	hash := content.HashOf(object).String()
	data := slices.Concat(object[:at], []byte(`,"contentHash":"`+hash+`"`), object[at:], []byte("\n"))
	return &File{Body: content.New(content.JSON, data), ContentHash: hash}
}
