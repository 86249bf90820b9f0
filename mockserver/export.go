package mockserver

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/parquet-go/parquet-go"
)

// An export is a partition as whole files.
type export struct {
	partition *partition
	measures  []string                // the columns, if it is a table
	files     map[string]func() *file // by format; each is made on first use

	derivedFrom []string // other datasets that it credits
}

// A file is a download, with the hash that its index declares.
type file struct {
	*content
	contentHash string
}

func wholeFile(mediaType string, data []byte) *file {
	content := newContent(mediaType, data)
	return &file{content, content.hash.String()}
}

// attachExports gives each partition its export. Columns of one table share a JSON file.
func attachExports(measures []*measure) {
	tables := map[string][]*partition{}
	for _, m := range measures {
		for _, p := range m.partitions {
			p.export = &export{partition: p, files: map[string]func() *file{
				"json":    sync.OnceValue(p.periodsFile),
				"csv":     sync.OnceValue(p.csvFile),
				"parquet": sync.OnceValue(p.parquetFile),
			}}
			if p.layout == LayoutTable {
				id := cmp.Or(p.table, p.exportID+"-table")
				tables[id] = append(tables[id], p)
			}
		}
	}
	for id, columns := range tables {
		var measures []string
		for _, p := range columns {
			measures = append(measures, p.measure.id)
		}
		shared := sync.OnceValue(func() *file { return tableFile(id, measures, columns) })
		for _, p := range columns {
			p.export.measures, p.export.files["json"] = measures, shared
		}
	}
}

// An observation is a record as the service writes it.
type observation struct {
	AreaCode       string    `json:"areaCode"`
	SourceAreaCode string    `json:"sourceAreaCode,omitempty"`
	Value          *float64  `json:"value,omitempty"`
	Category       string    `json:"category,omitempty"`
	Status         string    `json:"status"`
	Interval       *Interval `json:"confidenceInterval,omitempty"`
}

func (r *Record) observation() observation {
	o := observation{r.AreaCode, r.SourceAreaCode, &r.Value, r.Category, cmp.Or(r.Status, observed), r.Interval}
	if r.Category != "" {
		o.Value = nil
	}
	return o
}

func observations(records []Record) []observation {
	all := make([]observation, len(records))
	for i := range records {
		all[i] = records[i].observation()
	}
	return all
}

// fileGeography is how a file, unlike an index, spells its geography.
type fileGeography struct {
	Type     string `json:"type"`
	CodeYear int    `json:"boundaryYear"`
}

// periodsFile writes either of the layouts that hold observations.
func (p *partition) periodsFile() *file {
	type period struct {
		Period  string        `json:"period,omitempty"`
		Records []observation `json:"records,omitzero"`
	}
	doc := struct {
		SchemaVersion   int           `json:"schemaVersion"`
		MeasureID       string        `json:"measureId"`
		SourceGeography fileGeography `json:"sourceGeography"`
		Periods         []period      `json:"periods,omitzero"`
		period
	}{SchemaVersion: 1, MeasureID: p.measure.id, SourceGeography: fileGeography(p.geography)}

	rows, _ := p.rows() // only a file on disk can fail
	for i, records := range rows {
		doc.Periods = append(doc.Periods, period{p.periods[i], observations(records)})
	}
	if p.layout == LayoutSinglePeriod {
		doc.period, doc.Periods = doc.Periods[0], nil
	}
	return seal(compactJSON(doc), len(`{"schemaVersion":1`))
}

func tableFile(id string, measures []string, columns []*partition) *file {
	first := columns[0]
	rows := make([][]any, len(first.cells()[0]))
	for i, r := range first.cells()[0] {
		rows[i] = append(make([]any, 0, 1+len(columns)), r.AreaCode)
		for _, column := range columns {
			if cell := column.cells()[0][i]; cell.Null {
				rows[i] = append(rows[i], nil)
			} else {
				rows[i] = append(rows[i], cell.Value)
			}
		}
	}
	body := compactJSON(struct {
		SchemaVersion   int           `json:"schemaVersion"`
		Kind            string        `json:"kind"`
		ID              string        `json:"id"`
		DatasetID       string        `json:"datasetId"`
		SourceGeography fileGeography `json:"sourceGeography"`
		Period          string        `json:"period"`
		Measures        []string      `json:"measures"`
		Records         [][]any       `json:"records"`
	}{1, "measure-table", id, first.dataset, fileGeography(first.geography), first.periods[0], measures, rows})
	return seal(body, len(body)-1)
}

