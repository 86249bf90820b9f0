package world

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/parquet-go/parquet-go"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
)

// An Export is a partition as whole files.
type Export struct {
	Partition *Partition
	Measures  []string                // the columns, if it is a table
	Files     map[string]func() *File // by format; each is made on first use

	DerivedFrom []string // other datasets that it credits
}

// A File is a download, with the hash that its index declares.
type File struct {
	*content.Body
	ContentHash string
}

func wholeFile(mediaType string, data []byte) *File {
	body := content.New(mediaType, data)
	return &File{body, body.Hash.String()}
}

// AttachExports gives each partition its export. Columns of one table share a JSON file.
func AttachExports(measures []*Measure) {
	tables := map[string][]*Partition{}
	for _, m := range measures {
		for _, p := range m.Partitions {
			p.Export = &Export{Partition: p, Files: map[string]func() *File{
				"json":    sync.OnceValue(p.periodsFile),
				"csv":     sync.OnceValue(p.csvFile),
				"parquet": sync.OnceValue(p.parquetFile),
			}}
			if p.Layout == LayoutTable {
				id := cmp.Or(p.table, p.ExportID+"-table")
				tables[id] = append(tables[id], p)
			}
		}
	}
	for id, columns := range tables {
		var measures []string
		for _, p := range columns {
			measures = append(measures, p.Measure.ID)
		}
		shared := sync.OnceValue(func() *File { return tableFile(id, measures, columns) })
		for _, p := range columns {
			p.Export.Measures, p.Export.Files["json"] = measures, shared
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

func (r *Record) Observation() Observation {
	o := Observation{r.AreaCode, r.SourceAreaCode, &r.Value, r.Category, cmp.Or(r.Status, Observed), r.Interval}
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
	}{SchemaVersion: 1, MeasureID: p.Measure.ID, SourceGeography: fileGeography(p.Geography)}

	rows, _ := p.Rows() // only a file on disk can fail
	for i, records := range rows {
		doc.Periods = append(doc.Periods, period{p.Periods[i], observations(records)})
	}
	if p.Layout == LayoutSinglePeriod {
		doc.period, doc.Periods = doc.Periods[0], nil
	}
	return seal(content.CompactJSON(doc), len(`{"schemaVersion":1`))
}

func tableFile(id string, measures []string, columns []*Partition) *File {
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
	body := content.CompactJSON(struct {
		SchemaVersion   int           `json:"schemaVersion"`
		Kind            string        `json:"kind"`
		ID              string        `json:"id"`
		DatasetID       string        `json:"datasetId"`
		SourceGeography fileGeography `json:"sourceGeography"`
		Period          string        `json:"period"`
		Measures        []string      `json:"measures"`
		Records         [][]any       `json:"records"`
	}{1, "measure-table", id, first.Dataset, fileGeography(first.Geography), first.Periods[0], measures, rows})
	return seal(body, len(body)-1)
}

// seal hashes a JSON object, and then inserts that hash as a member at an offset.
func seal(object []byte, at int) *File {
	hash := content.HashOf(object).String()
	data := slices.Concat(object[:at], []byte(`,"contentHash":"`+hash+`"`), object[at:], []byte("\n"))
	return &File{content.New(content.JSON, data), hash}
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

func (p *Partition) flatRows() []flatRow {
	flat := make([]flatRow, 0, p.RecordCount())
	rows, _ := p.Rows() // only a file on disk can fail
	for i, records := range rows {
		for _, o := range observations(records) {
			row := flatRow{
				MeasureID: p.Measure.ID, Unit: p.Measure.Unit, DatasetID: p.Dataset,
				Geography: p.Geography.Type, BoundaryYear: int32(p.Geography.CodeYear), Period: p.Periods[i],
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
func (p *Partition) csvFile() *File {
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
	return wholeFile(content.CSV, data)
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
		return string(content.CompactJSON(f))
	}
	return strconv.FormatFloat(*f, 'f', -1, 64)
}

func (p *Partition) parquetFile() *File {
	return wholeFile(content.Parquet, EncodeParquet(p.flatRows()))
}

func EncodeParquet[Row any](rows []Row, opts ...parquet.WriterOption) []byte {
	// A fixed author and small buffers: the bytes stay the same from build to
	// build, and a small table is quick to write.
	opts = append(opts, parquet.CreatedBy("atlas-mock", "1", "synthetic"), parquet.PageBufferSize(32<<10))
	var buf bytes.Buffer
	if err := parquet.Write(&buf, rows, opts...); err != nil {
		panic(fmt.Sprintf("mockserver: encoding Parquet: %v", err)) // the schema is fixed, and memory does not fail
	}
	return buf.Bytes()
}