// seal hashes a JSON object, and then inserts that hash as a member at an offset.
func seal(object []byte, at int) *file {
	hash := hashOf(object).String()
	data := slices.Concat(object[:at], []byte(`,"contentHash":"`+hash+`"`), object[at:], []byte("\n"))
	return &file{newContent(jsonType, data), hash}
}

// A flatRow is a row of a CSV or Parquet export.
type flatRow struct {
	MeasureID      string   `parquet:"measureId,dict"`
	Unit           string   `parquet:"unit,dict"`
	DatasetID      string   `parquet:"datasetId,dict"`
	Geography      string   `parquet:"geography,dict"`
	BoundaryYear   int32    `parquet:"boundaryYear,dict"`
	Period         string   `parquet:"period,dict"`
	AreaCode       string   `parquet:"areaCode"`
	SourceAreaCode string   `parquet:"sourceAreaCode,optional"`
	Value          *float64 `parquet:"value"`
	Category       string   `parquet:"category,optional"`
	Status         string   `parquet:"status,dict"`
	LowerBound     *float64 `parquet:"lowerBound"`
	UpperBound     *float64 `parquet:"upperBound"`
}

const flatHeader = "measureId,unit,datasetId,geography,boundaryYear,period,areaCode,sourceAreaCode,value,category,status,lowerBound,upperBound"

func (p *partition) flatRows() []flatRow {
	flat := make([]flatRow, 0, p.recordCount())
	rows, _ := p.rows() // only a file on disk can fail
	for i, records := range rows {
		for _, o := range observations(records) {
			row := flatRow{
				MeasureID: p.measure.id, Unit: p.measure.unit, DatasetID: p.dataset,
				Geography: p.geography.Type, BoundaryYear: int32(p.geography.CodeYear), Period: p.periods[i],
				AreaCode: o.AreaCode, SourceAreaCode: o.SourceAreaCode, Value: o.Value, Category: o.Category, Status: o.Status,
			}
			if o.Interval != nil {
				row.LowerBound, row.UpperBound = &o.Interval.Lower, &o.Interval.Upper
			}
			flat = append(flat, row)
		}
	}
	return flat
}

// csvFile quotes every cell that is not null, and ends lines in CRLF.
func (p *partition) csvFile() *file {
	data := []byte(flatHeader + "\r\n")
	for _, r := range p.flatRows() {
		for i, cell := range [...]string{
			r.MeasureID, r.Unit, r.DatasetID, r.Geography, strconv.Itoa(int(r.BoundaryYear)), r.Period, r.AreaCode,
			r.SourceAreaCode, numberCell(r.Value), r.Category, r.Status, numberCell(r.LowerBound), numberCell(r.UpperBound),
		} {
			if i > 0 {
				data = append(data, ',')
			}
			if cell != "" {
				data = appendQuoted(data, cell)
			}
		}
		data = append(data, "\r\n"...)
	}
	return wholeFile(csvType, data)
}

func appendQuoted(b []byte, cell string) []byte {
	return append(append(append(b, '"'), strings.ReplaceAll(cell, `"`, `""`)...), '"')
}

// numberCell writes a number as JSON does, and nil as nothing.
func numberCell(f *float64) string {
	if f == nil {
		return ""
	}
	if size := max(*f, -*f); size != 0 && (size < 1e-6 || size >= 1e21) {
		return string(compactJSON(f))
	}
	return strconv.FormatFloat(*f, 'f', -1, 64)
}

func (p *partition) parquetFile() *file {
	return wholeFile(parquetType, encodeParquet(p.flatRows()))
}

func encodeParquet[Row any](rows []Row, opts ...parquet.WriterOption) []byte {
	// A fixed author and small buffers: the bytes stay the same from build to
	// build, and a small table is quick to write.
	opts = append(opts, parquet.CreatedBy("atlas-mock", "1", "synthetic"), parquet.PageBufferSize(32<<10))
	var buf bytes.Buffer
	if err := parquet.Write(&buf, rows, opts...); err != nil {
		panic(fmt.Sprintf("mockserver: encoding Parquet: %v", err)) // the schema is fixed, and memory does not fail
	}
	return buf.Bytes()
}
